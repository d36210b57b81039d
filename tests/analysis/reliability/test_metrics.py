import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lhc_core as lhc
from lhc_core.analysis.reliability import decay as decay
from lhc_core.analysis.reliability.lengths import bucketed
from lhc_core.analysis.reliability.pairs import different_tasks, paired_effects, rank_inversions
from lhc_core.analysis.reliability.rates import MissingInput, combined, pass_curve, share_interval
from lhc_core.stats.intervals import Interval, mean_interval
from tests.support.episodes import load, trials

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")
seeded = settings(derandomize=True, max_examples=15, deadline=None, database=None)
studies = st.lists(st.text("01", min_size=3, max_size=6), min_size=2, max_size=8)


def study(results, **fields):
    return [record for n, text in enumerate(results) for record in trials(f"t{n}", text, **fields)]


def by_minutes(results, **fields):
    """{minutes: [each task's trials]} as records."""
    tasks = ((minutes, n, text) for minutes, texts in results.items() for n, text in enumerate(texts))
    return [record for m, n, text in tasks for record in trials(f"{m}-{n}", text, minutes=m, **fields)]


def value(table):
    return table["estimate"].item()


def test_uneven_trials_by_hand():
    episodes = load(study(["1100", "111", "10", "1"]))
    assert value(lhc.pass_hat_k(episodes)) == pytest.approx((1 / 2 + 1 + 1 / 2 + 1) / 4)
    with pytest.warns(lhc.LhcWarning, match="1 of 4 tasks"):
        table = lhc.pass_hat_k(episodes, k=2)
    assert list(table.columns[:4]) == ["arm", "estimate", "low", "high"]
    assert value(table) == pytest.approx((1 / 6 + 1 + 0) / 3)
    assert table.loc[0, ["tasks", "left_out", "note"]].tolist() == [3, 1, "too few tasks (3)"]
    assert value(lhc.pass_at_k(episodes, k=2)) == pytest.approx((5 / 6 + 1 + 1) / 3)


@seeded
@given(studies, st.integers(1, 3))
def test_the_estimates_equal_a_count_over_every_subset_of_trials(results, k):
    episodes = load(study(results))
    for metric, rule in ((lhc.pass_hat_k, min), (lhc.pass_at_k, max)):
        expected = np.mean([np.mean([rule(subset) == "1" for subset in combinations(text, k)]) for text in results])
        row = metric(episodes, k=k).iloc[0]
        assert row["estimate"] == pytest.approx(expected)
        assert 0 <= row["low"] <= row["estimate"] <= row["high"] <= 1
        assert row["low"] < row["high"]


@seeded
@given(st.lists(st.text("01e", min_size=1, max_size=6), min_size=1, max_size=8))
def test_pass_hat_k_never_rises_with_k_and_starts_at_pass_at_1(results):
    curve = pass_curve(load(study([*results, "10"])))
    every, some = (curve.loc[curve["metric"] == name, "estimate"].to_numpy() for name in ("pass^k", "pass@k"))
    assert every[0] == pytest.approx(some[0])
    assert (np.diff(every) <= 1e-12).all()
    assert (np.diff(some) >= -1e-12).all()


@seeded
@given(studies, studies, st.randoms(use_true_random=False))
def test_order_does_not_matter(short, long, random):
    records = by_minutes({2: short, 60: long})
    one, other = (bucketed(load(rows)) for rows in (records, random.sample(records, len(records))))
    for metric in (lambda b: decay.rdc(b, 2), lambda b: decay.rds(b, of="pass@1"), decay.vaf, decay.geometric_baseline):
        pd.testing.assert_frame_equal(metric(one), metric(other), atol=1e-6)


def test_more_trials_do_not_stand_in_for_more_tasks():
    few, many = (lhc.pass_hat_k(load(study(["1" * n, "0" * n] * 4))) for n in (2, 50))
    pd.testing.assert_frame_equal(few, many)


def test_pass_k_is_refused_with_the_reason():
    nameless = load([{"success": n % 2 == 0} for n in range(6)])
    assert value(lhc.pass_hat_k(nameless)) == 0.5
    for episodes, k, reason in (
        (nameless, 2, "no task ids"),
        (load(study(["11"])), 3, "no task has more than 2"),
        (load(study(["ee"])), 1, "no episode has an outcome"),
        (nameless, 0, "whole number"),
        (pd.DataFrame({"arm": ["a"], "task": ["t"], "success": [0.5]}), 1, "not true or false"),
    ):
        with pytest.raises(lhc.LhcError, match=reason):
            lhc.pass_hat_k(episodes, k=k)


def test_an_arm_with_only_errors_has_a_row_and_no_number():
    table = lhc.pass_hat_k(load(study(["1", "0"]) + study(["e", "e"], arm="dead")))
    assert list(table["arm"]) == ["a", "dead"]
    assert math.isnan(table.loc[1, "estimate"])


def test_by_domain():
    records = trials("x", "11", domain="web") + trials("y", "00", domain="db") + trials("z", "10")
    table = lhc.pass_hat_k(load(records), by="domain")
    assert table[["domain", "estimate"]].to_numpy().tolist() == [["db", 0], ["web", 1], ["(unknown)", 0.5]]


@pytest.mark.parametrize(
    ("field", "values", "edges", "expected"),
    [
        ("minutes", [4.9, 5, 29, 30, 119, 120], None, ["short", "medium", "medium", "long", "long", "very long"]),
        ("minutes", [1.5, 10], [10], ["under 10", "10+"]),
        ("bucket", ["Very_Long", "short"], None, ["very long", "short"]),
        ("h_star", [3, 4, 5], None, ["3", "4", "5"]),
        ("h_star", range(1, 10), None, ["1-2"] * 2 + ["3-4"] * 2 + ["5-6"] * 2 + ["7+"] * 3),
        ("size", ["XL", "s"], ["S", "XL"], ["xl", "s"]),
    ],
)
def test_buckets(field, values, edges, expected):
    episodes = load([{"task": n, "success": True, field: value} for n, value in enumerate(values)])
    assert list(bucketed(episodes, field, edges).outcomes["bucket"]) == expected


def test_words_in_an_unknown_order_and_falling_edges_are_refused():
    episodes = load(trials("t", "1", bucket="huge", minutes=3))
    with pytest.raises(MissingInput, match=r"order is not known \(huge\)"):
        bucketed(episodes, "bucket")
    with pytest.raises(lhc.LhcError, match="rising numbers"):
        bucketed(episodes, "minutes", [30, 5])


def test_gds_weighs_subtasks_then_averages_trials_then_tasks():
    def graded(task, trial, *done):
        subtasks = [{"weight": weight, "done": state} for weight, state in zip((1, 3), done, strict=True)]
        return {"task": task, "trial": trial, "success": all(done), "subtasks": subtasks}

    episodes = load([graded("x", 1, True, False), graded("x", 2, False, True), graded("y", 1, True, True)])
    assert value(decay.gds(episodes.outcomes)) == pytest.approx(((0.25 + 0.75) / 2 + 1) / 2)


def test_a_task_with_subtasks_in_only_some_trials_has_no_gds():
    records = [*trials("x", "0", gds=0.2), {"arm": "a", "task": "x", "success": True}, *trials("y", "0", gds=0.6)]
    assert decay.gds(load(records).outcomes).loc[0, ["estimate", "left_out"]].tolist() == [0.6, 1]


def test_rds_is_the_slope_over_the_index_and_an_empty_bucket_keeps_its_place():
    buckets = bucketed(load(by_minutes({1: ["11", "11"], 10: ["11", "10"], 200: ["00", "10"]})))
    slope = decay.rds(buckets, of="pass@1").iloc[0]
    assert slope["estimate"] == pytest.approx(np.polyfit([0, 1, 3], [1, 0.75, 0.25], 1)[0])
    assert slope["note"] == "too few tasks (2 in one bucket)"
    with pytest.raises(MissingInput, match="no episode has subtasks"):
        decay.rds(buckets)


def test_vaf_and_its_variant_by_hand():
    results = {1: ["1111", "1100"], 10: ["1111", "1111"], 60: ["1111", "0000"], 200: ["0000", "0000"]}
    buckets = bucketed(load(by_minutes(results)))
    assert value(decay.vaf(buckets)) == pytest.approx(0.5 / 0.125)
    assert value(decay.vaf(buckets, variant="halves")) == pytest.approx(0.25 / 0.0625)


def test_vaf_is_undefined_when_short_tasks_do_not_vary_and_zero_when_long_ones_do_not():
    flat, varied = ["110"] * 6, ["111", "000"] * 3
    undefined = decay.vaf(bucketed(load(by_minutes({1: flat, 60: varied})))).iloc[0]
    assert math.isnan(undefined["estimate"])
    assert undefined["note"].startswith("undefined")
    zero = decay.vaf(bucketed(load(by_minutes({1: varied, 60: flat})))).iloc[0]
    assert zero["estimate"] == 0 < zero["high"]


def test_the_geometric_baseline_by_hand():
    table = decay.geometric_baseline(bucketed(load(by_minutes({4: ["11110"] * 200, 12: ["00000"] * 200}))))
    assert table.loc[0, ["length_ratio", "baseline", "note"]].tolist() == [3, pytest.approx(0.8**3), "falls faster"]


def test_the_scaffold_effect_is_paired_on_the_tasks_in_common():
    react = study(["00", "10", "10", "00", "10", "00", "11"], arm="r", model="m", scaffold="react")
    notes = study(["10", "11", "11", "10", "11", "11"], arm="n", model="m", scaffold="notes")
    other = study(["11"], arm="o", model="other", scaffold="notes")
    row = paired_effects(load(react + notes + other).outcomes).iloc[0]
    assert row[["arm", "other", "tasks"]].tolist() == ["n", "r", 6]
    assert row[["estimate", "low", "high"]].tolist() == pytest.approx(
        mean_interval([0.5] * 5 + [1], bounds=(-1, 1))[:3]
    )


def test_one_id_for_two_different_tasks_is_not_a_pair():
    records = study(["1", "1"], arm="airline", task_hash="x") + study(["0", "0"], arm="retail", task_hash="y")
    assert paired_effects(load(records).outcomes).loc[0, "note"] == "no task in common"
    assert different_tasks(load(records).outcomes, "airline", "retail") == ["t0", "t1"]


def test_a_rank_inversion_is_clear_only_when_both_gaps_are():
    def inversions(n):
        sprinter = by_minutes({1: ["11"] * n, 60: ["00"] * n}, arm="sprinter")
        walker = by_minutes({1: ["00"] * n, 60: ["11"] * n}, arm="walker")
        return rank_inversions(bucketed(load(walker + sprinter)))

    row = inversions(12).iloc[0]
    assert row[["arm", "ahead_on", "lead", "behind_on", "lag", "note"]].tolist() == [
        "sprinter",
        "short",
        1,
        "long",
        -1,
        "clear",
    ]
    assert inversions(2).loc[0, "note"].startswith("too few tasks")


def test_combined_intervals_turn_a_subtracted_side_round():
    assert combined([Interval(5, 2, 6, 9), Interval(1, 1, 5, 9)], [1, -1]) == pytest.approx((4, -1, 5, 18))


def test_a_share_of_episodes_has_the_interval_of_its_tasks():
    assert share_interval([1, 1, 0, 0, 1, 0], list("aabbcc")) == pytest.approx(
        mean_interval([1, 0, 0.5], bounds=(0, 1))
    )
    assert share_interval([1, 1, 1, 0], list("aaab")).estimate == 0.75
