"""Fixtures for the flip explorer, its notebook and the labeller."""

import pytest

import lhc_core as lhc
from tests.support.studies import make_study, right

HOSTILE = (
    '<script>window.hacked=1</script><img src="x" onerror="window.hacked=1"> ![x](x.png) $\\href{x}{y}$ \x1b[2J \ud800'
)


@pytest.fixture
def hostile():
    return HOSTILE


@pytest.fixture
def run(endpoint):
    """Two arms on six tasks. `sharp` is always right; `blunt` is wrong on t0, with markup, and on one trial of t1."""
    asked = []

    def answer(request):
        asked.append(key := (request["model"], right(request)))
        tail = f" That is my answer, take {asked.count(key)}."
        if request["model"] == "blunt-model" and "peg 100" in right(request):
            return f"=1+1 I forget. {HOSTILE}{tail}"
        if request["model"] == "blunt-model" and "peg 101" in right(request) and asked.count(key) == 1:
            return f"I forget.{tail}"
        return right(request) + tail

    endpoint.script = answer
    arms = {name: endpoint.arm(model=f"{name}-model", system_prefix="/secretprefix") for name in ("blunt", "sharp")}
    return lhc.sweep(make_study(endpoint, tasks=6, arms=arms), out="results/run", progress=False)
