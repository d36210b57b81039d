"""The published and recomputed figures of tau-bench and AgentRx."""

import pytest

import lhc_core as lhc
from lhc_core.analysis.cause_labels import score_labels
from lhc_core.analysis.reliability.report import reliability_report
from lhc_core.judging.attribution import attribute


@pytest.fixture(scope="module")
def tau(reference):
    return lhc.load_episodes(reference / "tau-bench" / "gpt-4o-airline.json.gz")


def test_pass_k(tau):
    assert (len(tau), tau.outcomes["task"].nunique()) == (200, 50)
    every = [lhc.pass_hat_k(tau, k=k).loc[0, "estimate"] for k in (1, 2, 3, 4)]
    some = [lhc.pass_at_k(tau, k=k).loc[0, "estimate"] for k in (2, 3, 4)]
    assert every == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    assert some == pytest.approx([0.567, 0.660, 0.720], abs=5e-4)


def test_success_by_gold_actions_and_the_detectors(tau):
    tables = reliability_report(tau).tables
    by_length = tables["pass@1 by length"].set_index("bucket")["estimate"].to_dict()
    assert by_length == pytest.approx({"0-1": 0.575, "2-3": 0.357, "4+": 0.281}, abs=5e-4)
    assert tables["alarms"][["detector", "fired", "failed"]].to_numpy().tolist() == [
        ["MOP", 13, 11],
        ["loop rule", 4, 4],
    ]
    assert tables["detector power"].loc[0, ["power", "length_only"]].tolist() == pytest.approx([0.07, 0.11], abs=5e-3)
    assert attribute(tau).table["status"].value_counts().to_dict() == {"attributed": 114, "unattributed": 2}


def test_the_rules_score_on_agentrx_as_the_docs_say(reference):
    episodes = lhc.load_episodes(reference / "agentrx" / "tau_dataset_failed.json.gz")
    score = score_labels(attribute(episodes), reference / "agentrx" / "tau_ground_truth.json")
    assert set(score.table["of"]) == {29}
    assert dict(zip(score.table["measure"], score.table["right"], strict=True)) == {
        "coverage": 29,
        "step, exact": 10,
        "step, within one": 16,
        "message, exact": 8,
        "message, within one": 10,
        "step, any that is labelled": 13,
    }
    assert "categories are not scored" in score.notes[0]
