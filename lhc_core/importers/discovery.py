"""From what a user names (files, folders, frames, loaded runs) to the sources that it holds."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import shown, user_path
from lhc_core.importers.fields import named, plain_value
from lhc_core.importers.files import SUMMARY, File, Format, Options, OtherKind, Records, reading
from lhc_core.importers.formats import GENERAL, format_of, json_records, suffixes, tables
from lhc_core.importers.sheets import PARQUET, WORKBOOKS
from lhc_core.store.attempts import Attempts
from lhc_core.store.jsonl import HEADER, is_run_folder
from lhc_core.store.run import Identity, Source

ACCEPTED = "Give a run folder, LHC scorecards, a table of scores (.csv, .xlsx, .parquet) or a harness's log."
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__", "__MACOSX")
_ELSEWHERE = {
    **dict.fromkeys((".xls", ".ods", ".numbers"), "Save it as CSV or .xlsx."),
    **dict.fromkeys((".zip", ".tar", ".tgz"), "Unpack it, and give the folder."),
}
_PARTS_OF_A_RUN = (HEADER, "episodes.jsonl", "responses.jsonl")  # read alone, they would miss its retractions

Found = list[tuple[File, Format]]


@dataclass(frozen=True)
class Log:
    """A stream of episode records."""

    source: Source
    name: str  # of the arm, for records that name none
    records: Records
    arms: Mapping[str, Identity] = field(default_factory=dict)
    folder: Path | None = None  # that the user named, if this file is in it
    format: Format | None = None


def flatten(sources: Iterable[Any]) -> Iterator[Any]:
    """Each path, loaded run, DataFrame and sequence of records, however they are nested."""
    for source in sources:
        if isinstance(source, str | os.PathLike) and os.fspath(source):
            yield user_path(source)
        elif isinstance(source, Attempts | pd.DataFrame):
            yield source
        elif isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping):
            start = list(source if isinstance(source, list | tuple) else islice(source := iter(source), 1))
            items = chain(start, source) if isinstance(source, Iterator) else start
            nested = all(isinstance(item, str | os.PathLike | Attempts | pd.DataFrame | list | tuple) for item in start)
            yield from flatten(items) if nested else [items]
        else:
            what = "an empty path" if isinstance(source, str) else f"a {type(source).__name__}"
            raise LhcError(f"cannot load {what}", remedy="Give paths, loaded runs, DataFrames or lists of records.")


def find(path: Path, *, deep: bool = True) -> Found:
    """What is at `path` or in it, each with its format. Unless `deep`, the folders inside it are not searched."""
    if not path.exists():
        beside = sorted(other.name for other in path.parent.glob("[!.]*"))
        remedy = suggest(path.name, beside) if beside else "Check the path."
        raise LhcError("does not exist", file=shown(path), remedy=remedy)
    if path.name in _PARTS_OF_A_RUN and is_run_folder(path.parent):
        path = path.parent
    if not path.is_dir() and (file := File(path)).suffix in _ELSEWHERE and file.suffix not in suffixes():
        raise LhcError("is not a kind of file that can be read", file=file.label, remedy=_ELSEWHERE[file.suffix])
    found = []
    for file in _search(path, deep) if path.is_dir() else [File(path)]:
        if known := format_of(file):
            found.append((file, known))
        elif file.folder is None:
            raise LhcError(f"holds a run of kind {file.store.header['kind']!r}", file=file.label, remedy=ACCEPTED)
    found = _with_summaries(found)
    results = {file.path for file, known in found if _has_results(file, known)}
    return [
        (
            replace(file, alone=False) if known is tables.FORMAT and len(results) > (file.path in results) else file,
            known,
        )
        for file, known in found
    ]


def is_harness(file: File, known: Format) -> bool:
    """Whether this is another harness's own output."""
    return known not in (*GENERAL, _SUMMARY) and bool(known.records) and not file.path.is_dir()


def _has_results(file: File, known: Format) -> bool:
    if known is tables.FORMAT and file.suffix not in (*WORKBOOKS, *PARQUET):
        return bool(named("success", re.split(r"[,;\t|\n]", file.head)))
    return known is not _SUMMARY and (known is not json_records.FORMAT or bool(named("success", file.keys)))


def _summary(file: File, options: Options) -> Records:
    raise OtherKind("is named like a summary", file=file.label, remedy="Name it too, if it holds results.")


_SUMMARY = Format(records=_summary)


def _with_summaries(found: Found) -> Found:
    """Beside logs, a summary holds the same results again, or only their means."""
    general = [(file, known) for file, known in found if known in GENERAL and file.folder]
    summaries = {f.path for f, _ in general if SUMMARY.search(f.path.name) and not named("messages", f.outline or ())}
    logs = (
        known not in GENERAL or (known is json_records.FORMAT and named("task", file.outline or ()))
        for file, known in found
        if file.path not in summaries and known.records and not file.path.is_dir()
    )
    if not summaries or not any(logs):
        return found
    return [(file, _SUMMARY if file.path in summaries else known) for file, known in found]


def gather(found: Found, options: Options) -> dict[Path, tuple[File, Format] | None]:
    """How to read each file: alone, as the first of its run's files, or (None) not again."""
    plan: dict[Path, tuple[File, Format] | None] = {}
    for file, known in found:
        if known.as_written(options):
            options.notes.append(f"The output of {known.name} was read as plain records, as mapping= or columns= ask.")
        plan.setdefault(file.path.resolve(), (file, json_records.FORMAT if known.as_written(options) else known))
    for known in dict.fromkeys(pair[1] for pair in plan.values() if pair):
        every = [pair for pair in plan.values() if pair and not pair[0].parts]
        if known.gather and (own := [file for file, its in every if its is known]):
            with reading(File(own[0].folder or own[0].path), known):
                runs = list(known.gather(own, [file for file, _ in every]))
            plan |= {part.path.resolve(): None for run in runs for part in run.parts}
            plan |= {run.path.resolve(): (run, known) for run in runs}
    return plan


def _search(path: Path, deep: bool) -> Iterator[File]:
    visited, wanted = set(), suffixes()
    for name, folders, names in os.walk(path, followlinks=True, onerror=_unreadable):
        folder = Path(name)
        folders[:] = sorted(f for f in folders if deep and not f.startswith(".") and f not in _NOT_SEARCHED)
        if folder.resolve() in visited:  # a link that leads back
            folders.clear()
        elif is_run_folder(folder):
            yield File(folder, None if folder == path else path)
        else:
            files = (File(folder / name, path) for name in sorted(names) if not name.startswith("."))
            yield from (file for file in files if file.suffix in wanted)
        visited.add(folder.resolve())


def _unreadable(error: OSError) -> None:
    raise LhcError(f"cannot be read ({error.strerror})", file=error.filename, remedy="Check its permissions.")


def open_file(file: File, known: Format, options: Options) -> Log:
    if known.records is None:
        raise LhcError("holds judged responses", file=file.label, remedy="Give a table, or JSON records.")
    if file.path.is_dir():
        return Log(file.source(), file.path.resolve().name, known.records(file, options), known.arms(file))
    name = file.name if file.suffix in suffixes() else file.unpacked.name
    folder = file.folder and file.folder.resolve()
    return Log(file.source(), name, _records(file, known, options), known.arms(file), folder, known)


def _records(file: File, known: Format, options: Options) -> Records:
    with reading(file, known):
        yield from known.records(file, options) if known.records else ()


def open_one(source: Any, name: str, options: Options) -> Log:
    """A file, a DataFrame or a sequence of records. `name` is for what has no file name."""
    if isinstance(source, str | os.PathLike):
        if not (found := find(user_path(source), deep=False)):
            raise LhcError("holds no table", file=shown(source), remedy="Name a file.")
        return open_file(*next(filter(None, gather(found[:1], options).values())), options)
    if isinstance(source, pd.DataFrame):
        if any(level is not None and level not in source.columns for level in source.index.names):
            source = source.reset_index()
        rows, columns = map(plain_value, source.itertuples(index=False, name=None)), list(map(str, source.columns))
        if tables.is_scored_as_table(columns, options):
            records = tables.in_memory(columns, rows, name, options)
        else:
            records = ((f"row {n}", dict(zip(source.columns, row, strict=True))) for n, row in enumerate(rows, 1))
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        records = ((f"record {n}", plain_value(record)) for n, record in enumerate(source, 1))
    else:
        raise LhcError(f"cannot load a {type(source).__name__}", remedy="Give a path, a DataFrame or records.")
    return Log(Source(label=name, kind="memory", path=Path(name), judge=None), name, records)
