"""A task and its responses, as `templates/task.html` shows them in the explorer, the report and the labeller."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from lhc_core.analysis.flip_sides import Pair
from lhc_core.display.deciding import marks as deciding_marks
from lhc_core.display.style import arm_colours
from lhc_core.display.templating import part
from lhc_core.display.word_diff import MOST_CHARACTERS, Span
from lhc_core.store.run import Run
from lhc_core.tasks.schema import Message

_STATUSES = {
    "no_answer": "The model gave no answer.",
    "error": "The request failed.",
    "unscored": "The judge gave no verdict.",
    "unjudged": "Not judged.",
}
_WRAPPED = re.compile(r"(?<!\n)\n(?![\s*-])")  # a line break inside a paragraph
_MID_SENTENCE = re.compile(r"(?<=[^\n]{50}[\w,])\n(?=[a-z—(])")  # likewise, where lines may also be data


class Text(NamedTuple):
    pieces: list[tuple[str, bool]]  # each with whether it is marked
    rest: str  # beyond the comparison of words
    compared: bool


def marked(text: str, spans: Sequence[Span] | None = None) -> Text:
    cuts = [0, *(end for span in spans or () for end in span), MOST_CHARACTERS]
    pieces = [(text[start:end], bool(n % 2)) for n, (start, end) in enumerate(pairwise(cuts))]
    return Text(pieces, text[MOST_CHARACTERS:], spans is not None)


def _turns(messages: Sequence[Message]) -> list[tuple[str, Text]]:
    return [(message["role"], marked(_MID_SENTENCE.sub(" ", str(message["content"]).strip()))) for message in messages]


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

    def _task(self, name: str, response_id: str) -> dict[str, Any] | None:
        """The task as the judge saw it: with no arm's prefix, and no gap."""
        if task := self._run.tasks.get(name):
            messages, start = task.messages(), -len(task.probe)
            rubric = marked(_WRAPPED.sub(" ", task.expected_behavior.strip()))
            return {"setup": _turns(messages[:start]), "probe": _turns(messages[start:]), "rubric": rubric}
        sent = self._sent(response_id)
        return sent and {"setup": _turns(sent[0]), "probe": _turns(sent[2]), "rubric": None}

    def blind(self, response_id: str) -> Markup:
        """One response for a labeller: nothing of its arm, gap, trial or judge."""
        row = self._responses.loc[response_id]
        task = self._task(row["task"], response_id) or {"setup": [], "probe": [], "rubric": None}
        return part("task.blind", task, marked(row["response"].strip()))

    def side_by_side(
        self, pair: Pair, names: tuple[str, str], *, highlight: bool = True, metric: str = "score"
    ) -> Markup:
        """Each trial's two responses with what the judge made of them, under the probe and the folded task."""
        firsts = {name: rows[0] for name, rows in zip(names, (pair.left, pair.right), strict=True) if rows}
        sides: dict[tuple[str, str], str] = {}  # a gap that both sides were sent is shown once
        for name, row in firsts.items():
            gap = _gap(row.gap, (self._sent(row.id) or (None, None))[1])
            sides[gap] = "" if gap in sides or len(firsts) == 1 or not pair.gap else name
        gaps = [{"title": title, "text": text, "side": side} for (title, text), side in sides.items()]
        trials = [self._trial(pair.task, a, b, highlight=highlight) for a, b in _facing(pair, metric)]
        arms = arm_colours(row.arm for row in firsts.values())
        colours = list(arms.values()) if len(arms) == 2 else ["#888888"] * 2  # a colour always means an arm
        task = self._task(pair.task, next(iter(firsts.values())).id)
        return part("task.side_by_side", task, gaps, names, colours, trials)

    def _trial(self, task: str, a: Any, b: Any, *, highlight: bool) -> list[dict[str, Any] | None]:
        texts = [row.response.strip() if row and isinstance(row.response, str) else "" for row in (a, b)]
        spans = deciding_marks(self._run.tasks.get(task), *texts) if highlight and all(texts) else ([], [])
        return [
            row and self._response(row) | {"text": text and marked(text, marks)}
            for row, text, marks in zip((a, b), texts, spans, strict=True)
        ]

    def _response(self, row: Any) -> dict[str, Any]:
        facts = self._responses.loc[row.id]
        notes = [
            facts["finish_reason"] == "length" and "[Cut off at the token limit.]",
            pd.notna(facts["excerpt"]) and facts["excerpt"] and "[The source kept only the start.]",
            isinstance(row.reason, str) and f"Judge ({row.judge}): {row.reason}",
            facts["error"],
        ]
        metrics = {"correctness": row.correctness, "meta-awareness": row.meta_awareness}
        return {
            "trial": row.trial,
            "status": _STATUSES.get(row.status),
            "score": row.score,
            "metrics": {name: value for name, value in metrics.items() if pd.notna(value)},
            "reasoning": isinstance(facts["reasoning"], str) and marked(facts["reasoning"]),
            "notes": [marked(note) for note in notes if isinstance(note, str)],
        }


def _facing(pair: Pair, metric: str) -> list[tuple[Any, Any]]:
    """Equal trial numbers face each other where there are any, else the trials in order. Those that differ lead."""
    left, right = ({row.trial: row for row in side} for side in (pair.left, pair.right))
    facing: Iterable[tuple[Any, Any]] = [(left.get(n), right.get(n)) for n in sorted(left.keys() | right.keys())]
    if left.keys().isdisjoint(right) or (len(left), len(right)) != (len(pair.left), len(pair.right)):
        facing = zip_longest(pair.left, pair.right)
    return sorted(
        facing, key=lambda both: not (all(both) and abs(getattr(both[0], metric) - getattr(both[1], metric)) > 0)
    )


def _gap(name: str, messages: list[Message] | None) -> tuple[str, str]:
    """A title, and all the messages as one text: hundreds of elements are slow to draw."""
    if not messages:
        return f"{name}: {'its text is not recorded' if messages is None else 'no messages'}", ""
    size = f"{len(messages):,} messages, {sum(len(str(m['content'])) for m in messages):,} characters"
    return f"{name}: {size}", "\n\n".join(f"[{m['role']}] {m['content']}" for m in messages)
