"""The messages between a task's setup and its probe, the same in every process and Python version."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count, cycle
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import bundled
from lhc_core.tasks.slots import Template, draws_from, parse, render

if TYPE_CHECKING:
    from lhc_core.tasks.schema import Message, Task

GAP_MODES = ("none", "placeholder", "neutral", "current")
INTERFERENCE = "interference"  # like filler, it is used only where a study names it
UNSIZED = ("none", "placeholder")
FILLER = "filler"  # the mode of a gap that is cut from the user's own text
CHARS_PER_TOKEN = 4

_PLACEHOLDER = ("(A long stretch of unrelated conversation went by here.)", "Understood.")
_TOLERANCE = 0.015  # of the size asked for
_ROOM = 200  # characters: the least that a further exchange can be relied on to fill
_TRIES = 400  # exchanges drawn in search of one that fits, before the nearest is taken
_STOPS = (62, 125, 250, 500, 1000, 2000, 4000, inf)  # tokens; a nested gap has a turn that ends at each of these


class Gap(NamedTuple):
    """One gap of a study. Where the study lists lengths, each is a gap of its own, named like `current@4000`."""

    name: str
    mode: str
    tokens: int | None  # 0 for no gap; a placeholder has no length


def gaps_of(modes: Sequence[str], tokens: int | Sequence[int]) -> list[Gap]:
    """The gaps that a study's `gaps` and `gap_tokens` ask for. A length of 0 is the gap `none`, whatever the mode."""
    gaps = []
    for mode in modes:
        if mode in UNSIZED:
            gaps.append(Gap(mode, mode, 0 if mode == "none" else None))
        elif isinstance(tokens, int):
            gaps.append(Gap(mode, mode, tokens))
        else:
            gaps += [Gap(f"{mode}@{n}", mode, n) if n else Gap("none", "none", 0) for n in tokens]
    return list(dict.fromkeys(gaps))


def hardness(mode: str) -> int:
    """A key that sorts first the gap that matters most."""
    order = (FILLER, "current", INTERFERENCE, "neutral", *UNSIZED[::-1])
    return order.index(mode) if mode in order else len(order)


def make_gap(mode: str, task_id: str, tokens: int, task: "Task | None" = None) -> "list[Message]":
    """The gap for one task. It starts with the user, ends with the assistant, and alternates.

    `tokens` sizes `neutral` and `current`, at four characters a token. Only whole exchanges are used, so
    a gap is never shorter than the shortest of them. `interference` avoids the names and values of `task`.
    """
    if mode not in (modes := (*GAP_MODES, INTERFERENCE)):
        raise LhcError(f"{mode!r} is not a gap mode", field="gaps", remedy=suggest(mode, modes))
    if mode == "none":
        return []
    if mode == "placeholder":
        texts = list(_PLACEHOLDER)
    elif isinstance(tokens, bool) or not isinstance(tokens, int) or tokens < 1:
        raise LhcError(f"is {tokens!r}", field="gap_tokens", remedy="Give a whole number of tokens, such as 6000.")
    else:
        texts = list(_fill(_pool_for(mode, task), draws_from(f"{mode}:{task_id}"), [tokens]))
    return _turns(texts)


def nested_gaps(
    mode: str, task_id: str, lengths: Iterable[int], task: "Task | None" = None
) -> "dict[int, list[Message]]":
    """A gap of each length, cut from one endless conversation at the assistant's turn that is nearest to it.

    So a shorter gap is the start of a longer one, and none depends on which other lengths are asked for.
    """
    stream = _fill(_pool_for(mode, task), draws_from(f"{mode}:{task_id}"), _STOPS)
    texts: list[str] = []
    ends, size = {}, 0
    for tokens in sorted(lengths):
        target = tokens * CHARS_PER_TOKEN
        while size < target:
            texts += [next(stream), next(stream)]
            size += len(texts[-2] + texts[-1])
        overshoots = len(texts) > 2 and 2 * (size - target) > len(texts[-2] + texts[-1])
        ends[tokens] = len(texts) - 2 * overshoots
    turns = _turns(texts)
    return {tokens: turns[:end] for tokens, end in ends.items()}


def filler_gap(conversations: Sequence[Sequence[str]], task_id: str, tokens: int) -> "list[Message]":
    """A gap from the user's own conversations, in an order that the task decides. The last text is cut to fit."""
    draws, left = draws_from(f"{FILLER}:{task_id}"), tokens * CHARS_PER_TOKEN
    texts: list[str] = []
    deck, dealt = list(conversations), count()
    while left > 0:
        at = next(dealt) % len(deck)  # a Fisher-Yates shuffle, of only as much as is used
        other = at + (next(draws) << 16 | next(draws)) % (len(deck) - at)
        deck[at], deck[other] = deck[other], deck[at]
        for text in deck[at]:
            texts += [text[:left]] if left > 0 else []
            left -= len(text)
    return _turns([*texts, _PLACEHOLDER[1]] if len(texts) % 2 else texts)


def _turns(texts: Iterable[str]) -> "list[Message]":
    return [{"role": role, "content": text} for role, text in zip(cycle(("user", "assistant")), texts)]


def _fill(pool: list[Template], draws: Iterator[int], stops: Iterable[float]) -> Iterator[str]:
    """Deal exchanges from a shuffled deck, so that none comes back before nearly all the others have been used.

    They are picked so that one ends at each of `stops`, in tokens from the start.
    """
    seen: set[str] = set()
    deck: deque[int] = deque()
    dealt = 0
    for target in (stop * CHARS_PER_TOKEN for stop in stops):
        slack = target * _TOLERANCE if target < inf else 0
        while (left := target - dealt) > slack:
            if len(deck) < 4:
                deck.extend(sorted((i for i in range(len(pool)) if i not in deck), key=lambda _: next(draws)))
            exchange = _deal(pool, deck, draws, seen, left, slack)
            size = sum(map(len, exchange))
            if dealt and size > 2 * left:
                break
            yield from exchange
            seen.update(exchange)
            dealt += size


def _deal(
    pool: list[Template], deck: deque[int], draws: Iterator[int], seen: set[str], left: float, slack: float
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


def _pool_for(mode: str, task: "Task | None") -> list[Template]:
    if mode != INTERFERENCE:
        return _pool(mode)
    from lhc_core.tasks.interference import pool_for

    return pool_for(task)


@cache
def _pool(mode: str) -> list[Template]:
    from lhc_core._util.files import read_yaml

    data = read_yaml(bundled(f"tasks/gaps/{mode}.yaml"))
    return [parse(exchange, data["lists"]) for exchange in data["exchanges"]]
