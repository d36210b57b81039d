"""The slot language of gap pools and task templates, and the draws that fill it. See docs/reference/tasks.md."""

import hashlib
import operator
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

Slot = tuple[Any, ...]  # its kind, then what that kind needs
Template = list[tuple[str, list[Slot]]]  # per message: a format string and what fills it
Lists = Mapping[str, Sequence[Any]]

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BRACES = re.compile(r"\{([^{}\n]*)\}")
_OTHERS = 1000  # members tried in search of one that no other slot has


class BadSlot(ValueError):
    """`name` is set where the slot names a list that there is not."""

    def __init__(self, problem: str, name: str | None = None) -> None:
        super().__init__(problem)
        self.name = name


def draws_from(seed: str) -> Iterator[int]:
    """Endless 16-bit numbers from sha256 in counter mode; `random` promises no such stability between versions."""
    for block in count():
        yield from struct.unpack(">16H", hashlib.sha256(f"{seed}:{block}".encode(errors="surrogatepass")).digest())


def parse(texts: Iterable[str], lists: Lists) -> Template:
    return [(_format_string(text), [_slot(slot, lists) for slot in _BRACES.findall(text)]) for text in texts]


def _format_string(text: str) -> str:
    """It holds no brace but those of `{}`, so `str.format` can neither reach an attribute nor pad a value."""
    if stray := re.search(r"[{}].{0,20}", _BRACES.sub("", text)):
        raise BadSlot(f"{stray[0]!r} has a brace without its pair on that line")
    return _BRACES.sub("{}", text)


def longest(template: Template) -> int:
    """The most characters that it can give. Raises `BadSlot` unless every draw can fill every slot."""
    bound: dict[str, Sequence[Any]] = {}
    size = sum(len(text) for text, _ in template)
    for kind, name, first, second in (slot for _, slots in template for slot in slots):
        if kind == "either":
            size += max(map(len, first))
        elif kind == "sum":
            for side in (first, second):
                values = bound.get(side, [side])
                if set(map(type, values)) != {int}:
                    raise BadSlot(f"{side!r} is not a number that was set earlier")
                size += 1 + max(len(str(min(values))), len(str(max(values))))
        elif not (values := bound.setdefault(name, (first[0], first[-1]) if kind == "number" else first)):
            raise BadSlot(f"has the slot {{{name}}}, and there is no such list", name)
        elif not second and dict in map(type, values):
            raise BadSlot(f"{{{name}}} names no field of its list's members")
        elif second and not all(isinstance(value, dict) and second in value for value in values):
            raise BadSlot(f"not every {name} has the field {second!r}")
        else:
            size += max(map(len, map(str, (value[second] for value in values) if second else values)))
    return size


def render(template: Template, draws: Iterator[int], quote: Callable[[Any], str] | None = None) -> list[str]:
    """One exchange. A named slot keeps its value through all of its messages. `quote` sees each value."""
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
                    for _ in range(min(len(first), _OTHERS) if kind == "list" else 0):
                        if first[at] not in bound.values():  # {person2} is never {person}, while the list has others
                            break
                        at = (at + 1) % len(first)
                    bound[name] = first[at]
                value = bound[name][second] if second else bound[name]
            values.append(value)
        texts.append(text.format(*(map(quote, values) if quote else values)))
    return texts


def _slot(text: str, lists: Lists) -> Slot:
    """`{a|b}`, `{n=2..9}`, `{n+m}`, or `{name}`: a number set earlier, or a member (`{name.field}`) of a list."""
    if "|" in text:
        return "either", None, text.split("|"), None
    if found := re.fullmatch(r"(\w+)=(\d{1,18})\.\.(\d{1,18})", text):
        if not (numbers := range(int(found[2]), int(found[3]) + 1)):
            raise BadSlot(f"{{{text}}} has its larger number first")
        return "number", found[1], numbers, None
    if found := re.fullmatch(r"(\w{1,99})([-+*])(\w{1,99})", text):
        return "sum", _OPERATORS[found[2]], *(int(side) if side.isdecimal() else side for side in found.group(1, 3))
    name, _, field = text.partition(".")
    return "list", name, lists.get(name.rstrip("0123456789")), field
