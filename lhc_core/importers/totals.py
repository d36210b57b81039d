"""Rows of totals, which people add under a table and which must never be read as data."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from lhc_core.store.jsonl import Record

_TOTAL = r"(?:grand ?|sub ?)?totals?|sum|summe|gesamt|(?:macro |micro |weighted )?(?:mean|average|avg)|overall|all"
_LABEL = re.compile(rf"\W*(?:{_TOTAL})(?: (?:{_TOTAL}|of|tasks|runs|rows|scores?|accuracy|correct))*(?: ?\(.*\))?\W*")
_ONLY_A_TOTAL = re.compile(r"\W*(?:grand ?|sub ?)?totals?\W*")  # nobody calls a task or a run this
_HINT = re.compile(  # of a total, if its numbers bear that out
    rf"(?<![^\W\d_])(?:{_TOTAL}|summary|aggregate|accuracy|rate|mittelwert|durchschnitt|moyenne|media|promedio|итого)"
    r"(?![^\W\d_])|^[σ∑]$|合计|合計|总计|平均|합계|평균"
)
_MANY = 5  # scores, whose exact sum or mean is no coincidence


def named_like_total(label: str) -> bool:
    return bool(_LABEL.fullmatch(label.casefold().replace("_", " ")))


def named_total(label: str) -> bool:
    return bool(_ONLY_A_TOTAL.fullmatch(label.casefold().replace("_", " ")))


def adds_up(value: float, others: Sequence[float]) -> bool:
    """Whether `value` is the sum or the mean of `others`, or the mean in percent, to the digits that it has."""
    digits = len(f"{value:.6f}".rstrip("0").partition(".")[2])
    mean, slack = sum(others) / (len(others) or 1), 0.5 * 10**-digits + 1e-9
    close = abs(value - sum(others)) <= 0.005 or abs(value - mean) <= (slack if digits else 0.005)
    return bool(others) and (close or (value > max(others) and abs(value - 100 * mean) <= slack))


def total_rows(rows: list[Record]) -> list[int]:
    """The rows that hold the sum or the mean of others in their group, and are named like a total or come last."""
    scores: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    suspects: dict[str, list[int]] = defaultdict(list)

    def groups(row: Record) -> set[tuple[Any, ...]]:
        own = [(key, row.get(key)) for key in ("arm", "gap", "trial", "category")]
        return {group for size in range(len(own) + 1) for group in combinations(own, size)}

    def score(row: Record) -> float | None:
        return next((row[key] for key in ("score", "success", "correctness") if isinstance(row.get(key), float)), None)

    tasks = list(dict.fromkeys(row.get("task") or "" for row in rows))
    named = {task for task in tasks if named_like_total(task)}
    hinted = {task for task in tasks if _HINT.search(task.casefold())}
    possible = {*named, *hinted, *tasks[-1:]}
    usual = {score(row) for row in rows if (row.get("task") or "") not in possible}
    # A score that other tasks have too is no evidence. A name that says nothing needs whole numbers around it.
    odd = {row.get("task") or "" for row in rows if score(row) not in usual and score(row) not in (None, 0, 0.5, 1)}
    whole = all(value is None or value.is_integer() for value in usual)
    labels = named | (odd if whole else odd & hinted)
    for index, row in enumerate(rows if labels else ()):
        if row.get("task") in labels:
            suspects[row["task"]].append(index)
        elif (value := score(row)) is not None:
            for group in groups(row):
                scores[group].append(value)

    def proven(label: str, found: list[int]) -> bool:
        """A task may be called "sum", and its 0 or 1 may add up by chance."""
        own = {index: value for index in found if (value := score(rows[index])) is not None}
        fewest = 1 if label in named else _MANY
        among = {n: [scores[group] for group in groups(rows[n]) if len(scores[group]) >= fewest] for n in own}
        if not all(any(adds_up(value, others) for others in among[n]) for n, value in own.items()):
            return named_total(label) and any(value > max(scores[()], default=value) for value in own.values())
        if label not in named:  # one score among its like may be their mean by chance
            most = max(scores[()])
            return any(value > most + 1 or (value % 1 and (whole or len(own) > 1)) for value in own.values())
        return named_total(label) or any(value not in (0, 1, *scores[()]) for value in own.values())

    return [index for label, found in suspects.items() if proven(label, found) for index in found]
