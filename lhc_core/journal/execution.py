"""Run a notebook into the journal."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import nbformat
from nbformat import NotebookNode
from papermill.parameterize import parameterize_notebook
from papermill.translators import translate_parameters

from lhc_core import workspace
from lhc_core.journal import engine, notebooks, parameters, report, standing
from lhc_core.journal.entry import Entry
from lhc_core.journal.opening import HANDOVER
from lhc_core.records import entries
from lhc_core.records.entries import EntryRecord

SOURCE, EXECUTED, REPORT = "source.ipynb", "notebook.ipynb", "report.html"


@dataclass(frozen=True)
class Outcome:
    folder: Path
    record: EntryRecord
    shown: list[str]  # for the terminal: retractions, then what the cells tagged `terminal` showed
    traceback: str | None  # of an error that is not an LhcError


def run_notebook(
    path: Path,
    given: Mapping[str, Any],
    *,
    name: str | None = None,
    refers_to: Iterable[tuple[str, Path]] = (),
    environment: Mapping[str, str] = os.environ,
) -> Outcome:
    """Execute a notebook and seal its entry, whether or not it reaches its end."""
    name, source = name or path.stem, notebooks.read(path)
    known = notebooks.declared(source)
    values = parameters.interpret(given, known, name)
    entry = Entry.create("notebook", name, {**{key: each.default for key, each in known.items()}, **values})
    for relation, folder in refers_to:
        entry.refer(relation, folder)
    entry.record["details"] = {"notebook": workspace.shown(path)}
    entry.write(SOURCE, _text(notebooks.cleaned(source, entry.scrubber())))
    entry.save()

    source.metadata.papermill = {}
    notebook = parameterize_notebook(source, values) if values else source
    # An MPLBACKEND meant for scripts would keep the figures out of the notebook.
    variables = {key: value for key, value in environment.items() if key != "MPLBACKEND"}
    stopped = engine.execute(
        notebook, {**variables, "LHC_WORKSPACE": str(workspace.root()), HANDOVER: str(entry.folder)}
    )
    return _seal(Entry(entry.folder, entries.read_entry(entry.folder)), notebook, values, stopped)


def _seal(entry: Entry, executed: NotebookNode, given: Iterable[str], stopped: BaseException | None) -> Outcome:
    record, scrubber = entry.record, entry.scrubber()
    # The kernel was given the real paths; the stored notebook has them as the entry names them.
    values = {key: record["note"] if key == "note" else record["parameters"][key] for key in given}
    executed.metadata.papermill["parameters"] = values
    for cell in executed.cells:
        if "injected-parameters" in notebooks.tags(cell):
            cell.source = translate_parameters("python3", "python", values)
    notebook = notebooks.cleaned(executed, scrubber)

    status: Literal["complete", "failed", "interrupted"] = "failed"
    error, traceback = notebooks.first_error(notebook), None
    if isinstance(stopped, KeyboardInterrupt):
        status, record["error"] = "interrupted", "Interrupted. What was stored is kept, and the same command resumes."
    elif error is not None and error.ename == "LhcError":
        record["error"] = error.evalue
    elif error is not None:
        record["error"], traceback = f"{error.ename}: {error.evalue}", "\n".join(error.traceback)
    elif stopped is not None:
        record["error"] = scrubber.diagnostic(str(stopped))
    else:
        status = "complete"
    record["status"], record["answer"] = status, notebooks.answer(notebook)

    withdrawn = standing.retraction_lines(entry.folder, record, entries.entries("retraction"))
    entry.write(EXECUTED, _text(notebook))
    entry.write(REPORT, report.page(record, notebook, banners=withdrawn))
    entry.finish(status)
    shown = [*standing.retracted_twins(record), *withdrawn, *notebooks.for_terminal(notebook)]
    return Outcome(entry.folder, record, shown, traceback)


def _text(notebook: NotebookNode) -> str:
    return nbformat.writes(notebook) + "\n"
