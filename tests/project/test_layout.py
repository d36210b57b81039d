"""The rules that keep the package easy to find one's way in."""

import ast
import json
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core import _moved
from lhc_core.journal import notebooks

REPO = Path(__file__).parents[2]
MODULES = sorted((REPO / "lhc_core").rglob("*.py"))
WORKFLOWS = [path for path in sorted(REPO.glob("notebooks/*.ipynb")) if path.stem != "start"]
LAYERS = [
    {"_util", "_moved"},
    {"study", "tasks"},
    {"stats", "store", "models"},
    {"runner"},
    {"generation", "judging", "agents", "importers"},
    {"analysis"},
    {"display"},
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


def edges(package):
    """(importer, imported) for every import inside `package`, as tuples of names below it."""
    for path in package.rglob("*.py"):
        for name in imports(path):
            if name.startswith(f"{package.name}."):
                yield path.relative_to(package).with_suffix("").parts, tuple(name.split(".")[1:])


def cycle(package):
    """Siblings at any depth, packages or modules, that import each other, directly or through others."""
    graph = defaultdict(set)
    for source, target in edges(package):
        depth = next((n for n, (a, b) in enumerate(zip(source, target, strict=False), 1) if a != b), None)
        if depth and source[depth - 1] != "__init__":
            graph[".".join(source[:depth])].add(".".join(target[:depth]))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def test_imports_go_one_way():
    assert [(a, b) for a, b in edges(REPO / "lhc_core") if layer(b[0]) > layer(a[0])] == []


def test_nothing_imports_what_imports_it():
    assert cycle(REPO / "lhc_core") == set()


def test_a_cycle_between_two_packages_of_one_layer_is_caught(tmp_path):
    for name, text in {"gates/plan.py": "from core.audit import a", "audit/a.py": "", "audit/b.py": ""}.items():
        (tmp_path / "core" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "core" / name).write_text(text)
    assert cycle(tmp_path / "core") == set()
    (tmp_path / "core/audit/b.py").write_text("def late():\n    import core.gates.other")
    assert cycle(tmp_path / "core") == {"gates", "audit"}


def test_no_module_takes_the_path_of_a_moved_one_or_uses_it():
    own = {".".join(path.relative_to(REPO / "lhc_core").with_suffix("").parts) for path in MODULES}
    assert not {name.removesuffix(".__init__") for name in own} & _moved.MODULES.keys()
    used = {".".join(target[:n]) for _, target in edges(REPO / "lhc_core") for n in (1, 2, 3)}
    assert not used & _moved.MODULES.keys()


def test_only_the_client_talks_to_a_model_server():
    assert {path.parent.name for path in MODULES for name in imports(path) if name.startswith("openai")} == {"models"}


def test_every_public_name_resolves_and_no_module_shares_one():
    assert all(callable(getattr(lhc, name)) for name in lhc.__all__)
    assert not {*(path.stem for path in (REPO / "lhc_core").iterdir()), *_moved.MODULES} & set(lhc.__all__)


def test_the_command_starts_without_heavy_imports():
    code = "import sys, lhc_core.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "numpy", "openai", "pydantic", "papermill", "IPython"} & set(loaded)


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_opens_and_seals_its_entry(path):
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in cells)
    cells = [cell for cell in cells if not "".join(cell["source"]).startswith("# More parameters")]
    assert "parameters" in cells[0]["metadata"]["tags"]
    assert f'lhc.open_entry("{path.stem}")' in "".join(cells[1]["source"])
    assert "entry.seal()" in "".join(cells[-1]["source"])


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.stem)
def test_a_notebook_has_its_defaults_in_its_metadata_and_a_place_on_the_start_page(path):
    notebook = notebooks.read(path)
    saved = {name: each.default for name, each in notebooks.saved_parameters(notebook).items()}
    assert notebook.metadata.lhc.defaults == saved, "A new default goes in the notebook's metadata too: lhc.defaults"
    assert f"]({path.name})" in (REPO / "notebooks/start.ipynb").read_text()
