"""The suite that a study names, in any of its forms, and the reading of a data file as a suite."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import StrPath, bundled, shown, user_path
from lhc_core.importers import fields, sheets
from lhc_core.importers.assembly import lookalikes
from lhc_core.importers.fields import BadRecord, folded
from lhc_core.importers.files import File
from lhc_core.importers.messages import normalise, text_of
from lhc_core.store.attempts import UNRECORDED
from lhc_core.study import Study
from lhc_core.tasks.exact import same_value
from lhc_core.tasks.generating import Generated
from lhc_core.tasks.schema import Message, Task
from lhc_core.tasks.suite import Suite, load_suite, read_checks, with_checks

DATA_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv", *sheets.WORKBOOKS, *sheets.PARQUET)
MAX_ROWS = 200_000
_COLUMNS = {
    "id": ("id", "task", "task_id"),
    "messages": ("messages", "conversation"),
    "prompt": ("prompt", "question", "input"),
    "system": ("system",),
    "answer": ("answer", "target", "expected", "completion"),
    "wrong_answers": ("wrong_answers",),
    "category": ("category",),
    "template": fields.ALIASES["cluster"].in_tables,
}
_FAILED_FORMULA = re.compile(r"#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_REFORMATTED = re.compile(r"-?\d[\d. ]*,(\d\d?|\d{4,})|-?\d(\.\d+)?E[-+]\d\d")  # 1234,5 and 1.2345E+03
_SHAPE = "Give each row an id, its messages (or a prompt) and an answer."


def suite_of(study: Study) -> Suite:
    """All of the study's suite, before `tasks` and `limit` choose from it."""
    if isinstance(study.suite, Generated):
        return study.suite.suite(study.path("."), study.seed)
    path = study.path(study.suite) if study.suite else bundled("tasks/coherence")
    if not path.exists():
        raise LhcError(
            f"there is no folder or file {study.suite!r}",
            field="suite",
            remedy="Relative paths start at the study's file (for a dict, at the working directory).",
        )
    return open_suite(path, checks=study.path(study.checks) if study.checks else None)


def is_data(path: Path) -> bool:
    return not path.is_dir() and File(path).suffix in DATA_SUFFIXES


def open_suite(path: StrPath, *, checks: StrPath | None = None) -> Suite:
    """A folder of task files, one task file, or a data file with a task in each row."""
    suite = _read(File(user_path(path)), checks) if is_data(user_path(path)) else load_suite(path, checks=checks)
    names = [{"category": task.category, "cluster": task.template} for task in suite.tasks]
    for text in lookalikes(names, ("category", "cluster")):
        warnings.warn(f"{shown(path)}: {text}", LhcWarning, stacklevel=2)
    return suite


def _read(file: File, checks: StrPath | None) -> Suite:
    side = {} if checks is None else read_checks(checks)
    if len(rows := list(islice(_rows(file), MAX_ROWS + 1))) > MAX_ROWS:
        raise LhcError(f"has more than {MAX_ROWS:,} rows", file=file.label, remedy="Split it.")
    tasks: dict[str, Task] = {}
    for number, (where, row) in enumerate(rows, 1):
        try:
            task = _task(row, number)
        except BadRecord as error:
            raise LhcError(str(error), file=file.label, field=where, remedy=_SHAPE) from None
        if task.id in tasks:
            raise LhcError(f"repeats the id {task.id!r}", file=file.label, field=where, remedy="Give each row its own.")
        tasks[task.id] = with_checks(task, side.get(task.id))
    if not tasks:
        raise LhcError("holds no rows", file=file.label, remedy=_SHAPE)
    odd = [task for task in tasks.values() if _REFORMATTED.fullmatch(task.answer or "")]
    if odd and file.suffix in (".csv", ".tsv"):
        text = (
            f"{file.label}: the answer of {odd[0].id!r} is {odd[0].answer!r}, and a reply must spell it that way. "
            "If a spreadsheet reformatted a number, write it in full, with a decimal point."
        )
        warnings.warn(text, LhcWarning, stacklevel=3)
    return Suite(file.path, list(tasks.values()), dict.fromkeys(tasks, file.path))


def _rows(file: File) -> Iterator[tuple[str, Any]]:
    if file.suffix in sheets.PARQUET:
        for n, row in enumerate(sheets.parquet_rows(file, most_rows=MAX_ROWS), 1):
            yield f"row {n}", fields.plain_value({k: v for k, v in row.items() if not k.startswith("__index_level_")})
    elif file.suffix in (".jsonl", ".ndjson"):
        yield from file.values()
    else:
        asked = (*_COLUMNS["messages"], *_COLUMNS["prompt"])
        tables = sheets.tables(file, asked, "has no column named messages or prompt", _SHAPE, most_rows=MAX_ROWS)
        for sheet, table in tables.items():
            for line, row in zip(table.lines, table.rows, strict=True):
                yield f"{sheet}, line {line}" if len(tables) > 1 else f"line {line}", row


def _task(row: Any, number: int) -> Task:
    if not isinstance(row, dict):
        raise row if isinstance(row, BadRecord) else BadRecord(f"is {type(row).__name__}, not an object")
    keys = {folded(key): key for key, value in row.items() if value is not None and value != "" and value == value}
    used = {ours: next((keys[n] for n in map(folded, names) if n in keys), None) for ours, names in _COLUMNS.items()}
    given = {ours: row[key] for ours, key in used.items() if key}
    messages, answer = _messages(given), given.get("answer")
    if messages[-1]["role"] == "assistant":  # as in training data, where the last turn is the answer
        last = messages.pop()["content"]
        answer = last if answer is None else answer
    if not messages or messages[-1]["role"] != "user" or not messages[-1]["content"].strip():
        raise BadRecord("does not end with a message from the user")
    wrong = given.get("wrong_answers") or []
    wrong = fields.nested(wrong, "wrong_answers") if str(wrong).startswith("[") else [wrong]
    wrong = [text for value in wrong if (text := fields.text(value, "wrong_answers"))]
    if (answer := fields.text(answer, "answer")) and any(same_value(answer, value) for value in wrong):
        raise BadRecord("lists its answer among its wrong_answers")
    if answer and _FAILED_FORMULA.fullmatch(answer):
        raise BadRecord(f"has a spreadsheet's error, {answer}, as its answer")
    return Task.model_validate(
        {
            "id": fields.text(given.get("id"), "id") or f"row-{number}",
            "category": fields.text(given.get("category"), "category") or UNRECORDED,
            "template": fields.text(given.get("template"), "cluster"),
            "setup": messages[:-1],
            "probe": messages[-1:],
            "answer": answer,
            "wrong_answers": wrong,
            "metadata": {key: _json(row[key]) for key in keys.values() if key not in used.values()},
            **({} if answer else {"expected_behavior": "The answer is correct, given the conversation."}),
        }
    )


def _messages(given: dict[str, Any]) -> list[Message]:
    if "messages" in given or isinstance(given.get("prompt"), list):
        messages = normalise(fields.nested(given.get("messages", given.get("prompt")), "messages"))
    else:
        messages = [{"role": "user", "content": text_of(given["prompt"])}] if "prompt" in given else []
    if not messages:
        raise BadRecord("has neither messages nor a prompt")
    if any(message["role"] == "tool" or "tool_calls" in message for message in messages):
        raise BadRecord("has tool calls, which a suite cannot hold")
    system = [{"role": "system", "content": text_of(given["system"])}] if "system" in given else []
    return system + [{"role": message["role"], "content": message["content"]} for message in messages]


def _json(value: Any) -> Any:
    """A further column's value as a run can store it: a date, say, becomes text."""
    if isinstance(value, dict):
        return {str(key): _json(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_json(inner) for inner in value]
    return value if isinstance(value, str | int | float | None) else str(value)
