"""Keeps a conversation within the model's window, by leaving out its oldest turns."""

import json
from collections.abc import Sequence

from lhc_core.tasks.schema import Message


def size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


class Window:
    """The window in characters: estimated from `tokens` if that is known, and learnt from the server's refusals."""

    def __init__(self, tokens: int | None) -> None:
        self._tokens = tokens
        self._per_token = 3.0
        self._refused = float("inf")

    def counted(self, characters: int, tokens: int) -> None:
        self._per_token = min(4.0, 0.95 * characters / tokens)

    def refused(self, characters: int) -> None:
        self._refused = 0.8 * characters

    def holds(self, characters: int) -> bool:
        return characters <= min(self._refused, self._tokens * self._per_token if self._tokens else float("inf"))


def droppable(messages: Sequence[Message]) -> int:
    """How many turns may go: the latest one stays, as does all that came before the first."""
    return max(0, sum(message["role"] == "assistant" for message in messages) - 1)


def without_oldest(messages: Sequence[Message], count: int) -> list[Message]:
    """`messages` less `count` turns, each with its results. The agent is told, at the end of its task's text."""
    if not count:
        return list(messages)
    turns = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    head = list(messages[: turns[0]])
    if head:
        notice = f"\n\n(Your first {count} turn(s) no longer fit, and are left out below.)"
        head[-1] = {**head[-1], "content": f"{head[-1]['content']}{notice}"}
    return [*head, *messages[turns[count] :]]
