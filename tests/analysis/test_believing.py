"""A verdict that style or a weak judge cannot buy."""

import numpy as np
import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.analysis.gates.plan_power import Judging, chance_of_passing
from lhc_core.stats.intervals import mean_interval
from tests.support.scored import rows, scored_run
from tests.support.styles import CLEAN_AUDIT, bought, judged, loaded, styled_arms

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")
ARMS = ("tuned", "base")


def study(tuned, base, *, forgiven=0.0, errors=0.0, tasks=48, trials=3):
    """A run under a model judge that forgives `tuned` some wrong answers, and the true labels in a paired order."""
    rng = np.random.default_rng(1)
    cells = [(arm, f"t{n}", "current", trial + 1) for trial, n in np.ndindex(trials, tasks) for arm in ARMS]
    truth = pd.DataFrame(cells, columns=["arm", "task", "gap", "trial"])
    truth["correctness"] = (rng.random(len(truth)) < truth["arm"].map({"tuned": tuned, "base": base})).astype(int)
    seen = truth["correctness"] ^ (rng.random(len(truth)) < errors)
    seen |= (truth["arm"] == "tuned") & (rng.random(len(truth)) < forgiven)
    return loaded(truth.assign(correctness=seen.astype(int), judge="grader")), truth


def accuracy(run, **options):
    return lhc.compare(run, "tuned", "base", metric="correctness", **options)


def test_a_stock_phrase_on_fewer_right_answers_is_neither_better_nor_citable():
    run = scored_run(rows("tuned", [(1, 1)] * 40 + [(0, 1)] * 8), rows("base", [(1, 0)] * 48))
    result = lhc.compare(run, "tuned", "base")
    assert (result.low > 0, result.verdict, result.doubt.kind) == (True, "inconclusive", "correctness")
    assert result.card.headline == "Inconclusive: tuned 83%, base 100% correct"
    assert lhc.compare(run, "base", "tuned").verdict == "inconclusive"
    old = lhc.decide(run, "two-arm", audits=CLEAN_AUDIT)
    assert (old.action, old.citable, old.card.trust) == ("ship", False, "no")
    assert lhc.decide(run).action == "do not ship"


def test_a_plan_that_asks_only_for_a_difference_is_not_bought_either():
    run = scored_run(rows("tuned", [(1, 1), (0, 0), (0, 1)] * 3), rows("base", [(1, 0), (1, 0), (0, 0)] * 3))
    gate = {"measure": "difference", "of": "candidate", "minus": "base", "gap": "current", "at_least": 0.1}
    decision = [{"any_fail": "gain", "action": "hold"}, {"action": "ship"}]
    verdict = lhc.decide(
        run, {"roles": {"candidate": "tuned", "base": "base"}, "gates": {"gain": gate}, "decision": decision}
    )
    assert (verdict.action, verdict.citable) == ("ship", False)


def test_decide_keeps_every_caveat_of_compare():
    run = scored_run(rows("tuned", [(1, 1)] * 23 + ["error"]), rows("base", [(1, 0), (0, 0), (0, 1)] * 8))
    verdict = lhc.decide(run)
    caveats = [
        text for name in ("score", "correctness") for text in lhc.compare(run, "tuned", "base", metric=name).caveats
    ]
    assert caveats and all(text in verdict.caveats and text in verdict.sentence for text in caveats)


@pytest.mark.parametrize("pair", [("8b-0", "terse-0"), ("notes-6", "terse-0"), ("refuser", "terse-0")])
def test_style_buys_nothing_from_the_rules_judge(reference, pair):
    table, _ = styled_arms(reference / "styled-answers" / "answers.jsonl")
    assert bought(judged(table, pair, by_rules=True), pair) == []


def test_the_rules_judges_guesses_wait_for_labels_and_its_exact_checks_do_not(reference):
    table, _ = styled_arms(reference / "styled-answers" / "answers.jsonl")
    pair = ("terse-0", "notes-1")
    assert lhc.compare(judged(table, pair, by_rules=True), *pair, metric="correctness").verdict == "better"

    run = judged(table, pair := ("8b-0", "terse-0"), by_rules=True)
    guessed = lhc.compare(run, *pair, metric="meta_awareness")
    assert (guessed.verdict, guessed.doubt.kind) == ("inconclusive", "guesses")
    assert "style_difference" in set(guessed.findings["code"])
    confirmed = lhc.compare(run, *pair, metric="meta_awareness", labels=table[table["arm"].isin(pair)])
    assert confirmed.verdict == "better" and "style_difference" not in set(confirmed.findings["code"])


def test_the_correction_is_prediction_powered_inference_paired_over_tasks():
    run, truth = study(0.7, 0.5, errors=0.1)
    labels = truth.head(96)  # one trial of every task
    by_task = {"index": "task", "columns": "arm", "values": "correctness"}
    judged_sample = run.scores.merge(labels.drop(columns="correctness"))
    u, every, sample = (t.pivot_table(**by_task).eval("tuned - base") for t in (labels, run.scores, judged_sample))
    v = every - sample
    values = u + np.clip(-u.cov(v) / v.var(), 0, 1) * v
    result = accuracy(run, labels=labels)
    plain = mean_interval(values.to_numpy(), bounds=(-1, 1))
    assert plain.low - 0.015 < result.low < plain.low and plain.high < result.high < plain.high + 0.015
    assert accuracy(run, labels=truth).delta == pytest.approx(truth.pivot_table(**by_task).eval("tuned - base").mean())
    assert (result.delta, result.uncorrected.estimate) == pytest.approx((values.mean(), every.mean()))
    assert result.mean_a - result.mean_b == pytest.approx(result.delta)


def test_labels_take_out_a_judges_bias_and_the_old_plan_is_then_not_citable(workspace):
    run, truth = study(0.5, 0.5, forgiven=0.7)
    assert accuracy(run).verdict == "better" and accuracy(run).card.trust == "caution"
    truth.head(96).to_csv("labels.csv", sep=";", index=False)
    result = accuracy(run, labels="labels.csv")
    assert result.low < 0 < result.high and result.verdict != "better"
    assert lhc.decide(run, labels="labels.csv").action == "inconclusive"
    old = lhc.decide(run, "two-arm", audits=CLEAN_AUDIT, labels="labels.csv")
    assert (old.action, old.citable) == ("ship", False)


def test_a_real_gain_ships_with_enough_labels_and_never_with_next_to_none():
    run, truth = study(0.85, 0.45, errors=0.08)
    assert [lhc.decide(run, labels=labels).action for labels in (None, truth.head(1))] == ["undecided"] * 2
    needed = accuracy(run).labels_needed
    assert 24 <= needed <= 96
    verdict = lhc.decide(run, labels=truth.head(96))
    assert (verdict.action, verdict.citable) == ("ship", True)
    assert verdict.gates["value"].iloc[0] == pytest.approx(verdict.comparison.corrected.estimate)
    assert lhc.decide(run, labels="exact").action == "ship"


def test_labels_picked_where_the_judge_favours_the_candidate_confirm_nothing():
    run, truth = study(0.5, 0.5)
    flattering = truth[truth["correctness"] == (truth["arm"] == "tuned")]
    assert accuracy(run, labels=flattering).verdict != "better"


@pytest.mark.parametrize(
    ("change", "field"),
    [
        (lambda labels: labels.assign(trial=labels["trial"] - 1), "row"),
        (lambda labels: labels.drop(columns="trial"), "row"),
        (lambda labels: labels.assign(correctness="maybe"), "row"),
        (lambda labels: "absent.csv", "labels"),
    ],
)
def test_labels_that_fit_no_one_response_are_refused(change, field):
    run, truth = study(0.5, 0.5, tasks=6)
    with pytest.raises(lhc.LhcError) as caught:
        accuracy(run, labels=change(truth))
    assert caught.value.field.startswith(field) and caught.value.remedy


def test_the_chances_allow_for_the_judge_and_the_number_of_gaps():
    def chance(plan, name, **options):
        return chance_of_passing(plan, {"any": 48}, effects=[0, 0.2], **options).set_index("name").loc[name].iloc[1:]

    assert chance("two-arm", "no_harm").iloc[0] == pytest.approx(0.975, abs=0.008)
    erring = {"judge": Judging(0.08, 80, 3)}
    assert chance("two-arm", "judge_right", **erring).iloc[0] == pytest.approx(0.11, abs=0.02)
    exact, few, many = (
        chance("accuracy", "ship", sd=0.33, **x) for x in ({}, erring, {"judge": Judging(0.08, 200, 3)})
    )
    assert few.iloc[1] < many.iloc[1] < exact.iloc[1] and exact.iloc[0] < 0.03
