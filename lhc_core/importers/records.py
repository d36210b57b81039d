"""The one record reader: a record of any format is checked, and split into its row, trajectory and tool calls."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.importers import fields, settings
from lhc_core.importers.discovery import Log
from lhc_core.importers.evidence import read_evidence
from lhc_core.importers.fields import BadRecord
from lhc_core.importers.files import Options, OtherKind
from lhc_core.importers.formats import FORMATS
from lhc_core.importers.joining import Joiner
from lhc_core.importers.messages import normalise, text_of
from lhc_core.importers.totals import total_rows
from lhc_core.importers.usage import spent
from lhc_core.stats.detectors import call_key
from lhc_core.store.episodes import FORMAT_VERSION, OUTCOME_COLUMNS, Call, Trajectory, TrajectoryStore
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

STORED = "\0"  # the key under which a row carries its calls and its place in the trajectory store
_TEXTS = ("arm", "task", "episode", "domain", "family", "bucket", "model", "scaffold", "stop_reason")
_OF_THE_SCORER = ("judge", "judge_settings", "checks", "reason")
_WHOLES = ("trial", "h_star", "prompt_tokens", "completion_tokens")


class _NotAnEpisode(BadRecord):
    """If all of a file's records are like this, it is some other file."""


@dataclass
class Reader:
    rename: fields.Renamer
    mapping: Callable[[Any], Any] | None
    strict: bool
    join: Joiner | None = None
    shelf: TrajectoryStore = field(default_factory=TrajectoryStore)
    judges: dict[str, Identity] = field(default_factory=dict)  # those that records describe

    def read(self, log: Log, options: Options) -> tuple[list[Record], list[Record]]:
        """The rows of a log, and its problems."""
        label, rows, left_out, first = log.source.label, [], 0, None
        bad: list[tuple[str, Exception]] = []
        bare: list[Record] = []
        for where, raw in log.records:
            first = first or (list(raw) if isinstance(raw, dict) else None)
            try:
                records = self._mapped(raw)
                rows += [self._row(one, options, log.name, bare, where) | {"source": label} for one in records]
                left_out += not records
            except (BadRecord, RecursionError) as error:
                if self.strict:
                    raise LhcError(str(error), file=label, field=where, remedy="Fix it, or drop strict=.") from None
                bad.append((where, type(error)(str(error))))  # without its traceback, which holds the record
            except LhcError as error:
                raise LhcError(error.problem, file=label, field=where, remedy=error.remedy) from None
        if not rows and not left_out and all(isinstance(error, _NotAnEpisode) for _, error in bad):
            has = f" (its fields: {', '.join(map(str, first[:20]))})" if first else ""
            remedy = "Name the outcome, like columns={'success': 'solved_ok'}, or give a mapping function."
            raise OtherKind(f"holds no episode{has}", file=label, remedy=remedy if bad else "Check the path.")
        telling = [
            name for ours in ("task", "episode", "messages") for name in fields.named(ours, map(str, first or ()))
        ]
        if log.folder and bad and first and not (telling or options.columns or options.mapped):  # a file of means
            raise OtherKind(f"has no task ids, and {bad[0][1]}", file=label, remedy="Name the file, not its folder.")
        for total in (bare[index] for index in total_rows(bare)):
            problem = f"{total['task']!r} is a total of the other records"
            raise LhcError(problem, file=label, field=total["where"], remedy="Delete it.")
        _refuse_bias(bad, len(rows), label)
        if order := {name: n for n, name in enumerate(log.arms)}:  # our own runs store episodes as they end
            rows.sort(key=lambda row: (order.get(row["arm"], len(order)), row["task"] or "", row["trial"] or 0))
        if left_out:
            options.notes.append(f"{label}: the mapping function left out {left_out:,} records.")
        if options.arm is not None and rows and all(row["arm"] != fields.text(options.arm, "arm") for row in rows):
            raise LhcError("has no effect: every record names its arm", file=label, field="arm", remedy="Remove it.")
        return rows, [{"source": label, "where": where, "problem": str(error)} for where, error in bad]

    def _mapped(self, raw: Any) -> list[Any]:
        if isinstance(raw, BadRecord):
            raise raw
        if not self.mapping:
            return [raw]
        try:
            made = self.mapping(raw)
            records = list(made) if isinstance(made, list | tuple | Iterator) else [made]
            return [record for record in fields.plain_value(records) if record is not None]
        except Exception as error:
            raise BadRecord(f"made the mapping function raise {type(error).__name__}: {error}") from None

    def _row(self, raw: Any, options: Options, fallback: str, bare: list[Record], where: str) -> Record:
        """`bare` gathers the scores of records without messages, as they were before any threshold."""
        if not isinstance(raw, dict):
            raise BadRecord(f"is {type(raw).__name__}, not an object")
        for known in FORMATS:
            try:
                raw = known.convert(raw) if known.convert and fields.RAW not in raw else raw
            except BadRecord:
                raise
            except fields.MISSHAPEN as error:
                raise BadRecord(f"is not as {known.name} writes it ({type(error).__name__}: {error})") from None
        record = self.rename(raw)
        if fields.RAW in raw and "task" in options.columns:  # the user's ids say which tasks are the same
            record.pop("task_hash", None)
        if "judge_settings" in raw and ("success" in options.columns or (self.join and self.join.has_outcomes)):
            record = {key: value for key, value in record.items() if key not in _OF_THE_SCORER}  # no longer its verdict
        arm = fields.text(record.get("arm"), "arm") or options.arm
        record["arm"] = arm or fields.text(record.get("model"), "model") or fallback
        if self.join:
            record = self.join(record)
        if not record.get("messages") and isinstance(said := record.get("success"), int | float) and abs(said) < 1e15:
            bare.append({"where": where, "arm": record["arm"], "task": str(record.get("task")), "success": float(said)})
        row, trajectory = read_row(record, options.threshold), read_trajectory(record)
        if trajectory:
            counts, calls = read_calls(trajectory)
            row |= {**counts, STORED: (calls, self.shelf.put(trajectory))}
            row |= spent(record) if row["prompt_tokens"] is None and row["completion_tokens"] is None else {}
        elif "success" not in record and row["status"] != "error":
            raise _NotAnEpisode("has neither an outcome nor messages")
        elif row["status"] == "unscored" and "task" in record and row["task"] is None and row["episode"] is None:
            raise BadRecord("has no task and no outcome, like a total or a remark")
        if isinstance(identity := record.get("judge_settings"), dict) and row.get("judge"):
            self.judges[row["judge"]] = identity
        return {fields.encodable(k): fields.encodable(v) for k, v in row.items()} | settings.recorded(record)


def _refuse_bias(bad: list[tuple[str, Exception]], read: int, label: str) -> None:
    """A stray record may be skipped. To skip a kind of record, or most of them, would bias every rate."""
    limits = [
        (
            fields.OddScore,
            read / 1000,
            "records have such a score",
            "Give threshold=, the least score that is a success.",
        ),
        (
            fields.OddWord,
            max(1, read / 1000),
            "records have such an outcome",
            "Write true, false or error, or give mapping=.",
        ),
        (Exception, read, f"of {len(bad) + read:,} records cannot be read", "Fix them, or give columns= or mapping=."),
    ]
    for kind, most, what, remedy in limits:
        if len(found := [pair for pair in bad if isinstance(pair[1], kind)]) > most:
            problem = f"{found[0][1]}; {len(found):,} {what}"
            raise LhcError(problem, file=label, field=found[0][0], remedy=remedy)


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
    row.pop("first_own_step", None)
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
    error = text_of(fields.error_text(record.get("error"))) or None
    status = (fields.text(record.get("status"), "status") or "").lower()
    if fields.failed(status, said := record.get("success"), error):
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
        logged_mistakes=_events(record, "logged_mistakes"),
        expected=text_of(record.get("expected")) or None,
        first_own_step=step if isinstance(step := record.get("first_own_step"), int) and step > 0 else 1,
        **read_evidence(record),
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
