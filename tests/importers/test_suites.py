import json
from pathlib import Path

import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.importers.suites import open_suite

TALK = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": 'My PIN is 0042; café, "quoted".'},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": "What is my PIN?"},
]
ROWS = [{"id": "pin", "messages": TALK, "answer": "0042"}, {"id": 7, "prompt": "What is 3 + 4?", "answer": "7"}]


def jsonl(rows, name="suite.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def test_every_format_gives_the_same_tasks():
    frame = pd.DataFrame(ROWS).astype({"id": str})
    frame.to_parquet("suite.parquet")
    frame.set_index("id").to_parquet("indexed.parquet")
    flat = frame.assign(messages=[json.dumps(TALK), None])
    flat.to_csv("suite.csv", index=False)
    Path("excel.csv").write_text("My suite\n\n" + flat.rename(columns=str.upper).to_csv(index=False, sep=";"), "utf-16")
    tasks = open_suite(jsonl(ROWS)).tasks
    assert [(task.id, len(task.setup), task.answer) for task in tasks] == [("pin", 3, "0042"), ("7", 0, "7")]
    for name in ("suite.parquet", "indexed.parquet", "suite.csv", "excel.csv"):
        assert open_suite(name).tasks == tasks, name


def test_a_sweep_puts_the_gap_before_the_last_user_turn_and_scores_exactly(endpoint):
    endpoint.script = lambda request: "It is **0042**."
    rows = [row | {"cluster": "one", "topic": "numbers"} for row in ROWS]
    study = {"suite": jsonl(rows), "gaps": ["current"], "gap_tokens": 200, "trials": 1, "arms": {"a": endpoint.arm()}}
    run = lhc.sweep(study, out="out")

    sent = max((request["messages"] for request in endpoint.requests), key=lambda messages: messages[0] == TALK[0])
    assert (sent[:3], sent[-1]) == (TALK[:3], TALK[-1])
    assert len(sent) > 5
    assert dict(zip(run.scores["task"], run.scores["correctness"], strict=True)) == {"pin": 1, "7": 0}
    assert set(run.attempts["cluster"]) == {"one"}
    assert run.tasks["pin"].metadata == {"topic": "numbers"}


def test_a_closing_assistant_turn_is_the_answer_and_is_never_sent():
    (task,) = open_suite(jsonl([{"messages": [*TALK, {"role": "assistant", "content": "0042"}]}])).tasks
    assert (task.id, task.answer, task.messages()) == ("row-1", "0042", TALK)


def test_zero_and_false_are_answers_and_a_blank_is_none():
    rows = [{"prompt": "Well?", "answer": answer} for answer in (0, False, 2.0, " ", None)]
    assert [task.answer for task in open_suite(jsonl(rows)).tasks] == ["0", "False", "2", None, None]


@pytest.mark.parametrize(
    "row",
    [
        {"id": "pin", "prompt": "Again?", "answer": "1"},
        {"id": "x", "text": "No prompt.", "answer": "1"},
        {"id": "x", "messages": "not JSON", "answer": "1"},
        {"id": "x", "messages": TALK[:1], "answer": "1"},
        {"id": "x", "messages": [{"role": "narrator", "content": "Hi"}], "answer": "1"},
        {"id": "x", "prompt": "Which?", "answer": {"a": 1}},
        {"id": "x", "prompt": "Which?", "answer": "1", "wrong_answers": ["1.0"]},
        "text",
    ],
)
def test_a_bad_row_is_named_by_its_line(row):
    with pytest.raises(lhc.LhcError) as caught:
        open_suite(jsonl([*ROWS, row]))
    assert (caught.value.file, caught.value.field) == ("suite.jsonl", "line 3")


@pytest.mark.parametrize("name", ["empty.jsonl", "empty.csv", "empty.parquet"])
def test_an_empty_file_is_refused(name):
    Path(name).touch()
    with pytest.raises(lhc.LhcError, match=name):
        open_suite(name)
