"""Child processes that cannot outlive this one.

A child reads one line of JSON from its standard input and answers with one on its standard output. The input then
stays open as a lifeline: however this process ends, the operating system closes it, and the child exits.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from lhc_core._util.errors import LhcError

# A child reads only local files, so it gets the variables that find libraries and devices, and no key or token.
_PASSED_ON = re.compile(
    r"PATH|HOME|USER|LOGNAME|TMPDIR|LANG|TZ|CC|CXX|VIRTUAL_ENV|CONDA_PREFIX|XDG_CACHE_HOME"
    r"|(LC_|LD_|DYLD_|PYTHON|OMP_|KMP_|MKL_|OPENBLAS_|CUDA_|CUBLAS_|NVIDIA_|HIP_|HSA_|ROCR_|TORCH|PYTORCH_|MLX_).*"
)
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_FOLDERS = re.compile(r"""(?<![\w.:/])/(?:[^/\s'"]+/)+""")


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    home = Path(__file__).parents[3]
    if not home.name.endswith("-packages"):  # a checkout, which need not be installed
        kept["PYTHONPATH"] = os.pathsep.join(filter(None, [str(home), kept.get("PYTHONPATH")]))
    own = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    return {name: value for name, value in kept.items() if not _SECRET.search(name)} | own


def without_folders(text: str) -> str:
    """Text that may be stored: each absolute path is cut to its last part."""
    return _FOLDERS.sub("", text)


class Child:
    """One run of `lhc_core.models.local.child`, killed on leaving the `with` block."""

    def __init__(self, job: str) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed by __exit__)
        self._last_words = ""
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lhc_core.models.local.child", job, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=_environment(),
            start_new_session=True,  # Ctrl-C reaches only the parent, which then stops the child in good order
        )

    def ask(self, question: dict[str, Any]) -> dict[str, Any]:
        """Send the child its job, and wait for its answer or its death."""
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(question).encode() + b"\n")
            self.process.stdin.flush()
        line = self.process.stdout.readline()
        if not line:
            self.process.wait()
            raise LhcError(self.log_tail(), remedy="Check the model's files, and that it fits in memory.")
        answer: dict[str, Any] = json.loads(line)
        if "problem" in answer:
            raise LhcError(without_folders(answer["problem"]), remedy=answer["remedy"])
        return answer

    def log_tail(self) -> str:
        """The child's last lines, and how it ended if it has."""
        if self._log.closed:
            return self._last_words
        size = os.fstat(self._log.fileno()).st_size
        text = os.pread(self._log.fileno(), 4000, max(0, size - 4000)).decode(errors="replace")
        lines = [line for line in without_folders(text).splitlines() if line.strip(" ^~")][-12:]
        code = self.process.poll()
        if code == -signal.SIGKILL:
            lines.append("The process was killed (signal 9), as happens when memory runs out.")
        elif code is not None:
            lines.append(f"The process ended with {f'signal {-code}' if code < 0 else f'exit code {code}'}.")
        return "\n".join(lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._last_words = self.log_tail()
        self.process.kill()  # it holds nothing worth saving
        self.process.wait()
        for stream in (self.process.stdin, self.process.stdout, self._log):
            assert stream
            with suppress(BrokenPipeError):
                stream.close()


def ask_child(job: str, question: dict[str, Any]) -> dict[str, Any]:
    """The answer of a child that does one short job."""
    with Child(job) as child:
        return child.ask(question)
