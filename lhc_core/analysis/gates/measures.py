"""The values that gates take from a run's scores."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from lhc_core._util.errors import suggest
from lhc_core._util.text import counted
from lhc_core.analysis import words
from lhc_core.analysis.contrast import Contrast, label_advice
from lhc_core.analysis.gates.plans import EACH_GAP, MAIN_GAP, Gate, Plan
from lhc_core.analysis.grading import LabelSource
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import main_mode
from lhc_core.analysis.settings import model_arms
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.attempts import UNRECORDED, UNRECORDED_JUDGE, Attempts, on_gap
from lhc_core.tasks.gaps import hardness

SEVERAL_ARMS = 3
T = TypeVar("T")


class NoInput(Exception):
    """A gate cannot be evaluated. The text says what is missing."""


class Reading(NamedTuple):
    value: float
    detail: str
    pairs: tuple[Contrast, ...] = ()  # that it read, each with the labels, whether or not the plan uses them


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
class Measures:
    """A run's scores, as a plan reads them."""

    run: Attempts
    plan: Plan
    roles: Mapping[str, str]
    labels: LabelSource = None
    _made: dict[Hashable, Any] = field(default_factory=dict)

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Several gates read the same difference."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def read(self, gate: Gate) -> Reading:
        """As in `compare`, a result must stand when the missing scores are counted as wrong."""
        scores = self._once(gate.metric, partial(Scores.of, self.run, self.run.attempts, gate.metric, self.labels))
        if gate.category is not None:
            scores = self._once(
                (scores, gate.category), partial(scores.where, scores.rows["category"] == gate.category)
            )
        if scores.rows[gate.metric].isna().all():
            raise NoInput(f"no response has a {gate.metric}" + (f" in {gate.category}" if gate.category else ""))
        reading = self._read(gate, scores)
        for kinds, harsher in scores.harsher if gate.measure != "judge_checked" else ():
            if gate.passes(reading.value) != gate.passes(harsh := self._read(gate, harsher).value):
                what = words.missing_scores(scores.rows, kinds, self.run.noun)
                both = f"{reading.value:.3f} with {what} left out, {harsh:.3f} with them counted as wrong"
                raise NoInput(f"it turns on {self.run.noun}s without a score: {both}")
        return reading

    def _read(self, gate: Gate, scores: Scores) -> Reading:
        scores = self._once(scores, partial(scores.where, scores.rows[gate.metric].notna()))
        if gate.of is not None:
            return self._paired(gate, gate.of, scores)
        rows = scores.rows[scores.rows["arm"].isin(model_arms(self.run))]
        if (arms := rows["arm"].nunique()) < SEVERAL_ARMS:
            raise NoInput(f"it needs at least {SEVERAL_ARMS} scored models, and the run has {arms}")
        return _rank_shift(gate, rows) if gate.measure == "rank_shift" else _squares(gate, rows)

    def _arm(self, role: str) -> str:
        if (arm := self.roles[role]) not in (arms := self.run.identities):
            raise NoInput(f"the run has no arm {arm!r} for the role {role}. {suggest(arm, arms)}".rstrip("."))
        return arm

    def _paired(self, gate: Gate, role: str, scores: Scores) -> Reading:
        own, others = self._arm(role), [self._arm(other) for other in gate.minus]
        rows = scores.rows
        present = list(rows.loc[rows["arm"].isin([own, *others]), "gap"].unique())
        asked = self.run.attempts.loc[lambda every: every["arm"].isin([own, *others])]  # scored or not
        if not (gaps := gaps_read(gate, present, main_mode(asked) if MAIN_GAP in gate.gap else None)):
            raise NoInput("these arms have no scored response")
        values, details, pairs, level = [], [], [], gate.level(len(gaps))
        for other, gap in product(others, gaps):
            both = scores.where(on_gap(rows, gap) & rows["arm"].isin([own, other]))
            make = partial(Contrast, both, own, other, self.plan.interval, level, self.plan.seed)
            pairs.append(self._once((scores, own, other, gap, level), make))
            pair = pairs[-1] if self.plan.corrected else pairs[-1].uncorrected
            (estimate, low, high, n), name = pair.found, f"{own} - {other}" + f" on {gap}" * (gap != UNRECORDED)
            if n < (1 if gate.measure == "difference" else 2):
                raise NoInput(f"{name} has {counted(n, pair.unit)} scored on both sides")
            if gate.measure != "difference" and pair.reading == "inconclusive":
                raise NoInput(f"{name} has {n} {pair.unit}s, and fewer than {FEWEST} may all agree by chance")
            if gate.measure == "judge_checked":
                values.append(1.0)
                details.append(f"{name}: {_how_checked(pair)}")
                continue
            values.append(paired_value(gate.measure, estimate, low, high))
            span = "" if gate.measure == "difference" else f" [{low:+.3f}, {high:+.3f}]"
            alone = both.rows["task"].nunique() - len(pair.tasks)
            size = counted(len(pair.tasks), "task") + (f", {alone} more on one side only" if alone else "")
            size += f"; {level:.2%} interval" * (level > 0.95) + "; corrected by labels" * pair.uses_labels
            details.append(f"{name}: {round(estimate, 9) + 0:+.3f}{span} ({size})")
        return Reading(float(combined(gate, np.reshape(values, (len(others), -1)))), "; ".join(details), (*pairs,))


def _how_checked(pair: Contrast) -> str:
    if pair.checked and pair.uses_labels:
        return f"corrected with {counted(pair.label_count, 'label')} from {pair.scores.labels.by}"
    if pair.checked:
        return "the scores are exact" if pair.scores.exact.all() else "it holds on the exactly checked tasks alone"
    if pair.doubt and pair.doubt.kind != "few_tasks":
        raise NoInput(f"{pair.doubt.text}. {pair.doubt.remedy.rstrip('.')}")
    if pair.rows["judge"].eq(UNRECORDED_JUDGE).any():
        raise NoInput('nothing says who scored these. Give labels=, or labels="exact" if a program did')
    raise NoInput(f"nobody has checked how often the judge is wrong. {label_advice(pair).rstrip('.')}")


def gaps_read(gate: Gate, present: Sequence[str], main: str | None = None) -> Sequence[str]:
    """Those that the gate names. Agent logs have no gaps, so a gate on one gap reads all of such data."""
    if gate.gap == [EACH_GAP] or (list(present) == [UNRECORDED] and len(gate.gap) == 1):
        return present
    main = MAIN_GAP if MAIN_GAP in present else main or min(present, key=hardness, default=MAIN_GAP)
    return [main if gap == MAIN_GAP else gap for gap in gate.gap]


def _rank_shift(gate: Gate, rows: pd.DataFrame) -> Reading:
    ranks = {}
    for gap in gate.gap:
        cells = rows[on_gap(rows, gap)].pivot_table(index="task", columns="arm", values=gate.metric)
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
