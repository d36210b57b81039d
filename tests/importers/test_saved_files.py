"""Each kind of file that users write gives the same result as they paste it, or as a spreadsheet saves it."""

import json
from pathlib import Path

import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core._util.files import read_yaml
from lhc_core.analysis.contamination.training import read_records
from lhc_core.analysis.gates.judge_checks import read_audits
from lhc_core.importers.facts import read_facts
from lhc_core.importers.labels import read_labels
from lhc_core.importers.suites import open_suite
from lhc_core.tasks.filler import read_filler

CHAT = {"messages": [{"role": "user", "content": "Well?"}, {"role": "assistant", "content": "```\nYes.\n```"}]}
LINES = f"{json.dumps(CHAT)}\n" * 2
ROWS = pd.DataFrame({"id": [1, 2], "prompt": ["One?", "Two?"], "answer": ["Yes", "No"]})


def trained(path):
    return [record.turns for record in read_records({path: True})]


def written(name, text):
    Path(name).write_bytes(text.encode())
    return Path(name)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("study.yaml", "name: x\nnote: |\n  ```\n  code\n  ```\n", read_yaml),
        ("audit.json", '{"manual_audit_miss_rate": 0.1}\n', read_audits),
        ("suite.jsonl", LINES, lambda path: open_suite(path).tasks),
        ("filler.jsonl", LINES, read_filler),
        ("train.jsonl", LINES, trained),
        ("train.json", json.dumps([CHAT], indent=1) + "\n", trained),
        ("log.json", '[\n{"task": "a", "success": true}\n]\n', lambda path: lhc.load(path).outcomes["id"].tolist()),
    ],
)
def test_a_markdown_fence_changes_nothing(name, text, read, end):
    clean = read(written(name, text))
    assert read(written(name, f"```{name.partition('.')[2]}\n{text}```\n".replace("\n", end))) == clean


def test_json_that_is_read_as_yaml_may_escape_an_emoji():
    value = [{"note": '🙂 \\ud83d\\ude42 \\🙂 "é"'}]
    assert read_yaml(written("sets.json", json.dumps(value))) == value


def test_filler_in_any_line_ends_and_letter_case():
    assert read_filler(written("a.txt", "One\rtwo.\r\rThree.")) == [["One\ntwo.", "Noted."], ["Three.", "Noted."]]
    odd = LINES.replace("\n", "\r").replace('"user"', '" User"')
    assert read_filler(written("a.jsonl", odd)) == read_filler(written("b.jsonl", LINES))
    with pytest.raises(lhc.LhcError, match="line 3: is not valid JSON"):
        read_filler(written("a.jsonl", LINES + "{,}"))


def test_a_workbook_is_a_suite_and_training_data_too():
    ROWS.to_csv("rows.csv", index=False)
    with pd.ExcelWriter("rows.xlsx") as book:
        ROWS.to_excel(book, sheet_name="Rows", index=False, startrow=2, startcol=1)
        pd.DataFrame({"by": ["me"]}).to_excel(book, sheet_name="Notes")
    with pytest.warns(lhc.LhcWarning, match="sheet Notes was passed over"):
        assert open_suite("rows.xlsx").tasks == open_suite("rows.csv").tasks
    assert trained(Path("rows.xlsx"))[:2] == trained(Path("rows.csv"))


@pytest.mark.parametrize("index", [pd.RangeIndex(1, 3, name="id"), pd.Index(["1", "2"], name="id"), pd.Index([9, 4])])
def test_a_parquet_index_is_a_column_only_if_it_has_a_name(index):
    ROWS.drop(columns=index.name or []).set_index(index).to_parquet("rows.parquet")
    assert [(task.id, task.metadata) for task in open_suite("rows.parquet").tasks] == [("1", {}), ("2", {})]


@pytest.mark.parametrize("answer", ["1234,5", "1.234,5", "1.2345E+03"])
def test_an_answer_that_a_spreadsheet_may_have_reformatted_is_named(answer):
    with pytest.warns(lhc.LhcWarning, match="a reply must spell it that way"):
        assert open_suite(written("s.csv", f"prompt;answer\nSum?;{answer}\n")).tasks[0].answer == answer


def test_a_failed_formula_is_no_answer():
    with pytest.raises(lhc.LhcError, match="line 2: has a spreadsheet's error"):
        open_suite(written("s.csv", "prompt,answer\nSum?,#DIV/0!\n"))


def test_clusters_that_differ_only_in_case_are_named():
    with pytest.warns(lhc.LhcWarning, match="'sums' and 'Sums' count as two"):
        open_suite(written("s.csv", "prompt,cluster\nOne?,sums\nTwo?,Sums\n"))


@pytest.mark.parametrize("trial", ["1", "1.0", "1E+00", "１"])
def test_a_label_names_its_episode_as_a_table_of_episodes_does(trial):
    labels = read_labels(written("labels.csv", f"task,trial,step\ntask\xa0a,{trial},3\n"))
    assert labels.loc[0, ["task", "trial", "step"]].tolist() == ["task a", "1", 3]


def test_an_empty_file_of_facts_is_refused():
    with pytest.raises(lhc.LhcError, match=r"facts\.yaml: is empty"):
        read_facts(written("facts.yaml", ""))


@pytest.mark.parametrize("column", ["correctness", "Accuracy", "is_correct"])
def test_a_dataframe_may_name_its_outcome_as_its_csv_may(column):
    frame = pd.DataFrame({"arm": list("aabb"), "task": list("xyxy"), "gap": "current", column: [1, 0, 1, None]})
    frame.to_csv("scores.csv", index=False)
    own, saved = (lhc.load(source).attempts for source in (frame, "scores.csv"))
    for name in ("arm", "task", "gap", "correctness"):
        assert own[name].fillna(-1).tolist() == saved[name].fillna(-1).tolist()
