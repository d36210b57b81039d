"""`lhc.compare`: is one arm better than another, and can that be believed?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted, listed
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.contrast import WORTHWHILE, Contrast, Doubt, Scores
from lhc_core.analysis.findings import Finding, as_frame
from lhc_core.analysis.result import Card, Result, Trust
from lhc_core.analysis.selection import (
    LHC_SCALE,
    TASK_GAP,
    UNIT_SCALE,
    Choice,
    checked_run,
    metric_of,
    names,
    retraction_line,
    select,
)
from lhc_core.importers.facts import STATED
from lhc_core.stats import power
from lhc_core.stats.intervals import METHODS, TOLERANCE, Interval
from lhc_core.stats.verdict import CLAIMS, DIRECTED, FEWEST, within
from lhc_core.store.attempts import MISSING_SCORES, Attempts

INTERVALS = (*METHODS, "task_trial")
FEW_TASKS = 8  # the fewest at which the default interval's coverage is measured
DEFAULT_MARGIN = 0.05  # of the scale, where the scale is known
NEAR_END = 0.05  # of the scale
_NUMBERS = ("delta", "low", "high", "mean_a", "mean_b", "sd", "detectable", "margin")
_HEADLINES = {
    "better": "{a} is better: {x} against {y} {unit}",
    "worse": "{a} is worse: {x} against {y} {unit}",
    "equivalent": "{a} and {b} are equivalent: {x} against {y} {unit}",
    "not_measurably_different": "No measurable difference: {a} {x}, {b} {y} {unit}",
    "inconclusive": "Inconclusive: {a} {x}, {b} {y} {unit}",
    "confounded": "Confounded: {a} {x}, {b} {y} {unit}",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Arm `a` minus arm `b`, paired over `n` tasks. With fewer than two clusters, `low` and `high` are NaN."""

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
    sd: float  # of the per-cluster differences, as used for power
    detectable: float  # the minimum detectable effect (80% power)
    margin: float | None
    verdict: str  # better | worse | equivalent | not_measurably_different | inconclusive | confounded
    sentence: str = field()  # the verdict with its caveats
    caveats: tuple[str, ...]
    confounds: tuple[Finding, ...]
    tasks: pd.DataFrame  # task, category, a, b, delta
    unpaired: pd.DataFrame  # task, gap, lacking (the arms without a score there)
    clusters: int = 0  # the independent units among the n tasks
    scale: tuple[float, float] = LHC_SCALE
    doubt: Doubt | None = None  # why it is inconclusive

    def power(self, effect: float) -> float:
        """The chance that a study of this size finds a true difference of `effect`."""
        return power.power(effect, sd=self.sd, n=self.clusters or self.n, alpha=1 - self.level)

    def tasks_needed(self, effect: float) -> int | None:
        """How many tasks like these, in clusters of this size, find a true difference of `effect` with 80% power."""
        needed = power.tasks_needed(effect, sd=self.sd, alpha=1 - self.level)
        return needed and math.ceil(needed * self.n / (self.clusters or self.n))

    @property
    def found(self) -> Interval:
        return Interval(self.delta, self.low, self.high, self.clusters or self.n)

    @cached_property
    def findings(self) -> pd.DataFrame:
        return as_frame(self.confounds)

    @cached_property
    def table(self) -> pd.DataFrame:
        columns = ("a", "b", "metric", "mean_a", "mean_b", "delta", "low", "high", "verdict")
        return pd.DataFrame([{name: getattr(self, name) for name in columns} | {"tasks": self.n}])

    @property
    def means(self) -> dict[str, str]:
        """The two means as text, `x` and `y`, and their `unit`."""
        x, y = (words.percent(m) if self.scale == UNIT_SCALE else f"{m:.3g}" for m in (self.mean_a, self.mean_b))
        return {
            "x": x,
            "y": y,
            "unit": "correct" if self.metric == "correctness" else f"on {words.METRICS[self.metric]}",
        }

    @cached_property
    def card(self) -> Card:
        shares = self.scale == UNIT_SCALE
        headline = _HEADLINES[self.verdict].format(a=self.a, b=self.b, **self.means) if self.n else "No paired scores"
        label = words.difference(self.a, self.b, self.found, percent=shares, level=self.level) if self.n else ""
        return Card(headline, *self._trust(), self.found if self.n else None, label, percent=shares)

    def _trust(self) -> tuple[Trust, str, str]:
        """Whether the headline can be believed, the main reason if not, and the next step."""
        if critical := [finding for finding in self.confounds if finding.critical]:
            return "no", critical[0].evidence, critical[0].remedy
        if self.doubt:
            return "no", words.sentence(self.doubt.text), self.doubt.remedy
        step = f"Read the tasks that changed: lhc.flips(run, {self.a!r}, {self.b!r})."
        effect = WORTHWHILE * (self.scale[1] - self.scale[0])
        if self.verdict == "not_measurably_different" and (needed := self.tasks_needed(effect) or 0) > self.n:
            size = f"{100 * effect:g} pp" if self.scale == UNIT_SCALE else f"{effect:.3g}"
            reason = f"{counted(self.n, 'task')} could miss a real difference of {size}."
            return "caution", reason, f"Run about {needed:,} tasks to find one with 80% power."
        if self.confounds:
            return "caution", self.confounds[0].evidence, self.confounds[0].remedy
        return ("caution", self.caveats[0], step) if self.caveats else ("yes", "", step)

    def to_dict(self) -> dict[str, Any]:
        """All but the two tables, as JSON values. A number that is not known is None."""
        plain = ("a", "b", "metric", "judge", "interval", "level", "n", "clusters", "verdict", "sentence")
        numbers = {name: getattr(self, name) for name in _NUMBERS}
        return {
            **{name: getattr(self, name) for name in plain},
            **{name: None if value is None or math.isnan(value) else value for name, value in numbers.items()},
            "gaps": list(self.gaps),
            "caveats": list(self.caveats),
            "confounds": [{"code": finding.code, "severity": finding.severity} for finding in self.confounds],
        }


def compare(
    run: Attempts,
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
    """Arm `a` minus arm `b` of a Run or Episodes, paired over tasks, claiming only what the data allow.

    `gap`, `category` (of episodes: the domain) and `task` take a name or a list. Several gaps are averaged within
    each task, over those that both arms have. `metric` is score, correctness (or success), meta_awareness or gds.
    `interval` is default, t, percentile (the published LHC bootstrap) or task_trial. `margin` is the difference too
    small to matter: 0.1 on LHC's 0-2 scale and 0.05 on a 0-1 scale unless given; other scales have no default.

    >>> lhc.compare(lhc.load("results/example"), "smol-360m", "smol-135m", gap="current").verdict
    'not_measurably_different'
    """
    run, metric = checked_run(run, judge), metric_of(metric)
    rows = select(run, arms=[a, b], gap=gap, category=category, task=task, metric=metric)
    _check_options(a, b, interval, seed, margin)
    _check_overlap(rows, a, b)
    contrast = Contrast(Scores.of(run, rows, metric), a, b, interval, level, seed, margin)
    if margin is None and contrast.scale in (LHC_SCALE, UNIT_SCALE):
        contrast = replace(contrast, margin=DEFAULT_MARGIN * contrast.span)
    found, tasks, outcome = contrast.found, contrast.tasks, contrast.outcome
    gaps = [name for name in rows["gap"].unique() if name in contrast.cells.unique("gap")]
    findings = confounds(run, a, b, gap=gaps or gap, category=category)
    critical = [finding for finding in findings if finding.critical]
    verdict, unpaired, judged = contrast.verdict(findings), _unpaired(contrast), words.judges(run, rows)

    detail = f"{contrast.figures}; {words.scope(metric, len(tasks), found.n, gaps, names(category), judged)}"
    head = words.claim(outcome, a, b, contrast.margin, confounded=bool(critical)) + f" ({detail})" * bool(found.n)
    if contrast.doubt:
        head += f": {contrast.doubt.text}"
    head += f", but {words.confounding(critical)}." if verdict == "confounded" else "."
    if outcome == "not_measurably_different":
        head += f" {_sensitivity(contrast)}"
    caveats = [
        *([f"Besides, {words.confounding(critical)}."] if critical and verdict != "confounded" else []),
        *_caveats(contrast),
        *(words.unpaired(unpaired, tasks.index, gaps) if found.n else []),
        *_provenance(run, [a, b], gap, findings),
    ]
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
        n=len(tasks),
        mean_a=float(tasks["a"].mean()),
        mean_b=float(tasks["b"].mean()),
        sd=contrast.sd,
        detectable=contrast.detectable,
        margin=contrast.margin,
        verdict=verdict,
        sentence=" ".join(filter(None, [withdrawn, head, *caveats])),
        caveats=tuple(filter(None, [withdrawn, *caveats])),
        confounds=tuple(findings),
        tasks=tasks.join(categories).reset_index()[["task", "category", "a", "b", "delta"]],
        unpaired=unpaired,
        clusters=found.n,
        scale=contrast.scale,
        doubt=contrast.doubt,
    )


def _check_options(a: str, b: str, interval: str, seed: int, margin: float | None) -> None:
    if a == b or None in (a, b):
        raise LhcError(f"{a!r} is on both sides" if a == b else "is None", field="arm", remedy="Name two arms.")
    if interval not in INTERVALS:
        raise LhcError(f"{interval!r} is not a known method", field="interval", remedy=suggest(interval, INTERVALS))
    if not pd.api.types.is_integer(seed) or seed < 0:
        raise LhcError(f"{seed!r} is not a whole number from 0", field="seed", remedy="Give one, such as 0.")
    if margin is not None and not (isinstance(margin, Real) and 0 < margin < math.inf):
        remedy = "Give the largest difference that would not matter, such as 0.1."
        raise LhcError(f"{margin!r} is not a positive number", field="margin", remedy=remedy)


def _check_overlap(rows: pd.DataFrame, a: str, b: str) -> None:
    """Arms that were never asked the same thing cannot be compared. Arms that were, and failed, are inconclusive."""
    first, second = (rows.loc[rows["arm"] == arm, TASK_GAP].drop_duplicates() for arm in (a, b))
    if first.merge(second).empty:
        held = (
            f"{arm} has {listed(side['task'].unique(), most=2)} on the gap {listed(side['gap'].unique())}"
            if len(side)
            else f"{arm} has no response here"
            for arm, side in ((a, first), (b, second))
        )
        remedy = "Choose a gap and category that both have; task ids must be given, and spelt alike."
        raise LhcError(f"the arms share no task and gap: {'; '.join(held)}", remedy=remedy)


def _unpaired(contrast: Contrast) -> pd.DataFrame:
    lacking = contrast.scores.cells[[contrast.a, contrast.b]].isna()
    lacking = lacking[lacking.any(axis="columns")]
    arms = [list(lacking.columns[row]) for row in lacking.to_numpy()]
    return lacking.index.to_frame(index=False).assign(lacking=pd.Series(arms, dtype=object))


def _sensitivity(contrast: Contrast) -> str:
    sd, detectable = contrast.sd, contrast.detectable
    if detectable > contrast.span or contrast.found.n < FEWEST:
        return "So few tasks could not reliably detect a difference of any size."
    raised = not math.isclose(sd, contrast.units.std(ddof=1))
    size = f"{'at least ' if raised else ''}{words.number(detectable, '')}"
    return f"The minimum detectable effect at 80% power is {size}; a smaller one may well exist."


def _caveats(contrast: Contrast) -> Iterator[str]:
    found, outcome = contrast.found, contrast.outcome
    if outcome in DIRECTED and within(found, contrast.margin):
        yield f"The whole interval lies within the margin of ±{contrast.margin:g}."
    if found.n >= 2 and contrast.scores.metric == "score":
        yield from _meta_awareness(contrast)
    if outcome not in DIRECTED and (end := _saturated(contrast)):
        yield f"Both arms score near the {end} of the scale, where these tasks can hardly tell them apart."
    if found.n >= 2 and contrast.all_tied:
        yield "Every task gave the same difference, so the interval rests on their number alone."
    if outcome in CLAIMS:
        if contrast.method != "default" and (usual := replace(contrast, method="default")).reading != outcome:
            yield f"The default interval, which holds its coverage, does not support this ({usual.figures})."
        if found.n < FEW_TASKS:
            yield f"With only {found.n} {contrast.unit}s the interval is rough."
    if left_out := words.missing_scores(contrast.rows, MISSING_SCORES, contrast.scores.run.noun):
        yield f"Not in the means: {left_out}."
    if len(unlike := contrast.scores.unlike(contrast.a, contrast.b)):
        yield f"Left out, as the id names another task in each arm: {listed(unlike, most=3)}."


def _provenance(run: Attempts, arms: list[str], gap: Choice, findings: list[Finding]) -> Iterator[str]:
    unasked = run.missing[run.missing["arm"].isin(arms)]
    if left := len(unasked if gap is None else unasked[unasked["gap"].isin(names(gap))]):
        yield f"The run is unfinished, with {counted(left, f'planned {run.noun}')} still to come."
    critical = {finding.code for finding in findings if finding.critical}
    if lesser := [finding for finding in findings if finding.code not in critical]:
        yield f"Note that {words.faults(lesser)}."
    if stated := [arm for arm in arms if run.identities[arm].get(STATED)]:
        yield f"Some settings of {' and '.join(stated)} are stated by the user, not recorded."


def _saturated(contrast: Contrast) -> str | None:
    """Two arms that fail everything, or pass everything, are alike on this suite and need not be on another."""
    means, near = contrast.tasks[["a", "b"]].mean(), NEAR_END * contrast.span
    if means.max() <= contrast.scale[0] + near:
        return "bottom"
    # On other scales the top is only the highest score that was seen.
    return "top" if contrast.scale in (LHC_SCALE, UNIT_SCALE) and means.min() >= contrast.scale[1] - near else None


def _meta_awareness(contrast: Contrast) -> Iterator[str]:
    """A wrong answer that points back at the instruction still earns a point, so a gain may hold no more right ones."""
    scored, directed = contrast.rows.dropna(subset="score"), contrast.outcome in DIRECTED
    delta, slack = contrast.found.estimate, TOLERANCE * contrast.span
    if (
        abs(delta) <= slack
        or not ((scored["correctness"] + scored["meta_awareness"] - scored["score"]).abs() < 1e-3).all()
    ):
        return
    right = replace(contrast, scores=Scores.of(contrast.scores.run, contrast.rows, "correctness"), margin=None)
    share, leader = right.found.estimate / delta, contrast.a if delta > 0 else contrast.b
    if share <= slack or (directed and share < 0.5 and right.reading != contrast.reading):
        how = "only" if share <= slack else "mostly"
        lead = "lead" if directed else "apparent lead"
        yield f"The {lead} of {leader} comes {how} from meta-awareness (correctness: {right.figures})."
