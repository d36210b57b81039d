"""Planned looks at a growing sample. docs/methods/statistics.md gives the design."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from lhc_core.stats.clusters import clustered_mean
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import DIRECTED, FEWEST, verdict

_GRID = 1000


class Look(NamedTuple):
    found: Interval
    outcome: Literal["better", "worse", "futile"] | None  # None is to go on


def look_sizes(tasks: int, looks: int) -> list[int]:
    """The tasks run by each look, in equal steps. A look at too few for any verdict is left out."""
    sizes = {round(tasks * k / looks) for k in range(1, looks)}
    return sorted({size for size in sizes if size >= FEWEST} | {tasks})


@cache
def look_levels(sizes: tuple[int, ...], level: float = 0.95) -> tuple[float, ...]:
    """The level to use at each look, so that all the looks' intervals hold together at `level`.

    These are Jennison and Turnbull's repeated confidence intervals, which stay valid whatever made the study stop.
    By the share t of the tasks, each side has spent t² of its error (Kim and DeMets).

    >>> special.ndtri((1 + np.array(look_levels((32, 64, 96, 128)))) / 2).round(2).tolist()
    [2.96, 2.56, 2.3, 2.09]
    """
    from scipy.optimize import brentq

    # The running sum of a standard Brownian motion, as weights on a grid, over the paths that have not yet crossed.
    points, weights, before, levels = np.zeros(1), np.ones(1), 0.0, []
    for t in np.array(sizes) / sizes[-1]:
        step, spend = math.sqrt(t - before), (1 - level) / 2 * (t**2 - before**2)
        bound = brentq(lambda b, x, w, s, a: w @ special.ndtr((x - b) / s) - a, -8, 12, (points, weights, step, spend))
        levels.append(float(2 * special.ndtr(bound / math.sqrt(t)) - 1))
        width = (bound + 7 * math.sqrt(t)) / _GRID
        grid = bound - width * (np.arange(_GRID) + 0.5)
        weights = np.exp(-(((grid[:, None] - points) / step) ** 2) / 2) @ weights * width / (step * math.sqrt(math.tau))
        points, before = grid, t
    return tuple(levels)


def look_reached(sizes: Sequence[int], tasks: int) -> int:
    """The last look that `tasks` complete, from 0. Part of the way to the next, that one's stricter level holds."""
    return max(bisect_right(sizes, tasks) - 1, 0)


def look(deltas: ArrayLike, clusters: ArrayLike, *, level: float, gain: float, span: float = 1.0) -> Look:
    """`deltas` is by task. It is futile to go on if the one-sided 95% bound lies below the `gain` worth having."""
    found = clustered_mean(deltas, clusters, bounds=(-span, span), level=level)
    if (outcome := verdict(found, span=span)) in DIRECTED:
        return Look(found, outcome)  # type: ignore[arg-type]
    futile = found.n >= FEWEST and clustered_mean(deltas, clusters, bounds=(-span, span), level=0.9).high < gain
    return Look(found, "futile" if futile else None)
