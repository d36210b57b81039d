import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import lhc_core as lhc
from lhc_core.stats.logistic import fit_curve

LENGTHS = [1, 2, 4, 8, 16, 32, 64, 128]


def drawn(arm="a", horizon=30, families=20, seed=0):
    rng = np.random.default_rng(seed)
    family = np.arange(families).repeat(5)
    minutes = 2 ** (family / families * 8 + np.tile(np.arange(5), families) / 2)
    chance = special.expit(-0.9 * np.log2(minutes / horizon) + rng.normal(0, 1.2, families)[family])
    rows = pd.DataFrame({"arm": arm, "task": range(len(family)), "family": family, "minutes": minutes, "p": chance})
    rows = rows.merge(pd.DataFrame({"trial": [1, 2, 3]}), how="cross")
    return rows.assign(success=rng.random(len(rows)) < rows.pop("p"))


def test_the_ends_are_where_a_t_test_on_the_clustered_fit_just_rejects():
    rows = drawn()
    tasks = rows.groupby("task").agg({"minutes": "first", "family": "first", "success": "mean"})
    x, y = np.column_stack([np.ones(len(tasks)), np.log2(tasks["minutes"])]), tasks["success"].to_numpy()
    beta = optimize.fsolve(lambda c: x.T @ (y - special.expit(x @ c)), [0, 0])
    p = special.expit(x @ beta)
    scores = pd.DataFrame(x * (y - p)[:, None]).groupby(tasks["family"].to_numpy()).sum().to_numpy()
    bread = np.linalg.inv(x.T @ np.diag(p * (1 - p)) @ x)
    covariance = bread @ scores.T @ scores @ bread * 20 / 18
    row = lhc.time_horizon(lhc.load_episodes(rows)).table.iloc[0]
    for rate, names in {0.5: ("low", "estimate", "high"), 0.8: ("p80_low", "p80", "p80_high")}.items():
        points = [np.array([1, math.log2(row[name])]) for name in names]
        t = [(at @ beta - special.logit(rate)) / math.sqrt(at @ covariance @ at) for at in points]
        assert t == pytest.approx(np.array([1, 0, -1]) * stats.t.ppf(0.975, 18), abs=1e-4)
    assert (row["tasks"], row["clusters"], row["reason"]) == (100, 20, "")
    assert "poor_fit" not in set(lhc.time_horizon(lhc.load_episodes(rows)).findings["code"])


@pytest.mark.parametrize("column", ["family", "cluster", "task_family"])
@pytest.mark.parametrize("load", [lhc.load, lhc.load_episodes])
def test_families_are_the_unit_however_the_table_is_loaded(tmp_path, load, column):
    drawn().rename(columns={"family": column}).to_csv(tmp_path / "tasks.csv", index=False)
    data = load(tmp_path / "tasks.csv")
    by_family, by_task = (lhc.time_horizon(data, cluster=unit).table.iloc[0] for unit in (None, "task"))
    assert (by_family["clusters"], by_task["clusters"]) == (20, 100)
    assert by_family["estimate"] == pytest.approx(by_task["estimate"])
    assert by_family["high"] / by_family["low"] > by_task["high"] / by_task["low"]


def test_a_task_weighs_the_same_however_many_trials_it_has():
    rows = drawn()
    more = pd.concat([rows, *(rows[rows["task"] < 30].assign(trial=lambda r, n=n: r["trial"] + n) for n in (3, 6))])
    first, second = (lhc.time_horizon(lhc.load_episodes(each)).table for each in (rows, more))
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(
    ("rates", "flaw"),
    [
        ([0] * 8, "never"),
        ([1] * 8, "always"),
        ([1, 1, 1, 1, 0, 0, 0, 0], "step"),
        ([1, 1, 1, 0.5, 0, 0, 0, 0], "step"),
        ([0, 0, 0.1, 0, 0, 0.1, 0, 0.2], "rising"),
        ([0, 0, 0, 0, 0, 0, 0, 0.1], "rising"),
        ([0.6, 0.3, 0.7, 0.4, 0.6, 0.3, 0.6, 0.4], "flat"),
        ([0.99, 0.98, 0.98, 0.97, 0.96, 0.95, 0.93, 0.9], "beyond_longest"),
        ([0.1, 0.07, 0.05, 0.04, 0.03, 0.02, 0.02, 0.01], "below_shortest"),
        ([1, 0.8, 0.5, 0.2, 0, math.nan, math.nan, math.nan], "few_clusters"),
        ([math.nan] * 8, "few_clusters"),
    ],
)
def test_an_unsound_fit_gives_no_number(rates, flaw):
    horizon = fit_curve(LENGTHS, rates, range(8)).horizon()
    assert horizon.flaw == flaw
    assert horizon.reason
    assert np.isnan(horizon.found[:3]).all()


def test_an_arm_without_a_fit_keeps_its_row_and_the_figure_draws_the_other():
    rows = pd.concat([drawn("weak").assign(success=False), drawn("strong")])
    result = lhc.time_horizon(lhc.load_episodes(rows))
    weak, strong = result.table.to_dict("records")
    assert math.isnan(weak["estimate"])
    assert weak["reason"] == "no try succeeded"
    assert result.card.interval.estimate == strong["estimate"]
    assert [line.get_xdata()[0] for line in result.plot().lines if line.get_marker() == "D"] == [
        strong["estimate"],
        strong["p80"],
    ]
    assert "no try succeeded" in result._repr_html_()


def test_without_a_numeric_length_the_input_is_named():
    rows = drawn().drop(columns="minutes")
    assert isinstance(lhc.time_horizon(lhc.load_episodes(rows.assign(bucket="short"))), lhc.Missing)
    assert isinstance(lhc.time_horizon(lhc.load_episodes(rows.assign(size="big")), length="size"), lhc.Missing)
    with pytest.raises(lhc.LhcError):
        lhc.time_horizon(lhc.load_episodes(rows), length="hours")
