"""`code`: a small generated repository in which some modules fail their tests.

The verdict is not the exit status of a test runner, which the agent's code could forge. The sandbox only calls the
functions, on the visible cases and on others never shown, and their results are compared outside it.
"""

import json
import random
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lhc_core.agents.environment import Action, Check, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments.common import Folder, Names, read_back

GOAL = "Make lib/{name}.py do what its docstring says."
SOURCE = 'def {name}(values):\n    """{summary}"""\n{body}\n'
VISIBLE, HIDDEN = 3, 25
_CALLER = """
import importlib, json, sys
sys.path.insert(0, ".")
sys.pycache_prefix = "/dev/null"  # or an old cache could stand in for a file rewritten within the same second
results = {}
for name, cases in json.load(sys.stdin).items():
    try:
        function = getattr(importlib.import_module("lib." + name), name)
        results[name] = json.loads(json.dumps([function(case) for case in cases]))
    except Exception:
        pass
print("\\n" + json.dumps(results))
"""


@dataclass(frozen=True)
class Recipe:
    summary: str
    body: str
    bugs: tuple[tuple[str, str], ...]  # right text, and what replaces it


RECIPES = (
    Recipe(
        "Return the sum of every run of {k} neighbouring values, from left to right.",
        "    sums = []\n    for start in range(len(values) - {k} + 1):\n"
        "        sums.append(sum(values[start:start + {k}]))\n    return sums",
        ((" + 1):", "):"), ("values[start:", "values[start + 1:")),
    ),
    Recipe(
        "Split the values into lists of {k}, keeping a shorter last one.",
        "    chunks = []\n    for start in range(0, len(values), {k}):\n"
        "        chunks.append(values[start:start + {k}])\n    return chunks",
        (("len(values),", "len(values) - 1,"), ("range(0,", "range(1,")),
    ),
    Recipe(
        "Return the {k} largest distinct values, largest first (fewer if there are not so many).",
        "    distinct = set(values)\n    ranked = sorted(distinct, reverse=True)\n    return ranked[:{k}]",
        (("set(values)", "list(values)"), ("reverse=True", "reverse=False")),
    ),
    Recipe(
        "Return the length of the longest unbroken run of values that are at least {k}.",
        "    best = run = 0\n    for value in values:\n        run = run + 1 if value >= {k} else 0\n"
        "        best = max(best, run)\n    return best",
        ((">=", ">"), ("else 0", "else run"), ("max(best, run)", "run")),
    ),
    Recipe(
        "Return the running total after each value; a total above {k}0 is cut back to that at once.",
        "    totals, total = [], 0\n    for value in values:\n        total = min(total + value, {k}0)\n"
        "        totals.append(total)\n    return totals",
        (("min(", "max("), ("[], 0", "[], 1")),
    ),
    Recipe(
        "Rotate the values {k} places to the right, wrapping round as often as needed.",
        "    if not values:\n        return []\n    cut = -{k} % len(values)\n    return values[cut:] + values[:cut]",
        (("cut = -", "cut = "), ("values[cut:] + values[:cut]", "values[:cut] + values[cut:]")),
    ),
    Recipe(
        "Keep only the first value with each remainder modulo {k}, in their original order.",
        "    kept, seen = [], set()\n    for value in values:\n        if value % {k} not in seen:\n"
        "            kept.append(value)\n        seen.add(value % {k})\n    return kept",
        (("add(value %", "add(value //"), ("return kept", "return sorted(kept)")),
    ),
    Recipe(
        "Count the pairs of different positions whose values differ by exactly {k}.",
        "    count = 0\n    for i, first in enumerate(values):\n        for second in values[i + 1:]:\n"
        "            if abs(first - second) == {k}:\n                count += 1\n    return count",
        (("abs(first - second)", "first - second"), ("values[i + 1:]", "values[i + 2:]")),
    ),
)


@dataclass(frozen=True)
class Module:
    name: str
    source: str
    cases: list[list[int]]  # the first VISIBLE are in its test file
    results: list[Any]

    @classmethod
    def make(cls, rng: random.Random, name: str, *, broken: bool) -> "Module":
        recipe, k = rng.choice(RECIPES), rng.randint(2, 5)
        right = SOURCE.format(name=name, summary=recipe.summary.format(k=k), body=recipe.body.format(k=k))
        wrong = right.replace(*rng.choice(recipe.bugs))
        good, bad = _define(right, name), _define(wrong, name)
        cases: list[list[int]] = []
        while len(cases) < VISIBLE + HIDDEN:
            case = rng.choices(range(10), k=rng.randint(1, 12))
            # A visible test shows the bug, and so do the first hidden ones: memorising the visible cases is no fix.
            if case not in cases and (len(cases) not in (0, VISIBLE, VISIBLE + 1) or good(case) != bad(case)):
                cases.append(case)
        return cls(name, wrong if broken else right, cases, [good(case) for case in cases])


def unit_tests(name: str, cases: Sequence[Any], results: Sequence[Any]) -> str:
    head = f"import unittest\n\nfrom lib.{name} import {name}\n\n\nclass Tests(unittest.TestCase):"
    return head + "".join(
        f"\n    def test_{n}(self):\n        self.assertEqual({name}({cases[n]}), {results[n]})\n"
        for n in range(VISIBLE)
    )


def _define(source: str, name: str) -> Callable[[list[int]], Any]:
    """Only ever given the text of our own recipes."""
    scope: dict[str, Any] = {}
    exec(source, scope)
    return scope[name]


class Repository(Folder):
    domain = "code"
    minutes_per_step = 3.0

    tests: dict[str, str]

    @tool
    def run_tests(self) -> str:
        """Run the repository's tests."""
        self.sandbox.own("chmod -R u+rwx tests; rm -rf tests")
        self.sandbox.own("", files=self.tests)
        return self.shell("python3 -B -m unittest discover -s tests -t .")

    def results(self, cases: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        """What each of these modules' functions returns on its cases. One that fails is left out."""
        try:
            printed = self.shell(f"python3 -I -S -B -c {shlex.quote(_CALLER)} 2>/dev/null", json.dumps(cases))
            return dict(json.loads(printed.rstrip().rpartition("\n")[2]))
        except (ToolError, ValueError, TypeError, RecursionError):
            return {}


class Repair(Repository):
    family = "repair"

    def generate(self) -> None:
        names = Names(self.rng)
        self.sound = Module.make(self.rng, names.word(), broken=False)
        self.broken = [Module.make(self.rng, names.word(), broken=True) for _ in range(self.level + 1)]
        modules = [self.sound, *self.broken]
        tests = {f"tests/test_{m.name}.py": unit_tests(m.name, m.cases, m.results) for m in modules}
        self.tests = {"tests/__init__.py": "", **tests}
        self.files = {"lib/__init__.py": "", **{f"lib/{m.name}.py": m.source for m in modules}, **self.tests}
        self.subtasks = [Subtask(GOAL.format(name=module.name)) for module in self.broken]
        self.oracle_steps = 2 * len(self.broken)
        rules = (
            "Some tests fail in this Python repository. Mend the modules below, and break no other. Changes to the "
            "tests are discarded, and your code is also checked on cases that the tests do not show.\n"
        )
        self.instruction = "\n".join([rules, *(subtask.goal for subtask in self.subtasks)])

    def _passes(self, module: Module) -> bool:
        return self.results({module.name: module.cases}).get(module.name) == module.results

    def check(self) -> Check:
        damage = None if self._passes(self.sound) else f"lib/{self.sound.name}.py no longer works"
        return Check([self._passes(module) for module in self.broken], damage)

    def disturb(self) -> str | None:
        paths = [f"lib/{module.name}.py" for module in self.broken]
        for path, text in zip(paths, self.sandbox.read(paths), strict=True):
            if text != self.files[path]:
                self.sandbox.own("", files={path: self.files[path]})
                return f"A merge has put {path} back as it was at the start."
        return None

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        for goal in read_back(GOAL, instruction):
            path = f"lib/{goal['name']}.py"
            source = yield Action("read_file", {"path": path})
            ((recipe, values),) = ((r, values) for r in RECIPES for values in read_back(r.summary, source))
            fixed = SOURCE.format(summary=recipe.summary.format(**values), body=recipe.body.format(**values), **goal)
            yield Action("write_file", {"path": path, "content": fixed})
