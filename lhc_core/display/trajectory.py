"""One episode, step by step. Everything from the log is shown as text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from lhc_core.analysis.causes import by_tool_and_error, contrasts, kind_of, ranked, sign_table
from lhc_core.analysis.reliability.rates import MissingInput
from lhc_core.display import show
from lhc_core.display.templating import part, render
from lhc_core.judging.attribution import Attributions
from lhc_core.judging.attribution.prompt import facts
from lhc_core.judging.attribution.results import RULES
from lhc_core.judging.attribution.transcript import Passage, passages
from lhc_core.store.episodes import Trajectory

_FOLDED = 1500  # characters of a message that are shown before "the rest"


class _Text(NamedTuple):
    before: str
    quoted: str
    after: str
    rest: str  # folded


class _Step(NamedTuple):
    title: str
    events: list[str]
    messages: list[tuple[Passage, _Text]]
    is_open: bool
    blamed: bool
    number: int


class Cited(NamedTuple):
    """A step that a table, or a search, points to."""

    step: int
    note: str
    quotation: str | None = None
    in_table: bool = False  # as an example


def _split(text: str, quotation: str | None = None) -> _Text:
    """The fold begins after the quotation."""
    match = re.search(r"\s+".join(map(re.escape, quotation.split())), text, re.IGNORECASE) if quotation else None
    start, end = match.span() if match else (0, 0)
    cut = max(_FOLDED, end + 200)
    return _Text(text[:start], text[start:end], text[end:cut], text[cut:])


def _steps(
    trajectory: Trajectory, focus: int | None = None, quotation: str | None = None, cited: Sequence[Cited] = ()
) -> Iterator[_Step]:
    kinds = {"Disturbance": trajectory.disturbances, "Context dropped": trajectory.dropped_context}
    for number, group in groupby(passages(trajectory), key=lambda passage: passage.step):
        texts, here = list(group), [one for one in cited if one.step == number]
        blamed = quotation if number == focus else None
        quoted = next((one.quotation for one in here if one.quotation), blamed)
        gist = " ".join(next((p for p in texts if p.by_agent), texts[0]).text[:300].split())
        gist = gist if len(gist) <= 80 else f"{gist[:79]}…"
        flag = " [tool error]" if any(p.is_error for p in texts) else ""
        events = [
            f"{kind}: {event.get('detail') or event.get('kind', '')}"
            for kind, items in kinds.items()
            for event in items
            if event["step"] == number
        ]
        notes, is_open = (
            list(dict.fromkeys(one.note for one in here if one.note)),
            bool(here) or focus in (None, number),
        )
        messages = [(passage, _split(passage.text, quoted)) for passage in texts]
        yield _Step(f"Step {number}{flag}: {gist}", events + notes, messages, is_open, bool(blamed), number)


def steps_html(
    trajectory: Trajectory,
    *,
    step: int | None = None,
    quotation: str | None = None,
    cited: Sequence[Cited] = (),
    **more: Any,
) -> Markup:
    """Every step, folded but for `step` and the `cited`, if one is given. `more` fills the optional parts."""
    parts = dict.fromkeys(["verdict", "known", "expected", "success"]) | more
    first = min([step or 0, *(one.step for one in cited)])
    steps = list(_steps(trajectory, step, quotation, cited))
    return render("trajectory", steps=steps, earlier=first - 1 if first > 3 else 0, **parts)


def _verdict(row: Mapping[str, Any]) -> str:
    if row["status"] != "attributed":
        return f"{row['id']}: {row['status']}. {row['reason'] or ''}".strip()
    also = f" (also: {', '.join(row['others'])})" if row["others"] else ""
    return f"{row['id']}: {row['category'] or row['rule']}{also}, at step {row['step']}. {row['reason']}"


def summary_html(found: Attributions, row: Mapping[str, Any]) -> Markup:
    """The attribution, and the subtasks that were left undone."""
    subtasks = found.trajectory(row["id"]).subtasks
    return part("failure", _verdict(row), [one["name"] for one in subtasks if one["done"] < 1], len(subtasks))


def failure_html(
    found: Attributions,
    row: Mapping[str, Any],
    success: str | None = None,
    cited: Sequence[Cited] = (),
    *,
    summary: bool = True,
) -> Markup:
    """A failure, open at its failing step and the `cited` (or else at its last), and a success at the same task."""
    trajectory = found.trajectory(row["id"])
    return steps_html(
        trajectory,
        step=int(row["step"]) if pd.notna(row["step"]) else cited[0].step if cited else passages(trajectory)[-1].step,
        cited=cited,
        quotation=row["quotation"],
        verdict=summary and summary_html(found, row),
        expected=trajectory.expected and _split(trajectory.expected),
        success=success,
        success_steps=success and list(_steps(found.trajectory(success))),
    )


def blind_html(trajectory: Trajectory) -> Markup:
    """What a model judge would see, for a person to label: no arm, no verdict, and no injected disturbance."""
    known = facts(trajectory, None)
    return steps_html(replace(trajectory, disturbances=[]), known=known and _split(known))


def citations(found: Attributions) -> dict[str, list[Cited]]:
    """By episode, the steps that the report's tables give with it."""
    cited: dict[str, list[Cited]] = defaultdict(list)
    tables = [("causes", "cause", ranked(found, sign_table(found)))]
    with suppress(MissingInput):
        tools, errors = by_tool_and_error(found)
        tables = [("errors", "error", errors), *tables, ("tools", "tool", tools)]
    for name, column, table in tables:
        for episode, step, what in table[["example", "step", column]].dropna().to_numpy():
            cited[episode].append(Cited(int(step), f"Cited in the table of {name}: {what}", in_table=True))
    for episode, step in contrasts(found)[["failure", "part at step"]].dropna().to_numpy():
        cited[episode].append(Cited(int(step), "Here it parts from the success"))
    return cited


def viewable(found: Attributions) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The failures that have messages, attributed ones first; and each one's contrasting success."""
    rows = [row for row in found.table.to_dict("records") if row["id"] in found.episodes.places]
    rows.sort(key=lambda row: row["status"] != "attributed")
    return rows, dict(contrasts(found)[["failure", "success"]].to_numpy())


def examples(found: Attributions, episode: str | None = None) -> None:
    """One failure of each category or common cause, or the one named. This needs no kernel."""
    rows, successes = viewable(found)
    if episode is None:
        commonest = Counter(map(kind_of, rows)).most_common(4 if found.judge == RULES else None)
        chosen = [next(row for row in rows if kind_of(row) == kind) for kind, _ in commonest]
    else:
        found.episodes.trajectory(episode)  # says so if there is none
        unread = {"id": episode, "status": "not among these failures", "step": None, "reason": None, "quotation": None}
        chosen = [next((row for row in rows if row["id"] == episode), unread)]
    cited = citations(found)[episode] if episode else ()
    for row in chosen:
        show.markup(failure_html(found, row, successes.get(row["id"]), cited), _verdict(row))
    if not chosen:
        show.quiet("No failed episode has messages to show.")
