"""A paired difference corrected for a judge's errors, from a labelled sample.

This is prediction-powered inference with a tuned weight (Angelopoulos et al., arXiv:2311.01453), paired over tasks.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lhc_core.stats.clusters import cluster_values, clustered_mean
from lhc_core.stats.intervals import Bounds, Floats, Interval, mean_interval
from lhc_core.stats.verdict import FEWEST

FEWEST_PER_STRATUM = 3  # labels of each arm
SKEWED, NOT_RANDOM = 2.5, 4.0  # standard errors between the judge's difference on the sample and on everything
_PLANNED_ERRORS = 0.1  # the share of scores taken to be wrong, before any is labelled


@dataclass(frozen=True)
class Sample:
    """One arm's labelled responses: the task of each by its position, its label, the judge's score, and its weight.

    A weight is the share of a task's value that the response stands for, so an arm's weights sum to its tasks.
    """

    task: np.ndarray
    label: Floats
    judged: Floats
    weight: Floats

    def spread(self, values: Floats, tasks: int) -> Floats:
        """A value for every task, such that they average to the sample's weighted mean."""
        mean = np.average(values, weights=self.weight)
        return mean + np.bincount(self.task, self.weight * (values - mean), tasks)


@dataclass(frozen=True)
class Correction:
    values: pd.Series  # by task, in place of the judge's differences
    means: tuple[float, float]
    errors: Floats  # of each labelled cluster: what the weighted judge leaves unexplained in the difference
    share: float  # of the responses, that are labelled
    labels: int
    drift: float  # see SKEWED

    def interval(self, clusters: pd.Series, *, bounds: Bounds, level: float, **options: object) -> Interval:
        """A few labels that all agree do not prove a judge.

        So the interval allows for one more disagreement in each direction than was seen, as Agresti and Coull's does,
        and is no narrower than the labelled clusters alone allow. Neither matters once every response is labelled.
        """
        found = clustered_mean(self.values, clusters, bounds=bounds, level=level, **options)
        errors, unlabelled = mean_interval(self.errors, bounds=bounds, level=level), math.sqrt(max(1 - self.share, 0))
        step = bounds[1] if bounds[1] <= 1 else bounds[1] / 2  # what one disagreement is worth
        unseen = ndtri((1 + level) / 2) * math.sqrt(2) * step / (self.labels / 2) * unlabelled
        own, least = (np.abs(np.array(each[1:3]) - each.estimate) for each in (found, errors))
        down, up = np.maximum(np.hypot(own, unseen), least * unlabelled)
        estimate, low, high = np.clip(found.estimate + np.array([0, -down, up]), *bounds).tolist()
        return Interval(estimate, low, high, found.n)


def correct(tasks: pd.DataFrame, a: Sample, b: Sample, *, responses: int) -> Correction | None:
    """`tasks` has the judge's means `a` and `b`, and `cluster`. None if too few clusters are labelled in both arms."""
    n, codes = len(tasks), pd.factorize(tasks["cluster"])[0]
    if len(both := np.intersect1d(codes[a.task], codes[b.task])) < FEWEST:
        return None
    labelled = [side.spread(side.label, n) for side in (a, b)]
    unread = [tasks[arm].to_numpy() - side.spread(side.judged, n) for arm, side in (("a", a), ("b", b))]
    u, v = (cluster_values(first - second, codes).to_numpy() for first, second in (labelled, unread))
    drift = abs(v.mean()) / max(v.std(ddof=1) / math.sqrt(len(v)), 1e-9)
    # Where the sample cannot tell the best weight, 1 corrects the judge by its errors alone, whatever was sampled.
    tunable = drift < SKEWED and min(u.std(), v.std()) > 1e-9
    weight = float(np.clip(-np.cov(u, v)[0, 1] / v.var(ddof=1), 0, 1)) if tunable else 1.0
    first, second = (own + weight * rest for own, rest in zip(labelled, unread, strict=True))
    left = [pd.Series(s.label - weight * s.judged).groupby(codes[s.task]).mean()[both].to_numpy() for s in (a, b)]
    count = len(a.task) + len(b.task)
    means = float(first.mean()), float(second.mean())
    return Correction(pd.Series(first - second, tasks.index), means, left[0] - left[1], count / responses, count, drift)


def labels_needed(judged: Interval, corrected: Interval | None, *, labels: int, of: int, span: float) -> int | None:
    """How many more labels would take the interval off zero, if the estimate stayed. None if not even all would.

    The squared half-width is the judge's own, which stands for that of a fully labelled run, plus c (1/labels - 1/of).
    """

    def inward(found: Interval) -> float:
        return found.estimate - found.low if found.estimate > 0 else found.high - found.estimate

    room = (corrected or judged).estimate ** 2 - inward(judged) ** 2
    if room <= 0 or labels >= of:
        return None
    if corrected is None:
        c = 1.96**2 * 4 * _PLANNED_ERRORS * span**2
    else:
        c = max(inward(corrected) ** 2 - inward(judged) ** 2, 1e-12) / (1 / labels - 1 / of)
    total = max(1 / (room / c + 1 / of), 4 * FEWEST, labels + 2)
    return min(2 * math.ceil((total - labels) / 2), of - labels)
