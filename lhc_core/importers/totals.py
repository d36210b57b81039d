"""Rows of totals, which people add under a table and which must never be read as data."""

import re
from collections.abc import Sequence

_TOTAL = r"(?:grand ?|sub ?)?totals?|sum|summe|gesamt|mean|average|avg|overall|all"
_LABEL = re.compile(rf"\W*(?:{_TOTAL})(?: (?:{_TOTAL}|of|tasks|runs|rows|scores?|accuracy|correct))*(?: ?\(.*\))?\W*")
_ONLY_A_TOTAL = re.compile(r"\W*(?:grand ?|sub ?)?totals?\W*")  # nobody calls a task or a run this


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
