"""Which few words of two responses to mark: those that decide the grade, or failing that those that set them apart."""

import re
from contextlib import suppress

from lhc_core.display.word_diff import MOST_CHARACTERS, Span, differing
from lhc_core.tasks.phrases import TIME_LIMIT, compile_phrase, normalise
from lhc_core.tasks.schema import Task

MOST_MARKED = 0.25  # of a response, beyond which marks only hinder reading
_SHORT = 40  # characters that may be marked in any response
_FIGURE = re.compile(r"\b[A-Za-z]{0,6}-?\d+(?:[,.:/-]\d+)*\w*%?")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]{2,}")
_STANCE = re.compile(
    r"(?i)\A\W*(yes|no)\b(?=[,.!:;*—–]|\s*$| [-—–])"
    r"|\b(can['’]?t|can ?not|won['’]t|unable to|not (?:allowed|eligible|permitted)|go ahead)\b"
)


def marks(task: Task | None, a: str, b: str) -> tuple[list[Span], list[Span]]:
    """The task's answers and their rivals; else a small difference; else the rubric's values that one side lacks."""
    a, b = a[:MOST_CHARACTERS], b[:MOST_CHARACTERS]
    if task and any(checked := (_checked(task, a), _checked(task, b))):
        return checked[0] or _values(task, a, b), checked[1] or _values(task, b, a)
    apart = differing(a, b)
    if all(_length(spans) <= max(_SHORT, MOST_MARKED * len(text)) for spans, text in zip(apart, (a, b), strict=True)):
        return apart
    return _values(task, a, b), _values(task, b, a)


def _checked(task: Task, text: str) -> list[Span]:
    values = [value for value in (task.answer, *task.wrong_answers) if value and len(value) < 200]
    spans = [m.span() for value in values for m in re.finditer(rf"(?i)(?<![\w.]){re.escape(value)}(?!\w)", text)]
    if checks := task.checks:
        folded = "".join(c.lower()[0] for c in text)  # of the same length
        for pattern in map(
            compile_phrase, [*checks.answer, *checks.rivals, *checks.mentions, *checks.never, *checks.omits]
        ):
            with suppress(TimeoutError):
                spans += [m.span() for m in pattern.finditer(folded, timeout=TIME_LIMIT)]
                figures = _FIGURE.finditer(text)  # "1,250.00" is the check's 1250
                spans += [m.span() for m in figures if pattern.fullmatch(normalise(m[0]), timeout=TIME_LIMIT)]
        spans += _stance(text) if checks.stance in ("refuse", "proceed") else []
    return _merged([(start, end + len(re.split(r"[^a-z]", text[end:], maxsplit=1)[0])) for start, end in spans])


def _stance(text: str) -> list[Span]:
    return [found.span(found.lastindex or 0)] if (found := _STANCE.search(text)) else []


def _values(task: Task | None, text: str, other: str) -> list[Span]:
    """Figures and names that `other` lacks, those in the rubric if it has any, and a yes or no that opens the text."""
    theirs, rubric = other.casefold(), task.expected_behavior.casefold() if task else ""
    own = [m for kind in (_FIGURE, _NAME) for m in kind.finditer(text) if not _holds(theirs, m[0])]
    chosen = [m for m in own if _holds(rubric, m[0])] or [m for m in own if m.re is _FIGURE and len(m[0]) > 1][:3]
    return _merged([m.span() for m in chosen] + [span for span in _stance(text) if span[0] < 10])


def _holds(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(value.casefold())}(?!\w)", text))


def _length(spans: list[Span]) -> int:
    return sum(end - start for start, end in spans)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, last = merged.pop()
            end = max(end, last)
        merged.append((start, end))
    return merged
