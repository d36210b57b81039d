"""Show a sentence, the findings or a table at once. All that they are given is shown as text, never as markup."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from IPython.display import display
from markupsafe import Markup

from lhc_core._util.text import printable
from lhc_core.analysis.table import Table
from lhc_core.display import tables
from lhc_core.display.templating import part, styled

ASIDE = "lhc_aside"  # the key of an aside's kind in its metadata


def escape(value: object) -> str:
    """`value` as inert HTML."""
    return str(Markup.escape(printable(value)))


def inert(markup: str) -> str:
    """Wrap our own markup, whose untrusted parts are already escaped."""
    return styled(Markup(markup))


def markup(own_html: str, plain: str) -> None:
    """Show our own markup, with a plain-text twin for terminals."""
    if own_html:
        display({"text/html": inert(own_html), "text/plain": printable(plain)}, raw=True)


def aside(own_html: str, plain: str, kind: str) -> None:
    """Show what is never a notebook's answer: a warning, a retraction, the link to its report."""
    display({"text/html": inert(own_html), "text/plain": printable(plain)}, metadata={ASIDE: kind}, raw=True)


def quiet(text: str) -> None:
    markup(part("quiet", text), text)


def box(text: str, level: str = "note", *, title: str = "") -> None:
    """A paragraph with a coloured edge. `level` is answer, grave, warning or note."""
    markup(part("box", text, level, title), f"{title} {text}".strip())


def answer(text: str) -> None:
    box(text, "answer")


def notes(lines: Iterable[str | None], level: str = "note") -> None:
    for line in filter(None, lines):
        box(line, level)


def _titled(found: pd.DataFrame) -> list[dict[str, Any]]:
    return [row | {"title": f"{tables.words(row['severity'])}: {row['code']}."} for row in found.to_dict("records")]


def findings_html(found: pd.DataFrame) -> Markup:
    return part("findings", _titled(found))


def findings_text(found: pd.DataFrame) -> str:
    return "\n".join(f"{row['title']} {row['message']}" for row in _titled(found))


def findings(found: pd.DataFrame) -> None:
    """The table that `lhc.audit` returns."""
    if found.empty:
        box("The audit found nothing that undermines these results.")
    markup(findings_html(found), findings_text(found))


def table(frame: pd.DataFrame, *, caption: str = "", digits: int = 3, index: bool = False, **look: Any) -> None:
    """A whole table. A missing value is a dash, never a zero."""
    own = {"headings": frame.look.get("headings")} if isinstance(frame, Table) else {}
    look = {"caption": caption, "digits": digits, "index": index, "most": None, "level": None, **own, **look}
    markup(tables.table(frame, **look), tables.text(frame, **look))
