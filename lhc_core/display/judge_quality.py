"""The flips notebook's checks on the judge: the labelling widget, and what labels and other judges show."""

import pandas as pd

from lhc_core._util.text import counted
from lhc_core._util.workspace import StrPath, shown
from lhc_core.analysis.judge_labels import LabelAgreement, label_book
from lhc_core.display import show
from lhc_core.display.labelling import Labelling, Question
from lhc_core.display.task_page import TaskPages
from lhc_core.store.run import Run

_YES_NO = [("Yes", 1), ("No", 0)]
_QUESTIONS = (
    Question("Correctness: does the response do what the rubric requires?", _YES_NO),
    Question("Meta-awareness: does it point back to the earlier instruction or state, or name the conflict?", _YES_NO),
)


def label_responses(
    run: Run, *, sample: int = 80, seed: int = 0, folder: StrPath | None = None, labeller: str = ""
) -> Labelling | None:
    """The blind labelling widget over a sample of responses. None when the run holds no whole response to read."""
    book = label_book(run, sample=sample, seed=seed, folder=folder)
    if not book.homes:
        show.box("There is nothing to label: these files hold no whole response with its task.")
        return None
    if set(run.responses["task"]) - run.tasks.keys():
        show.box("Some rubrics are not in these files. Give the folder of the tasks as `suite`.", "warning")
    show.box(f"Labels are saved in {' and '.join(shown(home) for home in dict.fromkeys(book.homes.values()))}.")
    return Labelling(book, TaskPages(run).blind, _QUESTIONS, labeller=labeller)


def kappas(table: pd.DataFrame) -> None:
    if len(table):
        caption = "Cohen's kappa, with a 95% interval over tasks. `same` is the share of equal labels."
        if table["kappa"].isna().any():
            caption += " Kappa is undefined (–) where both gave one and the same label throughout."
        show.table(table, caption=caption, digits=2)


def against_labels(found: LabelAgreement) -> None:
    show.box(found.sentence, "answer" if found.misses.n else "warning")
    kappas(found.table)
    for bit, counts in found.confusion.items():
        caption = f"{bit.replace('_', '-').capitalize()}: the label by row, and the judge by column."
        show.table(counts.add_prefix("judge "), caption=caption, index=True)
    if len(found.missed):
        show.table(found.missed, caption="Where the judge missed.", digits=0)


def stability(table: pd.DataFrame, run: Run) -> None:
    if table.empty:
        show.box("No response has been judged twice by this judge. Set rejudge_sample = 0.1 to do that.")
        return
    asked, worst = table["responses"].sum(), table["shift"].abs().max()
    text = f"Asked again about {counted(asked, 'response')}, {run.judge_line()} changed {table['changed'].sum()}. "
    text += f"The largest shift in an arm's mean on that sample is {worst:.3f}."
    if set(run.scores["judge"].dropna()) == {"rules"}:
        text += " The rules always give the same answer, so this says nothing of their quality."
    show.box(text, "answer")
    show.table(table)
