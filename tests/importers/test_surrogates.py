"""Half of an emoji, as a reply that was cut short leaves in JSON, stops nothing."""

import pandas as pd
import pytest

import lhc_core as lhc
from tests.support.endpoint import completion
from tests.support.episodes import write_lines

HALF = "\ud83d"
pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")


def swept(endpoint):
    endpoint.script = lambda request: completion(request, f"{request['model']} {HALF}", reasoning_content=HALF)
    rows = [{"id": f"{n}{HALF}", "prompt": HALF, "answer": "yes", "category": HALF, HALF: HALF} for n in range(3)]
    arms = {"a": endpoint.arm("yes"), "b": endpoint.arm("no")}
    lhc.sweep({"suite": write_lines("s.jsonl", rows), "gaps": ["none"], "trials": 1, "arms": arms}, "out")
    return lhc.load("out")


def records(outcome):
    odd = dict.fromkeys(("gap", "category", "cluster", "judge", "response", HALF), HALF)
    return [{"arm": arm, "task": f"{n}{HALF}", outcome: arm == "a", **odd} for arm in "ab" for n in range(3)]


SOURCES = {
    "sweep": swept,
    "log": lambda _: lhc.load(write_lines("log.jsonl", records("success"))),
    "frame": lambda _: lhc.load(pd.DataFrame(records("correctness"), dtype=object, columns=COLUMNS)),
}
COLUMNS = ["arm", "task", "correctness", "gap", "category", "response"]


@pytest.mark.parametrize("source", SOURCES)
def test_a_lone_surrogate_can_be_loaded_compared_and_shown(source, endpoint):
    run = SOURCES[source](endpoint)
    comparison = lhc.compare(run, "a", "b", metric="correctness")
    assert comparison.delta == 1
    for shown in (run, run.attempts, comparison, lhc.flip_report(run, "a", "b")):
        shown._repr_html_().encode()
        repr(shown).encode()
