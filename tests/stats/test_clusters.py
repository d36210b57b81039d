import numpy as np
import pytest

from lhc_core.stats.clusters import cluster_values, clustered_mean
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import verdict


def test_clusters_of_one_size_give_their_means():
    assert cluster_values([1, 0, 1, 1, np.nan], list("aabbc")).to_dict() == {"a": 0.5, "b": 1.0}


def test_uneven_clusters_keep_the_mean_of_the_tasks_and_their_coverage():
    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(16), [1, 2, 4, 12] * 4)
    covered = []
    for _ in range(1500):
        values = rng.random(len(clusters)) < rng.beta(1, 1, 16)[clusters]
        found = clustered_mean(values, clusters, bounds=(0, 1))
        assert (found.estimate, found.n) == (pytest.approx(values.mean()), 16)
        covered.append(found.low <= 0.5 <= found.high)
    assert np.mean(covered) > 0.92


@pytest.mark.parametrize(
    ("low", "high", "n", "outcome"),
    [
        (0.1, 0.5, 6, "better"),
        (-0.5, -0.1, 6, "worse"),
        (0.1, 0.5, 5, "inconclusive"),
        (1e-12, 0.5, 24, "not_measurably_different"),
        (-0.04, 0.05, 24, "equivalent"),
        (-0.04, 0.05, 5, "inconclusive"),
        (np.nan, np.nan, 1, "inconclusive"),
    ],
)
def test_the_verdict_rule(low, high, n, outcome):
    assert verdict(Interval((low + high) / 2, low, high, n), margin=0.05) == outcome
