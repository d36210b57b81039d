"""The messages between a task's setup and its probe, the same in every process and Python version."""

import hashlib
import operator
import re
import struct
from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import count, cycle
from typing import TYPE_CHECKING, Any

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import bundled

if TYPE_CHECKING:
    from lhc_core.tasks.schema import Message

GAP_MODES = ("none", "placeholder", "neutral", "current")
CHARS_PER_TOKEN = 4

_PLACEHOLDER = ("(A long stretch of unrelated conversation went by here.)", "Understood.")
_TOLERANCE = 0.015  # of the size asked for
_ROOM = 200  # characters: the least that a further exchange can be relied on to fill
_TRIES = 400  # exchanges drawn in search of one that fits, before the nearest is taken
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}

Slot = tuple[Any, ...]  # its kind, then what that kind needs
Template = list[tuple[str, list[Slot]]]  # per message: a format string and what fills it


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
        texts = _fill(_pool(mode), _draws(f"{mode}:{task_id}"), tokens * CHARS_PER_TOKEN)
    return [{"role": role, "content": text} for role, text in zip(cycle(("user", "assistant")), texts)]


def _draws(seed: str) -> Iterator[int]:
    """Endless 16-bit numbers from sha256 in counter mode; `random` promises no such stability between versions."""
    for block in count():
        yield from struct.unpack(">16H", hashlib.sha256(f"{seed}:{block}".encode(errors="surrogatepass")).digest())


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
        exchange = _render(pool[index], draws)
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


def _render(template: Template, draws: Iterator[int]) -> list[str]:
    """One exchange. A named slot keeps its value through all of its messages."""
    bound: dict[str, Any] = {}
    texts = []
    for text, slots in template:
        values = []
        for kind, name, first, second in slots:
            if kind == "either":
                value = first[next(draws) % len(first)]
            elif kind == "sum":
                value = name(bound.get(first, first), bound.get(second, second))
            else:
                if name not in bound:
                    at = next(draws) % len(first)
                    while kind == "list" and first[at] in bound.values():  # {person2} is never {person}
                        at = (at + 1) % len(first)
                    bound[name] = first[at]
                value = bound[name][second] if second else bound[name]
            values.append(value)
        texts.append(text.format(*values))
    return texts


@cache
def _pool(mode: str) -> list[Template]:
    from lhc_core._util.files import read_yaml

    data = read_yaml(bundled(f"tasks/gaps/{mode}.yaml"))
    braces = re.compile(r"\{(.*?)\}")
    return [
        [(braces.sub("{}", text), [_slot(slot, data["lists"]) for slot in braces.findall(text)]) for text in exchange]
        for exchange in data["exchanges"]
    ]


def _slot(text: str, lists: dict[str, list[Any]]) -> Slot:
    """`{a|b}`, `{n=2..9}`, `{n+m}`, or `{name}`: a number set earlier, or a member (`{name.field}`) of a list."""
    if "|" in text:
        return "either", None, text.split("|"), None
    if found := re.fullmatch(r"(\w+)=(\d+)\.\.(\d+)", text):
        return "number", found[1], range(int(found[2]), int(found[3]) + 1), None
    if found := re.fullmatch(r"(\w+)([-+*])(\w+)", text):
        return "sum", _OPERATORS[found[2]], *(int(side) if side.isdigit() else side for side in (found[1], found[3]))
    name, _, field = text.partition(".")
    return "list", name, lists.get(name.rstrip("0123456789")), field
