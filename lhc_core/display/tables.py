"""The one table renderer. Headings and formats come from `templates/headings.yaml`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from lhc_core._util.text import printable
from lhc_core.display.templating import joined, part, vocabulary

Heading = str | tuple[str, str]  # words, or words and a format


def words(value: object) -> str:
    """A stored value as people read it: 'grave' is 'critical'."""
    return vocabulary("headings")["values"].get(str(value), str(value).replace("_", " "))


def heading(column: object, headings: Mapping[str, Heading] | None = None) -> tuple[str, str]:
    """A column's heading and the name of its format."""
    name = " ".join(map(str, column)).strip() if isinstance(column, tuple) else str(column)
    spaced = name.replace("_", " ") if name.isidentifier() else name  # "arm my_model" holds a user's name
    found = {**vocabulary("headings")["columns"], **(headings or {})}.get(name, spaced[:1].upper() + spaced[1:])
    return (found, "") if isinstance(found, str) else (found[0], found[1])


def _decimals(value: float, digits: int, sign: str = "") -> str:
    """Two significant figures where `digits` decimals would make something look like nothing."""
    return f"{value:{sign}.2g}" if 1e-12 < abs(value) < 0.5 * 10**-digits else f"{value:{sign}z.{digits}f}"


_FORMATS: dict[str, Callable[[float, int], str]] = {
    "percent": lambda value, _: f"{_decimals(100 * value, 1)}%",
    "pp": lambda value, _: f"{_decimals(100 * value, 1, '+')} pp",
    "signed": lambda value, digits: _decimals(value, digits, "+"),
    "tenths": lambda value, _: f"{value:,.1f}",
    "count": lambda value, _: f"{value:,.0f}",
}


def cell(value: Any, form: str = "", digits: int = 3) -> str:
    """A missing value is a dash, never a zero."""
    if isinstance(value, Markup):
        return value
    if isinstance(value, list | tuple):
        return ", ".join(cell(item, form, digits) for item in value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if form in _FORMATS and pd.api.types.is_number(value):
        return _FORMATS[form](value, digits)
    if pd.api.types.is_float(value):
        return _decimals(value, digits)
    return printable(words(value) if form == "words" else value)


class _Column(NamedTuple):
    head: str
    cells: list[str]
    numeric: bool


def _columns(
    frame: pd.DataFrame,
    *,
    headings: Mapping[str, Heading] | None = None,
    hide: Iterable[str] = (),
    digits: int = 3,
    index: bool = False,
    level: float | None = 0.95,
) -> list[_Column]:
    frame = pd.DataFrame(frame.reset_index() if index else frame).drop(columns=list(hide), errors="ignore")
    lows = [name for name in frame.columns if isinstance(name, str) and name.rpartition("_")[2] == "low"]
    unheaded = [name for name in frame.columns if name not in (headings or {})]  # an arm may be named "high"
    highs = {low: high for low in lows if (high := low.removesuffix("low") + "high") in unheaded}
    columns, form = [], ""
    for name, values in frame.items():
        if name in highs:  # in the format of the estimate before it
            ends = zip(values, frame[highs[name]], strict=True)
            cells = [" to ".join(cell(end, form, digits) for end in pair) for pair in ends]
            title = heading(name, headings)[0] if name in (headings or {}) else ""
            title = title or (f"{level * 100:g}% interval" if level else "Interval")
            columns.append(_Column(title, ["–" if text == "– to –" else text for text in cells], True))
        elif name not in highs.values():
            title, form = heading(name, headings)
            numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
            columns.append(_Column(title, [cell(value, form, digits) for value in values.astype(object)], numeric))
    return columns


def _cut(frame: pd.DataFrame, most: int | None) -> tuple[pd.DataFrame, str]:
    if most is None or len(frame) <= most:
        return frame, ""
    return frame.head(most), f"The first {most:,} of {len(frame):,} rows."


def table(frame: pd.DataFrame, *, caption: str = "", empty: str = "", most: int | None = 200, **look: Any) -> Markup:
    """`frame` as HTML, or the line `empty` if it has no row.

    `look`: `headings` for columns that mean something else here, `hide` for columns to leave out, `digits`,
    `index`, and the `level` of the intervals.
    """
    if frame.empty:
        return part("quiet", empty) if empty else Markup()
    frame, rest = _cut(frame, most)
    head, cells, numeric = zip(*_columns(frame, **look), strict=True)
    return joined(part("table", head, zip(*cells, strict=True), numeric, caption), rest and part("quiet", rest))


def text(frame: pd.DataFrame, *, caption: str = "", empty: str = "", most: int | None = 200, **look: Any) -> str:
    """The same table for a terminal."""
    if frame.empty:
        return printable(empty)
    frame, rest = _cut(frame, most)
    head, cells, _ = zip(*_columns(frame, **look), strict=True)
    body = pd.DataFrame(zip(*cells, strict=True), columns=list(head), dtype=object).to_string(index=False)
    return printable("\n".join(filter(None, [caption, body, rest])))
