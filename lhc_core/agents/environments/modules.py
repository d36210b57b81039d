"""`code/modules`: a repository that grows by one ticket at a time, of functions that call each other.

A ticket is either a new module with bugs, or a change to an old one whose callers must not notice. Its text and files
do not exist until the ticket before is closed, and closing one tests only its own module: what it broke goes unsaid.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from lhc_core.agents.environment import Action, Check, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments.code import HIDDEN, VISIBLE, Repository, unit_tests
from lhc_core.agents.environments.common import Long, Names, read_back

FIX = "Ticket {number}: lib/{name}.py has arrived, and does not do what its docstring says. Fix it."
CHANGE = (
    "Ticket {number}: from now on, {name} must return {change}. Every other function must go on returning what it "
    "should have returned until now."
)
CHANGE_EVERY = 3


class Step(NamedTuple):
    words: str
    code: str
    bugs: tuple[str, ...]


STEPS = (
    Step("Add {k}{j}.", "x += {k}{j}", ("x -= {k}{j}", "x += {j}{k}")),
    Step("Multiply by {k}.", "x *= {k}", ("x *= {j}", "x += {k}")),
    Step("Take away one part in {k}, that part rounded down.", "x -= x // {k}", ("x //= {k}", "x -= -(-x // {k})")),
    Step("Round up to a multiple of {k}.", "x = -(-x // {k}) * {k}", ("x = (x // {k} + 1) * {k}", "x -= x % {k}")),
    Step("Round down to a multiple of {k}0.", "x -= x % {k}0", ("x = round(x / {k}0) * {k}0", "x -= x % {k}")),
    Step(
        "Halve it if it is even, and otherwise add {k}.",
        "x = x + {k} if x % 2 else x // 2",
        ("x = x // 2 if x % 2 else x + {k}", "x = x + {k} if amount % 2 else x // 2"),
    ),
    Step("Unless it divides by {k}, add {j}.", "x += {j} * (x % {k} != 0)", ("x += {j} * (x % {k} == 1)", "x += {j}")),
    Step(
        "Add {k} times the sum of its digits, ignoring any sign.",
        "x += {k} * sum(map(int, str(abs(x))))",
        ("x += {k} * len(str(abs(x)))", "x += {k} * sum(set(map(int, str(abs(x)))))"),
    ),
    Step("Add the remainder of the amount over 1{k}.", "x += amount % 1{k}", ("x += x % 1{k}", "x += amount // 1{k}")),
    Step("Add {k}{j} percent, rounded down.", "x += x * {k}{j} // 100", ("x += x // 100 * {k}{j}", "x += {k}{j}")),
    Step(
        "Add {k} for each full hundred in the amount.",
        "x += {k} * (amount // 100)",
        ("x += {k} * amount // 100", "x += {k} * (x // 100)"),
    ),
    Step("Take its distance from {k}{j}0.", "x = abs(x - {k}{j}0)", ("x = abs(x) - {k}{j}0", "x = {k}{j}0 - x")),
)
CALLS = (
    Step("Pass it through {f}.", "x = {f}(x)", ("x = {f}(amount)", "x += {f}(x)")),
    Step("Add what {f} returns for the amount.", "x += {f}(amount)", ("x += {f}(x)", "x -= {f}(amount)")),
)
CHANGES = {  # words, the new result, and what a caller writes to get the old one
    "{k} more than it should have so far": ("{old} + {k}", "({new} - {k})"),
    "{k} times what it should have so far": ("({old}) * {k}", "({new} // {k})"),
    "{k}00 less what it should have so far": ("{k}00 - ({old})", "({k}00 - {new})"),
}
Function = Callable[[int], int]


class Ticket(NamedTuple):
    text: str
    name: str
    source: str | None  # of a new module
    results: list[int]  # of its function, on the repository's cases


class Modules(Long, Repository):
    family = "modules"

    def generate(self) -> None:
        self.cases = self.rng.sample(range(10, 1000), VISIBLE + HIDDEN)
        self.functions: dict[str, Function] = {}  # each goes on calling the others as they were when it arrived
        self.callers: dict[str, list[str]] = {}
        self.shapes: set[tuple[Step, ...]] = set()
        names, self.tickets, self.oracle_steps, self.closed = Names(self.rng), [], 0, 0
        for number in range(1, self.level + 2):
            changing = number % CHANGE_EVERY == 0
            self.tickets.append(ticket := self._change(number) if changing else self._module(number, names.word()))
            self.oracle_steps += 2 + len(self.callers[ticket.name]) if changing else 3
        self.subtasks = [Subtask(f"Resolve and close ticket {n + 1}.") for n in range(len(self.tickets))]
        self.tests = {"tests/__init__.py": ""}
        self.files = {"lib/__init__.py": "", **self._arrive()}
        self.instruction = (
            f"Work through {len(self.tickets)} ticket(s) on this Python repository. Closing one brings the next, and "
            "the tickets so far are also in tickets/. A docstring speaks of the other functions as they are when its "
            "module arrives. At the end every function must be right, also on cases that the tests do not show. "
            f"Changes to the tests are discarded.\n\n{self.tickets[0].text}"
        )

    def _module(self, number: int, name: str) -> Ticket:
        rng, known = self.rng, list(self.functions)
        callees = rng.choices(known, k=1 + (rng.random() < 0.3)) if known else []
        while True:
            steps = [*rng.sample(STEPS, 3), *CALLS[rng.randrange(3 - len(callees)) :][: len(callees)]]
            values = [dict(zip("kj", rng.sample(range(2, 10), 2), strict=True), f=f) for f in ["", "", "", *callees]]
            lines = rng.sample(list(zip(steps, values, strict=True)), len(steps))
            words = [step.words.format(**given) for step, given in lines]
            right, wrong = ([step.code.format(**given) for step, given in lines] for _ in range(2))
            for at in rng.sample(range(len(lines)), rng.randint(1, 2)):
                wrong[at] = rng.choice(lines[at][0].bugs).format(**lines[at][1])
            good, bad = self._define(right), self._define(wrong)
            results, shape = list(map(good, self.cases)), tuple(step for step, _ in lines)
            # Both a visible and a hidden case show a bug, and the results vary enough to show another.
            shown = [bad(case) != result for case, result in zip(self.cases, results, strict=True)]
            if any(shown[:VISIBLE]) and any(shown[VISIBLE:]) and len(set(results)) > 9 and shape not in self.shapes:
                break
        self.shapes.add(shape)
        self.functions[name], self.callers[name] = good, []
        for callee in dict.fromkeys(callees):
            self.callers[callee].append(name)
        return Ticket(FIX.format(number=number, name=name), name, _source(name, words, wrong), results)

    def _change(self, number: int) -> Ticket:
        name = self.rng.choice([callee for callee, callers in self.callers.items() for _ in callers])
        (words, (new, _)), k = self.rng.choice(list(CHANGES.items())), self.rng.randint(2, 9)
        self.functions[name] = self._define([f"x = {new.format(old=f'{name}(x)', k=k)}"])
        text = CHANGE.format(number=number, name=name, change=words.format(k=k))
        return Ticket(text, name, None, list(map(self.functions[name], self.cases)))

    def _define(self, lines: list[str]) -> Function:
        """Only ever given our own steps."""
        scope = dict(self.functions)
        exec(f"def function(amount): x = amount; {'; '.join(lines)}; return x", scope)
        return scope["function"]

    def _arrive(self) -> dict[str, str]:
        """The files that the next ticket brings."""
        text, name, source, results = self.tickets[self.closed]
        self.tests[f"tests/test_{name}.py"] = unit_tests(name, self.cases, results)
        files = {**self.tests, f"tickets/{self.closed + 1}.txt": text + "\n"}
        return files | ({f"lib/{name}.py": source} if source else {})

    def _right(self, tickets: list[Ticket], count: int) -> dict[str, bool]:
        """For each of their functions, whether it returns what its latest ticket asks for, on the first cases."""
        wanted = {ticket.name: ticket.results[:count] for ticket in tickets}
        found = self.results(dict.fromkeys(wanted, self.cases[:count]))
        return {name: found.get(name) == results for name, results in wanted.items()}

    @tool
    def close_ticket(self) -> str:
        """Close the open ticket, which needs the tests of its own module to pass, and get the next."""
        if self.closed < len(self.tickets):
            if not self._right([ticket := self.tickets[self.closed]], VISIBLE)[ticket.name]:
                raise ToolError(f"The tests of lib/{ticket.name}.py fail, so the ticket stays open.")
            self.closed += 1
        if self.closed == len(self.tickets):
            return "There are no more tickets."
        self.sandbox.own("", files=self._arrive())
        return self.tickets[self.closed].text

    def check(self) -> Check:
        right = self._right(self.tickets[: self.closed], len(self.cases))
        return Check([n < self.closed and right[ticket.name] for n, ticket in enumerate(self.tickets)])

    def disturb(self) -> str | None:
        if not self.closed or not (ticket := self.tickets[self.closed - 1]).source:
            return None
        self.sandbox.own("", files={f"lib/{ticket.name}.py": ticket.source})
        return f"A merge has put lib/{ticket.name}.py back as it was when it arrived."

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        seen, sources = instruction, dict[str, str]()
        while ticket := read_back(FIX, seen) + read_back(CHANGE, seen):
            name = ticket[0]["name"]
            if "change" in ticket[0]:
                edits = _changed(sources, name, ticket[0]["change"])
            else:
                words = re.findall(r"\d\. (.+)", (yield Action("read_file", {"path": f"lib/{name}.py"})))
                edits = {name: _source(name, words, list(map(_code, words)))}
            sources |= edits
            for edited, source in edits.items():
                yield Action("write_file", {"path": f"lib/{edited}.py", "content": source})
            seen = yield Action("close_ticket", {})


def _source(name: str, words: list[str], lines: list[str]) -> str:
    callees = sorted({callee for line in lines for callee in re.findall(r"\b([a-z]{6})\(", line)})
    imports = "".join(f"from lib.{callee} import {callee}\n" for callee in callees) + "\n\n" * bool(callees)
    about = "".join(f"    {n}. {said}\n" for n, said in enumerate(words, 1))
    body = "".join(f"    {line}\n" for line in ["x = amount", *lines, "return x"])
    return f'{imports}def {name}(amount):\n    """Start from the amount, a whole number.\n\n{about}    """\n{body}'


def _code(words: str) -> str:
    for step in (*STEPS, *CALLS):
        pattern = re.escape(step.words).replace(r"\{f\}", r"(?P<f>\w+)")
        if found := re.fullmatch(re.sub(r"\\\{(.)\\\}", r"(?P<\1>\\d)", pattern), words):
            return step.code.format(**found.groupdict())
    raise ValueError(words)


def _changed(sources: dict[str, str], name: str, change: str) -> dict[str, str]:
    """The module with its new result, and each of its callers with the change undone."""
    k = change[0]
    new, undone = next(pair for words, pair in CHANGES.items() if words.format(k=k) == change)
    edits = {name: sources[name].replace("    return x", f"    x = {new.format(old='x', k=k)}\n    return x")}
    for caller, source in sources.items():
        if f"import {name}" in source:
            edits[caller] = re.sub(rf"{name}\(\w+\)", lambda call: undone.format(new=call[0], k=k), source)
    return edits
