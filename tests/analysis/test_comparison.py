import json
import math
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

import lhc_core as lhc
from lhc_core.cli import main
from tests.support.scored import rows, scored_run, write_table

HIGH, LOW = [2, 2, 1, 2] * 6, [1, 0, 1, 1] * 6


@pytest.fixture
def run():
    return scored_run(rows("tuned", HIGH), rows("base", LOW))


def test_a_clear_gain_is_better_and_its_mirror_is_worse(run):
    gain, loss = lhc.compare(run, "tuned", "base"), lhc.compare(run, "base", "tuned")
    assert (gain.verdict, gain.delta, gain.n, gain.mean_a, gain.mean_b) == ("better", 1, 24, 1.75, 0.75)
    assert gain.sentence.startswith("tuned is better than base (+1.000, 95% interval")
    assert "scored by an unrecorded judge" in gain.sentence
    assert gain.caveats == ("Some settings of tuned and base are stated by the user, not recorded.",)
    assert (loss.verdict, loss.low, loss.high) == ("worse", pytest.approx(-gain.high), pytest.approx(-gain.low))
    assert list(gain.tasks["delta"]) == [1, 2, 0, 1] * 6
    assert repr(gain).split() == gain.sentence.split()


def test_no_difference_states_what_could_have_been_detected():
    result = lhc.compare(scored_run(rows("a", [2, 0, 1] * 4), rows("b", [1, 1, 1] * 4)), "a", "b")
    assert result.verdict == "not_measurably_different"
    assert f"80% power is {result.detectable:.3f}" in result.sentence
    assert "equivalent" not in result.sentence


def test_equivalence_needs_enough_tasks_for_its_margin():
    few, many = (scored_run(rows("a", [2, 1] * n), rows("b", [2, 1] * n)) for n in (3, 50))
    handful = lhc.compare(few, "a", "b")
    assert handful.verdict == "not_measurably_different"
    assert "80% power is at least" in handful.sentence
    assert handful.low < -0.5 < 0.5 < handful.high
    assert "equivalent within a margin of ±0.1" in lhc.compare(many, "a", "b").sentence
    assert lhc.compare(many, "a", "b", margin=0.01).verdict == "not_measurably_different"


@pytest.mark.parametrize("interval", ["t", "percentile", "task_trial"])
def test_no_method_gives_tied_tasks_zero_width(interval):
    result = lhc.compare(scored_run(rows("a", [2] * 4), rows("b", [1] * 4)), "a", "b", interval=interval)
    assert result.low < 0 < result.high


def test_a_claim_that_only_a_narrow_method_makes_says_so():
    run = scored_run(rows("a", [2] * 4 + [1] * 12), rows("b", [1] * 16))
    assert "does not support this" in lhc.compare(run, "a", "b", interval="percentile").sentence


def test_other_scales_have_no_default_margin():
    a, b = [50 + n for n in range(30)], [50 + n + (-1) ** n * n / 50 for n in range(30)]
    run = scored_run(rows("a", a), rows("b", b))
    assert lhc.compare(run, "a", "b").verdict == "not_measurably_different"
    assert lhc.compare(run, "a", "b", margin=1).verdict == "equivalent"


def test_one_task_is_inconclusive_however_many_trials():
    run = scored_run(*(rows(arm, [score], trial=t) for arm, score in (("a", 2), ("b", 0)) for t in range(1, 30)))
    result = lhc.compare(run, "a", "b")
    assert (result.verdict, result.delta, result.n) == ("inconclusive", 2, 1)
    assert math.isnan(result.low)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["low"] is None


def test_three_tasks_that_agree_are_not_a_verdict():
    result = lhc.compare(scored_run(rows("a", [2, 2, 2]), rows("b", [1, 0.8, 0.9])), "a", "b")
    assert result.low > 0
    assert result.verdict == "inconclusive"
    assert "needs 6 tasks" in result.sentence


def test_gaps_do_not_count_as_more_tasks(run):
    gaps = scored_run(*(rows(arm, s, gap=g) for arm, s in (("tuned", HIGH), ("base", LOW)) for g in ("none", "far")))
    one, two = lhc.compare(run, "tuned", "base"), lhc.compare(gaps, "tuned", "base")
    assert (two.n, two.low, two.high, two.gaps) == (24, one.low, one.high, ("none", "far"))


def test_an_easy_gap_that_only_one_arm_ran_is_left_out_and_reported():
    result = lhc.compare(scored_run(rows("a", LOW), rows("a", [2] * 24, gap="none"), rows("b", LOW)), "a", "b")
    assert result.delta == 0
    assert "Missing for b, and so left out: the gap none." in result.sentence


def test_tasks_on_one_side_only_are_reported():
    result = lhc.compare(scored_run(rows("a", HIGH), rows("b", LOW[:-2])), "a", "b")
    assert result.n == 22
    assert "Missing for b, and so left out: 2 tasks (t22, t23)." in result.sentence
    assert result.unpaired.to_dict("list") == {"task": ["t22", "t23"], "gap": ["current"] * 2, "lacking": [["b"]] * 2}


@pytest.mark.parametrize("status", ["no_answer", "error", "unscored"])
def test_an_arm_that_wins_by_not_answering_is_inconclusive(status):
    result = lhc.compare(scored_run(rows("a", [2, status] * 12), rows("b", [1] * 24)), "a", "b")
    assert (result.verdict, result.delta) == ("inconclusive", 1)
    assert "as wrong (+0.000" in result.sentence
    assert "better" not in result.sentence


def test_a_non_answer_that_changes_nothing_is_only_reported():
    result = lhc.compare(scored_run(rows("a", ["no_answer", *HIGH[1:]]), rows("b", LOW)), "a", "b")
    assert result.verdict == "better"
    assert "Not in the means: 1 non-answer of a." in result.caveats


def test_an_arm_with_no_score_is_inconclusive_not_zero():
    result = lhc.compare(scored_run(rows("a", ["error"] * 24), rows("b", LOW)), "a", "b")
    assert (result.verdict, result.n) == ("inconclusive", 0)
    assert math.isnan(result.delta)


def test_a_gain_from_meta_awareness_alone_is_pointed_out():
    run = scored_run(
        rows("aware", [(1, 1), (0, 1)] * 12), rows("base", [(1, 0), (0, 0)] * 12), rows("right", [(1, 0)] * 24)
    )
    assert "correctness does not bear it out" in lhc.compare(run, "aware", "base").sentence
    assert "meta-awareness" not in lhc.compare(run, "right", "base").sentence
    assert lhc.compare(run, "aware", "base", metric="correctness").delta == 0
    assert lhc.compare(run, "aware", "base", metric="meta_awareness").delta == 1


def test_a_confounded_gain_is_never_plainly_better():
    run = scored_run(rows("a", HIGH), rows("b", LOW), a={"system_prefix": "/no_think"})
    result = lhc.compare(run, "a", "b")
    assert result.verdict == "confounded"
    assert "but the comparison is confounded: the arms were not served or judged alike" in result.sentence
    bare = lhc.compare(lhc.load("scores.csv"), "a", "b")
    assert bare.verdict == "confounded"
    assert "may be confounded" in bare.sentence


def test_the_rules_judge_is_named_as_such():
    run = scored_run(*([row | {"judge": "rules"} for row in rows(arm, HIGH)] for arm in "ab"))
    assert "the rules judge (patterns, no model)" in lhc.compare(run, "a", "b").sentence


def test_a_retraction_is_said_first(run):
    source = replace(run.sources[0], retractions=({"reason": "The wrong adapter was loaded"},))
    with pytest.warns(lhc.LhcWarning, match="RETRACTED"):
        run = lhc.load(replace(run, sources=(source,)))
    result = lhc.compare(run, "tuned", "base")
    assert result.sentence.startswith("RETRACTED: scores.csv: The wrong adapter was loaded.")
    assert result.verdict == "confounded"


def test_an_unfinished_run_says_so(run):
    unasked = pd.DataFrame([("base", "t99", "current", 1)], columns=run.missing.columns)
    assert "unfinished, with 1 planned" in lhc.compare(replace(run, missing=unasked), "tuned", "base").sentence


def test_a_category_narrows_the_tasks(run):
    result = lhc.compare(run, "tuned", "base", category="y")
    assert (result.n, result.delta) == (12, 1.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": "tunde"}, "Did you mean 'tuned'"),
        ({"a": "base"}, "both sides"),
        ({"gap": "curent"}, "Did you mean 'current'"),
        ({"category": []}, "Choose from: x, y"),
        ({"metric": "accuracy"}, "correctness, meta_awareness, score"),
        ({"metric": "correctness"}, "not recorded"),
        ({"interval": "bca"}, "task_trial"),
        ({"judge": "nobody"}, "has not judged"),
        ({"margin": -1}, "positive"),
        ({"level": 95}, "0.95"),
        ({"seed": -1}, "whole number"),
        ({"run": "results/a"}, "lhc.load"),
    ],
)
def test_mistakes_list_the_choices(run, change, message):
    with pytest.raises(lhc.LhcError, match=message):
        lhc.compare(**{"run": run, "a": "tuned", "b": "base", **change})


def test_arms_that_share_nothing_cannot_be_compared():
    with pytest.raises(lhc.LhcError, match=r"share no task and gap.*on the gap none"):
        lhc.compare(scored_run(rows("a", HIGH), rows("b", LOW, gap="none")), "a", "b")


def test_the_command(workspace):
    write_table("s.csv", rows("tuned", HIGH), rows("base", LOW))
    plain = CliRunner().invoke(main, ["compare", "tuned", "base", "s.csv", "--gap", "current"])
    assert plain.output.startswith("tuned scored better than base")
    assert "critical: inference_unknown" in plain.output
    alike = "{provider: local, system_prefix: null, temperature: 0.7}"
    (workspace / "facts.yaml").write_text(f"tuned: {alike}\nbase: {alike}\n")
    stated = CliRunner().invoke(main, ["compare", "tuned", "base", "s.csv", "--json", "--facts", "facts.yaml"])
    assert json.loads(stated.output)["verdict"] == "better"
    swapped = CliRunner().invoke(main, ["compare", "s.csv", "tuned", "base"])
    assert swapped.exit_code == 1
    assert "lhc compare tuned base s.csv" in swapped.output


@pytest.mark.parametrize(("result", "end"), [((0, 0), "bottom"), ((1, 1), "top"), ((1, 0), None)])
def test_arms_that_fail_or_pass_everything_are_not_plainly_equivalent(result, end):
    found = lhc.compare(scored_run(rows("tuned", [result] * 100), rows("base", [result] * 100)), "tuned", "base")
    assert found.verdict == "equivalent"
    assert (f"near the {end} of the scale" in found.sentence) if end else ("near the" not in found.sentence)


def test_power_takes_only_a_number(run):
    result = lhc.compare(run, "tuned", "base")
    assert math.isnan(result.power(math.nan))
    with pytest.raises(lhc.LhcError, match="effect"):
        result.tasks_needed("0.2")
