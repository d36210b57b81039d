"""Make a workspace, execute a notebook in it as a user would, and read the entry that it leaves."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nbformat
from click.testing import CliRunner

from lhc_core.cli import main
from lhc_core.store import entries

REPO = Path(__file__).parents[2]
LHC = [sys.executable, "-m", "lhc_core"]


def make_workspace(folder, *extra):
    """Copy notebooks/, tasks/ and the `extra` folders of the checkout into `folder`."""
    for name in ("notebooks", "tasks", *extra):
        shutil.copytree(REPO / name, Path(folder) / name, dirs_exist_ok=True)
    return Path(folder)


def write_notebook(path, parameters, *cells):
    """A notebook of code cells. One that starts with `# terminal` is tagged so."""
    code = nbformat.v4.new_code_cell
    made = [code(parameters, metadata={"tags": ["parameters"]})]
    made += [code(cell, metadata={"tags": ["terminal"] if cell.startswith("# terminal") else []}) for cell in cells]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=made, metadata={"kernelspec": kernel}), path)
    return Path(path)


def lhc(*arguments, input=None):
    """Run a command in this process."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], input=input, catch_exceptions=False)


@dataclass
class Executed:
    returncode: int
    stdout: str
    stderr: str
    folder: Path | None

    @property
    def record(self):
        return entries.read_entry(self.folder)

    @property
    def notebook(self):
        return nbformat.read(self.folder / "notebook.ipynb", as_version=4)

    @property
    def html(self):
        return (self.folder / "report.html").read_text(encoding="utf-8")

    @property
    def outputs(self):
        return [output for cell in self.notebook.cells for output in cell.get("outputs", ())]

    @property
    def text(self):
        return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in self.outputs)

    @property
    def images(self):
        return [output.data["image/png"] for output in self.outputs if "image/png" in output.get("data", {})]

    def figure(self, name):
        return {figure["name"]: figure["result"] for figure in self.record["figures"]}[name]


def run_notebook(notebook, /, *, check=True, **parameters):
    """`lhc run` in the working directory's workspace."""
    command = [*LHC, "run", str(notebook)]
    for name, value in parameters.items():
        text = os.fspath(value) if isinstance(value, str | Path) else json.dumps(value, default=os.fspath)
        command += ["-p", name, text]
    before = set(entries.folders())
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    written = [folder for folder, _ in entries.entries("notebook") if folder not in before]
    return Executed(done.returncode, done.stdout, done.stderr, written[0] if written else None)


def assert_verifies(folder):
    """The entry is intact, and every one of its figures is computed again to the same value."""
    result = lhc("verify", folder)
    assert result.exit_code == 0, result.output
    assert [
        figure["not_recomputable"] for figure in entries.read_entry(folder)["figures"] if figure["not_recomputable"]
    ] == []
