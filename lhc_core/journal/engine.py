"""Execute a notebook with papermill, in a kernel of this environment, relaying what the terminal should see."""

import logging
import os
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager

from lhc_core import workspace
from lhc_core.views.show import printable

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
