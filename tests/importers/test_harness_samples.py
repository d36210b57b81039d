"""Real output of other harnesses, against counts that were made without the workbench."""

import json
import warnings

import pytest
from click.testing import CliRunner

import lhc_core as lhc
from lhc_core.cli import main
from tests.support.episodes import load

TRUE = {
    "lm-eval": {"arms": 2, "episodes": 18, "success": 9},
    "promptfoo": {"arms": 2, "episodes": 8, "success": 8},
    "inspect": {"arms": 2, "episodes": 8, "success": 6, "prompt_tokens": 359 + 529},
    "tau2": {"episodes": 10, "success": 8, "steps": 37, "tool_calls": 14},
    "swe-agent": {"episodes": 1, "unscored": 1, "steps": 12, "tool_calls": 12},
    "mini-swe-agent": {"episodes": 500, "success": 371, "steps": 20, "tool_calls": 20},
    "swe-bench-report": {"episodes": 1, "success": 1},
    "atif": {"episodes": 1, "unscored": 1, "steps": 2, "tool_calls": 2, "prompt_tokens": 220, "completion_tokens": 80},
    "openhands": {"episodes": 1, "unscored": 1, "tool_calls": 2},
    "otel-genai": {"episodes": 1, "unscored": 1, "steps": 3, "tool_calls": 2, "prompt_tokens": 1020},
    "openai-responses": {"episodes": 1, "unscored": 1, "steps": 2, "tool_calls": 1},
    "langchain": {"episodes": 1, "unscored": 1, "steps": 2, "tool_calls": 2},
    "who-and-when": {"episodes": 1, "success": 0, "steps": 4},
    "xlsx": {"arms": 2, "episodes": 1530, "success": 356 + 409},
    "parquet": {"episodes": 100, "success": 63},
}


@pytest.mark.parametrize("name", TRUE)
def test_a_sample_loads_with_its_true_counts(reference, name):
    episodes = load(reference / "harnesses" / name)
    rows, true = episodes.outcomes, {"arms": 1, "unscored": 0, **TRUE[name]}
    counts = {"arms": rows["arm"].nunique(), "episodes": len(rows), "unscored": rows["success"].isna().sum()}
    assert {key: counts[key] if key in counts else rows[key].sum() for key in true} == true
    assert episodes.problems.empty


def test_one_command_gives_the_lm_eval_pairs_difference_and_regressions(reference):
    with warnings.catch_warnings(action="ignore"):
        done = CliRunner().invoke(main, ["compare", str(reference / "harnesses" / "lm-eval"), "--json"])
    found = json.loads(done.stdout)
    assert (found["delta"], found["better"]) == (pytest.approx(-1 / 3), [])
    tasks = sorted(row["task"].removeprefix("mmlu_pro_plus_") for row in found["worse"])
    assert tasks == ["chemistry/7", "health/13", "psychology/9"]


def test_two_workbooks_are_paired_by_question(reference):
    episodes = load(reference / "harnesses" / "xlsx")
    report = lhc.regression_report(episodes, *episodes.identities)
    assert (len(report.better), len(report.worse), round(report.comparison.delta, 4)) == (152, 99, 0.0693)
