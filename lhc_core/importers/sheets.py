"""Workbooks and Parquet files as the CSV that they would be saved as, so that every table is read by the same rules."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from lhc_core._util.errors import LhcError
from lhc_core.importers.files import SUMMARY, Alert, File, OtherKind
from lhc_core.store.jsonl import Record

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
T = TypeVar("T")
MAX_CELLS = 20_000_000
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')  # down one column


def each(file: File, read: Callable[[str, str], T], notes: list[str]) -> dict[str, T]:
    """By sheet, what `read` makes of each table's text and label. A sheet of something else is passed over."""
    if file.suffix not in WORKBOOKS:
        text = _csv(file, _with_header(parquet_rows(file))) if file.suffix in PARQUET else file.text()
        return {"": read(text, file.label)}
    with _reading(file, "a workbook"):
        texts = {name: text for name, text in _sheets(file) if text.strip(',"\n')}
    found, errors = {}, {}
    for name, text in texts.items():
        try:
            if len(texts) > 1 and SUMMARY.search(name):
                raise OtherKind("is named like a summary", file=f"{file.label}, sheet {name}", remedy="Rename it.")
            found[name] = read(text, f"{file.label}, sheet {name}" if len(texts) > 1 else file.label)
        except OtherKind as error:
            errors[name] = error
    if not found:
        raise next(iter(errors.values()), OtherKind("is empty", file=file.label, remedy="Check the path."))
    notes += [Alert(f"{error.file} was passed over: it {error.problem}.") for error in errors.values()]
    return found


@contextmanager
def _reading(file: File, kind: str) -> Iterator[None]:
    try:
        yield
    except (LhcError, MemoryError):
        raise
    except Exception as error:  # each library has many error types of its own
        problem = f"cannot be read as {kind} ({type(error).__name__}: {str(error)[:200]})"
        raise LhcError(problem, file=file.label, remedy="Save it again, with no password, or as CSV.") from None


def _csv(file: File, rows: Iterable[Iterable[Any]]) -> str:
    text, cells = io.StringIO(), 0
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(written := [_cell(value) for value in row])
        if (cells := cells + 1 + len(written)) > MAX_CELLS:
            raise LhcError(f"has more than {MAX_CELLS:,} cells", file=file.label, remedy="Split it, or save it as CSV.")
        if text.tell() > file.limit:
            raise file.too_large()
    return text.getvalue()


def _cell(value: Any) -> str:
    """A column of whole numbers that has a gap is stored as floats, and 7.0 is still the task 7."""
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else "[bytes]" if isinstance(value, bytes) else str(value)


def _sheets(file: File) -> Iterator[tuple[str, str]]:
    import openpyxl

    data = file.archive()
    with zipfile.ZipFile(data) as archive, warnings.catch_warnings(action="ignore"):  # of styles, which we do not read
        for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some writers state them wrongly
                merged = _MERGED.findall(archive.read(sheet._worksheet_path))
                spans = {
                    (openpyxl.utils.column_index_from_string(c.decode()) - 1, int(a)): int(b) for c, a, b in merged
                }
                yield sheet.title, _csv(file, _unmerged(sheet.iter_rows(values_only=True), spans))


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


def parquet_rows(file: File) -> Iterator[Record]:
    import pyarrow.parquet

    with _reading(file, "Parquet"):
        table = pyarrow.parquet.ParquetFile(file.path)
        groups = [table.metadata.row_group(n) for n in range(table.num_row_groups)]
        largest = max((group.total_byte_size for group in groups), default=0)
        if sum(group.total_byte_size for group in groups) > file.limit:
            raise file.too_large()
        if sum(g.column(n).num_values for g in groups for n in range(g.num_columns)) > max(MAX_CELLS, file.size):
            raise LhcError(f"has more than {MAX_CELLS:,} cells", file=file.label, remedy="Split it.")
        size = 0  # a value that is stored once may stand in every row
        for batch in table.iter_batches(max(1, min(4096, file.limit // (largest + 1)))):
            if (size := size + batch.nbytes) > file.limit:
                raise file.too_large()
            yield from batch.to_pylist()


def _with_header(rows: Iterator[Record]) -> Iterator[Iterable[Any]]:
    for number, row in enumerate(rows):
        yield from [row] if number == 0 else []
        yield row.values()
