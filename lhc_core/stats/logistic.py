"""Success against length, as a logistic curve in log length; and the length at which it crosses a given rate.

The curve is METR's (Kwa et al., arXiv:2503.14499). The interval is Fieller's, on a cluster-robust covariance.
Over a wide range of lengths a real curve is seldom logistic, so a local fit near the horizon checks the whole one.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from lhc_core.stats.intervals import Floats, Interval
from lhc_core.stats.verdict import FEWEST, verdict

EXTRAPOLATION = 2.0  # a horizon may lie this factor outside the tasks' lengths
BANDWIDTHS = (0.7, 1.4)  # of a local fit, in doublings of length: the second if the first gives no horizon
Flaw = Literal[
    "few_clusters", "one_length", "always", "never", "step", "rising", "flat", "beyond_longest", "below_shortest"
]
_REASONS: dict[Flaw, str] = {
    "few_clusters": f"a fit needs {FEWEST} independent tasks or clusters, and there are {{n}}",
    "one_length": "every task has the same length",
    "always": "every try succeeded",
    "never": "no try succeeded",
    "step": "{step}, so no slope can be fitted",
    "rising": "success does not fall with length",
    "flat": "the fitted curve is too uncertain or too flat to give one",
    "beyond_longest": "the curve is still above {rate:.0%} far beyond the longest task ({longest:.3g})",
    "below_shortest": "the curve is already below {rate:.0%} far short of the shortest task ({shortest:.3g})",
}


class Horizon(NamedTuple):
    """With a `flaw`, `found` is NaN and `reason` is a clause that says why."""

    found: Interval
    flaw: Flaw | None = None
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Curve:
    """logit(success) = a + b log2(length). `flaw` says why it gives no horizon; `coefficients` may then be NaN."""

    coefficients: Floats
    covariance: Floats
    n: int  # clusters
    shortest: float
    longest: float
    level: float = 0.95
    flaw: Flaw | None = None
    step: str = ""  # where a step is, in words

    @property
    def t(self) -> float:
        return float(special.stdtrit(self.n - 2, (1 + self.level) / 2))

    def success(self, lengths: ArrayLike) -> Floats:
        return special.expit(self.coefficients[0] + self.coefficients[1] * np.log2(lengths))

    def horizon(self, rate: float = 0.5) -> Horizon:
        """The length at which success is `rate`, with every length at which a t test does not reject that."""
        flaw = self.flaw
        if flaw is None:
            (a, b), v = self.coefficients - [special.logit(rate), 0], self.t**2 * self.covariance
            square, half, constant = b * b - v[1, 1], a * b - v[0, 1], a * a - v[0, 0]
            root = math.sqrt(max(half * half - square * constant, 0))
            with np.errstate(over="ignore"):
                estimate, low, high = np.exp2([-a / b, (-half - root) / square, (-half + root) / square]).tolist()
            if self.shortest / EXTRAPOLATION <= estimate <= self.longest * EXTRAPOLATION:
                return Horizon(Interval(estimate, low, high, self.n))
            flaw = "beyond_longest" if estimate > self.longest else "below_shortest"
        reason = _REASONS[flaw].format(rate=rate, **vars(self))
        return Horizon(Interval(math.nan, math.nan, math.nan, self.n), flaw, reason)


def fit_curve(
    lengths: ArrayLike, rates: ArrayLike, clusters: ArrayLike, *, level: float = 0.95, weights: ArrayLike = 1
) -> Curve:
    """One length, share of successes and cluster for each task. Without `weights` they all weigh the same.

    A task without a rate or a positive length is left out.

    >>> curve = fit_curve([1, 2, 4, 8, 16, 32, 64], [1, 0.9, 0.7, 0.5, 0.3, 0.1, 0], range(7))
    >>> round(curve.horizon().found.estimate, 3), fit_curve([1, 2], [1, 0], "ab").horizon().flaw
    (8.0, 'few_clusters')
    """
    size, y = np.asarray(lengths, dtype=float), np.asarray(rates, dtype=float)
    keep = (size > 0) & np.isfinite(size + y) & (np.asarray(weights) > 0)
    w = np.broadcast_to(weights, size.shape)[keep]
    size, y, (codes, names) = size[keep], y[keep], pd.factorize(np.array(list(clusters), dtype=object)[keep])  # type: ignore[arg-type, type-var]
    n, ends = len(names), (size.min(initial=math.inf), size.max(initial=0))
    last_success, first_failure = size[y > 0].max(initial=0), size[y < 1].min(initial=math.inf)
    flaws: dict[Flaw, bool] = {
        "never": bool(len(y)) and not y.any(),
        "always": bool(len(y)) and bool((y == 1).all()),
        "few_clusters": n < FEWEST,
        "one_length": ends[0] == ends[1],
        "step": last_success <= first_failure,
        "rising": size[y < 1].max(initial=0) <= size[y > 0].min(initial=math.inf),
    }
    if flaw := next((name for name, holds in flaws.items() if holds), None):
        step = f"success drops from all to none between the lengths {last_success:.3g} and {first_failure:.3g}"
        if last_success == first_failure:
            step = f"successes and failures are mixed only at the length {last_success:.3g}"
        return Curve(np.full(2, np.nan), np.full((2, 2), np.nan), n, *ends, level, flaw, step)

    x = np.column_stack([np.ones_like(size), np.log2(size)])
    coefficients = _maximum_likelihood(x, y, w)
    p = special.expit(x @ coefficients)
    bread = np.linalg.pinv((x.T * (w * p * (1 - p))) @ x)
    scores = np.column_stack([np.bincount(codes, column * w * (y - p)) for column in x.T])
    covariance = bread @ scores.T @ scores @ bread * n / (n - 2)
    slope, half_width = coefficients[1], special.stdtrit(n - 2, (1 + level) / 2) * math.sqrt(max(covariance[1, 1], 0))
    falls = verdict(Interval(slope, slope - half_width, slope + half_width, n)) == "worse"
    return Curve(coefficients, covariance, n, *ends, level, None if falls else "flat" if slope < 0 else "rising")


def local_horizon(lengths: ArrayLike, rates: ArrayLike, clusters: ArrayLike, around: float) -> Interval | None:
    """The 50% horizon by the tasks whose length is near `around`, which depends little on the shape of the curve.

    This is local likelihood (Tibshirani and Hastie, 1987), with a Gaussian kernel that ends at three bandwidths.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        doublings = np.abs(np.log2(np.asarray(lengths, dtype=float) / around))
    for width in BANDWIDTHS:
        weights = np.where(doublings < 3 * width, np.exp(-((doublings / width) ** 2) / 2), 0)
        if not (horizon := fit_curve(lengths, rates, clusters, weights=weights).horizon()).flaw:
            return horizon.found
    return None


def checked_horizon(lengths: ArrayLike, rates: ArrayLike, clusters: ArrayLike) -> Horizon:
    """The whole curve's 50% horizon, its interval widened to the local fit's. If that rules it out, the local one."""
    whole = fit_curve(lengths, rates, clusters).horizon()
    if whole.flaw or not (local := local_horizon(lengths, rates, clusters, whole.found.estimate)):
        return whole
    if not local.low <= whole.found.estimate <= local.high:
        return Horizon(local)
    return Horizon(whole.found._replace(low=min(whole.found.low, local.low), high=max(whole.found.high, local.high)))


def _maximum_likelihood(x: Floats, y: Floats, w: Floats) -> Floats:
    from scipy import optimize  # slow to import

    return optimize.minimize(
        lambda c: np.mean(w * (np.logaddexp(0, x @ c) - y * (x @ c))),
        np.zeros(2),
        jac=lambda c: x.T @ (w * (special.expit(x @ c) - y)) / len(y),
        hess=lambda c: (x.T * w * special.expit(x @ c) * special.expit(-x @ c)) @ x / len(y),
        method="trust-exact",
        options={"gtol": 1e-10},
    ).x
