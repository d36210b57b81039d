import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.importers import files
from lhc_core.store.episodes import step_numbers
from lhc_core.store.jsonl import writing
from tests.support.episodes import call, episode, load, say, trials, write_lines

THREE = [episode(call("look"), say("Done."), task=f"t{n}", success=n > 0, domain="café") for n in range(3)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in THREE)


def column(episodes, name):
    return [None if pd.isna(value) else value for value in episodes.outcomes[name]]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("log.jsonl", LINES.encode()),
        ("log.jsonl.gz", gzip.compress(LINES.encode())),
        ("no-suffix", gzip.compress(LINES.encode())),
        ("lines.json", LINES.encode()),
        ("windows.jsonl", ("\n" + LINES + "\n").replace("\n", "\r\n").encode("utf-8-sig")),
        ("powershell.jsonl", LINES.encode("utf-16")),
        ("array.json", json.dumps(THREE).encode()),
        ("array.jsonl", json.dumps(THREE, indent=2).encode()),
        ("spread.jsonl", "\n".join(json.dumps(record, indent=2) for record in THREE).encode()),
        ("wrapped.json", json.dumps({"version": 3, "episodes": THREE}).encode()),
    ],
)
def test_the_format_is_recognised_from_the_content(name, data, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 700)  # so that records straddle blocks
    Path(name).write_bytes(data)
    episodes = lhc.load_episodes(name)
    assert list(episodes.outcomes.columns[:5]) == ["arm", "task", "trial", "success", "steps"]
    assert column(episodes, "id") == ["a/t0/1", "a/t1/1", "a/t2/1"]
    assert column(episodes, "success") == [False, True, True]
    assert (column(episodes, "steps"), column(episodes, "tool_calls")) == ([2] * 3, [1] * 3)
    assert column(episodes, "domain") == ["café"] * 3


def test_a_step_is_a_turn_with_what_came_before_it_and_its_results():
    roles = ["system", "user", "assistant", "tool", "tool", "assistant", "user", "assistant", "user"]
    assert step_numbers([{"role": role} for role in roles]) == [1, 1, 1, 1, 1, 2, 3, 3, 3]


def test_anthropic_blocks_read_as_their_openai_twin():
    uses = [{"type": "tool_use", "id": f"u{n}", "name": name, "input": {"bed": n}} for n, name in enumerate("xy")]
    results = [
        {"type": "tool_result", "tool_use_id": "u1", "content": [{"type": "text", "text": "dry"}], "is_error": True},
        {"type": "tool_result", "tool_use_id": "u0", "content": [{"type": "image", "source": {"data": "AAAA"}}]},
    ]
    messages = [
        {"role": "user", "content": "Go."},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "On it."}, *uses],
        },
        {"role": "user", "content": [*results, {"type": "text", "text": "Hurry."}]},
        {"role": "assistant", "content": "Done."},
    ]
    episodes = load([{"task": "t", "success": False, "system": "Be brief.", "messages": messages}])
    read = episodes.trajectory("agent/t/1").messages
    assert [(m["role"], m["content"]) for m in read] == [
        ("system", "Be brief."),
        ("user", "Go."),
        ("assistant", "On it."),
        ("tool", "dry"),
        ("tool", "[image]"),
        ("user", "Hurry."),
        ("assistant", "Done."),
    ]
    assert (read[2]["reasoning"], read[3]["name"], read[3]["is_error"]) == ("Hm.", "y", True)
    assert read[2]["tool_calls"][1]["function"] == {"name": "y", "arguments": '{"bed": 1}'}
    assert episodes.calls["agent/t/1"] == [(1, "x", 0), (1, "y", 1)]


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        ('{"task": "t", "success": tru', "not valid JSON"),
        ("[" * 100_000, "nests deeper"),
        ('"text"', "not an object"),
        ({"task": "x"}, "neither an outcome nor messages"),
        ({"task": "x", "success": "maybe"}, "success is 'maybe'"),
        ({"task": ["x"], "success": True}, "task is list"),
        ({"task": "x", "success": True, "trial": 1.5}, "not a whole number"),
        ({"task": "x", "success": True, "minutes": -1}, "minutes is -1"),
        ({"task": "x", "success": True, "messages": [{"role": "narrator"}]}, "message 1 has the role 'narrator'"),
        ({"task": "x", "success": True, "messages": [{"role": "assistant", "tool_calls": [{}]}]}, "without a name"),
        ({"task": "x", "success": True, "subtasks": [{"name": "s"}]}, "whether it is done"),
        (episode(say("Hi."), disturbances=[{"kind": "x"}]), "has no step"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_record_is_named_by_its_line_and_costs_only_itself(bad, problem):
    write_lines("log.jsonl", [THREE[0], "", bad, *THREE[1:]])
    with pytest.warns(lhc.LhcWarning, match="1 could not be read.*log.jsonl: line 3"):
        episodes = lhc.load_episodes("log.jsonl")
    assert len(episodes) == 3
    assert problem in episodes.problems.loc[0, "problem"]
    with pytest.raises(lhc.LhcError, match=r"log\.jsonl: line 3"):
        lhc.load_episodes("log.jsonl", strict=True)


def test_a_bad_first_line_and_bad_bytes_cost_only_themselves():
    Path("log.jsonl").write_bytes(b'starting up\n{"task": "\xe9", "success": true}\n' + LINES.encode())
    episodes = load("log.jsonl")
    assert (len(episodes), list(episodes.problems["where"])) == (3, ["line 1", "line 2"])


def test_a_bad_item_of_an_array_is_named_by_its_line():
    Path("log.json").write_text("[\n" + ",\n".join(map(json.dumps, [THREE[0], 7, THREE[1]])) + "\n]")
    assert list(load("log.json").problems["where"]) == ["line 3, record 2"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("cut.json", json.dumps(THREE, indent=1)[:-2].encode(), "cut short"),
        ("cut.jsonl.gz", gzip.compress(LINES.encode(), mtime=0)[:-20], "damaged or cut short"),
        ("empty.jsonl", b"", "holds no episode"),
        ("empty.csv", b"", "is empty"),
        ("other.json", b'{"name": "x"}', r"holds no episode \(its fields: name\).*columns="),
        ("other.csv", b"a,b\n1,2\n", "nor a table with a column that we know"),
        ("mostly-bad.jsonl", b'{"success": true}\n{\n{\n', "2 of 3 records cannot be read"),
        ("newer.jsonl", b'{"success": true, "format_version": 2}', "line 1: has format_version 2"),
        ("card.json", b'{"task_scores": []}', "holds no results"),
        ("book.xlsx", b"PK\x03\x04", "cannot be read as a workbook"),
        ("book.ods", b"PK\x03\x04", "Save it as CSV"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_used_says_why(name, data, message):
    Path(name).write_bytes(data)
    with pytest.raises(lhc.LhcError, match=f"{name}.*{message}"):
        lhc.load_episodes(name)


def test_an_infrastructure_error_is_neither_a_failure_nor_dropped():
    records = [
        *trials("t", "10e"),
        {"arm": "a", "task": "t", "trial": 4, "success": False, "status": "error"},
        {"arm": "a", "task": "t", "trial": 5, "error": {"message": "out of memory"}},
        {"arm": "a", "task": "t", "trial": 6, "success": None},
    ]
    with pytest.warns(lhc.LhcWarning, match="3 died of an infrastructure error.*1 have no outcome"):
        episodes = lhc.load_episodes(records)
    assert column(episodes, "status") == ["ok", "ok", "error", "error", "error", "unscored"]
    assert lhc.pass_hat_k(episodes).loc[0, "estimate"] == 0.5


def test_the_many_names_of_an_infrastructure_error():
    names = ["api_error", "Infrastructure error", "infra-error", "exception", "rate_limited", "tool_error", "timeout"]
    episodes = load([{"success": False, "status": name} for name in names])
    assert column(episodes, "status") == ["error"] * 5 + ["ok"] * 2


def test_an_outcome_word_that_recurs_is_refused_and_not_skipped():
    with pytest.raises(lhc.LhcError, match=r"record 7: success is 'timeout'.*3 records have such an outcome"):
        load([{"outcome": word} for word in ["pass"] * 6 + ["timeout"] * 3])


def test_one_id_at_several_levels_is_one_base_task():
    episodes = load([{"task": "t", "level": level, "success": True} for level in (0, 1)])
    assert (column(episodes, "task"), column(episodes, "base_task")) == (["t (level 0)", "t (level 1)"], ["t", "t"])


def test_tau_bench_marks_an_exception_with_a_reward_of_zero():
    died = {"task_id": 0, "trial": 1, "reward": 0.0, "info": {"error": "rate limit", "traceback": "..."}, "traj": []}
    lived = {**died, "trial": 0, "reward": 1.0, "info": {"task": {"actions": [{}, {}]}}, "traj": say("Hello.")}
    Path("model-retail.json").write_text(json.dumps([lived, died]))
    episodes = load("model-retail.json")
    assert column(episodes, "id") == ["model-retail/0/0", "model-retail/0/1"]
    assert (column(episodes, "status"), column(episodes, "gold_actions")) == (["ok", "error"], [2, None])


def test_scores_need_a_threshold_since_skipping_them_would_bias_the_rate():
    records = [{"task": n, "score": score} for n, score in enumerate([1, 0, 1, 0, 0.7, 2])]
    with pytest.raises(lhc.LhcError, match=r"record 5: success is 0\.7.*threshold="):
        lhc.load_episodes(records)
    assert column(load(records, threshold=0.7), "success") == [True, False, True, False, True, True]
    assert len(load([{"task": n, "score": 1} for n in range(1000)] + records[-1:]).problems) == 1


def test_a_table_as_a_spreadsheet_saves_it():
    text = "Nightly results\n\nAgent;Task ID;Passed;Human minutes;Cost\nx;007;yes;2,5;0,25\nx;7;FALSE;40;1\nx;8;;3;\n"
    Path("night.csv.gz").write_bytes(
        gzip.compress((text + "x;9;yes;1;1;spare\nx;10;perhaps;1;1\n").encode("utf-8-sig"))
    )
    episodes = load("night.csv.gz")
    assert (column(episodes, "task"), column(episodes, "success")) == (["007", "7", "8"], [True, False, None])
    assert (column(episodes, "minutes"), column(episodes, "cost")) == ([2.5, 40, 3], [0.25, 1, None])
    assert list(episodes.problems["where"]) == ["line 7", "line 8"]


def test_a_total_a_stray_word_and_a_misspelt_arm_in_a_table_are_said():
    Path("t.csv").write_text("arm;task;success;minutes\nx;1;1;2,5\nX;2;0;3,5\nx;3;1;about 4\nTotal;;;10\n")
    episodes = load("t.csv")
    assert (column(episodes, "minutes"), list(episodes.problems["where"])) == ([2.5, 3.5], ["line 4", "line 5"])
    assert episodes.cautions == ("The arms 'x' and 'X' count as two. If they are one, spell them alike.",)


def test_columns_can_be_named_and_a_misspelt_one_is_an_error():
    Path("t.csv").write_text("Ticket No,Went Well,task\n01,1,Reset a password\n01,0,Reset a password\n")
    episodes = load("t.csv", columns={"task": "Ticket No", "success": "Went Well"})
    assert column(episodes, "id") == ["t/01/1", "t/01/2"]
    nested = load([{"meta": {"ticket": 5}, "ok": True}], columns={"task": "meta.ticket", "success": "ok"})
    assert column(nested, "id") == ["agent/5/1"]
    with pytest.raises(lhc.LhcError, match=r"no record has 'Went Wel'.*Did you mean 'went_well'"):
        load("t.csv", columns={"success": "Went Wel"})
    with pytest.raises(lhc.LhcError, match="Our name comes first"):
        load("t.csv", columns={"Ticket No": "task"})


def test_a_very_long_number_keeps_its_digits():
    assert column(load([{"success": True, "span": 10**400 + 1}, {"success": True}]), "span") == [str(10**400 + 1), None]


def test_a_dataframe_with_numpy_values_and_arrays_of_messages():
    frame = pd.DataFrame(THREE).assign(task=[1.0, 2.0, np.nan], success=pd.array([True, None, False]))
    frame["messages"] = [np.array(messages) for messages in frame["messages"]]
    episodes = load(frame.set_index("arm"))
    assert column(episodes, "id") == ["a/1/1", "a/2/1", "a/-/1"]
    assert (column(episodes, "success"), column(episodes, "steps")) == ([True, None, False], [2, 2, 2])
    assert column(load(episodes.outcomes), "status") == column(episodes, "status")


def test_a_mapping_function_may_skip_a_record_or_fail_on_one():
    write_lines("log.jsonl", [{"k": 1, "v": "good"}, {"k": 2, "v": "bad"}, {"ping": 1}, {"k": 3}])
    episodes = load(
        "log.jsonl", mapping=lambda r: None if "ping" in r else {"task": r["k"], "success": r["v"] == "good"}
    )
    assert column(episodes, "success") == [True, False]
    assert episodes.problems.loc[0].tolist() == ["log.jsonl", "line 4", "made the mapping function raise KeyError: 'v'"]
    assert "left out 1 records" in episodes.notes[0]


def test_outcomes_from_a_separate_table():
    write_lines("log.jsonl", [{"trace_id": n, "messages": say("Hi.")} for n in (1, 2, 3)])
    Path("graded.csv").write_text("trace_id,ticket,resolved\n2,T1,no\n1,T1,yes\n9,T2,yes\n")
    episodes = load("log.jsonl", outcomes="graded.csv", columns={"task": "ticket"})
    assert (column(episodes, "task"), column(episodes, "success")) == (["T1", "T1", None], [True, False, None])
    assert [text[:22] for text in episodes.cautions] == ["1 episodes have no row", "1 rows of graded.csv m"]
    assert {path.name for path in episodes.sources[0].files} == {"log.jsonl", "graded.csv"}


def test_one_outcome_never_stands_for_two_episodes_but_a_length_may():
    log = [{"task": "t", "messages": say("Hi.")}] * 2
    with pytest.raises(lhc.LhcError, match="second episode to match task 't'"):
        load(log, outcomes=pd.DataFrame({"task": ["t"], "success": [True]}))
    with pytest.raises(lhc.LhcError, match="repeats task 't'"):
        load(log, outcomes=pd.DataFrame({"task": ["t", "t"], "success": [True, False]}))
    with pytest.raises(lhc.LhcError, match="no episode matches"):
        load(log, outcomes=pd.DataFrame({"task": ["u"], "success": [True]}))
    assert column(load(trials("t", "10"), outcomes=pd.DataFrame({"task": ["t"], "minutes": [9]})), "minutes") == [9, 9]


def test_the_last_record_wins_and_a_replaced_score_is_said():
    assert not load([*trials("t", "e"), *trials("t", "1")]).cautions
    episodes = load([*trials("t", "0"), *trials("t", "1")])
    assert column(episodes, "success") == [True]
    assert "1 scored episodes were replaced" in episodes.cautions[0]


def test_shards_are_one_arm_and_two_runs_are_two():
    for name, records in {"one": trials("t", "10"), "two": trials("u", "11"), "again": trials("t", "00")}.items():
        write_lines(f"{name}.jsonl", records)
    assert set(column(load("one.jsonl", "two.jsonl", "one.jsonl"), "arm")) == {"a"}
    assert set(column(load(["one.jsonl", "again.jsonl"]), "arm")) == {"a@one.jsonl", "a@again.jsonl"}
    assert column(load("one.jsonl", "again.jsonl", pool=True), "trial") == [1, 2, 3, 4]


def test_different_things_never_share_a_name():
    records = [*trials("1", "1", domain="web", scaffold="react"), *trials("1", "0", domain="db", scaffold="notes")]
    episodes = load(records)
    assert column(episodes, "id") == ["a (react)/1 (domain web)/1", "a (notes)/1 (domain db)/1"]
    assert column(episodes, "model") == ["a", "a"]


def test_a_folder_is_one_source_and_a_copy_in_it_counts_once():
    write_lines("logs/log.jsonl", THREE)
    Path("logs/log.jsonl.gz").write_bytes(gzip.compress(LINES.encode()))
    Path("logs/config.json").write_text('{"seed": 1}')
    episodes = load("logs")
    assert (len(episodes), [source.label for source in episodes.sources]) == (3, ["logs"])
    assert "config.json was passed over" in episodes.cautions[0]
    assert "count once" in episodes.cautions[1]


def test_our_own_run_says_its_retraction_first_and_what_was_never_run():
    with writing("run", kind="episodes") as writer:
        writer.append("arms", {"name": "a", "identity": {"model": "m"}})
        writer.append("sessions", {"planned": {"arms": ["a"], "tasks": ["t"], "trials": 3}})
        for record in trials("t", "1e"):
            writer.append("episodes", record)
        writer.append("retractions", {"reason": "The sandbox leaked", "scope": "run"})
    with Path("run/episodes.jsonl").open("a") as file:
        file.write('{"arm": "a", "ta')
    with pytest.warns(lhc.LhcWarning) as said:
        episodes = lhc.load_episodes("run/episodes.jsonl")
    assert str(said[0].message).startswith("RETRACTED: run: The sandbox leaked")
    assert repr(episodes).startswith("RETRACTED")
    assert (episodes.arms, len(episodes), len(episodes.problems)) == ({"a": {"model": "m"}}, 2, 0)
    assert "never run (a 1)" in episodes.cautions[0]


def test_length_by_the_steps_taken_is_warned_of():
    with pytest.warns(lhc.LhcWarning, match="which failure itself changes"):
        lhc.load_episodes(THREE, length="steps")
    with pytest.warns(lhc.LhcWarning, match="which failure itself changes"):
        lhc.load_episodes([{"task": "t", "success": True, "effort": n} for n in (3, 9)], length="effort")
    with pytest.raises(lhc.LhcError, match="no episode has 'minutes'"):
        lhc.load_episodes(THREE, length="minutes")


def test_a_copy_and_a_subset_keep_their_trajectories():
    episodes = pickle.loads(pickle.dumps(load(THREE)))
    failed = episodes.where(~episodes.outcomes["success"])
    assert (list(failed.calls), failed.trajectory("a/t0/1").messages[-1]["content"]) == (["a/t0/1"], "Done.")
    with pytest.raises(lhc.LhcError, match="is not an episode"):
        failed.trajectory("a/t1/1")
