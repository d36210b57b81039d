"""The gap length at which accuracy is half of what it is with no gap. See docs/methods/statistics.md."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lhc_core.stats.clusters import clustered_mean
from lhc_core.stats.intervals import TOLERANCE, Floats, Interval

CLIFF = 0.6  # of the no-gap accuracy: a fall of more between two neighbouring lengths says little of the way down
_HALVINGS = 14  # of the stretch between two lengths, in search of an interval's end


def half_life(lengths: Sequence[float], scores: ArrayLike, clusters: ArrayLike, *, level: float = 0.95) -> Interval:
    """`scores` is [task, length], and `lengths` rise from 0. Each task's score is interpolated in log length.

    The interval spans every length L at which a paired t test over clusters does not reject that the mean of
    y(L) - y(0) / 2 is zero. It takes in the whole of a stretch where interpolation has nothing to go on: from 0 to
    the shortest gap, or across a cliff. What lies beyond the longest gap is infinite. With nothing to halve: NaN.

    >>> found = half_life([0, 1000, 4000], [[1, 1, 0]] * 12, range(12))
    >>> round(found.estimate), found.low, found.high
    (2000, 1000.0, 4000.0)
    """
    y = np.asarray(scores, dtype=float)
    excess, span = y - y[:, :1] / 2, float(np.nanmax(np.abs(y), initial=1))

    def test(place: float) -> Interval:
        """`place` counts the lengths, and its fraction is the way to the next."""
        before, after, part = math.floor(place), math.ceil(place), place % 1
        values = (1 - part) * excess[:, before] + part * excess[:, after]
        return clustered_mean(values, clusters, bounds=(-span / 2, span), level=level, method="t")

    tests = [test(place) for place in range(len(lengths))]
    means, lows, highs, counts = np.array(tests).T
    if not means[0] > TOLERANCE or len(lengths) < 2:
        return Interval(math.nan, math.nan, math.nan, tests[0].n)
    last = len(lengths) - 1
    first = _first(means <= TOLERANCE)
    place = math.inf if first is None else first - 1 + min(means[first - 1] / (means[first - 1] - means[first]), 1)
    if counts.min() < 2:
        return Interval(_length(lengths, place), math.nan, math.nan, int(counts.min()))

    # The first length that may have halved, and the last that may not have.
    may, may_not = _first(lows <= 0), last - (_first(highs[::-1] >= 0) or 0)
    low = last if may is None else _edge(lambda at: test(at).low > 0, may - 1) if may > 1 else 0
    high = math.inf if may_not == last else _edge(lambda at: test(at).high >= 0, may_not) if may_not else 1
    if first is not None and means[first - 1] - means[first] > CLIFF * 2 * means[0]:
        low, high = min(low, first - 1), max(high, first)
    estimate, shortest, longest = (_length(lengths, at) for at in (place, min(low, place), max(high, place)))
    return Interval(estimate, shortest, longest, int(counts.min()))


def _first(marks: Floats) -> int | None:
    return int(marks.argmax()) if marks.any() else None


def _edge(holds: Callable[[float], bool], start: float) -> float:
    """Where, between `start` and the next length, `holds` stops being true."""
    for halving in range(1, _HALVINGS + 1):
        start += 0.5**halving * holds(start + 0.5**halving)
    return start


def _length(lengths: Sequence[float], place: float) -> float:
    if place == math.inf or place <= 1:
        return float(place * lengths[1])
    before, after = lengths[math.floor(place)], lengths[math.ceil(place)]
    return float(before * (after / before) ** (place % 1))
