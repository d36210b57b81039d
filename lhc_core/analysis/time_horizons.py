"""`lhc.time_horizon`: how long a task an arm finishes half of the time, and four times in five."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted
from lhc_core.analysis.findings import Finding, arms_of, as_frame, from_frame
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.reliability.lengths import LENGTHS, audit_episodes, bucketed, own_length
from lhc_core.analysis.reliability.rates import (
    Data,
    MissingInput,
    clusters_of,
    groups,
    keys_of,
    outcomes_of,
    task_table,
    units,
)
from lhc_core.analysis.reliability.report import ARMS_IN_WORDS, OF_PAIRS
from lhc_core.analysis.result import Card, Result
from lhc_core.stats.logistic import Curve, fit_curve, local_horizon
from lhc_core.store.attempts import Attempts

_AMOUNTS = [name for name in LENGTHS if name not in ("bucket", "level")]  # those two only put tasks in order
_UNITS = {"h_star": "actions", "oracle_steps": "actions"}
_STEPS = {
    "few_clusters": "Add task families, or pass cluster='task' if these tasks are independent.",
    **dict.fromkeys(["always", "beyond_longest"], "Add longer tasks."),
    **dict.fromkeys(["never", "below_shortest"], "Add shorter tasks."),
    "step": "Add tasks near the length at which success drops.",
}


@dataclass(frozen=True, eq=False, repr=False)
class TimeHorizon(Result):
    """`table` has, by arm, `estimate`, `low` and `high` at 50% success, and `p80`, `p80_low` and `p80_high` at 80%.

    Where no fit is sound they are NaN, and `reason` or `p80_reason` says why. `tasks` is what was fitted.
    """

    data: Data
    length: str
    tasks: pd.DataFrame  # arm, task, length, rate, cluster
    curves: list[tuple[dict[str, Any], Curve]]

    @property
    def unit(self) -> str:
        return _UNITS.get(self.length, self.length.replace("_", " "))

    def _fits(self) -> Iterator[tuple[dict[str, Any], Curve, pd.DataFrame]]:
        for (key, curve), (_, own) in zip(self.curves, groups(self.tasks, list(self.curves[0][0])), strict=True):
            yield key, curve, own

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = []
        for key, curve, own in self._fits():
            half, most = curve.horizon(0.5), curve.horizon(0.8)
            counts = (int((own["rate"].notna() & (own["length"] > 0)).sum()), curve.n)
            rows.append((*key.values(), *half.found[:3], *most.found[:3], *counts, half.reason, most.reason))
        figures = ["estimate", "low", "high", "p80", "p80_low", "p80_high", "tasks", "clusters", "reason", "p80_reason"]
        return pd.DataFrame(rows, columns=[*self.curves[0][0], *figures])

    @cached_property
    def findings(self) -> pd.DataFrame:
        audited = audit_episodes(self.data, length=self.length) if isinstance(self.data, Attempts) else as_frame([])  # type: ignore[arg-type]
        return as_frame([*self._own_findings(), *(f for f in from_frame(audited) if f.code not in OF_PAIRS)])

    def _own_findings(self) -> Iterator[Finding]:
        for key, curve, own in self._fits():
            whole = curve.horizon().found.estimate
            local = local_horizon(own["length"], own["rate"], own["cluster"], whole)
            if local and not local.low <= whole <= local.high:
                evidence = (
                    f"A logistic curve fits {name_of(key)} badly: the tasks nearest its 50% horizon put that at "
                    f"{amount(local.estimate)} {self.unit} ({amount(local.low)} to {amount(local.high)})."
                )
                yield Finding("poor_fit", "warning", (key["arm"],), evidence, "Quote both, and look at the plot.")
            for rate in (0.5, 0.8):
                if (at := curve.horizon(rate).found.estimate) < curve.shortest or at > curve.longest:
                    span = f"{amount(curve.shortest)} to {amount(curve.longest)} {self.unit}"
                    evidence = f"The {rate:.0%} horizon of {name_of(key)} lies outside its tasks' lengths ({span})."
                    severity: Any = "warning" if rate == 0.5 else "note"
                    yield Finding("extrapolated", severity, (key["arm"],), evidence, "Add tasks of about that length.")
        if len(none := self.tasks[self.tasks["length"] <= 0]):
            evidence = f"A fit in log length leaves out {counted(none['task'].nunique(), 'task')} of length 0."
            yield Finding("missing_length", "warning", arms_of(none), evidence, "Give every task a positive length.")

    @cached_property
    def _ranked(self) -> list[tuple[dict[str, Any], Curve]]:
        return [self.curves[n] for n in self.table.sort_values("estimate", ascending=False, kind="stable").index]

    def _worded(self, curve: Curve, rate: float) -> str:
        found, flaw, reason = curve.horizon(rate)
        if flaw:
            return f"no {rate:.0%} horizon, as {reason}"
        ends = f"95% interval {amount(found.low)} to {amount(found.high)}"
        return f"{rate:.0%} success at {amount(found.estimate)} {self.unit} ({ends})"

    @cached_property
    def sentence(self) -> str:
        said = self.data.retraction_lines() if isinstance(self.data, Attempts) else []
        for key, curve in self._ranked[:ARMS_IN_WORDS]:
            rates = (0.5,) if curve.flaw else (0.5, 0.8)
            said.append(f"{name_of(key)}: {'; '.join(self._worded(curve, rate) for rate in rates)}.")
        if len(self.curves) > ARMS_IN_WORDS:
            said.append(f"The table gives {len(self.curves) - ARMS_IN_WORDS:,} more.")
        doubts = self.findings[
            self.findings["code"].isin(["poor_fit", "extrapolated", "missing_length", "length_is_steps"])
        ]
        return " ".join([*said, *doubts["evidence"]])

    @cached_property
    def card(self) -> Card:
        """About the arm with the longest horizon."""
        key, curve = self._ranked[0]
        found, flaw, reason = curve.horizon(0.5)
        if flaw:
            step = _STEPS.get(flaw, "Add tasks, over a wider range of lengths.")
            return Card("No time horizon can be given", "no", f"For {name_of(key)}, {reason}.", step)
        headline = f"{name_of(key)} succeeds half the time on tasks of {amount(found.estimate)} {self.unit}"
        own = as_frame(finding for finding in from_frame(self.findings) if key["arm"] in finding.arms)
        step = "Find out why the longer tasks fail: lhc.failure_report(episodes)."
        card = Card.of(headline, own, step, interval=found, zero=False)
        return replace(card, label=f"{self._worded(curve, 0.5)}; {self._worded(curve, 0.8)}")

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "length": self.length}


def time_horizon(episodes: Data, *, length: str | None = None, cluster: str | None = None) -> TimeHorizon | Missing:
    """The task length at which each arm succeeds 50% and 80% of the time, in the length's unit, with 95% intervals.

    It fits logit(success) to log length, with every task weighing the same (METR; Kwa et al., arXiv:2503.14499).
    `length` is a column of numbers: by default a `horizon` run's actions, else minutes, h_star or gold_actions.
    `cluster` is the column whose values are independent: by default cluster, base_task, family, or else the task.

    >>> lhc.time_horizon(lhc.load_episodes("results/example-agent")).table[["arm", "estimate", "reason"]]
    """
    outcomes = outcomes_of(episodes)
    held = [name for name in outcomes if outcomes[name].notna().any()]
    if cluster not in (None, "task", *held):
        raise LhcError(f"no episode has {cluster!r}", field="cluster", remedy=suggest(cluster, held))
    column = length or getattr(episodes, "length", None) or own_length(outcomes)
    column = column or next((name for name in _AMOUNTS if name in held), None)
    lack = "A time horizon needs each task's length as a number: add the field minutes, or name a column with length=."
    try:
        rows = bucketed(outcomes, column).outcomes if column else None
    except MissingInput:
        rows = None
    if column is None or rows is None or rows["length"].isna().all():
        return Missing(lack)
    outcomes = outcomes.assign(length=rows["length"], cluster=_clusters(outcomes, cluster), base_task=None)
    keys = keys_of(outcomes)
    tasks = task_table(outcomes, [*keys, "length"]).rename(columns={"_cluster": "cluster"})
    curves = [(key, fit_curve(own["length"], own["rate"], own["cluster"])) for key, own in groups(tasks, keys)]
    return TimeHorizon(episodes, column, tasks[[*keys, "task", "length", "rate", "cluster"]], curves)


def _clusters(outcomes: pd.DataFrame, column: str | None) -> pd.Series:
    """A task's family stands for its cluster, where nothing else groups it."""
    stated, alone = clusters_of(outcomes), units(outcomes).map(str)
    if column is not None:
        return outcomes[column].astype(object).where(outcomes[column].notna(), alone)
    return (
        stated.mask((stated == alone) & outcomes["family"].notna(), outcomes["family"])
        if "family" in outcomes
        else stated
    )


def name_of(key: dict[str, Any]) -> str:
    return f"{key['arm']} (gap {key['gap']})" if "gap" in key else key["arm"]


def amount(length: float) -> str:
    return f"{length:,.0f}" if 100 <= length < 1e7 else f"{length:.3g}"
