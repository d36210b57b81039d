"""The one reader of CSV and TSV tables, as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from lhc_core._util.errors import LhcError
from lhc_core._util.files import read_text
from lhc_core._util.workspace import StrPath

SUFFIXES = (".csv", ".tsv", ".tab")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_BLANK = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—"}
_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "success", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "failure", "incorrect"), 0.0),
}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.ASCII)
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

Columns = Mapping[str, Sequence[str]]  # the name that we use, and the other headers that mean it


class NoHeaderError(LhcError):
    """The file is not the table that was asked for."""


@dataclass(frozen=True)
class Table:
    """Cells as text without outer spaces, keyed by our name for the column, or else by its folded header."""

    path: StrPath
    delimiter: str
    columns: list[str]
    extra: list[str]  # the columns that were not asked for
    rows: list[dict[str, str]]
    lines: list[int]  # where each row starts in the file

    def error(self, index: int, column: str, problem: str, remedy: str) -> LhcError:
        return LhcError(problem, file=self.path, field=f"line {self.lines[index]}, {column}", remedy=remedy)

    def names(self, column: str) -> list[str]:
        """A column that identifies something, and so may not be blank."""
        for index, row in enumerate(self.rows):
            if not row[column]:
                remedy = "Fill it in on every row, and delete totals and notes below the table."
                raise self.error(index, column, "is blank", remedy)
        return [unicodedata.normalize("NFC", row[column]).replace("\xa0", " ") for row in self.rows]

    def numbers(self, column: str) -> list[float | None]:
        """A column of numbers. Blank is None, never 0; true and pass are 1, false and fail 0; 85% is 0.85."""
        if column not in self.columns:
            return [None] * len(self.rows)
        cells = [row[column] for row in self.rows]
        first: dict[str, int] = {}
        for index, cell in enumerate(cells):
            first.setdefault(cell, index)
        values = {cell: self._number(cell, index, column) for cell, index in first.items()}
        self._check_marks({cell: index for cell, index in first.items() if values[cell] is not None}, column)
        if any(cell.endswith("%") for cell in first):
            for cell, index in first.items():
                if not cell.endswith("%") and values[cell]:
                    problem = f"{cell!r} has no % sign, and other rows have one"
                    raise self.error(index, column, problem, "Write the whole column one way.")
        return [values[cell] for cell in cells]

    def _number(self, cell: str, index: int, column: str) -> float | None:
        text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
        if text in _BLANK or text in _WORDS:
            return _WORDS.get(text)
        digits = text.removesuffix("%").strip()
        if not _NUMBER.fullmatch(digits) or not math.isfinite(value := float(digits.replace(",", "."))):
            remedy = "Write a plain number such as 0.5, or leave the cell blank if there is none."
            raise self.error(index, column, f"{cell[:60]!r} is not a number", remedy)
        return value / 100 if text.endswith("%") else value

    def _check_marks(self, first: Mapping[str, int], column: str) -> None:
        """A column has one decimal mark. A value such as 0,5 shows which; failing that, the delimiter does."""
        marked = {cell: "," if "," in cell else "." for cell in first if "," in cell or "." in cell}
        proof = next((cell for cell in marked if not _COULD_BE_THOUSANDS.fullmatch(cell)), None)
        decimal = marked[proof] if proof else "," if self.delimiter == ";" else "."
        for cell, mark in marked.items():
            if mark != decimal:
                problem = (
                    f"{cell!r} and {proof!r} (line {self.lines[first[proof]]}) use different decimal marks"
                    if proof
                    else f"{cell!r} could be a decimal or have a thousands separator"
                )
                remedy = f"Use {decimal!r} for decimals in the whole column, and no thousands separator."
                raise self.error(first[cell], column, problem, remedy)


def read_table(
    path: StrPath, *, columns: Columns, required: Sequence[str], skip: Callable[[int, str], None] | None = None
) -> Table:
    """The table under the first line that names every `required` column, whatever its delimiter and case.

    A row with too many cells is an error, unless `skip` is there to be told its line and the problem.
    """
    text = read_text(path, max_bytes=None)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    stream = io.StringIO(text, newline="")
    above, delimiter, header = _find_header(list(islice(stream, _HEADER_WITHIN)), path, columns, required)
    names = _column_names(header, columns, path, above)
    stream.seek(0)
    reader = csv.reader(islice(stream, above, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, lines, line = [], [], above + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells[len(names) :]):
                problem = f"has {len(cells)} cells, and the header has {len(names)}"
                if skip is None:
                    remedy = f"Put quotes around a value that holds {delimiter!r}."
                    raise LhcError(problem, file=path, field=f"line {line}", remedy=remedy)
                skip(line, problem)
            elif any(cells) and cells != header:  # joined files repeat their header
                cells += [""] * (len(names) - len(cells))
                rows.append({name: cell for name, cell in zip(names, cells, strict=False) if name})
                lines.append(line)
            line = above + reader.line_num + 1
    except csv.Error as error:
        remedy = 'Close the quotes, and write a quote inside a value as "".'
        raise LhcError(f"has broken quoting ({error})", file=path, field=f"line {line}", remedy=remedy) from None
    if not rows:
        raise LhcError("has a header and no rows", file=path, remedy="Check that the export finished.")
    found = [name for name in names if name]
    return Table(path, delimiter, found, [name for name in found if name not in columns], rows, lines)


def _fold(header: str) -> str:
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def _find_header(
    lines: list[str], path: StrPath, columns: Columns, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its cells."""
    tried = []
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS if line.strip() else "":
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            folded = {_fold(cell).replace("_", "") for cell in cells}
            absent = [n for n in required if not folded & {a.replace("_", "") for a in (n, *columns[n])}]
            if not absent:
                return number, delimiter, cells
            tried.append((absent, cells))
    if not tried:
        raise NoHeaderError("is empty", file=path, remedy=f"Give it the columns {', '.join(required)}.")
    absent, cells = min(tried, key=lambda attempt: (len(attempt[0]), len(attempt[1]) == 1))
    accepted = "; ".join(" or ".join((name, *columns[name])) for name in absent)
    raise NoHeaderError(
        f"has no column for {' or '.join(absent)}; the nearest to a header is {repr(cells)[:200]}",
        file=path,
        remedy=f"Name a column {accepted}. The table needs one row per result, not one column per arm.",
    )


def _column_names(header: list[str], columns: Columns, path: StrPath, line: int) -> list[str]:
    """Our name for each column. Our own name wins over an alias; two aliases for one name are refused."""
    folded = [_fold(cell) for cell in header]
    names = list(folded)
    for name, aliases in columns.items():
        for accepted in ([name], aliases):
            squeezed = {alias.replace("_", "") for alias in accepted}
            places = [i for i, cell in enumerate(folded) if cell.replace("_", "") in squeezed and names[i] == cell]
            if len(places) > 1:
                raise LhcError(
                    f"{' and '.join(repr(header[i]) for i in places)} could each be the {name} column",
                    file=path,
                    field=f"line {line}",
                    remedy=f"Give the name {name!r} to the right one only.",
                )
            if places:
                names[places[0]] = name
                break
    return names
