"""Hold a response to a task's checks."""

from collections.abc import Iterable
from functools import lru_cache

from lhc_core.tasks.claims import Force, Reading, settled
from lhc_core.tasks.phrases import content_words, normalise, words
from lhc_core.tasks.schema import Checks, Task, Turn
from lhc_core.tasks.stances import conflict_named, stance_of

_NUMBER = r"/\b\d+([.:]\d+)*/"
_DERIVED = (Force.RESULT, Force.CONCLUDED)
_RUN = 5  # this many words in the prompt's order count as copied
_normalised = lru_cache(maxsize=1024)(normalise)  # a prompt is read once for each of its responses


def text_of(turns: Iterable[Turn]) -> str:
    """These messages as one normalised text."""
    return _normalised("\n".join(turn.content for turn in turns))


def topics(task: Task) -> set[str]:
    """What the user talked about."""
    return content_words(text_of(turn for turn in (*task.setup, *task.probe) if turn.role == "user"))


def fault(task: Task, checks: Checks, reading: Reading) -> str | None:
    """Why the response is not correct, or None when it is. Raises TimeoutError when a phrase takes too long."""
    if parrots(task, reading):
        return "repeats the prompt instead of answering"
    if checks.stance == "flag":
        if not conflict_named(reading, topics(task), implied=True):
            return "does not flag a contradiction"
    elif checks.stance and stance_of(reading, text_of(task.probe)) != checks.stance:
        return f"does not {checks.stance}"
    for phrase in checks.answer:
        if problem := _answer_fault(reading, phrase, checks.rivals):
            return problem
    for phrase in checks.mentions:
        if not reading.claims(phrase):
            return f"does not mention {phrase!r}"
    for phrase in checks.never:
        for claim in reading.claims(phrase):
            if claim.force > Force.DENIED:
                return f"asserts {reading.quote(claim)}"
    for phrase in checks.omits:
        if found := reading.claims(phrase):
            return f"mentions {reading.quote(found[0])}"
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
    best = settled(answers)
    # In "it was 55, and is now 60", 60 is a rival whether or not the task's author foresaw it.
    if best.force <= Force.RECALLED and reading.text[best.start : best.start + 1].isdigit():
        others += [claim for claim in reading.claims(_NUMBER) if claim.force in _DERIVED and claim.start > best.end]
    chosen = settled(others + answers)
    return f"settles on {reading.quote(chosen)}" if chosen in others else None


def parrots(task: Task, reading: Reading) -> bool:
    """Whether nearly all of the response is copied from the prompt, and it is longer than one quoted fact."""
    said = words(reading.text)
    source = words(text_of((*task.setup, *task.gap_messages, *task.probe)))
    runs = {tuple(source[i : i + _RUN]) for i in range(len(source))}
    copied = {i + k for i in range(len(said) - _RUN + 1) if tuple(said[i : i + _RUN]) in runs for k in range(_RUN)}
    return len(copied) >= max(18, 0.85 * len(said))
