import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.interval_coverage import measure, paired_outcomes, success_rates
from lhc_core import LhcError
from lhc_core.stats.intervals import METHODS, mean_interval, task_trial_interval

differences = st.lists(st.integers(-6, 6).map(lambda thirds: thirds / 3), min_size=2, max_size=40)


def test_t_is_students_interval():
    values = [0.2, -0.4, 1.1, 0.7, 0.0]
    found = mean_interval(values, bounds=(-2, 2), method="t", level=0.9)
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval(0.9)))


@pytest.mark.parametrize("method", METHODS)
def test_tasks_that_all_fail_get_the_exact_binomial_bound(method):
    found = mean_interval([0] * 12, bounds=(0, 1), method=method)
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(0, 12).proportion_ci()))


def test_ties_are_seen_through_rounding_error():
    found = mean_interval([1 - 2 / 3, 1 / 3, 4 / 3 - 1, 2 - 5 / 3], bounds=(-2, 2), method="percentile")
    assert found.high - found.low > 1


@pytest.mark.parametrize(("gain", "bounds"), [(1, (-1, 1)), (1, (-2, 2)), (2, (-2, 2))])
def test_a_clean_sweep_needs_six_tasks_as_in_a_sign_test(gain, bounds):
    assert mean_interval([gain] * 5, bounds=bounds).low < 0 < mean_interval([gain] * 6, bounds=bounds).low


def test_one_task_gives_no_interval_and_none_gives_no_estimate():
    one, none = mean_interval([0.5, math.nan], bounds=(0, 1)), mean_interval([], bounds=(0, 1))
    assert (one.estimate, one.n, none.n) == (0.5, 1, 0)
    assert np.isnan([one.low, one.high, none.estimate, none.low, none.high]).all()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(differences)
def test_the_default_holds_students_interval_stays_in_bounds_and_mirrors(values):
    found = mean_interval(values, bounds=(-2, 2))
    student = mean_interval(values, bounds=(-2, 2), method="t")
    assert -2 - 1e-9 <= found.low <= max(student.low, -2) + 1e-9
    assert min(student.high, 2) - 1e-9 <= found.high <= 2 + 1e-9
    assert found.high - found.low > 1e-3
    mirrored = mean_interval(-50 * np.array(values), bounds=(-100, 100))
    assert (mirrored.low, mirrored.high) == pytest.approx((-50 * found.high, -50 * found.low), abs=1e-6)


def test_untied_scores_on_a_wide_scale_are_not_swamped_by_its_bounds():
    values = np.random.default_rng(0).normal(1, 0.5, 24)
    default, student = (mean_interval(values, bounds=(-100, 100), method=m) for m in ("default", "t"))
    assert default.high - default.low < 1.15 * (student.high - student.low)


@pytest.mark.parametrize("n", [8, 24, 48])
def test_the_default_covers_outcomes_of_zero_and_one(n):
    coverage = [measure(population, n, 2000)["coverage"] for population in (*success_rates(), *paired_outcomes())]
    assert np.mean(coverage) >= 0.95
    assert min(coverage) >= 0.92


def test_a_bootstrap_follows_its_seed_and_not_the_order_of_rows():
    values = np.random.default_rng(1).normal(size=15)
    first, turned, other = (
        mean_interval(v, bounds=(-9, 9), method="percentile", seed=s)
        for v, s in ((values, 3), (values[::-1], 3), (values, 4))
    )
    assert first == turned != other


def test_the_task_and_trial_bootstrap_adds_trial_noise_and_skips_padding():
    a = np.tile([0.0, 2.0, np.nan], (50, 1, 1))  # every task's mean is 1, and a resampled one has variance 1/2
    low, high = task_trial_interval(a, np.ones((50, 1, 1)))
    assert (low, high) == pytest.approx((-0.196, 0.196), abs=0.02)


@pytest.mark.parametrize(("option", "message"), [({"method": "bca"}, "percentile"), ({"level": 95}, "0.95")])
def test_bad_options_name_the_remedy(option, message):
    with pytest.raises(LhcError, match=message):
        mean_interval([0, 1], bounds=(0, 1), **option)
