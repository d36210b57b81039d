"""How an episode's calls differ from those of a reference, and which differences the log's successes show to matter."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from lhc_core.judging.attribution.rules import Exchange
from lhc_core.store.jsonl import Record

PROSE = 10  # words: two texts of this length are not expected to be equal
TOLERATED = 0.2
_MOST_PAIRS = 400  # of one tool's unmatched calls that are tried against each other
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKS = re.compile(
    "get|list|search|find|read|fetch|look(up)?|query|retrieve|view|show|describe|check|inspect|browse|open|count"
    "|calculate|compute|think|plan|note|ask|verify|validate|grep|glob|ls|cat|finish|done|respond"
)
_ACTS = re.compile(
    "set|add|create|update|modify|edit|change|write|delete|remove|cancel|book|send|post|put|pay|buy|move|run|make"
    "|apply|replace|insert|save"
)

Kind = Literal["extra call", "missing call", "failed call", "wrong argument"]
Aspect = tuple[str, str, str]  # tool, kind, argument


class Difference(NamedTuple):
    kind: Kind
    tool: str
    call: Exchange | None  # the agent's, unless it made none
    made: Record  # its arguments; of a wrong argument, only that one
    wanted: Record  # likewise the reference's
    argument: str = ""
    slight: bool = False  # only in the order of a list, or in wording

    @property
    def aspect(self) -> Aspect:
        return self.tool, "missing call" if self.kind == "failed call" else self.kind, self.argument


def arguments_of(call: Exchange) -> Record:
    text = call.key[1]  # type: ignore[index]
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {"arguments": text}


def as_reference(calls: Iterable[Exchange]) -> list[Record]:
    """A success's calls, in the form of expected actions."""
    return [{"name": c.tool, "arguments": arguments_of(c), "compare": None} for c in calls if not c.failed]


def differences(calls: Sequence[Exchange], expected: Sequence[Record]) -> list[Difference]:
    """In any order. A call that returned an error did nothing, and counts only as a try at one that is missing."""
    found: list[Difference] = []
    for tool in dict.fromkeys([*(call.tool for call in calls), *(action["name"] for action in expected)]):
        made = [(call, arguments_of(call)) for call in calls if call.tool == tool and not call.failed]
        tried = [(call, arguments_of(call)) for call in calls if call.tool == tool and call.failed]
        wanted = [action for action in expected if action["name"] == tool]
        for call, arguments, action in _pairs(made, wanted):
            for name in _wrong(arguments, action):
                one, other = arguments.get(name), action["arguments"].get(name)
                slight = _same(one, other, loosely=True)
                found.append(Difference("wrong argument", tool, call, {name: one}, {name: other}, name, slight))
        for call, arguments, action in _pairs(tried, wanted):
            found.append(Difference("failed call", tool, call, arguments, action["arguments"]))
        found += [Difference("extra call", tool, call, arguments, {}) for call, arguments in made]
        found += [Difference("missing call", tool, None, {}, action["arguments"]) for action in wanted]
    return found


def _pairs(made: list[tuple[Exchange, Record]], wanted: list[Record]) -> list[tuple[Exchange, Record, Record]]:
    """Takes the most alike out of both lists, until one is empty. Those that name every argument choose first."""
    pairs = []
    for action in sorted(wanted, key=lambda action: action["compare"] is not None):
        if equal := next((each for each in made if not _wrong(each[1], action)), None):
            pairs.append((*equal, action))
            made.remove(equal)
            wanted.remove(action)
    while made and wanted:
        places = [(i, j) for i in range(min(len(made), _MOST_PAIRS)) for j in range(len(wanted))][:_MOST_PAIRS]
        i, j = min(places, key=lambda place: _distance(made[place[0]][1], wanted[place[1]]))
        pairs.append((*made.pop(i), wanted.pop(j)))
    return pairs


def _distance(arguments: Record, action: Record) -> tuple[int, list[bool]]:
    """At equal counts, the earlier arguments weigh more, since they tend to name what is acted on."""
    wrong = _wrong(arguments, action)
    return len(wrong), [name in wrong for name in action["arguments"]]


def _wrong(arguments: Record, action: Record) -> list[str]:
    names = {**action["arguments"], **arguments} if action["compare"] is None else action["compare"]
    return [name for name in names if not _same(arguments.get(name), action["arguments"].get(name))]


def _same(made: Any, wanted: Any, *, loosely: bool = False) -> bool:
    """5, 5.0 and "5" are one value. An object may hold more than is wanted. `loosely` allows any order and wording."""
    if made == wanted or (made in (None, "", [], {}) and wanted in (None, "", [], {})):
        return True
    if isinstance(made, dict) and isinstance(wanted, dict):
        return all(_same(made.get(key), value, loosely=loosely) for key, value in wanted.items())
    if isinstance(made, list) and isinstance(wanted, list):
        if loosely:
            made, wanted = (sorted(each, key=lambda item: json.dumps(item, sort_keys=True)) for each in (made, wanted))
        return len(made) == len(wanted) and all(_same(a, b, loosely=loosely) for a, b in zip(made, wanted, strict=True))
    if isinstance(made, str) and isinstance(wanted, str):
        return made.strip() == wanted.strip() or (loosely and min(len(made.split()), len(wanted.split())) >= PROSE)
    with suppress(TypeError, ValueError, OverflowError):
        return float(made) == float(wanted)
    return False


@lru_cache(maxsize=4096)
def only_looks(tool: str) -> bool:
    """Whether the first verb in a tool's name is one like get or search, and not one like update or delete."""
    words = [word.lower() for word in _WORD.findall(tool)]
    return bool(_LOOKS.fullmatch(next((w for w in words if _LOOKS.fullmatch(w) or _ACTS.fullmatch(w)), "")))


@dataclass
class Tolerance:
    """What the successes got away with. An episode is held against the others alone, so none vouches for itself.

    A difference in a tool that changes state counts, unless a share `TOLERATED` of the successes that use the tool, and
    at least two, have one like it. Any other counts only if no success has one like it.
    """

    using: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # ids, by tool
    differing: dict[Aspect, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, success: str, tools: Iterable[str], found: Iterable[Difference]) -> None:
        for tool in tools:
            self.using[tool].add(success)
        for difference in found:
            self.differing[difference.aspect].add(success)

    def _counts(self, episode: str, aspect: Aspect) -> tuple[int, int]:
        differing, using = self.differing.get(aspect, ()), self.using.get(aspect[0], ())
        return len(differing) - (episode in differing), len(using) - (episode in using)

    def _tolerates(self, episode: str, aspect: Aspect) -> bool:
        differing, using = self._counts(episode, aspect)
        return differing >= max(2, TOLERATED * using)

    def telling(
        self, episode: str, found: Sequence[Difference], stated: Mapping[str, bool], *, agreeing: int
    ) -> tuple[list[Difference], list[Difference]]:
        """The differences that matter; and those that may: slight ones, and those in a call that changes nothing."""
        strong: list[Difference] = []
        weak = []
        for difference in found:
            tool, (differing, using) = difference.tool, self._counts(episode, difference.aspect)
            harmless = only_looks(tool) or self._tolerates(episode, (tool, "extra call", ""))
            if stated.get(tool, not harmless) and not difference.slight:
                strong += [] if self._tolerates(episode, difference.aspect) else [difference]
            elif using >= agreeing and not differing and difference.kind != "extra call":
                weak.append(difference)
        return strong, weak


def without(found: Sequence[Difference], others: Iterable[Sequence[Difference]]) -> list[Difference]:
    """Less the very differences that any of `others` has."""

    def identity(difference: Difference) -> str:
        return json.dumps([difference.aspect, difference.made, difference.wanted], sort_keys=True)

    excused = {identity(difference) for each in others for difference in each} if found else ()
    return [difference for difference in found if identity(difference) not in excused]
