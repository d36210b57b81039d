"""Intervals whose unit is the cluster: a task, or a group of tasks that are not independent of each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from lhc_core.stats.intervals import Bounds, Interval, mean_interval


def cluster_values(values: ArrayLike, clusters: ArrayLike) -> pd.Series:
    """One independent value per cluster, such that they average to the mean of `values`. Missing ones are left out.

    These are the jackknife's pseudo-values. For clusters of one size they are the clusters' means; for others they
    keep the doubt that a large cluster leaves, which its residual alone would hide (MacKinnon and White's HC3).
    """
    values = np.asarray(values, dtype=float)
    codes, names = pd.factorize(np.asarray(clusters, dtype=object)[~np.isnan(values)])
    values = values[~np.isnan(values)]
    if len(names) == len(values):
        return pd.Series(values, pd.Index(names, dtype=object))
    others = np.maximum(len(values) - np.bincount(codes), 1)
    shifts = np.bincount(codes, values - values.mean()) * (len(names) - 1) / others
    return pd.Series(values.mean() + shifts - shifts.mean(), pd.Index(names, dtype=object))


def clustered_mean(
    values: ArrayLike, clusters: ArrayLike, *, bounds: Bounds, level: float = 0.95, **options: Any
) -> Interval:
    """The mean of `values`, with `mean_interval` over their clusters, which `n` counts.

    A few large clusters leave fewer degrees of freedom than their number: those of Kish's effective sample size.
    """
    values = np.asarray(values, dtype=float)
    found = mean_interval(cluster_values(values, clusters), bounds=bounds, level=level, **options)
    sizes = np.bincount(pd.factorize(np.asarray(clusters, dtype=object)[~np.isnan(values)])[0])
    if (sizes == 1).all():
        return found
    mean, freedom = float(np.nanmean(values)), max(sizes.sum() ** 2 / (sizes**2).sum() - 1, 1)
    stretch = special.stdtrit(freedom, (1 + level) / 2) / special.stdtrit(max(found.n - 1, 1), (1 + level) / 2)
    low, high = np.clip(mean + stretch * (np.array([found.low, found.high]) - mean), *bounds).tolist()
    return Interval(mean, low, high, found.n)


def combined(parts: Sequence[Interval], weights: Sequence[float], units: Sequence[pd.Series] = ()) -> Interval:
    """A weighted sum of estimates, with an interval recovered from theirs (Zou and Donner's MOVER).

    `units` are each part's `cluster_values`. Without them, or where parts share no cluster, the half-widths are
    combined in quadrature. Otherwise their correlation counts: in full where it widens the interval, and less a share
    4 / n where it narrows it, since n clusters cannot show that two parts always move together.
    """
    w = np.asarray(weights, dtype=float)
    estimate, low, high = np.array([part[:3] for part in parts], dtype=float).T
    units = units or [pd.Series(0.0, [f"{k}/{n}" for n in range(part.n)]) for k, part in enumerate(parts)]
    residuals = pd.concat([unit - unit.mean() for unit in units], axis=1)
    shared = residuals.notna().to_numpy(float).T @ residuals.notna().to_numpy(float)
    signed = residuals.fillna(0).to_numpy(float).round(12) * np.sign(w)
    signed /= np.maximum(np.linalg.norm(signed, axis=0), 1e-300)
    r = signed.T @ signed
    r = np.where(r < 0, r * np.maximum(1 - 4 / np.maximum(shared, 1), 0), r)
    np.fill_diagonal(r, 1)

    def half_width(for_positive: np.ndarray, for_negative: np.ndarray) -> float:
        sides = (np.abs(w) * np.where(w > 0, for_positive, for_negative))[w != 0]
        return float(np.sqrt(sides @ r[np.ix_(w != 0, w != 0)] @ sides) if np.isfinite(sides).all() else sides.sum())

    total = float(w @ estimate)
    down, up = half_width(estimate - low, high - estimate), half_width(high - estimate, estimate - low)
    return Interval(total, total - down, total + up, len(residuals))
