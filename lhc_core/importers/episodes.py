"""`load_episodes`: any number of sources, of any format that we know, as one `Episodes`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import shown
from lhc_core.importers import pooling
from lhc_core.importers.discovery import ACCEPTED, Log, find, flatten, open_file, open_one
from lhc_core.importers.facts import Facts, read_facts
from lhc_core.importers.fields import Renamer, folded, plain_value
from lhc_core.importers.files import Alert, Options, OtherKind
from lhc_core.importers.formats import tables
from lhc_core.importers.joining import Joiner
from lhc_core.importers.naming import ORIGIN, name_episodes
from lhc_core.importers.records import STORED, Reader
from lhc_core.importers.responses import load_responses, warn
from lhc_core.store.episodes import (
    OUTCOME_COLUMNS,
    PROBLEM_COLUMNS,
    STEPS_WARNING,
    Episodes,
    as_episodes,
    is_steps_taken,
)
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Run, Source, table

__path__: list[str] = []  # it was released as a package, whose modules `_moved` still serves


def load_episodes(
    *sources: Any,
    columns: Mapping[str, str] | None = None,
    mapping: Callable[[Any], Mapping[str, Any] | None] | None = None,
    outcomes: Any = None,
    on: str | Sequence[str] | None = None,
    arm: str | Sequence[str] | None = None,
    length: str | None = None,
    threshold: float | None = None,
    scorer: str | None = None,
    pool: bool = False,
    strict: bool = False,
    facts: Facts = None,
) -> Episodes:
    """Episodes from tau-bench results, Inspect logs, JSON Lines, CSV, our own runs, DataFrames or lists of records.

    In sweeps and scorecards, a response is an episode that succeeded if it was correct.

    columns: our field names mapped to the log's, like `{"task": "ticket.id"}`.
    mapping: turns each raw record into one of ours; returning None leaves it out.
    outcomes: a separate table (a path or a DataFrame), joined on the columns `on`.
    arm: the name for records that have no `arm`; or one name for each source.
    length: the column that measures a task's length.
    threshold: the least score that is a success, where the log has scores.
    scorer: which of an Inspect log's scores is the outcome.
    pool: count one arm's runs in several sources as further trials, and not as separate arms.
    strict: stop at the first malformed record, instead of listing it in `problems`.
    facts: what the files do not record of each arm, as for `lhc.load`.
    """
    given = list(flatten(sources))
    names = [arm] * len(given) if arm is None or isinstance(arm, str | int | float) else list(arm)
    _check_options(len(given), len(names), threshold, outcomes, on)
    reader, join = Reader(Renamer(columns), mapping, strict), None
    options = Options(reader.rename.columns, None, threshold, scorer, mapping is not None, outcomes is not None)
    found = _Collection(reader, options.notes)
    if outcomes is not None:
        side = open_one(outcomes, "outcomes", replace(options, mapped=False))
        reader.join = join = Joiner(side, reader.rename, on)
        found.joined = side.source.files
    for number, (source, name) in enumerate(zip(given, names, strict=True), 1):
        found.add(source, f"table {number}" if len(given) > 1 else "agent", replace(options, arm=name))
    reader.rename.check()
    if not found.logs and not found.responses and not found.loaded:
        raise next(iter(found.passed_over.values()))[1]
    unused = {"mapping": mapping, "outcomes": outcomes, "arm": arm, "threshold": threshold, "scorer": scorer}
    for name in (name for name, value in unused.items() if value is not None and not found.logs):
        raise LhcError("applies only to agent logs and tables", field=name, remedy="Remove it.")
    if not found.logs and not found.loaded:
        episodes = as_episodes(load_responses(*found.responses, facts=facts))
    else:
        options.notes.extend(Alert(f"{e.file} was passed over: it {e.problem}.") for _, e in found.passed_over.values())
        options.notes.extend(map(Alert, join.cautions() if join else ()))
        episodes = found.merged(pool, read_facts(facts))
        first = [f"The first: {': '.join(row)}." for row in episodes.problems.head(1).itertuples(index=False)]
        holes = " ".join([line, *first]) if (line := episodes.holes_line()) else None
        warn([*episodes.retraction_lines(), holes, *episodes.cautions])
    if length is not None:
        episodes = replace(episodes, length=_length_column(str(length), reader.rename, episodes.outcomes))
        warn([STEPS_WARNING] if is_steps_taken(episodes.outcomes, episodes.length) else [])
    return episodes


def _check_options(sources: int, names: int, threshold: Any, outcomes: Any, on: Any) -> None:
    if not sources:
        raise LhcError("nothing to load", remedy=ACCEPTED)
    if names != sources:
        raise LhcError(f"has {names} names for {sources} sources", field="arm", remedy="Give one, or one for each.")
    if threshold is not None and (not isinstance(threshold, int | float) or threshold != threshold):
        raise LhcError(f"is {threshold!r}", field="threshold", remedy="Give a number.")
    if on is not None and outcomes is None:
        raise LhcError("has no effect without outcomes", field="on", remedy="Give the table, or remove it.")


@dataclass
class _Collection:
    """The sources that have been read so far."""

    reader: Reader
    notes: list[str]
    joined: Mapping[Path, int] = field(default_factory=dict)  # the files of `outcomes=`
    logs: list[tuple[Log, list[Record], list[Record]]] = field(default_factory=list)  # with their rows and problems
    passed_over: dict[Path, tuple[Log, LhcError]] = field(default_factory=dict)
    responses: list[Path | Run] = field(default_factory=list)
    loaded: list[Episodes] = field(default_factory=list)

    def add(self, source: Any, name: str, options: Options) -> None:
        if isinstance(source, Run):
            self.responses.append(source)
        elif isinstance(source, Episodes):
            self.loaded.append(source)
        elif not isinstance(source, Path):
            self._read(open_one(source, name, options), options)
        elif not any(self._search(source, deep, options) for deep in (False, True)):
            passed = any(log.folder == source.resolve() for log, _ in self.passed_over.values())
            if not passed or self.responses:
                raise LhcError("holds no results", file=shown(source), remedy=ACCEPTED)

    def _search(self, path: Path, deep: bool, options: Options) -> bool:
        """Whether anything was found. Beside scorecards, other JSON is not taken for a log."""
        found = find(path, deep=deep)
        logs = [(file, known) for file, known in found if known.records]
        if len(logs) < len(found) and not any(file.path.is_dir() for file, _ in logs):
            self.responses.append(path)
            return True
        if others := [file.label for file, known in found if not known.records]:
            self.notes.append(Alert(f"{len(others):,} sweeps or scorecards, such as {others[0]}, were passed over."))
        return sum(self._read(open_file(file, known, options), options) for file, known in logs) > 0

    def _read(self, log: Log, options: Options) -> bool:
        earlier, source = [other.source for other, _, _ in self.logs], log.source
        if source.files and any(source.path == other.path for other in earlier):
            return True
        if any(source.label == other.label for other in earlier):  # equal names, in different folders
            source = replace(source, label=f"{source.label} ({len(earlier) + 1})")
        log = replace(log, source=replace(source, files={**source.files, **self.joined}))
        try:
            rows, problems = self.reader.read(log, options)
        except OtherKind as error:
            if log.folder is None:
                self.reader.rename.check()
                raise
            self.passed_over[source.path] = (log, error)
            return False
        self.logs.append((log, [row | {ORIGIN: (log.arms.get(row["arm"], {}), None)} for row in rows], problems))
        return True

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
        logs = [*(log for log, _, _ in self.logs), *(log for log, _ in self.passed_over.values())]
        only_tables = not loaded and all(log.format is tables.FORMAT for log, _, _ in self.logs)
        return Episodes(
            outcomes=_frame(rows),
            sources=(*(source for episodes in loaded for source in episodes.sources), *_as_named(logs)),
            problems=table(problems, PROBLEM_COLUMNS),
            calls={row["id"]: row[STORED][0] for row in rows if STORED in row},
            places={row["id"]: row[STORED][1] for row in rows if STORED in row},
            arms={name: identity for name, identity in pooling.identities(pools).items() if identity},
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
            names = ("arm", "task", "gap", "trial", "episode", "success", "actions_hash")
            key = tuple(tuple(map(row.get, names)) for row in own)
            if key in seen and (not pool or all(row["episode"] for row in own)):
                self.notes.append(Alert(f"{label} holds the same episodes as {seen[key]}, and they count once."))
            else:
                seen.setdefault(key, label)
                rows += own
                problems += bad
        return rows, problems


def _as_named(logs: Sequence[Log]) -> list[Source]:
    """A source for each thing that the user named: the files of one folder are one."""
    sources: dict[object, Source] = {}
    for log in logs:
        if log.folder is None:
            sources[len(sources)] = log.source
        else:
            so_far = sources.get(log.folder) or Source(shown(log.folder), "logs", log.folder, None)
            new = [record for record in log.source.retractions if record not in so_far.retractions]
            files = {**so_far.files, **log.source.files}
            sources[log.folder] = replace(so_far, files=files, retractions=(*so_far.retractions, *new))
    return list(sources.values())


def _length_column(length: str, rename: Renamer, outcomes: pd.DataFrame) -> str:
    held = [name for name in outcomes if outcomes[name].notna().any()]
    for name in (length, rename.ours(length)):
        if found := [column for column in held if folded(column) == folded(name)]:
            return found[0]
    raise LhcError(f"no episode has {length!r}", field="length", remedy=suggest(length, held))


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
        key for row in rows for key in row if key not in OUTCOME_COLUMNS and key not in (STORED, ORIGIN)
    )
    frame = table(rows, OUTCOME_COLUMNS | dict.fromkeys(extra, object))
    for name in extra:
        if pd.api.types.infer_dtype(frame[name]) in ("integer", "floating", "mixed-integer-float"):
            frame[name] = pd.to_numeric(frame[name], errors="coerce")
    return frame
