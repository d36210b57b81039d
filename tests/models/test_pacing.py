"""Rate limits and outages, in made-up time."""

import threading
import time

import pytest

import lhc_core as lhc
from lhc_core.models.pacing import FIRST_PATIENCE, PATIENCE
from tests.support.agents import OracleAgent, agent_study
from tests.support.endpoint import DROP, Raw, error
from tests.support.studies import make_study, peg, records, right, verdict

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")


def sweep(endpoint, **changes):
    return lhc.sweep(make_study(endpoint, **changes), out="out", progress=False)


def per_minute(clock, allowed, script, refusal):
    minutes = []

    def limited(request):
        minutes.append(minute := clock.now // 60)
        return script(request) if minutes.count(minute) <= allowed else refusal

    return limited


def down_for(clock, seconds, script, fault, *, after):
    answered = []

    def flaky(request):
        if len(answered) >= after and clock.now < seconds:
            return fault
        answered.append(request)
        return script(request)

    return flaky


@pytest.fixture(autouse=True)
def a_second_between_tries(short_backoff, monkeypatch):
    monkeypatch.setattr("lhc_core.models.client.backoff", lambda tries: 1)


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "Rate limit reached on tokens per min", {"Retry-After": "1"}),
        Raw(429, "Too many requests"),
        error(413, "Rate limit reached", code="rate_limit_exceeded"),
    ],
)
def test_a_limit_per_minute_slows_the_arm_and_the_judge_and_both_finish(endpoint, judge, clock, refusal):
    endpoint.script = per_minute(clock, 16, right, refusal)
    judge.script = per_minute(clock, 12, lambda request: verdict(), refusal)
    with pytest.warns(lhc.LhcWarning, match="is rate limited") as said:
        run = sweep(endpoint, trials=12, judge=judge.arm())
    assert list(run.scores["status"]) == ["ok"] * 36
    assert {str(warning.message).split()[0] for warning in said} == {"arms.a", "judge"}
    assert clock.now > 120 and len(endpoint.requests) < 150


def test_fewer_requests_go_at_once_while_more_are_refused(endpoint, clock):
    slots = threading.Semaphore(3)

    def three_at_a_time(request):
        if not slots.acquire(blocking=False):
            return error(429, "Too many concurrent requests")
        time.sleep(0.02)
        slots.release()
        return right(request)

    endpoint.script = three_at_a_time
    assert list(sweep(endpoint, trials=20, concurrency=24).scores["status"]) == ["ok"] * 60
    assert len(endpoint.requests) <= 60 + 24 + 60 / 4 + 10


def test_geminis_delay_is_found_in_a_long_body_and_waited_for(endpoint, clock):
    details = [{"violations": ["x" * 3000]}, {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "41s"}]
    body = {"code": 429, "message": "You exceeded your current quota. " + "More. " * 500, "details": details}
    endpoint.script = lambda request: Raw(429, [{"error": body}]) if len(endpoint.requests) == 1 else right(request)
    assert list(sweep(endpoint, tasks=1, trials=1).scores["status"]) == ["ok"]
    assert 41 <= clock.now < 43


@pytest.mark.parametrize("fault", [error(503, "down"), error(500, "boom"), DROP])
@pytest.mark.parametrize("after", [1, 9])  # 1: only the preflight got through
def test_an_outage_of_three_minutes_is_waited_out(endpoint, clock, fault, after):
    endpoint.script = down_for(clock, 180, right, fault, after=after)
    with pytest.warns(lhc.LhcWarning, match="arms.a is down"):
        sweep(endpoint, trials=14, concurrency=4)
    assert [record["status"] for record in records("out", "responses")] == ["answered"] * 42


@pytest.mark.parametrize("rate_limited", [False, True])
def test_episodes_are_carried_through_an_outage_or_a_limit(endpoint, clock, rate_limited):
    endpoint.script = down_for(clock, 180, OracleAgent(), error(429 if rate_limited else 502, "no"), after=5)
    study = agent_study(endpoint, trials=3, limits={"seconds": 170}) | {"arms": {"a": endpoint.arm()}}
    assert lhc.horizon(study, out="out", progress=False).outcomes["success"].tolist() == [True] * 3


@pytest.mark.parametrize(
    ("status", "after", "patience"), [(503, 3, PATIENCE), (429, 3, PATIENCE), (429, 0, FIRST_PATIENCE)]
)
def test_waiting_has_an_end_and_what_was_done_is_kept(endpoint, clock, status, after, patience):
    endpoint.script = down_for(clock, 1e9, right, error(status, "no"), after=after)
    with pytest.raises(lhc.LhcError, match=f"arms.a: has been .* for {patience // 60} minutes"):
        sweep(endpoint, concurrency=1)
    assert patience < clock.now < patience + 60
    assert not after or len(records("out", "responses")) == after


def test_a_request_that_always_fails_is_not_taken_for_an_outage(endpoint, clock):
    endpoint.script = lambda request: error(503, "no") if peg(request) == "101" else right(request)
    assert sorted(sweep(endpoint, concurrency=1).scores["status"]) == ["error"] * 2 + ["ok"] * 4
    assert clock.now < 20
