"""A table from any harness (CSV, TSV, a workbook's sheet or Parquet): a row per arm, task and trial."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import shown
from lhc_core.importers import settings, sheets, wide
from lhc_core.importers.assembly import AMOUNTS, assign_clusters, lookalikes, name_lengths, runs_from_rows
from lhc_core.importers.columns import (
    Places,
    absent_columns,
    ambiguous,
    is_key,
    places_in,
    values_in,
    with_tasks,
)
from lhc_core.importers.delimited import Header, Table, find_header, headers, read_table
from lhc_core.importers.fields import ALIASES, NAMES, BadRecord, folded, named
from lhc_core.importers.files import Alert, File, Format, Options, OtherKind, Records
from lhc_core.importers.totals import total_rows
from lhc_core.store.attempts import MISSING_SCORES, UNRECORDED, UNRECORDED_JUDGE
from lhc_core.store.jsonl import Record
from lhc_core.store.run import CELL, Identity, Run

_NUMBERS = ("success", "minutes", "gds", "steps", "h_star", "level", "tool_calls", "prompt_tokens", "completion_tokens")
_TEXTS = ("gap", "category", "judge", "response", "cluster")


def records(file: File, options: Options) -> Records:
    """Each row with its line. Where several sheets hold results, a sheet is the arm of the rows that name none."""
    if file.suffix in sheets.PARQUET and (options.mapped or sheets.is_nested(file)):
        yield from ((f"row {n}", row) for n, row in enumerate(sheets.parquet_rows(file), 1))
        return
    tables = sheets.each(file, lambda text, label: _table(text, label, file, options), options.notes)
    for sheet, table in tables.items():
        rows = table.rows if options.mapped else (_typed if options.joined else _episodes)(table, options)
        broken = [(line, BadRecord(problem)) for line, problem in table.broken.items()]
        nameless = len(tables) > 1 and not named("arm", table.columns) and "arm" not in options.columns
        for line, row in sorted([*zip(table.lines, rows, strict=True), *broken], key=lambda pair: pair[0]):
            where = f"{sheet}, line {line}" if len(tables) > 1 else f"line {line}"
            yield where, {"model": sheet, **row} if nameless and isinstance(row, dict) else row


def is_scored_as_table(columns: Sequence[str], options: Options) -> bool:
    """Whether the outcome has a name, such as correctness, that only a table gives it."""
    usual = {folded(name) for name in (*NAMES["success"], *NAMES["messages"])} & set(map(folded, columns))
    asked = options.mapped or options.joined or options.columns.keys() & {"success", "messages"}
    return not usual and not asked and bool(named("success", columns))


def in_memory(columns: list[str], rows: sheets.Rows, label: str, options: Options) -> Records:
    """A DataFrame's rows, read as its CSV would be."""
    table = with_tasks(read_table(sheets.as_csv([columns, *rows]), Header(1, ",", columns), label), options)
    return ((f"row {n}", row) for n, row in enumerate(_episodes(table, options), 1))


def _wide(text: str, label: str, file: File, options: Options) -> Table | None:
    """Beside other files, a table of this shape is usually their summary."""
    asked = options.mapped or options.joined or options.columns.keys() - {"task"}
    return None if asked or not file.alone else wide.melted(text, label, options.columns.get("task"), options.notes)


def _table(text: str, label: str, file: File, options: Options) -> Table:
    """The user's mapping function gets the cells as they are written."""
    if table := _wide(text, label, file, options):
        return table
    names = {folded(name) for names in (*NAMES.values(), options.columns.values()) for name in names}

    def known(cells: list[str]) -> bool:
        return options.mapped or any(folded(cell) in names or named("success", [cell]) for cell in cells)

    def several(cells: list[str]) -> bool:
        return sum(bool(folded(cell)) for cell in cells) > 1

    alone = [] if find_header(text, several) else [known]
    header = find_header(
        text, lambda cells: not absent_columns(cells), lambda cells: several(cells) and known(cells), *alone
    )
    if header is None and text.strip():
        problem = f"is not JSON, nor a table with a column that we know (it starts {text.strip()[:100]!r})"
        remedy = "Name its columns, like columns={'task': 'ticket', 'success': 'solved_ok'}."
        raise OtherKind(problem, file=label, remedy=remedy)
    if header is None:
        raise OtherKind("is empty", file=label, remedy="Check the path.")
    return with_tasks(read_table(text, header, label, strict=False), options)


def _meanings(options: Options) -> dict[str, str]:
    """By folded header, the field that the record reader will take it for."""
    meanings = {folded(name): field for field in _TEXTS for name in ALIASES[field].in_tables} | {
        "taskhash": "task_hash"
    }
    meanings |= {folded(name): field for field, names in NAMES.items() for name in names}
    return meanings | {folded(name): field for field, name in options.columns.items()}


def _typed(table: Table, options: Options) -> list[Any]:
    """The rows, with columns of numbers as numbers. A word among a field's numbers is its own row's fault."""
    meanings, numbers = _meanings(options), {}
    for column in table.columns:
        if meanings.get(folded(column)) in _NUMBERS:
            numbers[column] = table.numbers(column)
        elif folded(column) not in meanings:
            with suppress(LhcError):
                if not any(isinstance(value, str) for value in table.numbers(column)):
                    numbers[column] = table.numbers(column)
    return [row | {column: values[n] for column, values in numbers.items()} for n, row in enumerate(table.rows)]


def _episodes(table: Table, options: Options) -> list[Any]:
    """The rows, with `values_in` put where the record reader will look first."""
    rows, places, meanings = _typed(table, options), places_in(table, options), _meanings(options)
    doubtful = {field for field, column in places.items() if meanings.get(folded(column)) != field}
    for field in ("trial", "task"):  # or one episode would replace another
        if field in doubtful and "trial" in places and not is_key(table, places):
            del places[field]
    if "arm" in doubtful and (options.arm or (places["arm"] == "system" and "messages" in places)):
        del places["arm"]
    if "success" in doubtful:
        options.notes.append(f"success was read from {places['success']!r}.")
    if "correctness" in places and places.get("success") == "score" and options.threshold is None:
        places["success"], doubtful = places["correctness"], doubtful | {"success"}
    keys = {field: field if field in doubtful | {"gap"} else column for field, column in places.items()}
    unused = {column for column in table.columns if meanings.get(folded(column)) == "task" == places.get("task")}
    for index, values in enumerate(shared := values_in(table, places)):
        if places.get("score") == places.get("success"):  # it is the outcome, and `threshold` applies to it
            values = {field: value for field, value in values.items() if field != "score"}
        rows[index] = {column: value for column, value in rows[index].items() if column not in unused}
        rows[index] |= {keys.get(field, field): value for field, value in values.items()}
        rows[index] |= {"cost": rows[index][places["cost"]]} if "cost" in places else {}
    for index in total_rows(shared):
        rows[index] = BadRecord("is a total of the other rows")
    return rows


def _runs(files: Sequence[File]) -> list[Run]:
    """A table of scores as a run. A table that only `load_episodes` can read gives none."""
    (file,) = files
    notes: list[str] = []
    if file.suffix in sheets.PARQUET and sheets.is_nested(file):
        return []
    tables = sheets.each(file, lambda text, label: _score_table(text, label, file, notes), notes)
    return (
        [run for table in filter(None, tables.values()) for run in _run(table, file, notes)]
        if all(tables.values())
        else []
    )


def _score_table(text: str, label: str, file: File, notes: list[str]) -> Table | None:
    if header := find_header(text, lambda cells: not absent_columns(cells)):
        return with_tasks(read_table(text, header, label), Options())
    if find_header(text, lambda cells: absent_columns(cells) == ["arm"] or named("messages", cells)):
        return None
    if table := _wide(text, label, file, Options(notes=notes)):
        return table
    raise _no_header(text, label)


def _run(table: Table, file: File, said: list[str]) -> list[Run]:
    places = places_in(table, Options())
    _refuse_rivals(table, places)
    values = values_in(table, places)
    rows = _responses(table, places, values)
    if "gap_tokens" in places:
        _set_gap_tokens(table, places["gap_tokens"], rows)
        places.setdefault("gap", places["gap_tokens"])
    notes = list(said)
    stated = _settings(table, rows, notes)
    _refuse_duplicates(table, places, rows)
    for index in total_rows(values):
        raise table.error(index, "task", f"{rows[index]['task']!r} is a total of the other rows", "Delete the row.")
    # The id follows the content, so a copy of the table, in any order or dialect, is known for one.
    content = digest(sorted(map(digest, rows)))
    notes += [*lookalikes(rows, ("arm", "task", "gap", "category")), *_set_statuses(table, values, rows)]
    binary = all(row["success"] in (0, 1, None) or "status" in row for row in values)
    groups = [*named("cluster", table.columns), "base_task"]
    for row, shared, cells in zip(rows, values, table.rows, strict=True):
        row |= {column: cells.get(column) for column in groups}
        row["id"] = digest([content, *(row[key] for key in CELL)])[:20]
        if binary and "correctness" not in places and places["success"] != places["score"] and row["status"] == "ok":
            row["correctness"] = shared["success"]
    assign_clusters(rows, notes)
    _set_amounts(table, rows)
    return runs_from_rows(
        [row | {"cluster": row.get("cluster") or row["base_task"] or None} for row in rows],
        kind="table",
        path=file.path,
        files=[file.path],
        arms={arm: stated.get(arm, {}) | known for arm, known in _identities(table, places, rows).items()},
        judges={row["judge"]: {} if row["judge"] == UNRECORDED_JUDGE else {"model": row["judge"]} for row in rows},
        prompts={},
        notes=notes,
    )


def _set_gap_tokens(table: Table, column: str, rows: list[Record]) -> None:
    for index, (row, value) in enumerate(zip(rows, table.numbers(column), strict=True)):
        if value is not None and not (isinstance(value, float) and 0 <= value < 1e9 and value.is_integer()):
            raise table.error(index, "gap_tokens", f"{value!r} is not a length", "Write a whole number, such as 4000.")
        row["gap_tokens"] = None if value is None else int(value)
    name_lengths(rows)


def _set_amounts(table: Table, rows: list[Record]) -> None:
    """A column that holds something else, such as a level of "hard", is passed over like any unknown column."""
    for column in named("family", table.columns)[:1]:  # what a time horizon's interval is over
        for row, name in zip(rows, table.names(column), strict=True):
            row["family"] = name or None
    for field, kind in AMOUNTS.items():
        with suppress(LhcError):
            for column in named(field, table.columns)[:1]:
                for row, value in zip(rows, table.numbers(column), strict=True):
                    fits = isinstance(value, float) and 0 <= value < 1e9 and (kind == "float64" or value.is_integer())
                    row[field] = value if fits else None


def _settings(table: Table, rows: list[Record], notes: list[str]) -> dict[str, Identity]:
    """What columns such as `temperature` say of each arm. They may split it."""
    if settings.COLUMNS.keys().isdisjoint(table.columns):
        return {}
    stated = [row | settings.recorded(cells) for row, cells in zip(rows, _typed(table, Options()), strict=True)]
    settings.settle(stated, notes)
    for row, settled in zip(rows, stated, strict=True):
        row["arm"] = settled["arm"]
    return {row["arm"]: row[settings.ORIGIN][0] for row in stated if settings.ORIGIN in row}


def _no_header(text: str, label: str) -> OtherKind:
    lines = [header.cells for header in headers(text)]
    if not lines:
        return OtherKind("is empty", file=label, remedy="Give it the columns arm, task and score.")
    absent = absent_columns(cells := min(lines, key=lambda cells: (len(absent_columns(cells)), len(cells) == 1)))
    accepted = "; ".join(" or ".join(name for names in ALIASES[field] for name in names) for field in absent)
    return OtherKind(
        f"has no column for {' or '.join(absent)}; the nearest to a header is {repr(cells)[:200]}",
        file=label,
        remedy=f"Name a column {accepted}; or give a column of scores to each of two or more arms.",
    )


def _refuse_rivals(table: Table, places: Places) -> None:
    """Our own name wins over an alias. Two equally good aliases are refused, unless they name the same things."""
    for field in (field for field in (*CELL, "score") if folded(places.get(field, field)) != field):
        tier = next((names for names in ALIASES[field] if folded(places[field]) in map(folded, names)), ())
        rivals = [column for column in table.columns if folded(column) in map(folded, tier) and column != field]
        together = len({tuple(row[column] for column in rivals) for row in table.rows})
        alike = all(len({row[column] for row in table.rows}) == together for column in rivals)
        if len(rivals) > 1 and (field == "score" or not alike):
            raise ambiguous(table, field, rivals)


def _responses(table: Table, places: Places, values: list[Record]) -> list[Record]:
    """Where episodes would skip a row, a table of scores is refused."""
    bits = {name: table.numbers(places[name]) for name in ("correctness", "meta_awareness") if name in places}
    shift = any(row.get("trial") == 0 for row in values)
    texts = [{field: cells[places[field]] for field in _TEXTS if field in places} for cells in table.rows]
    # A row that nobody scored names no judge: it stays with the rest of its arm.
    usual = {row["arm"]: text["judge"] for row, text in zip(values, texts, strict=True) if text.get("judge")}
    rows = []
    for index, (given, text) in enumerate(zip(values, texts, strict=True)):
        for field in (field for field in CELL if given.get(field, 1) in ("", None)):
            remedy = "Fill it in on every row, and delete totals and notes below the table."
            raise table.error(index, field, "is blank", remedy)
        scores = {"correctness": None, "meta_awareness": None} | {name: column[index] for name, column in bits.items()}
        scores["score"] = None if "status" in given and isinstance(given["score"], str) else given["score"]
        for name, value in scores.items():
            if isinstance(value, str):
                remedy = "Write a plain number such as 0.5, or leave the cell blank if there is none."
                raise table.error(index, name, f"{value[:60]!r} is not a number", remedy)
            if name != "score" and value is not None and not 0 <= value <= 1:
                raise table.error(index, name, f"{value:g} is not between 0 and 1", "Correct it, or rename the column.")
        if places["score"] == places.get("correctness") and scores["score"] is not None:
            scores["score"] += scores["meta_awareness"] or 0  # no column has the two-point score
        judge = text.get("judge") or (usual.get(given["arm"]) if scores["score"] is None else None)
        rows.append(
            {
                "arm": given["arm"],
                "task": given["task"],
                "gap": given.get("gap", UNRECORDED),
                "trial": given.get("trial", 1) + shift,
                "category": text.get("category") or UNRECORDED,
                "response": text.get("response"),
                "judge": judge or UNRECORDED_JUDGE,
                "reason": None,
                **scores,
            }
        )
    return rows


def _set_statuses(table: Table, values: list[Record], rows: list[Record]) -> list[Alert]:
    """Other harnesses often write 0 for a request that failed. It is a missing score, and the user is told."""
    dropped = "their requests failed, so they count as missing scores."
    kept = "their status says that they were not scored. Blank the score to leave them out."
    lines: dict[str, list[int]] = defaultdict(list)
    for line, cells, given, row in zip(table.lines, table.rows, values, rows, strict=True):
        stated = given.get("status") or cells.get("status", "").lower()
        row["status"], row["error"] = stated if stated in MISSING_SCORES else "unscored", given.get("error") or None
        if row["score"] is not None:
            row["status"] = given.get("status", "ok")
            lines[dropped if stated == "error" else kept] += [line] if stated in MISSING_SCORES else []
    return [
        Alert(f"{shown(table.path)}: {len(found):,} rows, from line {found[0]}, have a score although {text}")
        for text, found in lines.items()
        if found
    ]


def _refuse_duplicates(table: Table, places: Places, rows: list[Record]) -> None:
    seen: dict[tuple[object, ...], int] = {}
    keys = [key for key in CELL if key in places]
    for index, row in enumerate(rows):
        if (first := seen.setdefault(tuple(row[key] for key in keys), index)) != index:
            remedy = "Delete one" if "trial" in keys else "Add a trial column if these are repeats, or delete one"
            used = [places.get(field) for field in rows[0]]
            if differing := [
                c for c in table.columns if c not in used and table.rows[index][c] != table.rows[first][c]
            ]:
                remedy += f". They differ in {', '.join(differing)}, which may need renaming to arm, gap or trial"
            cell = ", ".join(f"{key} {table.rows[index][places[key]]!r}" for key in keys)
            raise table.error(index, "task", f"repeats line {table.lines[first]} ({cell})", f"{remedy}.")


def _identities(table: Table, places: Places, rows: list[Record]) -> dict[str, Identity]:
    """A `model` column beside the arm's says which model an arm is."""
    models: dict[str, str] = {}
    for index, (row, cells) in enumerate(zip(rows, table.rows, strict=True)):
        model = cells.get("model") if places["arm"] != "model" else None
        if model and models.setdefault(row["arm"], model) != model:
            problem = f"arm {row['arm']!r} is {model!r} here and {models[row['arm']]!r} above"
            raise table.error(index, "model", problem, "Give each model an arm name of its own.")
    return {row["arm"]: {"model": models[row["arm"]]} if row["arm"] in models else {} for row in rows}


FORMAT = Format((".csv", ".tsv", ".tab", *sheets.WORKBOOKS, *sheets.PARQUET), lambda file: True, records, runs=_runs)
