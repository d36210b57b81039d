"""Gates and decisions on runs whose truth is known."""

import json
from dataclasses import replace

import pytest

import lhc_core as lhc
from lhc_core.analysis.gates.plans import read_plan
from lhc_core.analysis.gates.roles import fill_roles
from lhc_core.store.jsonl import writing
from tests.support.planted import planted, scoring
from tests.support.scored import rows, scored_run

AUDITS = {"judge_stability_max_shift": 0.0, "n_samples": 100, "manual_audit_miss_rate": 0.0, "audited_task_trials": 40}
PAIR = {"measure": "difference", "of": "candidate", "minus": "base", "gap": "current"}


def plan_of(**gate):
    return {
        "roles": {"candidate": "tuned", "base": "base"},
        "gates": {"only": gate},
        "decision": [{"all_pass": ["only"], "action": "yes"}, {"action": "no"}],
    }


def harmed_without_a_gap(row):
    return dict.fromkeys(["score", "correctness"], int((row["arm"] == "tuned") == (row["gap"] == "current")))


def gate_of(run, audits=None, **gate):
    return lhc.decide(run, plan_of(**gate), audits=audits).gates.iloc[0]


@pytest.mark.parametrize(
    ("run", "audits", "action"),
    [
        (planted(), AUDITS, "ship"),
        (planted(), None, "undecided"),
        (planted(), AUDITS | {"manual_audit_miss_rate": 0.2}, "inconclusive"),
        (planted(arms=("base", "tuned")), None, "do not ship"),
        (planted(harmed_without_a_gap), AUDITS, "do not ship"),
        (scoring(lambda row: 2 * (row["n"] % 2) if row["arm"] == "tuned" else 1), None, "inconclusive"),
        (planted(gaps=["none"]), AUDITS, "undecided"),
    ],
    ids=["better", "judge unchecked", "judge wrong", "worse", "harm on another gap", "noise", "gap not run"],
)
def test_the_two_arm_plan(run, audits, action):
    verdict = lhc.decide(run, "two-arm", audits=audits)
    assert verdict.action == action
    assert verdict.sentence.lower().startswith(action)
    assert json.loads(json.dumps(verdict.to_dict(), allow_nan=False))["action"] == action


def test_an_undecided_verdict_says_what_it_waits_for():
    verdict = lhc.decide(planted(), "two-arm")
    assert "judge_stable, judge_right could not be evaluated. The action is 'ship' if they pass" in verdict.sentence
    assert "lhc.rejudge(run, sample=0.1)" in verdict.gates.set_index("gate").loc["judge_stable", "detail"]


@pytest.mark.parametrize(
    ("key", "status"), [("at_least", "pass"), ("at_most", "pass"), ("above", "fail"), ("below", "fail")]
)
@pytest.mark.parametrize(("tuned", "base"), [(0.3, 0.1), (0.9, 0.7)])
def test_a_value_at_the_threshold_is_not_lost_to_floating_point(key, status, tuned, base):
    run = scoring(lambda row: tuned if row["arm"] == "tuned" else base, tasks=2, trials=1)
    gate = gate_of(run, **PAIR, **{key: 0.2})
    assert gate["value"] != 0.2
    assert gate["status"] == status


@pytest.mark.parametrize(
    ("gate", "detail"),
    [
        (PAIR | {"gap": "neutral"}, "on neutral has 0 tasks"),
        (PAIR | {"gap": ["current", "neutral"]}, "on neutral has 0 tasks"),
        (PAIR | {"category": "planning"}, "no response has a score in planning"),
        ({"measure": "rank_shift", "gap": ["none", "current"]}, "at least 3"),
        ({"measure": "arm_over_gap_squares"}, "at least 3"),
        ({"measure": "rejudge_shift"}, "nothing was judged again"),
        ({"measure": "label_disagreement"}, "nobody has labelled"),
    ],
)
def test_a_gate_without_its_input_is_never_a_pass(gate, detail):
    verdict = lhc.decide(planted(), plan_of(**gate, below=99))
    assert (verdict.action, verdict.gates["status"].item()) == ("undecided", "not_evaluated")
    assert verdict.gates["value"].isna().all()
    assert detail in verdict.gates["detail"].item()


def test_a_missing_rival_leaves_only_its_gates_unevaluated():
    run = planted(gaps=["neutral", "current"])
    verdict = lhc.decide(run, "thirteen-gates", roles={"candidate": "tuned", "base": "base"}, audits=AUDITS)
    assert verdict.gates.loc[verdict.gates["status"] == "pass", "gate"].tolist() == [
        "G1",
        "G2",
        "G3",
        "G4",
        "G9",
        "G12",
    ]
    assert verdict.action == "undecided"


def test_roles_that_fit_nothing_are_errors():
    with pytest.raises(lhc.LhcError, match=r"none of these arms.*Choose from: tuned, base"):
        lhc.decide(planted(), "thirteen-gates")
    with pytest.raises(lhc.LhcError, match="Did you mean 'tuned'"):
        lhc.decide(planted(), roles={"candidate": "tunde"})
    with pytest.raises(lhc.LhcError, match="Did you mean 'candidate'"):
        lhc.decide(planted(), roles={"canditate": "tuned"})


def test_a_gate_that_turns_on_non_answers_is_not_evaluated():
    run = planted(lambda row: {"status": "no_answer"} if row["arm"] == "tuned" and row["trial"] > 1 else None)
    gate = gate_of(run, **PAIR, at_least=0.2)
    assert gate["status"] == "not_evaluated"
    assert "0.667 with 48 non-answers of tuned left out, 0.000 with them counted as wrong" in gate["detail"]


def test_tasks_on_one_side_only_are_reported():
    run = planted(lambda row: {"status": "error"} if (row["arm"], row["n"]) == ("base", 0) else None)
    assert "(11 tasks, 1 more on one side only)" in gate_of(run, **PAIR, at_least=0.2)["detail"]


def test_a_gate_can_read_one_bit():
    assert gate_of(planted(), **PAIR, metric="meta_awareness", above=0)["status"] == "fail"
    assert gate_of(planted(), **PAIR, metric="correctness", above=0)["status"] == "pass"


def test_the_benchmark_gates_fail_when_the_gap_reverses_the_arms():
    arms = ("tuned", "base", "c", "d")
    run = scoring(lambda row: arms.index(row["arm"]) / 10 * (1 if row["gap"] == "none" else -1) + 1, arms=arms)
    assert gate_of(run, measure="rank_shift", gap=["none", "current"], at_most=2)[["value", "status"]].tolist() == [
        3,
        "fail",
    ]
    assert gate_of(run, measure="arm_over_gap_squares", above=0)["status"] == "fail"


def test_the_band_gate_fails_only_when_every_interval_is_wide():
    def g11(score):
        run = scoring(score, arms=("tuned", "base", "rival"), tasks=6)
        gate = PAIR | {"measure": "unresolved_band", "minus": ["base", "rival"], "below": 0.15}
        plan = plan_of(**gate) | {"roles": {"candidate": "tuned", "base": "base", "rival": "rival"}}
        return lhc.decide(run, plan).gates["status"].item()

    assert g11(lambda row: 2 * (row["n"] % 2) if row["arm"] == "tuned" else 1) == "fail"
    assert g11(lambda row: {"tuned": 1 + row["n"] % 2, "base": 1.5, "rival": 0}[row["arm"]]) == "pass"


def test_audits_are_checked(workspace):
    run = planted()
    small = gate_of(run, {"judge_stability_max_shift": 0, "n_samples": 14}, measure="rejudge_shift", below=0.1)
    assert (small["status"], small["detail"][:9]) == ("not_evaluated", "14 of 144")
    both = [AUDITS, AUDITS | {"judge_stability_max_shift": 0.1}]
    assert gate_of(run, both, measure="rejudge_shift", below=0.1)["status"] == "fail"
    empty = {"manual_audit_miss_rate": 0, "audited_task_trials": 0}
    assert gate_of(run, empty, measure="label_disagreement", below=0.05)["status"] == "not_evaluated"
    (workspace / "notes.json").write_text("not JSON")
    for audits, problem in [
        ({"G9": 0}, "is not an audit"),
        ("notes.json", "is not valid JSON"),
        ("absent", "cannot be read"),
    ]:
        with pytest.raises(lhc.LhcError, match=problem):
            lhc.decide(run, audits=audits)


def test_labels_of_imported_responses_come_as_a_folder():
    run = planted()
    with writing("labels", kind="labels") as writer:
        for id_ in run.responses["id"][:4]:
            writer.append("labels", {"response_id": id_, "correctness": int(id_[-1] != "2"), "meta_awareness": 0})
    gate = gate_of(run, "labels", measure="label_disagreement", below=0.05)
    assert (gate["value"], gate["status"]) == (0.25, "fail")


def test_only_a_grave_finding_about_the_plans_arms_makes_it_not_citable():
    arms, prefix = ("tuned", "base", "other"), {"system_prefix": "/no_think"}
    assert lhc.decide(planted(arms=arms, other=prefix)).citable
    verdict = lhc.decide(planted(arms=arms, tuned=prefix), audits=AUDITS)
    assert not verdict.citable
    assert verdict.sentence.startswith("Not citable (inference_mismatch). Ship")
    assert "/no_think" in verdict.uncitable_reasons[0]


@pytest.mark.parametrize(
    ("arms", "given", "roles"),
    [
        (("tuned", "base"), {}, {}),
        (("small", "large"), {}, {"candidate": "large", "base": "small"}),
        (("v1", "plain", "other"), {}, {"candidate": "v1", "base": "plain"}),
        (("tuned", "base"), {"candidate": "base"}, {"candidate": "base", "base": "tuned"}),
        (("only",), {"rival": None}, {"candidate": "only"}),
    ],
)
def test_roles_are_filled_from_what_is_recorded(arms, given, roles):
    run = planted(arms=arms, tasks=1, v1={"model": "org/plain", "adapter": "abc"})
    assert fill_roles(run, read_plan("two-arm"), given) == roles


@pytest.mark.parametrize("status", ["error", "unscored"])
def test_a_gain_that_rests_on_failed_requests_does_not_ship(status):
    tuned, base = [2] * 6 + [1] * 17 + [status], [1] * 23 + [2]
    run = scored_run(rows("tuned", tuned), rows("base", base))
    assert lhc.compare(run, "tuned", "base").verdict == "inconclusive"
    verdict = lhc.decide(run, audits=AUDITS)
    assert verdict.action == "undecided"
    assert "counted as wrong" in verdict.gates.set_index("gate").loc["beyond_noise", "detail"]


def test_four_tasks_that_agree_do_not_ship():
    run = scored_run(rows("tuned", [2, 1.9, 1.8, 1.7]), rows("base", [0] * 4))
    assert lhc.compare(run, "tuned", "base").verdict == "inconclusive"
    assert lhc.decide(run, audits=AUDITS).action == "undecided"


def test_the_sentence_says_when_tasks_were_left_out():
    run = scored_run(rows("tuned", [2, 1] * 6), rows("base", [0] * 12 + [2] * 12))
    assert "Only 12 of 24 tasks have a score for every role." in lhc.decide(run, audits=AUDITS).sentence
    assert "Only" not in lhc.decide(planted(), audits=AUDITS).sentence


@pytest.mark.parametrize("scope", ["analysis", "run"])
def test_a_retraction_is_said_first(scope):
    run = planted()
    record = {"entry": "journal/x", "reason": "wrong interval", "scope": scope}
    run = replace(run, sources=(replace(run.sources[0], retractions=(record,)),))
    sentence = lhc.decide(run, audits=AUDITS).sentence
    assert sentence.startswith("RETRACTED") and "wrong interval" in sentence


@pytest.mark.parametrize("audits", [0.03, [None]])
def test_audits_that_are_no_source_are_an_error(audits):
    with pytest.raises(lhc.LhcError, match="paths or mappings"):
        lhc.decide(planted(), audits=audits)
