"""Rows of a CSV file or a DataFrame, as records."""

import io
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.files import read_text
from lhc_core._util.workspace import shown
from lhc_core.importers.delimited import Table, read_table
from lhc_core.importers.episodes.fields import NAMES, folded
from lhc_core.importers.episodes.jsonfiles import BadRecord, opened

_NUMBERS = ("success", "minutes", "gds", "steps", "h_star", "level", "tool_calls", "prompt_tokens", "completion_tokens")


class NotEpisodes(LhcError):
    """The file is something else. In a folder it is passed over."""


def read_csv(path: Path, length: int, columns: Mapping[str, str], *, as_written: bool) -> Iterator[tuple[str, Any]]:
    """Each row with its line. Columns of numbers become numbers, unless the cells are wanted `as_written`."""
    skipped: list[tuple[int, Any]] = []
    try:
        with tempfile.TemporaryDirectory() as folder, opened(path, length) as data:
            (plain := Path(folder) / "table").write_bytes(data.read())
            known = _a_header(plain, columns, anything=as_written)
            table = read_table(
                plain, columns={known: ()}, required=[known], skip=lambda n, why: skipped.append((n, BadRecord(why)))
            )
        if not as_written:
            _read_numbers(table, columns)
    except LhcError as error:
        raise type(error)(error.problem, file=shown(path), field=error.field, remedy=error.remedy) from None
    for line, row in sorted([*zip(table.lines, table.rows, strict=True), *skipped], key=lambda pair: pair[0]):
        yield f"line {line}", row


def _a_header(path: Path, columns: Mapping[str, str], *, anything: bool) -> str:
    """One name from the header, by which that line is told from any title above it."""
    names = {folded(name) for names in (*NAMES.values(), columns.values()) for name in names}
    with io.StringIO(read_text(path, max_bytes=None), None) as text:
        lines = [[c for c in re.split(r"[,;\t|]", line) if folded(c)] for line in islice(text, 50)]
    width = min(2, max(map(len, lines), default=0))
    for cells in lines:
        if len(cells) >= width and (found := [cell for cell in cells if anything or folded(cell) in names]):
            return re.sub(r"[\W_]+", "_", found[0].casefold()).strip("_")
    if not any(lines):
        raise NotEpisodes("is empty", remedy="Check the path.")
    raise NotEpisodes(
        f"is not JSON, nor a table with a column that we know (it starts {str(lines[0])[:120]})",
        remedy="Name its columns, like columns={'task': 'ticket', 'success': 'solved_ok'}.",
    )


def _read_numbers(table: Table, columns: Mapping[str, str]) -> None:
    meaning = {folded(name): ours for ours, names in NAMES.items() for name in names}
    meaning |= {folded(theirs): ours for ours, theirs in columns.items()}
    for column in table.columns:
        if (ours := meaning.get(folded(column))) not in (None, *_NUMBERS):
            continue
        # A word among a field's numbers is left for its own row to answer for.
        cells = {row[column] for row in table.rows} if ours else ()
        words = {cell for cell in cells if not _is_number(replace(table, rows=[{column: cell}]), column)}
        kept = [n for n, row in enumerate(table.rows) if row[column] not in words]
        rest = replace(table, rows=[table.rows[n] for n in kept], lines=[table.lines[n] for n in kept])
        try:
            values = rest.numbers(column)
        except LhcError:
            if ours:  # the column could be read in two ways
                raise
            continue
        for row, value in zip(rest.rows, values, strict=True):
            row[column] = value  # type: ignore[assignment]


def _is_number(cell: Table, column: str) -> bool:
    try:
        cell.numbers(column)
    except LhcError as error:
        return "is not a number" not in error.problem
    return True


def read_frame(frame: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    for number, values in enumerate(frame.itertuples(index=False, name=None), 1):
        yield f"row {number}", dict(zip(frame.columns, map(plain_value, values), strict=True))


def plain_value(value: Any) -> Any:
    """Python's own types in place of numpy's and pandas'. Parquet gives arrays where lists were stored."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain_value(item) for item in value]
    if isinstance(value, Mapping):
        return {key: plain_value(item) for key, item in value.items()}
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value
