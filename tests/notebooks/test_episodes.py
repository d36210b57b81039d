import json
from pathlib import Path

import nbformat
import pytest

from tests.support.episodes import blames_last_step, call, episode, say, write_lines
from tests.support.harnesses import lm_eval
from tests.support.notebooks import assert_verifies, make_workspace, run_notebook

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def examples(workspace):
    make_workspace(workspace, "results")


def ran(notebook, **parameters):
    done = run_notebook(notebook, **parameters)
    assert_verifies(done.folder)
    assert not [output for output in done.outputs if output.get("name") == "stderr" and "Warning:" in output.text]
    return done


def test_reliability_on_the_example():
    done = ran("reliability")
    assert "of tries" in done.record["answer"]
    tables = done.figure("reliability")["tables"]
    assert {"pass@1", "pass^k", "pass@1 by length", "gds", "paired effect"} <= tables.keys()
    assert done.images


def test_failure_attribution_on_the_example_writes_no_results():
    before = sorted(Path("results").rglob("*"))
    done = ran("failure_attribution")
    assert "the rules attributor (no model) attributed" in done.record["answer"]
    assert "<details open" in done.html and "viewer shows" not in done.html
    assert sorted(Path("results").rglob("*")) == before


def test_both_on_tau_bench(reference):
    report = executed_here("reliability", runs=reference / "tau-bench")["report"]
    assert report.tables["pass^k"].loc[0, "estimate"] == pytest.approx(0.2)
    assert "no episode has subtasks" in report.missing["gds"]
    assert len(executed_here("failure_attribution", runs=reference / "tau-bench")["found"].table) == 116


def executed_here(notebook, **parameters):
    """The notebook's variables, after its cells have run in this process, which spares starting a kernel."""
    variables = {}
    for cell in nbformat.read(f"notebooks/{notebook}.ipynb", as_version=4).cells:
        if cell.cell_type == "code":
            exec(cell.source, variables)
            variables |= parameters
    assert_verifies(variables["entry"].folder)
    return variables


def test_regression_on_another_harnesss_folder():
    for model, marks in {"base": "1110", "tuned": "1001"}.items():
        lm_eval(f"out/{model}", model, marks)
    report = executed_here("regression", runs="out")["report"]
    assert (report.comparison.delta, list(report.worse["task"])) == (-0.25, ["sums/1", "sums/2"])


def test_both_on_coherence_responses():
    assert "(gap current@500) succeeds in" in executed_here("reliability", runs="results/example")["report"].sentence
    assert set(executed_here("failure_attribution", runs="results/example")["found"].table["status"]) == {
        "unattributed"
    }


def test_both_on_a_table_of_outcomes():
    Path("t.csv").write_text("ticket,fine\n" + "".join(f"{n // 2},{n % 3 == 0}\n" for n in range(12)))
    options = {"runs": "t.csv", "load_options": {"columns": {"task": "ticket", "success": "fine"}}}
    assert set(executed_here("reliability", **options)["report"].tables) == {"pass@1", "pass^k", "curve"}
    assert "8 have no agent messages" in executed_here("failure_attribution", **options)["found"].coverage_line()


def test_a_model_judge_with_redaction_separate_outcomes_and_labels(endpoint):
    endpoint.script = blames_last_step
    log = [episode(call("look"), say(f"I told Quill about bed {n}."), task=n, success=None) for n in range(6)]
    write_lines("log.jsonl", log)
    Path("graded.csv").write_text("task,success\n" + "".join(f"{n},{n == 0}\n" for n in range(6)))
    Path("labels.csv").write_text("task,step\n1,2\n2,1\n")
    Path("privacy.py").write_text("def hide(text):\n    return text.replace('Quill', '[name]')\n")
    options = {"load_options": {"outcomes": "graded.csv"}, "redact": "privacy:hide", "labels": "labels.csv"}
    done = ran("failure_attribution", runs="log.jsonl", judge=endpoint.arm(), **options)
    assert done.figure("failures")["statuses"] == {"attributed": 5}
    assert "5 failures in 5 requests" in done.stderr
    assert "step, exact 1 of 2; step, within one 2 of 2" in done.stdout
    assert "Quill" not in json.dumps(endpoint.requests) + done.html


def test_a_question_goes_to_a_model_while_the_rules_attribute(endpoint):
    endpoint.script = lambda request: json.dumps({"reason": "Scripted.", "step": None, "answer": "no"})
    write_lines("log.jsonl", [episode(say(f"Bed {n} is done."), task=n, success=n < 2) for n in range(4)])
    done = executed_here("failure_attribution", runs="log.jsonl", question="Rude?", question_judge=endpoint.arm())
    assert (done["found"].judge, list(done["answers"].answers["answer"])) == ("rules", [False] * 4)


def test_a_dry_run_sends_nothing_and_says_what_it_would(endpoint):
    write_lines("log.jsonl", [episode(say(f"Bed {n} is done."), task=n) for n in range(3)])
    done = run_notebook("failure_attribution", runs="log.jsonl", judge=endpoint.arm(), dry_run=True)
    assert (endpoint.requests, "3 failures in 3 requests" in done.record["answer"]) == ([], True)
    assert "Dry run" in done.html
    assert [item["role"] for item in done.record["evidence"]] == ["input"]
