"""The explorer and the labelling notebook, as people use them: in JupyterLab, at 1280 x 800."""

import json
import shutil
from pathlib import Path

import pytest

from lhc_core.analysis.judge_labels import label_book
from lhc_core.store import entries
from tests.support.browser import browser_page
from tests.support.lab import notebook_in_lab, run_all
from tests.support.notebooks import assert_verifies, make_workspace

pytestmark = pytest.mark.slow
SCREEN = {"width": 1280, "height": 800}


def fits(panel):
    """Whether all of it is within the notebook's part of the window."""
    return panel.page.wait_for_function(
        """(panel) => {
            const own = panel.getBoundingClientRect(), view = panel.closest(".jp-Notebook").getBoundingClientRect();
            return own.top >= view.top - 1 && own.bottom <= view.bottom + 1 && panel.scrollHeight <= own.height + 1;
        }""",
        arg=panel.element_handle(),
    )


def explore(page):
    explorer, task = page.locator(".lhc-explorer"), page.locator(".lhc-task")
    explorer.locator(".lhc-left-arm select").select_option(label="blunt")
    explorer.locator(".lhc-right-arm select").select_option(label="sharp")
    explorer.get_by_text("2 of 6 tasks changed between blunt and sharp").wait_for()
    explorer.locator(".lhc-noise option").click()
    task.get_by_text("As you said earlier, it is on peg 101.").first.wait_for()
    page.keyboard.press("ArrowUp")
    task.get_by_text("I forget. <script>window.hacked=1</script>").first.wait_for()
    assert task.get_by_text("Names peg 100.").is_hidden()
    assert task.locator("script, img, a[href], mjx-container").count() == 0
    assert page.evaluate("window.hacked") is None
    explorer.get_by_text("Export CSV").click()
    explorer.get_by_role("link", name="flips.csv").wait_for()


def begin(page, name):
    page.get_by_placeholder("Your name").click()
    page.keyboard.type(f"{name}\n")
    page.get_by_text(f"{name}: item 1;").wait_for()
    assert fits(page.locator(".lhc-labelling"))


def test_a_task_is_read_and_two_people_label_at_once_in_one_kernel(workspace, run):
    make_workspace(workspace)
    shutil.copytree("results/run", "results/example-trials")  # the two notebooks' defaults
    Path("results/run").rename("results/example")
    with browser_page(**SCREEN) as ana, notebook_in_lab(ana, workspace, "notebooks/flips.ipynb") as open_:
        ana.locator(".jp-OutputArea").get_by_text("Journal entry: ").wait_for()
        explore(ana)
        ana.on("dialog", lambda unsaved: unsaved.accept())
        open_(ana, "notebooks/labelling.ipynb")
        run_all(ana)
        ana.locator(".jp-OutputArea").get_by_text("Journal entry: ").wait_for()
        with ana.expect_response(lambda answer: answer.request.method == "PUT" and "labelling.ipynb" in answer.url):
            ana.keyboard.press("Control+s")
        begin(ana, "Ana")
        bo = ana.context.browser.new_page(viewport=SCREEN)  # opens the saved notebook, whose output is the same widget
        bo.set_default_timeout(120_000)
        open_(bo, "notebooks/labelling.ipynb")
        bo.get_by_text("0 of 24 sampled responses are labelled").wait_for()

        sheet = ana.locator(".lhc-sheet")
        assert sheet.evaluate("(e) => (e.style.paddingBottom = '900px', e.scrollTop = 50, e.scrollTop)") == 50
        ana.keyboard.type("214\n")  # a correction, faster than the kernel answers
        ana.get_by_text("Saved item 1 (correctness: Yes, meta-awareness: No)").wait_for()
        ana.wait_for_function("(sheet) => sheet.scrollTop === 0", arg=sheet.element_handle())
        bo.get_by_text("1 of 24 sampled responses are labelled").wait_for()
        begin(bo, "Bo")
        assert bo.locator(".lhc-labelling .mod-active").count() == 0
        assert [word for word in ("Ana", "sharp", "blunt") if word in bo.locator(".jp-Notebook").inner_text()] == []
        bo.keyboard.type("23")
        ana.locator(".lhc-skip").dblclick()
        bo.locator(".lhc-save").dblclick()
        bo.get_by_text("Bo: item 2; 1 of 24").wait_for()
        ana.get_by_text("Ana: item 3; 2 of 24").wait_for()
        ana.keyboard.press("f")
        ana.get_by_text("The labellers still disagree on 1").last.wait_for()
        assert bo.locator(".lhc-line-problem").count() == 0

    first, second, *_ = label_book(run).homes
    tables = sorted(Path("results/example-trials").glob("labels-*.jsonl"))
    records = [json.loads(line) for table in tables for line in table.read_text().splitlines()]
    assert [[r[key] for key in ("labeller", "response_id", "correctness", "meta_awareness")] for r in records] == [
        ["Ana", first, 1, 0],
        ["Ana", second, None, None],
        ["Bo", first, 0, 1],
    ]
    (folder,) = (folder for folder, record in entries.entries("notebook") if record["name"] == "labelling")
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert ("lhc-headline" in report.partition("</style>")[2], "running kernel" in report) == (True, False)
    assert_verifies(folder)
