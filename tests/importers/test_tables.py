from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

import lhc_core as lhc
from tests.support.scored import rows, write_table

PLAIN = "arm,task,trial,score\nbase,007,1,0.5\nbase,007,2,1.25\ntuned,007,1,0\n"
EXPECTED = [["base", "007", 1, 0.5], ["base", "007", 2, 1.25], ["tuned", "007", 1, 0.0]]


def load(text, name="scores.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return lhc.load(name)


def cells(run):
    return run.scores[["arm", "task", "trial", "score"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", ";").replace(".", ","),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        'Results, "final\nby arm;;\n\n' + PLAIN + ",,,\n\n",
        PLAIN.replace("arm,task,trial,score", "Model , Task ID,EPOCH,Score").replace(",", ", "),
        PLAIN.replace("0.5", '"0,5"').replace("1.25", '"1,25"'),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("tuned", "arm,task,trial,score\ntuned"),
        PLAIN.replace(",1,", ",0,").replace(",2,", ",1.0,"),
        PLAIN.replace(",1,", ",first,").replace(",2,", ",again,"),
        PLAIN.replace("0.5", "50%").replace("1.25", "125 %"),
    ],
)
def test_tables_as_people_save_them(text):
    assert cells(load(text)) == EXPECTED


def test_a_spreadsheets_unicode_text():
    assert cells(load(PLAIN.replace(",", "\t"), "scores.txt", "utf-16")) == EXPECTED


def test_a_blank_is_unscored_and_words_are_outcomes():
    run = load("model,item,passed\na,1,\na,2,N/A\na,3,TRUE\na,4,fail\n")
    assert list(run.scores["status"]) == ["unscored", "unscored", "ok", "ok"]
    assert list(run.scores["score"].fillna(-1)) == [-1, -1, 1, 0]
    assert run.arms == {"a": {}}
    assert set(run.scores["gap"]) == {"unrecorded"}


def test_one_value_settles_the_decimal_mark_of_its_column():
    assert list(load("arm\ttask\tscore\na\t1\t1,333\na\t2\t0,667\n").scores["score"]) == [1.333, 0.667]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "base,007,2,1\n", "line 5, task: repeats line 3"),
        ("arm,task,shots,score\na,1,0,1\na,1,5,1\n", "Add a trial column.*differ in shots"),
        (PLAIN.replace("0.5", "0,5"), "line 2: has 5 cells"),
        (PLAIN.replace("0.5", '"0,5"'), "line 3, score.*different decimal marks"),
        ('arm,task,score\na,1,"1,234"\n', "line 2, score.*thousands"),
        ("arm;task;score\na;1;1.234\n", "line 2, score.*thousands"),
        (PLAIN.replace("0.5", "50%"), "line 3, score.*no % sign"),
        (PLAIN.replace("0.5", "#DIV/0!"), "line 2, score: '#DIV/0!' is not a number"),
        (PLAIN.replace("0.5", "1e999"), "not a number"),
        (PLAIN + "Total,,,1.75\n", "line 5, task: is blank"),
        (PLAIN.replace("tuned", '"tuned'), "line 4: has broken quoting"),
        ('arm,task,score,response\na,1,1,"two\nlines"\na,2,x,\n', "line 4, score"),
        ("arm,task,reward,accuracy\na,1,1,0\n", "'reward' and 'accuracy' could each be the score"),
        ("arm,task,score,Score\na,1,1,0\n", "could each be the score"),
        ("arm,model,task,score\na,x,1,1\na,y,2,1\n", "line 3, model"),
        ("arm,task,score,correctness\na,1,1,80\n", "between 0 and 1"),
        ("arm,task,score\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_a_table_that_cannot_be_trusted_names_the_cause(text, message):
    with pytest.raises(lhc.LhcError, match=f"scores.csv: .*{message}"):
        load(text)


def test_excels_csv_on_windows():
    assert cells(load("arm;task;score\r\nbase;Größe;0,5\r\n", encoding="cp1252")) == [["base", "Größe", 1, 0.5]]


def test_other_formats_say_what_to_do():
    with pytest.raises(lhc.LhcError, match="Save it as CSV"):
        load("PK", "scores.xls")


def test_names_that_look_alike_are_pointed_out():
    with pytest.warns(lhc.LhcWarning, match="'base' and 'Base.' count as two"):
        run = load("arm,task,score\nbase,1,1\nBase.,2,1\n")
    assert len(run.arms) == 2


def test_a_zero_given_to_a_failed_request_is_pointed_out():
    with pytest.warns(lhc.LhcWarning, match="from line 3, have a score"):
        load("arm,task,score,status\na,1,1,ok\na,2,0,error\n")


def test_a_saved_scores_table_loads_as_it_was():
    results = rows("a", [(1, 1), "no_answer", (0, 1), "error"]), rows("b", [(0, 0), "unjudged"])
    run = lhc.load(write_table("one.csv", *([row | {"judge": "umpire"} for row in group] for group in results)))
    run.scores.to_csv("two.csv")
    columns = ["arm", "task", "category", "gap", "trial", "status", "judge", "correctness", "meta_awareness", "score"]
    assert lhc.load("two.csv").scores[columns].equals(run.scores[columns])
    assert list(run.scores["status"]) == ["ok", "no_answer", "ok", "error", "ok", "unjudged"]


def test_arms_keep_their_own_judges():
    run = load("arm,task,score,judge\na,1,1,x\na,2,,\nb,1,0,y\n")
    assert run.scores[["arm", "judge"]].to_numpy().tolist() == [["a", "x"], ["a", "x"], ["b", "y"]]


SCORED = "arm,task,score\n" + "".join(
    f"{arm},q{n},{int(n < right)}\n" for arm, right in (("a", 5), ("b", 8)) for n in range(8)
)


@pytest.mark.parametrize(
    "total",
    [
        "a,Total,5",
        "a,TOTAL:,5",
        "a,Mean,0.6",
        "a,Average score,62.5",
        "a,Total (8 tasks),5",
        "b,Total,1",
        "all,Sum,13",
        "a,Total a,5",
        "a,macro avg,0.625",
        "a,合计,5",
        "a,Keskiarvo,0.63",
    ],
)
def test_a_row_of_totals_is_never_a_task(total):
    Path("t.csv").write_text(f"{SCORED}{total}\n")
    with pytest.raises(lhc.LhcError, match="line 18"):
        lhc.load("t.csv")


@pytest.mark.parametrize("options", [{}, {"threshold": 0.5}])
def test_a_total_among_json_records_is_no_task_either(options):
    pd.read_csv(StringIO(f"{SCORED}a,Average,0.625\n")).to_json("t.jsonl", orient="records", lines=True)
    with pytest.raises(lhc.LhcError, match=r"line 17.*is a total"):
        lhc.load_episodes("t.jsonl", **options)


@pytest.mark.parametrize("last", ["a,q8,0.5\nb,q8,1", "a,q8,0.625\nb,q8,0.25", "a,sum_of_digits,1\nb,interest rate,1"])
def test_a_task_that_only_resembles_a_total_is_kept(last):
    Path("t.csv").write_text(f"{SCORED}{last}\n")
    assert len(lhc.load("t.csv").scores) == 18


def test_a_task_may_be_called_sum():
    Path("t.csv").write_text(f"{SCORED}a,sum,0\nb,sum,1\n")
    assert len(lhc.load("t.csv").scores) == 18
