"""A difference between two arms, taken apart into the weights, the serving and the luck of one run."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.analysis.audit import inference
from lhc_core.analysis.contrast import cell_means
from lhc_core.analysis.selection import check_arm, score_bounds, select
from lhc_core.analysis.settings import UNKNOWN, model_arms, same_weights, settings_table
from lhc_core.stats.intervals import mean_interval
from lhc_core.store.run import Run


@dataclass(frozen=True, eq=False)
class Parts:
    """`table` has the whole difference, then the parts that add up to it: part, a, b, delta, low, high, tasks."""

    table: pd.DataFrame
    control: str | None  # the base's weights, served like the candidate
    rerun: str | None  # the candidate again, served like the control

    def to_dict(self) -> dict[str, Any]:
        return {"control": self.control, "rerun": self.rerun, "table": self.table.to_dict("records")}


def decompose(
    run: Run,
    candidate: str,
    base: str,
    *,
    gap: str | None = None,
    control: str | None = None,
    rerun: str | None = None,
    interval: str = "default",
) -> Parts:
    """candidate - base = (candidate - rerun) + (rerun - control) + (control - base), on the prompts that all have.

    The control and the rerun are looked for among the run's arms when they are not named. With no control there is
    only the whole.
    """
    named = [arm for arm in (candidate, rerun, control, base) if arm is not None]
    for arm in named:
        check_arm(run, arm)
    if len(set(named)) < len(named):
        raise LhcError("one arm is named twice", remedy="Give the candidate, base, control and rerun an arm each.")
    if control is None:
        rerun, control = _find_control(run, candidate, base, rerun)
    chain = [arm for arm in (candidate, rerun, control, base) if arm is not None]
    rows = select(run, arms=chain, gap=gap)
    cells = pd.DataFrame({arm: cell_means(rows[rows["arm"] == arm], "score") for arm in chain}).dropna()
    if cells.empty:
        remedy = "Choose a gap that they all have, or finish the run."
        raise LhcError(f"no task is scored for all of {', '.join(chain)}", field="gap", remedy=remedy)
    means = cells.groupby(level="task").mean()
    steps = [("whole", candidate, base)]
    if control is not None:
        weights = "weights" if served_alike(run, rerun or candidate, control) else "weights, still confounded"
        names = [*(["one run against another"] if rerun else []), weights, "serving"]
        steps += [(name, a, b) for name, (a, b) in zip(names, pairwise(chain), strict=True)]
    least, most = score_bounds(run.scores, "score")
    table = [
        (name, a, b, *mean_interval(means[a] - means[b], bounds=(least - most, most - least), method=interval))
        for name, a, b in steps
    ]
    return Parts(pd.DataFrame(table, columns=["part", "a", "b", "delta", "low", "high", "tasks"]), control, rerun)


def served_alike(run: Run, a: str, b: str) -> bool:
    """Whether enough is recorded of two arms' serving, and none of it differs gravely."""
    rows = run.responses[run.responses["arm"].isin([a, b])]
    found = [*inference.mismatches(run, rows), *inference.unknowns(run, rows), *inference.mixed_judges(run, rows)]
    return not any(finding.severity == "grave" for finding in found)


def reruns_of(run: Run, arm: str) -> list[str]:
    """The other arms that loading gave the same name, or that are known to have the same adapter on the same model."""
    table = settings_table(run, run.arms)
    adapters = table.loc["adapter"]
    return [
        other
        for other in model_arms(run)
        if other != arm
        and same_weights(table, arm, other)
        and (other.partition("@")[0] == arm.partition("@")[0] or adapters[other] == adapters[arm] != UNKNOWN)
    ]


def _find_control(run: Run, candidate: str, base: str, rerun: str | None) -> tuple[str | None, str | None]:
    if served_alike(run, candidate, base):
        return None, None
    table = settings_table(run, run.arms)
    reruns = [rerun] if rerun else [arm for arm in reruns_of(run, candidate) if arm != base]
    # A hosted base does not record its adapter, which must not make every fine-tune of it a control.
    adapters = table.loc["adapter"].replace(UNKNOWN, "none")
    controls = [
        arm
        for arm in model_arms(run)
        if arm not in (candidate, base, *reruns) and same_weights(table, arm, base) and adapters[arm] == adapters[base]
    ]
    for again in reruns if rerun else [None, *reruns]:
        for control in controls:
            if served_alike(run, again or candidate, control):
                return again, control
    return None, None
