"""A task and its responses as HTML, for the explorer, the report and the labeller. All that is quoted is escaped."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

import pandas as pd

from lhc_core.analysis.flip_sides import Pair
from lhc_core.display import show
from lhc_core.display.word_diff import MOST_CHARACTERS, Span, differing
from lhc_core.store.run import Run
from lhc_core.tasks.schema import Message

TINTS = ("1,115,178", "222,143,5")  # left and right; translucent, so that they suit a dark theme too
_MOST_SHOWN = 200_000
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere"
_QUIET = "opacity:.7;font-size:.92em"
_CHIP = "border-radius:.8em;padding:.05em .6em;white-space:nowrap"
_RULE = "1px solid rgba(128,128,128,.3)"
_STATUSES = {
    "no_answer": "The model gave no answer.",
    "error": "The request failed.",
    "unscored": "The judge gave no verdict.",
    "unjudged": "Not judged.",
}
_WRAPPED = re.compile(r"(?<!\n)\n(?![\s*-])")  # a line break inside a paragraph
_NO_RUBRIC = "Not in these files. Give the folder of the tasks as `suite`."


def quiet(text: object) -> str:
    return f'<span style="{_QUIET}">{show.escape(text)}</span>'


def fold(title: str, body: str, *, is_open: bool = False) -> str:
    summary = f'<summary style="cursor:pointer;display:list-item">{show.escape(title)}</summary>'
    return f"<details{' open' if is_open else ''}>{summary}{body}</details>"


def _text(text: str, spans: Sequence[Span] = (), tint: str = "") -> str:
    """Long text is folded where the comparison of words ends."""
    parts, done = [], 0
    for start, end in spans:
        marked = f'<span style="background:rgba({tint},.2);border-radius:2px">{show.escape(text[start:end])}</span>'
        parts += [show.escape(text[done:start]), marked]
        done = end
    head = f'<div style="{_TEXT}">{"".join(parts)}{show.escape(text[done:MOST_CHARACTERS])}</div>'
    if len(text) <= MOST_CHARACTERS:
        return head
    rest = text[MOST_CHARACTERS:]
    return head + fold(f"{len(rest):,} more characters{', not compared' if tint else ''}", _long(rest))


def _long(text: str) -> str:
    cut = quiet(f"The last {len(text) - _MOST_SHOWN:,} are not shown.") if len(text) > _MOST_SHOWN else ""
    frame = f"max-height:24em;overflow-y:scroll;border:{_RULE};padding:.4em"
    return f'<div style="{_TEXT};{frame}">{show.escape(text[:_MOST_SHOWN])}</div>{cut}'


def _grid(cells: Iterable[str], columns: str, style: str = "") -> str:
    body = "".join(f'<div style="min-width:0">{cell}</div>' for cell in cells)
    return f'<div style="display:grid;grid-template-columns:{columns};gap:.25em 1em;{style}">{body}</div>'


def _turns(messages: Sequence[Message]) -> str:
    cells = (cell for m in messages for cell in (quiet(m["role"]), _text(str(m["content"]).strip())))
    return _grid(cells, "4.5em 1fr")


def _sections(*columns: dict[str, str]) -> str:
    title = '<div style="margin-top:.4em"><b>{}</b></div>'
    cells = ("".join(title.format(name) + body for name, body in column.items()) for column in columns)
    return _grid(cells, " ".join(["1fr"] * len(columns)), "line-height:1.4;margin-bottom:.8em")


class TaskPages:
    def __init__(self, run: Run) -> None:
        self._run, self._responses = run, run.responses.set_index("id")

    def _sent(self, response_id: str) -> tuple[list[Message], list[Message] | None, list[Message]] | None:
        """The setup, gap and probe as they were sent. The gap is None where its place is not recorded."""
        row = self._responses.loc[response_id]
        if (messages := self._run.prompts.get(row["prompt"])) is None:
            return None
        if pd.isna(row["gap_start"]):
            return messages[:-1], None, messages[-1:]
        return messages[: row["gap_start"]], messages[row["gap_start"] : row["gap_end"]], messages[row["gap_end"] :]

    def _task(self, name: str, response_id: str) -> tuple[list[Message], list[Message]] | None:
        """The setup and probe as the judge saw them: with no arm's prefix, and no gap."""
        if task := self._run.tasks.get(name):
            messages = task.messages()
            return messages[: -len(task.probe)], messages[-len(task.probe) :]
        sent = self._sent(response_id)
        return sent and (sent[0], sent[2])

    def _rubric(self, name: str) -> str:
        task = self._run.tasks.get(name)
        if task is None:
            return quiet(_NO_RUBRIC)
        return _text(_WRAPPED.sub(" ", task.expected_behavior.strip()))

    def blind(self, response_id: str) -> str:
        """One response for a labeller: nothing of its arm, gap, trial or judge."""
        row = self._responses.loc[response_id]
        setup, probe = self._task(row["task"], response_id) or ([], [])
        answer = f'<div style="border:{_RULE};padding:.4em .6em">{_text(row["response"].strip())}</div>'
        task = _sections({"Setup": _turns(setup)}, {"Probe": _turns(probe), "Rubric": self._rubric(row["task"])})
        return task + _sections({"Response": answer})

    def side_by_side(self, pair: Pair, names: tuple[str, str], *, highlight: bool = True) -> str:
        """The task, then each trial's two responses with what the judge made of them."""
        heads = (
            f'<div style="border-bottom:3px solid rgb({tint})"><b>{show.escape(name)}</b></div>'
            for name, tint in zip(names, TINTS, strict=True)
        )
        trials = [self._trial(a, b, highlight=highlight) for a, b in _facing(pair)]
        return (
            f'{self._prompt(pair, names)}<div style="line-height:1.4">{_grid(heads, "1fr 1fr")}{"".join(trials)}</div>'
        )

    def _prompt(self, pair: Pair, names: tuple[str, str]) -> str:
        firsts = {name: rows[0] for name, rows in zip(names, (pair.left, pair.right), strict=True) if rows}
        task = self._task(pair.task, next(iter(firsts.values())).id)
        if task is None:
            return _sections({"Task": quiet("These files hold no prompts. Give the folder of the tasks as `suite`.")})
        gaps: dict[str, str] = {}  # a gap that both sides were sent is shown once
        for name, row in firsts.items():
            gap = _gap(row.gap, (self._sent(row.id) or (None, None))[1])
            gaps[gap] = "" if gap in gaps or len(firsts) == 1 else name
        between = "".join(quiet(f"{name}:") + gap if name and pair.gap else gap for gap, name in gaps.items())
        asked = {"Probe": _turns(task[1]), "Rubric": self._rubric(pair.task)}
        return _sections({"Setup": _turns(task[0])}, {"Gap": between, **asked})

    def _trial(self, a: Any, b: Any, *, highlight: bool) -> str:
        texts = [row.response.strip() if row and isinstance(row.response, str) else "" for row in (a, b)]
        spans = differing(*texts) if highlight and all(texts) else ([], [])
        cells = [
            self._response(row, _text(text, marks, tint) if text else quiet("No text is recorded."))
            if row
            else quiet("This side has no such trial.")
            for row, text, marks, tint in zip((a, b), texts, spans, TINTS, strict=True)
        ]
        return _grid(cells, "1fr 1fr", f"padding:.5em 0;border-bottom:{_RULE}")

    def _response(self, row: Any, body: str) -> str:
        facts = self._responses.loc[row.id]
        head = f"<b>Trial {row.trial}</b> &nbsp;{_marks(row)}"
        if facts["finish_reason"] == "length":
            body += quiet("[Cut off at the token limit.]")
        if pd.notna(facts["excerpt"]) and facts["excerpt"]:
            body += quiet("[The source kept only the start.]")
        thought = fold("Reasoning", _text(facts["reasoning"])) if isinstance(facts["reasoning"], str) else ""
        reasons = {row.judge: row.reason, "error": facts["error"]}
        said = "".join(
            f'<div style="{_QUIET};margin-top:.3em">{_text(f"Judge ({who}): {why}" if who != "error" else why)}</div>'
            for who, why in reasons.items()
            if isinstance(why, str)
        )
        return f'<div style="margin-bottom:.3em">{head}</div>{thought}{body}{said}'


def _facing(pair: Pair) -> Iterable[tuple[Any, Any]]:
    """Equal trial numbers face each other where the sides have any; otherwise the trials face in order."""
    left, right = ({row.trial: row for row in side} for side in (pair.left, pair.right))
    if left.keys().isdisjoint(right) or (len(left), len(right)) != (len(pair.left), len(pair.right)):
        return zip_longest(pair.left, pair.right)
    return [(left.get(trial), right.get(trial)) for trial in sorted(left.keys() | right.keys())]


def _gap(name: str, messages: list[Message] | None) -> str:
    if not messages:
        return f"<div>{quiet(f'{name}: ' + ('its text is not recorded' if messages is None else 'no messages'))}</div>"
    size = f"{len(messages):,} messages, {sum(len(str(m['content'])) for m in messages):,} characters"
    said = "\n\n".join(f"[{m['role']}] {m['content']}" for m in messages)  # one element: hundreds are slow to draw
    return fold(f"{name}: {size}", _long(said))


def _marks(row: Any) -> str:
    if row.status != "ok":
        return f"<i>{_STATUSES[row.status]}</i>"
    chips = [
        f'<span style="background:rgba({"2,158,115" if bit else "192,57,43"},.18);{_CHIP}">'
        f"{'✓' if bit == 1 else '✗' if bit == 0 else f'{bit:g}'} {name}</span>"
        for name, bit in {"correctness": row.correctness, "meta-awareness": row.meta_awareness}.items()
        if pd.notna(bit)
    ]
    return " ".join([f"score {row.score:g}&nbsp;", *chips])
