import json
from pathlib import Path

import pytest

import lhc_core as lhc
from tests.support.episodes import call, episode, load, say, write_lines
from tests.support.notebooks import lhc as command
from tests.support.studies import make_study

LOOK, RIGHT, WRONG = call("get_beds"), call("water", {"bed": 1}), call("water", {"bed": "<b>7</b>"})
WATER = [{"name": "water", "arguments": {"bed": 1}}]
ALIKE = {"provider": "local", "system_prefix": None, "temperature": 0.7}


def log(arm, failing, tokens=100, tasks=20):
    return [
        episode(LOOK, WRONG if n in failing else RIGHT, say(f"{arm} did {n}."), task=f"t{n}", success=n not in failing)
        | {"arm": arm, "expected_actions": WATER, "completion_tokens": tokens + n * (arm == "new"), "cost": 0.5}
        for n in range(tasks)
    ]


@pytest.fixture
def report():
    return lhc.regression_report(load(log("new", range(12), tokens=150) + log("old", [19])), "new", "old")


def test_it_is_the_comparison_and_the_flips_with_a_cause(report):
    compared, flipped = lhc.compare(report.run, "new", "old"), lhc.flips(report.run, "new", "old")
    assert compared.to_dict().items() <= report.to_dict().items()
    assert set(report.table["task"]) == set(flipped["task"])
    assert (set(report.worse["task"]), list(report.better["task"])) == ({f"t{n}" for n in range(12)}, ["t19"])
    assert set(report.table["cause"]) == {"called water with the wrong bed"}
    assert (compared.verdict, report.outcome) == ("confounded", "worse")


def test_usage_is_paired_and_leaves_out_what_is_not_recorded(report):
    usage = report.usage.set_index("measure")
    assert list(usage.index) == ["completion tokens", "cost", "steps", "tool calls"]
    assert usage.loc["completion tokens", ["delta", "change", "verdict"]].tolist() == [59.5, 0.595, "higher"]
    assert 56 < usage.loc["completion tokens", "low"] < usage.loc["completion tokens", "high"] < 63
    assert usage.loc["cost", "verdict"] == "equal on every task"


def test_a_task_that_one_arm_lacks_or_lost_to_an_error_is_in_no_usage():
    new = log("new", [], tasks=8)
    new[0] |= {"status": "error", "success": None, "completion_tokens": 10**6}
    new[1]["completion_tokens"] = None
    usage = lhc.regression_report(load(new + log("old", [], tasks=7)), "new", "old").usage.iloc[0]
    assert (usage["tasks"], usage["delta"]) == (5, 4)


def test_transcripts_part_at_the_first_call_that_differs_whatever_was_said_before():
    new = episode(say("Hello."), LOOK, WRONG, say("Done."), arm="new")
    old = episode(LOOK, RIGHT, say("Done."), arm="old", success=True, request="Ferns, please.")
    report = lhc.regression_report(load([new, old]), "new", "old")
    first, second = report.transcripts(report.worse.index[0])
    assert (first.after[0].step, second.after[0].step, second.after[0].text) == (3, 2, 'water({"bed": 1})')


def test_pages_show_model_text_as_text(report, monkeypatch):
    pages = []
    monkeypatch.setattr("lhc_core.display.show.display", lambda bundle, raw: pages.append(bundle["text/html"]))
    report.show("transcripts", task="t3")
    (page,) = pages
    assert "<b>7" not in page and "&lt;b&gt;" in page and "old did 3." in page
    with pytest.raises(lhc.LhcError):
        report.show("transcripts", task="t99")


def test_responses_part_at_the_answer_and_cost_comes_from_the_studys_prices(endpoint):
    endpoint.script = lambda request: f"An answer from {request['model']}."
    arms = {name: endpoint.arm(name, price={"input": 0, "output": 1e6 * n}) for name, n in (("new", 2), ("old", 1))}
    run = lhc.sweep(make_study(endpoint, arms=arms, trials=1), out="run", progress=False)
    report = lhc.regression_report(run)
    usage = report.usage.set_index("measure")
    assert (report.guessed, report.comparison.a, "steps" in usage.index) == (True, "new", False)
    assert usage.loc["cost", "mean_a"] == pytest.approx(2 * usage.loc["completion tokens", "mean_a"])
    assert [[p.text for p in side.after] for side in report.transcripts(0)] == [
        ["An answer from new."],
        ["An answer from old."],
    ]


@pytest.mark.parametrize(
    ("arguments", "delta", "status"),
    [
        ("new old logs --fail-on worse", -0.6, 3),
        ("new old logs --fail-on worse --facts facts.yaml", -0.6, 3),
        ("new old logs --fail-on confounded --facts facts.yaml", -0.6, 0),
        ("old new logs --fail-on worse", 0.6, 0),
        ("old new logs --fail-on worse,confounded", 0.6, 3),
        ("logs/1.jsonl logs/2.jsonl --fail-on worse", -0.6, 3),
        ("logs/2.jsonl logs/1.jsonl --fail-on worse", 0.6, 0),
        ("new old logs", -0.6, 0),
    ],
)
def test_the_command_as_a_gate(arguments, delta, status):
    write_lines("logs/1.jsonl", log("new", range(12)))
    write_lines("logs/2.jsonl", log("old", []))
    Path("facts.yaml").write_text(json.dumps({"new": ALIKE, "old": ALIKE}))
    done = command("compare", *arguments.split(), "--json")
    said = json.loads(done.stdout)
    assert (done.exit_code, said["delta"], len(said["worse"] + said["better"])) == (status, pytest.approx(delta), 12)


@pytest.mark.parametrize("paths", [["b.csv", "a.csv"], ["b.csv", "a.jsonl"], ["b.jsonl", "a.csv"]])
def test_the_first_path_is_the_candidate_whatever_the_formats(paths):
    for arm in "ab":
        Path(f"{arm}.csv").write_text("arm,task,score\n" + "".join(f"{arm},t{n},{n % 2}\n" for n in range(4)))
        write_lines(f"{arm}.jsonl", log(arm, [0]))
    assert json.loads(command("compare", *paths, "--json").stdout)["a"] == "b"


@pytest.mark.parametrize("arguments", ["three.jsonl", "one.jsonl", "a b", "a b three.jsonl --fail-on bad"])
def test_the_command_does_not_guess(arguments):
    write_lines("three.jsonl", [record for arm in "abc" for record in log(arm, [], tasks=2)])
    write_lines("one.jsonl", log("a", []))
    assert command("compare", *arguments.split()).exit_code == 1
