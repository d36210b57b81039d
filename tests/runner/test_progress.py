"""What is said before and while a model is asked."""

import re
import threading

import pytest

import lhc_core as lhc
from lhc_core.runner import progress
from tests.support.studies import make_study, right, verdict

PRICE = {"input": 1000, "output": 2000, "currency": "EUR"}


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr(progress.tqdm, "write", lambda text, file: lines.append(text))
    return lines


def test_a_hanging_endpoint_is_named_while_it_is_waited_for(endpoint, monkeypatch):
    told = threading.Event()
    monkeypatch.setattr(progress, "PATIENCE", 0.05)
    monkeypatch.setattr(progress, "say", lambda text: f"a to answer, at {endpoint.url}" in text and told.set())
    endpoint.script = lambda request: right(request) if told.wait(60) else "Nobody was told."
    assert set(lhc.sweep(make_study(endpoint, tasks=1, trials=1), "results/a").scores["correctness"]) == {1}


def test_each_paid_model_has_its_estimate_in_its_currency_before_its_first_request(endpoint, judge, said):
    before = []
    endpoint.script = lambda request: before.append("\n".join(said)) or right(request)
    arms = {"a": endpoint.arm(price=PRICE, max_tokens=50), "b": endpoint.arm("other")}
    study = make_study(endpoint, arms=arms, judge=judge.arm(price=PRICE))
    lhc.sweep(study, "results/a")
    lines = dict(re.findall(r"Estimate for (\w+): (.*)", before[0]))
    assert lines.keys() == {"a", "b", "judge"} and "unknown" in lines["b"] and "EUR" in lines["judge"]
    calls, sent, received, cost = (float(n.replace(",", "")) for n in re.findall(r"\d[\d,.]*\d|\d", lines["a"]))
    assert calls == 6 and cost == pytest.approx(sent / 1000 + received / 500, abs=0.01) and "EUR" in lines["a"]

    said.clear()
    run = lhc.sweep(study, "results/a")
    assert [line for line in said if "Estimate" in line] == []  # nothing is left to pay for
    judge.script = lambda request: before.append("\n".join(said)) or verdict()
    before.clear()
    lhc.rejudge(run, judge.arm("second", price=PRICE))
    assert re.search(r"12 requests.* EUR", before[0])
