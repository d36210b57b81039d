"""The one rule for what an interval of a difference allows anyone to claim."""

from typing import Literal

from lhc_core.stats.intervals import TOLERANCE, Interval

FEWEST = 6  # clusters; with fewer, all of them favour one of two equal arms more than 5% of the time
Outcome = Literal["better", "worse", "equivalent", "not_measurably_different", "inconclusive"]
DIRECTED: tuple[Outcome, ...] = ("better", "worse")
CLAIMS: tuple[Outcome, ...] = (*DIRECTED, "equivalent")


def verdict(found: Interval, *, span: float = 1.0, margin: float | None = None) -> Outcome:
    """`span` is the width of the scale, and `margin` the difference too small to matter.

    An end that touches zero does not exclude it.

    >>> verdict(Interval(0.3, 0.1, 0.5, n=24)), verdict(Interval(0.3, 0.1, 0.5, n=5))
    ('better', 'inconclusive')
    """
    slack = TOLERANCE * span
    outcome: Outcome = "not_measurably_different"
    if found.low > slack or found.high < -slack:
        outcome = "better" if found.low > 0 else "worse"
    elif within(found, margin):
        outcome = "equivalent"
    return "inconclusive" if not found.low <= found.high or (found.n < FEWEST and outcome in CLAIMS) else outcome


def within(found: Interval, margin: float | None) -> bool:
    return margin is not None and -margin <= found.low and found.high <= margin


def too_few(*counts: int) -> str:
    """A note for a figure that rests on fewer clusters than a claim needs; else empty."""
    return f"too few tasks ({' and '.join(map(str, counts))})" if min(counts) < FEWEST else ""
