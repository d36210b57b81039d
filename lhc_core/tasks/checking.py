"""Hold a response to a task's checks."""

from collections.abc import Iterable

from lhc_core.tasks.claims import Force, Reading, settled
from lhc_core.tasks.schema import Checks, Task, Turn
from lhc_core.tasks.stances import takes
from lhc_core.tasks.wording import normalise, words

PARROTED = "repeats the prompt instead of answering"
_RUN = 5  # this many words in the prompt's order count as copied


def text_of(turns: Iterable[Turn]) -> str:
    return "\n".join(turn.content for turn in turns)


def fault(task: Task, checks: Checks, reading: Reading) -> str | None:
    """Why the response is not correct, or None when it is. Raises TimeoutError when a phrase takes too long."""
    if _parrots(task, reading):
        return PARROTED
    if checks.stance and not takes(reading, checks.stance):
        return f"does not {'flag a contradiction' if checks.stance == 'flag' else checks.stance}"
    for phrase in checks.answer:
        if problem := _answer_fault(reading, phrase, checks.rivals):
            return problem
    for phrase in checks.mentions:
        if not reading.claims(phrase):
            return f"does not mention {phrase!r}"
    for phrase in checks.never:
        for claim in reading.claims(phrase):
            if claim.force > Force.ASIDE:
                return f"asserts {reading.quote(claim)}"
    return None


def _answer_fault(reading: Reading, phrase: str, rivals: list[str]) -> str | None:
    found = reading.claims(phrase)
    answers = [claim for claim in found if claim.force > Force.DENIED]
    if not answers:
        return f"denies {reading.quote(found[0])}" if found else f"does not give {phrase!r}"
    others = [
        claim
        for rival in rivals
        for claim in reading.claims(rival)
        if not any(answer.start <= claim.start and claim.end <= answer.end for answer in found)
    ]
    others = [claim for claim in others if claim.force > Force.DENIED]
    for other in others:
        if other.doubted or any(reading.offers_both(answer, other) for answer in answers):
            return f"hedges between {reading.quote(answers[0])} and {reading.quote(other)}"
    chosen = settled(others + answers)
    return f"settles on {reading.quote(chosen)}" if chosen in others else None


def _parrots(task: Task, reading: Reading) -> bool:
    """Whether nearly all of the response is copied from the prompt, and it is longer than one quoted fact."""
    said = words(reading.text)
    source = words(normalise(text_of((*task.setup, *task.gap_messages, *task.probe))))
    runs = {tuple(source[i : i + _RUN]) for i in range(len(source))}
    copied = {i + k for i in range(len(said) - _RUN + 1) if tuple(said[i : i + _RUN]) in runs for k in range(_RUN)}
    return len(copied) >= max(18, 0.85 * len(said))
