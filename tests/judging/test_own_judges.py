"""The user's own function, and a model with their prompt."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

import lhc_core as lhc
from lhc_core.judging.own import scores_of
from lhc_core.study.judges import Scaled
from tests.support.errors import refused
from tests.support.studies import make_study, peg, records, right

EXACT = "def exact(task, response):\n    return task.checks.answer[0] in response\n"


def scored_by(endpoint, source, **changes):
    """A study file in a folder of its own, with scorers.py beside it."""
    endpoint.script = lambda request: right(request) if peg(request) != "100" else "No idea."
    Path("mine").mkdir(exist_ok=True)
    Path("mine/scorers.py").write_text(source)
    study = make_study(endpoint, suite="../suite", trials=1, judge={"function": "scorers:exact"}) | changes
    Path("mine/study.yaml").write_text(yaml.safe_dump(study))
    return lhc.sweep("mine/study.yaml", out="out", progress=False)


def test_a_bool_is_correctness_and_editing_the_function_withdraws_its_scores(endpoint):
    run = scored_by(endpoint, EXACT)
    assert list(run.scores["correctness"]) == list(run.scores["score"]) == [0, 1, 1]
    assert run.scores["meta_awareness"].isna().all()
    assert run.attempts["exact"].all()
    assert set(run.scores["judge"]) == {"scorers:exact"}
    scored_by(endpoint, EXACT)
    assert len(records("out", "judgements")) == 3

    with pytest.warns(lhc.LhcWarning, match="ZeroDivisionError"):
        run = scored_by(endpoint, "def exact(task, response):\n    return 0.25 / ('peg' not in response)\n")
    assert list(run.scores["status"]) == ["ok", "unscored", "unscored"]
    assert run.scores["score"][0] == 0.25
    assert run.scores["correctness"].isna().all()
    assert "scorers.py line 2" in run.scores["reason"][1]
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize(
    ("value", "scores"),
    [
        (np.True_, {"correctness": 1}),
        (np.float32(0.5), {"score": 0.5}),
        ({"correct": False, "score": 3, "reason": "Why."}, {"correctness": 0, "score": 3, "reason": "Why."}),
        *((bad, None) for bad in (None, "yes", float("nan"), [1], {"f1": 1}, {"correctness": 2}, 6)),
    ],
)
def test_what_a_function_may_return(value, scores):
    if scores:
        assert scores_of(value, Scaled(scale=[0, 5])) == {"reason": None, **scores}
    else:
        with pytest.raises(ValueError, match="it"):
            scores_of(value, Scaled(scale=[0, 5]))


@pytest.mark.parametrize("source", ["def other(task, response): ...", "def exact(response): ...", "exact = 1", "1 +"])
def test_a_function_that_cannot_be_called_is_refused_before_any_request(endpoint, source):
    with refused("judge.function"):
        scored_by(endpoint, source)
    assert not endpoint.requests


def test_an_edited_function_replaces_its_scores(endpoint):
    scored_by(endpoint, EXACT)
    Path("scorers.py").write_text("def exact(task, response):\n    return False\n")
    with pytest.warns(lhc.LhcWarning, match="no longer count"):
        lhc.rejudge("out", {"function": "scorers:exact"})
    assert set(lhc.load("out").scores["correctness"]) == {0}


def test_rejudge_takes_the_function_itself(endpoint):
    run = scored_by(endpoint, EXACT)

    async def length(task, response):
        return len(response)

    assert list(lhc.rejudge(run, length).scores["score"]) == [len(text) for text in run.scores["response"]]
    assert list(lhc.load("out").scores["score"]) == [0, 1, 1]


def test_a_model_judge_with_the_users_prompt_and_scale(endpoint, judge):
    def grade(request):
        prompt = request["messages"][0]["content"]
        assert prompt.startswith('Rate it like {"this": 1}')
        return json.dumps({"score": 1 if "No idea" in prompt else 9 if "102" in prompt else "4"})

    judge.script = grade
    own = judge.arm("grader", prompt='Rate it like {"this": 1}: {question} {response}', scale=[1, 5])
    with pytest.warns(lhc.LhcWarning, match="not between 1 and 5"):
        run = scored_by(endpoint, "", judge=own | {"threshold": 4})
    assert run.scores[["score", "correctness"]].fillna(-1).to_numpy().tolist() == [[1, 0], [4, 1], [-1, -1]]
    assert not run.attempts["exact"].any()
    assert 1 <= lhc.leaderboard(run)["low"][0] < lhc.leaderboard(run)["high"][0] <= 5

    judge.script = lambda request: '{"score": 1}'
    worst = lhc.rejudge(run, own)  # the bottom of this scale, which is no "correct"
    assert set(worst.scores["score"]) == {1}
    assert worst.attempts["correctness"].isna().all()
    assert set(lhc.rejudge(run, judge.arm("grader", prompt="Is it right?")).scores["correctness"]) == {1}
    with refused("judge.prompt"):
        lhc.rejudge(run, judge.arm("grader", prompt="Is {reponse} right?"))
