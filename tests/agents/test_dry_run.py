"""What an agent study will spend, held against what it then does spend."""

import json
from pathlib import Path

import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.agents import workload
from tests.support.agents import OracleAgent, agent_study
from tests.support.notebooks import lhc as command
from tests.support.studies import make_study

PRICE = {"input": 1000, "output": 2000}


def test_it_counts_what_the_oracle_then_spends(endpoint, monkeypatch):
    monkeypatch.setattr(workload, "ASSUMED_THOUGHT", 0)  # the scripted agent only calls tools
    study = agent_study(endpoint, ["web", "embodied"], levels=[0, 2], trials=2, arm={"price": PRICE})
    row = lhc.dry_run(study, out="out").set_index("name").loc["a"]
    assert not endpoint.requests and not Path("out").exists()
    assert row["cost"] == pytest.approx(row["prompt_tokens"] * 1e-3 + row["completion_tokens"] * 2e-3)
    assert row["calls_at_limit"] == 8 * 70 and row["cost_at_limit"] > row["cost"]

    endpoint.script = OracleAgent()
    lhc.horizon(study, out="out", progress=False)
    sent = endpoint.requests[2:]  # the first two are the preflight
    assert row["calls"] == len(sent)
    characters = sum(len(json.dumps([request["messages"], request["tools"]])) for request in sent)
    assert row["prompt_tokens"] == pytest.approx(characters / 4, rel=0.15)
    assert lhc.dry_run(study, out="out")[["calls", "cost", "calls_at_limit"]].eq(0).all(axis=None)
    assert lhc.dry_run({**study, "trials": 3}, out="out")["calls"][0] == len(sent) / 2


def test_the_window_and_the_token_limit_bound_it(endpoint):
    def at_limit(**keys):
        arm = {"price": {"input": 1e6, "output": 0}, **keys.pop("arm", {})}
        return lhc.dry_run(agent_study(endpoint, arm=arm, **keys)).iloc[0]

    assert at_limit(arm={"context_window": 1000})["cost_at_limit"] <= 70 * 1000 < at_limit()["cost_at_limit"]
    assert at_limit(limits={"tokens": 1})["calls_at_limit"] == 1


def test_the_command_takes_it_and_an_unknown_price_is_not_free(endpoint):
    Path("study.yaml").write_text(json.dumps(agent_study(endpoint)))
    table = lhc.dry_run("study.yaml").set_index("name")
    assert pd.isna(table.loc["total", ["cost", "cost_at_limit"]]).all()
    total = command("dry-run", "study.yaml").output.splitlines()[2].split()
    assert (total[0], int(total[1]), total[4:]) == ("total", table.loc["a", "calls"], ["unknown", "70", "unknown"])


def test_a_folder_of_the_other_kind_is_refused(endpoint):
    lhc.sweep(make_study(endpoint), out="out")
    with pytest.raises(lhc.LhcError) as caught:
        lhc.dry_run(agent_study(endpoint), out="out")
    assert caught.value.file == Path("out")
