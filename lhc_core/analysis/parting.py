"""Two attempts at one task, split at the place where they part."""

from itertools import takewhile
from typing import Any, NamedTuple

from lhc_core.judging.attribution.rules import Exchange, exchanges
from lhc_core.judging.attribution.transcript import Passage, passages
from lhc_core.store.attempts import Attempts
from lhc_core.store.episodes import Episodes, Trajectory


class Side(NamedTuple):
    attempt: Any  # its row of the attempt table
    before: list[Passage]
    after: list[Passage]  # from where the two part
    call: Exchange | None  # the first tool call that the other side does not make there
    expected: str | None


def transcript(run: Attempts, attempt: Any) -> Trajectory:
    """An episode's messages, or a response after its prompt. What the source does not hold is left out."""
    if isinstance(run, Episodes) and attempt.id in run.places:
        return run.trajectory(attempt.id)
    prompt = [{"role": m["role"], "content": str(m["content"])} for m in run.prompts.get(attempt.prompt) or ()]
    said = [{"role": "assistant", "content": attempt.response}] if isinstance(attempt.response, str) else []
    task, scripted = run.tasks.get(attempt.task), sum(message["role"] == "assistant" for message in prompt)
    return Trajectory([*prompt, *said], expected=task.expected_behavior if task else None, first_own_step=scripted + 1)


def parting(run: Attempts, first: Any, second: Any) -> tuple[Side, Side]:
    """They part after the last tool call that both made, at the first message that differs from there on.

    Until then they may have used other words, as a simulated user always does, but they did the same things.
    """
    both = [transcript(run, attempt) for attempt in (first, second)]
    texts, calls = [passages(each) for each in both], [exchanges(each) for each in both]
    common = _agreeing(*([call.key for call in own] for own in calls))
    if common == len(calls[0]) == len(calls[1]):  # only what was said, or what a tool returned, can differ
        starts = [_start(each, own, [], 0) for each, own in zip(both, texts, strict=True)]
    else:
        starts = [_start(*each, common) for each in zip(both, texts, calls, strict=True)]
    alike = _agreeing(*([p[2:4] for p in own[start:]] for own, start in zip(texts, starts, strict=True)))
    if all(start + alike == len(own) for own, start in zip(texts, starts, strict=True)):
        alike = max(0, alike - 1)  # the same throughout: the last message stays in view
    a, b = (
        Side(attempt, own[: start + alike], own[start + alike :], next(iter(made[common:]), None), each.expected)
        for attempt, each, own, made, start in zip((first, second), both, texts, calls, starts, strict=True)
    )
    return a, b


def _start(trajectory: Trajectory, texts: list[Passage], calls: list[Exchange], common: int) -> int:
    """How many messages come before the two can have parted."""
    if not common:
        return next((n for n, p in enumerate(texts) if p.by_agent and p.step >= trajectory.first_own_step), len(texts))
    last = calls[common - 1]
    return min([last.answered or last.asked, *(call.asked - 1 for call in calls[common : common + 1])])


def _agreeing(first: list[Any], second: list[Any]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))
