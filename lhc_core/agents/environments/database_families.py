"""The three worlds of `db`: questions about staff, changes to orders, and money followed through a ledger."""

from lhc_core.agents.environments.database import Requests, Tables
from lhc_core.agents.environments.text import Names


class Staff(Requests):
    family = "staff"
    subject = "employee"
    schema = (
        "CREATE TABLE employees (id INTEGER PRIMARY KEY, name TEXT, team INTEGER, mentor_id INTEGER, salary INTEGER);\n"
        "CREATE TABLE projects (id INTEGER PRIMARY KEY, title TEXT, lead_id INTEGER);\n"
        "CREATE TABLE assignments (id INTEGER PRIMARY KEY, employee_id INTEGER, project_id INTEGER, hours INTEGER);\n"
        "CREATE TABLE answers (request INTEGER PRIMARY KEY, employee_id INTEGER);"
    )
    hops = {
        "the mentor of that employee's mentor": (
            "SELECT m.mentor_id FROM employees e JOIN employees m ON m.id = e.mentor_id WHERE e.id = {id}"
        ),
        "the best-paid other member of that employee's team": (
            "SELECT o.id FROM employees e JOIN employees o ON o.team = e.team AND o.id != e.id WHERE e.id = {id} "
            "ORDER BY o.salary DESC LIMIT 1"
        ),
        "the lead of the project on which that employee has the most hours": (
            "SELECT p.lead_id FROM assignments a JOIN projects p ON p.id = a.project_id WHERE a.employee_id = {id} "
            "ORDER BY a.hours DESC LIMIT 1"
        ),
        "the worst-paid other employee who is assigned to any project that that employee is assigned to": (
            "SELECT e.id FROM assignments a JOIN assignments b USING (project_id) JOIN employees e "
            "ON e.id = b.employee_id WHERE a.employee_id = {id} AND e.id != {id} ORDER BY e.salary LIMIT 1"
        ),
        "the employee, in any team, with the lowest salary that is above that employee's": (
            "SELECT id FROM employees WHERE salary > (SELECT salary FROM employees WHERE id = {id}) "
            "ORDER BY salary LIMIT 1"
        ),
    }
    changes = {
        "Add their id to answers, as request {number}.": (
            "INSERT INTO answers VALUES ({number}, {found}) RETURNING employee_id"
        )
    }

    def populate(self, size: int, names: Names) -> Tables:
        rng, ids, projects = self.rng, range(1, size + 1), range(1, size // 2 + 1)
        salaries = rng.sample(range(30_000, 30_000 + 1000 * size, 10), size)
        work = [(i, project) for i in ids for project in rng.sample(projects, 2)]
        hours = rng.sample(range(5, 5 + 8 * size), len(work))
        return {
            "employees": [
                [i, names.word().title(), rng.randint(1, size // 5), (i + rng.randrange(size - 1)) % size + 1, salary]
                for i, salary in zip(ids, salaries, strict=True)
            ],
            "projects": [[i, names.word().title(), rng.choice(ids)] for i in projects],
            "assignments": [[n + 1, *pair, hours[n]] for n, pair in enumerate(work)],
            "answers": [],
        }


class Orders(Requests):
    family = "orders"
    subject = "order"
    schema = (
        "CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, referrer_id INTEGER);\n"
        "CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, supplier TEXT);\n"
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, product_id INTEGER, day INTEGER, "
        "total INTEGER, status TEXT, discount INTEGER);"
    )
    _OTHER = "SELECT o.id FROM orders t JOIN orders o ON o.id != t.id AND o.status = 'open' "
    hops = {
        "the same customer's other order that has status 'open' and the largest total": (
            _OTHER + "WHERE t.id = {id} AND o.customer_id = t.customer_id ORDER BY o.total DESC LIMIT 1"
        ),
        "the other order for the same product that has status 'open' and the earliest day": (
            _OTHER + "WHERE t.id = {id} AND o.product_id = t.product_id ORDER BY o.day LIMIT 1"
        ),
        "the order with status 'open' and the latest day among those of the referrer of that order's customer": (
            _OTHER + "JOIN customers c ON c.id = t.customer_id WHERE t.id = {id} AND o.customer_id = c.referrer_id "
            "ORDER BY o.day DESC LIMIT 1"
        ),
        "the order with status 'open' and the smallest total for any different product from the same supplier": (
            _OTHER + "JOIN products a ON a.id = t.product_id JOIN products b ON b.id = o.product_id WHERE t.id = {id} "
            "AND a.supplier = b.supplier AND a.id != b.id ORDER BY o.total LIMIT 1"
        ),
    }
    changes = {
        "Set its status to 'held'.": "UPDATE orders SET status = 'held' WHERE id = {found} RETURNING id",
        "Raise its discount by {n}.": "UPDATE orders SET discount = discount + {n} WHERE id = {found} RETURNING id",
        "Set its status to 'shipped' and its discount to {n}.": (
            "UPDATE orders SET status = 'shipped', discount = {n} WHERE id = {found} RETURNING id"
        ),
    }

    def populate(self, size: int, names: Names) -> Tables:
        rng, few = self.rng, size // 5
        suppliers = [names.word().title() for _ in range(few // 3)]
        days, totals = rng.sample(range(1, 6 * size), size), rng.sample(range(100, 90 * size), size)
        statuses = rng.choices(["open", "shipped"], [4, 1], k=size)
        return {
            "customers": [[i, names.word().title(), (i + rng.randrange(few - 1)) % few + 1] for i in range(1, few + 1)],
            "products": [[i, names.word(), rng.choice(suppliers)] for i in range(1, few + 1)],
            "orders": [
                [i + 1, rng.randint(1, few), rng.randint(1, few), days[i], totals[i], statuses[i], rng.randint(0, 9)]
                for i in range(size)
            ],
        }


class Ledger(Requests):
    family = "ledger"
    subject = "account"
    schema = (
        "CREATE TABLE accounts (id INTEGER PRIMARY KEY, holder TEXT, balance INTEGER);\n"
        "CREATE TABLE transfers (id INTEGER PRIMARY KEY, from_id INTEGER, to_id INTEGER, day INTEGER, "
        "amount INTEGER, reversed INTEGER);  -- reversed is 0 or 1\n"
        "CREATE TABLE cards (account_id INTEGER PRIMARY KEY, number TEXT);\n"
        "CREATE TABLE holds (account_id INTEGER PRIMARY KEY, days INTEGER);"
    )
    hops = {
        "the account that received the largest transfer from that account, leaving out reversed transfers": (
            "SELECT to_id FROM transfers WHERE from_id = {id} AND NOT reversed ORDER BY amount DESC LIMIT 1"
        ),
        "the account that made the latest transfer to that account, reversed or not": (
            "SELECT from_id FROM transfers WHERE to_id = {id} ORDER BY day DESC LIMIT 1"
        ),
        "the account that received the first transfer that that account made after the day it first received one, "
        "counting reversed transfers too": (
            "SELECT to_id FROM transfers WHERE from_id = {id} AND day > "
            "(SELECT min(day) FROM transfers WHERE to_id = {id}) ORDER BY day LIMIT 1"
        ),
        "the account with the highest balance among those that made a transfer to that account, reversed or not": (
            "SELECT a.id FROM transfers t JOIN accounts a ON a.id = t.from_id WHERE t.to_id = {id} "
            "ORDER BY a.balance DESC LIMIT 1"
        ),
    }
    changes = {
        "Take a fee of {n} from its balance.": (
            "UPDATE accounts SET balance = balance - {n} WHERE id = {found} RETURNING id"
        ),
        "Delete its card.": "DELETE FROM cards WHERE account_id = {found} RETURNING account_id",
        "Add a hold of {n} days on it.": "INSERT INTO holds VALUES ({found}, {n}) RETURNING account_id",
    }

    def populate(self, size: int, names: Names) -> Tables:
        rng, ids, count = self.rng, range(1, size + 1), 3 * size
        balances = rng.sample(range(1000, 2000 * size, 100), size)  # further apart than any fee
        days, amounts = rng.sample(range(1, 2 * count), count), rng.sample(range(10, 50 * count), count)
        return {
            "accounts": [[i, names.word().title(), balances[i - 1]] for i in ids],
            "transfers": [
                [n + 1, *rng.sample(ids, 2), days[n], amounts[n], int(rng.random() < 0.25)] for n in range(count)
            ],
            "cards": [[i, names.code()] for i in ids],
            "holds": [],
        }
