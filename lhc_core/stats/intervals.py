"""The one interval routine: a mean over tasks. docs/methods/statistics.md gives the formula."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from lhc_core._util.errors import LhcError, suggest

METHODS = ("default", "t", "percentile")
RESAMPLES = 10_000
TOLERANCE = 1e-9  # two values closer than this share of the scale are tied
_FADE = 0.7  # each task outside the largest tie leaves this much of the allowance for unseen values
_BATCH = 2_000_000  # values drawn at a time, so that memory does not grow with the number of tasks

Bounds = tuple[float, float]
Floats = NDArray[np.float64]


class Interval(NamedTuple):
    """An estimate from `n` tasks. With no task all three numbers are NaN; with one, `low` and `high` are."""

    estimate: float
    low: float
    high: float
    n: int


def mean_interval(
    values: ArrayLike, *, bounds: Bounds, level: float = 0.95, method: str = "default", seed: int = 0
) -> Interval:
    """The mean of one value per task, with its interval. Missing values are left out.

    `bounds` is the least and the most that a value could be: (0, 1) for a success rate, (-2, 2) for a difference
    of LHC scores. When every task ties, each method gives the default's interval, which never has zero width.
    """
    if method not in METHODS:
        raise LhcError(f"{method!r} is not a known method", field="interval", remedy=suggest(method, METHODS))
    check_level(level)
    sample = np.asarray(values, dtype=float).ravel()
    sample = np.sort(sample[~np.isnan(sample)])  # sorted, so that a bootstrap does not depend on the order of rows
    n = len(sample)
    if n < 2:
        return Interval(float(sample[0]) if n else math.nan, math.nan, math.nan, n)
    mean = float(sample.mean())
    tied = largest_tie(sample, bounds)
    if method == "default" or tied == n:
        low, high = _widened_t(sample, tied, bounds, level)
    elif method == "t":
        low, high = mean - _t_half_width(sample, level), mean + _t_half_width(sample, level)
    else:
        low, high = _percentile(sample, level, seed)
    return Interval(mean, low, high, n)


def check_level(level: float) -> None:
    if not (isinstance(level, float) and 0 < level < 1):
        raise LhcError(f"{level!r} is not between 0 and 1", field="level", remedy="Write 95% as 0.95.")


def largest_tie(values: Floats, bounds: Bounds) -> int:
    """How many of the values share the commonest one."""
    breaks = np.flatnonzero(np.diff(np.sort(values)) > TOLERANCE * (bounds[1] - bounds[0]))
    return int(np.diff([-1, *breaks, len(values) - 1]).max())


def _t_half_width(sample: Floats, level: float) -> float:
    return float(special.stdtrit(len(sample) - 1, (1 + level) / 2) * sample.std(ddof=1) / math.sqrt(len(sample)))


def _widened_t(sample: Floats, tied: int, bounds: Bounds, level: float) -> Bounds:
    """Student's interval, lengthened on a side where the sample probably understates the variance.

    As in Wilson's interval, the variance may grow with the distance d from the mean: d² = half_width² + pull · d.
    The pull is the larger of two. Skew: the third moment says how fast the variance grows toward that side.
    Ties: a share 1 - tail^(1/n) of tasks could lie at the bound with none of them drawn (Clopper-Pearson). For a
    difference they are put one score scale away, or at minus the mean if that is further, as a sign test would.
    """
    n, mean, tail = len(sample), float(sample.mean()), (1 - level) / 2
    half_width, z2 = _t_half_width(sample, level), float(special.ndtri(tail)) ** 2
    deviations = sample - mean
    skew = 0.0 if tied == n else float((deviations**3).sum() / (deviations**2).sum()) * z2 / (n + z2)
    unseen = (1 - tail ** (1 / n)) * _FADE ** (n - tied) * (tied - 1) / (n - 1)
    furthest = max(2 * abs(mean), *map(abs, bounds))

    def extent(lean: float, room: float) -> float:
        pull = max(lean, unseen * min(room, furthest), 0.0)
        return min(pull / 2 + math.hypot(pull / 2, half_width), max(room, 0.0))

    return mean - extent(-skew, mean - bounds[0]), mean + extent(skew, bounds[1] - mean)


def _percentile(sample: Floats, level: float, seed: int) -> Bounds:
    from scipy import stats  # a second to import, and only this method needs it

    result = stats.bootstrap(
        (sample,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=max(1, _BATCH // len(sample)),
        confidence_level=level,
        method="percentile",
        rng=np.random.default_rng(seed),
    )
    return float(result.confidence_interval.low), float(result.confidence_interval.high)


def task_trial_interval(a: Floats, b: Floats, *, level: float = 0.95, seed: int = 0) -> Bounds:
    """A percentile bootstrap of a - b that resamples tasks, and then each arm's trials within every task and gap.

    Both arrays are [task, gap, trial], with each cell's scores first and NaN after them, and the same cells filled.
    """
    rng = np.random.default_rng(seed)

    def resampled(scores: Floats, tasks: NDArray[np.int64]) -> Floats:
        drawn = scores[tasks]
        filled = ~np.isnan(drawn)
        counts = filled.sum(axis=-1)
        picks = (rng.random(drawn.shape) * counts[..., None]).astype(np.intp)
        cells = np.where(filled, np.take_along_axis(drawn, picks, axis=-1), 0).sum(axis=-1) / np.maximum(counts, 1)
        return (cells.sum(axis=-1) / (counts > 0).sum(axis=-1)).mean(axis=-1)

    step, means = max(1, _BATCH // max(a.size, b.size)), []
    for done in range(0, RESAMPLES, step):
        tasks = rng.integers(len(a), size=(min(step, RESAMPLES - done), len(a)))
        means.append(resampled(a, tasks) - resampled(b, tasks))
    low, high = np.quantile(np.concatenate(means), [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
