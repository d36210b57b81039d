"""A table of scores from any harness: a row per arm, task and trial."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

from lhc_core._util.hashing import digest
from lhc_core._util.workspace import shown
from lhc_core.importers.assembly import STATUSES, Alert, runs_from_rows
from lhc_core.importers.delimited import Table, read_table
from lhc_core.store.attempts import UNRECORDED, UNRECORDED_JUDGE
from lhc_core.store.jsonl import Record
from lhc_core.store.run import CELL, Identity, Run

COLUMNS = {
    "arm": ("model", "model_name", "model_slug", "system", "agent", "variant"),
    "task": ("task_id", "task_name", "item", "item_id", "sample_id", "question_id", "doc_id"),
    "score": ("reward", "accuracy", "acc", "correct", "success", "passed"),
    "trial": ("epoch", "repeat", "rep", "run", "attempt", "seed"),
    "gap": ("gap_mode",),
    "category": (),
    "correctness": (),
    "meta_awareness": (),
    "response": (),
    "judge": ("judge_model",),
    "status": (),
}


def read_scores(path: Path) -> list[Run]:
    found = read_table(path, columns=COLUMNS, required=("arm", "task", "score"))
    size = len(found.rows)
    values: dict[str, list[Any]] = {
        "arm": found.names("arm"),
        "task": found.names("task"),
        "gap": found.names("gap") if "gap" in found.columns else [UNRECORDED] * size,
        "trial": _trials(found) if "trial" in found.columns else [1] * size,
        "category": [row.get("category") or UNRECORDED for row in found.rows],
        "response": [row.get("response") for row in found.rows],
        "judge": _judges(found),
        "score": found.numbers("score"),
        "correctness": _bits(found, "correctness"),
        "meta_awareness": _bits(found, "meta_awareness"),
    }
    rows = [dict(zip(values, row, strict=True), reason=None) for row in zip(*values.values(), strict=True)]
    _refuse_duplicates(found, rows)
    # The id follows the content, so a copy of the table, in any order or dialect, is known for one.
    content = digest(sorted(map(digest, rows)))
    for row, cells in zip(rows, found.rows, strict=True):
        row["id"] = digest([content, *(row[key] for key in CELL)])[:20]
        stated = cells.get("status", "").lower()
        row["status"] = "ok" if row["score"] is not None else stated if stated in STATUSES[1:] else "unscored"
    return runs_from_rows(
        rows,
        kind="table",
        path=path,
        files=[path],
        arms=_identities(found, values["arm"]),
        judges={name: {} if name == UNRECORDED_JUDGE else {"model": name} for name in values["judge"]},
        prompts={},
        notes=[*_near_twins(path, rows), *_scored_failures(found, rows)],
    )


def _trials(found: Table) -> list[int]:
    """Whole numbers are kept (moved up by one if they start at 0); other labels are numbered as they come."""
    labels = found.names("trial")
    if all(re.fullmatch(r"[0-9]{1,9}([.,]0+)?", label) for label in labels):
        numbers = [int(re.split(r"[.,]", label)[0]) for label in labels]
        return numbers if min(numbers) else [number + 1 for number in numbers]
    order = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}
    return [order[label] for label in labels]


def _bits(found: Table, column: str) -> list[float | None]:
    values = found.numbers(column)
    for index, value in enumerate(values):
        if value is not None and not 0 <= value <= 1:
            raise found.error(index, column, f"{value:g} is not between 0 and 1", "Correct it, or rename the column.")
    return values


def _judges(found: Table) -> list[str]:
    names = [row.get("judge") for row in found.rows]
    scored = found.numbers("score")
    # A row that nobody scored names no judge: it stays with the rest of its arm.
    usual = {row["arm"]: name for row, name in zip(found.rows, names, strict=True) if name}
    return [
        name or (usual.get(row["arm"]) if score is None else None) or UNRECORDED_JUDGE
        for row, name, score in zip(found.rows, names, scored, strict=True)
    ]


def _refuse_duplicates(found: Table, rows: list[Record]) -> None:
    seen: dict[tuple[object, ...], int] = {}
    for index, row in enumerate(rows):
        if (first := seen.setdefault(tuple(row[key] for key in CELL), index)) != index:
            keys = [key for key in CELL if key in found.columns]
            remedy = "Delete one" if "trial" in keys else "Add a trial column if these are repeats, or delete one"
            if differing := [name for name in found.extra if found.rows[index][name] != found.rows[first][name]]:
                remedy += f". They differ in {', '.join(differing)}, which may need renaming to arm, gap or trial"
            cell = ", ".join(f"{key} {found.rows[index][key]!r}" for key in keys)
            raise found.error(index, "task", f"repeats line {found.lines[first]} ({cell})", f"{remedy}.")


def _identities(found: Table, arms: list[str]) -> dict[str, Identity]:
    """A `model` column beside the arm's says which model an arm is."""
    models: dict[str, str] = {}
    for index, (arm, row) in enumerate(zip(arms, found.rows, strict=True)):
        if (model := row.get("model")) and models.setdefault(arm, model) != model:
            problem = f"arm {arm!r} is {model!r} here and {models[arm]!r} above"
            raise found.error(index, "model", problem, "Give each model an arm name of its own.")
    return {arm: {"model": models[arm]} if arm in models else {} for arm in dict.fromkeys(arms)}


def _near_twins(path: Path, rows: list[Record]) -> list[str]:
    notes: list[str] = []
    for column in ("arm", "task", "gap", "category"):
        spellings = defaultdict(list)
        for name in dict.fromkeys(row[column] for row in rows):
            spellings[" ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())].append(name)
        if twins := next((names for names in spellings.values() if len(names) > 1), None):
            listed = " and ".join(map(repr, twins))
            notes.append(Alert(f"{shown(path)}: the {column} names {listed} look like one name, and are kept apart."))
    return notes


def _scored_failures(found: Table, rows: list[Record]) -> list[str]:
    """Other harnesses often write 0 for a request that failed. The number is kept, and the user is told."""
    lines = [
        line
        for line, cells, row in zip(found.lines, found.rows, rows, strict=True)
        if row["status"] == "ok" and cells.get("status", "").lower() in STATUSES[1:]
    ]
    text = "have a score although their status says that they were not scored. Blank the score to leave them out."
    return [Alert(f"{shown(found.path)}: {len(lines)} rows, from line {lines[0]}, {text}")] if lines else []
