"""A difference between two arms, taken apart into the weights, the serving and the luck of one run."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.text import listed
from lhc_core.analysis import words
from lhc_core.analysis.audit import inference
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.findings import as_frame
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import check_arms, checked_run, metric_of, select
from lhc_core.analysis.settings import UNKNOWN, model_arms, same_weights, settings_table
from lhc_core.stats.intervals import Interval
from lhc_core.store.attempts import Attempts


@dataclass(frozen=True, eq=False, repr=False)
class Parts(Result):
    """`table` has the whole difference, then the parts that add up to it: part, a, b, delta, low, high, tasks."""

    table: pd.DataFrame = field()
    control: str | None  # the base's weights, served like the candidate
    rerun: str | None  # the candidate again, served like the control
    findings: pd.DataFrame = field(default_factory=lambda: as_frame([]))  # about the part that is due to the weights

    @property
    def sentence(self) -> str:
        whole, *parts = self.table.itertuples()
        head = f"{whole.a} − {whole.b} = {words.number(whole.delta)}"
        if not parts:
            return f"{head}. With no control arm, it cannot be split into weights and serving."
        return f"{head}, made up of: {listed(f'{part.part} {words.number(part.delta)}' for part in parts)}."

    @property
    def card(self) -> Card:
        row = self.table.iloc[-2 if self.control else 0]
        found = Interval(*row[["delta", "low", "high", "tasks"]])
        headline = (
            f"The {'weights account for' if self.control else 'whole difference is'} {words.number(row['delta'])}"
        )
        label = words.difference(row["a"], row["b"], found, percent=False)
        step = f"Report lhc.compare(run, {row['a']!r}, {row['b']!r})."
        return Card.of(headline, self.findings, step, interval=found, label=label)

    def to_dict(self) -> dict[str, Any]:
        return {"control": self.control, "rerun": self.rerun, "table": self.table.to_dict("records")}


def decompose(
    run: Attempts,
    candidate: str,
    base: str,
    *,
    gap: str | None = None,
    control: str | None = None,
    rerun: str | None = None,
    interval: str = "default",
    metric: str = "score",
) -> Parts:
    """candidate - base = (candidate - rerun) + (rerun - control) + (control - base), on the prompts that all have.

    The control and the rerun are looked for among the run's arms when they are not named. With no control there is
    only the whole.
    """
    named = [arm for arm in (candidate, rerun, control, base) if arm is not None]
    check_arms(checked_run(run), *named)
    if len(set(named)) < len(named):
        raise LhcError("one arm is named twice", remedy="Give the candidate, base, control and rerun an arm each.")
    if control is None:
        rerun, control = _find_control(run, candidate, base, rerun)
    chain = [arm for arm in (candidate, rerun, control, base) if arm is not None]
    scores = Scores.of(run, select(run, arms=chain, gap=gap, metric=metric), metric_of(metric)).shared_by(chain)
    if scores.rows.empty:
        remedy = "Choose a gap that they all have, or finish the run."
        raise LhcError(f"no task is scored for all of {', '.join(chain)}", field="gap", remedy=remedy)
    steps = [("whole", candidate, base)]
    if control is not None:
        weights = "weights" if served_alike(run, rerun or candidate, control) else "weights, still confounded"
        names = [*(["one run against another"] if rerun else []), weights, "serving"]
        steps += [(name, a, b) for name, (a, b) in zip(names, pairwise(chain), strict=True)]
    parts = {name: Contrast(scores, a, b, interval) for name, a, b in steps}
    rows = [(name, part.a, part.b, *part.found[:3], len(part.tasks)) for name, part in parts.items()]
    table = pd.DataFrame(rows, columns=["part", "a", "b", "delta", "low", "high", "tasks"])
    like = (rerun or candidate, control) if control else (candidate, base)
    return Parts(table, control, rerun, as_frame(confounds(run, *like, gap=gap)))


def served_alike(run: Attempts, a: str, b: str) -> bool:
    """Whether enough is recorded of two arms' serving, and none of it differs critically."""
    rows = select(run, arms=[a, b])
    found = [*inference.mismatches(run, rows), *inference.unknowns(run, rows), *inference.mixed_judges(rows)]
    return not any(finding.critical for finding in found)


def reruns_of(run: Attempts, arm: str) -> list[str]:
    """The other arms that loading gave the same name, or that are known to have the same adapter on the same model."""
    table = settings_table(run, run.identities)
    adapters, same = table.loc["adapter"], same_weights(table)[arm]
    return [
        other
        for other in model_arms(run)
        if other != arm
        and same[other]
        and (run.original_name(other) == run.original_name(arm) or adapters[other] == adapters[arm] != UNKNOWN)
    ]


def _find_control(run: Attempts, candidate: str, base: str, rerun: str | None) -> tuple[str | None, str | None]:
    if served_alike(run, candidate, base):
        return None, None
    table = settings_table(run, run.identities)
    reruns = [rerun] if rerun else [arm for arm in reruns_of(run, candidate) if arm != base]
    # A hosted base does not record its adapter, which must not make every fine-tune of it a control.
    adapters, same = table.loc["adapter"].replace(UNKNOWN, "none"), same_weights(table)[base]
    controls = [
        arm
        for arm in model_arms(run)
        if arm not in (candidate, base, *reruns) and same[arm] and adapters[arm] == adapters[base]
    ]
    for again in reruns if rerun else [None, *reruns]:
        for control in controls:
            if served_alike(run, again or candidate, control):
                return again, control
    return None, None
