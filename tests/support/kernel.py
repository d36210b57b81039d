"""A real kernel whose cells a test runs one by one, in any order, as JupyterLab does."""

import os
import sys
import threading
from dataclasses import dataclass
from queue import Empty

import nbformat
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

from lhc_core.journal import notebooks


class _Manager(KernelManager):
    @property
    def kernel_spec(self):
        return KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])


@dataclass
class Ran:
    ok: bool
    outputs: list

    @property
    def text(self):
        parts = (o.get("text") or o.get("data", {}).get("text/plain") or o.get("traceback", "") for o in self.outputs)
        return "\n".join(part if isinstance(part, str) else "\n".join(part) for part in parts)

    @property
    def red(self):
        return [o for o in self.outputs if o.output_type == "error" or o.get("name") == "stderr"]


class Kernel:
    """Setting `interrupt_when` (an event) from anywhere interrupts the cell that is running."""

    def __init__(self, folder):
        self.interrupt_when, self.send_ids = threading.Event(), True
        self._manager = _Manager()
        self._manager.start_kernel(cwd=folder, env={k: v for k, v in os.environ.items() if k != "MPLBACKEND"})
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(300)

    def run(self, cell):
        """A notebook's cell, or the source of one that is not saved."""
        source, about = (cell, {}) if isinstance(cell, str) else (cell.source, {"cellId": cell.id})
        content = {"code": source, "silent": False, "store_history": True, "allow_stdin": True, "stop_on_error": False}
        request = self._client.session.msg("execute_request", content, metadata=about if self.send_ids else {})
        self._client.shell_channel.send(request)
        outputs = []
        for _ in range(30_000):
            if self.interrupt_when.is_set():
                self.interrupt_when.clear()
                self._manager.interrupt_kernel()
            try:
                message = self._client.get_iopub_msg(timeout=0.02)
            except Empty:
                continue
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if message["msg_type"] in ("stream", "display_data", "execute_result", "error"):
                outputs.append(nbformat.v4.output_from_msg(message))
            elif message["content"].get("execution_state") == "idle":
                return Ran(all(output.output_type != "error" for output in outputs), outputs)
        raise TimeoutError(source)

    def run_all(self, cells):
        """Up to the first cell that fails."""
        outputs = []
        for cell in cells:
            outputs += (ran := self.run(cell)).outputs
            if not ran.ok:
                break
        return Ran(ran.ok, outputs)

    def stop(self, *, now=False):
        self._client.stop_channels()
        self._manager.shutdown_wait_time = 120
        self._manager.shutdown_kernel(now=now)


class Cells(list):
    """A notebook's code cells, as they stand in an editor."""

    def __init__(self, path):
        super().__init__(cell for cell in notebooks.read(path).cells if cell.cell_type == "code")
        self.parameters = next(cell for cell in self if "parameters" in cell.metadata.tags)
        self._saved = self.parameters.source

    def set(self, **values):
        self.parameters.source = "\n".join([self._saved, *(f"{name} = {value!r}" for name, value in values.items())])
        return self

    def since(self, text):
        """The first cell that holds `text`, and all after it."""
        return self[next(n for n, cell in enumerate(self) if text in cell.source) :]
