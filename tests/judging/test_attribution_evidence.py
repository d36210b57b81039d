"""The rules that use what the log holds: expected actions, checks, subtasks and successes."""

import gzip
import json

import pytest

import lhc_core as lhc
from tests.support.episodes import call, episode, load, say

DONE = say("Done.")
WATER = {"name": "water", "arguments": {"bed": "F12", "litres": 5}}
RIGHT = call("water", {"bed": "F12", "litres": 5})


def first(record, *others, **options):
    return lhc.attribute(load([record, *others]), **options).table.iloc[0]


def solved(*steps, tasks=range(4), **fields):
    return [episode(*steps, task=f"other{n}", success=True, **fields) for n in tasks]


@pytest.mark.parametrize(
    ("steps", "cause", "step", "said"),
    [
        ([RIGHT, call("prune", {"bed": "F12"})], "made an extra call to prune", 2, '"F12"'),
        ([RIGHT, RIGHT], "made an extra call to water", 2, '"F12"'),
        ([call("get_plan")], "never made a needed call to water", 2, '"litres": 5'),
        ([call("water", {"bed": "F12", "litres": 50})], "called water with the wrong litres", 1, '{"litres": 50}'),
        ([call("water", {"bed": "F12"})], "called water with the wrong litres", 1, '{"litres": null}'),
        ([call("water", {"bed": 1}, "Error: dry")], "got an error from a needed call to water", 1, "Error: dry"),
    ],
)
def test_what_differs_from_the_expected_actions_is_named_with_no_category(steps, cause, step, said):
    row = first(episode(*steps, DONE, expected_actions=[WATER]))
    assert row[["status", "cause", "step", "category"]].tolist() == ["attributed", cause, step, None]
    assert said in row["reason"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([call("water", {"litres": "5.0", "bed": "F12", "note": None})], [WATER]),
        ([call("getSoilReading"), call("think"), RIGHT], [WATER]),
        ([call("water", {"bed": 9}, "Error: no such bed"), RIGHT], [WATER]),
        ([call("feed"), RIGHT], [WATER, {"name": "feed", "arguments": {}}]),
        ([call("water", {"bed": "F12", "litres": 9})], [{**WATER, "compare": ["bed"]}]),
        ([call("sow", {"rows": [{"n": 1, "depth": 2}]})], [{"name": "sow", "arguments": {"rows": [{"n": 1}]}}]),
    ],
    ids=["spelling", "reads", "a corrected try", "order", "an argument that is not compared", "more than is wanted"],
)
def test_what_makes_no_difference_is_not_blamed(steps, expected):
    assert first(episode(*steps, DONE, expected_actions=expected))["status"] == "unattributed"


def test_a_call_in_the_scripted_opening_is_not_the_agents():
    record = episode(call("prune"), RIGHT, DONE, expected_actions=[WATER])
    assert [first(record | {"first_own_step": n})["status"] for n in (1, 2)] == ["attributed", "unattributed"]


def test_the_log_and_then_the_successes_say_which_tools_change_anything():
    failure = episode(call("sniff"), call("check_out"), RIGHT, expected_actions=[WATER])
    assert first(failure)["cause"] == "made an extra call to sniff"
    assert first(failure, *solved(call("sniff"), RIGHT, expected_actions=[WATER]))["status"] == "unattributed"
    stated = {"sniff": False, "check_out": True}
    assert first({**failure, "state_changing": stated})["cause"] == "made an extra call to check_out"


def test_a_difference_that_a_success_at_the_task_shares_is_excused_but_no_success_excuses_itself():
    steps = (call("mist"), RIGHT)
    records = [episode(*steps, trial=n, success=n == 2, expected_actions=[WATER]) for n in (1, 2)]
    report = lhc.failure_report(load(records))
    assert (report.found.table["status"].tolist(), report.flagged) == (["unattributed"], (1, 1))


def test_a_read_counts_when_it_is_all_that_was_expected():
    expected = [{"name": "get_weather", "arguments": {"city": "Oslo"}}]
    row = first(episode(call("get_weather", {"city": "Bern"}), DONE, expected_actions=expected))
    assert row["cause"] == "called get_weather with the wrong city"


@pytest.mark.parametrize(("asked", "category"), [("Water BED-X77.", "false assumption"), ("X77, not Q1234?", None)])
def test_only_a_value_that_was_never_shown_is_a_false_assumption(asked, category):
    expected = [{"name": "water", "arguments": {"bed": "BX777"}}]
    steps = [call("get_beds", {}, "BX777"), call("water", {"bed": "Q1234"})]
    assert first(episode(*steps, request=asked, expected_actions=expected))["category"] == category


def test_a_success_at_the_task_stands_in_for_the_expected_actions():
    success = episode(call("look"), RIGHT, trial=2, success=True)
    row = first(episode(call("water", {"bed": "F13", "litres": 5}), DONE), success)
    assert (row["cause"], "a/t/2" in row["reason"]) == ("called water with the wrong bed", True)
    another_route = episode(*(call("dig", {"n": n}) for n in range(5)))
    assert first(another_route, success)["status"] == "unattributed"
    assert first(episode(DONE), {**success, "task": "u"})["status"] == "unattributed"


def subtasks(*done):
    return [{"name": f"bed {n}", "done": each} for n, each in enumerate(done)]


def check(kind, passed=False):
    return {"name": "roots_dry", "passed": passed, "kind": kind}


@pytest.mark.parametrize(
    ("fields", "rule", "category"),
    [
        ({"subtasks": subtasks(True, False), "oracle_steps": 4}, "finished early", "planning error"),
        ({"subtasks": subtasks(True, False)}, "finished early", "planning error"),
        ({"subtasks": subtasks(True, False), "oracle_steps": 1}, "undone subtasks", None),
        ({"subtasks": subtasks(False, True)}, "undone subtasks", None),
        ({"subtasks": subtasks(True, False), "stop_reason": "max_steps"}, "limit", None),
        ({"checks": [check("test"), check("regression test")]}, "broken test", None),
        ({"checks": [check("test"), check("regression test", True)]}, "failed test", None),
        ({"checks": [check("llm-rubric")]}, "failed assertion", None),
        ({"checks": [check("output"), check("state", True)], "expected_actions": []}, "missing output", None),
        ({"checks": [check("state")]}, None, None),
    ],
)
def test_subtasks_limits_and_checks(fields, rule, category):
    assert first(episode(RIGHT, DONE, **fields))[["rule", "category"]].tolist() == [rule, category]


def test_a_cause_that_successes_share_does_not_lead():
    stuck = [call("poll", {}, "busy")] * 3
    failures = [episode(*stuck, *[RIGHT] * (n > 2), task=n, expected_actions=[WATER]) for n in range(8)]
    report = lhc.failure_report(load([*failures, *solved(*stuck, RIGHT, expected_actions=[WATER])]))
    assert report.causes[["cause", "failures", "successes"]].to_numpy().tolist() == [
        ["never made a needed call to water", 3, 0],
        ["went round in a loop on poll", 8, 4],
    ]
    assert report.card.headline == "3 of 8 failures never made a needed call to water"
    assert report.sentence.startswith("3 failures never made")


def test_a_long_argument_is_redacted_before_it_is_cut():
    def hide(text):
        return text.replace("Quillfeather", "[name]")

    record = episode(call("post", {"to": "Quillfeather, " * 200}), expected_actions=[])
    report = lhc.failure_report(lhc.attribute(load([record]), redact=hide))
    assert "Qu" not in report.found.table.to_json() + report.signs.to_json() + report._repr_html_()


@pytest.mark.parametrize("renamed", [False, True])
def test_tau_bench_with_its_own_tool_names_and_with_meaningless_ones(reference, renamed):
    text = gzip.decompress((reference / "tau-bench" / "gpt-4o-airline.json.gz").read_bytes()).decode()
    tools = sorted({m["name"] for record in json.loads(text) for m in record["traj"] if m["role"] == "tool"})
    names = {tool: f"t{n}" if renamed else tool for n, tool in enumerate(tools)}
    for tool, name in names.items():
        text = text.replace(f'"name": "{tool}"', f'"name": "{name}"')
    report = lhc.failure_report(load(json.loads(text)))
    assert (report.found.table["status"].eq("attributed").sum(), report.flagged) == (114, (0, 84))
    assert report.card.headline == f"22 of 116 failures made an extra call to {names['cancel_reservation']}"
