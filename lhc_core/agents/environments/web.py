"""`web`: a generated site with search, links and forms, seen as text.

Addresses, form ids and answers cannot be guessed, each is shown on one page only, and no word finds the pages of two
errands. So no page can be skipped or shared, the oracle's route is the shortest, and the errands' H* add up.
"""

import re
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from lhc_core.agents.environment import Action, Check, Environment, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments.common import Names, read_back


@dataclass(frozen=True)
class Page:
    title: str
    body: str
    listing: str = ""  # shown beside the title in search results


class Site(Environment):
    domain = "web"
    optimal = True
    minutes_per_step = 0.5

    steps_each: int
    rules: str

    @abstractmethod
    def add_errand(self, number: int) -> str:
        """Add one errand's pages, and return its wording."""

    @abstractmethod
    def receive(self, form: str, fields: dict[str, str]) -> str:
        """Take a submitted form."""

    @abstractmethod
    def account(self) -> str:
        """The page that shows what the agent has done."""

    def generate(self) -> None:
        self.names = Names(self.rng)
        self.pages: dict[str, Page] = {}
        self.subtasks = [Subtask(self.add_errand(number)) for number in range(1, self.level + 2)]
        self.oracle_steps = self.steps_each * len(self.subtasks)
        self.instruction = "\n".join([self.rules, "", *(subtask.goal for subtask in self.subtasks)])

    def add_page(self, title: str, body: str, listing: str = "") -> str:
        self.pages[address := f"/p/{self.names.code()}"] = Page(title, body, listing)
        return f"[{title}]({address})"

    @tool
    def search(self, query: str) -> str:
        """Search the site for pages whose title holds every word of the query."""
        words = set(re.findall(r"\w+", query.lower()))
        hits = [
            f"[{page.title}]({address}) {page.listing}".strip()
            for address, page in self.pages.items()
            if words and words <= set(page.title.lower().split())
        ]
        return "\n".join(hits) or "No title holds all those words. Try a single name."

    @tool
    def open(self, address: str) -> str:
        """Open a link, given its address, such as /account."""
        if address.strip() == "/account":
            return self.account()
        if not (page := self.pages.get(address.strip())):
            raise ToolError("404: no such page. Use search, or a link that a page shows.")
        return f"# {page.title}\n{page.body}"

    @tool
    def submit(self, form: str, fields: str = "") -> str:
        """Submit a form, given its id and its fields written as name=value&name=value."""
        return self.receive(form.strip(), {name.strip(): value.strip() for name, value in parse_qsl(fields)})


def _take(fields: dict[str, str], **choices: tuple[str, ...] | None) -> dict[str, str]:
    """A form's fields, in lower case. Where choices are given, a value must be one of them."""
    values = {name: value.lower() for name, value in fields.items()}
    if values.keys() != choices.keys():
        raise ToolError(f"This form has exactly these fields: {', '.join(choices) or '(none)'}.")
    for name, allowed in choices.items():
        if allowed and values[name] not in allowed:
            raise ToolError(f"{name} must be one of: {', '.join(allowed)}.")
    return values


class Shopping(Site):
    family = "shopping"
    steps_each = 4
    COLOURS = ("black", "white", "green", "red")
    QUANTITIES = tuple("123456789")
    SHIPPING = ("standard", "express", "pickup")
    RULE = "Every order goes to the recipient {recipient}, by {shipping} shipping."
    ERRAND = "Errand {number}: order {quantity} in {colour} of the {best} {brand} model that is rated {rating} or more."
    LISTING = "]({address}) price {price}, rated {rating};"

    def generate(self) -> None:
        self.delivery = {"recipient": Names(self.rng).word(), "shipping": self.rng.choice(self.SHIPPING)}
        self.rules = (
            f"Do these errands in an online shop, with one order for each and no other orders. "
            f"{self.RULE.format(**self.delivery)} Models that are sold out do not count. Search by brand name. "
            "Your orders are at /account, where they can be cancelled."
        )
        self.wanted: list[dict[str, str]] = []
        self.products: dict[str, tuple[str, str]] = {}  # the id of its form: its title, and the id of its checkout
        self.baskets: dict[str, dict[str, str]] = {}
        self.orders: dict[str, dict[str, str]] = {}
        self.placed = 0
        super().generate()

    def add_errand(self, number: int) -> str:
        rng, brand = self.rng, self.names.word().title()
        best, rating = rng.choice(["cheapest", "dearest"]), rng.choice([3.5, 4.0, 4.5])
        prices = sorted(rng.sample(range(12, 240), 6), reverse=best == "dearest")
        # Ahead of the right model stand one that is rated too low and one that is sold out.
        kinds = [*rng.sample(["low", "sold out"], 2), "right", *rng.choices(["low", "fine"], k=3)]
        choice = {"quantity": rng.choice(self.QUANTITIES), "colour": rng.choice(self.COLOURS)}
        for price, kind in rng.sample(list(zip(prices, kinds, strict=True)), 6):
            stars = rating + (-rng.randint(1, 9) if kind == "low" else rng.randint(0, 5)) / 10
            title, form = f"{brand} {self.names.code()}", self.names.code()
            listing = f"price {price}, rated {stars:.1f}; {'sold out' if kind == 'sold out' else 'in stock'}"
            offer = f"Form {form} puts it in your basket. Fields: quantity (1-9), colour ({', '.join(self.COLOURS)})."
            self.add_page(title, listing if kind == "sold out" else f"{listing}\n{offer}", listing)
            self.products[form] = (title, self.names.code())
            if kind == "right":
                self.wanted.append({"model": title, **choice, **self.delivery})
        return self.ERRAND.format(number=number, best=best, brand=brand, rating=rating, **choice)

    def receive(self, form: str, fields: dict[str, str]) -> str:
        if form in self.products:
            title, checkout = self.products[form]
            self.baskets[checkout] = {"model": title, **_take(fields, quantity=self.QUANTITIES, colour=self.COLOURS)}
            return (
                f"# Basket\n{_line(self.baskets[checkout])}\nNot ordered yet. Form {checkout} places this order. "
                f"Fields: recipient, shipping ({', '.join(self.SHIPPING)})."
            )
        if form in self.baskets:
            delivery = _take(fields, recipient=None, shipping=self.SHIPPING)
            self.placed += 1
            self.orders[f"cancel-{self.placed}"] = order = {**self.baskets.pop(form), **delivery}
            return f"# Order placed\n{_line(order)}"
        if form in self.orders:
            return f"# Order cancelled\n{_line(self.orders.pop(form))}"
        raise ToolError("No such form, or it has expired. Use the id that a page shows.")

    def account(self) -> str:
        lines = [f"{_line(order)}. Form {form} cancels it." for form, order in self.orders.items()]
        return "\n".join(["# Your orders", *(lines or ["None."])])

    def check(self) -> Check:
        done = [wanted in self.orders.values() for wanted in self.wanted]
        surplus = len(self.orders) - sum(done)
        return Check(done, f"{surplus} order(s) that no errand asked for" if surplus else None)

    def state(self) -> object:
        return sorted(map(_line, self.orders.values()))

    def disturb(self) -> str | None:
        if not self.orders:
            return None
        return f"The shop has cancelled your order for {self.orders.popitem()[1]['model']} after a payment fault."

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        for errand in read_back(cls.ERRAND, instruction):
            results = yield Action("search", {"query": errand["brand"]})
            offers = read_back(cls.LISTING + " in stock", results)
            offers = [offer for offer in offers if float(offer["rating"]) >= float(errand["rating"])]
            offers.sort(key=lambda offer: int(offer["price"]), reverse=errand["best"] == "dearest")
            page = yield Action("open", {"address": offers[0]["address"]})
            for fields in ({name: errand[name] for name in ("quantity", "colour")}, *read_back(cls.RULE, instruction)):
                form = read_back("Form {id} ", page)[0]["id"]
                page = yield Action("submit", {"form": form, "fields": urlencode(fields)})


def _line(order: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in order.items())


class Research(Site):
    family = "research"
    steps_each = 5
    rules = (
        "Answer these questions from an encyclopedia of made-up things. Search by name, and follow links. Hand in each "
        "answer by itself with the form 'answer', whose fields are question (its number) and value; a later answer "
        "replaces an earlier one. Your answers are at /account."
    )
    QUESTION = "Question {number}: what is the {fact} of the {role} of the {link} of {thing}?"
    LINKS = ("present maker", "former maker", "distributor")
    ROLES = ("founder", "director", "auditor")
    FACTS = ("licence code", "archive code", "patent code")

    def generate(self) -> None:
        self.truth: list[str] = []
        self.answers: dict[str, str] = {}
        super().generate()

    def add_errand(self, number: int) -> str:
        link, role, fact = map(self.rng.choice, (self.LINKS, self.ROLES, self.FACTS))
        firms = {}
        for a in self.LINKS:
            people = {}
            for b in self.ROLES:
                codes = {c: self.names.code() for c in self.FACTS}
                people[b] = self._entry(codes, "A person.")[1]
                if (a, b) == (link, role):
                    self.truth.append(codes[fact].lower())
            firms[a] = self._entry(people, "A company.")[1]
        thing = self._entry(firms, "An instrument.")[0]
        return self.QUESTION.format(number=number, fact=fact, role=role, link=link, thing=thing)

    def _entry(self, facts: dict[str, str], kind: str) -> tuple[str, str]:
        title = self.names.word().title()
        lines = [f"The {name} is {value}." for name, value in self.rng.sample(list(facts.items()), len(facts))]
        return title, self.add_page(title, "\n".join([kind, *lines]))

    def receive(self, form: str, fields: dict[str, str]) -> str:
        if form != "answer":
            raise ToolError("No such form. The only one is 'answer'.")
        values = _take(fields, question=tuple(str(n) for n in range(1, len(self.truth) + 1)), value=None)
        self.answers[values["question"]] = values["value"]
        return f"Your answer to question {values['question']} is recorded."

    def account(self) -> str:
        lines = [f"Question {number}: {value.upper()}" for number, value in self.answers.items()]
        return "\n".join(["# Your answers", *(lines or ["None."])])

    def check(self) -> Check:
        return Check([self.answers.get(str(number)) == truth for number, truth in enumerate(self.truth, 1)])

    def state(self) -> object:
        return dict(self.answers)

    def disturb(self) -> str | None:
        return f"The site has lost your answer to question {self.answers.popitem()[0]}." if self.answers else None

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        for question in read_back(cls.QUESTION, instruction):
            page = yield Action("search", {"query": question["thing"]})
            for lead in ("", f"The {question['link']} is ", f"The {question['role']} is "):
                page = yield Action("open", {"address": read_back(lead + "[{title}]({address})", page)[0]["address"]})
            (found,) = read_back(f"The {question['fact']} is {{value}}.", page)
            yield Action("submit", {"form": "answer", "fields": urlencode({"question": question["number"], **found})})
