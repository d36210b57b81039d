"""The audit of episodes, the reliability report, causes, scoring against labels, and their views."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.analysis import causes as causes
from lhc_core.analysis.cause_labels import blind_agreement, score_labels
from lhc_core.analysis.findings import COLUMNS
from lhc_core.analysis.reliability.lengths import audit_episodes
from lhc_core.analysis.reliability.report import reliability_report
from lhc_core.display import attribution, reliability, trajectory
from lhc_core.judging.attribution import attribute
from lhc_core.store.jsonl import writing
from tests.support.episodes import call, episode, load, say, trials

SOUND = [record for n in range(20) for record in trials(n, "10", minutes=2 + n)]
STUCK = call("open_vent", {"bay": 3}, "Error: vent 3 is jammed")
FAILURES = [
    episode(call("look"), STUCK, STUCK, STUCK, task="x", minutes=1),
    episode(call("open_vent", {"bay": 7}, "Error: vent 7 is jammed"), say("Done."), task="x", trial=2, minutes=1),
    episode(call("look"), call("prune"), say("Done."), task="y", minutes=60),
    episode(call("look"), call("water"), say("Done."), task="y", trial=2, success=True, minutes=60),
]
UNEXPLAINED = [*FAILURES[:3], {**FAILURES[2], "trial": 2, "success": True}]  # a success did just what y's failure did


def severities(episodes, **options):
    found = audit_episodes(episodes, **options)
    assert list(found.columns) == COLUMNS
    return dict(zip(found["code"], found["severity"], strict=True))


def test_sound_episodes_raise_no_finding():
    assert severities(load(SOUND)) == {}


@pytest.mark.parametrize(
    ("more", "code", "severity"),
    [
        (trials(99, "10e", minutes=1), "infrastructure_errors", "warning"),
        ([r for n in range(30, 40) for r in trials(n, "ee")], "infrastructure_errors", "grave"),
        ([{"arm": "a", "task": 99, "success": None}], "unscored", "warning"),
        ([{"success": "maybe"}], "malformed_records", "warning"),
        ([{"arm": "a", "success": True}], "no_task_ids", "warning"),
        (trials(99, "100", minutes=1), "uneven_trials", "note"),
        (trials(99, "10", base_task="b"), "related_tasks", "note"),
        (trials(99, "10"), "missing_length", "warning"),
        (trials(0, "10", arm="b"), "underpowered", "warning"),
        (trials(0, "10", arm="b"), "different_tasks", "warning"),
        (trials(0, "00", arm="b"), "floor_or_ceiling", "warning"),
        (trials(99, "0", error="timed out"), "failures_with_errors", "warning"),
        (trials(99, "0", stop_reason="error"), "failures_with_errors", "warning"),
        (trials(99, "0", stop_reason="step_limit"), "stopped_by_limit", "note"),
        ([episode(say("No."), trial=n) for n in (1, 2)], "pseudo_replication", "warning"),
    ],
)
def test_findings(more, code, severity):
    assert severities(load(SOUND + more))[code] == severity


def test_errors_are_given_as_the_range_that_they_leave_open():
    found = audit_episodes(load(trials("t", "10ee"))).set_index("code")
    assert "a 25.0% to 75.0%. Most often: socket closed." in found.loc["infrastructure_errors", "message"]


def test_a_retraction_comes_first_and_arms_served_differently_are_grave():
    with writing("run", kind="episodes") as writer:
        for arm, temperature in {"a": 0, "b": 0.7}.items():
            writer.append("arms", {"name": arm, "identity": {"model": arm, "sampling": {"temperature": temperature}}})
            writer.append("episodes", trials("t", "1", arm=arm)[0])
        writer.append("retractions", {"reason": "Wrong plan", "scope": "analysis", "entry": "e"})
    episodes = load("run")
    assert list(severities(episodes).items())[:2] == [("retracted", "warning"), ("inference_mismatch", "grave")]
    assert reliability_report(episodes).sentence.startswith("RETRACTED")
    assert causes.cause_sentence(attribute(episodes)).startswith("RETRACTED")


def test_length_by_steps_is_said_in_the_answer_too():
    episodes = load(FAILURES)
    assert "length_is_steps" in severities(episodes, length="steps")
    assert "failure itself changes" in reliability_report(episodes, length="steps").sentence


def test_a_metric_that_lacks_its_input_says_which_and_the_rest_are_computed():
    report = reliability_report(load([{"success": n > 1} for n in range(8)] + [{"success": "?"}]))
    assert list(report.tables) == ["pass@1"]
    for name, lack in {"pass^k": "task ids", "rdc": "a length", "gds": "subtasks", "alarms": "messages"}.items():
        assert lack in report.missing[name]
    assert report.sentence.startswith("agent succeeds in 75% of tries")
    assert report.sentence.endswith("Left out, as unreadable: 1 record.")


def test_the_answer_claims_a_decay_only_when_the_tasks_show_one():
    def sentence(tasks):
        short = [record for n in range(tasks) for record in trials(f"s{n}", "11", minutes=1)]
        return reliability_report(load(short + [r for n in range(tasks) for r in trials(n, "00", minutes=60)])).sentence

    assert sentence(10).endswith("from 100% (short) to 0% (long): a measurable decay.")
    assert sentence(2).endswith("too few tasks to show a trend.")
    assert "99.9% of tries" in reliability_report(load(trials("t", "1" * 999 + "0"))).sentence


def test_our_own_arms_are_compared_in_the_order_of_the_study_however_their_episodes_ended():
    with writing("run", kind="episodes") as writer:
        for arm in ("react", "notes"):
            writer.append("arms", {"name": arm, "identity": {}})
        for arm, results in {"notes": "11", "react": "10"}.items():
            for record in (r for n in range(30) for r in trials(n, results, arm=arm, model="m", scaffold=arm)):
                writer.append("episodes", record)
    assert "notes − react = +50.0 pp" in reliability_report(load("run")).sentence


@pytest.mark.parametrize(
    "records",
    [
        trials("t", "ee", minutes=1, domain="d"),
        [episode(STUCK, success=None, minutes=1), episode(STUCK, task="u", success=None, minutes=60)],
        [episode(say("No."), h_star=0, domain="d", gds=0)],
        [*FAILURES, *trials("x", "ee", arm="dead", minutes=1), *trials("z", "1", arm="_$\\frac$", domain="$^$", gds=1)],
        [episode(say("\ud800"), call("\udfff", {}, "Error: \ud800"), say("Ok"), task="\ud800", error="\ud800")],
    ],
    ids=["only errors", "no outcomes", "one episode", "ragged", "surrogates"],
)
def test_odd_data_still_gives_every_view(records, capsys):
    episodes = load(records)
    report, found = reliability_report(episodes), attribute(episodes)
    assert len(audit_episodes(episodes))
    assert len(report.tables) + len(report.missing) == 24 - (report.calibrated_theta is not None)
    reliability.tables(report, dict.fromkeys([*report.tables, *report.missing], ""))
    reliability.left_out(episodes)
    reliability.detector_power(report)
    drawn = [
        reliability.decay_curves(report, n) for n in ("rdc", "pass@1 by length", "gds by length") if n in report.tables
    ]
    if "curve" in report.tables:
        drawn += [reliability.repetition_curves(report), reliability.capability_against_reliability(report)]
    if report.alarms is not None:
        drawn.append(reliability.entropy_trace(episodes, report))
    for by in ("arm", "domain", "length"):
        with attribution.if_possible(by):
            drawn.append(attribution.category_shares(causes.distribution(found, by)))
    for part in (causes.by_task, lambda f: causes.by_tool_and_error(f)[1], causes.contrasts):
        with attribution.if_possible("causes"):
            reliability.estimates(part(found))
    trajectory.examples(found)
    for ax in drawn:
        ax.figure.draw_without_rendering()
    plt.close("all")
    assert "nan" not in (report.sentence + causes.cause_sentence(found)).split()
    assert "Not computed" in capsys.readouterr().out


def test_shares_keep_the_unattributed_in_the_denominator():
    found = attribute(load(UNEXPLAINED))
    shares = causes.distribution(found).set_index("category")
    assert shares["estimate"].to_dict() == dict.fromkeys(["planning error", "false assumption", "unattributed"], 1 / 3)
    assert set(shares["note"]) == {"too few tasks (2)"}
    by_length = causes.distribution(found, "length").query("failures > 0")
    assert by_length[["length", "estimate"]].to_numpy().tolist() == [["short", 0.5], ["short", 0.5], ["long", 1]]


def test_failures_are_ranked_by_task_tool_and_error_with_examples():
    found = attribute(load(FAILURES))
    assert causes.by_task(found)[["task", "failures", "of"]].to_numpy().tolist() == [["x", 2, 2], ["y", 1, 2]]
    tools, errors = causes.by_tool_and_error(found)
    assert tools.iloc[0].tolist() == ["open_vent", 2, 2 / 3, 0, 2 / 3, 0, "a/x/1", 3]
    assert errors.iloc[0].tolist() == [
        "open_vent",
        "Error: vent # is jammed",
        2,
        2 / 3,
        0,
        "a/x/1",
        2,
        STUCK[1]["content"],
    ]
    assert causes.contrasts(found).iloc[0].tolist() == ["a/y/1", "a/y/2", 2, "prune", "water"]
    assert "in 2 failures (67%, against 0% of successes)" in causes.cause_sentence(found)


def test_scoring_against_labels_counts_an_abstention_as_a_miss():
    Path("labels.csv").write_text(
        "task,trial,step,category\nx,1,3,Planning Error\nx,2,2,instruction\ny,1,2,instruction\ny,2,1,\ngone,1,1,\n"
    )
    score = score_labels(attribute(load(UNEXPLAINED)), "labels.csv")
    table = score.table.set_index("measure")
    assert table["right"].to_dict() == {"coverage": 2, "step, exact": 1, "step, within one": 2, "category": 1}
    assert (set(table["of"]), table.loc["step, exact", "when_attributed"]) == ({3}, 0.5)
    assert [note[:26] for note in score.notes] == ["No episode fits 1 label: l", "Not scored: 1 labelled epi"]
    assert score.confusion().loc["instruction", "unattributed"] == 1


def test_labels_may_count_messages():
    score = score_labels(attribute(load(FAILURES)), pd.DataFrame({"id": ["a/x/1"], "message": [8]}))
    assert score.pairs.loc[0, ["step", "label_step", "message"]].tolist() == [3, 3, 7]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ({"task": "x", "step": 1}, "fits 2 episodes"),
        ({"id": "a/x/1", "step": 9}, "names step 9, and a/x/1 has 4.*call the column `message`"),
        ({"id": "a/x/1", "step": 0}, "count from 1"),
        ({"id": "nope", "step": 1}, "no label fits any episode"),
        ({"id": "a/x/1"}, "has no step, message or category"),
    ],
)
def test_labels_that_cannot_be_scored_say_why(label, message):
    Path("labels.jsonl").write_text(json.dumps(label))
    with pytest.raises(lhc.LhcError, match=rf"labels\.jsonl.*{message}"):
        score_labels(attribute(load(FAILURES)), "labels.jsonl")


def test_blind_labels_give_kappa_and_die_with_a_changed_episode():
    records = [{**r, "arm": "secret", "disturbances": [], "expected": "Open it."} for r in FAILURES]
    blind = lhc.BlindLabels(attribute(load(records)), Path("labels"))
    given = {
        "secret/x/1": ("planning error", 3),
        "secret/x/2": ("false assumption", 2),
        "secret/y/1": ("instruction", 1),
    }
    for name in ("ana", "bo"):
        widget = blind.widget()
        widget.name.value = name
        widget.start.click()
        for episode_id in blind.items.values():
            assert "Open it." in widget.sheet.value
            assert not any(word in widget.sheet.value for word in ("secret", "planning error", 'lhc-blamed"'))
            widget.answers[0].value, widget.answers[1].value = given[episode_id]
            widget.save.click()
    table = blind_agreement(blind.found, blind.book.read(), blind.items)
    assert table[["between", "failures", "kappa", "same_step"]].to_numpy().tolist() == [
        ["ana and bo", 3, 1, 1],
        ["the labels and rules", 2, 1, 1 / 3],
    ]
    records[0] = episode(say("Another try."), task="x", arm="secret")
    assert len(lhc.BlindLabels(attribute(load(records)), Path("labels")).book.read().votes) == 2


def test_agreement_when_the_attributor_abstained_on_all_or_the_labellers_differ(capsys):
    blind = lhc.BlindLabels(attribute(load(FAILURES[2:])), Path("labels"))
    for name, category in {"ana": "instruction", "bo": "planning error"}.items():
        blind.book.give(next(iter(blind.items)), name, (category, 1))
        blind.show_agreement()
    shown = capsys.readouterr().out
    assert "too few tasks (0)" in shown
    assert "dispute the category of 1" in shown
