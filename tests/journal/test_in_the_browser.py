"""From Run All to the report, as a user goes, in JupyterLab on a laptop's screen."""

import pytest

from lhc_core.store import entries
from tests.support.browser import browser_page
from tests.support.lab import notebook_in_lab
from tests.support.notebooks import lhc, make_workspace


@pytest.mark.slow
def test_the_answer_is_on_the_first_screen_the_report_is_linked_and_autosave_breaks_nothing(workspace, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    make_workspace(workspace, "results/example-trials")
    with browser_page(width=1280, height=800) as page, notebook_in_lab(page, workspace, "notebooks/replication.ipynb"):
        link = page.get_by_role("link", name="Open the report")
        link.wait_for()
        ((folder, record),) = entries.entries()
        question = page.get_by_role("heading", name="Replication")
        question.scroll_into_view_if_needed()
        headline = page.locator(".lhc-headline").first
        top, bottom = question.bounding_box()["y"], page.locator(".lhc-trust").first.bounding_box()["y"]
        assert 0 < top < bottom < 750 and record["status"] == "complete"
        assert page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count() == 0
        answer = headline.inner_text()

        link.click()
        report = page.frame_locator(".jp-HTMLViewer iframe")
        assert report.locator(".lhc-headline").first.inner_text() == answer
        assert report.locator("img[alt=figure]").count() >= 1
        text = report.locator("body").inner_text()
        assert all(part in text for part in ("Are my trials independent", "results/example", "Terms"))

        sealed = (folder / "notebook.ipynb").read_bytes()
        page.get_by_role("menuitem", name="File", exact=True).click()
        page.locator('.lm-Menu [data-command="filebrowser:open-path"]').click()
        page.locator(".jp-Dialog input").fill(f"{entries.label(folder)}/notebook.ipynb")
        page.locator(".jp-Dialog .jp-mod-accept").click()
        page.get_by_role("tab", name="notebook.ipynb").wait_for()
        page.locator(".jp-NotebookPanel .lhc-headline:visible").first.click()
        page.get_by_text("| Idle").wait_for()
        with page.expect_response(lambda reply: reply.request.method == "PUT" and "notebook.ipynb" in reply.url):
            page.keyboard.press("Control+s")  # as autosave does
    assert (folder / "notebook.ipynb").read_bytes() != sealed
    assert lhc("verify", folder).exit_code == 0
