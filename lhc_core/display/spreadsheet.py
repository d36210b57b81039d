"""CSV files in which no cell is a formula, whatever a model wrote."""

import csv
import io
import re
from itertools import chain, count
from pathlib import Path

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.text import printable
from lhc_core._util.workspace import StrPath, shown, user_path

# A spreadsheet that splits at semicolons or tabs starts a cell after each of them, and at each line, quoted or not.
_FORMULA = re.compile(r"""(^|[;\t\n])(?=[^\S\t\n]*"*[=+\-@＝＋－＠])""")
# A Markdown bullet or rule that calls nothing: without "name(" or "|", the worst that it can give is #NAME?.
_MARKDOWN = re.compile(r"[^\S\t\n]*(?:[-+] (?![^\n]*(?:\w\(|\|))[^\n]*|-{3,} *)(?=\n|\Z)")
_MOST = 30_000  # Excel spills a cell of over 32,767 characters into the next row


def write_csv(frame: pd.DataFrame, path: StrPath) -> Path:
    """Text that could start a formula gets an apostrophe before it. Only a file with the same columns is replaced."""
    path, text = user_path(path), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_cell, frame.columns))
    header = text.getvalue().encode("utf-8-sig")
    writer.writerows(map(_cell, row) for row in frame.astype(object).itertuples(index=False))
    try:
        if path.exists():
            with path.open("rb") as file:
                if file.read(len(header)) != header:
                    raise LhcError("exists, and holds something else", file=shown(path), remedy="Name a new file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.getvalue().encode("utf-8-sig"))
    except OSError as error:
        raise LhcError(f"cannot be written ({error.strerror})", file=shown(path), remedy="Name another file.") from None
    return path


def free_name(path: Path) -> Path:
    """`path`, or else the first of NAME-2, NAME-3 ... that is not taken."""
    numbered = (path.with_stem(f"{path.stem}-{n}") for n in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


def _defused(start: re.Match[str]) -> str:
    """A bullet stays as it is. One that opens a cell gets a line break before it, which Markdown ignores."""
    if start[1] in ("", "\n") and _MARKDOWN.match(start.string, start.end()):
        return "\n"
    return f"{start[1]}'"


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " | ".join("–" if item is None else f"{item:g}" for item in value)
    if isinstance(value, str):
        safe = _FORMULA.sub(_defused, printable(value[:_MOST]))
        return safe if max(len(safe), len(value)) <= _MOST else f"{safe[:_MOST]} [cut: {len(value):,} characters]"
    return "" if pd.isna(value) else value
