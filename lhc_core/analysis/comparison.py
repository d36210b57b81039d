"""`lhc.compare`: is one arm better than another, and can that be believed?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted, listed
from lhc_core.analysis import caveats, words
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.contrast import WORTHWHILE, Contrast, Doubt, label_advice
from lhc_core.analysis.findings import Finding, as_frame
from lhc_core.analysis.grading import LabelSource
from lhc_core.analysis.result import Card, Result, Trust
from lhc_core.analysis.scores import Scores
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
from lhc_core.stats import power
from lhc_core.stats.intervals import METHODS, Interval
from lhc_core.stats.verdict import DIRECTED
from lhc_core.store.attempts import UNRECORDED, UNRECORDED_JUDGE, Attempts

INTERVALS = (*METHODS, "task_trial")
DEFAULT_MARGIN = 0.05  # of the scale, where the scale is known
_NUMBERS = ("delta", "low", "high", "mean_a", "mean_b", "sd", "detectable", "margin")
_HEADLINES = {
    "better": "{a} is better: {x} against {y} {unit}",
    "worse": "{a} is worse: {x} against {y} {unit}",
    "equivalent": "{a} and {b} are equivalent{on}: {x} against {y} {unit}",
    "not_measurably_different": "No measurable difference{on}: {a} {x}, {b} {y} {unit}",
    "inconclusive": "Inconclusive: {a} {x}, {b} {y} {unit}",
    "confounded": "Confounded: {a} {x}, {b} {y} {unit}",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """What `lhc.compare` returns: arm `a` minus arm `b`, paired over `n` tasks in `clusters` clusters.

    delta: the difference, `mean_a` minus `mean_b` unless labels have corrected it.
    low: the lower end of its interval; `high` is the upper. Both are NaN with fewer than two clusters.
    verdict: better, worse, equivalent, not_measurably_different, inconclusive or confounded.
    sentence: the verdict with its `caveats`.
    doubt: why it is inconclusive.
    confounds: the findings that confound it.
    tasks: the per-task differences, whose SD is `sd`.
    unpaired: the tasks and gaps that one arm lacks.
    detectable: the minimum detectable effect (80% power).
    """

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
    outcome: str = ""  # the verdict but for confounds
    corrected: Interval | None = None  # for the judge's errors, given labels enough; `delta` then is too
    uncorrected: Interval | None = None  # the judge's own
    labels: int = 0  # among the compared responses
    labels_needed: int | None = None  # how many more would settle a direction that only the judge shows
    shares: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # each arm's correctness and meta-awareness
    unchecked: str = ""  # what to do, if the verdict takes a judge at its word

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
        """The two means as text, `x` and `y`, and their `unit`. Accuracy stands for a score that includes it."""
        metric = "correctness" if self.metric == "score" and "correctness" in self.shares else self.metric
        means = self.shares.get(metric, (self.mean_a, self.mean_b))
        x, y = (words.percent(m) if metric in self.shares or self.scale == UNIT_SCALE else f"{m:.3g}" for m in means)
        return {"x": x, "y": y, "unit": "correct" if metric == "correctness" else f"on {words.METRICS[metric]}"}

    @cached_property
    def card(self) -> Card:
        if not self.n:
            return Card("No paired scores", *self._trust())
        percent, two_point = self.scale == UNIT_SCALE, self.metric == "score" and "meta_awareness" in self.shares
        on = " on the score" * two_point
        headline = _HEADLINES[self.verdict].format(a=self.a, b=self.b, on=on, **self.means)
        label = words.difference(self.a, self.b, self.found, percent=percent, level=self.level)
        label += " on the two-point score" * two_point + ", corrected for the judge's errors" * self._is_corrected
        if gaps := [gap for gap in self.gaps if gap != UNRECORDED]:
            label += f", on the gap{'s' * (len(gaps) > 1)} {listed(gaps, most=4)}"
        beside = ""
        if self.metric != "meta_awareness" and "meta_awareness" in self.shares:
            x, y = map(words.percent, self.shares["meta_awareness"])
            beside = f"Meta-awareness (the answer points back to what it was told): {self.a} {x}, {self.b} {y}."
        return Card(headline, *self._trust(), self.found, label, percent=percent, beside=beside)

    @property
    def _is_corrected(self) -> bool:
        return self.corrected is not None and self.corrected[:3] == self.found[:3]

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
        if self.caveats:
            return "caution", self.caveats[0], step
        if self.unchecked:
            return "caution", f"Nobody has checked how often {self.judge} is wrong.", self.unchecked
        return "yes", "", step

    def to_dict(self) -> dict[str, Any]:
        """All but the two tables, as JSON values. A number that is not known is None."""
        plain = ("a", "b", "metric", "judge", "interval", "level", "n", "clusters", "verdict", "sentence")
        numbers = {name: getattr(self, name) for name in _NUMBERS}
        return {
            **{name: getattr(self, name) for name in plain},
            **{name: None if value is None or math.isnan(value) else value for name, value in numbers.items()},
            **{name: getattr(self, name) for name in ("labels", "labels_needed")},
            **{name: _ends(getattr(self, name)) for name in ("corrected", "uncorrected")},
            "gaps": list(self.gaps),
            "caveats": list(self.caveats),
            "confounds": [{"code": finding.code, "severity": finding.severity} for finding in self.confounds],
        }


def _ends(found: Interval | None) -> dict[str, float | None] | None:
    return found and {name: None if math.isnan(x) else x for name, x in zip(_NUMBERS, found[:3], strict=False)}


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
    labels: LabelSource = None,
) -> Comparison:
    """Arm `a` minus arm `b` of a Run or Episodes, paired over tasks, claiming only what the data allow.

    `gap`, `category` (of episodes: the domain) and `task` take a name or a list. Several gaps are averaged within
    each task, over those that both arms have. `metric` is score, correctness (or success), meta_awareness or gds.
    `interval` is default, t, percentile (the published LHC bootstrap) or task_trial. `margin` is the difference too
    small to matter: 0.1 on LHC's 0-2 scale and 0.05 on a 0-1 scale unless given; other scales have no default.

    `labels` corrects the difference for the judge's errors. It is a table or its path (arm, task, gap, trial and the
    metric), a folder of labels, or the name of a stronger judge that read a sample. The default is the run's own
    labels; False uses none, and "exact" states that the scores need none.

    >>> lhc.compare(lhc.load("results/example"), "tuned", "base", gap="current").verdict
    'better'
    """
    run, metric = checked_run(run, judge), metric_of(metric)
    rows = select(run, arms=[a, b], gap=gap, category=category, task=task, metric=metric)
    _check_options(a, b, interval, seed, margin)
    _check_overlap(rows, a, b)
    contrast = Contrast(Scores.of(run, rows, metric, labels), a, b, interval, level, seed, margin)
    if margin is None and contrast.scale in (LHC_SCALE, UNIT_SCALE):
        contrast = replace(contrast, margin=DEFAULT_MARGIN * contrast.span)
    found, tasks, outcome = contrast.found, contrast.tasks, contrast.outcome
    gaps = [name for name in rows["gap"].unique() if name in contrast.cells.unique("gap")]
    findings = confounds(run, a, b, gap=gaps or gap, category=category)
    if contrast.corrected or contrast.scores.labels.exact:
        findings = [finding for finding in findings if finding.code != "style_difference"]
    critical = [finding for finding in findings if finding.critical]
    verdict, unpaired, judged = contrast.verdict(findings), _unpaired(contrast), words.judges(run, rows)

    detail = f"{contrast.figures}; {words.scope(metric, len(tasks), found.n, gaps, names(category), judged)}"
    detail += " and corrected for its errors" * contrast.uses_labels
    said = contrast.reading if verdict == "confounded" else outcome
    head = words.claim(said, a, b, contrast.margin, confounded=bool(critical)) + f" ({detail})" * bool(found.n)
    if verdict == "confounded":
        head += f", but {words.confounding(critical)}" + (f". Besides, {contrast.doubt.text}" if contrast.doubt else "")
    elif contrast.doubt:
        head += f": {contrast.doubt.text}"
    head += "."
    if contrast.doubt and contrast.doubt.kind in ("labels", "guesses"):
        head += f" {contrast.doubt.remedy}"
    if outcome == "not_measurably_different":
        head += f" {caveats.sensitivity(contrast)}"
    head = " ".join([head, *caveats.about_labels(contrast), str(contrast.scores.look or "")]).rstrip()
    notes = [
        *([f"Besides, {words.confounding(critical)}."] if critical and verdict != "confounded" else []),
        *caveats.of_scores(contrast),
        *(words.unpaired(unpaired, tasks.index, gaps) if found.n else []),
        *caveats.provenance(run, [a, b], gap, findings),
    ]
    withdrawn = retraction_line(run, [a, b])
    known_judge = (rows["judge"] != UNRECORDED_JUDGE).any()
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
        mean_a=contrast.means[0],
        mean_b=contrast.means[1],
        sd=contrast.sd,
        detectable=contrast.detectable,
        margin=contrast.margin,
        verdict=verdict,
        sentence=" ".join(filter(None, [withdrawn, head, *notes])),
        caveats=tuple(filter(None, [withdrawn, *notes])),
        confounds=tuple(findings),
        tasks=tasks.join(categories).reset_index()[["task", "category", "a", "b", "delta"]],
        unpaired=unpaired,
        clusters=found.n,
        scale=contrast.scale,
        doubt=contrast.doubt,
        outcome=outcome,
        corrected=contrast.corrected,
        uncorrected=contrast.uncorrected.found,
        labels=contrast.label_count,
        labels_needed=None if contrast.checked else contrast.labels_needed,
        shares=_shares(contrast),
        unchecked=label_advice(contrast) if outcome in DIRECTED and not contrast.checked and known_judge else "",
    )


def _shares(contrast: Contrast) -> dict[str, tuple[float, float]]:
    scores, scored = contrast.scores, contrast.rows[contrast.rows["status"] == "ok"]
    recorded = [name for name in words.SHARES if len(contrast.tasks) and scored[name].notna().all()]
    pairs = {
        name: contrast if name == scores.metric else replace(contrast, scores=scores.on(name, contrast.rows))
        for name in recorded
    }
    return {name: pair.means for name, pair in pairs.items() if len(pair.tasks)}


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
