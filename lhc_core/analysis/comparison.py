"""`lhc.compare`: is one arm better than another, and can that be believed?"""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted, listed
from lhc_core.analysis import words as words
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.contrast import FEWEST_TASKS, TASK_GAP, Contrast
from lhc_core.analysis.findings import Finding
from lhc_core.analysis.selection import (
    LHC_SCALE,
    UNIT_SCALE,
    Choice,
    checked_run,
    names,
    retraction_line,
    scale_of,
    select,
)
from lhc_core.importers.facts import STATED
from lhc_core.stats import power
from lhc_core.stats.intervals import (
    METHODS,
    TOLERANCE,
)
from lhc_core.stats.power import detectable_effect, planning_sd
from lhc_core.store.run import Run

INTERVALS = (*METHODS, "task_trial")
FEW_TASKS = 8  # the fewest at which the default interval's coverage is measured
DEFAULT_MARGIN = 0.05  # of the scale, where the scale is known
NEAR_END = 0.05  # of the scale
_NUMBERS = ("delta", "low", "high", "mean_a", "mean_b", "sd", "detectable", "margin")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Arm `a` minus arm `b`, paired over `n` tasks. With fewer than two tasks, `low` and `high` are NaN."""

    a: str
    b: str
    metric: str
    gaps: tuple[str, ...]  # those that were paired
    judge: str
    interval: str
    level: float
    delta: float
    low: float
    high: float
    n: int
    mean_a: float  # both means are over the paired tasks and gaps, so they differ by `delta`
    mean_b: float
    sd: float  # of the per-task differences, as used for power
    detectable: float  # the smallest true difference that n tasks find with 80% power
    margin: float | None
    verdict: str  # better | worse | equivalent | not_measurably_different | inconclusive | confounded
    sentence: str  # the verdict with its caveats
    caveats: tuple[str, ...]
    confounds: tuple[Finding, ...]
    tasks: pd.DataFrame  # task, category, a, b, delta
    unpaired: pd.DataFrame  # task, gap, lacking (the arms without a score there)

    def power(self, effect: float) -> float:
        """The chance that a study of this size finds a true difference of `effect`."""
        return power.power(effect, sd=self.sd, n=self.n, alpha=1 - self.level)

    def tasks_needed(self, effect: float) -> int | None:
        """How many tasks like these find a true difference of `effect` with 80% power."""
        return power.tasks_needed(effect, sd=self.sd, alpha=1 - self.level)

    def to_dict(self) -> dict[str, Any]:
        """All but the two tables, as JSON values. A number that is not known is None."""
        plain = ("a", "b", "metric", "judge", "interval", "level", "n", "verdict", "sentence")
        numbers = {name: getattr(self, name) for name in _NUMBERS}
        return {
            **{name: getattr(self, name) for name in plain},
            **{name: None if value is None or math.isnan(value) else value for name, value in numbers.items()},
            "gaps": list(self.gaps),
            "caveats": list(self.caveats),
            "confounds": [{"code": finding.code, "severity": finding.severity} for finding in self.confounds],
        }

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return textwrap.fill(self.sentence, 100, break_on_hyphens=False, break_long_words=False)


def compare(
    run: Run,
    a: str,
    b: str,
    *,
    gap: Choice = None,
    category: Choice = None,
    task: Choice = None,
    metric: str = "score",
    interval: str = "default",
    level: float = 0.95,
    seed: int = 0,
    judge: str | None = None,
    margin: float | None = None,
) -> Comparison:
    """Arm `a` minus arm `b`, paired over tasks, with a sentence that claims only what the data allow.

    `gap`, `category` and `task` take a name or a list. Several gaps are averaged within each task, over those that
    both arms have. `metric` is score, correctness or meta_awareness. `interval` is default, t, percentile (the
    published LHC bootstrap) or task_trial. `margin` is the difference too small to matter: 0.1 on LHC's 0-2 scale
    and 0.05 on a 0-1 scale unless given; on other scales there is no default.
    """
    run = checked_run(run, judge)
    rows = select(run, arms=[a, b], gap=gap, category=category, task=task, metric=metric)
    _check_options(a, b, interval, seed, margin)
    scale = scale_of(run, [a, b], metric)
    if margin is None and scale in (LHC_SCALE, UNIT_SCALE):
        margin = DEFAULT_MARGIN * scale[1]
    contrast = Contrast(rows, a, b, metric, scale, interval, level, seed, margin)
    _check_overlap(contrast)
    found, gaps = contrast.found, _paired_gaps(contrast)
    sd = planning_sd(contrast.tasks["delta"], bounds=(-contrast.span, contrast.span))
    detectable = detectable_effect(sd=sd, n=found.n, alpha=min(1 - level, 0.5))
    findings = confounds(run, a, b, gap=gaps or gap, category=category)
    grave = [finding for finding in findings if finding.severity == "grave"]
    unpaired = _unpaired(contrast)

    doubt = _doubt(contrast)
    outcome = "inconclusive" if doubt else contrast.outcome
    claimed = outcome in ("better", "worse", "equivalent")
    judged = words.judges(rows)
    detail = f"{contrast.figures}; {words.scope(metric, found.n, gaps, names(category), judged)}"
    head = words.claim(outcome, a, b, margin, confounded=bool(grave)) + (f" ({detail})" if found.n else "")
    head += f": {doubt}." if doubt else f", but {words.confounding(grave)}." if grave and claimed else "."
    if outcome == "not_measurably_different":
        head += f" {_sensitivity(contrast, sd, detectable)}"
    caveats = [
        *([f"Besides, {words.confounding(grave)}."] if grave and not claimed else []),
        *_caveats(contrast, outcome),
        *(words.unpaired(unpaired, contrast.tasks.index, gaps) if found.n else []),
    ]
    if unasked := _unasked(run, [a, b], gap):
        caveats.append(f"The run is unfinished, with {counted(unasked, 'planned response')} still to come.")
    if lesser := [finding for finding in findings if finding.code not in {other.code for other in grave}]:
        caveats.append(f"Note that {words.faults(lesser)}.")
    if stated := [arm for arm in (a, b) if run.arms[arm].get(STATED)]:
        caveats.append(f"Some settings of {' and '.join(stated)} are stated by the user, not recorded.")
    withdrawn = retraction_line(run, [a, b])
    categories = rows.drop_duplicates("task").set_index("task")["category"]
    return Comparison(
        a=a,
        b=b,
        metric=metric,
        gaps=tuple(gaps),
        judge=judged,
        interval=interval,
        level=level,
        delta=found.estimate,
        low=found.low,
        high=found.high,
        n=found.n,
        mean_a=float(contrast.tasks["a"].mean()),
        mean_b=float(contrast.tasks["b"].mean()),
        sd=sd,
        detectable=detectable,
        margin=margin,
        verdict="confounded" if grave and claimed else outcome,
        sentence=" ".join(filter(None, [withdrawn, head, *caveats])),
        caveats=tuple(filter(None, [withdrawn, *caveats])),
        confounds=tuple(findings),
        tasks=contrast.tasks.join(categories).reset_index()[["task", "category", "a", "b", "delta"]],
        unpaired=unpaired,
    )


def _check_options(a: str, b: str, interval: str, seed: int, margin: float | None) -> None:
    if a == b:
        raise LhcError(f"{a!r} is on both sides", field="arm", remedy="Name two different arms.")
    if interval not in INTERVALS:
        raise LhcError(f"{interval!r} is not a known method", field="interval", remedy=suggest(interval, INTERVALS))
    if not pd.api.types.is_integer(seed) or seed < 0:
        raise LhcError(f"{seed!r} is not a whole number from 0", field="seed", remedy="Give one, such as 0.")
    if margin is not None and not (isinstance(margin, Real) and 0 < margin < math.inf):
        remedy = "Give the largest difference that would not matter, such as 0.1."
        raise LhcError(f"{margin!r} is not a positive number", field="margin", remedy=remedy)


def _check_overlap(contrast: Contrast) -> None:
    """Arms that were never asked the same thing cannot be compared. Arms that were, and failed, are inconclusive."""
    first, second = (side[TASK_GAP].drop_duplicates() for side in contrast.sides)
    if first.merge(second).empty:
        held = (
            f"{arm} has {listed(side['task'].unique(), most=2)} on the gap {listed(side['gap'].unique())}"
            if len(side)
            else f"{arm} has no response here"
            for arm, side in ((contrast.a, first), (contrast.b, second))
        )
        remedy = "Choose a gap and category that both have; task ids and gap names must be spelt alike."
        raise LhcError(f"the arms share no task and gap: {'; '.join(held)}", remedy=remedy)


def _paired_gaps(contrast: Contrast) -> list[str]:
    paired = set(contrast.cells.get_level_values("gap"))
    return [gap for gap in contrast.rows["gap"].unique() if gap in paired]


def _unpaired(contrast: Contrast) -> pd.DataFrame:
    asked = contrast.rows.groupby([*TASK_GAP, "arm"])[contrast.metric].count().unstack("arm", fill_value=0)
    lacking = asked.reindex(columns=[contrast.a, contrast.b], fill_value=0) == 0
    lacking = lacking[lacking.any(axis="columns")]
    arms = [list(lacking.columns[row]) for row in lacking.to_numpy()]
    return lacking.index.to_frame(index=False).assign(lacking=pd.Series(arms, dtype=object))


def _unasked(run: Run, arms: list[str], gap: Choice) -> int:
    rows = run.missing[run.missing["arm"].isin(arms)]
    return len(rows if gap is None else rows[rows["gap"].isin(names(gap))])


def _doubt(contrast: Contrast) -> str | None:
    if contrast.found.n < 2:
        return "one task says nothing about other tasks" if contrast.found.n else "no task is scored for both arms"
    if contrast.outcome == "inconclusive":
        return f"a verdict needs {FEWEST_TASKS} tasks or more, since fewer may all agree by chance"
    return contrast.overturned()


def _sensitivity(contrast: Contrast, sd: float, detectable: float) -> str:
    if detectable > contrast.span or contrast.found.n < FEWEST_TASKS:
        return "So few tasks could not reliably detect a difference of any size."
    raised = not math.isclose(sd, contrast.tasks["delta"].std())
    size = f"{'at least ' if raised else ''}{words.number(detectable, '')}"
    return f"The smallest difference detectable with 80% power is {size}; a smaller one may well exist."


def _caveats(contrast: Contrast, outcome: str) -> Iterator[str]:
    found, directed = contrast.found, outcome in ("better", "worse")
    if directed and contrast.within_margin:
        yield f"The whole interval lies within the margin of ±{contrast.margin:g}."
    if found.n >= 2 and contrast.metric == "score":
        yield from _meta_awareness(contrast, directed)
    if not directed and (end := _saturated(contrast)):
        yield f"Both arms score near the {end} of the scale, where these tasks can hardly tell them apart."
    if found.n >= 2 and contrast.all_tied:
        yield "Every task gave the same difference, so the interval rests on their number alone."
    if directed or outcome == "equivalent":
        if contrast.method != "default" and (usual := replace(contrast, method="default")).outcome != outcome:
            yield f"The default interval, which holds its coverage, does not support this ({usual.figures})."
        if found.n < FEW_TASKS:
            yield f"With only {found.n} tasks the interval is rough."
    if left_out := words.holes(contrast.rows, [*words.HOLES, "unjudged"]):
        yield f"Not in the means: {left_out}."


def _saturated(contrast: Contrast) -> str | None:
    """Two arms that fail everything, or pass everything, are alike on this suite and need not be on another."""
    means, reach = contrast.tasks[["a", "b"]].mean(), NEAR_END * contrast.span
    if means.max() <= contrast.scale[0] + reach:
        return "bottom"
    # On other scales the top is only the highest score that was seen.
    return "top" if contrast.scale in (LHC_SCALE, UNIT_SCALE) and means.min() >= contrast.scale[1] - reach else None


def _meta_awareness(contrast: Contrast, directed: bool) -> Iterator[str]:
    """A wrong answer that points back at the instruction still earns a point, so a gain may hold no more right ones."""
    scored = contrast.rows[contrast.rows["score"].notna()]
    delta, slack = contrast.found.estimate, TOLERANCE * contrast.span
    if (
        abs(delta) <= slack
        or not ((scored["correctness"] + scored["meta_awareness"] - scored["score"]).abs() < 1e-3).all()
    ):
        return
    right = replace(contrast, metric="correctness", scale=UNIT_SCALE, margin=None)
    share, leader = right.found.estimate / delta, contrast.a if delta > 0 else contrast.b
    if share <= slack or (directed and share < 0.5 and right.outcome != contrast.outcome):
        how = "only" if share <= slack else "mostly"
        lead = "lead" if directed else "apparent lead"
        yield f"The {lead} of {leader} comes {how} from meta-awareness (correctness: {right.figures})."
