"""One record, under our field names, checked and split into its row, its trajectory and its tool calls."""

import re
import sys
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.importers.episodes import fields
from lhc_core.importers.episodes.jsonfiles import BadRecord
from lhc_core.importers.episodes.messages import normalise, text_of
from lhc_core.stats.detectors import call_key
from lhc_core.store.episodes import FORMAT_VERSION, OUTCOME_COLUMNS, Call, Trajectory
from lhc_core.store.jsonl import Record

_TEXTS = ("arm", "task", "episode", "domain", "family", "bucket", "model", "scaffold", "stop_reason")
_WHOLES = ("trial", "h_star", "prompt_tokens", "completion_tokens")
# Of a status without its punctuation. A "tool_error" or a "timeout" may be the agent's own doing, so it is not here.
_ERRORS = re.compile(
    r"error(ed)?|exception|crash(ed)?|ratelimit(ed|error)?"
    r"|(infra|infrastructure|api|server|provider|connection|network|sandbox|system|internal)(error|failure|timeout)"
)


def read_row(record: Record, threshold: float | None) -> Record:
    """The record's row of `Episodes.outcomes`, less what its messages will add."""
    if (version := fields.whole(record.get("format_version"), "format_version") or 0) > FORMAT_VERSION:
        problem = f"has format_version {version}, and this version reads up to {FORMAT_VERSION}"
        raise LhcError(problem, remedy="Upgrade the workbench.")
    row: Record = {
        key: str(value) if isinstance(value, int) and abs(value) > 2**53 else value  # a float would lose its digits
        for key, value in record.items()
        if key not in fields.NAMES and key not in OUTCOME_COLUMNS and isinstance(value, str | int | float)
    }
    row |= {name: fields.text(record.get(name), name) for name in _TEXTS}
    row |= {name: fields.whole(record.get(name), name) for name in _WHOLES}
    for name in ("steps", "tool_calls"):
        row[name] = len(value) if isinstance(value := record.get(name), list) else fields.whole(value, name)
    try:
        row["level"] = fields.whole(record.get("level"), "level")
    except BadRecord:  # "easy" or "hard": a name, and no extension level
        row["level_name"] = fields.text(record["level"], "level")
    row["minutes"] = fields.number(record.get("minutes"), "minutes")
    row["gds"] = fields.number(record.get("gds"), "gds", most=1)
    if subtasks := _subtasks(record):
        row["gds"] = sum(s["weight"] * s["done"] for s in subtasks) / sum(s["weight"] for s in subtasks)
    return row | _ending(record, row, threshold)


def _ending(record: Record, row: Record, threshold: float | None) -> Record:
    error = record.get("error")
    error = error.get("message", error) if isinstance(error, dict) else error
    error = None if fields.is_blank(error) or not error or error in ("0", "false", "False") else text_of(error)
    status = (fields.text(record.get("status"), "status") or "").lower()
    said = record.get("success")
    words = (status, said) if isinstance(said, str) else (status,)
    if any(_ERRORS.fullmatch(fields.folded(word)) for word in words) or (error and fields.is_blank(said)):
        return {"status": "error", "success": None, "gds": None, "error": error}
    success = fields.outcome(said, threshold)
    return {
        "status": "unscored" if success is None else "ok",
        "success": success,
        "error": error,
        "stop_reason": row["stop_reason"] or (None if status in ("", "ok", "unscored") else status),
    }


def read_trajectory(record: Record) -> Trajectory | None:
    if not (messages := fields.nested(record.get("messages"), "messages")):
        return None
    messages = normalise(messages)
    if system := text_of(record.get("system")):  # Anthropic's requests keep it beside the messages
        messages.insert(0, {"role": "system", "content": system})
    return Trajectory(
        messages=messages,
        subtasks=_subtasks(record),
        dropped_context=_events(record, "dropped_context"),
        disturbances=_events(record, "disturbances"),
        expected=text_of(record.get("expected")) or None,
    )


def read_calls(trajectory: Trajectory) -> tuple[Record, list[Call]]:
    """What the messages add to the row, and the tool calls."""
    turns = [message for message in trajectory.messages if message["role"] == "assistant"]
    keys: dict[object, int] = {}
    calls = [
        (step, sys.intern(f["name"]), keys.setdefault(call_key(f["name"], f["arguments"]), len(keys)))
        for step, turn in enumerate(turns, 1)
        for f in (call["function"] for call in turn.get("tool_calls", ()))
    ]
    actions = digest([[turn["content"] for turn in turns], calls, list(keys)])[:12]
    return {"steps": len(turns), "tool_calls": len(calls), "actions_hash": actions}, calls


def _objects(record: Record, name: str) -> list[Record]:
    items = fields.nested(record.get(name), name) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise BadRecord(f"{name} is not a list of objects")
    return items


def _subtasks(record: Record) -> list[Record]:
    subtasks: list[Record] = []
    for n, item in enumerate(_objects(record, "subtasks"), 1):
        done: float | None = fields.truth(item.get("done"))
        if done is None and (done := fields.number(item.get("done"), f"done of subtask {n}", most=1)) is None:
            raise BadRecord(f"subtask {n} does not say whether it is done")
        weight = fields.number(item.get("weight"), f"the weight of subtask {n}")
        subtasks.append({"name": str(item.get("name", n)), "weight": 1 if weight is None else weight, "done": done})
    if subtasks and not any(subtask["weight"] for subtask in subtasks):
        raise BadRecord("every subtask has the weight 0")
    return subtasks


def _events(record: Record, name: str) -> list[Record]:
    events: list[dict[str, Any]] = []
    for item in _objects(record, name):
        if not (step := fields.whole(item.get("step"), f"a step in {name}")):
            raise BadRecord(f"an item of {name} has no step (they count from 1)")
        events.append({str(key): text_of(value) for key, value in item.items()} | {"step": step})
    return events
