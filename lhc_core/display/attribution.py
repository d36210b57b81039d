"""The figures and tables of a failure report, and the widget for labelling failures blind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
from IPython.display import display
from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core._util.text import printable
from lhc_core.analysis.cause_labels import BLIND, LabelScore, blind_sample
from lhc_core.analysis.failure_report import (
    AttributionAccuracy,
    AttributionAgreement,
    FailureReport,
    attribution_agreement,
)
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.reliability.rates import MissingInput
from lhc_core.display import looks, show, style, tables, trajectory
from lhc_core.display.labelling import Labelling, Question
from lhc_core.display.reliability import estimates, not_computed, present, tidy
from lhc_core.judging.attribution.results import Attributions, default_folder
from lhc_core.store.episodes import step_numbers
from lhc_core.store.labels import LabelBook

_MOST = 15  # rows of a ranking
_SHARES = ["erred in failures", "erred in successes", "called in failures", "called in successes", "same_category"]
_SHARES += ["share of failures", "share of successes", "same_step", "when_attributed"]
_HEADINGS: dict[str, tables.Heading] = {
    **{name: (tables.heading(name)[0], "percent") for name in _SHARES},
    "estimate": ("Share", "percent"),
    "of": "Out of",
    "tasks": "Independent tasks",
    "also": "As a secondary cause",
    "mostly": "Most common cause",
    "failure": "Failed episode",
    "success": "Successful episode",
    "part at step": "They differ from step",
}


@contextmanager
def if_possible(what: str) -> Iterator[None]:
    """A part of a notebook that says which input it lacks, and lets the rest run."""
    try:
        yield
    except MissingInput as lack:
        not_computed(what, str(lack))


def category_shares(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """A table from `distribution`: each category's share of failures in each group, with its interval."""
    by, sizes = table.columns[0], table.drop_duplicates(table.columns[0])
    counts = ", ".join(f"{n:,} ({key})" for key, n in zip(sizes[by], sizes["of"], strict=True))
    alone = " A point without an interval rests on one independent task." if table["low"].isna().any() else ""
    return style.interval_plot(
        table.rename(columns={by: (hue := "arm" if by == "arm" else "group")}),
        by="category",
        hue=hue,
        ax=ax,
        label="Share of the failures read, with its 95% interval",
        title=f"Primary cause by {by}",
        caption=f"Failures read: {counts}.{alone}",
        limits=(-0.02, 1.02),
        percent=True,
    )


def _table(frame: pd.DataFrame) -> Markup:
    return tables.table(frame, **tidy(frame, _HEADINGS))


def _occurring(shares: pd.DataFrame) -> pd.DataFrame:
    return shares[(shares["failures"] > 0) | (shares["also"] > 0)] if len(shares) else shares


@looks.view.register
def _view(report: FailureReport) -> Markup:
    return looks.card(report, ("Table", _table(_occurring(report.table))))


@looks.figure.register
def _figure(report: FailureReport, ax: Axes | None = None, *, by: str = "arm") -> Axes | None:
    shares = report.shares(by)
    return looks.nothing_to_draw(shares.sentence) if isinstance(shares, Missing) else category_shares(shares, ax=ax)


@looks.sections.register
def _sections(report: FailureReport, *, episode: str | None = None) -> dict[str, Callable[[], object]]:
    def shares(by: str) -> None:
        if isinstance(table := report.shares(by), Missing):
            not_computed(f"by {by}", table.sentence)
        else:
            present(category_shares(table))
            estimates(_occurring(table), f"Causes by {by}", headings=_HEADINGS, folded=True)

    def ranking(name: str, caption: str) -> None:
        if isinstance(table := getattr(report, name), Missing):
            not_computed(name, table.sentence)
            return
        if name == "errors" and len(table):
            estimates(table.loc[:4, :"share of successes"], "The most common tool errors", headings=_HEADINGS)
        estimates(table, caption, most=_MOST, headings=_HEADINGS, folded=True)

    return {
        "findings": lambda: show.findings(report.findings),
        **{f"by {by}": partial(shares, by) for by in ("arm", "domain", "length")},
        "tasks": partial(ranking, "tasks", "Tasks, by their number of failures"),
        "tools": partial(ranking, "tools", "Tools, and how often each erred or was called"),
        "errors": partial(ranking, "errors", "Tool errors, each with an example (ids and numbers are #)"),
        "contrasts": partial(ranking, "contrasts", "Failures beside a success at the same task"),
        "examples": lambda: trajectory.examples(report.found, episode),
        "viewer": lambda: display(*filter(None, [trajectory.viewer(report.found)])),
    }


@looks.view.register
def _accuracy(result: AttributionAccuracy) -> Markup:
    caption, score = "The label by row, and the attribution by column.", result.score
    labelled = score.pairs["label_category"].notna().any()
    confusion = tables.table(score.confusion(), caption=caption, index=True) if labelled else ""
    return looks.card(result, ("Table", _table(result.table)), ("Confusion matrix", confusion))


@looks.figure.register
def _accuracy_figure(result: AttributionAccuracy, ax: Axes | None = None) -> Axes:
    label = "Share of the labelled failures, with its 95% interval"
    return style.interval_plot(result.table, by="measure", ax=ax, label=label, limits=(-0.02, 1.02), percent=True)


@looks.view.register
def _agreement(result: AttributionAgreement) -> Markup:
    return looks.card(result, ("Table", _table(result.table)))


@looks.figure.register
def _agreement_figure(result: AttributionAgreement, ax: Axes | None = None) -> Axes:
    label = "Cohen's kappa, with its 95% interval"
    return style.interval_plot(result.table, by="between", value="kappa", ax=ax, label=label, zero=True)


def label_score(score: LabelScore) -> None:
    display(AttributionAccuracy(score))


class BlindLabels:
    """A sample of the failures, a widget to label it, and the agreement so far. The first label makes `folder`."""

    def __init__(self, found: Attributions, folder: Path | None = None, *, size: int = 30, seed: int = 0) -> None:
        self.found, self.items = found, blind_sample(found, size, seed)
        self._size, self._seed = size, seed
        self.folder = folder or default_folder(found.episodes, "labels")
        self.book = LabelBook(BLIND, dict.fromkeys(self.items, self.folder))

    def widget(self) -> Labelling | None:
        def page(item: str) -> str:
            return trajectory.blind_html(self.found.trajectory(self.items[item]))

        def steps(item: str) -> list[tuple[str, int]]:
            episode = self.found.episodes.trajectory(self.items[item])
            return [(str(n), n) for n in range(episode.first_own_step, step_numbers(episode.messages)[-1] + 1)]

        kinds = [(printable(f"{n}: {text}" if text else n), n) for n, text in self.found.categories.items()]
        questions = [Question("Primary category", kinds), Question("First failing step", steps)]
        return Labelling(self.book, page, questions) if self.items else None

    def show_agreement(self) -> None:
        display(attribution_agreement(self.found, self.folder, size=self._size, seed=self._seed))
