"""The look of a result, chosen by its type. Any `Result` has a card, a table and, given intervals, a figure.

@view.register
def _(result: Flips) -> Markup:
    return card(result, ("Largest flips", ...))
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import singledispatch
from typing import Any, NamedTuple

import pandas as pd
from IPython.display import display
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import printable
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.table import Table
from lhc_core.display import show, tables
from lhc_core.display.style import interval_plot
from lhc_core.display.templating import joined, part


class _Bar(NamedTuple):
    """Places along the card's axis, from 0 to 100."""

    ticks: list[tuple[float, str, bool]]
    point: float
    left: float | None
    width: float | None


def _bar(card: Card) -> _Bar | None:
    if card.interval is None or not math.isfinite(card.interval.estimate):
        return None
    estimate, low, high, _ = card.interval
    bounded = math.isfinite(low) and math.isfinite(high)
    held = [0, estimate, *([low, high] if bounded else []), *([1] if card.percent and not card.zero else [])]
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*((min(held), max(held)) if any(held) else (-1, 1)))

    def place(value: float) -> float:
        return round(100 * (value - ticks[0]) / (ticks[-1] - ticks[0]), 2)

    def label(tick: float) -> str:
        unit = (" pp" if card.zero else "%") if card.percent else ""
        return f"{tick * (100 if card.percent else 1):{'+' if card.zero else ''},g}{unit}" if tick else "0"

    marks = [(place(tick), label(tick), card.zero and not tick) for tick in (round(t, 12) for t in ticks)]
    span = (place(low), round(place(high) - place(low), 2)) if bounded else (None, None)
    return _Bar(marks, place(estimate), *span)


def card(result: Result, *folds: tuple[str, str]) -> Markup:
    """The verdict card. Below it are folded the full sentence, the findings, and each (title, HTML) of `folds`."""
    found = result.findings
    counts = Counter(map(tables.words, found["severity"]))
    tally = ", ".join(f"{n} {name}{'s' if n > 1 and name != 'critical' else ''}" for name, n in counts.items())
    detail = [("In full", part("box", result.sentence)), (f"Findings: {tally}", show.findings_html(found)), *folds]
    folded = joined(*(part("fold", title, body) for title, body in detail if body))
    return part("card", result.card, _bar(result.card), folded)


@singledispatch
def view(result: Any) -> Markup:
    """A result as HTML, without the stylesheet."""
    look = {"level": getattr(result, "level", 0.95), **getattr(result.table, "look", {})}
    return card(result, ("Table", tables.table(result.table, **look)))


@view.register
def _(result: Missing) -> Markup:
    return part("quiet", result.sentence) if result.sentence else Markup()


@view.register
def _(result: pd.DataFrame) -> Markup:
    return tables.table(result, **result.look if isinstance(result, Table) else {"level": None})


@singledispatch
def text(result: Any) -> str:
    """The sentence, the findings and the next step."""
    step = result.card.next_step and f"Next: {result.card.next_step}"
    return printable("\n".join(filter(None, [result.sentence, show.findings_text(result.findings), step])))


@singledispatch
def figure(result: Any, ax: Axes | None = None, **options: Any) -> Axes | None:
    """By default, the intervals of the result's table if it has more than its card; else that one."""
    table, shown = result.table, result.card
    value = next((name for name in ("estimate", "delta", "mean") if name in table), None)
    if value and len(table) > (shown.interval is not None) and {"low", "high"} <= set(table):
        look = {"title": shown.headline, "label": f"{tables.heading(value)[0].lower()}, with its interval"}
        options = {"by": table.columns[0], "value": value, "zero": value == "delta", **look, **options}
        return interval_plot(table, ax=ax, **options)
    if shown.interval is None or math.isnan(shown.interval.estimate):
        return nothing_to_draw(shown.headline)
    row = pd.DataFrame([shown.interval]).assign(name="")
    look = {"title": shown.headline, "label": shown.label, "percent": shown.percent, "zero": shown.zero}
    return interval_plot(row, by="name", ax=ax, **{**look, **options})


def nothing_to_draw(reason: str) -> Axes | None:
    show.quiet(f"Nothing to draw: {reason}")
    return None


@singledispatch
def sections(result: Any) -> dict[str, Callable[[], object]]:
    """What `result.show` can show, by name."""
    return {"table": lambda: display(Table.of(result.table)), "findings": lambda: show.findings(result.findings)}


def chosen(choices: Mapping[str, Any], name: str, field: str) -> Any:
    if name not in choices:
        raise LhcError(f"there is no {name!r}", field=field, remedy=suggest(name, choices))
    return choices[name]
