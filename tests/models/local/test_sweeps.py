"""Whole sweeps over servers that the workbench starts: their adapters, their deaths, and that none is left behind."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import lhc_core as lhc
from lhc_core.models import local
from lhc_core.models.local import process
from lhc_core.study import Endpoint
from tests.support.studies import make_study, verdict
from tests.support.tiny_models import ADAPTERS, mlx_adapter, tiny_model

pytestmark = pytest.mark.slow


def study(arms, **settings):
    return {"name": "local", "limit": 2, "gaps": ["none"], "trials": 2, "arms": arms, **settings}


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def servers_of(pid=None):
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.Error):
            if child.cmdline()[-3:-1] == ["lhc_core.models.local.child", "serve"]:
                found.append(child)
    return found


def gone(server):
    try:
        return server.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def answers_stored():
    return sum(file.read_bytes().count(b"\n") for file in Path("out").glob("responses*"))


def test_a_sweep_of_an_adapter_and_its_base(backend, model, tmp_path):
    base = {"model": model, "serve": backend, "temperature": 0.8, "max_tokens": 12}
    tuned = {**base, "adapter": ADAPTERS[backend](tmp_path / "lora"), "restart": "never"}
    run = lhc.sweep(study({"base": base, "tuned": tuned}), out="out", progress=False)
    assert list(run.scores["status"]) == ["ok"] * 8
    assert run.responses["response"].nunique() == 8
    assert run.responses.groupby("arm")["process"].nunique().to_dict() == {"base": 2, "tuned": 1}
    assert [arm["server"]["restart"] for arm in run.arms.values()] == ["trial", "never"]
    assert [arm["adapter"] is None for arm in run.arms.values()] == [True, False]
    for place in (tmp_path, Path(model).parent):
        assert not [file for file in Path("out").rglob("*.json*") if str(place) in file.read_text()]
    assert not servers_of()


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"scale": 0}, "adapter of 'tuned' changes nothing"), ({"layers": "decoder.blocks"}, "decoder.blocks")],
    ids=["zero", "unmatched"],
)
def test_an_idle_adapter_stops_the_sweep_before_any_answer(backend, model, tmp_path, fault, message):
    arm = {"model": model, "serve": backend, "adapter": ADAPTERS[backend](tmp_path / "lora", **fault)}
    with pytest.raises(lhc.LhcError, match=f"(?s)arms.tuned.*{message}"):
        lhc.sweep(study({"tuned": arm}), out="out", progress=False)
    assert answers_stored() == 0
    assert not servers_of()


def test_arms_that_share_an_adapter_try_it_once(model, tmp_path, monkeypatch):
    tried = []

    async def check(spec, name):
        if tried.append(name) or name == "c":
            raise lhc.LhcError("enough")

    monkeypatch.setattr(local, "check_adapter", check)
    arm = {"model": model, "serve": "mlx", "adapter": mlx_adapter(tmp_path / "one")}
    arms = {"a": arm, "b": {**arm, "temperature": 0}, "c": {**arm, "adapter": mlx_adapter(tmp_path / "two", scale=0)}}
    with pytest.raises(lhc.LhcError, match="enough"):
        lhc.sweep(study(arms), out="out", progress=False)
    assert tried == ["a", "c"]


def test_a_good_adapter_that_the_server_ignores_is_caught(model, tmp_path, monkeypatch):
    launch_for = process.launch_for
    monkeypatch.setattr(process, "launch_for", lambda *args: replace(launch_for(*args), adapter=None))
    spec = Endpoint(model=model, serve="mlx", adapter=mlx_adapter(tmp_path / "lora"))
    with pytest.raises(lhc.LhcError, match="changes nothing"):
        asyncio.run(local.check_adapter(spec, name="tuned"))


def test_a_diverged_adapter_is_caught(model, tmp_path):
    spec = Endpoint(model=model, serve="mlx", adapter=mlx_adapter(tmp_path / "lora", scale=float("nan")))
    with pytest.raises(lhc.LhcError, match="did not diverge"):
        asyncio.run(local.check_adapter(spec, name="tuned"))


def test_a_server_that_dies_mid_run_is_replaced_and_nothing_is_lost(model):
    arm = {"model": model, "serve": "transformers", "restart": "never", "max_tokens": 150}

    def kill_the_server():
        wait_for(answers_stored)
        servers_of()[0].kill()

    killer = threading.Thread(target=kill_the_server, daemon=True)
    killer.start()
    run = lhc.sweep(study({"base": arm}, trials=5, concurrency=1), out="out", progress=False)
    killer.join()
    assert list(run.responses["status"]) == ["answered"] * 10
    assert run.responses["process"].nunique() == 2
    assert not servers_of()


def test_a_judge_whose_server_is_killed_is_replaced(endpoint, tmp_path):
    judge = {"model": tiny_model(tmp_path / "judge", says=[verdict()]), "serve": "transformers", "max_tokens": 4}
    seen = []

    def kill_the_server():
        wait_for(Path("out/judgements.jsonl").exists)
        seen.extend(servers_of())
        seen[0].kill()
        seen.extend(wait_for(lambda: set(servers_of()) - set(seen)))

    killer = threading.Thread(target=kill_the_server, daemon=True)
    killer.start()
    run = lhc.sweep(make_study(endpoint, trials=4, concurrency=1, judge=judge), out="out", progress=False)
    killer.join()
    assert len(seen) == 2 and list(run.scores["score"]) == [1] * 12
    assert not servers_of()


@contextmanager
def python(script, argument):
    with subprocess.Popen([sys.executable, "-c", script, json.dumps(argument)], stderr=subprocess.PIPE) as parent:
        try:
            yield parent
        finally:
            parent.kill()


@pytest.mark.parametrize(
    ("serve", "death", "answers"),
    [("transformers", signal.SIGKILL, 1), ("transformers", signal.SIGKILL, 0), ("mlx", signal.SIGINT, 1)],
    ids=["killed while generating", "killed while loading", "interrupted"],
)
def test_no_server_outlives_the_sweep(model, serve, death, answers):
    arm = {"model": model, "serve": serve, "restart": "never", "max_tokens": 300}
    script = """
import json, signal, sys, lhc_core
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test runner in the background passes on "ignore"
try:
    lhc_core.sweep(json.loads(sys.argv[1]), out="out", progress=False)
except KeyboardInterrupt:
    sys.exit(130)
"""
    with python(script, study({"base": arm}, trials=6, concurrency=1)) as parent:
        (server,) = wait_for(lambda: parent.poll() or (answers_stored() >= answers and servers_of(parent.pid)))
        parent.send_signal(death)
        assert parent.wait(60) == (130 if death == signal.SIGINT else -death)
        assert wait_for(lambda: gone(server))
        assert b"Traceback" not in parent.stderr.read()


def test_a_fork_that_holds_the_lifeline_does_not_keep_the_server(model):
    script = """
import asyncio, json, os, pathlib, sys, time
from lhc_core.models import local
from lhc_core.study import Endpoint
async def main():
    async with local.serve(Endpoint(**json.loads(sys.argv[1])), name="arm"):
        if os.fork():
            pathlib.Path("forked").touch()
        time.sleep(600)
asyncio.run(main())
"""
    with python(script, {"model": model, "serve": "mlx"}) as parent:
        wait_for(Path("forked").exists)
        (server,) = servers_of(parent.pid)
        (fork,) = set(psutil.Process(parent.pid).children()) - {server}
        try:
            parent.kill()
            assert wait_for(lambda: gone(server))
        finally:
            fork.kill()


def test_bfloat16_is_the_default_where_it_is_native_except_in_a_run_that_began_in_float32(model, monkeypatch, capsys):
    arm = {"model": model, "serve": "transformers", "max_tokens": 2}
    judge = {**arm, "model": tiny_model(Path("judge").resolve(), says=[verdict()])}
    plan = study({"a": arm}, trials=1, limit=1, judge=judge)
    lhc.sweep(plan, out="old", progress=False)
    monkeypatch.setattr("lhc_core.models.local.backends.native_bfloat16", lambda: True)
    old = lhc.sweep({**plan, "arms": {"a": arm, "added": arm}}, out="old", progress=False)
    assert [one["server"]["dtype"] for one in [*old.arms.values(), *old.judges.values()]] == ["float32"] * 3
    new = lhc.sweep({**plan, "judge": "rules"}, out="new")
    assert new.arms["a"]["server"]["dtype"] == "bfloat16"
    assert "a runs on cpu in bfloat16" in capsys.readouterr().err
