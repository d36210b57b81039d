"""From `lhc lock`, through a sweep, to a verdict."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import lhc_core as lhc
from lhc_core._util.workspace import bundled
from lhc_core.store.entries import entries
from lhc_core.store.jsonl import writing
from lhc_core.store.locks import changes, design_of, locks_in_force
from lhc_core.study import Study
from tests.support import notebooks
from tests.support.studies import make_study, right, task, verdict, write_task

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")
STATED = {"adapter": None}


@pytest.fixture
def study(endpoint):
    """A workspace with plan.yaml and study.yaml, in which `tuned` is right and `base` is wrong."""
    endpoint.script = lambda request: right(request) if request["model"] == "tuned" else "No idea."
    arms = {name: endpoint.arm(name, temperature=0) for name in ("tuned", "base", "other")}
    data = make_study(endpoint, tasks=8, arms=arms, gaps=["current"], gap_tokens=60, trials=1, name="s")
    Path("study.yaml").write_text(yaml.safe_dump(data))
    shutil.copy(bundled("tasks/plans/two-arm.yaml"), "plan.yaml")
    return data


def lock(*arguments):
    result = notebooks.lhc("lock", *arguments)
    assert result.exit_code == 0, result.output
    return result.output


def sweep(study):
    return lhc.sweep(study, progress=False)


def reasons(run, **options):
    return " ".join(lhc.decide(run, "plan.yaml", **options).exploratory_reasons)


def test_a_plan_locked_before_the_sweep_is_confirmatory_wherever_the_run_goes(study, workspace):
    output = lock("plan.yaml")
    assert all(word in output for word in ["+0.20", "ship", "8 tasks", "from study.yaml", "Locked: journal/"])
    ((folder, entry),) = entries("lock")
    assert notebooks.lhc("verify", folder).exit_code == 0
    sweep(study)
    shutil.move("results/s", "moved")
    shutil.rmtree("journal")
    decided = lhc.decide("moved", "plan.yaml")
    assert (decided.exploratory, decided.citable, decided.lock["id"]) == (False, True, entry["id"])
    assert decided.lock["plan_hash"] == decided.plan.hash == entry["details"]["plan_hash"]
    assert str(workspace) not in json.dumps(entry)


def test_a_lock_does_not_guess_its_study(study):
    Path("second.yaml").write_text(yaml.safe_dump(study | {"trials": 2}))
    result = notebooks.lhc("lock")
    assert (result.exit_code, "second.yaml" in result.output, "--study" in result.output) == (1, True, True)
    Path("second.yaml").write_text(yaml.safe_dump(study | {"arms": {"one": study["arms"]["base"]}}))
    assert "from study.yaml" in lock("--dry-run")
    Path("second.yaml").unlink(), Path("study.yaml").unlink()
    assert notebooks.lhc("lock").exit_code == 1
    assert entries("lock") == []


@pytest.mark.parametrize("scope", [["--study", "small.yaml"], ["--suite", "suite"]])
def test_a_run_that_grew_is_exploratory_even_if_it_is_locked_again(study, scope):
    Path("small.yaml").write_text(yaml.safe_dump(study | {"limit": 6}))
    lock("plan.yaml", *scope)
    assert reasons(sweep(study | {"limit": 6})) == ""
    lock("plan.yaml", "--study", "study.yaml")
    assert "limit went from 6 to all" in reasons(sweep(study))


def test_only_a_change_of_design_departs_from_a_lock(study):
    def departures(**changed):
        return list(changes(design_of(Study.read(study).record()), Study.read(study | changed).record()))

    arms = study["arms"]
    moved = arms | {"base": arms["base"] | {"base_url": "http://127.0.0.1:1/v1", "timeout": 5}}
    assert departures(arms=moved, seed=3, concurrency=2, budget=5) == departures(arms={"base": arms["base"]}) == []
    assert departures(arms=arms | {"more": arms["base"]}) == ["the arm more was added"]
    assert departures(arms={"base": arms["base"] | {"temperature": 1}}) == ["base's temperature changed"]
    assert len(departures(trials=2, gaps=["none"], gap_tokens=90, tasks=["t1"], judge=arms["other"])) == 5


def test_a_run_that_was_stopped_early_or_pooled_is_exploratory(study):
    lock("plan.yaml")
    assert "short of its design" in reasons(sweep(study | {"budget": {"calls": 9}, "concurrency": 1}))
    assert reasons(sweep(study)) == ""
    sweep(study | {"name": "again", "seed": 1})
    assert "pooled into 2 trials" in reasons(
        lhc.load("results/s", "results/again", facts=dict.fromkeys(study["arms"], STATED))
    )


def test_the_locked_plan_is_the_default_and_travels_with_the_run(study):
    Path("plan.yaml").write_text(Path("plan.yaml").read_text().replace("action: ship", "action: release"))
    lock("plan.yaml", "--role", "candidate=other")
    run = sweep(study)
    Path("plan.yaml").unlink()
    decided = lhc.decide(run)
    assert (decided.plan.label, decided.plan.decision[-1].action, decided.exploratory) == (
        "plan.yaml",
        "release",
        False,
    )
    summary = lhc.sweep_summary(run).comparison
    assert [summary.a, summary.b] == list(decided.roles.values()) == ["other", "base"]


@pytest.mark.parametrize("order", [["finetune", "original"], ["original", "finetune"]])
def test_the_candidate_is_the_studys_first_arm_everywhere(study, order):
    arms = {name: study["arms"]["tuned" if name == "finetune" else "base"] for name in order}
    Path("study.yaml").write_text(yaml.safe_dump(study | {"arms": arms}, sort_keys=False))
    assert f"candidate {order[0]}, base {order[1]}" in lock("--dry-run")
    run = sweep("study.yaml")
    summary, regression = lhc.sweep_summary(run).comparison, lhc.regression_report(run).comparison
    assert [summary.a, summary.b] == [regression.a, regression.b] == list(lhc.decide(run).roles.values()) == order
    result = notebooks.lhc("decide", "results/s", "--json")
    assert result.exit_code == json.loads(result.stdout)["exit_status"] == (0 if order[0] == "finetune" else 3)


def test_decide_exits_with_4_when_unsettled_and_1_on_an_error(study):
    sweep(study)
    assert notebooks.lhc("decide", "results/s", "--plan", "two-arm").exit_code == 4
    assert notebooks.lhc("decide", "results/s", "--role", "candidate=other").exit_code == 4
    assert notebooks.lhc("decide", "results/s", "--plan", "absent").exit_code == 1


def test_a_lock_after_the_data_is_exploratory_even_if_the_sweep_is_resumed(study):
    assert "was not locked" in reasons(sweep(study))
    lock("plan.yaml")
    assert "was not locked" in reasons(lhc.load("results/s"))
    assert "16 responses of tuned, base were gathered before the plan was locked" in reasons(
        sweep(study | {"trials": 2})
    )


def test_an_edit_is_exploratory_and_a_comment_is_not(study):
    lock("plan.yaml")
    run, text = sweep(study), Path("plan.yaml").read_text()
    Path("plan.yaml").write_text(f"# Thinking aloud.\n{text}")
    assert reasons(run) == ""
    Path("plan.yaml").write_text(text.replace("at_least: 0.10", "at_least: 0.05"))
    assert "edited after it was locked" in reasons(run)
    lock("plan.yaml")
    assert "gathered before the plan was locked" in reasons(sweep(study))


def test_locking_the_same_plan_again_changes_nothing(study):
    lock("plan.yaml")
    sweep(study | {"arms": {"base": study["arms"]["base"]}})
    lock("plan.yaml")
    assert reasons(sweep(study)) == ""


def test_a_candidate_is_bound_by_the_lock_and_picked_afterwards_otherwise(study):
    lock("plan.yaml", "--role", "candidate=other")
    run = sweep(study)
    assert lhc.decide(run, "plan.yaml").roles["candidate"] == "other"
    assert reasons(run) == reasons(run, roles={"candidate": "other"}) == ""
    assert reasons(run, roles={"candidate": "tuned"}) == "the candidate (tuned) was picked afterwards"


def test_one_plan_locked_for_several_candidates_says_so(study):
    shutil.copy("plan.yaml", "second.yaml")
    lock("plan.yaml")
    lock("second.yaml", "--role", "candidate=other")
    run = sweep(study)
    second = lhc.decide(run, "second.yaml")
    assert second.roles["candidate"] == "other"
    assert "also under 1 other lock (plan.yaml)" in second.sentence


def test_a_judge_or_suite_changed_afterwards_is_exploratory(study, endpoint):
    lock("plan.yaml")
    run = sweep(study)
    endpoint.script = lambda request: verdict()
    assert "judge (grader) was picked afterwards" in reasons(lhc.rejudge(run, endpoint.arm("grader"), progress=False))
    write_task(task(0, checks={"answer": "no idea"}))
    assert "suite was edited" in reasons(sweep(study))


def test_checks_edited_and_judged_again_are_exploratory(study):
    lock("plan.yaml")
    run = sweep(study)
    write_task(task(0, checks={"answer": "no idea"}))
    assert "suite was edited" in reasons(lhc.rejudge(run, suite="suite", progress=False))


def test_a_lock_is_in_force_for_its_own_suite_until_replaced_or_retracted(study):
    lock("plan.yaml")
    lock("plan.yaml", "--role", "candidate=other")
    (newer, entry), _ = entries("lock")
    suite = entry["details"]["suite_hash"]
    assert [found["roles"]["candidate"] for found in locks_in_force(suite)] == ["other"]
    assert locks_in_force("another suite") == []
    assert notebooks.lhc("retract", newer, "--reason", "Wrong arm").exit_code == 0
    assert [found["roles"]["candidate"] for found in locks_in_force(suite)] == ["tuned"]


def test_a_dry_run_or_a_mistake_locks_nothing(study):
    assert "ship" in lock("plan.yaml", "--dry-run")
    for arguments, words in [
        (["--role", "candidate"], "--role candidate=my-arm"),
        (["--role", "rival=other"], "has no role 'rival'"),
        (["--sd", "0"], "above 0"),
        (["--suite", "absent"], "does not exist"),
        (["--suite", "suite", "--study", "study.yaml"], "Give one"),
    ]:
        result = notebooks.lhc("lock", "plan.yaml", *arguments)
        assert (result.exit_code, words in result.output) == (1, True), result.output
    assert entries("lock") == []


def test_a_plan_that_does_not_fit_the_study_is_warned_of(study):
    with pytest.warns(lhc.LhcWarning) as caught:
        lock("thirteen-gates", "--dry-run")
    text = " ".join(str(warning.message) for warning in caught)
    assert "Gate G3 needs the gap 'neutral'" in text
    assert "lock with --role rival=ARM" in text


def gates(run):
    return lhc.decide(run, "plan.yaml").gates.set_index("gate")


def test_the_judge_gates_read_the_runs_own_second_opinions_and_labels(study):
    run = lhc.rejudge(sweep(study), sample=0.1, progress=False)
    assert gates(run).loc["judge_stable", ["value", "status"]].tolist() == [0, "pass"]
    assert lhc.decide(run, "plan.yaml").action == "undecided"

    def label(rows, flip):
        with writing("results/s", kind=None) as writer:
            for row in rows.itertuples():
                bits = {"correctness": int(row.correctness) ^ flip, "meta_awareness": int(row.meta_awareness)}
                writer.append("labels", {"response_id": row.id, **bits})
        return lhc.load("results/s")

    assert lhc.decide(label(run.scores.head(20), 0), "plan.yaml").action == "ship"
    assert gates(label(run.scores.head(1), 1)).loc["judge_right", ["value", "status"]].tolist() == [0.05, "fail"]


def test_a_judge_that_changes_its_mind_fails_its_gate(study, endpoint):
    answer, correct = endpoint.script, [1]
    endpoint.script = lambda request: verdict(correct[0]) if request["model"] == "grader" else answer(request)
    run = sweep(study | {"judge": endpoint.arm("grader")})
    correct[0] = 0
    assert gates(lhc.rejudge(run, sample=0.25, progress=False)).loc["judge_stable", ["value", "status"]].tolist() == [
        1,
        "fail",
    ]
