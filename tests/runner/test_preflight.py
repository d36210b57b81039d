"""What is checked, estimated and limited before money is spent."""

import json
import threading
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import lhc_core as lhc
from lhc_core.cli import main
from lhc_core.models.faults import Stopped
from tests.support.endpoint import Raw
from tests.support.errors import refused
from tests.support.studies import make_study, right

PRICE = {"input": 1000, "output": 2000}


@pytest.mark.parametrize("who", ["arms.b", "judge"])
def test_a_missing_key_stops_it_before_any_request(endpoint, who):
    keyed = endpoint.arm(api_key_env="NO_SUCH_KEY")
    changes = {"judge": keyed} if who == "judge" else {"arms": {"a": endpoint.arm(), "b": keyed}}
    with refused(f"{who}.api_key_env"):
        lhc.sweep(make_study(endpoint, **changes), out="out")
    assert not endpoint.requests


def test_a_wrong_model_stops_it_and_can_be_corrected_in_the_same_folder(endpoint):
    endpoint.script = lambda request: right(request) if request["model"] == "scripted" else Raw(404, {"error": "no"})
    with refused("arms.a.model", Stopped):
        lhc.sweep(make_study(endpoint, arms={"a": endpoint.arm("scirpted")}), out="out")
    assert len(endpoint.requests) == 1
    assert lhc.sweep(make_study(endpoint), out="out").arms["a"]["model"] == "scripted"


def test_a_judge_with_a_wrong_key_stops_it_after_one_answer(endpoint, judge):
    judge.script = lambda request: Raw(401, {"error": "bad key"})
    with refused("judge.api_key_env", Stopped):
        lhc.sweep(make_study(endpoint, judge=judge.arm()), out="out")
    assert len(endpoint.requests) == 1


def test_a_long_run_starts_while_its_judge_is_tried(endpoint, judge, monkeypatch):
    monkeypatch.setattr("lhc_core.generation.sweeping.LONG_RUN", 2)
    started, answer, verdict = threading.Event(), endpoint.script, judge.script
    endpoint.script = lambda request: (len(endpoint.requests) > 1 and started.set(), answer(request))[1]
    judge.script = lambda request: verdict(request) if started.wait(20) else Raw(401, {"error": "waited in vain"})
    run = lhc.sweep(make_study(endpoint, judge=judge.arm()), out="out")
    assert run.scores["score"].notna().all()
    assert len(judge.requests) == len(endpoint.requests) == len(run.judgements)


def test_a_long_run_halts_if_its_judge_fails_and_keeps_its_answers(endpoint, judge):
    study, verdict = make_study(endpoint, judge=judge.arm(), trials=200, concurrency=2), judge.script
    judge.script = lambda request: Raw(401, {"error": "bad key"})
    with pytest.raises(lhc.LhcError, match=r"judge\.api_key_env"):
        lhc.sweep(study, out="out")
    assert len(judge.requests) == 1 and len(lhc.load("out").responses) == len(endpoint.requests) < 100

    judge.script = verdict
    assert lhc.sweep(study, out="out").scores["score"].count() == len(endpoint.requests) == 600


def test_a_prompt_past_the_window_stops_it(endpoint):
    study = make_study(endpoint, gaps=["none", "current"], gap_tokens=2000)
    with pytest.raises(lhc.LhcError, match=r"3 of 6 prompts cannot fit the model's window of 2,100"):
        lhc.sweep({**study, "arms": {"a": endpoint.arm(context_window=2100, max_tokens=500)}}, out="out")
    assert not endpoint.requests

    refusal = Raw(400, {"error": {"message": "This model's maximum context length is 1024 tokens."}})
    endpoint.script = lambda request: refusal if len(request["messages"]) > 4 else right(request)
    with refused("arms.a"):
        lhc.sweep(study, out="out")
    assert len(endpoint.requests) == 1


def test_a_server_that_fails_everything_stops_it(endpoint):
    endpoint.script = lambda request: Raw(400, {"error": "Conversation roles must alternate"})
    with pytest.raises(lhc.LhcError, match=r"first requests failed.*merge its neighbouring turns"):
        lhc.sweep(make_study(endpoint), out="out")
    assert len(endpoint.requests) == 2


def test_the_time_is_estimated_and_progress_shown(endpoint, capsys):
    lhc.sweep(make_study(endpoint), out="out")
    shown = capsys.readouterr().err
    assert "5 requests to go: about " in shown
    assert "6/6" in shown


def test_a_dry_run_counts_what_is_left_and_spends_nothing(endpoint, judge):
    arms = {"a": endpoint.arm(price=PRICE, max_tokens=10)}
    study = make_study(endpoint, arms=arms, judge=judge.arm())
    table = lhc.dry_run(study, out="out").set_index("name")
    assert not endpoint.requests
    assert not Path("out").exists()
    assert list(table["calls"]) == [6, 6, 12]
    assert pd.isna(table.loc["total", "cost"])  # the judge has no price, and unknown is not free

    sent = lhc.sweep(study, out="out").responses["prompt_chars"].sum() // 4
    assert table.loc["a", "cost"] == pytest.approx(sent * 1e-3 + 60 * 2e-3)
    Path("study.yaml").write_text(json.dumps({**study, "trials": 3}))
    lines = CliRunner().invoke(main, ["dry-run", "study.yaml", "--out", "out"]).output.splitlines()
    assert [line.split()[1] for line in lines[1:4]] == ["3", "3", "6"]
    assert lines[3].endswith("unknown")


def test_a_budget_stops_a_run_that_can_resume(endpoint):
    study = make_study(endpoint, trials=10, concurrency=1, arms={"a": endpoint.arm(price=PRICE)})
    for _ in range(2):  # the second call must not spend the same budget again
        with pytest.warns(lhc.LhcWarning) as caught:
            run = lhc.sweep({**study, "budget": 0.2}, out="out")
        assert "budget.cost of 0.2 is reached" in str(caught[0].message)
        each = (run.responses["prompt_tokens"] * 1e-3 + run.responses["completion_tokens"] * 2e-3).max()
        assert 0.2 <= len(endpoint.requests) * each < 0.2 + 2 * each
    assert len(lhc.sweep({**study, "budget": {"calls": 100}}, out="out").scores) == len(endpoint.requests) == 30


def test_a_cost_budget_needs_prices(endpoint):
    with refused("arms.a.price"):
        lhc.sweep(make_study(endpoint, budget=5), out="out")


@pytest.mark.parametrize("fault", ["key", "judge's key", "price", "window", "arm", "folder", "file", "adapter"])
def test_a_dry_run_refuses_what_the_sweep_refuses(endpoint, fault):
    study = make_study(endpoint, tasks=1, trials=1)
    if fault == "arm":
        lhc.sweep(study, out="out")
    elif fault == "folder":
        Path("out/notes").mkdir(parents=True)
    elif fault == "file":
        Path("out").touch()
    study |= {
        "key": {"arms": {"a": endpoint.arm(api_key_env="LHC_NO_SUCH_KEY")}},
        "judge's key": {"judge": endpoint.arm(api_key_env="LHC_NO_SUCH_KEY")},
        "price": {"budget": {"cost": 1}},
        "window": {"arms": {"a": endpoint.arm(context_window=600, max_tokens=590)}},
        "arm": {"arms": {"a": endpoint.arm(temperature=0.3)}},
        "adapter": {"arms": {"a": {"model": "./suite", "serve": "transformers", "adapter": "absent"}}},
    }.get(fault, {})
    errors, before, sent = [], sorted(Path().rglob("*")), len(endpoint.requests)
    for call in (lhc.dry_run, lhc.sweep):
        assert sorted(Path().rglob("*")) == before
        with pytest.raises(lhc.LhcError) as caught:
            call(study, out="out")
        errors.append(str(caught.value))
    assert (errors[0], len(endpoint.requests)) == (errors[1], sent)
