"""What a verdict could have found: the power of its tasks, and the floor that a program without a model sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis import words
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.contrast import WORTHWHILE
from lhc_core.analysis.findings import as_frame
from lhc_core.analysis.gates import plan_power
from lhc_core.analysis.gates.plans import Plan, PlanSource
from lhc_core.analysis.gates.registration import lock_of
from lhc_core.analysis.gates.roles import fill_roles
from lhc_core.analysis.gates.verdicts import plan_for
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.parser_floor import parser_floor
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import checked_run, main_gap, main_mode, shared_scores
from lhc_core.analysis.table import Table
from lhc_core.store.attempts import Attempts
from lhc_core.store.locks import main_roles
from lhc_core.store.run import Run

ENOUGH_POWER = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class Power(Result):
    """The chance of finding a true gain of `effect`. `table` has the chance of each of the plan's actions and gates."""

    comparison: Comparison
    effect: float
    plan: Plan
    gaps: list[str]

    @property
    def findings(self) -> pd.DataFrame:
        return self.comparison.findings

    @cached_property
    def table(self) -> Table:
        pair = self.comparison  # its SD is over clusters, so each category has its share of those
        counts = pair.tasks["category"].value_counts() * pair.found.n / pair.n
        tasks, sd = counts.round().astype(int).to_dict(), pair.sd
        chances = plan_power.chance_of_passing(self.plan, tasks, sd=sd, gaps=self.gaps)
        headings = {gain: (f"True gain {gain}", "percent") for gain in chances.columns[2:]}
        caption = "The chance of each action, and of passing each gate. "
        caption += plan_power.assumptions(self.plan, tasks, sd, chances)
        return Table.of(chances, headings=headings, caption=caption)

    @property
    def sentence(self) -> str:
        return power_line(self.comparison, self.effect)

    @property
    def card(self) -> Card:
        chance, needed = self.comparison.power(self.effect), self.comparison.tasks_needed(self.effect)
        gain = _size(self.comparison, self.effect)
        headline = f"{counted(self.comparison.n, 'task')} have {chance:.0%} power for a gain of {gain}"
        if chance >= ENOUGH_POWER:
            return Card(headline, "yes", "", "")
        reason = f"A gain below {_size(self.comparison, self.comparison.detectable)} could well be missed."
        return Card(headline, "caution", reason, f"Run about {needed:,} tasks for 80% power." if needed else "")

    def to_dict(self) -> dict[str, Any]:
        found = {"power": self.comparison.power(self.effect), "tasks_needed": self.comparison.tasks_needed(self.effect)}
        return {"sentence": self.sentence, "effect": self.effect, **found, "comparison": self.comparison.to_dict()}


def power_report(
    run: Attempts,
    plan: PlanSource | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    effect: float | None = None,
) -> Power | Missing:
    """What the run's tasks could detect between the plan's candidate and base, from the spread of their differences.

    `effect` is on the plan's metric. The default is a tenth of its scale.

    >>> lhc.power_report(lhc.load("results/example-trials"), "two-arm", effect=0.2).comparison.n
    6
    """
    known = plan_for(checked_run(run), plan)
    lock = lock_of(run, known)
    cast = known.cast(lock and lock["roles"], roles or fill_roles(run, known, {}))
    pair = [cast[role] for role in main_roles(known.roles)]
    shared = shared_scores(run, pair)
    enough = shared.loc[shared[known.metric].notna(), "task"].nunique() > 1
    comparison = compare(run, *pair, gap=main_mode(shared), metric=known.metric) if enough else None
    if comparison is None or comparison.found.n < 2:
        return Missing("Power cannot be estimated: the plan's arms are not both scored on two independent tasks.")
    effect = WORTHWHILE * (comparison.scale[1] - comparison.scale[0]) if effect is None else effect
    return Power(comparison, effect, known, list(shared["gap_mode"].unique()))


def _size(comparison: Comparison, effect: float) -> str:
    return f"{100 * effect:.3g} pp" if comparison.metric in words.SHARES else f"{round(effect, 3):g}"


def power_line(comparison: Comparison, effect: float) -> str:
    """What these tasks can detect, and how many the effect would need."""
    if comparison.n < 2:
        return f"With {counted(comparison.n, 'task')} scored for both arms, power cannot be estimated."
    needed = comparison.tasks_needed(effect)
    return (
        f"On {comparison.n} tasks (gap {listed(comparison.gaps)}), the minimum detectable effect (80% power) is "
        f"{_size(comparison, comparison.detectable)}. A true gain of {_size(comparison, effect)} would be found "
        f"{comparison.power(effect):.0%} of the time{f'; 80% power takes {needed:,} tasks' if needed else ''}."
    )


@dataclass(frozen=True, eq=False, repr=False)
class Floor(Result):
    """`table` is that of `lhc.parser_floor`."""

    table: Table = field()
    findings: pd.DataFrame = field(default_factory=lambda: as_frame([]))

    @property
    def sentence(self) -> str:
        return floor_line(self.table)

    @property
    def card(self) -> Card:
        if below := self.table.loc[self.table["standing"] == "below", "arm"].unique().tolist():
            step = "Use a program for those categories, or find what the model gets wrong there."
            return Card(f"Below the parser in some category: {listed(below, most=2)}", "caution", self.sentence, step)
        if (self.table["standing"] == "inconclusive").any():
            return Card(self.sentence[:-1], "caution", "Some categories have too few tasks to tell.", "Add tasks.")
        return Card(self.sentence[:-1], "yes", "", "")


def floor_report(run: Run, *, gap: str | None = None, roles: Mapping[str, str] | None = None) -> Floor | Missing:
    """Each model against the parser, by category. `gap` is by default the hardest that the arms in `roles` share."""
    shared = shared_scores(checked_run(run), list((roles or {}).values()))
    gap = gap or main_gap(shared if len(shared) else run.attempts)
    if (table := parser_floor(run, gap=gap)).empty:
        return Missing(floor_line(table))
    headings = {"mean": "Model's score", "parser": "Parser's score"}
    return Floor(Table.of(table, caption=f"Model − parser, on gap {gap}.", headings=headings))


def floor_line(floor: pd.DataFrame) -> str:
    if floor.empty:
        return (
            "There is no parser floor to show: the run has no task on which the parser is known to score. Add the "
            "arm {baseline: parser} to the study; it makes no request."
        )
    if len(below := floor[floor["standing"] == "below"]):
        where = listed(below["arm"] + " on " + below["category"])
        return f"Below the parser, and so not worth its cost there: {where}."
    return "No model is measurably below the parser."
