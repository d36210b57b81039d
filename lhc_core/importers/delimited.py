"""The one reader of CSV and TSV tables, as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath
from lhc_core.importers.fields import is_blank

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_LONGEST_HEADER = 1 << 20  # characters
_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "success", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "failure", "incorrect"), 0.0),
}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.ASCII)
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Cells as text without outer spaces, keyed by their headers in `lower_case`."""

    path: StrPath
    header: Header
    columns: list[str]
    rows: list[dict[str, Any]]
    lines: list[int]  # where each row starts in the file
    broken: dict[int, str]  # by line, what is wrong with the rows that are not among `rows`

    def error(self, index: int, column: str, problem: str, remedy: str) -> LhcError:
        return LhcError(problem, file=self.path, field=f"line {self.lines[index]}, {column}", remedy=remedy)

    def names(self, column: str) -> list[str]:
        return [unicodedata.normalize("NFC", row[column]).replace("\xa0", " ") for row in self.rows]

    def numbers(self, column: str) -> list[Any]:
        """Blank is None, never 0; true and pass are 1, false and fail 0; 85% is 0.85. Other words stay as they are."""
        first: dict[str, int] = {}
        for index, row in enumerate(self.rows):
            first.setdefault(row[column], index)
        values = {cell: as_number(cell) for cell in first}
        first = {cell: index for cell, index in first.items() if isinstance(values[cell], float)}
        self._check_marks(first, column)
        if any(cell.endswith("%") for cell in first):
            for cell, index in first.items():
                if not cell.endswith("%") and values[cell]:
                    problem = f"{cell!r} has no % sign, and other rows have one"
                    raise self.error(index, column, problem, "Write the whole column one way.")
        return [values[row[column]] for row in self.rows]

    def _check_marks(self, first: Mapping[str, int], column: str) -> None:
        """A column has one decimal mark. A value such as 0,5 shows which; failing that, the delimiter does."""
        marked = {cell: "," if "," in cell else "." for cell in first if "," in cell or "." in cell}
        proof = next((cell for cell in marked if not _COULD_BE_THOUSANDS.fullmatch(cell)), None)
        decimal = marked[proof] if proof else "," if self.header.delimiter == ";" else "."
        for cell, mark in marked.items():
            if mark != decimal:
                problem = (
                    f"{cell!r} and {proof!r} (line {self.lines[first[proof]]}) use different decimal marks"
                    if proof
                    else f"{cell!r} could be a decimal or have a thousands separator"
                )
                remedy = f"Use {decimal!r} for decimals in the whole column, and no thousands separator."
                raise self.error(first[cell], column, problem, remedy)


def as_number(cell: str) -> float | str | None:
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
    if is_blank(text) or text in _WORDS:
        return _WORDS.get(text)
    digits = text.removesuffix("%").strip()
    if not _NUMBER.fullmatch(digits) or not math.isfinite(value := float(digits.replace(",", "."))):
        return cell
    return value / 100 if text.endswith("%") else value


def headers(text: str) -> Iterator[Header]:
    """Each line that could be the header, split in each way."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    start = io.StringIO(text[: 2 * _LONGEST_HEADER], newline="")
    for number, line in enumerate(islice(start, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS if line.strip() and len(line) <= _LONGEST_HEADER else "":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            yield Header(number, delimiter, [cell.strip() for cell in cells])


def find_header(text: str, *tests: Callable[[list[str]], object]) -> Header | None:
    """The first line whose cells pass the first test; failing that, the next test."""
    return next((header for test in tests for header in headers(text) if test(header.cells)), None)


def column_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.casefold()).strip("_")


def read_table(
    text: str,
    header: Header,
    path: StrPath,
    *,
    strict: bool = True,
    names: Sequence[str] = (),
    most_rows: float = math.inf,
) -> Table:
    """The rows under `header`. One with too many cells is an error if `strict`, and is otherwise listed as broken."""
    names = names or [column_name(cell) for cell in header.cells]
    below = islice(io.StringIO(text, newline=""), header.line, None)
    reader = csv.reader(below, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    table, line = Table(path, header, [name for name in names if name], [], [], {}), header.line + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells[len(names) :]):
                table.broken[line] = f"has {len(cells)} cells, and the header has {len(names)}"
                if strict:
                    remedy = f"Put quotes around a value that holds {header.delimiter!r}."
                    raise LhcError(table.broken[line], file=path, field=f"line {line}", remedy=remedy)
            elif any(cells) and cells not in (header.cells, ["```"]):  # joined files repeat their header
                cells += [""] * (len(names) - len(cells))
                table.rows.append({name: cell for name, cell in zip(names, cells, strict=False) if name})
                table.lines.append(line)
                if len(table.rows) > most_rows:
                    raise LhcError(f"has more than {most_rows:,} rows", file=path, remedy="Split it.")
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        remedy = 'Close the quotes, and write a quote inside a value as "".'
        raise LhcError(f"has broken quoting ({error})", file=path, field=f"line {line}", remedy=remedy) from None
    if not table.rows:
        raise LhcError("has a header and no rows", file=path, remedy="Check that the export finished.")
    return table
