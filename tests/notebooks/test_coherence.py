"""The three notebooks on the example run, and on runs that lack what they look for."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
from IPython.utils.capture import capture_output

import lhc_core as lhc
from lhc_core.journal.entry import Entry
from tests.support.notebooks import REPO, assert_verifies, make_workspace, run_notebook
from tests.support.planted import knowing_only, planted

NOTEBOOKS = ("matched_inference", "replication", "verdict")


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_defaults_run_on_the_example(workspace, name):
    make_workspace(workspace, "results/example")
    done = run_notebook(name)
    assert "smol-" in done.record["answer"]
    assert done.images
    assert str(workspace) not in done.html
    assert_verifies(done.folder)


def cells_on(run, name, monkeypatch):
    """What a notebook's cells show for `run`, without the cost of a kernel."""
    monkeypatch.setattr(Entry, "load", lambda *args, **options: run)
    variables = {}
    with capture_output(display=False) as shown, warnings.catch_warnings(action="error"):
        for cell in nbformat.read(REPO / "notebooks" / f"{name}.ipynb", as_version=4).cells:
            if cell.cell_type == "code":
                exec(cell.source, variables)
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")
    return shown.stdout


def table():
    rows = [
        f"{arm},t{n},{trial},{(n * trial + len(arm)) % 101}"
        for arm in ("a", "bb")
        for n in range(5)
        for trial in (1, 2)
    ]
    Path("scores.csv").write_text("\n".join(["arm,task,trial,score", *rows]))
    return lhc.load("scores.csv")


def failing(*arms):
    return planted(lambda row: {"status": "error", "response": None} if row["arm"] in arms else None, tasks=3)


ODD_RUNS = {
    "one arm": (
        lambda: planted(arms=["solo"], tasks=3),
        ["does not have two models", "solo look independent", "Undecided"],
    ),
    "one response each": (
        lambda: planted(tasks=1, trials=1, gaps=["none"]),
        ["served alike", "No model was asked anything twice", "Power cannot be estimated"],
    ),
    "one arm failed": (lambda: failing("base"), ["no task is scored", "unscored", "Not citable (unscored)"]),
    "all failed": (lambda: failing("base", "tuned"), ["no task is scored", "unscored", "Not citable (unscored)"]),
    "no gap in common": (
        lambda: planted(lambda row: {"gap": f"of {row['arm']}"}, gaps=["none"], tasks=3),
        ["no task is scored", "look independent", "Undecided"],
    ),
    "a table": (table, ["too little is recorded", "no repeated text", "Not citable (inference_unknown)"]),
    "hostile names": (
        lambda: knowing_only(planted(arms=["$\\x{$", "<b>part"], tasks=3), "model"),
        ["&lt;b&gt;part", "&lt;b&gt;part", "&lt;b&gt;part"],
    ),
}


@pytest.mark.parametrize("case", ODD_RUNS)
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_run_that_lacks_something_gets_an_answer_that_says_so(name, case, monkeypatch):
    make, expected = ODD_RUNS[case]
    assert expected[NOTEBOOKS.index(name)] in cells_on(make(), name, monkeypatch)
