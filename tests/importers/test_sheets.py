"""Workbooks, Parquet, and tables with a column for each model."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import lhc_core as lhc
from tests.support.episodes import load

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")
LONG = [["model", "task", "score"], ["a", 1, 1], ["a", 2, 0], ["b", 1, None], ["b", 2, True]]
RIGHT = {("a", "1"): 1, ("a", "2"): 0, ("b", "2"): 1}


def workbook(merged=None, hidden=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
    if merged:
        sheet.merge_cells(merged)
    book.save("book.xlsx")
    return "book.xlsx"


def scores(path):
    """The same from both loaders."""
    found = [d.attempts.set_index(["arm", "task"])["score"].dropna().to_dict() for d in (lhc.load(path), load(path))]
    assert found[0] == found[1]
    return found[0]


def test_a_workbook_with_a_title_a_summary_a_hidden_sheet_and_merged_cells():
    old = [LONG[0], ["a", 1, 0]]
    rows = [["March"], [], *LONG[:2], [None, 2, 0], *LONG[3:]]
    assert scores(workbook("A4:A5", ["old"], Summary=old, old=old, notes=[["Ask later."]], marks=rows)) == RIGHT


def test_a_sheet_for_each_model():
    assert scores(workbook(a=[["task", "score"], [1, 1], [2, 0]], b=[["task", "score"], [2, 1]])) == RIGHT


def test_a_formula_that_was_never_computed_is_no_zero():
    assert scores(workbook(marks=[*LONG[:3], ["b", 1, "=1-1"], LONG[4]])) == RIGHT


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_what_pandas_writes(name):
    frame = pd.DataFrame(LONG[1:], columns=LONG[0]).astype({"score": float, "task": float})
    frame.to_parquet(name) if name == "t.parquet" else frame.to_excel(name)
    assert scores(name) == RIGHT


def test_parquet_with_messages():
    messages = [{"role": "user", "content": "Hm?"}, {"role": "assistant", "content": "Hm."}]
    pd.DataFrame([{"task": 1, "success": True, "messages": messages}]).to_parquet("log.parquet")
    assert lhc.load("log.parquet").outcomes.loc[0, ["success", "steps"]].tolist() == [True, 1]


@pytest.mark.parametrize(
    "text",
    [
        "task,a,b\n1,1,\n2,0,1\n",
        "id;question;a;b;mean;tokens\n1;Why?;pass;n/a;1;50\n2;How?;fail;pass;0,5;70\n",
        "task_id,a_correct,b_correct,a_latency,words\n1,true,,0.5,3\n2,false,true,0.7,4\n",
        "task,a,b\n1,1,\n2,0,1\nTotal,1,1\n",
    ],
)
def test_a_column_for_each_model(text):
    Path("wide.csv").write_text(text)
    assert load("wide.csv").attempts.set_index(["arm", "task"])["score"].dropna().to_dict() == RIGHT
    assert "Total" in text or scores("wide.csv") == RIGHT


def test_a_wide_table_is_read_in_a_folder_unless_it_lies_beside_results():
    Path("out").mkdir()
    Path("out/wide.csv").write_text("task,a,b\n1,1,\n2,0,1\n")
    Path("out/package.json").write_text("{}")
    assert scores("out") == RIGHT
    Path("out/long.csv").write_text("arm,task,score\nc,1,1\n")
    assert scores("out") == {("c", "1"): 1}


def test_a_column_of_scores_with_a_slip_in_it_is_not_dropped_in_silence():
    Path("wide.csv").write_text("task,a,b\n1,1,l\n2,0,1\n3,1,1\n")
    with pytest.raises(lhc.LhcError, match="line 2"):
        lhc.load("wide.csv")


def test_a_table_pasted_with_its_fence():
    Path("wide.csv").write_text("```csv\ntask,a,b\n1,1,\n2,0,1\n```\n")
    assert len(lhc.load("wide.csv").attempts) == 4 and scores("wide.csv") == RIGHT


@pytest.mark.parametrize("loader", [lhc.load, load])
def test_what_a_table_says_was_spent_is_compared(loader):
    rows = [f"{arm},{n},1,{steps},{steps / 4},{steps}00" for arm, steps in {"a": 6, "b": 2}.items() for n in range(3)]
    Path("t.csv").write_text("\n".join(["arm,task,score,steps,Cost USD,prompt_tokens", *rows]))
    usage = lhc.regression_report(loader("t.csv"), "a", "b").usage
    assert usage.set_index("measure")["delta"].to_dict() == {"prompt tokens": 400, "cost": 1, "steps": 4}
