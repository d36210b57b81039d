"""Both loaders read every format, and read it alike."""

import gzip
import lzma
from pathlib import Path

import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.importers import files, formats
from lhc_core.importers.responses import load_responses
from lhc_core.store.episodes import Episodes
from lhc_core.store.jsonl import writing
from lhc_core.store.run import Run
from tests.support.episodes import trials, write_lines
from tests.support.scored import RECORDED, write_card

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")
LOADERS = pytest.mark.parametrize("load", [lhc.load, lhc.load_episodes])
SHARED = ["arm", "task", "cluster", "gap", "trial", "status", "correctness", "score"]


def table(text, name="t.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
    return name


def column(data, name):
    return [None if pd.isna(value) else value for value in data.attempts[name]]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("variant,item,accuracy / a,007,1 / b,7,0", "task", ["007", "7"]),
        ("system,doc_id,acc / a,1,1 / b,1,0", "arm", ["a", "b"]),
        ("agent,model,instance_id,resolved / a,m,x,yes / b,m,x,n", "score", [1, 0]),
        ("arm,task,trial,score / a,x,0,1 / a,x,1,0", "trial", [1, 2]),
        ("arm,task,seed,score / a,x,41,1 / a,x,42,0", "trial", [41, 42]),
        ("arm,task,run,score / a,x,monday,1 / a,x,friday,0", "trial", [1, 2]),
        ("arm,task,gap,trial,score / a,x,0,1,1 / a,x,1000,1,0", "gap", ["0", "1000"]),
        ("arm,task,task_id,score / a,first,1,1 / a,second,2,0", "task", ["first", "second"]),
        ("arm,task,task_id,score / a,quiz,1,1 / a,quiz,2,0", "task", ["1", "2"]),
        ("arm,task,success,score / a,x,true,0.9 / a,y,false,0.2", "correctness", [1, 0]),
        ("arm,task,correctness,score / a,x,1,2 / a,y,0,1", "score", [2, 1]),
        ("Model,gpt / arm,task,score / a,x,1 / a,y,–", "status", ["ok", "unscored"]),
        ("[draft] / arm,task,score,status / a,x,,no_answer / a,y,,unjudged", "status", ["no_answer", "unjudged"]),
        ("arm,task,score,error / a,x,error, / a,y,,HTTP 500 / a,z,0,wrong", "status", ["error", "error", "ok"]),
        ("arm,task,score,steps,status / a,x,0,30,timeout / a,y,0,1,api_error", "status", ["ok", "error"]),
        ("arm,task,score,Cluster / a,x,1,007 / a,y,0, / b,x,1,", "cluster", ["007", "y", "007"]),
        ("arm,task,score,template / a,x,1,1 / a,y,0,1 / a,z,0,2", "cluster", ["1", "1", "2"]),
        ("arm,task,score,base_task / a,x,1,p / a,y,0,p", "cluster", ["p", "p"]),
        ("arm,task,score,template / a,x,1,chatml / b,x,0,llama", "cluster", ["x", "x"]),
        ("arm,task,score,template / a,x,1,chatml / a,y,0,chatml", "cluster", ["x", "y"]),
        ("arm,task,score / a,sum,1 / a,sort,1 / a,zip,1", "task", ["sum", "sort", "zip"]),
    ],
)
def test_both_loaders_read_a_table_alike(text, name, expected):
    run, episodes = lhc.load(table(text)), lhc.load_episodes("t.csv")
    assert (type(run), type(episodes)) == (Run, Episodes)
    assert column(run, name) == expected
    assert [column(run, shared) for shared in SHARED] == [column(episodes, shared) for shared in SHARED]


def test_episodes_keep_the_tables_own_trial_in_their_ids():
    assert list(lhc.load_episodes(table("arm,task,trial,score / a,x,0,1")).outcomes["id"]) == ["a/x/0"]


@pytest.mark.parametrize("name", ["score", "reward", "accuracy"])
def test_a_threshold_makes_scores_into_outcomes(name):
    assert column(lhc.load(table(f"arm,task,{name} / a,x,0.9 / a,y,0.2"), threshold=0.5), "score") == [1, 0]


def test_a_doubtful_column_never_makes_two_episodes_one():
    assert column(lhc.load_episodes(table("task,seed,success / x,42,1 / x,42,0")), "trial") == [1, 2]
    assert len(lhc.load_episodes(table("item,trial,success / shoe,1,1 / shoe,1,0"))) == 2


@LOADERS
@pytest.mark.parametrize("status", ["error", "API error", "Timeout", "timed_out", "rate_limited", "503", "HTTP 429"])
def test_a_failed_request_is_a_missing_score(load, status):
    with pytest.warns(lhc.LhcWarning):
        data = load(table(f"arm,task,score,status / a,x,1,ok / a,y,0,{status} / a,z,0,failed"))
    assert (column(data, "status"), column(data, "score")) == (["ok", "error", "ok"], [1, None, 0])


@pytest.mark.parametrize("row", ["Total,2", "Mean,0.67"])
def test_a_total_is_not_a_task(row):
    with pytest.raises(lhc.LhcError, match="line 5, task"):
        lhc.load(table(f"arm,task,score / a,x,1 / a,y,1 / a,z,0 / a,{row}"))
    assert list(lhc.load_episodes("t.csv").problems["where"]) == ["line 5"]


@LOADERS
def test_a_repeated_header_cell_is_refused(load):
    with pytest.raises(lhc.LhcError, match="could each be"):
        load(table("arm,task,success,Success / a,x,1,0"))


@LOADERS
def test_a_task_in_two_clusters_is_said(load):
    with pytest.warns(lhc.LhcWarning, match="'x' is in several clusters"):
        assert column(load(table("arm,task,score,cluster / a,x,1,east / b,x,1,west")), "cluster") == ["x", "x"]


@LOADERS
def test_one_source_gives_the_clusters_for_all(load):
    data = load(table("arm,task,score,cluster / a,x,1,c", "a.csv"), table("arm,task,score / b,x,1", "b.csv"))
    assert column(data, "cluster") == ["c", "c"]


def test_the_cluster_of_a_log_and_of_a_scorecard():
    records = [{"ok": 1, "task": n, "success": True, "task_family": n // 2, "meta": {"kind": "k"}} for n in range(3)]
    assert column(lhc.load(records), "cluster") == ["0", "0", "1"]
    assert column(lhc.load(records, columns={"cluster": "meta.kind"}), "cluster") == ["k"] * 3
    run = lhc.load(table("arm,task,score,correctness,meta_awareness,cluster / a,x,1,1,0,c"))
    assert column(lhc.load(lhc.export_scorecards(run, "cards")), "cluster") == ["c"]


def test_load_gives_episodes_for_agent_logs_of_any_kind():
    write_lines("logs/deep/log.jsonl", trials("t", "10"))
    Path("log.jsonl.xz").write_bytes(lzma.compress(Path("logs/deep/log.jsonl").read_bytes()))
    with writing("results/run", kind="episodes") as writer:
        for record in trials("t", "10"):
            writer.append("episodes", record)
    records, text = trials("t", "10"), table("task,success / t,1 / t,0")
    for source in (
        "logs",
        "log.jsonl.xz",
        "results",
        "results/run",
        records,
        iter(records),
        pd.DataFrame(records),
        text,
    ):
        episodes = lhc.load(source)
        assert (type(episodes), column(episodes, "score")) == (Episodes, [1, 0])
    assert lhc.load(episodes).outcomes.equals(episodes.outcomes)
    with pytest.raises(lhc.LhcError, match="no judged responses"):
        load_responses("logs")


def test_scorecards_are_episodes_too_alone_or_beside_a_log():
    write_card("cards/b__current__trial1.json")
    Path("cards/summary.json").write_text('{"score": 1}')
    write_lines("log.jsonl", trials("t0", "1"))
    assert list(lhc.load_episodes("cards").outcomes["success"]) == [True, True, False]
    both = lhc.load("cards", "log.jsonl")
    assert (column(both, "arm"), column(both, "correctness")) == (["b", "b", "b", "a"], [1, 1, 0, 1])
    assert both.trajectory(both.outcomes["id"][0]).messages[-1]["role"] == "assistant"
    with pytest.raises(lhc.LhcError, match="threshold: applies only to"):
        lhc.load_episodes("cards", threshold=1)


def test_a_folder_with_scores_and_logs_is_a_run_that_names_the_logs():
    Path(table("arm,task,score / a,x,1", "out/t.csv")).rename("t.csv")
    Path("out/t.csv.gz").write_bytes(gzip.compress(Path("t.csv").read_bytes()))
    write_lines("out/log.jsonl", trials("t", "1"))
    run = lhc.load("out")
    assert (column(run, "task"), "out/log.jsonl" in run.notes[0]) == (["x"], True)


def test_logs_are_found_at_any_depth_but_an_earlier_run_further_down_is_named_and_left():
    write_lines("logs/new.jsonl", trials("t", "1"))
    write_lines("logs/more/other.jsonl", trials("u", "0"))
    write_lines("logs/old/old.jsonl", trials("t", "0"))
    with pytest.warns(lhc.LhcWarning, match="logs/old/old.jsonl was passed over: it repeats"):
        assert column(lhc.load_episodes("logs"), "id") == ["a/t/1", "a/u/1"]


@LOADERS
def test_a_renamed_arm_keeps_its_own_name_and_an_at_sign_means_nothing(load):
    one = table("arm,task,score / a,x,1 / smol@v2,x,1", "one.csv")
    data = load(load(one, table("arm,task,score / a,x,0", "two.csv")), table("arm,task,score / c,x,0"))
    assert sorted(map(data.original_name, data.identities)) == ["a", "a", "c", "smol@v2"]
    assert len(data.original_names) == 2


def test_scorecards_that_are_told_apart_keep_their_own_name():
    for name, adapter in (("one", "v1"), ("two", "v2")):
        write_card(f"cards/{name}.json", **RECORDED | {"model_slug": "a", "adapter": adapter})
    assert lhc.load("cards").original_names == {"a@one": "a", "a@two": "a"}


@LOADERS
def test_facts_reach_episodes(load):
    write_lines("log.jsonl", trials("t", "1"))
    Path("facts.yaml").write_text("a: {temperature: 0.7}")
    assert load("log.jsonl", facts="facts.yaml").arms == {
        "a": {"sampling": {"temperature": 0.7}, "stated": ["sampling"]}
    }
    with pytest.raises(lhc.LhcError, match="no arm is named 'b'"):
        load("log.jsonl", facts={"b": {}})


def test_a_home_folder_is_expanded_in_every_path(monkeypatch, workspace):
    monkeypatch.setenv("HOME", str(workspace))
    write_lines("log.jsonl", [{"task": "t", "messages": [{"role": "assistant", "content": "Hi."}]}])
    Path("facts.yaml").write_text("log: {model: m}")
    episodes = lhc.load("~/log.jsonl", outcomes="~/" + table("task,success / t,1"), facts="~/facts.yaml")
    assert column(episodes, "score") == [1]
    write_card("a.json")
    assert lhc.export_scorecards(lhc.load("~/a.json"), "~/cards")[0].parent == workspace / "cards"


def test_a_format_is_one_object(monkeypatch):
    def records(file, options):
        return ((f"word {n}", {"task": n, "success": word}) for n, word in enumerate(file.text().split(), 1))

    words = files.Format((".words",), lambda file: file.suffix == ".words", records)
    monkeypatch.setattr(formats, "FORMATS", [words, *formats.FORMATS])
    table("pass fail", "out/mine.words")
    assert list(lhc.load("out").outcomes["id"]) == ["mine/1/1", "mine/2/1"]


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE", 1000)
    write_lines("log.jsonl", [{"success": True}, {"success": True, "text": "a" * 2000}])
    with pytest.raises(lhc.LhcError, match="line 2: has 1,000 characters"):
        lhc.load("log.jsonl")
