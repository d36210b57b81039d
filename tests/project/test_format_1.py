"""What a user stored with format version 1 opens whole. Never regenerate the fixture: add a migration instead."""

import shutil
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.analysis.judge_labels import labels_of
from lhc_core.store.entries import entries
from tests.support import notebooks

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")


@pytest.fixture(autouse=True)
def stored(workspace):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", workspace, dirs_exist_ok=True)


def test_the_run_opens_with_its_judges_prompts_and_labels():
    run = lhc.load("results/run")
    assert run.scores.groupby(["arm", "status"]).size().to_dict() == {
        ("base", "no_answer"): 4,
        ("base", "ok"): 8,
        ("tuned", "ok"): 12,
    }
    assert run.scores.groupby("arm")["score"].mean().to_dict() == {"base": 0, "tuned": 2}
    assert run.judged_by("grader").scores["score"].mean() == 1
    assert set(run.responses["prompt"]) == set(run.prompts)
    assert run.arms["tuned"]["sampling"]["temperature"] == 0.7
    assert labels_of(run).agreed().to_numpy().tolist() == [[1, 0], [1, 0]]


def test_the_studies_resume_with_nothing_left_to_ask():
    before = lhc.load("results/run").scores
    assert lhc.sweep("study.yaml", out="results/run").scores.equals(before)
    assert list(lhc.horizon("agents.yaml", out="results/agents").outcomes["success"]) == [False] * 4


def test_the_plan_is_still_the_one_that_was_locked():
    assert not lhc.decide(lhc.load("results/run"), "plan.yaml").exploratory


def test_the_journal_verifies():
    [(folder, _)] = entries("notebook")
    notebooks.assert_verifies(folder)
    assert notebooks.lhc("verify").exit_code == 0
