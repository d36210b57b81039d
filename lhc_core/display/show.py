"""Sentences, warnings and tables for notebooks. All that they are given is shown as text, never as markup."""

import html
from collections.abc import Iterable

import pandas as pd
from IPython.display import display

from lhc_core._util.text import printable

# The two classes keep MathJax, which can make links, away from model output.
_INERT = "tex2jax_ignore mathjax_ignore"
_COLOURS = {"answer": "#0173b2", "grave": "#c0392b", "warning": "#de8f05", "note": "#949494"}


def escape(value: object) -> str:
    """`value` as inert HTML."""
    return html.escape(printable(value))


def inert(markup: str) -> str:
    """Wrap our own markup, whose untrusted parts are already escaped."""
    return f'<div class="{_INERT}">{markup}</div>'


def markup(own_html: str, plain: str) -> None:
    """Show our own markup, with a plain-text twin for terminals."""
    display({"text/html": inert(own_html), "text/plain": printable(plain)}, raw=True)


def box(text: str, level: str = "note", *, title: str = "") -> None:
    """A paragraph with a coloured edge. `level` is answer, grave, warning or note."""
    style = f"border-left:4px solid {_COLOURS[level]};padding:.35em .8em;margin:.3em 0;white-space:pre-wrap"
    size = ";font-size:1.15em" if level == "answer" else ""
    head = f"<b>{escape(title)}</b> " if title else ""
    markup(f'<div style="{style}{size}">{head}{escape(text)}</div>', f"{title} {text}".strip())


def answer(text: str) -> None:
    """The sentence or two that a notebook opens with."""
    box(text, "answer")


def notes(lines: Iterable[str | None], level: str = "note") -> None:
    for line in filter(None, lines):
        box(line, level)


def findings(found: pd.DataFrame) -> None:
    """The table that `lhc.audit` returns, gravest first."""
    if found.empty:
        box("The audit found nothing that undermines these results.")
    for row in found.to_dict("records"):
        box(row["message"], row["severity"], title=f"{row['severity']}: {row['code']}.")


def table(frame: pd.DataFrame, *, caption: str = "", digits: int = 3, index: bool = False) -> None:
    """A whole table. A missing value is a dash, never a zero."""

    def cell(value: object) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(cell, value))
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return "–"
        return f"{value:.{digits}f}" if isinstance(value, float) else printable(value)

    frame = frame.reset_index() if index else frame
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    rows = [[cell(value) for value in row] for row in frame.astype(object).itertuples(index=False)]
    sides = ["right" if pd.api.types.is_numeric_dtype(dtype) else "left" for dtype in frame.dtypes]

    def line(tag: str, cells: list[str]) -> str:
        style = "white-space:pre-wrap;max-width:60em;text-align:"
        return "".join(
            f'<{tag} style="{style}{side}">{escape(c)}</{tag}>' for c, side in zip(cells, sides, strict=True)
        )

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    title = f"<p>{escape(caption)}</p>" if caption else ""
    plain = pd.DataFrame(rows, columns=names, dtype=object).to_string(index=False)
    head = f"<thead><tr>{line('th', names)}</tr></thead>"
    markup(
        f'{title}<table style="table-layout:auto">{head}<tbody>{body}</tbody></table>',
        f"{caption}\n{plain}".strip("\n"),
    )
