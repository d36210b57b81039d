import json
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.store.jsonl import RunLocked, writing
from tests.support.endpoint import Raw, completion
from tests.support.errors import refused
from tests.support.studies import make_study, peg, records, right, task, write_task


def start(study, before=""):
    Path("study.yaml").write_text(json.dumps(study))
    code = f"{before}\nimport lhc_core as lhc; lhc.sweep('study.yaml', out='out')"
    return subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_and_repeats_only_what_was_in_flight(endpoint, judge, sign):
    rng = random.Random(int(sign))
    reached, kill_at = threading.Event(), 0

    def script(request):
        if len(endpoint.requests) >= kill_at:
            reached.set()
        time.sleep(0.03)
        return right(request)

    endpoint.script = script
    study = make_study(endpoint, tasks=20, trials=10, concurrency=4, judge=judge.arm())
    for _ in range(2):
        kill_at = len(endpoint.requests) + rng.randint(2, 30)
        reached.clear()
        process = start(study, "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)")
        assert reached.wait(120)
        time.sleep(rng.random() / 30)
        process.send_signal(sign)
        process.communicate(timeout=60)
        assert process.returncode != 0
    kept = set(lhc.load("out").scores["id"])
    assert 0 < len(kept) < 200

    endpoint.script = right
    run = lhc.sweep(study, out="out")
    assert list(run.scores["status"]) == ["ok"] * 200
    assert kept <= set(run.scores["id"])
    assert len(records("out", "responses")) == len(records("out", "judgements")) == 200
    assert len(endpoint.requests) <= 200 + 2 * 4
    assert len(judge.requests) <= 200 + 2 * 4


def test_a_full_disk_is_a_clear_error_and_loses_nothing(endpoint):
    endpoint.script = right
    study = make_study(endpoint, tasks=3, trials=20)
    process = start(study, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))")
    assert "responses.jsonl: cannot be written" in process.communicate(timeout=120)[1]
    kept = set(lhc.load("out").scores["id"])
    run = lhc.sweep(study, out="out")
    assert kept
    assert kept < set(run.scores["id"])
    assert list(run.scores["status"]) == ["ok"] * 60


def test_a_torn_last_line_is_set_aside_and_asked_again(endpoint):
    study = make_study(endpoint)
    lhc.sweep(study, out="out")
    path = Path("out/responses.jsonl")
    path.write_bytes(path.read_bytes()[:-40])
    assert len(lhc.load("out").scores) == 5
    assert list(lhc.sweep(study, out="out").scores["status"]) == ["ok"] * 6
    assert len(endpoint.requests) == 7
    assert Path("out/responses.torn").read_text().startswith('{"id":')


def test_damage_in_the_middle_names_the_line(endpoint):
    lhc.sweep(make_study(endpoint), out="out")
    path = Path("out/responses.jsonl")
    path.write_text(path.read_text().replace("\n", "\n<<<<<<< HEAD\n", 1))
    with refused("line 2"):
        lhc.load("out")


def test_a_record_of_the_wrong_shape_is_a_clear_error(endpoint):
    study = make_study(endpoint)
    lhc.sweep(study, out="out")
    with writing("out", kind="sweep") as writer:
        writer.append("responses", {"note": "mine"})
    for call in (lhc.sweep, lhc.dry_run):
        with pytest.raises(lhc.LhcError, match="a record that the workbench did not write"):
            call(study, out="out")


def test_a_second_writer_and_a_foreign_folder_are_refused(endpoint):
    study = make_study(endpoint)
    with writing("out", kind="sweep"), refused(None, RunLocked):
        lhc.sweep(study, out="out")
    with refused("out"):
        lhc.sweep(study, out="suite")
    assert not endpoint.requests


def test_a_newer_format_is_refused(endpoint):
    lhc.sweep(make_study(endpoint), out="out")
    header = Path("out/run.json")
    header.write_text(header.read_text().replace('"format_version": 1', '"format_version": 99'))
    with refused("format_version"):
        lhc.load("out")


def test_a_grown_study_reuses_what_is_stored(endpoint):
    first = lhc.sweep(make_study(endpoint), out="out")
    arms = {"a": endpoint.arm(timeout=99), "b": endpoint.arm("other")}
    grown = lhc.sweep(make_study(endpoint, tasks=4, trials=3, gaps=["none", "placeholder"], arms=arms), out="out")
    assert len(grown.scores) == len(endpoint.requests) == 2 * 4 * 2 * 3
    assert set(first.scores["id"]) < set(grown.scores["id"])


def test_a_finished_run_needs_no_key_and_no_server(endpoint, judge, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    study = make_study(endpoint, arms={"a": endpoint.arm(api_key_env="MY_KEY")}, judge=judge.arm(api_key_env="MY_KEY"))
    first = lhc.sweep(study, out="out")
    monkeypatch.delenv("MY_KEY")
    assert lhc.sweep(study, out="out").scores.equals(first.scores)
    assert len(endpoint.requests) == len(judge.requests) == 6


@pytest.mark.parametrize(
    ("arm", "study", "field"),
    [
        ({"model": "other"}, {}, r"arms\.a\.model: .*'scripted' and is now 'other'"),
        ({"temperature": 0.2}, {}, r"arms\.a\.temperature: .*was not set and is now 0\.2"),
        ({"system_prefix": "/no_think"}, {}, r"arms\.a\.system_prefix"),
        ({"extra_body": {"adapters": "v2"}}, {}, r"arms\.a\.extra_body"),
        ({}, {"gap_tokens": 400}, "gap_tokens: .*was 300 and is now 400"),
        ({}, {"seed": 5}, "seed: .*was 0 and is now 5"),
    ],
)
def test_a_changed_arm_or_study_is_refused_with_the_field(endpoint, arm, study, field):
    first = make_study(endpoint, gaps=["current"], gap_tokens=300)
    lhc.sweep(first, out="out")
    before = {path: path.read_bytes() for path in Path("out").glob("*.json*")}
    with pytest.raises(lhc.LhcError, match=field):
        lhc.sweep({**first, "trials": 3, "arms": {"a": endpoint.arm(**arm)}, **study}, out="out")
    assert {path: path.read_bytes() for path in Path("out").glob("*.json*")} == before


def test_another_model_behind_the_same_address_is_refused(endpoint):
    study = make_study(endpoint)
    lhc.sweep(study, out="out")
    endpoint.script = lambda request: completion(request, "Hello.", top={"model": "swapped"})
    with pytest.raises(lhc.LhcError, match="now says that it is 'swapped'"):
        lhc.sweep({**study, "trials": 3}, out="out")
    assert len(records("out", "responses")) == 6


def test_an_edited_probe_is_refused_but_edited_checks_are_applied(endpoint):
    endpoint.script = right
    study = make_study(endpoint, tasks=1)
    assert set(lhc.sweep(study, out="out").scores["correctness"]) == {1}
    write_task(task(0, checks={"answer": "999"}))
    assert set(lhc.sweep(study, out="out").scores["correctness"]) == {0}
    assert (len(endpoint.requests), len(records("out", "judgements"))) == (2, 6)  # given, withdrawn, given anew

    write_task(task(0, probe=[{"role": "user", "content": "Where is the hat?"}]))
    with pytest.raises(lhc.LhcError, match="task t0 was edited"):
        lhc.sweep(study, out="out")


@pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")
def test_a_request_that_always_fails_does_not_block_the_next_call(endpoint):
    endpoint.script = lambda request: Raw(400, {"error": "blocked"}) if peg(request) == "101" else right(request)
    study = make_study(endpoint)
    lhc.sweep(study, out="out")
    run = lhc.sweep({**study, "arms": {"a": endpoint.arm(), "b": endpoint.arm("other")}}, out="out")
    assert run.scores["status"].value_counts().to_dict() == {"ok": 8, "error": 4}

    endpoint.script = lambda request: completion(request, "Hello.", top={"model": "swapped"})
    with pytest.raises(lhc.LhcError, match="now says that it is 'swapped'"):
        lhc.sweep(study, out="out")
    assert "swapped" not in Path("out/responses.jsonl").read_text()


def test_gaps_of_two_sizes_never_share_a_run(endpoint):
    study = make_study(endpoint, gaps=["current"], gap_tokens=300)
    lhc.sweep({**study, "tasks": ["t0"]}, out="out")
    with pytest.raises(lhc.LhcError, match=r"gap_tokens: .*was 300 and is now 900"):
        lhc.sweep({**study, "tasks": ["t1"], "gap_tokens": 900}, out="out")


def test_a_shrunken_study_says_that_the_run_holds_more(endpoint):
    study = make_study(endpoint)
    lhc.sweep(study, out="out")
    with pytest.warns(lhc.LhcWarning, match="4 responses that the study no longer asks for"):
        assert len(lhc.sweep({**study, "tasks": ["t0"]}, out="out").scores) == 6


def test_an_arm_that_was_dropped_before_it_answered_is_not_in_the_run(endpoint):
    study = make_study(endpoint)
    with pytest.raises(lhc.LhcError, match="NO_SUCH_KEY"):
        lhc.sweep({**study, "arms": {"hosted": endpoint.arm(api_key_env="NO_SUCH_KEY")}}, out="out")
    assert list(lhc.sweep(study, out="out").arms) == ["a"]


def test_nothing_is_written_once_the_lock_is_given_up():
    with writing("out", kind="sweep") as writer:
        pass
    with pytest.raises(lhc.LhcError, match="closed"):  # as by a request that outlasts a second Ctrl-C
        writer.append("responses", {})
