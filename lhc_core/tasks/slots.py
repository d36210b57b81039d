"""The slot language of gap pools and task templates, and the draws that fill it. See docs/reference/tasks.md."""

import hashlib
import operator
import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

Slot = tuple[Any, ...]  # its kind, then what that kind needs
Template = list[tuple[str, list[Slot]]]  # per message: a format string and what fills it
Lists = Mapping[str, Sequence[Any]]

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BRACES = re.compile(r"\{(.*?)\}")


def draws_from(seed: str) -> Iterator[int]:
    """Endless 16-bit numbers from sha256 in counter mode; `random` promises no such stability between versions."""
    for block in count():
        yield from struct.unpack(">16H", hashlib.sha256(f"{seed}:{block}".encode(errors="surrogatepass")).digest())


def parse(texts: Iterable[str], lists: Lists) -> Template:
    return [(_BRACES.sub("{}", text), [_slot(slot, lists) for slot in _BRACES.findall(text)]) for text in texts]


def render(template: Template, draws: Iterator[int]) -> list[str]:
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
                    for _ in first if kind == "list" else ():
                        if first[at] not in bound.values():  # {person2} is never {person}, while the list has others
                            break
                        at = (at + 1) % len(first)
                    bound[name] = first[at]
                value = bound[name][second] if second else bound[name]
            values.append(value)
        texts.append(text.format(*values))
    return texts


def _slot(text: str, lists: Lists) -> Slot:
    """`{a|b}`, `{n=2..9}`, `{n+m}`, or `{name}`: a number set earlier, or a member (`{name.field}`) of a list."""
    if "|" in text:
        return "either", None, text.split("|"), None
    if found := re.fullmatch(r"(\w+)=(\d+)\.\.(\d+)", text):
        return "number", found[1], range(int(found[2]), int(found[3]) + 1), None
    if found := re.fullmatch(r"(\w+)([-+*])(\w+)", text):
        return "sum", _OPERATORS[found[2]], *(int(side) if side.isdigit() else side for side in (found[1], found[3]))
    name, _, field = text.partition(".")
    return "list", name, lists.get(name.rstrip("0123456789")), field
