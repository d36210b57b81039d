"""Running an agent study: storing, resuming, refusing, and the user's own environments and agents."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml

import lhc_core as lhc
from lhc_core.agents import check_study
from lhc_core.agents.environment import Action
from lhc_core.agents.sandbox import Sandbox, SandboxFailed
from tests.support.agents import FINISH, OracleAgent, agent_study, calling, results_of
from tests.support.endpoint import Raw, completion
from tests.support.errors import refused
from tests.support.manual import write_files
from tests.support.notebooks import REPO
from tests.support.notebooks import lhc as command


def horizon(study, out="out"):
    return lhc.horizon(study, out=out, progress=False)


def test_a_second_call_runs_only_what_was_added(endpoint):
    endpoint.script = OracleAgent()
    horizon(agent_study(endpoint))
    endpoint.requests.clear()
    assert len(horizon(agent_study(endpoint))) == 1 and not endpoint.requests
    assert len(horizon(agent_study(endpoint, ["web/shopping", "embodied"], levels=[0, 1], trials=2))) == 8
    assert len(Path("out/episodes.jsonl").read_text().splitlines()) == 8
    assert str(Path.cwd()) not in "".join(path.read_text() for path in Path("out").glob("*.json*"))


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"arm": {"scaffold": "notes"}}, "arms.a.scaffold"),
        ({"arm": {"protocol": "text"}}, "arms.a.protocol"),
        ({"arm": {"temperature": 0}}, "arms.a.temperature"),
        ({"arm": {"context_window": 5000}}, "arms.a.context_window"),
        ({"limits": {"steps": 71}}, "limits.steps"),
        ({"limits": {"tokens": 5000}}, "limits.tokens"),
        ({"disturbances": {"tool_failure": 0.1}}, "disturbances.tool_failure"),
        ({"seed": 1}, "seed"),
    ],
)
def test_a_changed_arm_scaffold_or_limit_is_refused(endpoint, change, field):
    endpoint.script = OracleAgent()
    horizon(agent_study(endpoint))
    before = Path("out/episodes.jsonl").read_bytes()
    with pytest.raises(lhc.LhcError) as caught:
        horizon(agent_study(endpoint, trials=2, **change))
    assert caught.value.field == field and Path("out/episodes.jsonl").read_bytes() == before


def test_another_model_behind_the_same_address_is_refused(endpoint):
    endpoint.script = OracleAgent()
    horizon(agent_study(endpoint))
    endpoint.script = lambda request: completion(request, "hello", top={"model": "another"})
    with refused("arms.a.model"):
        horizon(agent_study(endpoint, trials=2))


def test_a_killed_run_resumes_to_a_whole_one(endpoint):
    study = agent_study(endpoint, ["web", "os/vault"], levels=[0, 1], trials=3, concurrency=3)
    Path("study.yaml").write_text(yaml.safe_dump(study))
    reached, killed = threading.Event(), threading.Event()

    def stalling(request):
        if len(endpoint.requests) > 25:
            reached.set()
            killed.wait(120)
        return OracleAgent()(request)

    endpoint.script = stalling
    program = "import lhc_core; lhc_core.horizon('study.yaml', out='out')"
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL) as process:
        stalled = reached.wait(120)
        process.kill()
    killed.set()
    kept = Path("out/episodes.jsonl").read_text()
    assert stalled and 0 < kept.count("\n") < 12
    outcomes = horizon("study.yaml").outcomes
    whole = Path("out/episodes.jsonl").read_text()
    assert len(outcomes) == whole.count("\n") == 12 and outcomes["success"].all()
    assert whole.startswith(kept[: kept.rindex("\n")])


def test_a_failed_request_is_no_failure_and_is_run_again(endpoint):
    endpoint.script = lambda request: Raw(503, "down") if results_of(request) else OracleAgent()(request)
    with pytest.warns(lhc.LhcWarning, match="infrastructure error"):
        outcomes = horizon(agent_study(endpoint)).outcomes
    assert outcomes["success"].isna().all() and "HTTP 503" in outcomes["error"][0]
    endpoint.script = OracleAgent()
    assert horizon(agent_study(endpoint)).outcomes["success"].tolist() == [True]


def test_a_failed_sandbox_is_no_failure(endpoint, monkeypatch):
    def broken(*args, **keys):
        raise SandboxFailed("the sandbox did not start")

    def script(request):
        monkeypatch.setattr(Sandbox, "run", broken)
        return OracleAgent()(request)

    endpoint.script = script
    with pytest.warns(lhc.LhcWarning, match="infrastructure error"):
        outcomes = horizon(agent_study(endpoint, "os")).outcomes
    assert outcomes["status"].tolist() == ["error"] and "did not start" in outcomes["error"][0]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(401, {"error": {"message": "bad key"}}), "arms.a.api_key_env"),
        (Raw(400, {"error": {"message": "this model does not support tools"}}), "set 'protocol: text'"),
        (Raw(400, {"error": {"message": "unsupported value: temperature"}}), "temperature: null"),
    ],
)
def test_an_endpoint_that_cannot_work_stops_the_run_after_one_request(endpoint, reply, words):
    endpoint.script = lambda request: reply
    with pytest.raises(lhc.LhcError, match=words):
        horizon(agent_study(endpoint, trials=20))
    assert len(endpoint.requests) == 1


@pytest.mark.filterwarnings("ignore:out is unfinished")
def test_a_budget_stops_the_run_and_counts_earlier_calls(endpoint):
    endpoint.script = OracleAgent()
    for calls, episodes in ((8, 2), (8, 2), (11, 3)):
        with pytest.warns(lhc.LhcWarning, match="budget.calls"):
            assert len(horizon(agent_study(endpoint, trials=9, concurrency=1, budget={"calls": calls}))) == episodes


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"environments": ["dbb"]}, r"environments\[0\]: 'dbb' is not an environment. Did you mean 'db'"),
        ({"environments": ["web", "web/shopping"]}, r"environments\[1\]: repeats the task"),
        ({"environments": ["nowhere:Thing"]}, "cannot be imported .ModuleNotFoundError"),
        ({"environments": ["json:loads"]}, "is not an environment. Name a subclass"),
        ({"environments": ["absent.json"]}, "absent.json: cannot be read"),
        ({"levels": [1, 1]}, "levels: lists a level twice"),
        ({"levels": [-1]}, r"levels\[0\]"),
        ({"levels": [30]}, "limits.steps: is 70, but even the oracle needs 124"),
        ({"limits": {"step": 5}}, "Did you mean 'steps'"),
        ({"arm": {"scaffold": "React"}}, "arms.a.scaffold.*'react', 'notes'"),
        ({"arm": {"theta": 2}}, "theta has an effect only"),
        ({"arm": {"agent": "json:loads"}}, "arms.a.agent.*async def"),
    ],
)
def test_a_mistake_in_the_study_is_named_before_anything_is_written(endpoint, keys, words):
    with pytest.raises(lhc.LhcError, match=words):
        horizon(agent_study(endpoint, **keys))
    assert not endpoint.requests and not Path("out").exists()


def test_the_shipped_studies_are_valid():
    result = command("check", REPO / "tasks/studies/horizon-every-domain.yaml")
    assert result.exit_code == 0 and "an agent study of 2 arms x 12 tasks" in result.output
    for name, environments in {"hosted": ["web", "embodied"], "long": ["desk/mixed"]}.items():
        template = yaml.safe_load((REPO / f"tasks/studies/horizon-{name}.yaml").read_text())
        assert "oracles pass" in check_study({**template, "environments": environments, "tasks_per_level": 2})[0]


def lock_picker(request):
    results = results_of(request)
    if results and "open" in results[-1]:
        return calling(request, FINISH)
    code = re.findall(r"\d{6}", results[-1] if results else request["messages"][1]["content"])[-1]
    return calling(request, Action("enter", {"code": code}))


def test_the_documented_environment_and_agent_run_and_an_edit_is_refused(endpoint):
    write_files("docs/guides/extending.md")
    endpoint.script = lock_picker
    study = agent_study(endpoint, "doors:Doors", levels=[0, 5], arm={"agent": "forgetful:run"})
    assert "oracles pass" in check_study(study)[0]
    episodes = horizon(study)
    rows = episodes.outcomes.sort_values("level")
    assert rows["success"].all() and rows["h_star"].tolist() == [1, 6] and set(rows["scaffold"]) == {"forgetful:run"}
    log = episodes.trajectory(rows["id"].iloc[1])
    assert "".join(message["role"][0] for message in log.messages) == "su" + "at" * 7
    for name, field in (("forgetful.py", "arms.a.scaffold_version"), ("doors.py", "environments")):
        Path(name).write_text(Path(name).read_text() + "\nEDITED = True\n")
        with pytest.raises(lhc.LhcError) as caught:
            horizon(study)
        assert caught.value.field == field


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ("def check(self): return Check([True])", "doing nothing succeeds"),
        ("def check(self): return Check([False])", "its oracle fails"),
        ("def generate(self): super().generate(); self.oracle_steps = 2", "takes 1 steps, and oracle_steps is 2"),
        ("def generate(self): pass", "made no complete task"),
        ("def start(self): open(__file__ + '.absent')", r"FileNotFoundError.* 'doors.py.absent', at doors.py line"),
    ],
)
def test_an_unsound_environment_is_refused(endpoint, edit, words):
    write_files("docs/guides/extending.md")
    Path("doors.py").write_text(Path("doors.py").read_text() + f"\nclass Bad(Doors):\n    {edit}\n")
    with pytest.raises(lhc.LhcError, match=words):
        horizon(agent_study(endpoint, "doors:Bad"))
    assert not endpoint.requests


def test_a_study_from_someone_elses_archive_runs_no_code_of_theirs(endpoint, monkeypatch):
    monkeypatch.setenv("LHC_UNTRUSTED", "1")
    Path("theirs.py").write_text("open('ran', 'w').close()")
    for keys in ({"environments": "theirs:Thing"}, {"arm": {"agent": "theirs:run"}}):
        with pytest.raises(lhc.LhcError, match="lhc approve"):
            horizon(agent_study(endpoint, **keys))
    assert not Path("ran").exists()


def test_an_agent_that_swallows_errors_cannot_turn_an_outage_into_a_failure(endpoint):
    Path("mine.py").write_text(
        "async def run(episode):\n    try:\n        await episode.ask([{'role': 'user', 'content': 'down'}])\n"
        "    except BaseException:\n        return 'gave up'\n"
    )
    endpoint.script = lambda request: Raw(503, "down") if len(request["messages"]) == 1 else "hello"
    with pytest.warns(lhc.LhcWarning, match="infrastructure error"):
        assert horizon(agent_study(endpoint, arm={"agent": "mine:run"})).outcomes["status"].tolist() == ["error"]


def test_a_blocking_tool_does_not_hold_up_other_episodes(endpoint):
    """Each call waits for the other 19, which only ends if all 20 are in progress at once."""
    write_files("docs/guides/extending.md")
    meeting = (
        "\nimport threading\nALL = threading.Barrier(20)\nclass Slow(Doors):\n    @tool\n"
        "    def wait(self) -> str:\n        'Wait.'\n        return str(ALL.wait(60))\n"
    )
    Path("doors.py").write_text(Path("doors.py").read_text() + meeting)
    waits = [Action("wait", {}), FINISH]  # except in the preflight, which plays alone
    endpoint.script = lambda request: calling(request, *waits[len(endpoint.requests) == 1 :])
    outcomes = horizon(agent_study(endpoint, "doors:Slow", trials=20, concurrency=20)).outcomes
    assert outcomes["status"].tolist() == ["ok"] * 20


@pytest.mark.slow
def test_episodes_run_on_dask_workers(endpoint):
    distributed = pytest.importorskip("distributed")
    endpoint.script = OracleAgent()
    with distributed.LocalCluster(n_workers=1, dashboard_address=None, host="127.0.0.1") as cluster:
        study = agent_study(endpoint, ["web", "db"], trials=2, scheduler=cluster.scheduler_address)
        assert horizon(study).outcomes["success"].tolist() == [True] * 4


@pytest.mark.slow
def test_a_model_that_we_serve_goes_through_the_loop(tmp_path):
    pytest.importorskip("transformers")
    from tests.support.tiny_models import tiny_model

    call = json.dumps({"tool": "open", "arguments": {"address": "/account"}})
    no_tools = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}<|im_start|>assistant\n"
    arm = {
        "model": tiny_model(tmp_path / "model", says=[call], template=no_tools),
        "serve": "transformers",
        "protocol": "text",
    }
    study = {"environments": "web", "levels": [0], "tasks_per_level": 1, "trials": 1, "limits": {"steps": 4}}
    with pytest.raises(lhc.LhcError, match="set 'protocol: text'"):
        horizon({**study, "arms": {"a": arm | {"protocol": "native"}}})
    (row,) = horizon({**study, "arms": {"a": arm}}).outcomes.to_dict("records")
    assert (row["status"], row["success"], row["actions"]) == ("ok", False, 4)
    assert os.fspath(tmp_path) not in "".join(path.read_text() for path in Path("out").glob("*.json*"))
