"""Workbooks and Parquet files as the CSV that they would be saved as, so that every table is read by the same rules."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, count
from typing import Any, TypeVar

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core.importers.delimited import Table, find_header, read_table
from lhc_core.importers.fields import folded
from lhc_core.importers.files import SUMMARY, Alert, File, OtherKind
from lhc_core.store.jsonl import Record

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
T = TypeVar("T")
Rows = Iterable[Iterable[Any]]
MAX_CELLS = 20_000_000
MAX_ROWS = 500_000  # past that, a file may have as many rows as bytes
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')  # down one column


def each(file: File, read: Callable[[str, str], T], notes: list[str]) -> dict[str, T]:
    """By sheet, what `read` makes of each table's text and label. A sheet of something else is passed over."""
    if file.suffix not in WORKBOOKS:
        text = as_csv(_limited(file)(_with_header(parquet_rows(file)))) if file.suffix in PARQUET else file.text()
        return {"": read(text, file.label)}
    filled, found, errors = dict(texts(file)), {}, {}
    for name, text in filled.items():
        try:
            if len(filled) > 1 and SUMMARY.search(name):
                raise OtherKind("is named like a summary", file=f"{file.label}, sheet {name}", remedy="Rename it.")
            found[name] = read(text, f"{file.label}, sheet {name}" if len(filled) > 1 else file.label)
        except OtherKind as error:
            errors[name] = error
    if not found:
        raise next(iter(errors.values()), OtherKind("is empty", file=file.label, remedy="Check the path."))
    notes += [Alert(f"{error.file} was passed over: it {error.problem}.") for error in errors.values()]
    return found


def tables(file: File, names: Iterable[str], lacking: str, remedy: str, *, most_rows: int) -> dict[str, Table]:
    """By sheet, the tables that have a column with one of these names. `lacking` says that a table has none."""
    wanted, notes = set(map(folded, names)), list[str]()

    def read(text: str, label: str) -> Table:
        if not (header := find_header(text, lambda cells: wanted & set(map(folded, cells)))):
            raise OtherKind(lacking, file=label, remedy=remedy)
        return read_table(text, header, label, most_rows=most_rows)

    found = each(file, read, notes)
    for note in notes:
        warnings.warn(note, LhcWarning, stacklevel=2)
    return found


@contextmanager
def _reading(file: File, kind: str) -> Iterator[None]:
    try:
        yield
    except LhcError:
        raise
    except MemoryError:
        raise LhcError("does not fit in memory", file=file.label, remedy="Split it.") from None
    except Exception as error:  # each library has many error types of its own
        problem = f"cannot be read as {kind} ({type(error).__name__}: {str(error)[:200]})"
        raise LhcError(problem, file=file.label, remedy="Save it again, with no password, or as CSV.") from None


def _check_counts(file: File, rows: int, cells: int, most_rows: int | None = None) -> None:
    limits = {"rows": (rows, most_rows or max(MAX_ROWS, file.size)), "cells": (cells, max(MAX_CELLS, file.size))}
    for noun, (found, most) in limits.items():
        if found > most:
            remedy = "Split it." if most_rows else "Split it, or save it as CSV."
            raise LhcError(f"has more than {most:,} {noun}", file=file.label, remedy=remedy)


def _limited(file: File) -> Callable[[Rows], Rows]:
    """Counts over all of a file's sheets, and before a row is written: a text stored once may stand in every cell."""
    filled = cells = size = 0

    def counted(rows: Rows) -> Rows:
        nonlocal filled, cells, size
        for row in rows:
            written = [_cell(value) for value in row]
            _check_counts(file, filled := filled + any(written), cells := cells + 1 + len(written))
            if (size := size + sum(map(len, written))) > file.limit:
                raise file.too_large()
            yield written

    return counted


def as_csv(rows: Rows) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    """A column of whole numbers that has a gap is stored as floats, and 7.0 is still the task 7."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else "[bytes]" if isinstance(value, bytes) else str(value)


def texts(file: File) -> list[tuple[str, str]]:
    """The name and the CSV of each sheet of a workbook that holds something."""
    with _reading(file, "a workbook"):
        return [(name, text) for name, text in _sheets(file) if text.strip(',"\n')]


def _sheets(file: File) -> Iterator[tuple[str, str]]:
    import openpyxl

    data, counted = file.archive(), _limited(file)
    with zipfile.ZipFile(data) as archive, warnings.catch_warnings(action="ignore"):  # of styles, which we do not read
        for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some writers state them wrongly
                merged = _MERGED.findall(archive.read(sheet._worksheet_path))
                spans = {
                    (openpyxl.utils.column_index_from_string(c.decode()) - 1, int(a)): int(b) for c, a, b in merged
                }
                yield sheet.title, as_csv(counted(_unmerged(sheet.iter_rows(values_only=True), spans)))


def _unmerged(rows: Iterable[tuple[Any, ...]], spans: dict[tuple[int, int], int]) -> Iterator[list[Any]]:
    """A cell that was merged down a column, such as an arm's name, stands in each of its rows."""
    held: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(rows, 1):
        held |= {
            column: (value, spans[column, number]) for column, value in enumerate(row) if (column, number) in spans
        }
        yield [held[n][0] if n in held and number <= held[n][1] else value for n, value in enumerate(row)]


def is_nested(file: File) -> bool:
    """Whether a Parquet file holds lists or objects, such as messages. Its rows are then records, and not text."""
    import pyarrow.parquet

    with _reading(file, "Parquet"):
        return any(pyarrow.types.is_nested(kind) for kind in pyarrow.parquet.read_schema(file.path).types)


def parquet_rows(file: File, *, most_rows: int | None = None, without_tokens: bool = False) -> Iterator[Record]:
    """Its size is checked before any row is made. `without_tokens` is for a caller that streams it for its text."""
    import pyarrow.parquet

    with _reading(file, "Parquet"):
        table = pyarrow.parquet.ParquetFile(file.path)
        names = [field.name for field in table.schema_arrow if not (without_tokens and _is_numbers(field.type))]
        largest = _check_parquet(file, table, names, most_rows)
        index = (table.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        # An index that counts up, such as the ids 1 to 50, is stored as its bounds alone.
        ranges = {r["name"]: count(r["start"], r["step"]) for r in index if isinstance(r, dict) and r["name"]}
        size = 0
        for batch in table.iter_batches(max(1, min(1024, file.limit // (16 * largest + 1))), columns=names):
            if (size := size + batch.nbytes) > file.limit:
                raise file.too_large()
            for row in batch.to_pylist():
                yield {name: next(numbers) for name, numbers in ranges.items()} | row if ranges else row


def _is_numbers(kind: Any) -> bool:
    import pyarrow

    return kind.num_fields == 1 and pyarrow.types.is_primitive(kind.field(0).type) and hasattr(kind, "value_type")


def _check_parquet(file: File, table: Any, names: list[str], most_rows: int | None) -> int:
    """By its metadata, and then by its dictionaries, whose values may stand in every row.

    Values that are stored as changes to the one before cannot be sized so. This gives the most that one can hold.
    """
    import pyarrow.parquet

    groups = [table.metadata.row_group(n) for n in range(table.num_row_groups)]
    starts = tuple(f"{name}." for name in names)
    leaves = {n: leaf for n, leaf in enumerate(table.schema) if f"{leaf.path}.".startswith(starts)}
    chunks = [(at, group.column(n), leaf) for at, group in enumerate(groups) for n, leaf in leaves.items()]
    _check_counts(file, table.metadata.num_rows, sum(chunk.num_values for _, chunk, _ in chunks), most_rows)
    size = sum(max(chunk.total_uncompressed_size, chunk.num_values * (leaf.length or 0)) for _, chunk, leaf in chunks)
    coded = [
        (at, leaf.path)
        for at, chunk, leaf in chunks
        if leaf.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page and "DELTA" not in str(chunk.encodings)
    ]
    packed = pyarrow.parquet.ParquetFile(file.path, read_dictionary=[path for _, path in coded])
    batches = (batch for at, path in coded for batch in packed.iter_batches(row_groups=[at], columns=[path]))
    if any(total > file.limit for total in accumulate((_repeated(batch[0]) for batch in batches), initial=size)):
        raise file.too_large()
    return max((c.total_uncompressed_size for _, c, _ in chunks if "DELTA_BYTE_ARRAY" in c.encodings), default=0)


def _repeated(array: Any) -> int:
    """The bytes that a column's references to its dictionary stand for."""
    import pyarrow.compute as compute

    if hasattr(array, "dictionary"):
        return compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if hasattr(array, "field"):
        return sum(map(_repeated, array.flatten()))
    return _repeated(array.values) if hasattr(array, "values") else 0


def _with_header(rows: Iterator[Record]) -> Iterator[Iterable[Any]]:
    for number, row in enumerate(rows):
        yield from [row] if number == 0 else []
        yield row.values()
