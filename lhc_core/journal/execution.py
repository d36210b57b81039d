"""Run a notebook into the journal."""

import logging
import os
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager
from papermill.parameterize import parameterize_notebook
from papermill.translators import translate_parameters

from lhc_core._util import workspace
from lhc_core._util.text import printable
from lhc_core.journal import notebooks, parameters, summary
from lhc_core.journal.entry import Entry, Status
from lhc_core.journal.kernel import HANDOVER
from lhc_core.runner.progress import RELAYED
from lhc_core.store import entries, retractions
from lhc_core.store.entries import SOURCE, EntryRecord


@dataclass(frozen=True)
class Outcome:
    folder: Path
    record: EntryRecord
    retractions: list[str]  # of what it rests on, and of earlier runs like it
    shown: list[str]  # by the cells tagged `terminal`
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
    entry.write(SOURCE, notebooks.text(notebooks.cleaned(source, entry.scrubber())))
    entry.save()

    source.metadata.papermill = {}
    notebook = parameterize_notebook(source, values) if values else source
    # An MPLBACKEND meant for scripts would keep the figures out of the notebook.
    variables = {key: value for key, value in environment.items() if key != "MPLBACKEND"}
    stopped = execute(
        notebook, {**variables, "LHC_WORKSPACE": str(workspace.root()), HANDOVER: str(entry.folder), RELAYED: "1"}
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

    status: Status = "failed"
    error, traceback = notebooks.first_error(notebook), None
    if isinstance(stopped, KeyboardInterrupt):
        status, record["error"] = "interrupted", summary.interrupted(record["details"].get("results", ()))
    elif error is not None and error.ename == "LhcError":
        record["error"] = error.evalue
    elif error is not None:
        record["error"], traceback = f"{error.ename}: {error.evalue}", "\n".join(error.traceback)
    elif stopped is not None:
        record["error"] = scrubber.diagnostic(str(stopped))
    else:
        status = "complete"
    entry.finish(status, executed)
    withdrawn = retractions.retraction_lines(entry.folder, record, entries.entries("retraction"))
    lines = [*retractions.retracted_twins(record), *withdrawn]
    return Outcome(entry.folder, record, lines, notebooks.for_terminal(notebook), traceback)


GRACE_SECONDS = 30  # for an interrupted cell to stop its servers
LOG_EVERY_SECONDS = 10  # between progress lines when stderr is not a terminal
_CURSOR = re.compile(r"(\r|\x1b\[A)")  # all that tqdm needs


class _OwnKernel(AsyncKernelManager):
    @property
    def kernel_spec(self) -> KernelSpec:
        """Installed kernelspecs are not consulted: `python3` may well be another environment's."""
        argv = [sys.executable, "-P", "-m", "lhc_core.journal.kernel", "-f", "{connection_file}"]
        return KernelSpec(argv=argv, language="python")


class _Relay:
    """Passes the kernel's stderr on: progress bars as they move, or now and then as lines in a log."""

    def __init__(self) -> None:
        self._logged = -float("inf")
        self._held = ""

    def write(self, text: str) -> None:
        with suppress(OSError):  # a closed terminal or pipe must not cost the entry
            self._write(text)

    def _write(self, text: str) -> None:
        if sys.stderr.isatty():
            sys.stderr.write("".join(part if i % 2 else printable(part) for i, part in enumerate(_CURSOR.split(text))))
            return
        *lines, self._held = (self._held + text.replace("\x1b[A", "")).split("\n")
        if "\r" in self._held:
            self._held = self._held[self._held.rindex("\r") :]
            if self._held.strip() and time.monotonic() - self._logged > LOG_EVERY_SECONDS:
                self._logged = time.monotonic()
                lines.append(self._held)
        for line in lines:
            if last := line.rstrip().rpartition("\r")[2]:
                print(printable(last), file=sys.stderr)

    def flush(self) -> None:
        with suppress(OSError):
            sys.stderr.flush()


class _Client(PapermillNotebookClient):
    interrupted = False

    def execute_cell(self, cell: NotebookNode, cell_index: int) -> NotebookNode:
        if self.interrupted:
            raise KeyboardInterrupt
        return super().execute_cell(cell, cell_index)

    def signal_kernel(self, number: int) -> None:
        if pid := getattr(self.km and self.km.provisioner, "pid", None):
            with suppress(ProcessLookupError):
                os.kill(pid, number)


def execute(notebook: NotebookNode, environment: Mapping[str, str]) -> BaseException | None:
    """Fill in the notebook's outputs, up to the first cell that fails. Returns what else stopped it, if anything."""
    log = logging.Logger("kernel")
    log.addHandler(logging.NullHandler())
    manager = NotebookExecutionManager(notebook, progress_bar=False, autosave_cell_every=0)
    stopped: BaseException | None = None
    with tempfile.TemporaryDirectory(prefix="lhc-") as scratch, tempfile.TemporaryFile() as console:
        # Sockets in a private folder have no port to race for, but their path has a short limit.
        sockets = {"transport": "ipc", "ip": f"{scratch}/k"} if os.name == "posix" and len(scratch) < 90 else {}
        kernel = _OwnKernel(connection_file=str(Path(scratch, "kernel.json")), log=log, **sockets)
        client = _Client(
            manager,
            km=kernel,
            log=log,
            stderr_file=_Relay(),
            startup_timeout=300,
            iopub_timeout=60,
            record_timing=False,
            store_widget_state=False,
        )
        manager.notebook_start()
        with _interruptible(client):
            try:
                client.execute(cwd=workspace.root(), env=environment, stdout=console, stderr=console, cleanup_kc=True)
            except (RuntimeError, TimeoutError, KeyboardInterrupt) as error:  # a dead kernel is a RuntimeError
                console.seek(max(0, console.seek(0, os.SEEK_END) - 1000))
                said = console.read().decode(errors="replace").strip()
                stopped = RuntimeError(f"The kernel stopped ({error}). It may have run out of memory.\n{said}".strip())
        manager.notebook_complete()
    return KeyboardInterrupt() if client.interrupted else stopped


@contextmanager
def _interruptible(client: _Client) -> Iterator[None]:
    """The first Ctrl-C (or SIGTERM, or a closed terminal) interrupts the cell; a second one kills the kernel."""
    deadline = threading.Timer(GRACE_SECONDS, client.signal_kernel, [signal.SIGKILL])

    def handle(*_: Any) -> None:
        again, client.interrupted = client.interrupted, True
        client.signal_kernel(signal.SIGKILL if again else signal.SIGINT)
        if not again:
            deadline.start()

    numbers = (
        (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if threading.current_thread() is threading.main_thread() else ()
    )
    # Under nohup a hang-up is ignored, and must stay so.
    wanted = [n for n in numbers if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handle) for number in wanted}
    try:
        yield
    finally:
        deadline.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)
