"""Where everything that a model writes is run: no network, none of the user's files or environment, and caps.

Each command gets a new sandbox over the episode's scratch folder, so no process outlives its command. The host never
opens a file in that folder (it could be a link to one of the user's): reading and writing happen inside too.
"""

import io
import json
import os
import platform
import re
import selectors
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from lhc_core._util.errors import LhcError

SECONDS = 10.0
MEMORY = 1 << 30
PROCESSES = 64
OUTPUT = 1 << 20
FILE_SIZE = 32 << 20
DISK = 256 << 20

_OWN_SECONDS = 120.0  # for our own scripts, which only a starved machine makes slow
_NOBODY = 65534
_PATH = "/usr/bin:/bin:/usr/local/bin"
_SYSTEM = (  # not all of /usr: containers keep the user's own project in /usr/src
    *(f"{top}/{name}" for top in ("/usr", "") for name in ("bin", "sbin", "lib", "lib64")),
    *("/usr/libexec", "/usr/share", "/usr/local/bin", "/usr/local/lib", "/etc/alternatives", "/etc/ld.so.cache"),
)
_STARTED = b"+"  # printed before the command, to tell a sandbox that failed from a command that did
_LINUX_REMEDY = (
    "Install bubblewrap (`sudo apt install bubblewrap`, `sudo dnf install bubblewrap`) and allow it unprivileged user "
    "namespaces, or keep to the environments that execute nothing: web and embodied."
)
_MAC_PROFILE = """(version 1) (deny default)
(allow process-fork process-exec sysctl-read file-read-metadata) (allow signal (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow file-read* file-map-executable (literal "/") (subpath "/bin") (subpath "/usr/bin") (subpath "/usr/lib")
  (subpath "/usr/libexec") (subpath "/usr/share") (subpath "/System/Library") (subpath "/private/var/select")
  (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/Library/Developer/CommandLineTools")
  (subpath "/Applications/Xcode.app") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write* (literal "/dev/null") (subpath "/dev/fd") (subpath {task}) (subpath {tmp}))"""


class SandboxFailed(RuntimeError):
    """The sandbox did not do its part. Never the agent's failure."""


class Output(NamedTuple):
    text: str  # standard output and error, as they came
    code: int
    stopped: str | None  # the cap that ended it


class Sandbox:
    """A scratch folder, and commands confined to it."""

    def __init__(self, *, seconds: float = SECONDS) -> None:
        self.seconds = seconds
        self._folder = Path(tempfile.mkdtemp(prefix="lhc-sandbox-")).resolve()
        self._furnish()

    def _furnish(self) -> None:
        (self._folder / "passwd").write_text("agent:x:1000:1000::/task:/bin/bash\n")
        (self._folder / "group").write_text("agent:x:1000:\n")
        for name in ("task", "tmp"):
            (self._folder / name).mkdir(mode=0o700, exist_ok=True)
        if _identity():
            for path in (*self._folder.iterdir(), self._folder):
                os.chown(path, _NOBODY, _NOBODY, follow_symlinks=False)

    def run(self, command: str, *, stdin: bytes = b"") -> Output:
        """Run a model's bash command, or code of its making, under every cap."""
        return self._execute(command, stdin, self.seconds, watched=True)

    def own(self, script: str, *, files: Mapping[str, str] | None = None) -> str:
        """Write `files`, then run a script of ours, and return what it prints. The agent may have left any state."""
        archive = io.BytesIO()
        if files:
            with tarfile.open(fileobj=archive, mode="w") as tar:
                for name, text in files.items():
                    info, data = tarfile.TarInfo(name), text.encode(errors="replace")
                    info.size = len(data)
                    tar.addfile(info, io.BytesIO(data))
        unpack = "tar -xmf -\n" if files else ""
        output = self._execute(f"exec 2>/dev/null\n{unpack}{script}", archive.getvalue(), _OWN_SECONDS, watched=False)
        if output.stopped:
            raise SandboxFailed(f"a script of the environment's own {output.stopped}")
        return output.text

    def read(self, paths: Sequence[str]) -> list[str]:
        """The first 16 KB of each file; of anything that is not a readable file, nothing."""
        texts: list[str] = []
        for start in range(0, len(paths), 50):
            names = shlex.join(paths[start : start + 50])
            script = f'for f in {names}; do [ -f "$f" ] && head -c 16384 <"$f" | tr -d "\\0"; printf "\\0"; done'
            texts += self.own(script).split("\0")[:-1]
        return texts

    def close(self) -> None:
        try:
            shutil.rmtree(self._folder)  # follows no link
        except (OSError, RecursionError):  # something is locked, and is opened from inside
            with suppress(OSError, SandboxFailed):
                self._furnish()
                self.own('chmod -R u+rwx "$HOME" "$TMPDIR"; find "$HOME" "$TMPDIR" -mindepth 1 -delete')
            with suppress(OSError, RecursionError):
                shutil.rmtree(self._folder)

    def _execute(self, command: str, stdin: bytes, seconds: float, *, watched: bool) -> Output:
        limits = f"ulimit -c 0 -f {FILE_SIZE >> 10}" + (f" -v {MEMORY >> 10}" if sys.platform == "linux" else "")
        if _counts_processes_apart():
            limits += f" -u {2 * PROCESSES}"
        enter = '{ [ -w "$HOME" ] && cd "$HOME"; } 2>/dev/null || { chmod u+rwx "$HOME"; cd "$HOME"; }'
        script = f'{enter} && umask 022 && {limits} && printf {_STARTED.decode()} && exec bash -c "$1"'
        home = Path("/") if sys.platform == "linux" else self._folder
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            try:
                process = subprocess.Popen(
                    [*self._confinement(), "bash", "-c", script, "bash", command],
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    cwd="/",
                    env={"PATH": _PATH, "HOME": str(home / "task"), "TMPDIR": str(home / "tmp"), "LC_ALL": "C"},
                    start_new_session=True,
                    **_identity(),
                )
            except OSError as error:
                raise SandboxFailed(f"the sandbox did not start: {error.strerror}") from None
        with process:
            try:
                data, stopped = self._collect(process, seconds, watched)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        text = data[:OUTPUT].decode(errors="replace")
        if not data.startswith(_STARTED):
            raise SandboxFailed(f"the sandbox did not start: {text.replace(str(self._folder), '').strip()[:300]}")
        return Output(text[1:].replace(str(self._folder), ""), process.returncode, stopped)

    def _collect(self, process: subprocess.Popen[bytes], seconds: float, watched: bool) -> tuple[bytes, str | None]:
        assert process.stdout
        data, began = bytearray(), time.monotonic()
        looked = began
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while True:
                if not selector.get_map():
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.1)
                        return bytes(data), None
                elif selector.select(0.1):
                    if block := os.read(process.stdout.fileno(), 1 << 16):
                        data += block
                    else:
                        selector.unregister(process.stdout)
                if len(data) > OUTPUT:
                    return bytes(data), f"printed more than {OUTPUT >> 20} MB"
                if (now := time.monotonic()) - began > seconds:
                    return bytes(data), f"ran for more than {seconds:g} seconds"
                if watched and now - looked > 0.1:
                    if cap := self._over_a_cap(process.pid):
                        return bytes(data), cap
                    looked = time.monotonic()

    def _over_a_cap(self, pid: int) -> str | None:
        """The totals that `ulimit`, which counts each process and file alone, cannot hold."""
        memory, family = 0, []
        with suppress(psutil.Error):
            family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        for member in family:
            with suppress(psutil.Error):
                memory += member.memory_info().rss
        if len(family) > PROCESSES:
            return f"started more than {PROCESSES} processes"
        if memory > MEMORY:
            return f"used more than {MEMORY >> 20} MB of memory"
        used, folders = 0, [str(self._folder)]
        while folders and used <= DISK:
            with suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    used += max(4096, entry.stat(follow_symlinks=False).st_size)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return f"filled more than {DISK >> 20} MB of disk" if used > DISK else None

    def _confinement(self) -> list[str]:
        if sys.platform == "darwin":
            places = {name: json.dumps(str(self._folder / name), ensure_ascii=False) for name in ("task", "tmp")}
            return ["/usr/bin/sandbox-exec", "-p", _MAC_PROFILE.format(**places)]
        own = {"task": "/task", "tmp": "/tmp", "passwd": "/etc/passwd", "group": "/etc/group"}
        mounts = [
            word
            for name, place in own.items()
            for word in ("--ro-bind" if place.startswith("/etc") else "--bind", str(self._folder / name), place)
        ]
        return [*_bubblewrap(), *mounts, "--remount-ro", "/dev", "--remount-ro", "/", "--"]


def require(programs: Sequence[str], *, field: str) -> None:
    """Refuse to go on unless a sandbox starts here and holds `programs`. There is no way to run without one."""
    if sys.platform not in ("linux", "darwin"):
        remedy = "Use Linux (on Windows, WSL 2) with bubblewrap, or macOS."
        raise LhcError("runs what a model writes, and this system has no sandbox", field=field, remedy=remedy)
    sandbox = Sandbox()
    try:
        trial = {"python3": "python3 -I -S -c 'import json, sqlite3'"}
        tests = [f"{trial.get(name, f'command -v {name}')} >/dev/null || echo {name}" for name in ("tar", *programs)]
        missing = sandbox.own("\n".join(tests)).split()
    except SandboxFailed as error:
        remedy = _LINUX_REMEDY if sys.platform == "linux" else "It needs /usr/bin/sandbox-exec, which is part of macOS."
        raise LhcError(f"runs what a model writes, and {error}", field=field, remedy=remedy) from None
    finally:
        sandbox.close()
    if missing:
        how = f"sudo apt install {' '.join(missing)}" if sys.platform == "linux" else "xcode-select --install"
        raise LhcError(
            f"needs {', '.join(missing)} in the sandbox, which sees only the system's own programs",
            field=field,
            remedy=f"Install it for the whole system (`{how}`).",
        )


def _identity() -> dict[str, Any]:
    """Root is exempt from the cap on processes and owns the system's files, so it runs the sandbox as nobody."""
    return {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def _counts_processes_apart() -> bool:
    """Before Linux 5.14, and on macOS, `ulimit -u` counts all the user's processes, in the sandbox or not."""
    return sys.platform == "linux" and [int(n) for n in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]


def _bubblewrap() -> tuple[str, ...]:
    if not (program := shutil.which("bwrap")):
        raise SandboxFailed("the sandbox (bubblewrap) is not installed")
    return _bubblewrap_options(program)


@cache
def _bubblewrap_options(program: str) -> tuple[str, ...]:
    words = [program, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    words += ["--uid", "1000", "--gid", "1000", "--hostname", "sandbox", "--dev", "/dev"]
    for name in _SYSTEM:
        path = Path(name)
        words += ["--symlink", str(path.readlink()), name] if path.is_symlink() else ["--ro-bind-try", name, name]
    # Old releases lack the first, and containers forbid the second. The confinement does not rest on either.
    for extra in (["--disable-userns"], ["--proc", "/proc"]):
        with suppress(OSError):
            trial = subprocess.run([*words, *extra, "true"], capture_output=True, env={"PATH": _PATH}, **_identity())
            words += extra if trial.returncode == 0 else []
    return tuple(words)
