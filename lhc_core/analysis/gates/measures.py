"""The values that gates take from a run's scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lhc_core._util.errors import suggest
from lhc_core._util.text import counted
from lhc_core.analysis.contrast import FEWEST_TASKS, paired_means
from lhc_core.analysis.gates.plans import EACH_GAP, Gate, Plan
from lhc_core.analysis.selection import score_bounds
from lhc_core.stats.intervals import mean_interval

SEVERAL_ARMS = 3


class NoInput(Exception):
    """A gate cannot be evaluated. The text says what is missing."""


class Reading(NamedTuple):
    value: float
    detail: str


def paired_value(measure: str, estimate: Any, low: Any, high: Any) -> Any:
    """What a measure takes from a difference and its interval; they may be arrays."""
    band = np.minimum(-low, high)  # the widest [-x, +x] inside the interval; negative when 0 is outside
    return {"difference": estimate, "interval_low": low, "interval_high": high, "unresolved_band": band}[measure]


def combined(gate: Gate, values: Any) -> Any:
    """One value from those of each subtracted role (axis 0) and gap (axis 1): the one least in the gate's favour.

    The exception is the band that all the intervals of one gap contain, which is the narrowest of theirs.
    """
    values = np.asarray(values)
    values = values.min(axis=0) if gate.measure == "unresolved_band" else values.reshape(-1, *values.shape[2:])
    return values.min(axis=0) if gate.threshold[0] in ("at_least", "above") else values.max(axis=0)


@dataclass(frozen=True)
class Scores:
    """A run's scored responses, as a plan reads them."""

    rows: pd.DataFrame
    plan: Plan
    roles: Mapping[str, str]
    arms: list[str]
    models: list[str]  # the arms that are ranked: all but the parser baseline

    def read(self, gate: Gate) -> Reading:
        rows = self.rows.dropna(subset=gate.metric)
        if gate.category is not None:
            rows = rows[rows["category"] == gate.category]
        if rows.empty:
            raise NoInput(f"no response has a {gate.metric}" + (f" in {gate.category}" if gate.category else ""))
        if gate.of is not None:
            return self._paired(gate, gate.of, rows)
        rows = rows[rows["arm"].isin(self.models)]
        if (arms := rows["arm"].nunique()) < SEVERAL_ARMS:
            raise NoInput(f"it needs at least {SEVERAL_ARMS} scored models, and the run has {arms}")
        return _rank_shift(gate, rows) if gate.measure == "rank_shift" else _squares(gate, rows)

    def _rows_of(self, role: str, rows: pd.DataFrame) -> pd.DataFrame:
        if (arm := self.roles[role]) not in self.arms:
            raise NoInput(f"the run has no arm {arm!r} for the role {role}. {suggest(arm, self.arms)}".rstrip("."))
        return rows[rows["arm"] == arm]

    def _paired(self, gate: Gate, role: str, rows: pd.DataFrame) -> Reading:
        least, most = score_bounds(self.rows, gate.metric)
        own = self._rows_of(role, rows)
        others = {other: self._rows_of(other, rows) for other in gate.minus}
        present = pd.concat([own, *others.values()])["gap"].unique()
        gaps = list(present) if gate.gap == [EACH_GAP] else gate.gap
        if not gaps:
            raise NoInput("these arms have no scored response")
        values, details = [], []
        for other, theirs in others.items():
            for gap in gaps:
                sides = own[own["gap"] == gap], theirs[theirs["gap"] == gap]
                pair = f"{self.roles[role]} - {self.roles[other]} on {gap}"
                deltas = paired_means(*sides, gate.metric)["delta"]
                if len(deltas) < (1 if gate.measure == "difference" else 2):
                    raise NoInput(f"{pair} has {counted(len(deltas), 'task')} scored on both sides")
                estimate, low, high, n = mean_interval(
                    deltas, bounds=(least - most, most - least), method=self.plan.interval, seed=self.plan.seed
                )
                if gate.measure != "difference" and n < FEWEST_TASKS and (low > 0 or high < 0):
                    raise NoInput(f"{pair} has {n} tasks, and fewer than {FEWEST_TASKS} may all agree by chance")
                values.append(paired_value(gate.measure, estimate, low, high))
                span = "" if gate.measure == "difference" else f" [{low:+.3f}, {high:+.3f}]"
                alone = pd.concat(sides)["task"].nunique() - n
                unpaired = f", {alone} more on one side only" if alone else ""
                details.append(f"{pair}: {round(estimate, 9) + 0:+.3f}{span} ({counted(n, 'task')}{unpaired})")
        return Reading(float(combined(gate, np.reshape(values, (len(others), -1)))), "; ".join(details))


def _rank_shift(gate: Gate, rows: pd.DataFrame) -> Reading:
    ranks = {}
    for gap in gate.gap:
        cells = rows[rows["gap"] == gap].pivot_table(index="task", columns="arm", values=gate.metric)
        cells = cells.reindex(columns=rows["arm"].unique()).dropna()
        if cells.empty:
            raise NoInput(f"no task on {gap} is scored for every model")
        ranks[gap] = cells.mean().round(9).rank(ascending=False)
    before, after = ranks.values()
    orders = "; ".join(f"{gap}: {', '.join(rank.sort_values(kind='stable').index)}" for gap, rank in ranks.items())
    idle = f". With {len(before)} arms this gate cannot fail" if gate.passes(0) and gate.passes(len(before) - 1) else ""
    return Reading(float((before - after).abs().max()), f"best first, {orders}{idle}")


def _squares(gate: Gate, rows: pd.DataFrame) -> Reading:
    # Only the prompts that every arm has, or a gap that one arm lacks would count as a difference between arms.
    rows = rows[rows.groupby(["task", "gap"])["arm"].transform("nunique") == rows["arm"].nunique()]
    if rows["gap"].nunique() < 2:
        raise NoInput("it needs two gaps that every model has")
    values = rows[gate.metric]
    arm, gap = (
        float(((values.groupby(rows[by]).transform("mean") - values.mean()) ** 2).sum()) for by in ("arm", "gap")
    )
    return Reading(arm - gap, f"one-way sum of squares: {arm:.3f} for arm, {gap:.3f} for gap")
