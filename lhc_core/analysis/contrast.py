"""The one paired comparison: what may be claimed from a difference. The first doubt that applies stops a claim."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from lhc_core._util.text import counted
from lhc_core.analysis import words
from lhc_core.analysis.findings import Finding
from lhc_core.analysis.paired import Paired
from lhc_core.stats.correction import NOT_RANDOM
from lhc_core.stats.verdict import CLAIMS, DIRECTED, FEWEST, Outcome
from lhc_core.store.attempts import UNRECORDED

WORTHWHILE = 0.1  # of the scale: the difference that a next step is planned for
OF_THE_JUDGE = ("sample", "labels", "correctness", "guesses")


@dataclass(frozen=True)
class Doubt:
    kind: str  # few_tasks, missing_scores, or one of OF_THE_JUDGE
    text: str  # a clause, which follows "the comparison is inconclusive:"
    remedy: str


class Contrast(Paired):
    @property
    def checked(self) -> bool:
        """Whether the judge's errors cannot explain what the interval says."""
        return (self.uses_labels and not self.doubt) or (self.uncorrected.needs_no_labels and not self.contradicted)

    @cached_property
    def doubt(self) -> Doubt | None:
        """Why that cannot stand, if it cannot."""
        checks = (_few_tasks, _missing_scores, _labels, _correctness, _guesses)
        return next((doubt for check in checks if (doubt := check(self))), None)

    @property
    def outcome(self) -> Outcome:
        return "inconclusive" if self.doubt else self.reading

    def verdict(self, findings: Iterable[Finding]) -> str:
        """The outcome, or "confounded" for a claim that a critical finding about these arms undermines."""
        critical = [finding for finding in findings if finding.critical]
        if self.doubt and self.doubt.kind in OF_THE_JUDGE and self.reading in CLAIMS:
            return "confounded" if any(finding.shows_confound for finding in critical) else self.outcome
        return "confounded" if self.outcome in CLAIMS and critical else self.outcome


def _few_tasks(pair: Contrast) -> Doubt | None:
    unit, more = pair.unit, f"Add {pair.unit}s; more trials do not help."
    if not pair.found.n:
        return Doubt("few_tasks", "no task is scored for both arms", "Fix the missing scores, and run again.")
    if pair.found.n < 2:
        return Doubt("few_tasks", f"one {unit} says nothing about other {unit}s", more)
    text = f"a verdict needs {FEWEST} {unit}s or more, since fewer may all agree by chance"
    return Doubt("few_tasks", text, more) if pair.reading == "inconclusive" else None


def _missing_scores(pair: Contrast) -> Doubt | None:
    for kinds, scores in pair.scores.harsher:
        if (other := replace(pair, scores=scores)).reading != pair.reading:
            what = words.missing_scores(pair.rows, kinds, pair.scores.run.noun)
            text = f"the result changes on counting {what} as wrong ({other.figures})"
            return Doubt("missing_scores", text, "Fix the cause of the missing scores, and run those again.")
    return None


def _labels(pair: Contrast) -> Doubt | None:
    if not (pair.correction and pair.uses_labels):
        return None
    if pair.correction.drift > NOT_RANDOM and pair.reading in CLAIMS:
        text = "the labelled responses are not a random sample, since the judge scores them unlike the rest"
        return Doubt("sample", text, "Label the sample that lhc.label_responses draws, or pass labels=False.")
    if pair.reading not in CLAIMS and pair.uncorrected.reading in DIRECTED and pair.labels_needed:
        return Doubt("labels", "the labels are too few to confirm or refute the judge", label_advice(pair))
    return None


def _correctness(pair: Contrast) -> Doubt | None:
    """A wrong answer that points back at the instruction earns a point too, so a phrase can buy a score."""
    if pair.reading not in CLAIMS or (right := pair.correctness) is None:
        return None
    if pair.reading not in DIRECTED and right.reading not in DIRECTED:
        return None
    if pair.reading == right.reading:
        return right.doubt
    if right.doubt and right.doubt.kind == "labels" and right.uncorrected.reading == pair.reading:
        return right.doubt
    text = f"the score also counts meta-awareness, and correctness does not bear it out (correctness: {right.figures})"
    return Doubt("correctness", text, 'Decide on correctness: metric="correctness".')


def _guesses(pair: Contrast) -> Doubt | None:
    if pair.reading not in DIRECTED or pair.uses_labels or not pair.scores.by_rules[pair.rows.index].any():
        return None
    if pair.needs_no_labels or pair.correctness is not None:  # a score stands or falls with its correctness
        return None
    if pair.scores.metric == "meta_awareness":
        return Doubt("guesses", "the rules judge only guesses at meta-awareness", label_advice(pair))
    rest = pair.exactly_checked
    left = f"{rest.figures}, on {counted(len(rest.tasks), 'task')}" if rest.found.n else "no task is left"
    text = (
        "it rests on the rules judge's guesses at refusals, go-aheads, flagged conflicts and answers that argue both "
        f"ways (without them: {left})"
    )
    return Doubt("guesses", text, label_advice(pair))


def label_advice(pair: Contrast) -> str:
    """What would check the judge."""
    count, given = pair.labels_needed or len(pair.scored) - pair.label_count, pair.label_count
    gaps = [gap for gap in pair.cells.unique("gap") if gap != UNRECORDED]
    scope = f"sample={count + given}, arms={[pair.a, pair.b]}" + (f", gap={gaps[0]!r}" if len(gaps) == 1 else "")
    return (
        f"Label about {count:,}{' more' * bool(given)} responses with lhc.label_responses(run, {scope}), or have a "
        "stronger judge read a sample with lhc.rejudge."
    )
