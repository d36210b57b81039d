import asyncio
import importlib.util
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import lhc_core as lhc
from tests.support.episodes import load

WRITE_LOGS = '''
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import ToolError, tool

@tool
def water():
    async def execute(bed: int):
        """Water a bed.

        Args:
            bed: Its number.
        """
        if bed == 2:
            raise ToolError("the valve is stuck")
        return "watered " * 50
    return execute

@solver
def breaks():
    async def solve(state, generate):
        if state.sample_id == 3:
            raise RuntimeError("the sandbox went away")
        return state
    return solve

def reply(messages, tools, tool_choice, config):
    if messages[-1].role == "user":
        output = ModelOutput.for_tool_call("mockllm/model", "water", {"bed": int(messages[-1].text[-1])})
    else:
        output = ModelOutput.from_content("mockllm/model", "gave up" if messages[-1].error else "done")
    output.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=12)
    return output

for form in ("eval", "json"):
    samples = [Sample(f"Water bed {n}", target="done", id=n, metadata={"minutes": n}) for n in (1, 2, 3)]
    task = Task(samples, solver=[breaks(), use_tools(water()), generate()], scorer=includes(), epochs=2, name="beds")
    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    eval(task, model=model, log_dir=form, log_format=form, fail_on_error=False, display="none")
'''


@pytest.fixture
def inspect_installed():
    if importlib.util.find_spec("inspect_ai") is None:
        stop = pytest.fail if os.environ.get("LHC_REQUIRE_REFERENCE_DATA") else pytest.skip
        stop("Inspect is not installed: install the 'inspect' extra")


def log(*samples, **changes):
    numbered = [{"id": n, "epoch": 1, "messages": [], **sample} for n, sample in enumerate(samples, 1)]
    content = {"version": 2, "status": "success", "eval": {"task": "x", "model": "m"}, "samples": numbered, **changes}
    Path("log.json").write_text(json.dumps(content))
    return "log.json"


def test_the_published_json_logs_load(reference):
    episodes = lhc.load_episodes(reference / "inspect" / "browser.json", reference / "inspect" / "log_read_sample.json")
    assert episodes.outcomes[["arm", "success", "steps", "tool_calls"]].to_numpy().tolist() == [
        ["openai/gpt-4o-mini", True, 5, 4],
        ["ollama/gemma3", True, 1, 0],
    ]


@pytest.mark.slow
def test_the_published_eval_log_loads_inside_a_running_loop(reference, inspect_installed):
    async def in_a_kernel():
        return lhc.load_episodes(reference / "inspect" / "log_read_sample.eval")

    episodes = asyncio.run(in_a_kernel())
    roles = [message["role"] for message in episodes.trajectory("ollama/gemma3/popularity/1/1").messages]
    assert (roles, list(episodes.outcomes["success"])) == (["system", "user", "assistant"], [True])


@pytest.mark.slow
def test_logs_written_by_the_installed_inspect_load(inspect_installed, tmp_path):
    Path("write.py").write_text(WRITE_LOGS)
    private = {name: str(tmp_path / "home") for name in ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
    subprocess.run([sys.executable, "write.py"], env=os.environ | private, check=True, timeout=600)
    for form in ("eval", "json"):
        episodes = load(form)
        rows = episodes.outcomes.sort_values(["task", "trial"])
        assert list(rows["status"]) == ["ok"] * 4 + ["error"] * 2
        assert (list(rows["success"][:4]), list(rows["minutes"])) == ([True, True, False, False], [1, 1, 2, 2, 3, 3])
        assert "the sandbox went away" in rows["error"].iloc[-1]
        result = episodes.trajectory("mockllm/model/beds/2/1").messages[2]
        assert (result["name"], result["is_error"], result["content"]) == ("water", True, "the valve is stuck")
        assert episodes.trajectory("mockllm/model/beds/1/2").messages[2]["content"] == "watered " * 50


def test_an_eval_log_without_inspect_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai.log", None)
    with zipfile.ZipFile("run.eval", "w") as archive:
        archive.writestr("header.json", "{}")
    with pytest.raises(lhc.LhcError, match=r"run\.eval.*Install the 'inspect' extra"):
        lhc.load_episodes("run.eval")


def test_the_scorer_can_be_chosen_and_the_default_is_said():
    path = log({"scores": {"match": {"value": "P"}, "rubric": {"value": {"safe": 1, "polite": 0}}}})
    episodes = load(path)
    assert list(episodes.outcomes["success"]) == [False]
    assert "success is the score 'match'" in episodes.cautions[0]
    assert list(load(path, scorer="rubric.safe").outcomes["success"]) == [True]
    with pytest.raises(lhc.LhcError, match=r"Did you mean 'rubric\.safe'"):
        load(path, scorer="rubric.save")


def test_attachments_limits_and_a_cancelled_run():
    sample = {
        "messages": [{"role": "assistant", "content": "attachment://abc"}],
        "attachments": {"abc": "The whole text."},
        "limit": {"type": "token"},
        "scores": {"match": {"value": "I"}},
    }
    episodes = load(log(sample, {}, status="cancelled"))
    assert episodes.trajectory("m/x/1/1").messages[0]["content"] == "The whole text."
    assert episodes.outcomes[["status", "stop_reason"]].to_numpy().tolist() == [
        ["ok", "token_limit"],
        ["unscored", None],
    ]
    assert "ended as 'cancelled'" in episodes.cautions[0]
