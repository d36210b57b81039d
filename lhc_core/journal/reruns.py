"""Run a notebook over many sets of parameters, or an entry once more."""

import os
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, LhcWarning, suggest
from lhc_core._util.files import read_text, read_yaml
from lhc_core._util.trust import TRUSTED, UNTRUSTED, Use, archive_of, reading, require
from lhc_core.importers import sheets
from lhc_core.importers.delimited import Table, as_number, find_header, read_table
from lhc_core.importers.fields import folded
from lhc_core.importers.files import File
from lhc_core.importers.totals import adds_up, named_like_total, named_total
from lhc_core.journal import evidence, execution, notebooks, parameters, summary
from lhc_core.journal.entry import Entry
from lhc_core.journal.execution import Outcome
from lhc_core.journal.figures import differences, plain
from lhc_core.store import entries
from lhc_core.store.entries import SOURCE, EntryRecord

MAX_SETS = 1000
_SPELT_NUMBER = re.compile(r"[,%−０-９]")  # in a way that Python does not read
# Any variable can hold a key, so a stranger's study gets only those that Python needs.
_HARMLESS = re.compile(
    r"PATH|HOME|XDG_STATE_HOME|TMPDIR|TZ|LANG|LC_\w+|PYTHON(PATH|HOME)|(DY)?LD_LIBRARY_PATH|\w+_NUM_THREADS"
)


def read_sets(path: Path, names: Collection[str], *, numeric: Collection[str] = ()) -> list[dict[str, Any]]:
    """Sets of parameters, from a YAML or JSON list of mappings, or from a table with a column for each name.

    The parameters in `numeric` may be numbers, which a table may write as a spreadsheet does: 0,05 or 5%.
    """
    known, remedy = {folded(name): name for name in names}, "Write a column for each parameter."
    if path.suffix.lower() in sheets.WORKBOOKS:
        tables = sheets.tables(File(path), names, "has no column named for a parameter", remedy, most_rows=MAX_SETS)
        sets = [values for table in tables.values() for values in _sets_in(table, known, numeric)]
    elif path.suffix.lower() in (".csv", ".tsv"):
        if not (header := find_header(text := read_text(path), lambda cells: known.keys() & map(folded, cells), any)):
            raise LhcError("is empty", file=path, remedy=remedy)
        sets = _sets_in(read_table(text, header, path, most_rows=MAX_SETS), known, numeric)
    else:
        sets = read_yaml(path)
    remedy = "Write a list with one mapping for each run, such as `- {runs: results/a, gap: current}`."
    if not isinstance(sets, list) or not 0 < len(sets) <= MAX_SETS:
        raise LhcError(f"is not a list of 1 to {MAX_SETS:,} sets of parameters", file=path, remedy=remedy)
    for number, values in enumerate(sets, 1):
        if not isinstance(values, dict):
            raise LhcError("is not a mapping of names to values", file=path, field=f"set {number}", remedy=remedy)
    try:
        return plain(sets)
    except TypeError as error:
        raise LhcError(str(error), file=path, remedy="Give text, numbers, lists and mappings.") from None


def _sets_in(table: Table, known: Mapping[str, str], numeric: Collection[str]) -> list[dict[str, Any]]:
    if twice := [name for key, name in known.items() if list(map(folded, table.header.cells)).count(key) > 1]:
        raise LhcError("has two columns", file=table.path, field=twice[0], remedy="Delete one.")
    numbers = {column: [as_number(row[column]) for row in table.rows] for column in table.columns}
    for index in (n for n in range(1, len(table.rows)) if _is_total(table, numbers, n)):
        remedy = "Delete the row. If it is a set of parameters, write the sets as a YAML list."
        raise LhcError("is a row of totals", file=table.path, field=f"line {table.lines[index]}", remedy=remedy)
    own = _parameter_columns(table.columns, known, Path(table.path))
    sets = [{own[column]: cell for column, cell in row.items() if cell and column in own} for row in table.rows]
    counts = [c for c in own if own[c] in numeric and not any(isinstance(value, str) for value in numbers[c])]
    cells = "\n".join(row[column] for row in table.rows for column in counts)
    if re.search(r",(?!\d{3}\b)", cells):  # beside a decimal comma, 1.200 is as doubtful as between semicolons
        table = replace(table, header=table.header._replace(delimiter=";"))
    if _SPELT_NUMBER.search(cells):
        for column in counts:
            for values, row, value in zip(sets, table.rows, table.numbers(column), strict=True):
                if value is not None and not (row[column].isascii() and row[column].isalnum()):
                    values[own[column]] = value
    return sets


def _parameter_columns(columns: Collection[str], known: Mapping[str, str], path: Path) -> dict[str, str]:
    """A column of the user's own is left out. One that may be a misspelt parameter would run the wrong thing."""
    own = {column: known[folded(column)] for column in columns if folded(column) in known}
    for column in (column for column in columns if column not in own):
        if not own or get_close_matches(folded(column), known, cutoff=0.7):
            remedy = f"Rename or delete the column. {suggest(column, known.values())}"
            raise LhcError("is not a parameter of the notebook", file=path, field=column, remedy=remedy)
        warnings.warn(f"{path.name}: left out the column {column!r}, which is no parameter.", LhcWarning, stacklevel=2)
    return own


def _is_total(table: Table, numbers: Mapping[str, list[Any]], index: int) -> bool:
    """Whether a row has nothing but a label such as "Total" and numbers, or nothing but the sums of the rows above."""
    cells = {column: cell for column, cell in table.rows[index].items() if cell}
    values = {column: numbers[column][: index + 1] for column in cells}
    labels = [cell for column, cell in cells.items() if not isinstance(values[column][-1], float)]
    sums = [
        adds_up(column[-1], [value for value in column[:-1] if isinstance(value, float)])
        for column in values.values()
        if isinstance(column[-1], float)
    ]
    if labels:
        summed = index > 1 and bool(sums) and all(sums) and named_like_total(labels[0]) and folded(labels[0]) != "all"
        return len(labels) == 1 and (named_total(labels[0]) or summed)
    blank = any(all(row[column] for row in table.rows[:index]) for column in table.columns if column not in cells)
    return 1 < index == len(table.rows) - 1 and blank and bool(sums) and all(sums)


def run_set(notebook: Path, values: Mapping[str, Any]) -> Outcome:
    """One run of a batch. A set that the notebook cannot take gets a failed entry, like any other failure."""
    try:
        known = notebooks.declared(notebooks.read(notebook))
        for name, value in values.items():
            if isinstance(value, float) and name in known and known[name].is_text:
                raise LhcError(f"is text, but was read as the number {value}", field=name, remedy="Put it in quotes.")
        parameters.interpret(values, known, notebook.stem)
    except LhcError as error:
        entry = Entry.create("notebook", notebook.stem, values)
        entry.record["error"] = entry.scrubber().diagnostic(str(error))
        entry.finish("failed")
        return Outcome(entry.folder, entry.record, [], [], None)
    return execution.run_notebook(notebook, values)


def write_summary(file: Path, sets: list[dict[str, Any]], outcomes: list[Outcome]) -> Entry:
    """The batch's own entry: a row for each set, with the parameters that vary."""
    names = dict.fromkeys(name for values in sets for name in values)
    varying = [name for name in names if any(values.get(name) != sets[0].get(name) for values in sets)]
    entry = Entry.create("batch", "batch", {})
    entry.uses(file.absolute(), may_change=True)
    rows = []
    for number, outcome in enumerate(outcomes, 1):
        entry.refer(f"set {number}", outcome.folder)
        record = outcome.record
        given = {**record["parameters"], "note": record["note"]}
        row = {"set": number, "entry": record["id"], "status": record["status"]}
        rows.append({**row, **{k: given.get(k) for k in varying if k not in row}, "result": summary.headline(record)})
    done = sum(outcome.record["status"] == "complete" for outcome in outcomes)
    entry.record["answer"], entry.record["details"] = f"{done} of {len(sets)} runs completed.", {"runs": rows}
    entry.finish("complete" if len(outcomes) == len(sets) else "interrupted")
    return entry


def repeat(folder: Path, overrides: Mapping[str, Any], *, stored: bool = False, trust: bool = False) -> Outcome:
    """Run an entry's notebook again with its parameters, on the files as they are now.

    An entry's own copy of the notebook is code from whoever wrote it, so that runs only when `stored` asks for it.
    In an unpacked archive, parameters and studies are a stranger's too, and they say what is read, what is imported
    and where keys are sent. So without `trust` the kernel gets no key, and `_util.trust` rules on the rest.
    """
    record = entries.read_entry(folder)
    if record["kind"] != "notebook":
        raise LhcError(
            f"is a {record['kind']}, not a notebook's run", file=entries.label(folder), remedy="Name another."
        )
    path = _notebook(folder, record, stored)
    known = notebooks.declared(notebook := notebooks.read(path))
    recorded = {name: value for name, value in record["parameters"].items() if name in known}
    defaults = notebooks.tried(notebook, path.stem) if notebooks.has_defaults(notebook) else {}
    values = {**defaults, "note": "", **recorded, **overrides}
    environment = dict(os.environ)
    if trust:
        environment[TRUSTED] = "1"
    elif archive_of(workspace.root()):
        environment = {name: value for name, value in environment.items() if _HARMLESS.fullmatch(name)}
        environment[UNTRUSTED] = "1"
        theirs = parameters.interpret({k: v for k, v in values.items() if k not in overrides}, known, path.stem)
        require(_reads(theirs), entries.label(folder))
    links = [("repeats", folder)]
    return execution.run_notebook(path, values, name=record["name"], refers_to=links, environment=environment)


def _reads(value: Any) -> list[Use]:
    if isinstance(value, dict | list):
        return [use for inner in (value.values() if isinstance(value, dict) else value) for use in _reads(inner)]
    is_path = isinstance(value, str) and parameters.could_be_path(value)
    return reading(evidence.absolute(value), workspace.root()) if is_path else []


def _notebook(folder: Path, record: EntryRecord, stored: bool) -> Path:
    root, name = workspace.root(), f"{Path(record['name']).name}.ipynb"
    candidates = [root / "notebooks" / name, workspace.bundled("notebooks") / name]
    original = (root / str(record["details"].get("notebook"))).resolve()
    if original.is_relative_to(root) and not archive_of(root):
        candidates.insert(0, original)
    if stored:
        candidates = [folder / SOURCE]
    for path in candidates:
        if path.is_file() and (stored or not path.is_relative_to(root / "journal")):
            return path
    if (folder / SOURCE).is_file():
        remedy = f"Read {entries.label(folder)}/{SOURCE}; if you trust that code, pass --stored to run it."
    else:
        remedy = "The entry has no copy of it. Put the notebook in notebooks/, and repeat without --stored."
    raise LhcError("is not here", file=f"{entries.label(folder)}/{SOURCE}" if stored else name, remedy=remedy)


def changes(before: Path, after: Path) -> dict[str, list[str]]:
    """What differs between two entries, by heading. The figures come first."""
    old, new = entries.read_entry(before), entries.read_entry(after)
    figures = [{figure["name"]: figure["result"] for figure in record["figures"]} for record in (old, new)]
    settings = [{**r["versions"], "git commit": r["git"] and r["git"]["commit"]} for r in (old, new)]
    code = list(_between(*settings))
    if (before / SOURCE).is_file() and _code(before) != _code(after):
        code.insert(0, "the notebook's code has changed")
    found = {
        "Figures": list(_between(*figures)),
        "Parameters": list(_between(old["parameters"], new["parameters"])),
        "Files": list(_files(old, new)),
        "Code": code,
    }
    return {heading: lines for heading, lines in found.items() if lines}


def _between(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for name in {**old, **new}:
        if name in old and name in new:
            yield from map(str, differences(old[name], new[name], name))
        else:
            yield f"{name} is {'new' if name in new else 'gone'}"


def _code(folder: Path) -> list[str]:
    cells = notebooks.read(folder / SOURCE).cells
    return [cell.source for cell in cells if cell.cell_type == "code" and not notebooks.holds_parameters(cell)]


def _files(old: EntryRecord, new: EntryRecord) -> Iterator[str]:
    was, now = ({f["path"]: f for item in record["evidence"] for f in item["files"]} for record in (old, new))
    for path in {**was, **now}:
        if path not in was or path not in now:
            yield f"{path} is {'new' if path in now else 'no longer used'}"
        elif was[path]["sha256"] != now[path]["sha256"]:
            yield f"{path} differs ({was[path]['bytes']:,} bytes then, {now[path]['bytes']:,} now)"
