"""Open a notebook's entry from inside its kernel, however that was started."""

import os
import warnings
from pathlib import Path
from typing import Any

from IPython import get_ipython

from lhc_core._util.errors import LhcWarning
from lhc_core._util.text import printable
from lhc_core.display import show
from lhc_core.journal import parameters
from lhc_core.journal.kernel import HANDOVER
from lhc_core.journal.steps import NotebookEntry
from lhc_core.store import retractions
from lhc_core.store.entries import read_entry

_INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds


def open_entry(name: str) -> NotebookEntry:
    """Start the journal entry of the notebook `name`, with its parameters.

    Call it after the `parameters` cell, which is recognised by its `note`. The variables are set to what they were
    meant to be (JSON text becomes a list), and a parameter that the notebook does not have is an error.
    """
    shell = get_ipython()
    values = {}
    if shell is not None:
        _shorten_warnings()
        values = _read_parameters(shell, name)
        shell.user_ns.update(values)
    if handed := os.environ.pop(HANDOVER, None):
        entry = NotebookEntry(Path(handed), read_entry(Path(handed)), sealed_by_caller=True)
        entry.set_parameters(values)
    else:
        entry = NotebookEntry.create("notebook", name, values)
    if shell is not None:
        show.notes(retractions.retracted_twins(entry.record), "grave")
    return entry


def _read_parameters(shell: Any, notebook: str) -> dict[str, Any]:
    """A kernel cannot see its notebook's tags, so the parameters are found in the cells that it has run."""
    cells = shell.history_manager.input_hist_parsed[1:]
    # Only papermill adds a cell, and it takes no input; a person may head their own cell the same way and run it twice.
    attended = getattr(getattr(shell, "kernel", None), "_allow_stdin", True)
    names = [parameters.declared(cell) for cell in cells]
    has_note = ["note" in each and isinstance(each["note"].default, str) for each in names]
    headed = [i for i, cell in enumerate(cells) if i and cell.startswith(_INJECTED) and not attended]
    injected = [i for i in headed if has_note[i - 1] or not has_note[i]]
    known: dict[str, parameters.Parameter] = {}
    for i, cell in enumerate(cells):
        declares = has_note[i] or i + 1 in injected or cell.startswith(parameters.MORE)
        if i not in injected and declares and "open_entry(" not in cell:
            known |= names[i]
    given = [*known, *(name for i in injected for name in names[i])]
    return parameters.interpret({name: shell.user_ns[name] for name in given if name in shell.user_ns}, known, notebook)


def _shorten_warnings() -> None:
    """Our warnings are sentences for the reader: without this, each starts with the path of a source file."""
    default = warnings.formatwarning

    def formatted(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> str:
        ours = issubclass(category, LhcWarning)
        return f"Warning: {printable(message)}\n" if ours else default(message, category, *args, **kwargs)

    if default.__module__ != __name__:
        warnings.formatwarning = formatted
