"""What a study of n tasks can detect: the two-sided paired t test, from the SD of the per-task differences."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from lhc_core._util.errors import LhcError
from lhc_core.stats.intervals import Bounds, mean_interval

MOST_TASKS = 10**9


def power(effect: float, *, sd: float, n: float, alpha: float = 0.05) -> float:
    """The chance that the interval excludes zero when the true difference is `effect`. NaN without an SD."""
    if not isinstance(effect, Real):
        raise LhcError(f"{effect!r} is not a number", field="effect", remedy="Give a difference, such as 0.2.")
    if n < 2 or not sd > 0 or math.isnan(effect):
        return math.nan
    critical, shift = special.stdtrit(n - 1, 1 - alpha / 2), abs(effect) / sd * math.sqrt(n)
    if shift > 10 * critical + 10:  # certain, and beyond where the noncentral t is computed reliably
        return 1.0
    # t² is noncentral F, which takes both tails at once.
    return float(stats.ncf.sf(critical**2, 1, n - 1, shift**2)) if shift > 1e-6 else alpha


def detectable_effect(*, sd: float, n: int, power: float = 0.8, alpha: float = 0.05) -> float:
    """The smallest true difference that `n` tasks find with this power. NaN without an SD."""
    _check(power, alpha)
    if n < 2 or not sd > 0:
        return math.nan
    certain = (10 * special.stdtrit(n - 1, 1 - alpha / 2) + 11) / math.sqrt(n)
    return sd * float(optimize.brentq(lambda effect: _power(effect, sd=1, n=n, alpha=alpha) - power, 0, certain))


def tasks_needed(effect: float, *, sd: float, power: float = 0.8, alpha: float = 0.05) -> int | None:
    """The fewest tasks that find a true difference of `effect` with this power. None without an SD or an effect."""
    _check(power, alpha)

    def surplus(n: float) -> float:
        return _power(effect, sd=sd, n=n, alpha=alpha) - power

    if not surplus(MOST_TASKS) >= 0:
        return None
    return 2 if surplus(2) >= 0 else math.ceil(optimize.brentq(surplus, 2, MOST_TASKS))


def planning_sd(differences: ArrayLike, *, bounds: Bounds) -> float:
    """The SD to plan with: the sample's, unless so many tasks tie that it would promise too much.

    It is then raised until the detectable effect is no smaller than the default interval's longer side.
    """
    found = mean_interval(differences, bounds=bounds)
    if found.n < 2:
        return math.nan
    half_width = max(found.high - found.estimate, found.estimate - found.low)
    return max(float(np.nanstd(np.asarray(differences), ddof=1)), half_width / detectable_effect(sd=1, n=found.n))


def _check(wanted: float, alpha: float) -> None:
    if not 0 < alpha < wanted < 1:
        raise LhcError(f"{wanted!r} is not between alpha ({alpha!r}) and 1", field="power", remedy="Write 80% as 0.8.")


_power = power  # the other functions have a parameter of that name
