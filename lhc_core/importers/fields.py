"""The fields of an attempt: the one table of the names that files give them, and the values that they may hold."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError, suggest


class Aliases(NamedTuple):
    """The names of one field, best first. Case and punctuation do not matter."""

    anywhere: tuple[str, ...] = ()
    in_tables: tuple[str, ...] = ()  # as a key of a JSON log, these often mean something else


ALIASES = {
    "arm": Aliases(("arm", "agent"), ("model", "model_name", "model_slug", "variant", "system")),
    "task": Aliases(
        ("task_id", "instance_id", "problem_id", "sample_id", "task"),
        ("task_name", "item", "item_id", "question_id", "doc_id"),
    ),
    "trial": Aliases(("trial", "trial_id", "epoch", "repeat", "attempt"), ("rep", "run", "seed")),
    "success": Aliases(
        ("success", "passed", "resolved", "solved", "correct", "pass", "outcome", "reward", "score"),
        ("accuracy", "acc", "is_correct", "hit", "exact_match", "correctness"),
    ),
    "score": Aliases(in_tables=("score", "reward", "accuracy", "acc", "correct", "success", "passed")),
    "gap": Aliases(in_tables=("gap", "gap_mode")),
    "gap_tokens": Aliases(in_tables=("gap_tokens", "gap_length")),
    "judge": Aliases(in_tables=("judge", "judge_model")),
    **{name: Aliases(in_tables=(name,)) for name in ("category", "response", "correctness", "meta_awareness")},
    **{name: Aliases() for name in ("expected_actions", "checks", "state_changing")},  # a count stays a column
    **{name: Aliases(in_tables=(name,)) for name in ("latency", "cached_tokens")},
    "cost": Aliases(in_tables=("cost", "cost_usd")),
    # In a log too, but only where the values do group the tasks: see `assembly.assign_clusters`.
    "cluster": Aliases(in_tables=("cluster", "cluster_id", "task_family", "task_template", "template", "template_id")),
    "messages": Aliases(("messages", "traj", "trajectory", "conversation")),
    "episode": Aliases(("episode", "episode_id", "trajectory_id", "trace_id", "id")),
    "steps": Aliases(("steps", "n_steps", "num_steps")),
    "minutes": Aliases(("minutes", "human_minutes")),
    "h_star": Aliases(("h_star", "H*")),
    "model": Aliases(("model", "model_name")),
    **{
        name: Aliases((name,))
        for name in (
            *("status", "error", "gds", "domain", "family", "level", "bucket", "scaffold", "stop_reason", "system"),
            *("tool_calls", "prompt_tokens", "completion_tokens", "subtasks", "dropped_context", "disturbances"),
            *("logged_mistakes", "expected", "format_version"),
        )
    },
}
NAMES = {field: aliases.anywhere for field, aliases in ALIASES.items() if aliases.anywhere}
# Of a status without its punctuation. A "tool_error" or a "timeout" may be an agent's own doing, so it is not here.
_ERRORS = re.compile(
    r"error(ed)?|exception|crash(ed)?|ratelimit(ed|error|exceeded)?"
    r"|(infra|infrastructure|api|server|provider|connection|network|sandbox|system|internal|request|http)"
    r"(error|failure|failed|timeout)"
)
_TRUE = {"true", "t", "yes", "y", "pass", "passed", "success", "succeeded", "resolved", "solved", "correct"}
_FALSE = {"false", "f", "no", "n", "fail", "failed", "failure", "unresolved", "unsolved", "incorrect"}
GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}  # Inspect's: correct, incorrect, partial, no answer
_BLANK = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "<na>"}
_ABSENT = object()
# What a reader raises on JSON of another shape.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
RAW = "raw_record"  # the key under which a format keeps what the log wrote, for `columns=` to reach


class BadRecord(ValueError):
    """One record cannot be read. The others can, so the import goes on."""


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
            if ours not in ALIASES and "." not in theirs:
                hint = "Our name comes first. " if theirs in NAMES else ""
                raise LhcError(f"{ours!r} is not a field", field="columns", remedy=hint + suggest(ours, ALIASES))
        self.found: set[str] = set()
        self.seen: dict[str, None] = {}
        self.guessed: dict[str, str] = {}

    def __call__(self, raw: Mapping[Any, Any]) -> dict[str, Any]:
        keys = tuple(map(str, raw))
        self.seen.update(dict.fromkeys(raw.get(RAW) or keys))
        record = dict(zip(keys, raw.values(), strict=True))
        given = {ours: _reach(record, theirs) for ours, theirs in self.columns.items()}
        given = {ours: value for ours, value in given.items() if value is not _ABSENT}
        self.found.update(given)
        taken = frozenset(folded(self.columns[ours]) for ours in given)
        for ours, theirs in _plan(keys, frozenset(given), taken).items():
            given[ours] = record.pop(theirs)
            if ours in ("success", "task") and RAW not in raw and folded(theirs) not in (ours, "taskid"):
                self.guessed[ours] = theirs
        return {key: value for key, value in record.items() if key not in NAMES} | given

    def ours(self, theirs: str) -> str:
        """What a log's column is called once it is read."""
        meanings = [*self.columns.items(), *((ours, name) for ours, names in NAMES.items() for name in names)]
        return next((ours for ours, name in meanings if folded(name) == folded(theirs)), theirs)

    def check(self) -> None:
        """A name that no record had is a mistake, and must not pass for a missing value."""
        for ours, theirs in self.columns.items():
            if ours not in self.found:
                raise LhcError(f"no record has {theirs!r}", field=f"columns.{ours}", remedy=suggest(theirs, self.seen))


def named(field: str, columns: Iterable[str]) -> list[str]:
    """The columns of a table that could be `field`, best first."""
    have = {folded(column): column for column in columns}
    return [have[name] for names in ALIASES[field] for name in map(folded, names) if name in have]


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=256)
def _plan(keys: tuple[str, ...], settled: frozenset[str], taken: frozenset[str]) -> dict[str, str]:
    have = {folded(key): key for key in keys if folded(key) not in taken}
    found = {ours: [have[n] for n in map(folded, names) if n in have] for ours, names in NAMES.items()}
    return {ours: theirs[0] for ours, theirs in found.items() if theirs and ours not in settled}


def _reach(record: Any, path: str) -> Any:
    if isinstance(record.get(RAW), dict) and (value := _reach(record[RAW], path)) is not _ABSENT:
        return value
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


def encodable(value: Any) -> Any:
    """Text with each lone surrogate written as its escape: pandas can neither index nor group by one."""
    is_odd = isinstance(value, str) and not value.isascii()
    return value.encode(errors="backslashreplace").decode() if is_odd else value


def text(value: Any, field: str) -> str | None:
    """A name. 7, 7.0 and "7" are one name, since tables and JSON disagree about which they hold."""
    if isinstance(value, dict | list):
        raise BadRecord(f"{field} is {type(value).__name__}, not text")
    if isinstance(value, str):  # "none" and "NA" are names like any other
        return encodable(unicodedata.normalize("NFC", value.strip()).replace("\xa0", " ")) or None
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


def error_text(error: Any) -> Any:
    error = error.get("message", error) if isinstance(error, dict) else error
    return None if is_blank(error) or not error or error in ("0", "false", "False") else error


def failed(status: Any, said: Any, error: Any) -> bool:
    """Whether the harness or the request failed, so that the outcome `said` is not the model's."""
    words = (word for word in (status, said) if isinstance(word, str))
    return any(_ERRORS.fullmatch(folded(word)) for word in words) or bool(error_text(error) and is_blank(said))


def nested(value: Any, field: str) -> Any:
    """A list or an object, which a table holds as JSON text."""
    if is_blank(value):
        return None
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise BadRecord(f"{field} is text that is not JSON") from None


def plain_value(value: Any) -> Any:
    """Python's own types in place of numpy's and pandas'. Parquet gives arrays where lists were stored."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain_value(item) for item in value]
    if isinstance(value, Mapping):
        return {key: plain_value(item) for key, item in value.items()}
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value
