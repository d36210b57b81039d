"""The one store: a folder of append-only JSON Lines tables, with a header and a single writer.

A record counts once its newline is written. A torn last line (kill -9, a full disk) is skipped by readers; the next
writer moves it to `<table>.torn`. Lines are ASCII, so lone surrogates and control characters are kept as escapes.
"""

import json
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from filelock import AcquireReturnProxy, FileLock, Timeout

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath, user_path

FORMAT_VERSION = 1
HEADER = "run.json"
LOCK = ".writer.lock"

Record = dict[str, Any]


class RunLocked(LhcError):
    """Another process is writing to the run."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def is_run_folder(path: StrPath) -> bool:
    return (user_path(path) / HEADER).is_file()


class Store:
    """Reads a run folder. `lengths` (file name to bytes) shows it as it was when those lengths were taken."""

    def __init__(self, folder: StrPath, lengths: Mapping[str, int] | None = None) -> None:
        self.folder = user_path(folder)
        self.header = _read_header(self.folder / HEADER)
        self._lengths = lengths

    def require(self, kind: str) -> None:
        """Refuse a folder that holds another kind of run."""
        if self.header["kind"] != kind:
            problem = f"holds a run of kind {self.header['kind']!r}, not {kind!r}"
            raise LhcError(problem, file=self.folder, remedy="Name a new folder.")

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.jsonl"

    def lengths(self) -> dict[str, int]:
        """How many bytes of each table are whole records."""
        if self._lengths is not None:
            return dict(self._lengths)
        return {path.name: _whole_length(path) for path in sorted(self.folder.glob("*.jsonl"))}

    def read(self, table: str) -> Iterator[Record]:
        path = self.path(table)
        if not path.exists():
            return
        left = _whole_length(path) if self._lengths is None else self._lengths.get(path.name, 0)
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                left -= len(line)
                if left < 0:
                    return
                if line.strip():
                    yield _parse(line, path, f"line {number}")


class Writer(Store):
    """A store that can be appended to. Get one from `writing`."""

    def __init__(self, folder: StrPath) -> None:
        super().__init__(folder)
        self._files: dict[str, BinaryIO] = {}
        self._closed = False

    def append(self, table: str, record: Mapping[str, Any]) -> None:
        """The record is with the operating system when this returns, so it outlives a kill of this process."""
        if self._closed:  # the lock has gone, and a thread that a second Ctrl-C left behind must not write
            raise LhcError("is closed", file=self.folder, remedy="Repeat the call to resume.")
        data = json.dumps(record, separators=(",", ":"), allow_nan=False).encode("ascii") + b"\n"
        try:
            if table not in self._files:
                _set_aside_torn_line(self.path(table))
                self._files[table] = self.path(table).open("ab", buffering=0)
            while data:
                data = data[self._files[table].write(data) :]
        except OSError as error:
            if table in self._files:  # reopened, and so repaired, before any further record
                self._files.pop(table).close()
            raise _unwritable(self.path(table), error) from None

    def close(self) -> None:
        self._closed = True
        try:
            while self._files:
                with self._files.popitem()[1] as file:
                    os.fsync(file.fileno())
        except OSError as error:  # a network disk may only now say that it is full
            raise _unwritable(self.folder, error) from None


def check_writable(folder: Path) -> None:
    """Refuse a place where no run can be written now, without making anything there."""
    nearest = next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.exists(place))  # noqa: PTH110
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise _unwritable(folder, OSError(0, "Permission denied" if nearest.is_dir() else "Not a directory"))
    if folder.is_dir() and not is_run_folder(folder) and any(path.name[0] != "." for path in folder.iterdir()):
        raise LhcError("holds other files and is not a run", file=folder, field="out", remedy="Name a new folder.")
    if (folder / LOCK).exists():
        with _lock(folder):
            pass


def _lock(folder: Path) -> AcquireReturnProxy:
    try:
        return FileLock(folder / LOCK, thread_local=False).acquire(timeout=0)
    except Timeout:
        remedy = "Wait for it, or name another folder."
        raise RunLocked("another process is writing to this run", file=folder, remedy=remedy) from None


# Told of each folder before anything goes into it, so that the journal can name the results of a run that is stopped.
ON_WRITING: list[Callable[[Path], None]] = []


@contextmanager
def writing(folder: StrPath, *, kind: str | None, name: str | None = None) -> Iterator[Writer]:
    """Open a run folder as its only writer, making it if need be. `kind=None` opens an existing one of any kind."""
    folder = user_path(folder)
    try:
        if kind is None:
            _read_header(folder / HEADER)
        check_writable(folder)
        folder.mkdir(parents=True, exist_ok=True)
        lock = _lock(folder)
    except OSError as error:
        raise _unwritable(folder, error) from None
    with lock:
        if not is_run_folder(folder):
            header = {"format_version": FORMAT_VERSION, "kind": kind, "id": new_id(), "name": name, "created": now()}
            try:
                (draft := folder / ".run.json.new").write_text(json.dumps(header, indent=2) + "\n", newline="\n")
                draft.replace(folder / HEADER)
            except OSError as error:
                raise _unwritable(folder, error) from None
        writer = Writer(folder)
        if kind:
            writer.require(kind)
        try:
            for listener in ON_WRITING:
                listener(folder)
            yield writer
        finally:
            writer.close()


def _read_header(path: Path) -> Record:
    if not path.is_file():
        raise LhcError(f"is not a run folder: it has no {HEADER}", file=path.parent, remedy="Check the path.")
    header = _parse(path.read_bytes(), path, None)
    version = header.get("format_version")
    if not isinstance(version, int) or not {"kind", "id"} <= header.keys():
        raise LhcError("is not a run's header", file=path, field="format_version", remedy="Check the path.")
    if version > FORMAT_VERSION:
        raise LhcError(
            f"is {version}, and this version reads up to {FORMAT_VERSION}",
            file=path,
            field="format_version",
            remedy="Upgrade the workbench.",
        )
    return header


def _parse(data: bytes, path: Path, where: str | None) -> Record:
    try:
        if isinstance(record := json.loads(data), dict):
            return record
    except (ValueError, RecursionError):
        pass
    raise LhcError("is damaged (not a JSON object)", file=path, field=where, remedy="Restore the file from a copy.")


def _whole_length(path: Path) -> int:
    """The offset just past the last newline."""
    with path.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - 65536))
            if (found := file.read(end - start).rfind(b"\n")) >= 0:
                return start + found + 1
            end = start
    return 0


def _set_aside_torn_line(path: Path) -> None:
    if path.exists() and (whole := _whole_length(path)) < path.stat().st_size:
        with path.open("r+b") as file:
            file.seek(whole)
            with path.with_suffix(".torn").open("ab") as torn:
                torn.write(file.read() + b"\n")
            file.truncate(whole)


def _unwritable(path: Path, error: OSError) -> LhcError:
    return LhcError(
        f"cannot be written ({error.strerror})",
        file=path,
        remedy="Free some space or fix the permissions, then repeat the call: it resumes from what is stored.",
    )
