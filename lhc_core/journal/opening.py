"""Open a notebook's entry from inside its kernel, however that was started."""

import atexit
import os
import sys
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from IPython import get_ipython

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.text import printable
from lhc_core.display import show
from lhc_core.display.templating import part
from lhc_core.journal import parameters, summary
from lhc_core.journal.cells import Watcher
from lhc_core.journal.kernel import HANDOVER
from lhc_core.journal.live import LiveEntry
from lhc_core.journal.steps import NotebookEntry
from lhc_core.runner.progress import in_notebook
from lhc_core.store import jsonl, retractions
from lhc_core.store.entries import read_entry

_INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds


def open_entry(name: str) -> NotebookEntry:
    """Start the journal entry of the notebook `name`, with its parameters.

    Call it after the `parameters` cell, which is recognised by its `note`. The variables are set to what they were
    meant to be (JSON text becomes a list), and a parameter that the notebook does not have is an error.
    """
    if (shell := get_ipython()) is None:
        return NotebookEntry.create("notebook", name, {})
    values = _read_parameters(shell, name)
    shell.user_ns.update(values)
    entry = _kernel(shell).open(name, values)
    for line in retractions.retracted_twins(entry.record):
        show.aside(part("box", line, "grave"), line, "retraction")
    return entry


class _Kernel:
    """What the journal adds to a kernel, once."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._entry: NotebookEntry | None = None
        self._live: LiveEntry | None = None
        self._watcher: Watcher | None = None
        self._written: list[str] = []  # the run folders that the running cell has opened
        self._show_warning, warnings.showwarning = warnings.showwarning, self._warn
        shell.set_custom_exc((KeyboardInterrupt,), self._interrupted)
        shell.events.register("pre_run_cell", lambda _: self._written.clear())
        jsonl.ON_WRITING.append(self._writing)
        atexit.register(self._exit)

    def open(self, name: str, values: dict[str, Any]) -> NotebookEntry:
        if handed := os.environ.pop(HANDOVER, None):  # `lhc run` runs each cell once, in order
            self._entry = NotebookEntry(Path(handed), read_entry(Path(handed)), sealed_by_caller=True)
            self._entry.set_parameters(values)
        elif hasattr(self._shell, "kernel"):
            self._watcher = self._watcher or Watcher(self._shell)
            self._entry = self._live = LiveEntry.open(name, values, self._watcher, self._live)
        else:
            self._entry = NotebookEntry.create("notebook", name, values)
        return self._entry

    def _writing(self, folder: Path) -> None:
        self._written.append(workspace.shown(folder))
        if self._entry:
            self._entry.writing(folder)

    def _interrupted(self, _: Any, kind: type, error: Any, traceback: Any, **__: Any) -> None:
        """Say what was kept, in place of a traceback through our own frames."""
        if self._written:
            error._render_traceback_ = lambda: [summary.interrupted(self._written)]
        self._shell.showtraceback((kind, error, traceback))

    def _warn(self, message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        """Our warnings are sentences for the reader: neither red, nor headed by the path of a source file."""
        if not issubclass(category, LhcWarning):
            self._show_warning(message, category, *args, **kwargs)
            return
        show.aside(part("box", str(message), "warning"), f"Warning: {message}", "warning")
        if not in_notebook():
            print(f"Warning: {printable(message)}", file=sys.stderr)

    def _exit(self) -> None:
        with suppress(LhcError):
            if self._live:
                self._live.abandon()


_kernel = cache(_Kernel)


def _read_parameters(shell: Any, notebook: str) -> dict[str, Any]:
    """A kernel cannot see its notebook's tags, so the parameters are found in the cells that it has run."""
    cells = shell.history_manager.input_hist_parsed[1:]
    # A kernel may have served another notebook, whose parameters are not this one's.
    last = max((i for i, cell in enumerate(cells) if parameters.is_declaration(cell)), default=0)
    others = [i + 1 for i, cell in enumerate(cells[:last]) if "open_entry(" in cell and notebook not in cell]
    cells = cells[max(others, default=0) :]
    # Only papermill adds a cell, and it takes no input; a person may head their own cell the same way and run it twice.
    attended = getattr(getattr(shell, "kernel", None), "_allow_stdin", True)
    names = [parameters.declared(cell) for cell in cells]
    has_note = [parameters.is_declaration(cell) for cell in cells]
    headed = [i for i, cell in enumerate(cells) if i and cell.startswith(_INJECTED) and not attended]
    injected = [i for i in headed if has_note[i - 1] or not has_note[i]]
    known: dict[str, parameters.Parameter] = {}
    for i, cell in enumerate(cells):
        if i not in injected and (has_note[i] or i + 1 in injected) and "open_entry(" not in cell:
            known |= names[i]
    given = [*known, *(name for i in injected for name in names[i])]
    return parameters.interpret({name: shell.user_ns[name] for name in given if name in shell.user_ns}, known, notebook)
