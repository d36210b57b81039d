"""One episode, step by step. Everything from the log is shown as text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import ipywidgets
import pandas as pd
from markupsafe import Markup

from lhc_core._util.text import printable
from lhc_core.analysis.causes import contrasts, kind_of
from lhc_core.display import show
from lhc_core.display.templating import render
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


def _split(text: str, quotation: str | None = None) -> _Text:
    """The fold begins after the quotation."""
    match = re.search(r"\s+".join(map(re.escape, quotation.split())), text) if quotation else None
    start, end = match.span() if match else (0, 0)
    cut = max(_FOLDED, end + 200)
    return _Text(text[:start], text[start:end], text[end:cut], text[cut:])


def _steps(trajectory: Trajectory, focus: int | None = None, quotation: str | None = None) -> Iterator[_Step]:
    kinds = {"Disturbance": trajectory.disturbances, "Context dropped": trajectory.dropped_context}
    for number, group in groupby(passages(trajectory), key=lambda passage: passage.step):
        texts, quoted = list(group), quotation if number == focus else None
        gist = " ".join(next((p for p in texts if p.by_agent), texts[0]).text[:300].split())
        gist = gist if len(gist) <= 80 else f"{gist[:79]}…"
        flag = " [tool error]" if any(p.is_error for p in texts) else ""
        events = [
            f"{kind}: {event.get('detail') or event.get('kind', '')}"
            for kind, items in kinds.items()
            for event in items
            if event["step"] == number
        ]
        messages = [(passage, _split(passage.text, quoted)) for passage in texts]
        yield _Step(f"Step {number}{flag}: {gist}", events, messages, focus in (None, number), bool(quoted))


def steps_html(trajectory: Trajectory, *, step: int | None = None, quotation: str | None = None, **more: Any) -> Markup:
    """Every step, folded but for `step` if one is given. `more` is for the optional parts of the template."""
    parts = dict.fromkeys(["verdict", "known", "expected", "success"]) | more
    earlier = step - 1 if step and step > 3 else 0
    return render("trajectory", steps=list(_steps(trajectory, step, quotation)), earlier=earlier, **parts)


def _verdict(row: Mapping[str, Any]) -> str:
    if row["status"] != "attributed":
        return f"{row['id']}: {row['status']}. {row['reason'] or ''}".strip()
    also = f" (also: {', '.join(row['others'])})" if row["others"] else ""
    return f"{row['id']}: {row['category'] or row['rule']}{also}, at step {row['step']}. {row['reason']}"


def failure_html(found: Attributions, row: Mapping[str, Any], success: str | None = None) -> Markup:
    """A failure, open at its failing step (or else its last), and a success at the same task if there is one."""
    trajectory = found.trajectory(row["id"])
    return steps_html(
        trajectory,
        step=passages(trajectory)[-1].step if pd.isna(row["step"]) else int(row["step"]),
        quotation=row["quotation"],
        verdict=_verdict(row),
        expected=trajectory.expected and _split(trajectory.expected),
        success=success,
        success_steps=success and list(_steps(found.trajectory(success))),
    )


def blind_html(trajectory: Trajectory) -> Markup:
    """What a model judge would see, for a person to label: no arm, no verdict, and no injected disturbance."""
    known = facts(trajectory, None)
    return steps_html(replace(trajectory, disturbances=[]), known=known and _split(known))


def _viewable(found: Attributions) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The failures that have messages, attributed ones first; and each one's contrasting success."""
    rows = [row for row in found.table.to_dict("records") if row["id"] in found.episodes.places]
    rows.sort(key=lambda row: row["status"] != "attributed")
    return rows, dict(contrasts(found)[["failure", "success"]].to_numpy())


def examples(found: Attributions, episode: str | None = None) -> None:
    """One failure of each category or common cause, or the one named. This needs no kernel."""
    rows, successes = _viewable(found)
    if episode is None:
        commonest = Counter(map(kind_of, rows)).most_common(4 if found.judge == RULES else None)
        chosen = [next(row for row in rows if kind_of(row) == kind) for kind, _ in commonest]
    else:
        found.episodes.trajectory(episode)  # says so if there is none
        unread = {"id": episode, "status": "not among these failures", "step": None, "reason": None, "quotation": None}
        chosen = [next((row for row in rows if row["id"] == episode), unread)]
    for row in chosen:
        show.markup(failure_html(found, row, successes.get(row["id"])), _verdict(row))
    if not chosen:
        show.quiet("No failed episode has messages to show.")


def viewer(found: Attributions) -> ipywidgets.Widget | None:
    """Choose a category and a failure; it opens at the failing step. None when there is no failure to show."""
    rows, successes = _viewable(found)
    if not rows:
        return None
    kinds = list(map(kind_of, rows))
    kind = ipywidgets.Dropdown(options=[("all", None), *((printable(k), k) for k in dict.fromkeys(kinds))])
    which, page = ipywidgets.Dropdown(layout={"width": "40em"}), ipywidgets.HTML()

    def choose(_: object = None) -> None:
        which.options = [(printable(row["id"]), n) for n, row in enumerate(rows) if kind.value in (None, kinds[n])]
        which.index = 0
        draw()

    def draw(_: object = None) -> None:
        if which.value is not None:
            row = rows[which.value]
            page.value = show.inert(failure_html(found, row, successes.get(row["id"])))

    kind.observe(choose, "value")
    which.observe(draw, "value")
    choose()
    return ipywidgets.VBox([ipywidgets.HBox([kind, which]), page])
