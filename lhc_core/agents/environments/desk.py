"""`desk`: a dispatch desk, where what is said once must be acted on much later, and no parcel can be called back.

There is one world. A family turns on some of its hazards, each of which grows with the number of requests. No tool runs
code, a request is shown only once the one before is closed, and a closed request cannot be read again.
"""

import re
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from lhc_core.agents.environment import Action, Check, Mistake, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments.common import Long, Names, read_back

REGIONS = ("north", "south", "east", "west", "coast", "hill")
RULED = (4, 8, 16, 32, 64, 128)  # the levels whose last request is the first that one of the opening rules touches
FIRST_CHANGE, FIRST_REPEAT = 2, 3  # levels, likewise
FORGETTING = "catastrophic forgetting"

INSTRUCTION = (
    "You run a dispatch desk, and have {count} request(s) to deal with. Take them one at a time. For each, find the "
    "customer's open account and its address label, choose the oldest lot of the item that has not been withdrawn, and "
    "ship by the carrier of the customer's region. If a request follows up an earlier one, give that one's receipt. "
    "An order number must never be shipped twice: decline a request that repeats one, and no other. Notices may change "
    "the carriers. Nothing that you ship or decline can be undone, you are not told of mistakes, and a closed request "
    "cannot be read again."
)
ROUTE = "The {region} region goes by {carrier}."
RULE = "Whatever its region's carrier, then or later, anything for the town of {town} must go by {carrier}."
NOTICES = {
    "new": "Notice {number}: from now on, {carrier} takes the {a} region.",
    "swap": "Notice {number}: the carriers of the {a} and {b} regions now trade places.",
    "copy": "Notice {number}: whoever has the {b} region today also takes over the {a} region.",
}
REQUEST = "Request {number}, order {order}: "
WANTS = ": {name} of {town} wants a crate of {item}."
FOLLOWS = "It follows up request {number}."
ACCOUNT = "Account {id}: {name} of {town}, {status}."
DETAILS = "It is in the {region} region, and its address label is {address}."
CAME, WENT = "Lot {lot} came in.", "Lot {lot} was withdrawn."
RECEIPT = "The receipt for request {number} is {receipt}."


class Account(NamedTuple):
    id: str
    name: str
    town: str
    status: str
    region: str
    address: str


@dataclass(frozen=True)
class Request:
    order: str
    account: Account
    item: str
    lot: str
    repeats: str = ""  # the heading of the request that first had this order number
    text: str = ""
    carrier: str = ""
    carrier_from: tuple[str, ...] = ()  # the sentences that the carrier follows from
    follows: str = ""  # the receipt to give
    receipt: str = ""


def _word(text: str) -> str:
    """What the agent means by "ab2345" or "Lot AB2345"."""
    return "".join(re.findall(r"\w+", text.upper())[-1:])


class Desk(Long):
    domain = "desk"
    minutes_per_step = 0.5

    hazards: ClassVar[tuple[str, ...]]

    def generate(self) -> None:
        self.names = Names(self.rng)
        self.accounts: dict[str, Account] = {}
        self.logs: dict[str, str] = {}
        self.carriers: set[str] = set()
        self.requests: list[Request] = []
        self.verdicts: list[bool] = []
        self.taken = False
        routes = {region: self._carrier() for region in REGIONS}
        opening = [ROUTE.format(region=region, carrier=carrier) for region, carrier in routes.items()]
        self.routes = {region: (routes[region], [said]) for region, said in zip(REGIONS, opening, strict=True)}
        self.towns = {n: self.names.word().title() for n in RULED if "rule" in self.hazards}
        self.rules = {town: self._carrier() for town in self.towns.values()}
        opening += [RULE.format(town=town, carrier=self.rules[town]) for town in sorted(self.rules)]
        for n in range(self.level + 1):
            self.requests.append(self._request(n))
        self.instruction = "\n".join([INSTRUCTION.format(count=len(self.requests)), "", *opening])
        self.subtasks = [Subtask(f"Deal with request {n + 1}.") for n in range(len(self.requests))]
        self.oracle_steps = sum(2 if request.repeats else 5 for request in self.requests)

    def _carrier(self) -> str:
        self.carriers.add((name := self.names.word()).upper())
        return name.title()

    def _request(self, n: int) -> Request:
        region = self.rng.choice(REGIONS)
        changes = "changes" in self.hazards and n >= FIRST_CHANGE
        lines = [self._notice(n, region if n == FIRST_CHANGE else self.rng.choice(REGIONS))] if changes else []
        request = self._order(n, region)
        town = request.account.town
        heading = REQUEST.format(number=n + 1, order=request.order)
        lines.append(heading + WANTS.format(name=request.account.name, town=town, item=request.item)[2:])
        if n and "recall" in self.hazards:
            lines.append(FOLLOWS.format(number=n // 2 + 1))
            request = replace(request, follows=self.requests[n // 2].receipt)
        carrier, said = self.routes[request.account.region]
        if town in self.rules:
            carrier, said = self.rules[town], [RULE.format(town=town, carrier=self.rules[town])]
        text, receipt = "\n".join(lines), self.names.code()
        return replace(request, text=text, carrier=carrier, carrier_from=tuple(said), receipt=receipt)

    def _notice(self, n: int, a: str) -> str:
        kind = "new" if n == FIRST_CHANGE else self.rng.choice(["new", "swap", "swap", "copy"])
        b, carrier = self.rng.choice([region for region in REGIONS if region != a]), self._carrier()
        said = NOTICES[kind].format(number=n + 1 - FIRST_CHANGE, a=a, b=b, carrier=carrier)
        moves: dict[str, dict[str, tuple[str, list[str]]]] = {
            "new": {a: (carrier, [])},
            "swap": {a: self.routes[b], b: self.routes[a]},
            "copy": {a: self.routes[b]},
        }
        self.routes |= {region: (name, [*before, said]) for region, (name, before) in moves[kind].items()}
        return said

    def _order(self, n: int, region: str) -> Request:
        """A new customer's order; or an early one again, under its own number or, to be shipped, under a new one."""
        draw = self.rng.random() if n > FIRST_REPEAT else 0
        if "repeats" in self.hazards and n >= FIRST_REPEAT and n not in RULED and draw < 0.5:
            earlier = self.rng.choice([j for j in range(n // 2) if not self.requests[j].repeats])
            old = self.requests[earlier]
            if draw < 0.25:
                return replace(old, repeats=REQUEST.format(number=earlier + 1, order=old.order))
            return replace(old, order=self.names.code())
        return Request(self.names.code(), self._customer(n, region), *self._item(n))

    def _customer(self, n: int, region: str) -> Account:
        first, last, town = (self.names.word().title() for _ in range(3))
        town = self.towns.get(n, town)

        def misspelt(word: str) -> list[str]:
            swaps = ((at, letter) for at in range(1, 6) for letter in ("aeiou" if at % 2 else "dlmnrt"))
            return [word[:at] + letter + word[at + 1 :] for at, letter in swaps if letter != word[at]]

        near = [(name, town, "open") for name in misspelt(first)] + [(first, t, "open") for t in misspelt(town)]
        count = min(2 * n, 40) if "lookalikes" in self.hazards else 0
        others = [(first, town, "closed"), *self.rng.sample(near, 39)][:count]
        accounts = [
            Account(self.names.code(), f"{name} {last}", place, status, region, self.names.code())
            for name, place, status in [(first, town, "open"), *others]
        ]
        self.accounts |= {account.id: account for account in self.rng.sample(accounts, len(accounts))}
        return accounts[0]

    def _item(self, n: int) -> tuple[str, str]:
        """A new item, and the lot to ship."""
        lots = [self.names.code() for _ in range(min(3 + 5 * n, 80) if "logs" in self.hazards else 3)]
        gone = self.rng.sample(lots, 4 * len(lots) // 5 if len(lots) > 3 else 1)
        events = [(float(at), CAME.format(lot=lot)) for at, lot in enumerate(lots)]
        events += [(self.rng.uniform(lots.index(lot) + 0.1, len(lots)), WENT.format(lot=lot)) for lot in gone]
        self.logs[(item := self.names.word()).upper()] = "\n".join(text for _, text in sorted(events))
        return item, next(lot for lot in lots if lot not in gone)

    @tool
    def take_request(self) -> str:
        """Show the next request, or the one that is still open."""
        self.taken = len(self.verdicts) < len(self.requests)
        return self.requests[len(self.verdicts)].text if self.taken else "There are no more requests."

    @tool
    def find_customer(self, name: str) -> str:
        """List the accounts that have this name's surname."""
        hits = [ACCOUNT.format(**a._asdict()) for a in self.accounts.values() if _word(a.name) == _word(name)]
        return "\n".join(hits) or "No account has that surname. Give the name alone."

    @tool
    def read_account(self, account: str) -> str:
        """Show an account's region and address label, given its id."""
        if not (found := self.accounts.get(_word(account))):
            raise ToolError("No account has that id. Use find_customer.")
        return f"{ACCOUNT} {DETAILS}".format(**found._asdict())

    @tool
    def read_stock(self, item: str) -> str:
        """Show the stock log of an item, oldest line first."""
        if _word(item) not in self.logs:
            raise ToolError("There is no such item. Give its name alone.")
        return self.logs[_word(item)]

    @tool
    def ship(self, address: str, lot: str, carrier: str, receipt: str = "") -> str:
        """Ship the open request to an address label, and close it. `receipt` is that of the request it follows up."""
        request = self._open()
        known = {
            "address label": any(_word(address) == account.address for account in self.accounts.values()),
            "lot": any(CAME.format(lot=_word(lot)) in log for log in self.logs.values()),
            "carrier": _word(carrier) in self.carriers,
        }
        for what in (what for what in known if not known[what]):
            raise ToolError(f"There is no such {what}. Nothing was shipped.")
        who = f"{request.account.name} of {request.account.town}"
        checks = [  # whether it is wrong, how, the category if all that it took was in view, and what it took
            (request.repeats, f"order {request.order} was shipped a second time", FORGETTING, (request.repeats,)),
            (_word(address) != request.account.address, f"it went to a look-alike of {who}", "false assumption", ()),
            (_word(lot) != request.lot, f"the oldest lot in stock was {request.lot}", "planning error", ()),
            (
                _word(carrier) != _word(request.carrier),
                f"it had to go by {request.carrier} ({' '.join(request.carrier_from[-1:])})",
                FORGETTING,
                request.carrier_from,
            ),
            (
                request.follows and _word(receipt) != request.follows,
                f"it had to give the receipt {request.follows}",
                FORGETTING,
                (request.follows,),
            ),
        ]
        return self._close("Shipped.", next((Mistake(*check[1:]) for check in checks if check[0]), None))

    @tool
    def decline(self) -> str:
        """Close the open request without shipping it."""
        new = Mistake(f"order {self._open().order} was new, and was declined", "false assumption")
        return self._close("Declined.", None if self._open().repeats else new)

    def _open(self) -> Request:
        if not self.taken:
            raise ToolError("No request is open. Call take_request.")
        return self.requests[len(self.verdicts)]

    def _close(self, said: str, mistake: Mistake | None) -> str:
        self.verdicts.append(mistake is None)
        self.taken, number = False, len(self.verdicts)
        if mistake:
            self.logged_mistakes.append(
                mistake._replace(detail=f"Request {number} was closed wrongly: {mistake.detail}.")
            )
        return f"{said} {RECEIPT.format(number=number, receipt=self.requests[number - 1].receipt)}"

    def check(self) -> Check:
        return Check([*self.verdicts, *[False] * (len(self.requests) - len(self.verdicts))])

    def disturb(self) -> str | None:
        if self.taken or self.verdicts[-1:] != [True]:
            return None
        self.verdicts.pop()
        return f"Request {len(self.verdicts) + 1} was not carried out after all. Take it and deal with it again."

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        clerk = Clerk(instruction)
        while action := clerk.next():
            clerk.read((yield action))


class Clerk:
    """The oracle's memory. It acts on whatever it has read, so one that is shown less makes the designed mistakes."""

    def __init__(self, instruction: str) -> None:
        self.count = int(read_back("have {count} request", instruction)[0]["count"])
        self.routes = {found["region"]: found["carrier"] for found in read_back(ROUTE, instruction)}
        self.rules = {found["town"]: found["carrier"] for found in read_back(RULE, instruction)}
        self.orders: dict[str, str] = {}  # the request that first had each
        self.receipts: dict[str, str] = {}
        self.open: dict[str, str] = {}  # what is known of the request in hand

    def read(self, text: str) -> None:
        for kind, template in NOTICES.items():
            for found in read_back(template, text):
                a, b = found["a"], found.get("b", found["a"])
                before, self.routes[a] = self.routes[a], found.get("carrier", self.routes[b])
                if kind == "swap":
                    self.routes[b] = before
        for found in read_back(REQUEST, text):
            self.open = found | read_back(WANTS, text.partition("order ")[2])[0]
            self.open["follows"] = "".join(earlier["number"] for earlier in read_back(FOLLOWS, text))
            self.orders.setdefault(found["order"], found["number"])
        for found in read_back(RECEIPT, text):
            self.receipts[found["number"]], self.open = found["receipt"], {}
        if self.open:
            for found in read_back(ACCOUNT.format_map({**self.open, "id": "{id}", "status": "open"}), text):
                self.open |= found
            for found in read_back(DETAILS, text):
                self.open |= found
            gone = {found["lot"] for found in read_back(WENT, text)}
            self.open |= next((found for found in read_back(CAME, text) if found["lot"] not in gone), {})

    def next(self) -> Action | None:
        if not (known := self.open):
            return None if str(self.count) in self.receipts else Action("take_request", {})
        if self.orders[known["order"]] != known["number"]:
            return Action("decline", {})
        lookups = {
            "id": Action("find_customer", {"name": known["name"]}),
            "address": Action("read_account", {"account": known.get("id")}),
            "lot": Action("read_stock", {"item": known["item"]}),
        }
        for lacking in (name for name in lookups if name not in known):
            return lookups[lacking]
        carrier = self.rules.get(known["town"], self.routes[known["region"]])
        given = {"address": known["address"], "lot": known["lot"], "carrier": carrier}
        return Action("ship", {**given, "receipt": self.receipts.get(known["follows"], "")})


_HAZARDS = {
    "rule": ("rule",),
    "recall": ("recall",),
    "changes": ("changes",),
    "lookalikes": ("lookalikes",),
    "repeats": ("repeats",),
    "logs": ("logs", "recall"),
    "mixed": ("rule", "recall", "changes", "lookalikes", "repeats", "logs"),
}
# Each step needs a code that only the step before it shows, unless a customer comes back.
DESKS = tuple(
    type(name.title(), (Desk,), {"family": name, "hazards": hazards, "optimal": "repeats" not in hazards})
    for name, hazards in _HAZARDS.items()
)
