"""A study whose `gap_tokens` is a list, and one with its own filler."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.tasks.gaps import nested_gaps
from tests.support.endpoint import completion
from tests.support.errors import refused
from tests.support.studies import make_study, peg, right

LENGTHS = [0, 250, 1000, 4000]


def size(messages):
    return sum(len(message["content"]) for message in messages) / 4


def gap_of(run, row):
    return run.prompts[row.prompt][row.gap_start : row.gap_end]


@pytest.mark.parametrize("mode", ["current", "neutral"])
def test_a_shorter_gap_starts_a_longer_one_whatever_else_is_asked_for(mode):
    for task in map(str, range(8)):
        gaps = nested_gaps(mode, task, [250, 1000, 3000, 3010, 16000])
        assert all(long[: len(short)] == short for short, long in pairwise(gaps.values()))
        assert nested_gaps(mode, task, [3000]) == {3000: gaps[3000]}
        for tokens, gap in gaps.items():
            assert size(gap) == pytest.approx(tokens, rel=0.05)
            assert [message["role"] for message in gap] == ["user", "assistant"] * (len(gap) // 2)


def test_each_length_is_a_condition_and_never_a_trial(endpoint):
    endpoint.script = lambda r: right(r) if r["model"] == "a" or size(r["messages"]) < 2000 else "No idea."
    arms = {name: endpoint.arm(name) for name in "ab"}
    study = make_study(endpoint, tasks=8, gaps=["current", "neutral"], gap_tokens=LENGTHS, trials=1, arms=arms)
    assert lhc.dry_run(study)["calls"].iloc[-1] == 2 * 8 * 7  # no gap is asked once, not once for each mode
    run = lhc.sweep(study, out="out")

    assert len(endpoint.requests) == 2 * 8 * 7
    assert set(run.scores["trial"]) == {1}
    assert set(run.scores["gap_tokens"]) == set(LENGTHS)
    for row in run.responses.itertuples():
        assert size(gap_of(run, row)) == pytest.approx(row.gap_tokens, rel=0.05)
    assert not {"prompt_drift", "pseudo_replication", "context_truncated"} & set(lhc.audit(run)["code"])
    assert lhc.compare(run, "a", "b", gap="current@1000", metric="correctness").delta == 0
    assert lhc.compare(run, "a", "b", gap="current@4000", metric="correctness").delta == 1
    pooled = lhc.compare(run, "a", "b", gap="current", metric="correctness")
    assert (pooled.n, pooled.delta) == (8, pytest.approx(1 / 3))
    assert lhc.sweep_summary(run).comparison.delta == pooled.delta
    table = lhc.flips(run, "a", "b", gap="current")
    assert set(table.loc[table["delta"] != 0, "gap"]) == {"current@4000"}

    curve = lhc.decay(run).table
    lhc.export_scorecards(run, "cards")
    assert lhc.decay(lhc.load("cards")).table.equals(curve)
    own = run.attempts.query("gap_mode != 'neutral'")[["arm", "task", "gap_tokens", "correctness"]]
    own.rename(columns={"correctness": "correct"}).to_csv("own.csv", index=False)
    assert lhc.decay(lhc.load("own.csv")).table.equals(curve)


def test_lengths_can_be_added_and_only_they_are_asked(endpoint):
    study = make_study(endpoint, gaps=["current"], gap_tokens=[0, 1000], trials=1)
    lhc.sweep(study, out="out")
    more = {**study, "gap_tokens": [0, 500, 1000, 2000]}
    assert lhc.dry_run(more, out="out")["calls"].iloc[-1] == 6
    run = lhc.sweep(more, out="out")
    assert len(endpoint.requests) == len(run.responses) == 12
    assert list(run.responses["gap_tokens"][:4]) == [0, 500, 1000, 2000]
    with refused("gap_tokens"):
        lhc.sweep({**study, "gap_tokens": 1000}, out="out")

    replay = {"suite": "suite", "replay": "out", "trials": 1, "arms": {"b": endpoint.arm()}}
    columns = ["gap", "gap_tokens", "prompt"]
    assert lhc.sweep(replay, out="again").responses[columns].equals(run.responses[columns])


def test_an_endpoint_has_read_a_tasks_longest_prompt_well_before_its_others(endpoint):
    lhc.sweep(make_study(endpoint, tasks=6, gaps=["current"], gap_tokens=LENGTHS, trials=1, concurrency=1), out="out")
    first = {}
    for request in endpoint.requests:
        first.setdefault(peg(request), size(request["messages"]))
    assert min(first.values()) > 3900


def test_what_a_server_found_in_its_cache_is_recorded(endpoint):
    usage = {"prompt_tokens": 90, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 64}}
    endpoint.script = lambda request: completion(request, "Yes.", top={"usage": usage})
    assert set(lhc.sweep(make_study(endpoint, trials=1), out="out").responses["cached_tokens"]) == {64}


@pytest.mark.parametrize("lengths", [[], [1000, 1000], [-1], [True], ["long"], [2_000_000], 0])
def test_bad_lengths_are_refused(endpoint, lengths):
    with pytest.raises(lhc.LhcError, match="gap_tokens"):
        lhc.dry_run(make_study(endpoint, gaps=["current"], gap_tokens=lengths))


def test_own_filler_is_cut_to_each_length(endpoint):
    def talk(n):
        roles = {"system": "Obey.", "user": f"Ticket {n}: " + "lorem " * 40, "assistant": f"Closed {n}."}
        return json.dumps({"messages": [{"role": role, "content": text} for role, text in roles.items()]})

    Path("chat.jsonl").write_text("\r\n".join(map(talk, range(40))) + "\r\n\r\n", encoding="utf-16")
    study = make_study(endpoint, filler="chat.jsonl", gap_tokens=[0, 100, 1000], trials=1)
    del study["gaps"]
    run = lhc.sweep(study, out="out")
    gaps = {(row.task, row.gap): gap_of(run, row) for row in run.responses.itertuples()}
    short, long = gaps["t0", "filler@100"], gaps["t0", "filler@1000"]
    assert (size(short), size(long)) == pytest.approx((100, 1000), abs=3)
    assert long[: len(short) - 2] == short[:-2]
    assert long != gaps["t1", "filler@1000"]
    assert [message["role"] for message in long] == ["user", "assistant"] * (len(long) // 2)

    Path("chat.jsonl").write_text("\n".join(map(talk, range(40, 80))))
    with refused("filler"):
        lhc.sweep(study, out="out")
    Path("chat.jsonl").write_text(talk(1) + '\n{"text": "hello"}')
    with refused("line 2"):
        lhc.dry_run(study)
    Path("notes.txt").write_text("One paragraph.\n\nAnother.")
    with pytest.warns(lhc.LhcWarning, match="repeats"):
        lhc.dry_run({**study, "filler": "notes.txt"})
