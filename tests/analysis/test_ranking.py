import json

import numpy as np
import pytest

import lhc_core as lhc
from lhc_core.analysis.ranking import beats_all, ranks
from tests.support.scored import rows, scored_run


@pytest.fixture
def run():
    return scored_run(
        rows("weak", [0, 0, 1] * 10), rows("twin", [2, 1, 2] * 10), rows("other", [1, 2, 2] * 9 + [1, 2, 1])
    )


def test_the_leaderboard_weighs_tasks_equally_and_keeps_an_arm_without_scores():
    run = scored_run(
        rows("a", [2, 0]), rows("a", [2, "no_answer"], trial=2), rows("a", [2], trial=3), rows("b", ["error"] * 2)
    )
    a, b = lhc.leaderboard(run).to_dict("records")
    assert (a["mean"], a["tasks"], a["responses"], a["unscored"]) == (1, 2, 5, 1)
    assert (b["arm"], b["tasks"], b["responses"], b["unscored"]) == ("b", 0, 2, 2)
    assert np.isnan([b["mean"], b["low"], b["high"]]).all()


def test_the_leaderboard_splits_and_shows_what_an_arm_did_not_run():
    run = scored_run(rows("a", [2, 0] * 4), rows("a", [1] * 8, gap="none"), rows("b", [1] * 8))
    table = lhc.leaderboard(run, by=["gap", "category"])
    assert list(table.columns) == ["arm", "gap", "category", "mean", "low", "high", "tasks", "responses", "unscored"]
    assert list(table["mean"].fillna(-1)) == [2, 0, 1, 1, 1, 1, -1, -1]
    assert (table["high"] > table["low"])[:6].all()
    assert table["high"][4] > 1  # b never scored 2, but is on the scale of the table that it came in
    with pytest.raises(lhc.LhcError, match="Did you mean 'gap'"):
        lhc.leaderboard(run, by="gaps")


def test_ranks_separate_only_what_the_data_do(run):
    table = ranks(run)
    assert list(table["arm"]) == ["twin", "other", "weak"]
    assert table[["rank", "best_rank", "worst_rank"]].to_numpy().tolist() == [[1, 1, 2], [2, 1, 2], [3, 3, 3]]
    assert list(table["beats"]) == [["weak"], ["weak"], []]


def test_ranks_are_corrected_for_the_number_of_pairs():
    noise = np.tile([-10, 10, -5, 5, -1, 1], 5) + np.arange(30) / 100
    run = scored_run(rows("lucky", 53 + noise), *(rows(f"arm{n}", [50] * 30) for n in range(5)))
    assert list(ranks(run, arms=["lucky", "arm0"])["worst_rank"]) == [1, 2]
    assert set(ranks(run)["worst_rank"]) == {6}


def test_an_arm_gains_no_rank_from_easy_tasks_that_others_lack_or_from_not_answering():
    run = scored_run(
        rows("more", [0] * 20 + [2] * 40),
        rows("shy", [2, "no_answer"] * 10),
        rows("plain", [1] * 20),
        rows("down", ["error"]),
    )
    table = ranks(run).set_index("arm")
    assert (table.loc["more", "mean"], table.loc["more", "left_out"]) == (0, 50)
    assert "plain" not in table.loc["shy", "beats"]
    assert table["rank"].isna().to_dict() == {"shy": False, "plain": False, "more": False, "down": True}


def test_beating_the_average_is_not_beating_every_arm(run):
    standing = beats_all(run, "twin")
    assert not standing.beats_all
    assert list(standing.table["verdict"]) == ["better", "not_measurably_different"]
    assert standing.table.loc[1, ["rival", "ahead", "tied", "behind"]].tolist() == ["other", 11, 9, 10]
    assert "not measurably different from other" in repr(standing).replace("\n", " ")
    assert beats_all(run, "twin", rivals="weak").beats_all


def test_a_rival_that_is_confounded_or_never_met_is_not_beaten():
    run = scored_run(rows("a", [2] * 12), rows("b", [0] * 12), rows("c", [0] * 12, gap="none"), b={"temperature": 0})
    standing = beats_all(run, "a")
    assert list(standing.table["verdict"]) == ["confounded", "inconclusive"]
    assert json.loads(json.dumps(standing.to_dict(), allow_nan=False))["beats_all"] is False


def test_beating_every_arm_keeps_the_caveats_of_each_win():
    run = scored_run(rows("a", [(1, 1)] * 12), rows("b", [(0, 0)] * 12 + [(1, 1)] * 12))
    standing = beats_all(run, "a")
    assert standing.beats_all
    assert "the same difference" in standing.sentence and "left out: 12 tasks" in standing.sentence


@pytest.mark.parametrize("level", [-1.0, 0, "0.95"])
def test_the_level_is_checked_before_it_is_corrected(run, level):
    with pytest.raises(lhc.LhcError, match="level"):
        ranks(run, level=level)
