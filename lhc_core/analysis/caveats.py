"""What has to be said beside a comparison, though it leaves the verdict as it is."""

import math
from collections.abc import Iterator
from dataclasses import replace

from lhc_core._util.text import counted, listed
from lhc_core.analysis import words
from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.findings import Finding
from lhc_core.analysis.selection import (
    LHC_SCALE,
    UNIT_SCALE,
    Choice,
    names,
)
from lhc_core.importers.facts import STATED
from lhc_core.stats.correction import FEWEST_PER_STRATUM
from lhc_core.stats.intervals import TOLERANCE
from lhc_core.stats.verdict import CLAIMS, DIRECTED, FEWEST, within
from lhc_core.store.attempts import MISSING_SCORES, Attempts

FEW_TASKS = 8  # the fewest at which the default interval's coverage is measured
NEAR_END = 0.05  # of the scale


def sensitivity(contrast: Contrast) -> str:
    sd, detectable = contrast.sd, contrast.detectable
    if detectable > contrast.span or contrast.found.n < FEWEST:
        return "So few tasks could not reliably detect a difference of any size."
    raised = not math.isclose(sd, contrast.units.std(ddof=1))
    percent = contrast.scores.metric in words.SHARES
    size = f"{'at least ' * raised}{words.amount(detectable, percent=percent, sign='')}{' pp' * percent}"
    return f"The minimum detectable effect at 80% power is {size}; a smaller one may well exist."


def of_scores(contrast: Contrast) -> Iterator[str]:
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


def provenance(run: Attempts, arms: list[str], gap: Choice, findings: list[Finding]) -> Iterator[str]:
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
    """A wrong answer that points back at the instruction still earns a point, so a lead may hold no more right ones."""
    if (right := contrast.correctness) is None or (contrast.doubt and contrast.doubt.kind == "correctness"):
        return
    delta, slack = contrast.found.estimate, TOLERANCE * contrast.span
    if right.reading in DIRECTED and right.reading != contrast.reading:
        leader = contrast.a if right.reading == "better" else contrast.b
        yield f"Meta-awareness hides that {leader} is judged correct more often (correctness: {right.figures})."
    elif abs(delta) > slack and right.found.estimate / delta <= slack:
        leader = contrast.a if delta > 0 else contrast.b
        yield f"The apparent lead of {leader} comes only from meta-awareness (correctness: {right.figures})."


def about_labels(contrast: Contrast) -> list[str]:
    """Both differences, side by side."""
    if not contrast.label_count:
        return []
    labels = f"{counted(contrast.label_count, 'label')} from {contrast.scores.labels.by}"
    if contrast.corrected is None:
        needs = f"both arms on {FEWEST} {contrast.unit}s, and {FEWEST_PER_STRATUM} responses of each on every gap"
        return [f"With {labels} the judge's errors cannot be corrected for: that takes {needs}."]
    if not contrast.uses_labels:
        return [f"It needs no labels. Corrected with {labels}, it is {contrast.worded(contrast.corrected)}."]
    against = ", which they rule out" * contrast.contradicted
    return [f"The correction rests on {labels}. The judge alone gives {contrast.uncorrected.figures}{against}."]
