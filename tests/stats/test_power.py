import math

import numpy as np
import pytest
from scipy import stats

from lhc_core import LhcError
from lhc_core.stats.power import detectable_effect, planning_sd, power, tasks_needed


def test_power_is_the_rejection_rate_of_the_t_test():
    studies = np.random.default_rng(0).normal(0.3, 0.5, (20_000, 12))
    rejected = (stats.ttest_1samp(studies, 0, axis=1).pvalue < 0.05).mean()
    assert power(0.3, sd=0.5, n=12) == pytest.approx(rejected, abs=0.01)
    assert power(-0.3, sd=0.5, n=12) == power(0.3, sd=0.5, n=12)
    assert power(0, sd=0.5, n=12) == 0.05


@pytest.mark.parametrize("n", [2, 3, 24, 100_000])
def test_the_three_functions_agree(n):
    effect = detectable_effect(sd=0.4, n=n)
    assert power(effect, sd=0.4, n=n) == pytest.approx(0.8)
    assert tasks_needed(effect * (1 + 1e-7), sd=0.4) == n


def test_without_an_sd_or_an_effect_there_is_no_answer():
    assert math.isnan(detectable_effect(sd=0, n=24))
    assert math.isnan(power(0.2, sd=0.5, n=1))
    assert tasks_needed(0.2, sd=math.nan) is None
    assert tasks_needed(0, sd=0.5) is None


def test_tied_tasks_do_not_promise_to_detect_anything():
    assert detectable_effect(sd=planning_sd([0] * 8, bounds=(-2, 2)), n=8) > 0.7
    spread = [-1, -0.5, 0, 0.3, 0.6, 1]
    assert planning_sd(spread, bounds=(-2, 2)) == pytest.approx(np.std(spread, ddof=1))


def test_power_as_a_percentage_is_refused():
    with pytest.raises(LhcError, match="80% as"):
        tasks_needed(0.2, sd=0.5, power=80)
