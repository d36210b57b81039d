"""The figures and tables of a failure report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
from IPython.display import display
from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core.analysis.cause_labels import LabelScore
from lhc_core.analysis.failure_report import (
    AttributionAccuracy,
    AttributionAgreement,
    FailureReport,
)
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.reliability.rates import MissingInput
from lhc_core.display import looks, show, style, tables, trajectory
from lhc_core.display.reliability import estimates, not_computed, present, tidy
from lhc_core.display.viewer import viewer

_MOST = 15  # rows of a ranking
_SHARES = ["erred in failures", "erred in successes", "called in failures", "called in successes", "same_category"]
_SHARES += ["share of failures", "share of successes", "same_step", "when_attributed"]
_HEADINGS: dict[str, tables.Heading] = {
    **{name: (tables.heading(name)[0], "percent") for name in _SHARES},
    "estimate": ("Share", "percent"),
    "of": "Out of",
    "primary": "As the first sign",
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
        title=f"Category by {by}",
        caption=f"Failures read: {counts}.{alone}",
        limits=(-0.02, 1.02),
        percent=True,
    )


def cause_table(frame: pd.DataFrame) -> Markup:
    return tables.table(frame, **tidy(frame, _HEADINGS))


def _occurring(shares: pd.DataFrame) -> pd.DataFrame:
    return shares[(shares["failures"] > 0) | (shares["also"] > 0)] if len(shares) else shares


@looks.view.register
def _view(report: FailureReport) -> Markup:
    return looks.card(report, ("Causes", _causes(report)), ("Categories", cause_table(_occurring(report.table))))


def _causes(report: FailureReport) -> Markup:
    shown = report.causes.loc[:, :"category"].dropna(axis="columns", how="all")
    return tables.table(shown, headings=_HEADINGS, most=_MOST)


def _cause_figure(report: FailureReport, ax: Axes | None = None) -> Axes | None:
    if (rows := report.causes.head(10)).empty:
        return looks.nothing_to_draw("the rules find no cause in any failure.")
    caption = "Dots: failures, with 95% intervals." + " Crosses: successes." * bool(report.flagged[1])
    look: dict[str, Any] = {"label": "Share of episodes", "title": "What the failures did", "caption": caption}
    ax = style.interval_plot(rows, by="cause", value="share of failures", ax=ax, percent=True, **look)
    ax.scatter(rows["share of successes"], range(len(rows)), marker="x", color="#029e73", zorder=4, clip_on=False)
    return ax


@looks.figure.register
def _figure(report: FailureReport, ax: Axes | None = None, *, by: str = "arm") -> Axes | None:
    if by == "cause":
        return _cause_figure(report, ax)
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

    def ranked() -> None:
        present(_cause_figure(report))
        show.markup(
            _causes(report), tables.text(report.causes.loc[:, :"share of successes"], headings=_HEADINGS, most=_MOST)
        )
        if len(examples := report.causes[["cause", "example", "step", "reason"]]):
            estimates(examples, "An example of each cause", most=_MOST, folded=True)

    return {
        "causes": ranked,
        "findings": lambda: show.findings(report.findings),
        **{f"by {by}": partial(shares, by) for by in ("arm", "domain", "length")},
        "tasks": partial(ranking, "tasks", "Tasks, by their number of failures"),
        "tools": partial(ranking, "tools", "Tools, and how often each erred or was called"),
        "errors": partial(ranking, "errors", "Tool errors, each with an example (ids and numbers are #)"),
        "contrasts": partial(ranking, "contrasts", "Failures beside a success at the same task"),
        "examples": lambda: trajectory.examples(report.found, episode),
        "viewer": lambda: display(*filter(None, [viewer(report.found, episode)])),
    }


@looks.view.register
def _accuracy(result: AttributionAccuracy) -> Markup:
    caption, score = "The label by row, and the attribution by column.", result.score
    labelled = score.pairs["label_category"].notna().any()
    confusion = tables.table(score.confusion(), caption=caption, index=True) if labelled else ""
    return looks.card(result, ("Table", cause_table(result.table)), ("Confusion matrix", confusion))


@looks.figure.register
def _accuracy_figure(result: AttributionAccuracy, ax: Axes | None = None) -> Axes:
    label = "Share of the labelled failures, with its 95% interval"
    return style.interval_plot(result.table, by="measure", ax=ax, label=label, limits=(-0.02, 1.02), percent=True)


@looks.view.register
def _agreement(result: AttributionAgreement) -> Markup:
    return looks.card(result, ("Table", cause_table(result.table)))


@looks.figure.register
def _agreement_figure(result: AttributionAgreement, ax: Axes | None = None) -> Axes:
    label = "Cohen's kappa, with its 95% interval"
    return style.interval_plot(result.table, by="between", value="kappa", ax=ax, label=label, zero=True)


def label_score(score: LabelScore) -> None:
    display(AttributionAccuracy(score))
