"""Find and read a notebook, and make an executed one fit to keep."""

import re
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import read_text
from lhc_core._util.hashing import digest, file_digest
from lhc_core.display.show import ASIDE
from lhc_core.journal import parameters
from lhc_core.journal.privacy import Scrubber
from lhc_core.store.entries import EntryRecord

MAX_BYTES = 256 * 2**20
_INVALID = (ValueError, AttributeError, KeyError, TypeError, RecursionError, nbformat.ValidationError)
_BINARY = ("image/png", "image/jpeg", "image/gif", "application/pdf")
METADATA = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
_BAR = re.compile(r"\r[^\r\n]*\[\d+:\d\d")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def find(name: str) -> Path:
    """A notebook from its path, or from its name among the workspace's notebooks and then the shipped ones."""
    shelves = [workspace.root() / "notebooks", workspace.bundled("notebooks")]
    file = workspace.user_path(name if name.endswith(".ipynb") else f"{name}.ipynb")
    folders = (
        [Path.cwd(), workspace.root(), *shelves] if name.endswith(".ipynb") or "/" in name else [*shelves, Path.cwd()]
    )
    for folder in folders:
        if (folder / file).is_file():
            return folder / file
    known = sorted({path.stem for shelf in shelves for path in shelf.glob("*.ipynb")})
    raise LhcError("is not a notebook", file=name, remedy=suggest(Path(name).stem, known))


def read(path: Path) -> NotebookNode:
    """A notebook without its outputs, and without the parameters of an earlier execution."""
    stored = read_text(path, max_bytes=MAX_BYTES)
    try:
        notebook = nbformat.v4.upgrade(nbformat.reads(stored, as_version=4))
        nbformat.validate(notebook)
    except _INVALID:
        remedy = "Open it in JupyterLab and save it again."
        raise LhcError("is not a valid notebook", file=workspace.shown(path), remedy=remedy) from None
    added = {"injected-parameters", "papermill-error-cell-tag"}
    notebook.cells = [cell for cell in notebook.cells if not added & set(tags(cell))]
    notebook.metadata = nbformat.from_dict(
        METADATA | {key: notebook.metadata[key] for key in {"lhc"} & notebook.metadata.keys()}
    )
    return blank(notebook)


def blank(notebook: NotebookNode) -> NotebookNode:
    """A copy without outputs."""
    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        cell.metadata = {"tags": tags(cell)}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def text(notebook: NotebookNode) -> str:
    """A notebook as an entry stores it: nbstripout keeps its outputs, and JupyterLab does not let it be edited."""
    notebook = deepcopy(notebook)
    notebook.metadata.keep_output = True
    for cell in notebook.cells:
        cell.metadata.update(editable=False, deletable=False)
    return nbformat.writes(notebook) + "\n"


def with_parameters(notebook: NotebookNode, record: EntryRecord) -> NotebookNode:
    """A copy that sets the entry's parameters in a cell of their own, whatever the saved cell says."""
    notebook.metadata.papermill = {}
    if not any("parameters" in tags(cell) for cell in notebook.cells):
        notebook.cells.insert(0, nbformat.v4.new_code_cell(metadata={"tags": ["parameters"]}))
    return parameterize_notebook(notebook, {**record["parameters"], "note": record["note"]})


def content_digest(stored: str) -> str:
    """A hash of a notebook's cells and outputs. JupyterLab rewrites the rest as soon as it opens one."""
    cells, loose = nbformat.reads(stored, as_version=4).cells, {"metadata": None, "execution_count": None}
    outputs = ([output | loose for output in _joined(cell.get("outputs", []))] for cell in cells)
    return digest([[c.cell_type, c.source, c.get("attachments") or {}, o] for c, o in zip(cells, outputs, strict=True)])


def was_only_saved(path: Path, sealed: str, content: object) -> bool:
    """Whether a notebook of an entry has the cells and outputs that it had when its hash was `sealed`.

    An older seal has no `content_digest`; but JupyterLab, on opening a notebook, keeps a copy as its checkpoint.
    """
    checkpoint = path.parent / ".ipynb_checkpoints" / f"{path.stem}-checkpoint.ipynb"
    with suppress(LhcError, *_INVALID):
        if content is None and checkpoint.is_file() and file_digest(checkpoint) == sealed:
            content = content_digest(read_text(checkpoint, max_bytes=MAX_BYTES))
        return content_digest(read_text(path, max_bytes=MAX_BYTES)) == content
    return False


def has_no_outputs(path: Path) -> bool:
    with suppress(LhcError, *_INVALID):
        cells = nbformat.reads(read_text(path, max_bytes=MAX_BYTES), as_version=4).cells
        return not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    return False


def tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))


def holds_parameters(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and ("parameters" in tags(cell) or cell.source.startswith(parameters.MORE))


def saved_parameters(notebook: NotebookNode) -> dict[str, parameters.Parameter]:
    return parameters.declared("\n".join(cell.source for cell in notebook.cells if holds_parameters(cell)))


def declared(notebook: NotebookNode) -> dict[str, parameters.Parameter]:
    """The notebook's parameters. Every notebook takes a note."""
    return {**saved_parameters(notebook), "note": parameters.Parameter("", True)}


def cleaned(notebook: NotebookNode, scrubber: Scrubber) -> NotebookNode:
    """A copy with no key, path or host name of this machine, and no progress bars."""
    cells = []
    for cell in notebook.cells:
        copy = scrubber.value({key: value for key, value in cell.items() if key not in ("outputs", "attachments")})
        if "attachments" in cell:
            copy["attachments"] = cell.attachments
        if cell.cell_type == "code":
            copy["outputs"] = list(filter(None, (_output(output, scrubber) for output in _joined(cell.outputs))))
        cells.append(copy)
    return nbformat.from_dict({**notebook, "metadata": scrubber.value(notebook.metadata), "cells": cells})


def _joined(outputs: list[NotebookNode]) -> list[dict[str, Any]]:
    """A stream arrives in pieces, which may split a key or a progress bar."""
    groups: list[list[NotebookNode]] = []
    for output in outputs:
        if groups and output.output_type == "stream" and groups[-1][0].get("name") == output.name:
            groups[-1].append(output)
        else:
            groups.append([output])
    return [{**g[0], "text": "".join(o.text for o in g)} if "text" in g[0] else dict(g[0]) for g in groups]


def _output(output: dict[str, Any], scrubber: Scrubber) -> dict[str, Any] | None:
    if output["output_type"] == "error":
        lines = [scrubber.diagnostic(_COLOUR.sub("", line)) for line in output["traceback"]]
        return {**output, "evalue": scrubber.diagnostic(output["evalue"]), "traceback": lines}
    if output.get("name") == "stderr" or "\r" in output.get("text", ""):
        # A line that was drawn over is a progress bar, unless a message has the last word on it.
        ends = [line.rpartition("\r") for line in _COLOUR.sub("", output["text"]).replace("\r\n", "\n").split("\n")]
        kept = [last for _, drawn, last in ends if last.strip() and not _BAR.match(drawn + last)]
        return {**output, "text": scrubber.diagnostic("\n".join(kept)) + "\n"} if kept else None
    if "data" in output:
        data = {kind: value if kind in _BINARY else scrubber.value(value) for kind, value in output["data"].items()}
        return {**output, "data": data, "metadata": scrubber.value(output["metadata"])}
    return scrubber.value(output)


def first_error(notebook: NotebookNode) -> NotebookNode | None:
    """The error that stopped the notebook."""
    failed = (cell for cell in notebook.cells if cell.metadata.get("papermill", {}).get("exception"))
    return next((output for cell in failed for output in cell.outputs if output.output_type == "error"), None)


def _terminal_outputs(notebook: NotebookNode) -> list[NotebookNode]:
    outputs = [o for cell in notebook.cells if "terminal" in tags(cell) for o in cell.get("outputs", ())]
    return [output for output in outputs if _plain(output).strip() and ASIDE not in output.get("metadata", {})]


def for_terminal(notebook: NotebookNode) -> list[str]:
    """The text of what the cells tagged `terminal` showed."""
    return [_plain(output).strip("\n") for output in _terminal_outputs(notebook)]


def answer(notebook: NotebookNode) -> str | None:
    """The sentence that the notebook opens with: its first result's, or else its first text."""
    for output in _terminal_outputs(notebook):
        return str(output.get("metadata", {}).get("lhc_answer") or _plain(output).strip("\n"))
    return None


def tried(notebook: NotebookNode, name: str) -> dict[str, Any]:
    """The shipped default of each parameter that has another value in this copy of the notebook `name`.

    JupyterLab saves whatever is tried in the parameters cell, so a shipped notebook has its defaults in its metadata.
    """
    twin = workspace.bundled(f"notebooks/{name}.ipynb")
    shipped = read(twin) if not has_defaults(notebook) and twin.is_file() else notebook
    defaults = {"note": "", **(shipped.metadata.lhc.defaults if has_defaults(shipped) else {})}
    saved = saved_parameters(notebook)
    return {k: defaults[k] for k, each in saved.items() if k in defaults and each.written != repr(defaults[k])}


def has_defaults(notebook: NotebookNode) -> bool:
    own = notebook.metadata.get("lhc")
    return isinstance(own, dict) and isinstance(own.get("defaults"), dict)


def _plain(output: NotebookNode) -> str:
    if output.get("name") == "stdout":
        return output.text
    data = output.get("data", {})
    text = data.get("text/plain", "")
    return "" if text.startswith("<Axes") or any(kind.startswith(("image/", "application/")) for kind in data) else text
