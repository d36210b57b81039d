"""The sweep notebook, executed as a user would."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import lhc_core as lhc
from lhc_core.store.entries import entries
from tests.support.endpoint import completion
from tests.support.notebooks import assert_verifies, make_workspace, run_notebook
from tests.support.studies import make_study, peg, right

pytestmark = pytest.mark.slow


def test_lhc_run_shows_progress_the_answer_and_where_the_report_is(endpoint, workspace):
    make_workspace(workspace)

    def script(request):
        if request["model"] == "base":
            return completion(request, "<think>Hmm") if peg(request) == "100" else f"No idea, {request['seed']}."
        return f"{right(request)} <script>alert({request['seed']})</script>"

    endpoint.script = script
    arms = {name: endpoint.arm(name) for name in ("tuned", "base", "$rival^$")}
    study = make_study(endpoint, tasks=12, gaps=["none", "current"], gap_tokens=300, arms=arms)
    Path("study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    done = run_notebook("sweep", study="study.yaml", out="results/mine", note="First try.")

    assert "144/144" in done.stderr
    for expected in ("tuned is better than base", "rules judge", "shortened to 300", "non-answers", "report.html"):
        assert expected in done.stdout
    assert len(done.images) == 7
    assert done.record["note"] == "First try."
    assert len(lhc.load("results/mine").scores) == 144
    assert not any(str(workspace) in path.read_text() for path in done.folder.rglob("*") if path.is_file())
    assert_verifies(done.folder)


def test_plain_papermill_writes_an_entry_even_when_nothing_can_be_scored(endpoint, reference, workspace):
    make_workspace(workspace)
    shutil.copytree(reference / "lhc-v0.2/tasks", "upstream")
    study = {"suite": "upstream", "limit": 3, "trials": 1, "arms": {"only": endpoint.arm()}}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    command = [sys.executable, "-m", "papermill", "notebooks/sweep.ipynb", "out.ipynb", "-p", "study", "study.yaml"]
    subprocess.run(command, check=True, capture_output=True, timeout=600)

    [(folder, _)] = entries("notebook")
    assert_verifies(folder)
    shown = Path("out.ipynb").read_text()
    assert "only has no score" in shown
    assert "no `checks`" in shown
