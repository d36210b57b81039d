import csv
import math
from pathlib import Path

import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.analysis.flip_sides import default_sides
from lhc_core.analysis.flips import Flips, flips
from lhc_core.display.spreadsheet import write_csv
from lhc_core.store.jsonl import writing
from tests.support.scored import rows, scored_run, write_card, write_table


def trials(arm, *scores, **options):
    return [rows(arm, each, trial=n, **options) for n, each in enumerate(scores, 1)]


def kinds(table):
    return dict(zip(table["task"], table["kind"], strict=True))


def test_flips_come_largest_first_and_those_that_hold_are_set_apart():
    run = scored_run(*trials("a", [2, 0, 2, 1, 2], [1, 0, 2, 1, 0]), *trials("b", [1, 2, 1, 1, 0], [1, 2, 1, 1, 2]))
    table = flips(run, "a", "b")
    assert table[["task", "delta", "kind"]].to_numpy().tolist() == [
        ["t01", -2, "holds"],
        ["t02", 1, "holds"],
        ["t00", 0.5, "noise"],
    ]
    assert table["left_trials"].tolist() == [[0, 0], [2, 2], [2, 1]]
    whole = flips(run, "a", "b", unchanged=True)
    assert whole["delta"].mean() == pytest.approx(lhc.compare(run, "a", "b").delta)
    assert flips(run, "a", "b", category="y")["task"].tolist() == ["t01"]
    # t01, t02 and t04 could be dealt apart in 2 of 6 ways each
    assert "2 hold in every trial (chance alone would give about 1.0)" in Flips(run, "a", "b").sentence


def test_one_trial_cannot_hold():
    table = flips(scored_run(rows("a", [2]), *trials("b", [0, 1], [0, 0])), "a", "b")
    assert table.loc[0, ["kind", "note"]].tolist() == ["unreplicated", "left: one trial"]


@pytest.mark.parametrize(("voices", "kind"), [("xx", "unreplicated"), ("xy", "holds")])
def test_identical_trials_cannot_hold(voices, kind):
    for trial in (1, 2):
        write_card(f"cards/a__current__trial{trial}.json", voice=voices[trial - 1], scores=[2])
        write_card(f"cards/b__current__trial{trial}.json", voice=f"b{trial}", scores=[0])
    assert kinds(flips(lhc.load("cards"), "a", "b")) == {"t0": kind}


def test_a_table_whose_trials_never_differ_may_hold_copies():
    run = scored_run(*trials("a", [2, 1], [2, 1]), *trials("b", [0, 1], [0, 1]))
    assert kinds(flips(run, "a", "b")) == {"t00": "unreplicated"}


def test_unscored_is_not_a_flip_to_zero():
    a = trials("a", ["error", 2, 2, 1], ["no_answer", "unscored", 2, 2])
    table = flips(scored_run(*a, *trials("b", [2, 0, 2], [2, 1, 2])), "a", "b").set_index("task")
    assert table["kind"].to_dict() == {"t01": "unreplicated", "t00": "unscored", "t03": "unscored"}
    assert math.isnan(table.loc["t00", "delta"])
    assert table["note"].tolist() == ["left: 1 of 2 trials scored", "left: error, no answer", "right: not asked"]


def test_gaps_and_trials_as_sides_are_paired_within_each_arm():
    near = [*trials("a", [2, 1], [2, 0], gap="none"), *trials("b", [0, 1], [0, 0], gap="none")]
    run = scored_run(*near, *trials("a", [0, 1], [0, 0]), *trials("b", [0, 1], [0, 0]))
    assert flips(run, "none", "current")[["task", "arm", "delta"]].to_numpy().tolist() == [["t00", "a", 2]]
    assert flips(run, "a", "b")[["task", "gap"]].to_numpy().tolist() == [["t00", "none"]]
    assert flips(run, 1, 2)["kind"].tolist() == ["noise"] * 4
    assert flips(run, {"arm": "a", "gap": "none"}, {"arm": "b", "gap": "current"})["delta"].tolist() == [2]


def test_a_dimension_is_compared_on_its_own():
    run = scored_run(rows("a", [(1, 0)]), rows("b", [(0, 1)]))
    assert flips(run, "a", "b").empty
    assert flips(run, "a", "b", metric="meta_awareness")["delta"].tolist() == [-1]


def test_judges_as_sides_are_compared_on_the_responses_that_both_scored(run, judge):
    run = lhc.rejudge(run, judge.arm(model="umpire"), sample=0.5, progress=False)
    table = flips(run, "rules", "umpire", unchanged=True)
    for row in table.dropna(subset="delta").itertuples():
        both = [a - b for a, b in zip(row.left_trials, row.right_trials, strict=True) if b is not None]
        assert row.delta == pytest.approx(sum(both) / len(both))
        assert row.kind != "holds" or len(both) == 2
    assert {"unreplicated", "unscored"} & set(table["kind"])


@pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")
@pytest.mark.parametrize("second", ["a", "renamed"])
def test_whole_runs_as_sides(second):
    run = lhc.load(write_table("old.csv", rows("a", [2, 1])), write_table("new.csv", rows(second, [0, 1])))
    assert flips(run, "old.csv", "new.csv")[["task", "delta"]].to_numpy().tolist() == [["t00", 2]]


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        ("aa", "b", "Did you mean 'a'"),
        ("a", "a", "both sides are the same"),
        ("a", "current", "same responses are on both sides"),
        ({"model": "a"}, "b", "Choose from: arm, gap"),
        (1, 7, "no trial 7"),
        ("a", "c", "no task in common"),
    ],
)
def test_sides_that_make_no_sense_are_refused(left, right, message):
    run = scored_run(rows("a", [1]), rows("b", [0]), rows("c", [0], gap="none"))
    with pytest.raises(lhc.LhcError, match=message):
        flips(run, left, right)


def test_default_sides_fall_back_from_arms_to_gaps_to_trials():
    run = scored_run(rows("base", [1], gap="none"), rows("base", [1]), rows("tuned", [0]))
    assert default_sides(run) == ({"arm": "tuned", "gap": "current"}, {"arm": "base", "gap": "current"})
    assert default_sides(run, "base")[1]["arm"] == "tuned"
    assert default_sides(scored_run(rows("a", [1], gap="none"), rows("a", [1]))) == (
        {"gap": "current"},
        {"gap": "none"},
    )
    assert [side["trial"] for side in default_sides(scored_run(*trials("a", [1], [0])))] == [1, 2]
    assert default_sides(scored_run(rows("a", [1]))) is None


def test_a_retraction_is_said_first(run):
    with writing("results/run", kind=None) as writer:
        writer.append(
            "retractions", {"reason": "Wrong weights.", "successor": None, "entry": "e", "time": "2026-01-01"}
        )
    with pytest.warns(lhc.LhcWarning, match="Wrong weights"):
        run = lhc.load("results/run")
    with pytest.warns(lhc.LhcWarning, match="Wrong weights"):
        flips(run, "sharp", "blunt")
    assert Flips(run, "sharp", "blunt").sentence.startswith(Flips(run, "sharp", "blunt").withdrawn)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_exported_cell_is_a_formula_however_the_file_is_split(delimiter):
    texts = ["=1+1", " +1+1", "@SUM(1)", "-1+1", "\t=1", "a;=1", 'a;"=1"', "a\n=1", "a\r=1", "\ud800", "x" * 70_000]
    write_csv(pd.DataFrame({"=name": pd.Series(texts, dtype=object), "delta": -0.5}), "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@")) and cell != "-0.5"] == []
    assert max(map(len, cells)) < 32_767


def test_an_export_replaces_only_an_earlier_export():
    frame = pd.DataFrame({"task": ["t"]})
    write_csv(frame, write_csv(frame, "out.csv"))
    Path("mine.csv").write_text("precious")
    with pytest.raises(lhc.LhcError, match="holds something else"):
        write_csv(frame, "mine.csv")
    assert Path("mine.csv").read_text() == "precious"


@pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")
def test_the_published_flips_add_up_and_embers_identical_trials_never_hold(published):
    run = lhc.load(published / "sweep")
    ember, qwen = (next(arm for arm in run.arms if name in arm.lower()) for name in ("ember", "qwen"))
    table = flips(run, ember, qwen, gap="current", unchanged=True)
    assert (len(table), table["delta"].mean()) == pytest.approx((24, -0.25))
    assert set(table["kind"]) == {"unreplicated", "noise", "unchanged"}
