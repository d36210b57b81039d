"""A page in headless Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def browser_page(*, width=1280, height=900):
    """A Playwright page, in the Chromium or Chrome on PATH. Without one the test is skipped, unless one is required."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        stop = pytest.fail if os.environ.get("LHC_REQUIRE_BROWSER") else pytest.skip
        stop("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, timeout=180_000)
        try:
            page = browser.new_page(viewport={"width": width, "height": height})
            page.set_default_timeout(120_000)
            yield page
        finally:
            browser.close()
