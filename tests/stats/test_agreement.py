import math

import numpy as np
import pytest
from scipy import stats

from lhc_core.stats.agreement import cohen_kappa, confusion, miss_rate


def raters(counts):
    cells = [(i, j) for (i, j), n in np.ndenumerate(counts) for _ in range(n)]
    return [i for i, _ in cells], [j for _, j in cells]


def test_kappa_of_tables_worked_by_hand():
    found = cohen_kappa(*raters([[20, 5], [10, 15]]))
    assert (found.kappa, found.same, found.n) == pytest.approx((0.4, 0.7, 50))
    assert (found.low, found.high) == pytest.approx((0.15, 0.65), abs=0.05)  # the large-sample interval
    assert cohen_kappa(*raters([[4, 1, 0], [0, 3, 2], [0, 0, 5]])).kappa == pytest.approx(0.7)
    assert cohen_kappa("xyxy", "yxyx").kappa == pytest.approx(-1)


@pytest.mark.parametrize("labels", [[], [1], [1] * 30])
def test_kappa_is_undefined_when_there_is_only_one_label(labels):
    assert all(map(math.isnan, cohen_kappa(labels, labels)[:3]))


def test_full_agreement_on_a_few_items_is_not_certainty():
    few, many = (cohen_kappa([0, 1] * n, [0, 1] * n) for n in (4, 100))
    assert few.kappa == many.kappa == 1
    assert few.low < 0.5 < 0.9 < many.low < 1


def test_items_of_one_task_do_not_count_as_independent():
    a, b = (np.repeat(labels, 30) for labels in raters([[4, 1], [1, 4]]))
    alone, grouped = cohen_kappa(a, b), cohen_kappa(a, b, groups=np.repeat(range(10), 30))
    assert grouped.kappa == alone.kappa
    assert grouped.high - grouped.low > 3 * (alone.high - alone.low)
    assert math.isnan(cohen_kappa(a, b, groups=["one task"] * 300).low)


def test_missing_labels_are_left_out_and_floats_equal_integers():
    assert cohen_kappa([0, 1, None, 1], [0.0, 1.0, 1.0, math.nan])[::4] == (1, 2)


def test_the_confusion_matrix_is_square():
    assert confusion("aab", "aac").to_numpy().tolist() == [[2, 0, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(("misses", "n"), [(0, 12), (1, 12), (7, 80), (5, 5)])
def test_the_miss_rates_bound_is_the_exact_one(misses, n):
    assert miss_rate(misses, n).bound == pytest.approx(stats.binomtest(misses, n).proportion_ci().high)


def test_no_label_is_no_rate_and_72_clean_labels_are_needed_for_five_percent():
    assert math.isnan(miss_rate(0, 0).rate)
    assert miss_rate(0, 72).bound < 0.05 < miss_rate(0, 71).bound
