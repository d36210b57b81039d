"""One episode, step by step. Everything from the log is shown as text."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import ipywidgets
import pandas as pd

from lhc_core.analysis.causes import contrasts
from lhc_core.display import show
from lhc_core.judging.attribution import Attributions
from lhc_core.judging.attribution.prompt import facts
from lhc_core.judging.attribution.transcript import Passage, passages
from lhc_core.store.episodes import Trajectory

_FOLDED = 1500  # characters of a message that are shown before "the rest"
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;font-family:monospace;font-size:.9em;line-height:1.3"


def steps_html(trajectory: Trajectory, *, step: int | None = None, quotation: str | None = None) -> str:
    """Every step, folded but for `step` if one is given. Those before it share a fold, so the view opens at it."""
    events: dict[int, list[str]] = {}
    for word, items in (("Disturbance", trajectory.disturbances), ("Context dropped", trajectory.dropped_context)):
        for event in items:
            events.setdefault(event["step"], []).append(f"{word}: {event.get('detail') or event.get('kind', '')}")
    blocks = [
        _step(
            number,
            list(group),
            events.get(number, []),
            quotation if number == step else None,
            focus=step,
            blamed=bool(quotation),
        )
        for number, group in groupby(passages(trajectory), key=lambda passage: passage.step)
    ]
    if step and step > 3:
        blocks[: step - 1] = [_fold(f"Steps 1 to {step - 1}", "".join(blocks[: step - 1]))]
    return "".join(blocks)


def _fold(title: str, body: str, *, is_open: bool = False, edge: str = "#ccc") -> str:
    frame = f"border-left:3px solid {edge};padding-left:.6em;margin:.2em 0"
    summary = f'<summary style="cursor:pointer;display:list-item">{show.escape(title)}</summary>'
    return f'<details{" open" if is_open else ""} style="{frame}">{summary}{body}</details>'


def _step(
    number: int, texts: list[Passage], events: list[str], quotation: str | None, *, focus: int | None, blamed: bool
) -> str:
    gist = " ".join(next((p for p in texts if p.by_agent), texts[0]).text[:300].split())[:90]
    flag = " [tool error]" if any(p.is_error for p in texts) else ""
    body = "".join(f"<div><i>{show.escape(event)}</i></div>" for event in events)
    for passage in texts:
        body += f"<div><b>{show.escape(passage.speaker)}</b> (message {passage.message})</div>"
        body += _message(passage.text, quotation)
    return _fold(
        f"Step {number}{flag}: {gist}",
        body,
        is_open=focus in (None, number),
        edge="#c0392b" if blamed and focus == number else "#ccc",
    )


def _message(text: str, quotation: str | None) -> str:
    """A long message is folded, never cut; the fold begins after the quotation."""
    match = re.search(r"\s+".join(map(re.escape, quotation.split())), text) if quotation else None
    start, end = match.span() if match else (0, 0)
    cut = max(_FOLDED, end + 200)
    marked = f'<span style="background:#ffe58f;color:#000">{show.escape(text[start:end])}</span>' if match else ""
    head = f'<div style="{_TEXT}">{show.escape(text[:start])}{marked}{show.escape(text[end:cut])}</div>'
    rest = f'<div style="{_TEXT}">{show.escape(text[cut:])}</div>'
    return head + (_fold(f"{len(text) - cut:,} more characters", rest) if text[cut:] else "")


def _verdict(row: Mapping[str, Any]) -> str:
    if row["status"] != "attributed":
        return f"{row['id']}: {row['status']}. {row['reason'] or ''}".strip()
    also = f" (also: {', '.join(row['others'])})" if row["others"] else ""
    return f"{row['id']}: {row['category']}{also}, at step {row['step']}. {row['reason']}"


def failure_html(found: Attributions, row: Mapping[str, Any], success: str | None = None) -> str:
    """A failure, open at its failing step (or else its last), and a success at the same task if there is one."""
    trajectory = found.trajectory(row["id"])
    step = passages(trajectory)[-1].step if pd.isna(row["step"]) else int(row["step"])
    parts = [
        f"<p><b>{show.escape(_verdict(row))}</b></p>",
        steps_html(trajectory, step=step, quotation=row["quotation"]),
    ]
    if trajectory.expected:
        parts.append(_fold("What success needed", _message(trajectory.expected, None)))
    if success:
        parts.append(
            _fold(f"For contrast, a success: {success}", steps_html(found.trajectory(success)), edge="#029e73")
        )
    return "".join(parts)


def blind_html(trajectory: Trajectory) -> str:
    """What a model judge would see, for a person to label: no arm, no verdict, and no injected disturbance."""
    known = facts(trajectory, None)
    steps = steps_html(replace(trajectory, disturbances=[]))
    return (_fold("What the harness knew", _message(known, None), is_open=True) if known else "") + steps


def _viewable(found: Attributions) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The failures that have messages, attributed ones first; and each one's contrasting success."""
    rows = [row for row in found.table.to_dict("records") if row["id"] in found.episodes.places]
    rows.sort(key=lambda row: row["status"] != "attributed")
    return rows, dict(contrasts(found)[["failure", "success"]].to_numpy())


def examples(found: Attributions, episode: str | None = None) -> None:
    """One failure of each category, or the one named. This needs no kernel."""
    rows, successes = _viewable(found)
    if episode is None:
        chosen = list({row["category"]: row for row in reversed(rows)}.values())
        chosen.sort(key=rows.index)
    else:
        found.episodes.trajectory(episode)  # says so if there is none
        unread = {"id": episode, "status": "not among these failures", "step": None, "reason": None, "quotation": None}
        chosen = [next((row for row in rows if row["id"] == episode), unread)]
    for row in chosen:
        show.markup(failure_html(found, row, successes.get(row["id"])), _verdict(row))
    if not chosen:
        show.box("No failed episode has messages to show.")


def viewer(found: Attributions) -> ipywidgets.Widget | None:
    """Choose a category and a failure; it opens at the failing step. None when there is no failure to show."""
    rows, successes = _viewable(found)
    if not rows:
        return None
    kinds = [row["category"] or row["status"] for row in rows]
    kind = ipywidgets.Dropdown(options=[("all", None), *((show.printable(k), k) for k in dict.fromkeys(kinds))])
    which, page = ipywidgets.Dropdown(layout={"width": "40em"}), ipywidgets.HTML()

    def choose(_: object = None) -> None:
        which.options = [(show.printable(row["id"]), n) for n, row in enumerate(rows) if kind.value in (None, kinds[n])]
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
