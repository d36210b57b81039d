"""Real sweeps against a scripted endpoint: the audit command, the control arm, and the notebooks."""

import json
from pathlib import Path

import pytest
import yaml

import lhc_core as lhc
from lhc_core.analysis import replication
from lhc_core.analysis.decomposition import decompose
from lhc_core.analysis.followups import control_arm, control_study, restart_study
from lhc_core.analysis.parser_floor import parser_floor
from tests.support import notebooks
from tests.support.endpoint import completion
from tests.support.notebooks import assert_verifies, make_workspace, run_notebook
from tests.support.planted import knowing_only, planted, prose, scoring
from tests.support.studies import make_study, right


def sweep(study, out="results/s"):
    return lhc.sweep(study, out=out, progress=False)


@pytest.fixture
def confounded(endpoint):
    """A study in which only the prefix makes an answer right."""

    def script(request):
        answer = right(request) if "Concentrate" in json.dumps(request["messages"]) else "I forget."
        return f"{answer} {prose(request['model'], request['seed'])}"

    endpoint.script = script
    arms = {
        "tuned": endpoint.arm("ours", system_prefix="Concentrate.", temperature=0.7),
        "base": endpoint.arm("theirs"),
    }
    return make_study(endpoint, tasks=6, arms=arms, name="s")


def test_a_clean_sweep_has_nothing_grave(endpoint):
    endpoint.script = lambda request: prose(request["model"], request["seed"])
    arms = {"a": endpoint.arm("a"), "b": endpoint.arm("b"), "parser": {"baseline": "parser"}}
    run = sweep({"arms": arms, "limit": 9, "trials": 2, "gaps": ["none", "current"]})
    found = lhc.audit(run)
    assert set(found["code"]) <= {"inference_unknown", "underpowered", "uninformative_task"}
    assert "grave" not in set(found["severity"])
    assert not any("parser" in arms for arms in found["arms"])


def test_the_parser_floor_needs_no_parser_arm_under_the_rules_judge(endpoint):
    study = {"arms": {"a": endpoint.arm()}, "trials": 1, "gaps": ["none"]}
    alone = parser_floor(sweep(study))
    beside = parser_floor(sweep(study | {"arms": study["arms"] | {"parser": {"baseline": "parser"}}}))
    assert alone.equals(beside)
    assert alone.set_index("category").loc["resumption", "standing"] == "below"


def test_a_few_tasks_do_not_put_a_model_below_the_parser():
    def score(row):
        return 2 - row["n"] / 100 if row["arm"] == "parser" else 0

    for tasks, standing in ((15, "inconclusive"), (18, "below")):
        run = scoring(score, arms=("tuned", "parser"), tasks=tasks, parser={"backend": "parser"})
        assert set(parser_floor(run)["standing"]) == {standing}


def test_the_command_prints_findings_as_inert_text(endpoint):
    def script(request):
        return completion(request, "Yes.", top={"system_fingerprint": f"\x1b[2J{request['seed'] % 2}"})

    endpoint.script = script
    sweep(make_study(endpoint, tasks=6))
    result = notebooks.lhc("audit", "results/s", "--strict")
    assert result.exit_code == 0
    assert result.output.startswith("warning: inference_mismatch")
    assert "\\x1b[2J" in result.output
    assert result.output.endswith("12 responses audited. Findings: 1 warning, 1 note.\n")


def test_the_command_on_a_table_without_text():
    rows = [f"{arm},t{n},{trial},{(n + len(arm)) % 2}" for arm in ("a", "bb") for n in range(9) for trial in (1, 2)]
    Path("scores.csv").write_text("\n".join(["arm,task,trial,score", *rows]))
    result = notebooks.lhc("audit", "scores.csv", "--json", "--strict")
    assert result.exit_code == 1
    assert [finding["code"] for finding in json.loads(result.stdout)] == ["inference_unknown", "underpowered"]
    stated = {"provider": "local", "system_prefix": None, "temperature": 0.7}
    Path("facts.yaml").write_text(yaml.safe_dump({"a": stated, "bb": stated}))
    assert notebooks.lhc("audit", "scores.csv", "--facts", "facts.yaml", "--strict").exit_code == 0
    assert "absent" in notebooks.lhc("audit", "absent").output


def test_the_control_has_the_bases_weights_and_the_candidates_serving(confounded, endpoint):
    run = sweep(confounded)
    assert control_arm(run, "tuned", "base") == endpoint.arm("theirs", system_prefix="Concentrate.", temperature=0.7)
    assert decompose(run, "tuned", "base").table["part"].tolist() == ["whole"]
    sweep(control_study(run, "tuned", "base"), "results/control")
    parts = decompose(lhc.load("results/s", "results/control"), "tuned", "base")
    assert parts.control == "base-like-tuned"
    assert parts.table.set_index("part")["delta"].to_dict() == {"whole": 2, "weights": 0, "serving": 2}


def test_a_control_that_is_not_matched_is_not_called_the_weights():
    run = planted(arms=("tuned", "base", "third"), tuned={"system_prefix": "Concentrate."})
    assert "weights, still confounded" in set(decompose(run, "tuned", "base", control="third").table["part"])


def test_the_control_of_an_import_comes_from_what_it_records():
    run = planted(tuned={"adapter": "abc", "system_prefix": "/no_think"})
    expected = {"model": "org/base", "serve": "transformers", "system_prefix": "/no_think"}
    assert control_arm(run, "tuned", "base") == expected | {"temperature": 0.7, "max_tokens": 256}
    assert control_arm(knowing_only(run, "model"), "tuned", "base") is None
    with pytest.raises(lhc.LhcError, match="no study to repeat"):
        control_study(run, "tuned", "base")


def test_the_control_of_a_released_run_finds_the_suite_that_its_study_named_by_a_relative_path(workspace):
    make_workspace(workspace)
    (released,) = notebooks.REPO.glob("tests/fixtures/released-4520eb6/workspace/results/example")
    study = control_study(lhc.load(released), "smol-360m", "smol-135m")
    assert [path.resolve() for path in study.files()] == [workspace / "tasks/coherence"]


def test_the_restart_study_runs_a_local_arm_under_both_protocols(endpoint):
    study = make_study(endpoint, arms={"hosted": endpoint.arm(), "mine": {"model": "org/m", "serve": "local"}})
    protocols = {name: arm.restart for name, arm in restart_study(study).arms.items()}
    assert protocols == {"mine-one-process": "never", "mine-restarted": "trial"}
    assert list(restart_study(study, "hosted").arms) == ["hosted"]
    with pytest.raises(lhc.LhcError, match="Did you mean 'mine'"):
        restart_study(study, "mien")
    with pytest.raises(lhc.LhcError, match="Make it 2 or more"):
        restart_study(study | {"trials": 1})


def test_a_server_that_repeats_itself_within_a_process_is_told_apart():
    def change(row):
        process = f"{row['arm']}{row['trial'] if row['arm'] == 'fresh' else ''}"
        return {"process": process, "response": prose("m", process, row["n"], row["gap"])}

    run = planted(change, arms=("kept", "fresh"), kept={"model": "m"}, fresh={"model": "m"})
    repeats, reruns = replication.repeat_summary(run), replication.rerun_differences(run)
    assert repeats[["protocol", "repeating", "effective_n"]].to_numpy().tolist() == [
        ["one process", True, 24],
        ["restarted", False, 72],
    ]
    assert (repeats["same_process"][0], repeats["across_processes"][1], reruns["same_text"].item()) == (1, 0, 0)
    text = lhc.replication_report(run).sentence
    assert all(words in text for words in ["kept are not independent", "fresh look independent", "the score moves"])


def test_a_second_run_with_the_same_text_is_no_replication():
    run = planted(lambda row: {"response": prose("m", row["n"], row["gap"], row["trial"])}, tuned={"model": "org/base"})
    assert "100% of the answers are the same text" in lhc.replication_report(run).sentence


def test_variance_is_put_where_it_was_planted():
    def components(score):
        row = replication.trial_spread(scoring(score, arms=["a"], gaps=["none"])).iloc[0]
        return [row["var_task"], row["var_trial"], row["var_residual"], row["flips"]]

    assert components(lambda row: row["n"] % 2) == pytest.approx([3 / 11, 0, 0, 0])
    assert components(lambda row: row["trial"] - 1) == pytest.approx([0, 1, 0, 12])
    assert components(lambda row: (row["n"] + row["trial"]) % 3) == pytest.approx([0, 0, 12 / 11, 12])


@pytest.mark.slow
def test_the_matched_inference_notebook_runs_the_control_on_request(workspace, confounded):
    make_workspace(workspace)
    Path("mine").mkdir()
    Path("mine/study.yaml").write_text(yaml.safe_dump(confounded | {"suite": "../suite"}, sort_keys=False))
    sweep("mine/study.yaml")
    done = run_notebook("matched_inference", runs="results/s", run_control=True)
    assert "weights +0.000" in done.stdout
    assert "serving +2.000" in done.stdout
    assert list(lhc.load("results/s").arms) == ["tuned", "base"]
    assert done.images
    assert_verifies(done.folder)


@pytest.mark.slow
def test_the_replication_notebook_runs_live_and_finds_identical_repeats(workspace, endpoint):
    make_workspace(workspace)
    endpoint.script = lambda request: prose("stuck", request["messages"])
    Path("study.yaml").write_text(yaml.safe_dump(make_study(endpoint, arms={"a": endpoint.arm(temperature=0.7)})))
    done = run_notebook("replication", study="study.yaml")
    assert done.stdout.startswith("The trials of a are not independent")
    assert "critical: pseudo_replication" in done.stdout
    assert len(done.images) == 2
    assert_verifies(done.folder)
