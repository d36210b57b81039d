"""The fields of an episode record: the names that logs give them, and the values that they may hold."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from lhc_core._util.errors import LhcError, suggest
from lhc_core.importers.episodes.jsonfiles import BadRecord

# The first name that a record has is the one that is read. Case and punctuation do not matter.
NAMES: dict[str, tuple[str, ...]] = {
    "arm": ("arm", "agent"),
    "task": ("task_id", "instance_id", "problem_id", "sample_id", "task"),
    "trial": ("trial", "trial_id", "epoch", "repeat", "attempt"),
    "success": ("success", "passed", "resolved", "solved", "correct", "pass", "outcome", "reward", "score"),
    "messages": ("messages", "traj", "trajectory", "conversation"),
    "episode": ("episode", "episode_id", "trajectory_id", "trace_id", "id"),
    "steps": ("steps", "n_steps", "num_steps"),
    "minutes": ("minutes", "human_minutes"),
    "h_star": ("h_star", "H*"),
    "model": ("model", "model_name"),
    **{
        name: (name,)
        for name in (
            *("status", "error", "gds", "domain", "family", "level", "bucket", "scaffold", "stop_reason", "system"),
            *("tool_calls", "prompt_tokens", "completion_tokens", "subtasks", "dropped_context", "disturbances"),
            *("expected", "format_version"),
        )
    },
}
_TRUE = {"true", "t", "yes", "y", "pass", "passed", "success", "succeeded", "resolved", "solved", "correct"}
_FALSE = {"false", "f", "no", "n", "fail", "failed", "failure", "unresolved", "unsolved", "incorrect"}
_BLANK = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "<na>"}
_ABSENT = object()


class OddScore(BadRecord):
    """A slip if it is rare. If not, the log holds scores, and to skip these records would bias every rate."""


class OddWord(BadRecord):
    """The same, for an outcome such as "timeout"."""


class Renamer:
    """Gives records our field names. `columns` maps ours to the log's, where `a.b` reaches into an object."""

    def __init__(self, columns: Mapping[str, str] | None) -> None:
        if not isinstance(columns or {}, Mapping) or not all(isinstance(v, str) for v in (columns or {}).values()):
            raise LhcError(f"is {columns!r}", field="columns", remedy="Write it like {'task': 'ticket_id'}.")
        self.columns = dict(columns or {})
        for ours, theirs in self.columns.items():
            if ours not in NAMES and "." not in theirs:
                hint = "Our name comes first. " if theirs in NAMES else ""
                raise LhcError(f"{ours!r} is not a field", field="columns", remedy=hint + suggest(ours, NAMES))
        self.found: set[str] = set()
        self.seen: dict[str, None] = {}
        self.guessed: dict[str, str] = {}

    def __call__(self, raw: Mapping[Any, Any]) -> dict[str, Any]:
        keys = tuple(map(str, raw))
        self.seen.update(dict.fromkeys(keys))
        record = dict(zip(keys, raw.values(), strict=True))
        named = {ours: _reach(record, theirs) for ours, theirs in self.columns.items()}
        named = {ours: value for ours, value in named.items() if value is not _ABSENT}
        self.found.update(named)
        taken = frozenset(folded(self.columns[ours]) for ours in named)
        for ours, theirs in _plan(keys, frozenset(named), taken).items():
            named[ours] = record.pop(theirs)
            if ours in ("success", "task") and folded(theirs) not in (ours, "taskid"):
                self.guessed[ours] = theirs
        return {key: value for key, value in record.items() if key not in NAMES} | named

    def ours(self, theirs: str) -> str:
        """What a log's column is called once it is read."""
        meanings = [*self.columns.items(), *((ours, name) for ours, names in NAMES.items() for name in names)]
        return next((ours for ours, name in meanings if folded(name) == folded(theirs)), theirs)

    def check(self) -> None:
        """A name that no record had is a mistake, and must not pass for a missing value."""
        for ours, theirs in self.columns.items():
            if ours not in self.found:
                raise LhcError(f"no record has {theirs!r}", field=f"columns.{ours}", remedy=suggest(theirs, self.seen))


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=256)
def _plan(keys: tuple[str, ...], settled: frozenset[str], taken: frozenset[str]) -> dict[str, str]:
    have = {folded(key): key for key in keys if folded(key) not in taken}
    found = {ours: [have[n] for n in map(folded, names) if n in have] for ours, names in NAMES.items()}
    return {ours: theirs[0] for ours, theirs in found.items() if theirs and ours not in settled}


def _reach(record: Any, path: str) -> Any:
    if path in record:
        return record[path]
    if alike := [key for key in record if folded(key) == folded(path)]:
        return record[alike[0]]
    for part in path.split("."):
        record = record.get(part, _ABSENT) if isinstance(record, dict) else _ABSENT
    return record


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) < 20 and value.strip().lower() in _BLANK
    return value is None or (isinstance(value, float) and math.isnan(value))


def text(value: Any, field: str) -> str | None:
    """A name. 7, 7.0 and "7" are one name, since tables and JSON disagree about which they hold."""
    if isinstance(value, dict | list):
        raise BadRecord(f"{field} is {type(value).__name__}, not text")
    if isinstance(value, str):  # "none" and "NA" are names like any other
        return unicodedata.normalize("NFC", value.strip()).encode(errors="backslashreplace").decode() or None
    if is_blank(value):
        return None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def number(value: Any, field: str, *, most: float = 1e15) -> float | None:
    if is_blank(value):
        return None
    try:
        if not isinstance(value, bool) and 0 <= (result := float(value)) <= most:
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    raise BadRecord(f"{field} is {repr(value)[:40]}, not a number from 0{f' to {most:g}' if most < 1e15 else ' up'}")


def whole(value: Any, field: str) -> int | None:
    if (result := number(value, field)) is not None and not result.is_integer():
        raise BadRecord(f"{field} is {value!r}, not a whole number")
    return None if result is None else int(result)


def truth(value: Any) -> bool | None:
    """True or false when the value says so in words; None when it does not."""
    word = str(value).strip().lower() if isinstance(value, str | bool) else None
    return True if word in _TRUE else False if word in _FALSE else None


def outcome(value: Any, threshold: float | None) -> bool | None:
    if is_blank(value):
        return None
    if (said := truth(value)) is not None:
        return said
    try:
        score = float(value)
    except (TypeError, ValueError, OverflowError):
        raise OddWord(f"success is {repr(value)[:40]}, not true or false") from None
    if threshold is not None:
        return score >= threshold
    if score not in (0, 1):
        raise OddScore(f"success is {value!r}, not 0 or 1")
    return score == 1


def nested(value: Any, field: str) -> Any:
    """A list or an object, which a table holds as JSON text."""
    if is_blank(value):
        return None
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise BadRecord(f"{field} is text that is not JSON") from None
