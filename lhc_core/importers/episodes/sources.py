"""What the user points at (files, folders, runs, frames), opened as streams of raw records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import shown
from lhc_core.importers.episodes import inspect_logs, tables
from lhc_core.importers.episodes.jsonfiles import is_json, opened, read_json
from lhc_core.store import retractions
from lhc_core.store.episodes import KIND
from lhc_core.store.folder import KIND as SWEEP
from lhc_core.store.folder import read_identities
from lhc_core.store.jsonl import HEADER, Store, is_run_folder
from lhc_core.store.run import Identity, Source

SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval", ".csv", ".tsv")
_WRAPPERS = ("episodes", "results", "records", "data")


class NotAgentLog(LhcError):
    """These are coherence responses, which `lhc.load` reads."""


@dataclass(frozen=True)
class Opened:
    source: Source
    name: str  # of the arm, for records that name none
    records: Iterable[tuple[str, Any]]  # where each one is, and its value
    folder: Path | None = None  # that was named, if this is one of the files in it
    arms: Mapping[str, Identity] = field(default_factory=dict)


@dataclass(frozen=True)
class Opener:
    columns: Mapping[str, str]
    scorer: str | None
    mapped: bool  # the user's function will read the records
    cautions: list[str]

    def open(self, given: Any, name: str) -> Iterator[Opened]:
        """One source, or one for each log in a folder. `name` is for what has no file name."""
        if isinstance(given, str | PathLike):
            yield from self._open_path(Path(given).expanduser())
            return
        if isinstance(given, pd.DataFrame):
            records = tables.read_frame(given)
        elif isinstance(given, Iterable) and not isinstance(given, Mapping | bytes):
            records = ((f"record {n}", tables.plain_value(record)) for n, record in enumerate(given, 1))
        else:
            remedy = "Give a path, a DataFrame or a list of records."
            raise LhcError(f"a {type(given).__name__} is not a source of episodes", remedy=remedy)
        yield Opened(Source(label=name, kind="memory", path=Path(name), judge=None), name, records)

    def _open_path(self, path: Path) -> Iterator[Opened]:
        if is_run_folder(path):
            yield _open_run(path)
        elif path.name in (HEADER, f"{KIND}.jsonl") and is_run_folder(path.parent):
            yield _open_run(path.parent)  # or its retractions would be missed
        elif path.is_dir():
            inside = [p for p in sorted(path.iterdir()) if not p.name.startswith(".")]
            logs = [p for p in inside if p.is_file() and p.name.lower().removesuffix(".gz").endswith(SUFFIXES)]
            if not logs:
                runs = [shown(p) for p in inside if is_run_folder(p)]
                remedy = f"Name the runs in it: {', '.join(runs[:8])}." if runs else "Name a log, or a run folder."
                raise LhcError(f"holds no {', '.join(SUFFIXES)} file", file=shown(path), remedy=remedy)
            yield from (self._open_file(log, path.resolve()) for log in logs)
        elif path.is_file():
            yield self._open_file(path, None)
        else:
            beside = sorted(p.name for p in path.parent.iterdir()) if path.parent.is_dir() else []
            remedy = suggest(path.name, beside) if beside else "Check the path."
            raise LhcError("does not exist", file=shown(path), remedy=remedy)

    def _open_file(self, path: Path, folder: Path | None) -> Opened:
        files = {path.resolve(): (size := path.stat().st_size)}
        withdrawn = tuple(retractions.concerning(files))
        source = Source(shown(path), "log", path.resolve(), None, files=files, retractions=withdrawn)
        name = Path(path.name.removesuffix(".gz"))
        stem = name.stem if name.suffix.lower() in SUFFIXES else name.name
        return Opened(source, stem, self._records(path, size), folder)

    def _records(self, path: Path, size: int) -> Iterator[tuple[str, Any]]:
        with opened(path, size) as data:
            zipped = data.read(4) == b"PK\x03\x04"
        if zipped and path.suffix.lower() in (".xlsx", ".ods", ".zip"):
            raise LhcError("is a workbook or an archive", file=shown(path), remedy="Save it as CSV, or unpack it.")
        if not zipped and not is_json(path, size):
            yield from tables.read_csv(path, size, self.columns, as_written=self.mapped)
            return
        for where, value in [("", inspect_logs.read_eval(path, size))] if zipped else read_json(path, size):
            if isinstance(value, dict) and inspect_logs.recognises(value):
                yield from inspect_logs.samples(value, self.scorer, shown(path), self.cautions)
            elif isinstance(value, dict) and "task_scores" in value:
                raise NotAgentLog("is a coherence scorecard", file=shown(path), remedy="Open it with lhc.load.")
            elif where.endswith("record 1") and (inner := _wrapped(value)):
                yield from ((f"{inner}[{n}]", record) for n, record in enumerate(value[inner]))
            else:
                yield where, value


def as_named(streams: Iterable[Opened]) -> tuple[Source, ...]:
    """A source for each thing that the user named: the files of one folder are one."""
    sources: dict[object, Source] = {}
    for stream in streams:
        if stream.folder is None:
            sources[len(sources)] = stream.source
        else:
            so_far = sources.get(stream.folder) or Source(shown(stream.folder), "logs", stream.folder, None)
            new = [record for record in stream.source.retractions if record not in so_far.retractions]
            files = {**so_far.files, **stream.source.files}
            sources[stream.folder] = replace(so_far, files=files, retractions=(*so_far.retractions, *new))
    return tuple(sources.values())


def _wrapped(value: Any) -> str | None:
    """The key under which an object holds the records, as in {"episodes": [...]}."""
    if isinstance(value, dict) and not {"messages", "success"} & value.keys():
        return next((key for key in _WRAPPERS if isinstance(value.get(key), list)), None)
    return None


def _open_run(folder: Path) -> Opened:
    lengths = Store(folder).lengths()  # fixed first, so that the view is consistent while the run is being written
    store = Store(folder, lengths)
    if (kind := store.header["kind"]) == SWEEP:
        raise NotAgentLog(
            "holds coherence responses, not episodes", file=shown(folder), remedy="Open it with lhc.load."
        )
    if kind != KIND:
        raise LhcError(f"holds a run of kind {kind!r}", file=shown(folder), remedy="Name the episodes' own folder.")
    sizes = {HEADER: (folder / HEADER).stat().st_size, **lengths}
    source = Source(
        label=shown(folder),
        kind="run",
        path=folder.resolve(),
        judge=None,
        files={(folder / name).resolve(): size for name, size in sizes.items()},
        id=store.header["id"],
        sessions=tuple(store.read("sessions")),
        retractions=tuple(store.read("retractions")),
    )
    records = ((f"line {number}", record) for number, record in enumerate(store.read(KIND), 1))
    return Opened(source, folder.resolve().name, records, arms=read_identities(store, "arms"))
