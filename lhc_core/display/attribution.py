"""The figures and tables of the failure_attribution notebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lhc_core._util.workspace import shown
from lhc_core.analysis.cause_labels import BLIND, LabelScore, blind_agreement, blind_sample
from lhc_core.analysis.reliability.rates import MissingInput
from lhc_core.display import show, style
from lhc_core.display.labelling import Labelling, Question
from lhc_core.display.reliability import estimates, legend, not_computed
from lhc_core.display.trajectory import blind_html
from lhc_core.judging.attribution.results import RULES, Attributions, default_folder
from lhc_core.store.episodes import step_numbers
from lhc_core.store.labels import LabelBook


@contextmanager
def if_possible(what: str) -> Iterator[None]:
    """A part of a notebook that says which input it lacks, and lets the rest run."""
    try:
        yield
    except MissingInput as lack:
        not_computed(what, str(lack))


def category_shares(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """A table from `distribution`: each category's share of failures in each group, with its interval."""
    by, names = table.columns[0], list(table["category"].unique())
    labels = pd.Series([f"{key} ({n:,})" for key, n in zip(table[by], table["of"], strict=True)], index=table.index)
    colours = style.colours(labels)
    ax = style.axes(ax, height=min(12, max(1.3 + len(names) * (0.2 + 0.14 * len(colours)), 1 + 0.22 * len(colours))))
    thickness = 0.8 / len(colours)
    for n, (label, colour) in enumerate(colours.items()):
        rows = table[labels == label]
        reach = np.abs(rows[["low", "high"]].clip(0, 1).to_numpy(float).T - rows["estimate"].to_numpy(float))
        y = np.arange(len(names)) - 0.4 + thickness * (n + 0.5)
        ax.barh(
            y, rows["estimate"], thickness, xerr=reach, color=colour, error_kw={"elinewidth": 0.8, "ecolor": "#444"}
        )
    ax.set_yticks(range(len(names)), map(style.label, names))
    ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="share of the failures read, with its 95% interval")
    ax.set_title(style.label(f"Primary category by {by} (number of failures)", 80))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(False, axis="y")
    legend(ax, {label: {"color": colour, "linewidth": 6} for label, colour in colours.items()})
    return ax


def caveat(found: Attributions) -> str:
    """How far this attributor's word goes."""
    if found.judge == RULES:
        return (
            "The rules show that something happened in a failed episode, not that the failure came of it, and they "
            "cannot see a wrong decision. For the rest, name a model as `judge`."
        )
    return "A quotation shows that the judge read the step, not that it is right. Score it against labels, below."


def label_score(score: LabelScore) -> None:
    show.answer(score.sentence)
    show.notes(score.notes, "warning")
    estimates(score.table)
    if score.pairs["label_category"].notna().any():
        show.table(score.confusion(), caption="The label by row, and the attribution by column.", index=True)


class BlindLabels:
    """A sample of the failures, a widget to label it, and the agreement so far. The first label makes `folder`."""

    def __init__(self, found: Attributions, folder: Path | None = None, *, size: int = 30, seed: int = 0) -> None:
        self.found, self.items = found, blind_sample(found, size, seed)
        self.folder = folder or default_folder(found.episodes, "labels")
        self.book = LabelBook(BLIND, dict.fromkeys(self.items, self.folder))

    def widget(self) -> Labelling | None:
        def page(item: str) -> str:
            return blind_html(self.found.trajectory(self.items[item]))

        def steps(item: str) -> list[tuple[str, int]]:
            trajectory = self.found.episodes.trajectory(self.items[item])
            return [(str(n), n) for n in range(trajectory.first_own_step, step_numbers(trajectory.messages)[-1] + 1)]

        kinds = [(show.printable(f"{n}: {text}" if text else n), n) for n, text in self.found.categories.items()]
        questions = [Question("Primary category", kinds), Question("First failing step", steps)]
        return Labelling(self.book, page, questions) if self.items else None

    def show_agreement(self) -> None:
        labels = self.book.read()
        if not labels.votes:
            where = f"Labels are saved in {shown(self.folder)}."
            show.box(f"None of the {len(self.items):,} sampled failures is labelled yet. {where}")
            return
        disputed = f" {len(labels.disputed()):,} are disputed, and have no final label." if labels.disputed() else ""
        caption = f"{len(labels.votes):,} of {len(self.items):,} sampled failures are labelled.{disputed}"
        estimates(blind_agreement(self.found, labels, self.items), caption)
