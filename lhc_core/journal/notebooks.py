"""Find and read a notebook, and make an executed one fit to keep."""

import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import read_text
from lhc_core.journal import parameters
from lhc_core.journal.privacy import Scrubber

_BINARY = ("image/png", "image/jpeg", "image/gif", "application/pdf")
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
    text = read_text(path, max_bytes=256 * 2**20)
    try:
        notebook = nbformat.v4.upgrade(nbformat.reads(text, as_version=4))
        nbformat.validate(notebook)
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError, nbformat.ValidationError):
        remedy = "Open it in JupyterLab and save it again."
        raise LhcError("is not a valid notebook", file=workspace.shown(path), remedy=remedy) from None
    added = {"injected-parameters", "papermill-error-cell-tag"}
    notebook.cells = [cell for cell in notebook.cells if not added & set(tags(cell))]
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for cell in notebook.cells:
        cell.metadata = {"tags": tags(cell)}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))


def holds_parameters(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and ("parameters" in tags(cell) or cell.source.startswith(parameters.MORE))


def declared(notebook: NotebookNode) -> dict[str, parameters.Parameter]:
    """The notebook's parameters. Every notebook takes a note."""
    source = "\n".join(cell.source for cell in notebook.cells if holds_parameters(cell))
    return {**parameters.declared(source), "note": parameters.Parameter("", True)}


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
    if output.get("name") == "stderr":
        # A line that was drawn over is a progress bar, unless a message has the last word on it.
        ends = [line.rpartition("\r") for line in _COLOUR.sub("", output["text"]).replace("\r\n", "\n").split("\n")]
        kept = [last for _, drawn, last in ends if last.strip() and not (drawn and re.search(r"\[\d+:\d\d", last))]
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
    return [output for output in outputs if _plain(output).strip()]


def for_terminal(notebook: NotebookNode) -> list[str]:
    """The text of what the cells tagged `terminal` showed."""
    return [_plain(output).strip("\n") for output in _terminal_outputs(notebook)]


def answer(notebook: NotebookNode) -> str | None:
    """The sentence that the notebook opens with: its first result's, or its first text that is not a retraction."""
    for output in _terminal_outputs(notebook):
        if sentence := output.get("metadata", {}).get("lhc_answer"):
            return str(sentence)
        if not (text := _plain(output).strip("\n")).startswith("RETRACTED"):
            return text
    return None


def _plain(output: NotebookNode) -> str:
    if output.get("name") == "stdout":
        return output.text
    data = output.get("data", {})
    text = data.get("text/plain", "")
    return "" if text.startswith("<Axes") or any(kind.startswith(("image/", "application/")) for kind in data) else text
