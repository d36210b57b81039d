import json
from pathlib import Path

import pytest

from lhc_core.analysis.judge_labels import label_book
from lhc_core.importers import load
from tests.support.notebooks import assert_verifies, make_workspace, run_notebook
from tests.support.scored import rows, write_card, write_table

pytestmark = pytest.mark.slow


def label_one(run, name):
    book = label_book(run)
    book.give(next(iter(book.homes)), name, (1, 1))


def test_the_defaults_run_on_the_example_and_later_labels_leave_the_entry_valid(workspace):
    make_workspace(workspace, "results/example")
    label_one(load("results/example"), "Ana")
    done = run_notebook("flips", rejudge_sample=0.1, export="flips.csv", sample=7)
    assert "of 7 sampled responses are labelled" in done.text
    answer = next(output for output in done.outputs if "data" in output)
    assert "tasks changed between" in answer.data["text/plain"]
    assert done.figure("labels")["miss_rate"]["n"] == 1
    assert [row["shift"] for row in done.figure("judges")["stability"]] == [0, 0]
    assert Path("flips.csv").is_file()
    assert str(workspace) not in json.dumps(done.notebook)
    for name in ("Ana", "Bo"):
        label_one(load("results/example"), name)
    assert_verifies(done.folder)


def test_one_arm_of_scorecards_without_rubrics_beside_its_labels(workspace):
    make_workspace(workspace)
    write_card("cards/a__current__trial1.json", scores=(0, 1, 0))
    write_card("cards/a__none__trial1.json", gap="none", voice="<script>alert(1)</script>")
    label_one(load("cards"), "Ana")
    done = run_notebook("flips", runs="cards")
    assert "1 of 3 tasks changed between gap current and gap none" in done.stdout
    assert ("script&gt;alert(1)" in done.html, "<script" in done.html) == (True, False)
    assert done.figure("labels")["miss_rate"]["n"] == 1
    label_one(load("cards"), "Bo")
    assert_verifies(done.folder)


def test_a_table_with_nothing_to_compare(workspace):
    make_workspace(workspace)
    done = run_notebook("flips", runs=write_table("scores.csv", rows("a", [1, 0])))
    assert "nothing to compare" in done.stdout
    assert "nothing to label" in done.text
