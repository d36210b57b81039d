"""The look of `lhc.ask`."""

from collections.abc import Callable

from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core.analysis.questions import Answers
from lhc_core.display import looks, show, style, tables
from lhc_core.display.reliability import estimates, tidy

_HEADINGS: dict[str, tables.Heading] = {"estimate": ("Share", "percent"), "of": "Out of", "a": "First", "b": "Second"}
_DIFFERENCES: dict[str, tables.Heading] = {
    **_HEADINGS,
    "delta": ("First − second", "pp"),
    "clusters": "Independent tasks",
}
_EXAMPLES = 10


@looks.view.register
def _(result: Answers) -> Markup:
    shares = tables.table(result.table, **tidy(result.table, _HEADINGS))
    return looks.card(
        result, ("Shares", shares), ("Differences", tables.table(result.differences, headings=_DIFFERENCES))
    )


@looks.figure.register
def _(result: Answers, ax: Axes | None = None) -> Axes | None:
    if result.table.empty:
        return looks.nothing_to_draw("no transcript has an answer.")
    label = "Share of yes, with its 95% interval"
    return style.interval_plot(
        result.table, by="among", ax=ax, title=result.question, label=label, limits=(-0.02, 1.02), percent=True
    )


@looks.sections.register
def _(result: Answers) -> dict[str, Callable[[], object]]:
    def examples() -> None:
        for answer, rows in result.answers.groupby("answer"):
            shown = rows[["id", "success", "step", "quotation", "reason"]]
            estimates(shown, f"Answered {'yes' if answer else 'no'}", most=_EXAMPLES, folded=not answer)

    return {
        "differences": lambda: show.table(result.differences, headings=_DIFFERENCES, level=0.95),
        "examples": examples,
        "findings": lambda: show.findings(result.findings),
    }
