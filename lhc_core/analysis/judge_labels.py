"""A coherence judge against people's labels: the sample, kappa, the confusion matrices and the miss rate."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import pandas as pd

from lhc_core._util import workspace
from lhc_core._util.text import counted, listed
from lhc_core._util.workspace import StrPath
from lhc_core.analysis.findings import as_frame
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import Choice, checked_run, retraction_line, select
from lhc_core.stats.agreement import Kappa, MissRate, cohen_kappa, confusion, miss_rate
from lhc_core.store.attempts import CELL
from lhc_core.store.jsonl import Store
from lhc_core.store.labels import LabelBook, Labels, Scheme, paired_sample
from lhc_core.store.run import Run, Source

LABELLED = ("correctness", "meta_awareness")
SCHEME = Scheme(table="labels", key="response_id", fields=LABELLED)
FOLDER = "results/labels"  # for imported responses, whose files are never written to
KAPPA_COLUMNS = ["first", "second", "dimension", *Kappa._fields]


def labellable(run: Run) -> pd.DataFrame:
    """The whole answers whose task can be shown. The judge plays no part, so every labeller draws the same sample."""
    rows = run.responses
    whole = (rows["status"] == "answered") & rows["response"].notna() & ~rows["excerpt"].fillna(False)
    return rows[whole & (rows["task"].isin(list(run.tasks)) | rows["prompt"].isin(list(run.prompts)))]


def label_book(
    run: Run, *, sample: int = 80, seed: int = 0, folder: StrPath | None = None, arms: Choice = None, gap: Choice = None
) -> LabelBook:
    """A seeded sample, paired across these arms. Labels go into a response's run folder, else `folder`.

    An example that is read from the installation is never written to.
    """
    rows = labellable(run)
    drawn = paired_sample(rows[rows["id"].isin(select(run, arms=arms, gap=gap)["id"])], sample, seed=seed)
    runs = {source.label: source.path for source in run.sources if source.kind == "run"}
    own = {label: path for label, path in runs.items() if not workspace.is_installed(path)}
    other = folder or workspace.root() / FOLDER
    homes = {id_: own.get(source, other) for id_, source in rows[["id", "source"]].to_numpy()}
    return LabelBook(SCHEME, {id_: homes[id_] for id_ in drawn["id"]}, others=homes, more=runs.values())


def with_new_labels(run: Run) -> Run:
    """The run as it was loaded, with the labels that its folders hold now."""

    def renewed(source: Source) -> Source:
        tables = {source.path / name: length for name, length in Store(source.path).lengths().items()}
        labels = {path: length for path, length in tables.items() if path.stem.partition("-")[0] == SCHEME.table}
        return replace(source, files={**source.files, **labels})

    return replace(run, sources=tuple(renewed(source) if source.kind == "run" else source for source in run.sources))


def labels_of(run: Run, folders: Iterable[StrPath] = ()) -> Labels:
    """The labels in these folders, and those that the run's own folders held when it was loaded."""
    own = [
        Store(source.path, {path.name: length for path, length in source.files.items()})
        for source in run.sources
        if source.kind == "run"
    ]
    return Labels(SCHEME, [*map(Store, folders), *own], run.responses["id"])


def judge_misses(run: Run, labels: Labels) -> MissRate:
    """A response counts once, however many labelled it. It is a miss if its correctness or meta-awareness is wrong.

    While its labellers disagree it is a miss too, since the judge cannot agree with them all.
    """
    judged = _judged(run, labels)
    given = judged[list(LABELLED)].astype(float)  # exact scoring gives no meta-awareness, so cannot miss it
    final = labels.by_field().astype(float).reindex(given.index)
    wrong = (given.ne(final[list(LABELLED)]) & given.notna()).any(axis="columns").tolist()
    return miss_rate(sum(wrong), len(wrong))


def _judged(run: Run, labels: Labels) -> pd.DataFrame:
    rows = run.scores.dropna(subset="correctness").set_index("id")
    return rows[rows.index.isin(list(labels.votes))]


@dataclass(frozen=True, eq=False, repr=False)
class LabelAgreement(Result):
    table: pd.DataFrame = field()  # KAPPA_COLUMNS: the final labels against the judge, then labeller against labeller
    confusion: dict[str, pd.DataFrame]  # by metric: the label by row, and the judge by column
    misses: MissRate
    missed: pd.DataFrame  # the responses whose final label is not the judge's
    sentence: str = field()
    findings: pd.DataFrame = field(default_factory=lambda: as_frame([]))

    @property
    def card(self) -> Card:
        if not self.misses.n:
            return Card("The judge has not been checked", "caution", self.sentence, "Label a sample.")
        headline = f"The judge disagrees with {self.misses.misses:,} of {counted(self.misses.n, 'label')}"
        reason = f"Its true error rate may be up to {self.misses.bound:.0%}."
        return Card(headline, "caution", reason, "Read the responses in .missed.")

    def to_dict(self) -> dict[str, Any]:
        counts = {name: matrix.to_numpy().tolist() for name, matrix in self.confusion.items()}
        return {"kappa": self.table.to_dict("records"), "confusion": counts, "miss_rate": self.misses._asdict()}


def label_agreement(run: Run, folder: StrPath | None = None, *, judge: str | None = None) -> LabelAgreement | Missing:
    """How far the judge agrees with the labels in the run's folder and in `folder`, and labellers with each other."""
    if not isinstance(run := checked_run(run, judge), Run):
        return Missing("Episodes have no labelled responses.")
    labels = labels_of(run, [folder] if folder else [])
    judged, clusters = _judged(run, labels), run.attempts.set_index("id")["cluster"]
    both = judged.join(labels.by_field().add_prefix("label_"), how="inner")
    rows: list[tuple[Any, ...]] = []
    matrices, wrong = {}, pd.Series(False, both.index)
    for name in LABELLED:  # a dispute over one leaves the other alone
        if len(label := both.loc[both[name].notna(), f"label_{name}"].dropna().astype(int)):
            given = both.loc[label.index, name].astype(int)
            rows.append(("labels", run.judge_line(), name, *cohen_kappa(label, given, groups=clusters[label.index])))
            counts = confusion(label, given, names=("label", "judge"))
            matrices[name] = counts.reindex(index=[0, 1], columns=[0, 1], fill_value=0)
            wrong[label.index[label != given]] = True
    for (names, (first, second)), name in product(labels.pairs().items(), LABELLED):
        rows.append((*names, name, *cohen_kappa(first[name], second[name], groups=clusters[first.index])))
    kept = [*CELL, *(f"{by}{name}" for name in LABELLED for by in ("", "label_")), "reason"]
    table, misses = pd.DataFrame(rows, columns=KAPPA_COLUMNS), judge_misses(run, labels)
    sentence = " ".join(filter(None, [retraction_line(run, run.arms), *_said(run, labels, judged, misses)]))
    return LabelAgreement(table, matrices, misses, both.loc[wrong, kept].reset_index(drop=True), sentence)


def _said(run: Run, labels: Labels, judged: pd.DataFrame, misses: MissRate) -> Iterable[str]:
    if misses.n:
        yield (
            f"Against the labels of {listed(labels.labellers)}, {run.judge_line()} missed {misses.misses} of "
            f"{counted(misses.n, 'response')} ({misses.rate:.0%}), so its true rate may be up to {misses.bound:.0%}."
        )
    elif not labels.votes:
        yield f"Nobody has labelled these responses, so how often {run.judge_line()} is wrong is not known."
    if disputed := len(judged.index.intersection(labels.disputed())):
        yield f"The labellers still disagree on {disputed}. Until settled, those count as misses."
        yield "What is in dispute is left out of the judge's kappa, which may flatter it."
    if unjudged := len(labels.votes) - len(judged):
        yield f"Left out, as the judge did not score them: {counted(unjudged, 'labelled response')}."
    if skipped := len({item for item, _ in labels.skipped} - labels.votes.keys()):
        yield f"Left out, as no labeller could tell: {counted(skipped, 'response')}."
