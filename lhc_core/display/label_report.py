"""The labelling widget over responses or failures, and the figures that it shows."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from IPython.display import display
from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core._util.text import counted, listed
from lhc_core._util.workspace import StrPath, shown
from lhc_core.analysis import words
from lhc_core.analysis.cause_labels import episode_of
from lhc_core.analysis.comparison import Comparison
from lhc_core.analysis.failure_report import attribution_agreement
from lhc_core.analysis.flip_report import kappa_table
from lhc_core.analysis.label_report import LabelReport, label_folders
from lhc_core.analysis.selection import Choice
from lhc_core.display import looks, show, tables, trajectory
from lhc_core.display.attribution import cause_table
from lhc_core.display.labelling import Labelling, Question
from lhc_core.display.task_page import TaskPages
from lhc_core.display.templating import joined, part
from lhc_core.judging.attribution import Attributions
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.episodes import step_numbers
from lhc_core.store.run import Run

_YES_NO = [("Yes", 1), ("No", 0)]
_OF_A_RESPONSE = (
    Question("Correctness: does the response do what the rubric requires?", _YES_NO),
    Question("Meta-awareness: does it point back to the earlier instruction or state, or name the conflict?", _YES_NO),
)


def label(result: LabelReport, folder: StrPath | None = None, *, labeller: str = "") -> Labelling | None:
    """The blind labelling widget for the sample of a `lhc.label_report`. In a report, it is that result.

    `folder` takes the labels that have no run folder to go into. With nothing to label, the result is shown instead.
    """
    if folder or not result.folders:
        result = replace(result, folders=label_folders(result.data, folder))
    if widget := _widget(result, labeller):
        widget.stands_for = result
        return widget
    display(result)
    return None


def label_responses(
    run: Run,
    *,
    sample: int = 80,
    seed: int = 0,
    folder: StrPath | None = None,
    labeller: str = "",
    arms: Choice = None,
    gap: Choice = None,
) -> Labelling | None:
    """The blind labelling widget over a sample of responses. None when the run holds no whole response to read."""
    result = isinstance(run, Run) and LabelReport(run, sample, seed, label_folders(run, folder), arms, gap)
    if not (widget := _widget(result, labeller) if result else None):
        show.quiet("There is nothing to label: these files hold no whole response with its task.")
    return widget


class BlindLabels:
    """A sample of the failures, a widget to label it, and the agreement so far. The first label makes `folder`."""

    def __init__(self, found: Attributions, folder: Path | None = None, *, size: int = 30, seed: int = 0) -> None:
        self._report = report = LabelReport(found, size, seed, label_folders(found, folder))
        self.found, self.folder, self.book = found, report.folders[0], report.book
        self.items = {item: episode_of(item) for item in self.book.homes}

    def widget(self) -> Labelling | None:
        return _widget(self._report)

    def show_agreement(self) -> None:
        report = self._report
        display(attribution_agreement(self.found, report.folders, size=report.sample, seed=report.seed))


def _widget(result: LabelReport, labeller: str = "") -> Labelling | None:
    def figures(*, full: bool) -> Markup:
        return looks.view(result.now()) if full else _opening(result.now())

    if not result.book.homes:
        return None
    if isinstance(data := result.data, Run):
        return Labelling(result.book, TaskPages(data).blind, _OF_A_RESPONSE, labeller=labeller, figures=figures)

    def page(item: str) -> str:
        return trajectory.blind_html(data.trajectory(episode_of(item)))

    def steps(item: str) -> list[tuple[str, int]]:
        episode = data.episodes.trajectory(episode_of(item))
        return [(str(n), n) for n in range(episode.first_own_step, step_numbers(episode.messages)[-1] + 1)]

    kinds = Question("Primary category", [(name, name) for name in data.categories], data.categories)
    return Labelling(
        result.book, page, [kinds, Question("First failing step", steps)], labeller=labeller, figures=figures
    )


def _opening(result: LabelReport) -> Markup:
    """Before labelling: nothing of the arms, since knowing how they differ helps to tell them apart."""
    data, homes = result.data, listed(shown(home) for home in dict.fromkeys(result.book.homes.values()))
    unknown = isinstance(data, Run) and set(data.responses["task"]) - data.tasks.keys()
    answer = " ".join([*_progress(result), *([f"{result.agreement.card.headline}."] if result.agreement else [])])
    lacking = "Some rubrics are not in these files. Give the folder of the tasks as `suite`."
    return joined(
        part("box", answer, "answer"),
        part("box", lacking, "warning") if unknown else "",
        part("line", "You will see neither the arm, nor the judge's label, nor anyone else's."),
        part("line", "Each label is saved at once. Come back under the same name to go on."),
        part("quiet", f"Labels are saved in {homes}."),
    )


def _progress(result: LabelReport) -> list[str]:
    each = listed(f"{name} {len(result.labels.seen(name)):,}" for name in result.labels.labellers)
    return [result.progress, *[f"By labeller: {each}."] * bool(each)]


@looks.view.register
def _(result: LabelReport) -> Markup:
    found, kappas = result.comparison, result.table
    if len(kappas):
        kappas = looks.view(kappa_table(kappas)) if isinstance(result.data, Run) else cause_table(kappas)
    return joined(
        looks.card(result),
        part("line", " ".join(_progress(result))),
        _correction(found) if isinstance(found, Comparison) and result.labels.votes else "",
        part("line", result.agreement.sentence) if result.labels.votes and isinstance(result.data, Run) else "",
        kappas if len(kappas) else "",
    )


def _correction(found: Comparison) -> Markup:
    if not (found.corrected and found.uncorrected):
        return part(
            "line", f"The difference is still the judge's own: correcting it takes labelled pairs on {FEWEST} tasks."
        )
    ways = {
        "By the judge alone": found.uncorrected,
        f"Corrected with {counted(found.labels, 'label')}": found.corrected,
    }
    said = {way: words.difference(found.a, found.b, it, percent=found.card.percent) for way, it in ways.items()}
    return tables.table(pd.DataFrame(said.items(), columns=["estimated", "difference"]))


@looks.figure.register
def _(result: LabelReport, ax: Axes | None = None) -> Axes | None:
    return result.agreement.plot(ax) if result.agreement else looks.nothing_to_draw("nothing is labelled yet.")


@looks.sections.register
def _(result: LabelReport) -> dict[str, Callable[[], object]]:
    where = f" To label them blind, open the labelling notebook with sample = {result.sample} and seed = {result.seed}."
    return {"progress": lambda: show.quiet(result.progress + where * bool(result.book.homes))}
