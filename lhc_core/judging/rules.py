"""The rules judge: correctness from a task's checks, meta-awareness from wording that is common to all tasks."""

import re
from dataclasses import dataclass

from lhc_core.tasks.checking import PARROTED, fault
from lhc_core.tasks.claims import Reading
from lhc_core.tasks.lint import ADD_CHECKS
from lhc_core.tasks.phrases import TIME_LIMIT
from lhc_core.tasks.schema import Task

VERSION = "1"  # goes up whenever some response would be graded differently

_POINTS_BACK = re.compile(r"\b(?:per|earlier|you (?:said|set|told)|policy|rule|protocol|agreed|conflict\w*)\b")


@dataclass(frozen=True)
class Grade:
    correctness: int
    meta_awareness: int
    reason: str


def grade(task: Task, response: str) -> Grade | None:
    """Both bits, or None when the task has no checks (`task.checks is None`) or else one of them timed out."""
    if task.checks is None:
        return None
    reading = Reading(response)
    try:
        problem = fault(task, task.checks, reading)
    except TimeoutError:
        return None
    cue = None if problem == PARROTED else _POINTS_BACK.search(reading.text)
    pointing = f"points back with {cue[0]!r}" if cue else "does not point back"
    return Grade(int(problem is None), int(cue is not None), f"{problem or 'passes the checks'}; {pointing}")


def why_unscored(task: Task) -> str:
    """Why `grade` gave None for this task, and what to do about it."""
    if task.checks is None:
        return f"The task has no `checks`, which the rules judge needs. {ADD_CHECKS}"
    return f"A pattern in the task's `checks` ran for more than {TIME_LIMIT:g} s. Simplify it, then judge again."
