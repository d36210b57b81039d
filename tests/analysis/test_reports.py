"""The results that the coherence notebooks show say what `lhc.compare` says, and can all show themselves."""

import json

import matplotlib.pyplot as plt
import pytest

import lhc_core as lhc
from lhc_core.analysis.selection import choose_pair
from lhc_core.journal import figures
from tests.support.notebooks import REPO
from tests.support.planted import planted, prose

REPORTS = {
    "sweep_summary": (),
    "matched_inference": (),
    "replication_report": (),
    "flip_report": (),
    "power_report": ("two-arm",),
    "floor_report": (),
    "judge_checks": (),
    "label_agreement": (),
    "label_report": (),
}


@pytest.fixture(scope="module")
def example():
    return lhc.load(REPO / "results/example-trials")


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_says_tabulates_draws_and_records_itself(example, name):
    function = getattr(lhc, name)
    result = function(example, *REPORTS[name])
    assert figures.analysis(name) is function
    assert result and result.sentence and len(result.card.headline.split()) < 15
    assert {"severity", "message"} <= set(result.findings) and hasattr(result.table, "columns")
    assert json.loads(json.dumps(figures.plain(result), allow_nan=False))
    assert 'class="lhc' in result._repr_html_()
    assert (result.plot() is None) == (
        name in ("judge_checks", "label_agreement", "label_report")
    )  # one judge, and no labels
    plt.close("all")


def test_every_report_has_the_difference_and_verdict_of_compare(example):
    pair = choose_pair(example)
    expected = lhc.compare(example, *pair, gap="current").to_dict()
    reports = [
        lhc.sweep_summary(example, metric="score"),
        lhc.matched_inference(example, *pair, gap="current"),
        lhc.flip_report(example, *pair),
        lhc.power_report(example, "two-arm"),
    ]
    assert [report.comparison.to_dict() for report in reports] == [expected] * 4
    assert {report.card.interval[:3] for report in reports[:3]} == {tuple(map(expected.get, ("delta", "low", "high")))}


def test_a_difference_in_serving_is_not_put_down_to_the_weights_until_there_is_a_control():
    served = {"tuned": {"system_prefix": "/x"}, "control": {"model": "org/base", "system_prefix": "/x"}}
    alone = lhc.matched_inference(planted(tuned=served["tuned"]), "tuned", "base")
    assert (alone.card.trust, bool(alone.matched)) == ("no", False)
    assert alone.settings.set_index("setting")["reading"]["system_prefix"] == "confounded"
    controlled = lhc.matched_inference(planted(arms=("tuned", "base", "control"), **served), "tuned", "base")
    assert (controlled.comparison.b, controlled.card.interval) == ("control", controlled.matched.found)
    assert list(controlled.table["part"]) == ["whole", "weights", "serving"]


def test_a_critical_finding_about_another_arm_shows_on_the_card_of_a_sweep():
    run = planted(arms=("base", "tuned", "odd"), odd={"system_prefix": "/x", "provider": "other"})
    summary = lhc.sweep_summary(run)
    assert ({summary.comparison.a, summary.comparison.b}, summary.card.trust) == ({"tuned", "base"}, "caution")


def test_trials_that_repeat_each_other_cannot_be_trusted():
    card = lhc.replication_report(planted(lambda row: {"response": prose(row["arm"], row["n"], row["gap"])})).card
    assert card.trust == "no"
    assert lhc.replication_report(planted()).card.trust != "no"


def test_arms_are_headed_by_their_own_names():
    settings = repr(lhc.sweep_summary(planted(arms=("low", "high", "my_model"))).settings)
    assert settings.splitlines()[1].split() == ["Setting", "low", "high", "my_model"]


def test_a_missing_input_is_named_and_a_wrong_choice_lists_the_right_ones(example):
    solo = planted(arms=["solo"])
    missing = [lhc.power_report(solo, "two-arm"), lhc.floor_report(solo), lhc.sweep_summary(solo).comparison]
    assert [type(result) for result in missing] == [lhc.Missing] * 3
    with pytest.raises(lhc.LhcError, match="tokens"):
        lhc.sweep_summary(example).plot(kind="cost")
    with pytest.raises(lhc.LhcError, match="current"):
        lhc.sweep_summary(example, gap="absent")
