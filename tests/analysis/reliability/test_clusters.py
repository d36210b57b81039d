"""The cluster is the unit of every interval: copies of a task, or its levels, are not more evidence."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.analysis.cause_labels import score_labels
from lhc_core.analysis.causes import distribution
from lhc_core.analysis.reliability.pairs import paired_effects
from lhc_core.stats.agreement import cohen_kappa
from tests.support.episodes import call, episode, load


def test_one_task_at_several_levels_is_no_more_evidence_than_one_task():
    once = [{"arm": arm, "task": f"t{n}", "success": n < c} for arm, c in (("a", 3), ("b", 6)) for n in range(10)]
    plain, levelled = load(once), load([{**record, "level": s} for record in once for s in range(4)])
    ends = ["low", "high"]
    pd.testing.assert_frame_equal(lhc.pass_hat_k(levelled)[ends], lhc.pass_hat_k(plain)[ends])
    pd.testing.assert_frame_equal(lhc.break_levels(levelled)[ends], lhc.pass_hat_k(plain)[ends])
    pd.testing.assert_frame_equal(paired_effects(levelled.outcomes), paired_effects(plain.outcomes))
    assert list(lhc.pass_hat_k(levelled)["tasks"]) == [40, 40]


def test_a_task_without_a_base_task_stands_alone():
    records = [{"arm": arm, "task": f"t{n}", "success": n % 2} for arm in "ab" for n in range(8)]
    episodes = load([record | {"base_task": 7} if record["task"] < "t6" else record for record in records])
    assert list(lhc.pass_hat_k(episodes)["note"]) == ["too few tasks (3)"] * 2
    assert paired_effects(episodes.outcomes)["tasks"].item() == 3


def study(copies=1, *, clustered=True):
    """Two arms on 24 templates, each at three lengths. Every task is there `copies` times, with the same results."""
    rng, records = np.random.default_rng(0), []
    steps = {True: [call(tool) for tool in "aaaaaaabcd"], False: [call("a", {"n": n}) for n in range(10)]}
    for template, level, arm, trial in product(range(24), range(3), "ab", range(2)):
        success = bool(rng.random() < (0.85 - 0.3 * level if arm == "a" else 0.5) + (template % 3 - 1) / 8)
        calls = steps[bool(rng.random() < (0.2 if success else 0.5))]
        fields = {"arm": arm, "trial": trial, "success": success, "level": level, "minutes": [2, 10, 60][level]}
        fields |= {"gds": 1 if success else rng.random(), "domain": f"d{template % 2}"}
        fields |= {"cluster": f"c{template}"} if clustered else {}
        stuck = [call("b")] * 3 * (rng.random() < 0.4)
        records += [episode(*calls, *stuck, task=f"{template}-{level}-{n}", **fields) for n in range(copies)]
    return load(records)


def tables(episodes):
    found = lhc.attribute(episodes)
    labels = found.table[["id"]].assign(step=10)
    return lhc.reliability_report(episodes).tables | {
        "pass@k": lhc.pass_at_k(episodes, k=2),
        "levels": lhc.success_by_level(episodes),
        "breaks": lhc.break_levels(episodes),
        "leaderboard": lhc.horizon_leaderboard(episodes),
        "shares": distribution(found),
        "labels": score_labels(found, labels).table,
    }


def widths(table):
    """A ratio's is relative to its estimate."""
    lows = [name for name in table if name.endswith("low")]
    ends = table[lows].to_numpy(float), table[[name.replace("low", "high") for name in lows]].to_numpy(float)
    return (ends[1] - ends[0]) / (table[["estimate"]].to_numpy() if "ratio" in table else 1)


def test_copies_of_a_task_under_one_cluster_narrow_no_interval():
    once, copied, unclustered = tables(study()), tables(study(4)), tables(study(4, clustered=False))
    assert len(once) == 29
    for name, table in once.items():
        assert np.isfinite(widths(table)).any(), name
        np.testing.assert_allclose(widths(copied[name]), widths(table), rtol=1e-6, err_msg=name)
        assert np.nanmean(widths(unclustered[name])) < 0.8 * np.nanmean(widths(table)), name
    pd.testing.assert_series_equal(copied["breaks"]["finding"], once["breaks"]["finding"])


@pytest.mark.parametrize("other", ["xxyyxyxyxxyy", "xxyyxyxyxyyx"])
def test_copies_do_not_narrow_kappa(other):
    once = cohen_kappa(first := "xxyyxyxyxxyy", other)
    assert cohen_kappa(first * 20, other * 20, groups=list(range(12)) * 20)[:3] == pytest.approx(once[:3])


def test_many_tasks_in_five_clusters_support_no_claim():
    records = [
        {"arm": arm, "task": f"{level}-{n}", "cluster": n % 5, "level": level, "minutes": 1 + 59 * level}
        | {"success": arm == "a" and level == 0}
        for arm, level, n in product("ab", (0, 1), range(50))
    ]
    report = lhc.reliability_report(episodes := load(records))
    for name in ("pass@1", "rds of pass@1", "vaf", "geometric baseline", "paired effect"):
        assert report.tables[name]["note"].str.match("too few tasks|undefined").all(), name
    assert set(report.tables["rds of pass@1"]["trend"]) == {""}
    assert lhc.break_levels(episodes)["latest"].isna().all()
    assert lhc.horizon_leaderboard(episodes).loc[1, "verdict"] in ("inconclusive", "not_measurably_different")
