"""How far two raters agree. docs/methods/judges.md gives the interval's method."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from lhc_core.stats.intervals import Floats

Ratings = Iterable[Hashable]
_DRAWS = 4_000
_TAIL = 0.025


class Kappa(NamedTuple):
    """Cohen's kappa over `n` items, of which the share `same` got equal labels. What is undefined is NaN."""

    kappa: float
    low: float
    high: float
    same: float
    n: int


class MissRate(NamedTuple):
    """`bound` is the upper end of the exact 95% interval. With no item, `rate` and `bound` are NaN."""

    misses: int
    n: int
    rate: float
    bound: float


def cohen_kappa(a: Ratings, b: Ratings, *, groups: Ratings | None = None) -> Kappa:
    """Kappa with a 95% interval, over the items that both rated. `groups` gives each item's cluster.

    Kappa is undefined when both raters gave one and the same label throughout: chance then explains it all.
    """
    pairs = _pairs(a, b, groups)
    if pairs.empty:
        return Kappa(math.nan, math.nan, math.nan, math.nan, 0)
    codes, labels = pd.factorize(pd.concat([pairs["a"], pairs["b"]]))
    (first, second), k = codes.reshape(2, -1), len(labels)
    same = float((first == second).mean())
    if k == 1:
        return Kappa(math.nan, math.nan, math.nan, same, len(pairs))
    items = _tallies(first, second, k)
    tallies = pd.DataFrame(items).groupby(pairs["group"].to_numpy()).sum().to_numpy(float)
    estimate = float(_kappa(tallies.sum(axis=0)))
    if len(tallies) < 2:
        return Kappa(estimate, math.nan, math.nan, same, len(pairs))
    low, high = _interval(tallies, k, _prior_weight(items, tallies, k))
    return Kappa(estimate, min(low, estimate), max(high, estimate), same, len(pairs))


def confusion(a: Ratings, b: Ratings, *, names: tuple[str, str] = ("a", "b")) -> pd.DataFrame:
    """Counts, with `a` by row and `b` by column. It is square: every label that either gave is on both sides."""
    pairs = _pairs(a, b, None)
    labels = sorted({*pairs["a"], *pairs["b"]}, key=lambda label: (isinstance(label, str), label))
    counts = pd.crosstab(pairs["a"], pairs["b"]).reindex(index=labels, columns=labels, fill_value=0)
    return counts.rename_axis(index=names[0], columns=names[1])


def miss_rate(misses: int, n: int) -> MissRate:
    """The share of a random sample that was wrong, and the most that the true share could be (Clopper-Pearson)."""
    if n == 0:
        return MissRate(0, 0, math.nan, math.nan)
    bound = 1.0 if misses == n else float(special.betaincinv(misses + 1, n - misses, 1 - _TAIL))
    return MissRate(misses, n, misses / n, bound)


def _pairs(a: Ratings, b: Ratings, groups: Ratings | None) -> pd.DataFrame:
    pairs = pd.DataFrame(list(zip(a, b, strict=True)), columns=["a", "b"], dtype=object)
    pairs["group"] = pairs.index if groups is None else pd.factorize(pd.Series(list(groups), dtype=object))[0]
    return pairs.dropna(subset=["a", "b"])


def _tallies(first: np.ndarray, second: np.ndarray, k: int) -> Floats:
    """A row per item: whether the raters agree, then each one's label, one-hot. Kappa needs only their sums."""
    return np.column_stack([first == second, np.eye(k)[first], np.eye(k)[second]])


def _kappa(sums: Floats) -> Floats:
    first, second = np.split(sums[..., 1:], 2, axis=-1)
    n = first.sum(axis=-1)
    chance = (first * second).sum(axis=-1) / n**2
    return (sums[..., 0] / n - chance) / (1 - chance)


def _prior_weight(items: Floats, tallies: Floats, k: int) -> float:
    """In items: a third of a group, as disagreements gather in groups that may not have been drawn.

    It is no less than Kish's design effect, the items that are worth one independent item, so copies add nothing.
    """
    centre, sizes = items.mean(axis=0), tallies[:, 1 : k + 1].sum(axis=1)
    design_effect = ((tallies - np.outer(sizes, centre)) ** 2).sum() / max(((items - centre) ** 2).sum(), 1e-9)
    return float(max(1, sizes.mean() / 3, design_effect))


def _interval(tallies: Floats, k: int, prior: float) -> tuple[float, float]:
    """A Bayesian bootstrap over groups, with one agreement and one disagreement added, spread over the labels.

    For two labels that is Jeffreys' prior. Without it, a sample that agrees throughout would give [1, 1]. The
    tails are cut as Student's t would have it, since a bootstrap of few groups is otherwise too sure.
    """
    rng, groups = np.random.default_rng(0), len(tallies)
    kinds, counts = np.unique(tallies, axis=0, return_counts=True)  # sorted, so the order of items does not matter
    sums = rng.gamma(counts, size=(_DRAWS, len(counts))) @ kinds
    first, second = np.divmod(np.arange(k * k), k)
    added = rng.gamma(np.where(first == second, 1 / k, 1 / (k * k - k)), size=(_DRAWS, k * k))
    sums += prior * added @ _tallies(first, second, k)
    tail = special.ndtr(special.stdtrit(groups - 1, _TAIL) * math.sqrt((groups + 1) / (groups - 1)))
    low, high = np.quantile(_kappa(sums), [tail, 1 - tail])
    return float(low), float(high)
