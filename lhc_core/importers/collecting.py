"""The sources of one `load_episodes`: which of their files are read, and how their rows become one `Episodes`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import shown
from lhc_core.importers import pooling
from lhc_core.importers.discovery import ACCEPTED, Found, Log, find, is_harness, open_file, open_one
from lhc_core.importers.fields import named, plain_value
from lhc_core.importers.files import Alert, File, Format, Options, OtherKind
from lhc_core.importers.formats import GENERAL, tables
from lhc_core.importers.naming import name_episodes
from lhc_core.importers.records import STORED, Reader
from lhc_core.importers.responses import load_responses
from lhc_core.importers.settings import ORIGIN, SETTINGS
from lhc_core.store.episodes import (
    OUTCOME_COLUMNS,
    PROBLEM_COLUMNS,
    Episodes,
    as_episodes,
)
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity, Run, Source, table


@dataclass
class Collection:
    """The sources that have been read so far."""

    reader: Reader
    notes: list[str]
    joined: Mapping[Path, int] = field(default_factory=dict)  # the files of `outcomes=`
    logs: list[tuple[Log, list[Record], list[Record]]] = field(default_factory=list)  # with their rows and problems
    passed_over: list[LhcError] = field(default_factory=list)
    responses: list[Path | Run] = field(default_factory=list)
    loaded: list[Episodes] = field(default_factory=list)
    plan: dict[Path, tuple[File, Format] | None] = field(default_factory=dict)  # of the files that are still to read
    read: list[tuple[Source, Path | None]] = field(default_factory=list)  # every file, with the folder that was named
    labels: set[str] = field(default_factory=set)
    harnesses: set[Path] = field(default_factory=set)  # the folders that hold another harness's output

    def search(self, path: Path) -> Found:
        """The logs at `path`. Beside scorecards, other JSON is not taken for a log."""
        found = find(path)
        self.harnesses |= {path.resolve()} if any(is_harness(*pair) for pair in found) else set()
        top = [pair for pair in found if path in (pair[0].path, pair[0].path.parent)]
        sweeps = [file for file, known in found if not known.records]
        logs = [(file, known) for file, known in found if known.records]
        above = any(known.records for _, known in top) and all(known.records for _, known in top)
        episodic = any(file.path.is_dir() or (above and _holds_episodes(file, known)) for file, known in logs)
        if sweeps and not episodic:
            self.responses.append(path)
            return []
        if not logs:
            raise LhcError("holds no results", file=shown(path), remedy=ACCEPTED)
        if sweeps:
            self.notes.append(
                Alert(f"{len(sweeps):,} sweeps or scorecards, such as {sweeps[0].label}, were passed over.")
            )
        return logs

    def add(self, source: Any, files: Found, name: str, options: Options) -> None:
        if isinstance(source, Run):
            self.responses.append(source)
        elif isinstance(source, Episodes):
            self.loaded.append(source)
        elif not isinstance(source, Path):
            self._read(open_one(source, name, options), options)
        first = len(self.logs)
        for file, _ in files:
            if file.path.resolve() in self.plan and (pair := self.plan.pop(file.path.resolve())):
                self._read(open_file(*pair, options), options)
            elif not any(file.folder is None and file.path.resolve() == s.path for s, _ in self.read):
                self.read.append((file.source(), file.folder and file.folder.resolve()))
        if files and files[0][0].folder:
            self.logs[first:] = self._without_strays(self.logs[first:], source.resolve())

    def _read(self, log: Log, options: Options) -> None:
        source = log.source
        if source.label in self.labels:  # equal names, in different folders
            source = replace(source, label=f"{source.label} ({len(self.labels) + 1})")
        self.labels.add(source.label)
        log = replace(log, source=replace(source, files={**source.files, **self.joined}))
        self.read.append((log.source, log.folder))
        try:
            rows, problems = self.reader.read(log, options)
        except LhcError as error:
            means = log.format is tables.FORMAT and log.folder in self.harnesses and not self.reader.strict
            if not (isinstance(error, OtherKind) or means):
                raise
            if log.folder is None:
                self.reader.rename.check()
                raise
            error = (
                error
                if isinstance(error, OtherKind)
                else LhcError(f"cannot be read ({error.problem})", file=source.label)
            )
            self.passed_over.append(error)
        else:
            self.logs.append((log, [row | {ORIGIN: (log.arms.get(row["arm"], {}), None)} for row in rows], problems))

    def _without_strays(self, logs: list[Any], folder: Path) -> list[Any]:
        """Of one folder's logs. A file of means has outcomes too, but no tasks; an earlier run lies further down."""
        real = any(row["task"] is not None or STORED in row for _, rows, _ in logs for row in rows)
        top = {(r["arm"], r["task"]) for log, rows, _ in logs if log.source.path.parent == folder for r in rows}
        kept = []
        for log, rows, problems in logs:
            nameless = all(row["task"] is None and row["episode"] is None and STORED not in row for row in rows)
            again = any(row["task"] is not None and (row["arm"], row["task"]) in top for row in rows)
            if log.format in GENERAL and real and rows and nameless:
                self.passed_over.append(LhcError("has neither task ids nor messages", file=log.source.label))
            elif again and log.source.path.parent != folder and not (log.format and log.format.gather):
                problem = "repeats the arm and tasks of a log further up. Name it too, to load both"
                self.passed_over.append(LhcError(problem, file=log.source.label))
            else:
                kept.append((log, rows, problems))
        return kept

    def merged(self, pool: bool, facts: Mapping[str, Any]) -> Episodes:
        self.notes += [f"{ours} was read from {theirs!r}." for ours, theirs in self.reader.rename.guessed.items()]
        loaded = [*([as_episodes(load_responses(*self.responses))] if self.responses else []), *self.loaded]
        batches = [*map(self._batch, loaded), *((log.source.label, *read) for log, *read in self.logs)]
        rows, problems = self._without_copies(batches, pool)
        for log, own, _ in self.logs:
            self.notes += map(Alert, _never_run(log.source, own))
        rows, pools = name_episodes(rows, pool=pool, facts=facts, notes=self.notes)
        if not rows:
            raise LhcError("left out every record", field="mapping", remedy="Return a record, and None only to skip.")
        only_tables = not loaded and all(log.format is tables.FORMAT for log, _, _ in self.logs)
        return Episodes(
            outcomes=_frame(rows),
            sources=(*(source for episodes in loaded for source in episodes.sources), *_as_named(self.read)),
            problems=table(problems, PROBLEM_COLUMNS),
            calls={row["id"]: row[STORED][0] for row in rows if STORED in row},
            places={row["id"]: row[STORED][1] for row in rows if STORED in row},
            arms={name: identity for name, identity in pooling.identities(pools).items() if identity},
            scorers=_scorers(loaded, self.reader.judges),
            original_names=pooling.original_names(pools),
            notes=tuple(dict.fromkeys(note for note in self.notes if not isinstance(note, Alert))),
            cautions=tuple(dict.fromkeys(str(note) for note in self.notes if isinstance(note, Alert))),
            length=next((episodes.length for episodes in loaded if episodes.length), None),
            shelf=self.reader.shelf,
            trial_offset=int(only_tables and any(row["trial"] == 0 for row in rows)),
        )

    def _batch(self, episodes: Episodes) -> tuple[str, list[Record], list[Record]]:
        """Episodes that are already loaded, as the rows that they would have been read into."""
        self.notes += [*episodes.notes, *map(Alert, episodes.cautions)]
        rows = plain_value(episodes.outcomes.to_dict("records"))
        for row in rows:
            row[ORIGIN] = (episodes.arms.get(row["arm"], {}), episodes.original_names.get(row["arm"]))
            if row["id"] in episodes.places:
                row[STORED] = (episodes.calls[row["id"]], self.reader.shelf.put(episodes.trajectory(row["id"])))
        return episodes.sources[0].label, rows, episodes.problems.to_dict("records")

    def _without_copies(self, batches: Sequence[Any], pool: bool) -> tuple[list[Record], list[Record]]:
        """One log in two forms (.json and .eval, plain and compressed) counts once."""
        seen: dict[object, str] = {}
        rows, problems = [], []
        for label, own, bad in batches:
            names = ("arm", "task", "gap", "trial", "episode", "success", "actions_hash", SETTINGS)
            key = tuple(tuple(map(row.get, names)) for row in own)
            if key in seen and (not pool or all(row["episode"] for row in own)):
                self.notes.append(Alert(f"{label} holds the same episodes as {seen[key]}, and they count once."))
            else:
                seen.setdefault(key, label)
                rows += own
                problems += bad
        return rows, problems


def _holds_episodes(file: File, known: Format) -> bool:
    return known not in GENERAL or known is tables.FORMAT or bool(named("success", file.outline or ()))


def _scorers(loaded: Sequence[Episodes], read: Mapping[str, Identity]) -> dict[str, Identity]:
    return {name: identity for judges in (*(e.scorers for e in loaded), read) for name, identity in judges.items()}


def _as_named(read: Sequence[tuple[Source, Path | None]]) -> list[Source]:
    """A source for each thing that the user named: the files of one folder are one."""
    groups: dict[Path | int, list[Source]] = {}
    for number, (source, folder) in enumerate(read):
        groups.setdefault(folder or number, []).append(source)
    sources = []
    for place, own in groups.items():
        files = {path: size for source in own for path, size in source.files.items()}
        withdrawn = tuple({digest(record): record for source in own for record in source.retractions}.values())
        whole = (
            Source(shown(place), "logs", place, None, files, retractions=withdrawn) if isinstance(place, Path) else None
        )
        sources.append(whole or own[0])
    return sources


def _never_run(source: Source, rows: list[Record]) -> list[str]:
    """What the last session of one of our own runs planned, and did not get to."""
    plans = [session["planned"] for session in source.sessions if "planned" in session][-1:]
    done = {(row["arm"], row["task"], row["trial"]) for row in rows}
    cells = (cell for plan in plans for cell in product(plan["arms"], plan["tasks"], range(1, plan["trials"] + 1)))
    counts = Counter(cell[0] for cell in cells if cell not in done)
    tally = ", ".join(f"{arm} {n:,}" for arm, n in counts.items())
    return [f"{source.label} is unfinished: planned episodes were never run ({tally})."] if counts else []


def _frame(rows: list[Record]) -> pd.DataFrame:
    extra = dict.fromkeys(
        key for row in rows for key in row if key not in OUTCOME_COLUMNS and key not in (STORED, ORIGIN, SETTINGS)
    )
    frame = table(rows, OUTCOME_COLUMNS | dict.fromkeys(extra, object))
    for name in extra:
        if pd.api.types.infer_dtype(frame[name]) in ("integer", "floating", "mixed-integer-float"):
            frame[name] = pd.to_numeric(frame[name], errors="coerce")
    return frame
