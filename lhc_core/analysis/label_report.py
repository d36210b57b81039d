"""`lhc.label_report`: how far a blind sample is labelled, and what the labels say of the judge and of the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.analysis.cause_labels import cause_book, cause_folders
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.failure_report import AttributionAgreement, attribution_agreement
from lhc_core.analysis.grading import people
from lhc_core.analysis.judge_labels import (
    FOLDER,
    LabelAgreement,
    label_agreement,
    label_book,
    labels_of,
    with_new_labels,
)
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import (
    Choice,
    check_arms,
    checked_run,
    choose_pair,
    main_gap,
    metric_of,
    names,
    shared_scores,
)
from lhc_core.judging.attribution import Attributions, attribute
from lhc_core.store.episodes import Episodes
from lhc_core.store.jsonl import is_run_folder
from lhc_core.store.labels import LabelBook, Labels
from lhc_core.store.run import Run

ALL = "all"  # as `arms` or `gap`


def label_folders(data: Run | Attributions, folder: StrPath | None = None) -> list[Path]:
    """Where labels are kept, besides a run's own folder. New ones go into the first."""
    if folder:
        return [user_path(folder)]
    return cause_folders(data) if isinstance(data, Attributions) else [workspace.root() / FOLDER]


@dataclass(frozen=True, eq=False, repr=False)
class LabelReport(Result):
    """`table` has the kappas, `agreement` their detail, and `comparison` the difference corrected by the labels.

    The card and the table tell nothing of any one item, so a labeller may read them. `arms` and `gap` are None for all.
    """

    data: Run | Attributions
    sample: int
    seed: int
    folders: Sequence[Path]
    arms: Choice = None
    gap: Choice = None
    metric: str = "correctness"

    def now(self) -> "LabelReport":
        """With the labels that have been given since."""
        return replace(self, data=with_new_labels(self.data) if isinstance(self.data, Run) else self.data)

    @property
    def noun(self) -> str:
        return "response" if isinstance(self.data, Run) else "failure"

    @property
    def _kept(self) -> list[Path]:
        return list(filter(is_run_folder, self.folders[:1]))

    @cached_property
    def book(self) -> LabelBook:
        if isinstance(self.data, Attributions):
            return cause_book(self.data, self.folders, self.sample, self.seed)
        folder = next(iter(self.folders), None)
        return label_book(self.data, sample=self.sample, seed=self.seed, folder=folder, arms=self.arms, gap=self.gap)

    @cached_property
    def labels(self) -> Labels:
        return labels_of(self.data, self._kept) if isinstance(self.data, Run) else self.book.read()

    @property
    def progress(self) -> str:
        if not self.book.homes:
            held = "whole response with its task" if self.noun == "response" else "failure with messages"
            return f"There is nothing to label: these files hold no {held}."
        return self.book.progress(self.labels, self.noun)

    @cached_property
    def agreement(self) -> LabelAgreement | AttributionAgreement | Missing:
        if isinstance(self.data, Run):
            return label_agreement(self.data, *self._kept)
        if not self.labels.votes:
            return Missing(f"Nobody has checked how often {self.data.judge_line()} is wrong.")
        return attribution_agreement(self.data, self.folders, size=self.sample, seed=self.seed)

    @cached_property
    def comparison(self) -> Comparison | Missing:
        if not isinstance(run := self.data, Run):
            return Missing()
        given = names(self.arms)
        pair = choose_pair(run, *given[:2]) if len(given) != 1 else None
        shared = shared_scores(run, pair or ())
        if not pair or shared[self.metric].isna().all():
            return Missing()
        gap, labels = self.gap or main_gap(shared), people(run, *self._kept) if self.labels.votes else None
        return compare(run, *pair, gap=gap, metric=self.metric, labels=labels)

    @property
    def table(self) -> pd.DataFrame:
        return self.agreement.table

    @property
    def findings(self) -> pd.DataFrame:
        return (self.comparison or self.agreement).findings

    @property
    def sentence(self) -> str:
        progress = "" if isinstance(self.agreement, AttributionAgreement) else self.progress
        return " ".join(filter(None, [progress, self.agreement.sentence, self.comparison.sentence]))

    @cached_property
    def card(self) -> Card:
        unchecked = Card("The attributor has not been checked", "caution", self.agreement.sentence, "")
        card = (self.comparison or self.agreement).card if self.agreement else unchecked
        size, done = len(self.book.homes), len(self.labels.seen() & self.book.homes.keys())
        if not size or (self.comparison and any(finding.critical for finding in self.comparison.confounds)):
            return card
        if not done and card.trust == "yes":  # exact scores, or labels from another sample
            return card
        if done < size:
            card = replace(card, next_step=f"Label the {'other ' * bool(done)}{size - done:,} in the sample.")
            interim = "The sample is not finished, and stopping when the result looks good overstates it."
            return replace(card, trust="caution", reason=interim) if card.trust == "yes" else card
        if self.labels.disputed():
            return replace(card, next_step=f"Settle the disagreements: there are {len(self.labels.disputed()):,}.")
        if self.comparison and (more := self.comparison.labels_needed):
            return replace(card, next_step=f"Label about {more:,} more: set sample = {size + more}.")
        return (
            card if self.comparison else replace(card, next_step=_READ_ON[self.noun] if card.trust != "no" else _MORE)
        )

    def to_dict(self) -> dict[str, Any]:
        parts = {name: (part := getattr(self, name)) and part.to_dict() for name in ("agreement", "comparison")}
        counts = {"sample": len(self.book.homes), "labelled": len(self.labels.votes)}
        return {"sentence": self.sentence, **counts, **{name: part or None for name, part in parts.items()}}


_MORE = "Raise `sample`, and label more."
_READ_ON = {
    "response": "Read where the judge missed, in the flips notebook.",
    "failure": "Read the failures, in the failure_attribution notebook.",
}


def label_report(
    data: Run | Episodes | Attributions,
    *,
    arms: Choice = None,
    gap: Choice = None,
    metric: str = "correctness",
    sample: int | None = None,
    seed: int = 0,
    folders: StrPath | Sequence[StrPath] | None = None,
) -> LabelReport:
    """What the blind labels show so far. `lhc.label(result)` is the widget that gives them.

    Of a run, `sample` responses (80) are drawn from `arms` on `gap`: by default the candidate and its base on the
    hardest gap, and with "all" every one. The first two arms are compared. Of attributions, or of episodes that the
    rules then attribute, it is 30 failures. `folders` has the labels that are not in a run's own folder.

    >>> lhc.label_report(lhc.load("results/example-trials"), sample=12).progress
    '0 of 12 sampled responses are labelled.'
    """
    if not isinstance(data, Attributions):
        data = run if isinstance(run := checked_run(data), Run) else attribute(data)
    kept = label_folders(data) if folders is None else list(map(user_path, names(folders)))  # type: ignore[arg-type]
    if isinstance(data, Attributions):
        for name in (name for name, value in {"arms": arms, "gap": gap}.items() if value is not None):
            raise LhcError("applies to responses, and these are failures", field=name, remedy="Remove it.")
        return LabelReport(data, 30 if sample is None else sample, seed, kept)
    arms = choose_pair(data) if arms is None else None if arms == ALL and ALL not in data.arms else arms
    check_arms(data, *names(arms))
    if gap is None:
        gap = main_gap(shared_scores(data, names(arms))) if len(names(arms)) > 1 else None
    return LabelReport(
        data, 80 if sample is None else sample, seed, kept, arms, None if gap == ALL else gap, metric_of(metric)
    )
