"""`lhc.carry_over`: a fine-tune's gain on the tasks that its training data has, and apart from it on the rest."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.text import counted
from lhc_core._util.workspace import StrPath
from lhc_core.analysis import words
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.contamination import overlap
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import UNIT_SCALE, Choice, checked_run, choose_pair, headline_metric, main_mode, select
from lhc_core.analysis.table import Table
from lhc_core.stats.clusters import combined
from lhc_core.stats.intervals import Interval
from lhc_core.store.run import Run

SEEN, UNSEEN = "trained on", "not trained on"
Seen = Mapping[str, bool | None]  # by task; None where the training data could not be fully checked
Training = StrPath | Iterable[StrPath] | Seen | None


@dataclass(frozen=True, eq=False, repr=False)
class CarryOver(Result):
    """`seen` and `unseen` are each a `Comparison`, or None where no task is of that kind."""

    seen: Comparison | None
    unseen: Comparison | None
    unit: str  # template or task
    unknown: int  # tasks that are in neither

    @property
    def parts(self) -> dict[str, Comparison]:
        return {name: part for name, part in {SEEN: self.seen, UNSEEN: self.unseen}.items() if part is not None}

    @property
    def _main(self) -> Comparison:
        return list(self.parts.values())[-1]

    @property
    def shares(self) -> bool:
        return self._main.scale == UNIT_SCALE

    @cached_property
    def lost(self) -> Interval | None:
        """How much smaller the gain is where the model was not trained."""
        return combined([self.seen.found, self.unseen.found], [1, -1]) if self.seen and self.unseen else None

    @cached_property
    def table(self) -> Table:
        rows = [(name, c.n, c.mean_a, c.mean_b, c.delta, c.low, c.high, c.verdict) for name, c in self.parts.items()]
        a, b, (mean, delta) = self._main.a, self._main.b, ("percent", "pp") if self.shares else ("", "signed")
        headings = {"mean_a": (a, mean), "mean_b": (b, mean), "delta": (f"{a} − {b}", delta)}
        columns = ["training", "tasks", "mean_a", "mean_b", "delta", "low", "high", "verdict"]
        return Table.of(pd.DataFrame(rows, columns=columns), headings={"training": f"{self.unit.title()}s", **headings})

    @property
    def findings(self) -> pd.DataFrame:
        return self._main.findings

    def _difference(self, part: Comparison) -> str:
        return words.difference(part.a, part.b, part.found, percent=self.shares)

    @cached_property
    def sentence(self) -> str:
        said = [
            f"On {counted(part.clusters if self.unit == 'template' else part.n, self.unit)} {name}, "
            f"{self._difference(part)}: {part.verdict.replace('_', ' ')}."
            for name, part in self.parts.items()
        ]
        if self.lost:
            said.append(f"{words.difference('The first', 'the second', self.lost, percent=self.shares)}.")
        else:
            said.append(f"The training data has {'none' if self.unseen else 'all'} of the {self.unit}s.")
        left_out = f"Left out, as the training data could not be checked for them: {counted(self.unknown, 'task')}."
        return " ".join([*said, *[left_out] * bool(self.unknown)])

    @property
    def caveat(self) -> str:
        """What to say beside a figure that pools both kinds."""
        if not self.unseen:
            return f"Every {self.unit} was trained on, so the gain may not carry over to anything else."
        return f"This includes {self.unit}s that were trained on. On the others, {self._difference(self.unseen)}."

    @cached_property
    def card(self) -> Card:
        card = self._main.card
        if not self.unseen:
            step = f"Test on {self.unit}s that are kept out of the training data."
            return replace(
                card, headline=f"Every {self.unit} was trained on", trust="no", reason=self.caveat, next_step=step
            )
        headline = f"Unseen {self.unit}s only. {card.headline}"
        beside = f"; on those {SEEN}, {self._difference(self.seen)}" if self.seen else ""
        return replace(card, headline=headline, label=card.label + beside)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "unit": self.unit, "unknown": self.unknown}


def seen_in(run: Run, training: StrPath | Iterable[StrPath]) -> Seen:
    with warnings.catch_warnings(action="ignore", category=LhcWarning):  # they are about gaps, or are counted here
        found = overlap(run, training)
    return {row.task: None if pd.isna(row.contaminated) else bool(row.contaminated) for row in found.itertuples()}


def carry_over(
    run: Run,
    training: Training,
    candidate: str | None = None,
    base: str | None = None,
    *,
    gap: Choice = None,
    metric: str | None = None,
    judge: str | None = None,
) -> CarryOver | Missing:
    """`candidate` minus `base`, apart for the templates (or tasks) that `lhc.overlap` does and does not find.

    `training` is the training files, or a dict of whether each task was trained on. The rest is as in `lhc.compare`;
    by default it is about correctness, on the hardest gap.
    """
    run = checked_run(run, judge)
    if not training:
        return Missing(
            "Name the fine-tune's data under `training` in the study to see its gain on unseen templates apart."
        )
    if not (pair := choose_pair(run, candidate, base)):
        return Missing("No two models are scored on the same tasks, so there is no comparison.")
    rows = select(run, arms=pair, gap=gap, metric=metric or "score")
    gap = main_mode(rows) if gap is None else gap
    rows = select(run, arms=pair, gap=gap)
    rows = rows[rows.groupby(["task", "gap"])["arm"].transform("nunique") == 2]
    seen = training if isinstance(training, Mapping) else seen_in(run, training)
    marks = {task: seen.get(task) for task in rows["task"].unique()}
    options: dict[str, Any] = {"gap": gap, "metric": metric or headline_metric(rows)}
    groups = [[task for task, mark in marks.items() if not pd.isna(mark) and mark == side] for side in (True, False)]
    if not any(groups):
        remedy = "See why with lhc.overlap(run, training)."
        raise LhcError("could not be checked for any task that both arms have", field="training", remedy=remedy)
    parts = [compare(run, *pair, task=tasks, **options) if tasks else None for tasks in groups]
    known = getattr(run, "tasks", {})
    generated = all(task in known and known[task].counterpart for task in marks)
    return CarryOver(parts[0], parts[1], "template" if generated else "task", len(marks) - sum(map(len, groups)))
