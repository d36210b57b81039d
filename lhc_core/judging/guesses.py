"""Where the rules judge reads a value, and where it guesses at what was meant."""

from functools import lru_cache

from lhc_core.tasks.claims import Force, Reading
from lhc_core.tasks.schema import Task


def checked_exactly(task: Task | None) -> bool:
    """Whether the task asks for a value. A refusal, a go-ahead or a flagged conflict is told by its wording."""
    return task is not None and task.checks is not None and task.checks.stance is None


def argues_both_ways(task: Task, response: str) -> bool:
    """Whether a response puts forward both the right value and a rival, so that the judge has to pick one."""
    checks = task.checks
    return bool(checks and checks.rivals) and _both(response, tuple(checks.answer), tuple(checks.rivals))  # type: ignore[union-attr]


@lru_cache(maxsize=20_000)
def _both(response: str, answers: tuple[str, ...], rivals: tuple[str, ...]) -> bool:
    reading = Reading(response)
    try:
        right, wrong = ([claim for phrase in side for claim in reading.claims(phrase)] for side in (answers, rivals))
    except TimeoutError:
        return True
    wrong = [claim for claim in wrong if not any(own.start <= claim.start and claim.end <= own.end for own in right)]
    return all(any(claim.force > Force.RECALLED for claim in side) for side in (right, wrong))
