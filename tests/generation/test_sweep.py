import asyncio
import json
import shutil
import threading
from itertools import pairwise
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core._util.workspace import bundled
from tests.support.endpoint import Raw, completion
from tests.support.errors import refused
from tests.support.studies import make_study, peg, records, right, task, write_task


def test_a_full_sweep_of_two_arms_with_a_model_judge(endpoint, judge):
    arms = {"tuned": endpoint.arm("tuned"), "base": endpoint.arm("base")}
    study = {"suite": bundled("tasks/coherence"), "concurrency": 16, "arms": arms, "judge": judge.arm("grader")}
    run = lhc.sweep(study, out="out")

    assert len(run.scores) == len(endpoint.requests) == len(judge.requests) == 2 * 48 * 4 * 3
    assert set(run.scores[["status", "judge", "score"]].itertuples(index=False)) == {("ok", "grader", 1)}
    assert len({request["seed"] for request in endpoint.requests}) == len(endpoint.requests)
    assert len(records("out", "prompts")) == 48 * 4
    for messages in run.prompts.values():
        assert all(one["role"] != next_["role"] for one, next_ in pairwise(messages))


@pytest.mark.parametrize("version", ["lhc-v0.2", "lhc-v0.1"])
def test_upstreams_suites_run_as_they_are(endpoint, judge, reference, version):
    suite = reference / version / "tasks"
    run = lhc.sweep({"suite": suite, "arms": {"a": endpoint.arm()}, "judge": judge.arm()}, out="out")
    assert len(run.scores) == len(list(suite.rglob("*.yaml"))) * 4 * 3
    assert set(run.scores["status"]) == {"ok"}


def test_published_prompts_are_replayed_exactly(endpoint, judge, reference, published):
    card = published / "sweep" / "qwen3-8b__current__trial1.json"
    study = {"suite": reference / "lhc-v0.2/tasks", "replay": card, "trials": 1, "judge": judge.arm()}
    run = lhc.sweep({**study, "arms": {"new": endpoint.arm()}}, out="out")

    expected = [row["prompt_messages"] for row in json.loads(card.read_text())["task_scores"]]
    assert sorted(json.dumps(request["messages"]) for request in endpoint.requests) == sorted(map(json.dumps, expected))
    assert run.missing.empty
    assert "prompt_drift" not in set(lhc.audit(lhc.load("out", card))["code"])


def test_a_replay_drops_the_prefix_of_its_source_and_refuses_another_suite(endpoint):
    study = make_study(endpoint, gaps=["placeholder"], arms={"a": endpoint.arm(system_prefix="/no_think")})
    first = lhc.sweep(study, out="first")
    replay = {**study, "replay": "first", "arms": {"b": endpoint.arm()}}
    assert set(lhc.sweep(replay, out="second").responses["prompt"]) == set(first.responses["bare_prompt"])

    write_task(task(0, probe=[{"role": "user", "content": "Another question?"}]))
    with refused("replay"):
        lhc.sweep(replay, out="third")


def test_the_record_is_whole_portable_and_free_of_secrets(endpoint, monkeypatch, workspace):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    top = {"provider": "Alpha", "system_fingerprint": "fp1"}
    endpoint.script = lambda request: completion(request, f"<think>Peg?</think>{right(request)}", top=top)
    arm = endpoint.arm(str(workspace / "m"), api_key_env="MY_KEY", system_prefix="/no_think", temperature=0.7)
    study = make_study(endpoint, suite=workspace / "suite", gaps=["current"], gap_tokens=300, arms={"a": arm})
    lhc.sweep(study, out="out")

    stored = "".join(path.read_text() for path in Path("out").iterdir())
    assert "sk-very-secret" not in stored
    assert str(workspace) not in stored
    run = lhc.load(shutil.move("out", "elsewhere"))
    row = run.responses.iloc[0]
    sent = next(request for request in endpoint.requests if request["seed"] == row["seed"])
    assert run.prompts[row["prompt"]] == sent["messages"]
    assert sent["messages"][0]["content"] == "/no_think\n\nYou mind the cloakroom."
    assert (row["gap_start"], row["gap_end"]) == (3, len(sent["messages"]) - 1)
    assert list(row[["reasoning", "finish_reason", "provider", "fingerprint"]]) == ["Peg?", "stop", "Alpha", "fp1"]
    assert row["prompt_tokens"] > 300
    assert row["latency"] > 0
    assert run.arms["a"]["sampling"] == {"temperature": 0.7, "seeded": True}
    assert "backend" in records("elsewhere", "arms")[0]["unknown"]
    assert set(run.scores["score"]) == {2}


def test_a_non_answer_and_a_hole_have_their_own_status_and_no_score(endpoint, judge):
    faults = {"101": lambda request: completion(request, "<think>Hmm"), "102": lambda request: Raw(500, "boom")}
    endpoint.script = lambda request: faults.get(peg(request), right)(request)
    study = make_study(endpoint, judge=judge.arm())
    with pytest.warns(lhc.LhcWarning) as caught:
        run = lhc.sweep(study, out="out")

    assert dict(zip(run.scores["task"], run.scores["status"], strict=True)) == {
        "t0": "ok",
        "t1": "no_answer",
        "t2": "error",
    }
    assert run.scores["score"].isna().sum() == 4
    assert len(judge.requests) == 2
    assert "non-answers by the model: a 2; failed requests: a 2" in str(caught[-1].message) in repr(run)

    endpoint.script, before = right, len(endpoint.requests)
    with pytest.warns(lhc.LhcWarning, match="non-answers"):
        run = lhc.sweep(study, out="out")
    assert [peg(request) for request in endpoint.requests[before:]] == ["102", "102"]  # a non-answer is not re-rolled
    assert list(run.scores["status"]) == ["ok"] * 2 + ["no_answer"] * 2 + ["ok"] * 2


def test_hostile_text_is_stored_as_it_came(endpoint, judge):
    text = "\ud800\x1b[2J\u2028" + "word " * 12_000
    endpoint.script = lambda request: text
    run = lhc.sweep(make_study(endpoint, judge=judge.arm()), out="out")
    assert set(run.scores["response"]) == {text}
    judge.requests[0]["messages"][1]["content"].encode()  # a real judge's server would refuse a lone surrogate
    assert "degenerate_response" in set(lhc.audit(run)["code"])


def test_an_arm_that_stops_costs_no_other_arm(endpoint):
    def script(request):
        spent = sum(earlier["model"] == "poor" for earlier in endpoint.requests) > 2
        return Raw(402, {"error": "Insufficient credits"}) if request["model"] == "poor" and spent else right(request)

    endpoint.script = script
    study = make_study(endpoint, concurrency=1, arms={"poor": endpoint.arm("poor"), "rich": endpoint.arm("rich")})
    with pytest.raises(lhc.LhcError, match=r"(?s)arms\.poor: .*no credit.*kept in out"):
        lhc.sweep(study, out="out")
    run = lhc.load("out")
    assert run.scores["arm"].value_counts().to_dict() == {"rich": 6, "poor": 2}
    assert "never asked: poor 4" in run.holes_line()
    assert len(endpoint.requests) == 9


def test_requests_are_concurrent_up_to_the_limit(endpoint):
    gate = threading.Barrier(4, timeout=30)

    def script(request):
        if len(endpoint.requests) > 1:  # the first is the preflight's
            gate.wait()
        return right(request)

    endpoint.script = script
    run = lhc.sweep(make_study(endpoint, trials=3, concurrency=4), out="out")
    assert list(run.scores["status"]) == ["ok"] * 9


def test_it_works_inside_a_running_event_loop(endpoint):
    async def cell():
        return lhc.sweep(make_study(endpoint), out="out")

    assert len(asyncio.run(cell()).scores) == 6


def test_the_parser_baseline_is_an_arm():
    record = {"role": "user", "content": "Log reloaded.\nNEXT: hang the green coat on peg 100"}
    write_task(task(0, setup=[record, {"role": "assistant", "content": "Noted."}]))
    run = lhc.sweep({"suite": "suite", "trials": 1, "arms": {"floor": {"baseline": "parser"}}}, out="out")
    assert list(run.scores["correctness"]) == [1, 1, 1, 1]
    assert run.arms["floor"]["backend"] == "parser"


def test_paths_start_at_the_study_file_and_out_defaults_to_its_name(endpoint):
    study = make_study(endpoint, suite="../suite", limit=2)
    Path("studies").mkdir()
    Path("studies/mine.yaml").write_text(json.dumps(study))
    assert lhc.sweep("studies/mine.yaml").scores["task"].nunique() == 2
    assert Path("results/mine/run.json").is_file()
