"""The messages between a task's setup and its probe, the same in every process and Python version."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from typing import TYPE_CHECKING

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import bundled
from lhc_core.tasks.slots import Template, draws_from, parse, render

if TYPE_CHECKING:
    from lhc_core.tasks.schema import Message

GAP_MODES = ("none", "placeholder", "neutral", "current")
CHARS_PER_TOKEN = 4

_PLACEHOLDER = ("(A long stretch of unrelated conversation went by here.)", "Understood.")
_TOLERANCE = 0.015  # of the size asked for
_ROOM = 200  # characters: the least that a further exchange can be relied on to fill
_TRIES = 400  # exchanges drawn in search of one that fits, before the nearest is taken


def make_gap(mode: str, task_id: str, tokens: int) -> "list[Message]":
    """The gap for one task. It starts with the user, ends with the assistant, and alternates.

    `tokens` sizes `neutral` and `current`, at four characters a token. Only whole exchanges are used, so
    a gap is never shorter than the shortest of them.
    """
    if mode not in GAP_MODES:
        raise LhcError(f"{mode!r} is not a gap mode", field="gaps", remedy=suggest(mode, GAP_MODES))
    if mode == "none":
        return []
    if mode == "placeholder":
        texts = list(_PLACEHOLDER)
    elif isinstance(tokens, bool) or not isinstance(tokens, int) or tokens < 1:
        raise LhcError(f"is {tokens!r}", field="gap_tokens", remedy="Give a whole number of tokens, such as 6000.")
    else:
        texts = _fill(_pool(mode), draws_from(f"{mode}:{task_id}"), tokens * CHARS_PER_TOKEN)
    return [{"role": role, "content": text} for role, text in zip(cycle(("user", "assistant")), texts)]


def _fill(pool: list[Template], draws: Iterator[int], target: int) -> list[str]:
    """Deal exchanges from a shuffled deck, so that none comes back before nearly all the others have been used."""
    texts: list[str] = []
    seen: set[str] = set()
    deck: deque[int] = deque()
    left, slack = target, target * _TOLERANCE
    while left > slack:
        if len(deck) < 4:
            deck.extend(sorted((i for i in range(len(pool)) if i not in deck), key=lambda _: next(draws)))
        exchange = _deal(pool, deck, draws, seen, left, slack)
        size = sum(map(len, exchange))
        if texts and size > 2 * left:
            break
        texts += exchange
        seen.update(exchange)
        left -= size
    return texts


def _deal(
    pool: list[Template], deck: deque[int], draws: Iterator[int], seen: set[str], left: int, slack: float
) -> list[str]:
    """The first unseen exchange that ends the gap on target or leaves room for another; failing that, the nearest."""
    tried = []
    for _ in range(_TRIES):
        index = deck.popleft()
        exchange = render(pool[index], draws)
        for end in range(len(exchange), 0, -2):  # a longer exchange may stop after any of the assistant's turns
            part = exchange[:end]
            rest, repeats = left - sum(map(len, part)), not seen.isdisjoint(part)
            if not repeats and (abs(rest) <= slack or rest >= _ROOM):
                return part
            tried.append((repeats, abs(rest), index, part))
            if repeats:
                break
        deck.append(index)
    *_, index, part = min(tried)
    deck.remove(index)
    return part


@cache
def _pool(mode: str) -> list[Template]:
    from lhc_core._util.files import read_yaml

    data = read_yaml(bundled(f"tasks/gaps/{mode}.yaml"))
    return [parse(exchange, data["lists"]) for exchange in data["exchanges"]]
