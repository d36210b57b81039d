"""What the columns and rows of a table mean. A run and episodes are both made from this, so they agree."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.importers import fields
from lhc_core.importers.delimited import Table
from lhc_core.importers.fields import ALIASES, folded, named
from lhc_core.importers.files import Options
from lhc_core.store.jsonl import Record
from lhc_core.store.run import CELL

_REQUIRED = {"arm": "arm", "task": "task", "score": "success"}  # in a table of scores, and the field that finds each
_NO_REPLY = re.compile(r"(read|connect|request)?(timeout|timedout)(error)?|overloaded|(http)?(408|429|5\d\d)")

Places = dict[str, str]  # by field, its column


def absent_columns(cells: list[str]) -> list[str]:
    absent = [name for name, field in _REQUIRED.items() if not named(field, cells)]
    return [name for name in absent if name != "task" or not _numbered_questions(cells)]


def _numbered_questions(cells: list[str]) -> list[str]:
    """The columns of a number and of a question. Without a question, the number may only be the row's."""
    have = {folded(cell): cell for cell in cells}
    found = [[have[n] for n in names if n in have] for names in (("index", "idx", "id"), ("question", "prompt"))]
    return [own[0] for own in found] if all(found) and not named("task", cells) else []


def with_tasks(table: Table, options: Options) -> Table:
    """Where no column is named for the task: the question's number, or the sample's id within its benchmark."""
    if "task" in options.columns or options.mapped or options.joined:
        return table
    if pair := _numbered_questions(table.columns):
        rows = [row | {"task": row[pair[0]], "task_hash": digest(row[pair[1]])[:12]} for row in table.rows]
        rows = [{"response": row["prediction"], **row} if "prediction" in row else row for row in rows]
    elif named("task", table.columns) == ["task_name"] and {"id", "epoch"} <= set(table.columns):  # as Inspect exports
        rows = [{"category": row["task_name"], **row, "task": f"{row['task_name']}/{row['id']}"} for row in table.rows]
    else:
        return table
    return replace(table, rows=rows, columns=list(rows[0]))


def places_in(table: Table, options: Options) -> Places:
    """The user's choice, else the best name. A doubtful name is taken only if it tells the rows apart."""
    by_name = {folded(column): column for column in table.columns}
    chosen = {ours: by_name[folded(name)] for ours, name in options.columns.items() if folded(name) in by_name}
    free = [column for column in table.columns if column not in chosen.values()]
    places = {field: found[0] for field in ALIASES if field not in options.columns and (found := named(field, free))}
    places |= chosen
    if "task" in free and "task" not in chosen and is_key(table, places | {"task": "task"}):
        places["task"] = "task"  # otherwise, beside an id, it is the name of the benchmark
    if "success" in places and ("score" not in places or "success" in chosen):
        places["score"] = places["success"]
    for field in (field for field in (*CELL, "score", "success") if field in places):
        if len(twins := [cell for cell in table.header.cells if folded(cell) == folded(places[field])]) > 1:
            raise ambiguous(table, field, twins)
    return places


def is_key(table: Table, places: Places) -> bool:
    columns = [places[field] for field in CELL if field in places]
    return len({tuple(row[column] for column in columns) for row in table.rows}) == len(table.rows)


def values_in(table: Table, places: Places) -> list[Record]:
    """For each row, the fields that a response and an episode have in common, as far as the table has them."""
    values: dict[str, list[Any]] = {f: table.names(places[f]) for f in ("arm", "task", "gap") if f in places}
    if "trial" in places:
        values["trial"] = _trials(table.names(places["trial"]))
    if "score" in places:
        values["score"] = values["success"] = _outcomes(table, places["score"])
    if "success" in places and places["success"] != places["score"]:
        with suppress(LhcError):  # a run does not need it, and episodes read it again
            values["success"] = _outcomes(table, places["success"])
    # In an agent's table, a timeout may be the agent's own doing.
    requests = not {"messages", "steps"} & places.keys()
    rows = [{field: column[index] for field, column in values.items()} for index in range(len(table.rows))]
    for row, cells in zip(rows, table.rows, strict=True):
        status = cells[places["status"]] if "status" in places else ""
        unanswered = requests and _NO_REPLY.fullmatch(folded(status))
        if unanswered or fields.failed(status, row.get("success"), cells.get(places.get("error", ""))):
            row |= {"status": "error", "error": cells.get(places.get("error", "")) or status}
    return rows


def _trials(labels: list[str]) -> list[int | None]:
    """Whole numbers are kept; other labels are numbered as they come."""
    given = dict.fromkeys(filter(None, labels))
    if all(re.fullmatch(r"[0-9]{1,9}([.,]0+)?", label) or fields.is_blank(label) for label in given):
        numbers = {label: int(re.split(r"[.,]", label)[0]) for label in given if not fields.is_blank(label)}
    else:
        numbers = {label: number for number, label in enumerate(given, 1)}
    return [numbers.get(label) for label in labels]


def _outcomes(table: Table, column: str) -> list[Any]:
    values = [_unwrapped(value) for value in table.numbers(column)]
    words = {value for value in values if isinstance(value, str)}
    grades = fields.GRADES if words <= fields.GRADES.keys() and words & {"C", "I"} else {}
    return [grades.get(value, value) if (said := fields.truth(value)) is None else float(said) for value in values]


def _unwrapped(value: Any) -> Any:
    """A score may be kept whole, as the JSON of its value and its explanation."""
    with suppress(RecursionError, *fields.MISSHAPEN):
        if value.startswith("{") and isinstance(inner := json.loads(value)["value"], str | int | float):
            return inner if isinstance(inner, str) else float(inner)
    return value


def ambiguous(table: Table, field: str, columns: list[str]) -> LhcError:
    problem = f"{' and '.join(map(repr, columns))} could each be the {field} column"
    remedy = f"Give the name {field!r} to the right one only."
    return LhcError(problem, file=table.path, field=f"line {table.header.line}", remedy=remedy)
