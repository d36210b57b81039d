"""The levels of one base task are not independent tasks."""

import pandas as pd

import lhc_core as lhc
from lhc_core.analysis.reliability.pairs import paired_effects
from tests.support.episodes import load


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
