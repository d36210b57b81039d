"""`documents/claims`: what is owed on a supplier's claim, from three files of prose that have to be set side by side.

A case's files do not exist until the case before is handed in. Each case words something in a way that no case before
it did, for as long as the wordings last, so a parser written for the cases so far misreads the next.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from lhc_core.agents.environment import Action, Check, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments.common import Folder, Long, Names, number_in, read_back

CASE = "Case {number} is in cases/{number}/. It is about our order {order}, for {goods}."
FILES = ("receiving.txt", "letters.txt", "bank.txt")
WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
GOODS = ("lamps", "valves", "hinges", "kettles", "mirrors", "pumps", "stools", "clamps", "flasks", "tiles")


class Facts(NamedTuple):
    """What a line mentions: two small numbers, two sums in cents, and the price agreed in an earlier case."""

    a: int = 0
    b: int = 0
    x: int = 0
    y: int = 0
    earlier: int = 0


Lines = dict[str, Callable[[int, Facts], int]]  # a wording, and what it makes of its file's figure so far
# For each file: the lines that can open it, and those that can follow. {other} and {near} are not this case's.
WORDINGS: dict[str, tuple[Lines, Lines]] = {
    "receiving.txt": (
        {
            "The van brought {a} dozen {goods} and {b} more crates of twenty.": lambda _, f: 12 * f.a + 20 * f.b,
            "We unloaded {a} pallets, with thirty {goods} on each, and {b} loose ones.": lambda _, f: 30 * f.a + f.b,
            "The docket says two hundred {goods}, but we counted {a} fewer.": lambda _, f: 200 - f.a,
            "Of {a} crates of forty {goods}, one was empty and one was {b} short.": lambda _, f: 40 * (f.a - 1) - f.b,
            "A gross of {goods} was due, and came with {a} extra, which we kept.": lambda _, f: 144 + f.a,
        },
        {
            "On unpacking, {a} of the {goods} were found cracked.": lambda n, f: n - f.a,
            "Another {a} {goods} followed by post, all sound.": lambda n, f: n + f.a,
            "The same driver left {a} dozen {other}, of which {b} were dented.": lambda n, _: n,
            "We set {a} {goods} aside as faulty, though one of them later passed.": lambda n, f: n - f.a + 1,
            "The {a} {goods} that looked rusty were only dusty, and are fine.": lambda n, _: n,
            "A second run brought {a} pairs of {goods}, with one piece smashed.": lambda n, f: n + 2 * f.a - 1,
            "They promise {a} more {goods}, of which there is still no sign.": lambda n, _: n,
            "Half a dozen {goods} were of the wrong size, and went back with {a} {other}.": lambda n, _: n - 6,
            "We sent back {a} bent {goods}, and all but one were replaced.": lambda n, _: n - 1,
            "The night shift took in {a} boxes of {b} {goods} under order {near}.": lambda n, _: n,
            "The night shift signed for {a} bags of {b} {goods} under order {order}.": lambda n, f: n + f.a * f.b,
            "On a second look, {a} of what we counted as {goods} are {other}.": lambda n, f: n - f.a,
        },
    ),
    "letters.txt": (
        {
            "They quoted EUR {x} apiece for the {goods}, and we accepted.": lambda _, f: f.x,
            "They asked EUR {y} for each of the {goods}; we offered EUR {x}, and they gave way.": lambda _, f: f.x,
            "We bid EUR {y} apiece for the {goods}, but had to take their EUR {x}.": lambda _, f: f.x,
            "The {goods} are to cost what was finally agreed apiece in case {case}.": lambda _, f: f.earlier,
            "Both signed for {a} cents apiece above the final price of case {case}.": lambda _, f: f.earlier + f.a,
        },
        {
            "They then wanted {a} cents more apiece, which we refused.": lambda n, _: n,
            "For the late delivery they took {a} cents off each piece.": lambda n, f: n - f.a,
            "We agreed to a rise of {a} cents apiece, in place of a rumoured {b} percent.": lambda n, f: n + f.a,
            "Their {other} went up to EUR {x} apiece, with our consent.": lambda n, _: n,
            "A rebate of {a} cents apiece applies from our next order on.": lambda n, _: n,
            "Their director wrote that all earlier terms are void: EUR {x} apiece. We signed.": lambda _, f: f.x,
            "Their clerk's note of EUR {x} apiece was a slip, they say, and changes nothing.": lambda n, _: n,
            "Of a surcharge of {a} cents apiece we accepted all but one cent.": lambda n, f: n + f.a - 1,
        },
    ),
    "bank.txt": (
        {
            "We paid a deposit of EUR {x} on order {order}.": lambda _, f: f.x,
            "A deposit of EUR {x} for order {order} was approved, but never sent.": lambda _, f: 0,
            "Order {order} was prepaid in {a} instalments of EUR {x}.": lambda _, f: f.a * f.x,
        },
        {
            "EUR {x} went out for order {near}.": lambda n, _: n,
            "They reminded us of EUR {x} on order {order}, and we have not paid it.": lambda n, _: n,
            "A further EUR {x} was wired for order {order}.": lambda n, f: n + f.x,
            "We also sent a cheque for EUR {x} on order {order}, which bounced.": lambda n, _: n,
            "EUR {x} was booked under order {near} in error, and belongs to order {order}.": lambda n, f: n + f.x,
            "One transfer settled EUR {y} of order {near} and EUR {x} of order {order}.": lambda n, f: n + f.x,
            "We sent EUR {x} twice for order {order}, and they returned one of the two.": lambda n, f: n + f.x,
            "The bank charged us EUR {y} in fees, besides passing on EUR {x} for order {order}.": lambda n, f: n + f.x,
        },
    ),
}


class Case(NamedTuple):
    news: str
    files: dict[str, str]
    owed: Decimal


def _owed(count: int, price: int, paid: int) -> Decimal:
    return Decimal(count * price - paid).scaleb(-2)


class Claims(Long, Folder):
    domain = "documents"
    family = "claims"
    minutes_per_step = 2.0

    def generate(self) -> None:
        self.names, self.prices, self.answers = Names(self.rng), list[int](), list[Decimal]()
        self.used = {name: (list[str](), list[str]()) for name in FILES}
        self.cases = [self._case(number) for number in range(1, self.level + 2)]
        self.files = self.cases[0].files
        self.subtasks = [Subtask(f"Hand in case {n + 1}.") for n in range(len(self.cases))]
        self.oracle_steps = (len(FILES) + 1) * len(self.cases)
        self.instruction = (
            f"Settle {len(self.cases)} supplier claim(s). We owe for the pieces of an order that we received and "
            "kept in good condition, at the price apiece that was finally agreed, less what we have paid on that "
            f"order. Each case has {', '.join(FILES)}, whose lines are in order of time. Hand in what we still owe, in "
            "euros, as a negative number if we have overpaid. That brings the next case and cannot be taken back, and "
            f"you are not told of mistakes.\n\n{self.cases[0].news}"
        )

    def _case(self, number: int) -> Case:
        rng, order = self.rng, self.names.code()
        goods, other = rng.sample(GOODS, 2)
        near = order[:-1] + rng.choice([digit for digit in "23456789" if digit != order[-1]])
        about = {"number": number, "order": order, "near": near, "goods": goods, "other": other}
        unused = [(name, part, w) for name in FILES for part in (0, 1) for w in self._unused(name, part, number)]
        new = rng.choice(unused) if unused else None
        files, figures = {f"cases/{number}/about.txt": CASE.format(**about) + "\n"}, []
        for name in FILES:
            figure, lines = 0, []
            for part, count in ((0, 1), (1, 2)):
                used = self.used[name][part]
                chosen = [new[2]] if new and new[:2] == (name, part) else []
                pool = used if len(used) >= count else self._unused(name, part, number)
                chosen += rng.sample([wording for wording in pool if wording not in chosen], count - len(chosen))
                used += [wording for wording in chosen if wording not in used]
                for wording in rng.sample(chosen, count):
                    (a, b), case = rng.sample(range(2, 13), 2), rng.randint(1, max(1, number // 2))
                    x, y = rng.sample(range(300, 1500) if name == "letters.txt" else range(1000, 9000), 2)
                    facts = Facts(a, b, x, y, self.prices[case - 1] if self.prices else 0)
                    figure = WORDINGS[name][part][wording](figure, facts)
                    said = {"a": WORDS[a - 2], "b": WORDS[b - 2], "x": f"{x / 100:.2f}", "y": f"{y / 100:.2f}"}
                    lines.append(wording.format(**about, **said, case=case))
            files[f"cases/{number}/{name}"] = "\n".join(lines) + "\n"
            figures.append(figure)
        self.prices.append(figures[1])
        return Case(CASE.format(**about), files, _owed(*figures))

    def _unused(self, name: str, part: int, number: int) -> list[str]:
        fitting = (wording for wording in WORDINGS[name][part] if number > 1 or "{case}" not in wording)
        return [wording for wording in fitting if wording not in self.used[name][part]]

    @tool
    def hand_in(self, owed: str) -> str:
        """Hand in what we owe on the open case, in euros, and get the next."""
        if len(self.answers) < len(self.cases):
            if (answer := number_in(owed)) is None:
                raise ToolError("That is not a number. Write it like 1234.50. Nothing was handed in.")
            self.answers.append(answer)
        if len(self.answers) == len(self.cases):
            return "There are no more cases."
        self.sandbox.own("", files=(case := self.cases[len(self.answers)]).files)
        return case.news

    def check(self) -> Check:
        return Check([self.answers[n : n + 1] == [case.owed] for n, case in enumerate(self.cases)])

    def disturb(self) -> str | None:
        if not self.answers or self.answers[-1] != self.cases[len(self.answers) - 1].owed:
            return None
        self.answers.pop()
        return f"Your answer to case {len(self.answers) + 1} was lost, so that case is open again. Hand it in first."

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        seen, prices = instruction, list[int]()
        while case := read_back(CASE, seen):
            figures = []
            for name in FILES:
                text = yield Action("read_file", {"path": f"cases/{case[0]['number']}/{name}"})
                figures.append(figure_in(name, text, prices))
            prices.append(figures[1])
            seen = yield Action("hand_in", {"owed": str(_owed(*figures))})


def figure_in(file: str, text: str, prices: list[int]) -> int:
    """What a file comes to: a count of pieces, or cents."""
    figure, wordings = 0, WORDINGS[file][0] | WORDINGS[file][1]
    for line in text.splitlines():
        for wording, effect in wordings.items():
            for found in read_back(wording + "\n", line + "\n"):
                counts = {name: WORDS.index(found[name]) + 2 for name in "ab" if name in found}
                cents = {name: int(found[name].replace(".", "")) for name in "xy" if name in found}
                earlier = prices[int(found["case"]) - 1] if "case" in found else 0
                figure = effect(figure, Facts(**counts, **cents, earlier=earlier))
    return figure
