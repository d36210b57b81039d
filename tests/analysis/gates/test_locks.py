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
from lhc_core.store.locks import locks_in_force
from tests.support import notebooks
from tests.support.studies import make_study, right, task, verdict, write_task

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")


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


def test_with_no_study_the_lock_is_for_the_shipped_suite(endpoint):
    lock("two-arm")
    arms = {name: endpoint.arm(name) for name in ("tuned", "base")}
    assert not lhc.decide(sweep({"name": "s", "arms": arms, "limit": 2, "gaps": ["none"], "trials": 1})).exploratory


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
    sweep(study)
    lock("plan.yaml")
    assert reasons(sweep(study | {"trials": 2})) == ""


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
    assert "lock with --role candidate=ARM" in text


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
