"""The rules that keep the package easy to find one's way in."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import lhc_core as lhc

REPO = Path(__file__).parents[2]
MODULES = sorted((REPO / "lhc_core").rglob("*.py"))
LAYERS = [
    {"errors", "hashing", "workspace", "userfiles"},
    {"study", "tasks", "records"},
    {"stats", "runs", "client", "servers"},
    {"scheduling"},
    {"generation", "judging", "agents", "importers"},
    {"diagnostics", "gates"},
    {"views"},
    {"cli", "journal", "__init__", "__main__"},
]


def layer(name):
    return next(number for number, names in enumerate(LAYERS) if name in names)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_go_one_way():
    upward = [
        f"{path.relative_to(REPO)} imports {name}"
        for path in MODULES
        for name in imports(path)
        if name.startswith("lhc_core.")
        and layer(name.split(".")[1]) > layer(path.relative_to(REPO).with_suffix("").parts[1])
    ]
    assert upward == []


def test_only_the_client_talks_to_a_model_server():
    assert {path.parent.name for path in MODULES for name in imports(path) if name.startswith("openai")} == {"client"}


def test_every_public_name_resolves_and_no_module_shares_one():
    assert all(callable(getattr(lhc, name)) for name in lhc.__all__)
    assert not {path.parent.name if path.stem == "__init__" else path.stem for path in MODULES} & set(lhc.__all__)


def test_the_command_starts_without_heavy_imports():
    code = "import sys, lhc_core.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "numpy", "openai", "pydantic", "papermill", "IPython"} & set(loaded)


@pytest.mark.parametrize("path", sorted(REPO.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_opens_and_seals_its_entry(path):
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in cells)
    assert "parameters" in cells[0]["metadata"]["tags"]
    assert f'lhc.open_entry("{path.stem}")' in "".join(cells[1]["source"])
    assert "entry.seal()" in "".join(cells[-1]["source"])


def test_links_between_the_docs_lead_somewhere():
    pages = [REPO / "README.md", *REPO.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)#\s]+)", page.read_text())]
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
    assert {page.name for page in pages[1:]} <= {Path(link).name for page, link in links if page == pages[0]}
