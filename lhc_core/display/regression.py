"""The look of a regression report, in a notebook and in a terminal."""

import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core._util.text import printable
from lhc_core.analysis.parting import Side
from lhc_core.analysis.regression import Regression
from lhc_core.display import looks, show, style, tables
from lhc_core.display.deciding import marks
from lhc_core.display.flips import place, trials
from lhc_core.display.task_page import marked
from lhc_core.display.templating import part
from lhc_core.judging.attribution.transcript import Passage

_ROWS, _MESSAGES = 25, 60  # the most that are shown of a table, and of one side of a transcript
_WIDTH, _LINES = 56, 8  # of one side, in a terminal
_NO_USAGE = "These results do not record tokens, cost, steps or latency for both arms."


def _changes(report: Regression, side: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The tasks that got `side`, worse or better, and how the table looks."""
    rows, found = getattr(report, side), report.comparison
    rows = rows.assign(**{name: rows[name].map(trials) for name in ("candidate_trials", "base_trials")})
    rows = rows[["task", *report.flips.spread_over, "candidate_trials", "base_trials", "delta", "kind", "cause"]]
    headings = {"candidate_trials": found.a, "base_trials": found.b, "kind": "Across trials"}
    headings["cause"] = "What the failure did"
    caption = f"Got {side}: {len(rows):,}, with each trial's {tables.words(found.metric)}."
    look = {"caption": caption, "empty": f"No task got {side}.", "headings": headings, "digits": 2}
    return rows.dropna(axis="columns", how="all"), look


def _usage(report: Regression) -> tuple[pd.DataFrame, dict[str, Any]]:
    def figure(value: float, sign: str = "") -> str:
        return f"{value:{sign},.0f}" if abs(value) >= 100 else f"{value:{sign}z.3g}"

    rows = report.usage
    signs = {"mean_a": "", "mean_b": "", "delta": "+", "low": "+", "high": "+"}
    rows = rows.assign(**{n: rows[n].map(partial(figure, sign=s), na_action="ignore") for n, s in signs.items()})
    rows["change"] = rows["change"].map("{:+z.0%}".format, na_action="ignore")
    headings = {"mean_a": report.comparison.a, "mean_b": report.comparison.b}
    return rows, {"caption": "Per attempt, paired by task.", "empty": _NO_USAGE, "headings": headings}


def _shown(rows: pd.DataFrame, look: dict[str, Any]) -> None:
    show.markup(tables.table(rows, most=_ROWS, **look), tables.text(rows, most=_ROWS, **look))


def _title(report: Regression, row: int) -> str:
    found, scores = report.comparison, report.flips.table.loc[row]
    return f"{place(report.flips, row)}: {found.a} {scores['left']:.3g}, {found.b} {scores['right']:.3g}"


def _where(sides: tuple[Side, Side]) -> str:
    if not any(side.after for side in sides):
        return "These results hold no transcript of this task."
    if not any(side.call for side in sides):
        same = [passage[2:4] for passage in sides[0].after] == [passage[2:4] for passage in sides[1].after]
        return "The two said and did the same, and were scored differently." if same and _differ(sides) else ""
    did = [f"calls {side.call.tool} at step {side.call.step}" if side.call else "makes no more calls" for side in sides]
    a, b = (f"{side.attempt.arm} {what}" for side, what in zip(sides, did, strict=True))
    alike = len({side.call and side.call.tool for side in sides}) == 1
    return f"They part where {a}, and {b}{', with other arguments' * alike}."


def _differ(sides: tuple[Side, Side]) -> bool:
    return bool(sides[0].attempt.score != sides[1].attempt.score)


def _notes(side: Side) -> list[str]:
    """What the harness made of the attempt."""
    names = {"answer": "Answer as scored", "reason": "Judge", "error": "Error"}
    return [
        f"{label}: {text}" for name, label in names.items() if isinstance(text := getattr(side.attempt, name, 0), str)
    ]


def _page(report: Regression, row: int) -> Markup:
    def messages(passages: list[Passage], first: Any = None) -> list[tuple[Passage, Any]]:
        return [(passage, marked(passage.text, None if n else first)) for n, passage in enumerate(passages)]

    sides = report.transcripts(row)
    openings = [side.after[0].text if side.after else "" for side in sides]
    spans, colours = marks(None, *openings) if all(openings) else (None, None), style.arm_colours(report.flips.names)
    columns = [
        {
            "attempt": side.attempt,
            "score": getattr(side.attempt, report.flips.metric),
            "colour": colours[side.attempt.arm],
            "earlier": "\n\n".join(f"[{passage.speaker}] {passage.text}" for passage in side.before),
            "messages": messages(side.after[:_MESSAGES], own),
            "more": len(side.after[_MESSAGES:]),
            "notes": [marked(note) for note in _notes(side)],
        }
        for side, own in zip(sides, spans, strict=True)
    ]
    asked = [passage for passage in sides[0].before if passage.speaker.startswith("user")]
    request = asked[0 if any(side.call for side in sides) else -1].text.strip() if asked else ""
    reason = report.table["reason"].get(row)
    expected = sides[0].expected and marked(sides[0].expected.strip())
    return part("regression.side_by_side", request, [_where(sides), reason], expected, columns)


def _page_text(report: Regression, row: int) -> str:
    """The first messages after they part, or the end of a lone response, where its answer is."""

    def lines(side: Side) -> list[str]:
        text = " ".join(f"[{passage.speaker}] {passage.text}" for passage in side.after[:_LINES])
        whole = textwrap.wrap(" ".join(printable(text).split()), _WIDTH)
        kept = [*whole[:_LINES], "…"] if len(side.after) > 1 else [*whole[: _LINES // 2], "…", *whole[-_LINES // 2 :]]
        notes = [textwrap.shorten(printable(note), _WIDTH, placeholder="…") for note in _notes(side)]
        return [f"{side.attempt.arm}, trial {side.attempt.trial}", *(whole if len(whole) <= _LINES else kept), *notes]

    sides = report.transcripts(row)
    columns = zip_longest(*map(lines, sides), fillvalue="") if any(side.after for side in sides) else ()
    head = filter(None, [_title(report, row), _where(sides), report.table["reason"].get(row)])
    return printable("\n".join([*head, *(f"  {left:<{_WIDTH}} | {right}".rstrip() for left, right in columns)]))


def terminal(report: Regression, transcripts: int) -> Iterator[str]:
    """What `lhc compare` prints after the verdict: the tasks, the usage, and the first transcripts of each kind."""
    for rows, look in (_changes(report, "worse"), _changes(report, "better"), _usage(report)):
        yield tables.text(rows, most=_ROWS, **look)
    for row in [*report.worse.index, *report.better.index][:transcripts]:
        if any(side.after for side in report.transcripts(row)):
            yield _page_text(report, row)


@looks.view.register
def _(report: Regression) -> Markup:
    return looks.card(report, ("Table", tables.table(report.comparison.table, level=report.comparison.level)))


@looks.figure.register
def _(report: Regression, ax: Axes | None = None, *, kind: str = "tasks") -> Axes | None:
    return looks.chosen({"tasks": report.flips, "difference": report.comparison}, kind, "kind").plot(ax)


@looks.sections.register
def _(report: Regression, *, task: str | None = None, most: int = 10) -> dict[str, Callable[[], object]]:
    def transcripts() -> None:
        """One task's; or `most` of those that got worse, and of those that got better."""
        rows = [*report.worse.index[:most], *report.better.index[:most]] if task is None else report.rows_of(task)
        if not (held := [row for row in rows if any(side.after for side in report.transcripts(row))]):
            show.quiet("These results hold no transcripts." if rows else "No task changed.")
        for row in held:
            show.markup(
                part("fold", _title(report, row), _page(report, row), open=row == held[0]), _page_text(report, row)
            )
        if held and task is None and len(rows) < len(report.table):
            show.quiet(
                f"These are the largest {len(rows):,} of {len(report.table):,} changes. Name any other as `task`."
            )

    return {
        **{side: partial(lambda side: _shown(*_changes(report, side)), side) for side in ("worse", "better")},
        "transcripts": transcripts,
        "usage": lambda: _shown(*_usage(report)),
        "findings": lambda: show.findings(report.findings),
    }
