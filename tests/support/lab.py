"""A real JupyterLab on loopback, with settings of its own."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def notebook_in_lab(page, workspace, notebook):
    """Open a notebook of the workspace in `page`, and run all its cells. It gives a function that opens another."""
    with tempfile.TemporaryDirectory() as name:
        home, token = Path(name), secrets.token_hex()
        for plugin, settings in _SETTINGS.items():
            path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(settings))
        folders = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "data", "runtime")}
        options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
        options += ["--LabApp.news_url=None", "--ServerApp.jpserver_extensions=jupyter_lsp=False"]
        with (home / "log").open("w") as log:
            server = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", *options],
                cwd=workspace,
                env={**os.environ, **folders, "JUPYTER_TOKEN": token, "IPYTHONDIR": str(home / "ipython")},
                stdout=log,
                stderr=log,
            )
        try:
            address = _address(server, home)

            def open_(page, notebook):
                page.goto(f"{address}lab/workspaces/{secrets.token_hex(4)}/tree/{notebook}?token={token}")
                page.get_by_text("| Idle").wait_for()

            open_(page, notebook)
            run_all(page)
            yield open_
        finally:
            server.terminate()
            try:
                server.wait(60)
            finally:
                server.kill()


def run_all(page):
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()


def _address(server, home):
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        for path in home.glob("runtime/jpserver-*.json"):
            if path.read_text().endswith("}"):
                return json.loads(path.read_text())["url"]
        time.sleep(0.1)
    raise AssertionError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")
