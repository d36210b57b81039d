"""A server that we started is replaced when it dies, whether it serves an arm or a judge."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

import lhc_core as lhc
from lhc_core.models import local
from lhc_core.models.client import Client
from lhc_core.models.faults import ServerDied
from lhc_core.runner.units import RESTARTS
from tests.support import episodes
from tests.support.studies import make_study, records

LOCAL = {"model": "grader", "serve": "local"}


@pytest.fixture
def servers(judge, monkeypatch):
    """Stands the scripted judge in for a local server. Each one dies after the next of `lifetimes` requests."""
    state = SimpleNamespace(lifetimes=[], started=0)

    class Mortal(Client):
        async def complete(self, *args, **options):
            if self.left == 0:
                raise ServerDied("the model server has exited", field=self.field)
            self.left -= 1
            return await super().complete(*args, **options)

    @asynccontextmanager
    async def serve(spec, *, name, identity):
        state.started += 1
        async with Mortal(spec, name=name, base_url=judge.arm()["base_url"]) as client:
            client.left = state.lifetimes.pop(0) if state.lifetimes else float("inf")
            yield SimpleNamespace(client=client, log_tail=lambda: "out of memory")

    monkeypatch.setattr(local, "serve", serve)
    monkeypatch.setattr(local, "describe", lambda spec, **_: {"model": spec.model})
    monkeypatch.setattr(local, "window", lambda spec: None)
    return state


@pytest.mark.parametrize("call", ["sweep", "rejudge"])
def test_a_judge_whose_server_dies_is_restarted_and_judges_each_answer_once(endpoint, judge, servers, call):
    servers.lifetimes = [2, 1]
    if call == "sweep":
        run = lhc.sweep(make_study(endpoint, judge=LOCAL), out="out")
    else:
        run = lhc.rejudge(lhc.sweep(make_study(endpoint), out="out"), LOCAL)
    assert list(run.scores["score"]) == [1] * 6
    assert servers.started == 3
    assert len(judge.requests) == sum(record["judge"] == "grader" for record in records("out", "judgements")) == 6


def test_an_attributor_whose_server_dies_is_restarted(judge, servers):
    servers.lifetimes, judge.script = [2], episodes.blames_last_step
    log = episodes.load([episodes.episode(episodes.say(f"I gave up on bed {n}."), task=n) for n in range(5)])
    assert list(lhc.attribute(log, LOCAL, out="out").table["status"]) == ["attributed"] * 5
    assert servers.started == 2


def test_a_judge_that_keeps_dying_is_given_up_and_the_run_resumes(endpoint, servers):
    servers.lifetimes = [1] * (RESTARTS + 1)
    study = make_study(endpoint, judge=LOCAL)
    with pytest.raises(lhc.LhcError, match="out of memory"):
        lhc.sweep(study, out="out")
    assert lhc.load("out").scores["status"].value_counts().to_dict() == {"ok": 3, "unjudged": 3}
    assert set(lhc.sweep(study, out="out").scores["status"]) == {"ok"}
    assert len(endpoint.requests) == 6


def test_no_server_is_started_for_a_judge_with_nothing_to_judge(endpoint, servers):
    study = make_study(endpoint, judge=LOCAL)
    for _ in range(2):
        lhc.sweep(study, out="out")
    assert servers.started == 1
