"""The coherence notebooks on the example run, and on runs that lack what they look for."""

import ast
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
from IPython.utils.capture import capture_output

import lhc_core as lhc
from lhc_core.journal.entry import Entry
from lhc_core.journal.notebooks import holds_parameters
from lhc_core.journal.steps import NotebookEntry
from tests.support.notebooks import REPO, assert_verifies, make_workspace, run_notebook
from tests.support.planted import knowing_only, planted

NOTEBOOKS = ("matched_inference", "replication", "verdict")


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_defaults_run_on_the_example(workspace, name):
    make_workspace(workspace, "results/example", "results/example-trials")
    done = run_notebook(name)
    assert ("smol-" if name == "replication" else "tuned") in done.record["answer"]
    assert done.images
    assert str(workspace) not in done.html
    assert_verifies(done.folder)


def code_cells(name):
    cells = nbformat.read(REPO / "notebooks" / f"{name}.ipynb", as_version=4).cells
    return [cell for cell in cells if cell.cell_type == "code"]


@pytest.mark.parametrize("name", [*NOTEBOOKS, "sweep", "flips"])
def test_a_cell_is_a_line_or_two_with_no_branch_and_only_the_package_is_imported(name):
    trees = [ast.parse(cell.source) for cell in code_cells(name) if not holds_parameters(cell)]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    assert max(len(tree.body) for tree in trees) == 2
    assert not [node for node in nodes if isinstance(node, ast.If | ast.IfExp | ast.For | ast.comprehension)]
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports == ["import lhc_core as lhc"]


def cells_on(run, name, monkeypatch):
    """What a notebook's cells show for `run`, without the cost of a kernel."""
    monkeypatch.setattr(Entry, "load", lambda *args, **options: run)
    variables, shown = {}, []
    with capture_output(display=False) as printed, warnings.catch_warnings(action="error"):
        for cell in code_cells(name):
            *statements, last = ast.parse(cell.source).body
            expression = isinstance(last, ast.Expr)
            exec(compile(ast.Module(statements if expression else [*statements, last], []), name, "exec"), variables)
            value = eval(ast.unparse(last), variables) if expression else None
            shown += [value._repr_html_()] if hasattr(value, "_repr_html_") else []
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")
    return "".join([printed.stdout, *shown])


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


@pytest.mark.parametrize(
    ("name", "case"),
    [(name, case) for name in ("sweep", "flips") for case in ODD_RUNS if (name, case) != ("flips", "no gap in common")],
)
def test_the_other_notebooks_open_with_a_card_whatever_the_run_lacks(name, case, monkeypatch):
    run = ODD_RUNS[case][0]()
    monkeypatch.setattr(NotebookEntry, "sweep", lambda *args, **options: run)
    monkeypatch.setattr(NotebookEntry, "seen", lambda *args: None)
    shown = cells_on(run, name, monkeypatch)
    assert 'class="lhc-headline"' in shown
    assert "<b>part" not in shown.partition('class="lhc-headline"')[2]
