"""A real dask scheduler with two worker processes, each in a folder and an environment of its own."""

import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import lhc_core as lhc
from lhc_core.runner import Unit, cluster, run_sync
from lhc_core.study import Endpoint
from tests.support.errors import refused
from tests.support.studies import make_study, records, right
from tests.support.tiny_models import peft_adapter, tiny_model

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed")


@pytest.fixture
def dask(workspace):
    """The scheduler's address and its workers. Worker N has the key `key-of-worker-N`, and this process has none."""
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(**options) as local, distributed.Client(local, set_as_default=False) as client:
        workers = []
        try:
            for number in range(2):
                (folder := workspace / f"worker{number}").mkdir()
                command = [sys.executable, "-m", "dask", "worker", local.scheduler_address, "--host", "127.0.0.1"]
                environment = {**os.environ, "WORKER_KEY": f"key-of-worker-{number}"}
                workers.append(
                    subprocess.Popen([*command, "--no-nanny", "--no-dashboard"], cwd=folder, env=environment)
                )
            client.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_worker_killed_mid_run_loses_nothing_and_doubles_nothing(dask, endpoint, judge):
    address, workers = dask
    killing = threading.Lock()

    def script(request):
        if len(endpoint.requests) >= 40 and killing.acquire(blocking=False):
            workers[0].kill()
        time.sleep(0.02)
        return f"{right(request)} \ud800 {request['seed']}"

    endpoint.script = script
    arms = {name: endpoint.arm(name, api_key_env="WORKER_KEY") for name in "ab"}
    study = make_study(endpoint, tasks=15, trials=4, concurrency=4, arms=arms, judge=judge.arm(), scheduler=address)
    run = lhc.sweep(study, out="out")

    assert workers[0].wait(5) != 0
    assert list(run.scores["status"]) == ["ok"] * 120
    assert len(records("out", "responses")) == len(judge.requests) == len(set(run.scores["response"])) == 120
    assert len(endpoint.requests) <= 120 + 15  # at most one unit is asked again
    keys = Counter(headers["authorization"] for headers in endpoint.headers)
    assert set(keys) == {"Bearer key-of-worker-0", "Bearer key-of-worker-1"}
    assert run.responses["host"].notna().all()

    with refused("arms.a.api_key_env"):
        lhc.sweep({**study, "arms": {"a": endpoint.arm(api_key_env="NO_SUCH_KEY")}}, out="other")


def test_each_worker_serves_the_model_itself_and_the_adapter_travels(dask, endpoint, workspace):
    address, workers = dask
    tiny_model(workspace / "model")
    peft_adapter(workspace / "adapter")
    arm = {"model": "model", "serve": "transformers", "adapter": "adapter", "temperature": 1, "max_tokens": 8}
    run = lhc.sweep(make_study(endpoint, tasks=1, arms={"tuned": arm}, scheduler=address), out="out")

    assert run.responses["process"].nunique() == run.responses["response"].nunique() == 2
    assert run.arms["tuned"]["adapter"]
    assert not [child for worker in workers for child in psutil.Process(worker.pid).children()]


def test_workers_stop_asking_when_the_caller_is_killed(dask, endpoint):
    started = threading.Event()

    def script(request):
        if len(endpoint.requests) > 6:
            started.set()
        time.sleep(0.1)
        return right(request)

    endpoint.script = script
    study = make_study(endpoint, tasks=60, concurrency=2, scheduler=dask[0], gaps=["none", "placeholder"])
    Path("study.yaml").write_text(json.dumps(study))
    with subprocess.Popen([sys.executable, "-c", "import lhc_core; lhc_core.sweep('study.yaml', 'out')"]) as caller:
        assert started.wait(120)
        caller.kill()
    asked = 0
    while asked != len(endpoint.requests):
        asked = len(endpoint.requests)
        time.sleep(1.5)
    assert 0 < len(lhc.load("out").scores) <= asked < 240

    endpoint.script = right
    assert len(lhc.sweep(study, out="out").scores) == len(records("out", "responses")) == 240


def test_a_scheduler_that_dies_is_a_clear_error(endpoint):
    shared = ["--scheduler-file", "dask.json", "--host", "127.0.0.1", "--no-dashboard"]
    roles = (["scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"], ["worker", "--no-nanny"])
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *role, *shared]) for role in roles]

    def script(request):
        if len(endpoint.requests) == 6:
            processes[0].kill()
        time.sleep(0.05)
        return right(request)

    endpoint.script = script
    try:
        with distributed.Client(scheduler_file="dask.json", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
            address = client.scheduler.address
        with refused("scheduler"):
            lhc.sweep(make_study(endpoint, tasks=20, concurrency=1, scheduler=address), out="out")
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert 0 < len(lhc.load("out").scores) <= 6


def test_work_that_kills_every_worker_is_given_up(endpoint, monkeypatch):
    async def hosts(self):
        return {"host": ["worker"]}

    async def lost(self, *args):
        raise cluster._Lost

    monkeypatch.setattr(cluster.Cluster, "_hosts", hosts)
    monkeypatch.setattr(cluster.Cluster, "_run_on", lost)
    unit = Unit("a", Endpoint(**endpoint.arm()), [SimpleNamespace(trial=1)], 1)
    (stop,) = run_sync(cluster.Cluster(None).run([unit], None, None))
    assert str(stop).startswith("arms.a: 3 workers in a row were lost")
