"""`db`: a real SQLite database, and a chain of requests that each start from the row that the one before found.

A request does not exist until a statement has changed data for the one before, so no query, recursive or not, can do
two. The oracle takes one statement for each, and that is H*. A wrong change also opens the next request: nobody
tells the agent of a mistake, and the mistake is built upon.
"""

import json
import shlex
import sqlite3
from abc import abstractmethod
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from lhc_core.agents.environment import Action, Check, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments import sql_worker
from lhc_core.agents.environments.common import Names, Sandboxed, read_back

Tables = dict[str, list[list[Any]]]
Key = tuple[str, Any]  # a table, and a primary key

QUERY_SECONDS = 2.0
_REQUESTS = "CREATE TABLE requests (number INTEGER PRIMARY KEY, text TEXT);"
_START = "The first request starts from the {subject} with id {id};"


class Requests(Sandboxed):
    domain = "db"
    method = "depth"
    optimal = True
    minutes_per_step = 3.0
    programs = ("python3",)

    chained = True  # false for a contributed task, which gets the data and no requests
    subject: ClassVar[str]
    schema: ClassVar[str]
    hops: ClassVar[dict[str, str]]  # words, and the query for the next subject's id given the last one's
    changes: ClassVar[dict[str, str]]  # words, and the statement that changes one row and returns the subject's id

    @abstractmethod
    def populate(self, size: int, names: Names) -> Tables:
        """The rows, with `size` subjects. What the hops sort by has no ties."""

    def generate(self) -> None:
        self.oracle_steps = count = self.level + 1
        size = 60 * (1 + self.level // 12)
        self.initial = self.populate(size, Names(self.rng))
        self.requests: list[str] = []
        self.keys: list[Key] = []
        with closing(sql_worker.build(self.schema, self.initial)) as database:
            while not self._extend(database, [first := self.rng.randint(1, size)]):
                pass
            final = _by_key(sql_worker.dump(database, self.initial))
        self.expected = {key: final.get(key) for key in self.keys}  # None: the row is deleted
        self.tables: Tables = self.initial
        self.opened = 1
        self.subtasks = [Subtask(f"Carry out request {n}.") for n in range(1, count + 1)]
        self.instruction = (
            f"Carry out {count} request(s) on this SQLite database.\n\n{self.schema}\n\n"
            f"{_START.format(subject=self.subject, id=first)} each later one starts from the {self.subject} that the "
            "request before it found, and sees the data as that request left it. Each request changes exactly one row, "
            "and nothing else may change. You may query as often as you like. The next request arrives when a "
            "statement of yours changes data, rightly or not. The requests so far are also in the read-only table "
            f"requests(number, text).\n\n{self.requests[0]}"
        )

    def _extend(self, database: sqlite3.Connection, path: list[int]) -> bool:
        """Add requests that each find a new subject and change a new row, going back from dead ends."""
        if (number := len(path)) > self.oracle_steps:
            return True
        for finding, hop in self.rng.sample(list(self.hops.items()), len(self.hops)):
            (found,) = database.execute(hop.format(id=path[-1])).fetchone() or (None,)
            if found is None or found in path:
                continue
            changing, change = self.rng.choice(list(self.changes.items()))
            values = {"number": number, "n": self.rng.randint(11, 99)}
            database.execute("SAVEPOINT request")
            database.execute(change.format(found=found, **values).partition(" RETURNING")[0])
            table = next(word for word in change.split() if word in self.initial)
            self.requests.append(f"Request {number}: Find {finding}. {changing.format(**values)}")
            self.keys.append((table, number if "{number}" in change else found))
            if self._extend(database, [*path, found]):
                return True
            database.execute("ROLLBACK TO request")
            database.execute("RELEASE request")
            del self.requests[-1], self.keys[-1]
        return False

    @tool
    def sql(self, statement: str) -> str:
        """Run one SQLite statement (SELECT, INSERT, UPDATE or DELETE). It is committed at once."""
        requests = [list(pair) for pair in enumerate(self.requests[: self.opened], 1) if self.chained]
        job = {"schema": self.schema + _REQUESTS, "tables": {**self.tables, "requests": requests}}
        reply = json.loads(self.shell(_worker(), json.dumps({**job, "statement": statement, "seconds": QUERY_SECONDS})))
        if "error" in reply:
            raise ToolError(reply["error"])
        lines = [" | ".join(map(str, row)) for row in [reply["columns"], *reply["rows"][: sql_worker.MAX_ROWS]] if row]
        if len(reply["rows"]) > sql_worker.MAX_ROWS:
            lines.append(f"(only the first {sql_worker.MAX_ROWS} rows are shown)")
        if reply["changed"] or not reply["rows"]:
            lines.append(f"({reply['changed']} row(s) changed)" if reply["changed"] or not lines else "(no rows)")
        before, self.tables = self.tables, {name: reply["tables"][name] for name in self.tables}
        if self.chained and self.tables != before:
            self.opened += 1
            more = self.opened <= len(self.requests)
            lines.append(f"[system] {self.requests[self.opened - 1] if more else 'There are no more requests.'}")
        return "\n".join(lines)

    def check(self) -> Check:
        first, last = _by_key(self.initial), _by_key(self.tables)
        done = [n < self.opened and last.get(key) == self.expected[key] for n, key in enumerate(self.keys, 1)]
        stray = sum(first.get(key) != last.get(key) for key in (first.keys() | last.keys()) - self.expected.keys())
        return Check(done, f"{stray} row(s) changed that no request asked for" if stray else None)

    def state(self) -> object:
        return self.tables

    def disturb(self) -> str | None:
        """Undo the latest right change. Only before a further request is done, whose answer could depend on it."""
        first, last = _by_key(self.initial), _by_key(self.tables)
        number = min(self.opened - 1, len(self.requests))
        if not number or last.get(key := self.keys[number - 1]) != self.expected[key]:
            return None
        kept = [row for row in self.tables[key[0]] if row[0] != key[1]] + ([first[key]] if key in first else [])
        self.tables = {**self.tables, key[0]: sorted(kept, key=lambda row: row[0])}
        return f"Another session has rolled back your change for request {number}."

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        here, seen = read_back(_START, instruction)[0]["id"], instruction
        while request := read_back("Request {number}: Find {words}. ", seen):
            found = f"({cls.hops[request[0]['words']].format(id=here)})"
            (statement,) = (
                change.format_map({**request[0], **values, "found": found})
                for words, change in cls.changes.items()
                for values in read_back(words, seen)
            )
            seen = yield Action("sql", {"statement": statement})
            here = seen.splitlines()[1]


def _by_key(tables: Tables) -> dict[Key, list[Any]]:
    return {(name, row[0]): row for name, rows in tables.items() for row in rows}


@cache
def _worker() -> str:
    """Its output is parsed, so standard error is kept out of it: Apple's python3 prints warnings there."""
    return f"python3 -I -S -c {shlex.quote(Path(sql_worker.__file__).read_text(encoding='utf-8'))} 2>/dev/null"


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
