"""`load_episodes`: any number of logs, of any format that we know, as one `Episodes`."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, LhcWarning, suggest
from lhc_core.importers.episodes import tau_bench
from lhc_core.importers.episodes.fields import OddScore, OddWord, Renamer, folded, text
from lhc_core.importers.episodes.joining import Joiner
from lhc_core.importers.episodes.jsonfiles import BadRecord
from lhc_core.importers.episodes.naming import name_episodes
from lhc_core.importers.episodes.records import read_calls, read_row, read_trajectory
from lhc_core.importers.episodes.sources import Opened, Opener, as_named
from lhc_core.importers.episodes.tables import NotEpisodes, plain_value
from lhc_core.store.episodes import (
    OUTCOME_COLUMNS,
    PROBLEM_COLUMNS,
    STEPS_WARNING,
    Episodes,
    TrajectoryStore,
    is_steps_taken,
)
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Source, table

_NOT_AN_EPISODE = "has neither an outcome nor messages"
_PRIVATE = "\0"  # the key under which a row carries its calls and its place on the shelf while it is being named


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
) -> Episodes:
    """Episodes from tau-bench results, Inspect logs, JSON Lines, CSV, our own runs, DataFrames or lists of records.

    columns: our field names mapped to the log's, like `{"task": "ticket.id"}`.
    mapping: turns each raw record into one of ours; returning None leaves it out.
    outcomes: a separate table (a path or a DataFrame), joined on the columns `on`.
    arm: the name for records that have no `arm`; or one name for each source.
    length: the column that measures a task's length.
    threshold: the least score that is a success, where the log has scores.
    scorer: which of an Inspect log's scores is the outcome.
    pool: count one arm's runs in several sources as further trials, and not as separate arms.
    strict: stop at the first malformed record, instead of listing it in `problems`.
    """
    given = [item for source in sources for item in (source if _is_list_of_sources(source) else [source])]
    if len(given) == 1 and isinstance(given[0], Episodes):
        raise LhcError("was given episodes that are already loaded", remedy="Use them as they are.")
    names = [arm] * len(given) if arm is None or isinstance(arm, str | int | float) else list(arm)
    _check_options(len(given), len(names), threshold, outcomes, on)
    reader = _Reader(Renamer(columns), mapping, threshold, strict)
    opener = Opener(reader.rename.columns, scorer, mapping is not None, reader.cautions)
    joined: dict[Path, int] = {}
    if outcomes is not None:
        side = next(replace(opener, mapped=False).open(outcomes, "outcomes"))
        reader.join, joined = Joiner(side, reader.rename, on), dict(side.source.files)
    for number, (source, name) in enumerate(zip(given, names, strict=True), 1):
        for opened in opener.open(source, f"table {number}" if len(given) > 1 else "agent"):
            reader.read(replace(opened, source=replace(opened.source, files={**opened.source.files, **joined})), name)
    episodes = reader.finish(pool=pool, length=length)
    first = [f"The first: {': '.join(row)}." for row in episodes.problems.head(1).itertuples(index=False)]
    holes = " ".join([line, *first]) if (line := episodes.holes_line()) else None
    by_steps = STEPS_WARNING if is_steps_taken(episodes.outcomes, episodes.length) else None
    for said in filter(None, [*episodes.retraction_lines(), holes, *episodes.cautions, by_steps]):
        warnings.warn("".join(c if c.isprintable() else ascii(c)[1:-1] for c in said), LhcWarning, stacklevel=2)
    return episodes


def _is_list_of_sources(value: Any) -> bool:
    return isinstance(value, list | tuple) and not any(isinstance(item, Mapping) for item in value)


def _check_options(sources: int, names: int, threshold: Any, outcomes: Any, on: Any) -> None:
    if not sources:
        raise LhcError("no log was given", remedy="Name a file, a folder or a DataFrame.")
    if names != sources:
        raise LhcError(f"has {names} names for {sources} sources", field="arm", remedy="Give one, or one for each.")
    if threshold is not None and (not isinstance(threshold, int | float) or threshold != threshold):
        raise LhcError(f"is {threshold!r}", field="threshold", remedy="Give a number.")
    if on is not None and outcomes is None:
        raise LhcError("has no effect without outcomes", field="on", remedy="Give the table, or remove it.")


@dataclass
class _Reader:
    rename: Renamer
    mapping: Callable[[Any], Mapping[str, Any] | None] | None
    threshold: float | None
    strict: bool
    join: Joiner | None = None
    shelf: TrajectoryStore = field(default_factory=TrajectoryStore)
    read_so_far: list[tuple[Opened, list[Record], list[Record]]] = field(default_factory=list)
    passed_over: list[tuple[Opened, LhcError]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    def read(self, opened: Opened, arm: str | None) -> None:
        earlier = [other.source for other, _, _ in self.read_so_far]
        if opened.source.files and any(opened.source.path == source.path for source in earlier):
            return
        if any(opened.source.label == source.label for source in earlier):  # equal names, in different folders
            label = f"{opened.source.label} ({len(earlier) + 1})"
            opened = replace(opened, source=replace(opened.source, label=label))
        try:
            self.read_so_far.append((opened, *self._rows(opened, arm)))
        except NotEpisodes as error:
            if opened.folder is None:
                self.rename.check()
                raise
            self.passed_over.append((opened, error))

    def _rows(self, opened: Opened, arm: str | None) -> tuple[list[Record], list[Record]]:
        label, rows, problems, left_out = opened.source.label, [], [], 0
        first, odd, words = None, [], []
        for where, raw in opened.records:
            first = first or (list(raw) if isinstance(raw, dict) else None)
            try:
                if (row := self._row(raw, arm, opened.name)) is None:
                    left_out += 1
                else:
                    rows.append(row | {"source": label})
            except (BadRecord, RecursionError) as error:
                if self.strict:
                    raise LhcError(str(error), file=label, field=where, remedy="Mend it, or drop strict=.") from None
                problems.append({"source": label, "where": where, "problem": str(error)})
                odd += problems[-1:] if isinstance(error, OddScore) else []
                words += problems[-1:] if isinstance(error, OddWord) else []
            except LhcError as error:
                raise LhcError(error.problem, file=label, field=where, remedy=error.remedy) from None
        if not rows and not left_out and all(problem["problem"] == _NOT_AN_EPISODE for problem in problems):
            has = f" (its fields: {', '.join(map(str, first[:20]))})" if first else ""
            remedy = "Name the outcome, like columns={'success': 'solved_ok'}, or give a mapping function."
            raise NotEpisodes(f"holds no episode{has}", file=label, remedy=remedy if problems else "Check the path.")
        if len(odd) > len(rows) / 1000:
            remedy = "Give threshold=, the least score that is a success."
            raise LhcError(odd[0]["problem"], file=label, field=odd[0]["where"], remedy=remedy)
        if len(words) > max(1, len(rows) / 1000):
            remedy = "Write true, false or error, or give a mapping function that does."
            problem = f"{words[0]['problem']}; {len(words):,} records have such an outcome"
            raise LhcError(problem, file=label, field=words[0]["where"], remedy=remedy)
        if len(problems) > len(rows):
            raise LhcError(
                f"{problems[0]['problem']}; {len(problems):,} of {len(problems) + len(rows):,} records cannot be read",
                file=label,
                field=problems[0]["where"],
                remedy="Mend them, name the fields with columns=, or give a mapping function.",
            )
        if order := {name: n for n, name in enumerate(opened.arms)}:  # our own runs store episodes as they end
            rows.sort(key=lambda row: (order.get(row["arm"], len(order)), row["task"] or "", row["trial"] or 0))
        if left_out:
            self.notes.append(f"{label}: the mapping function left out {left_out:,} records.")
        if arm is not None and rows and all(row["arm"] != text(arm, "arm") for row in rows):
            raise LhcError("has no effect: every record names its arm", file=label, field="arm", remedy="Remove it.")
        return rows, problems

    def _row(self, raw: Any, arm: str | None, fallback: str) -> Record | None:
        if isinstance(raw, BadRecord):
            raise raw
        if self.mapping:
            try:
                if (raw := plain_value(self.mapping(raw))) is None:
                    return None
            except Exception as error:
                raise BadRecord(f"made the mapping function raise {type(error).__name__}: {error}") from None
        if not isinstance(raw, dict):
            raise BadRecord(f"is {type(raw).__name__}, not an object")
        record = self.rename(tau_bench.convert(raw) if tau_bench.recognises(raw) else raw)
        record["arm"] = text(record.get("arm"), "arm") or arm or text(record.get("model"), "model") or fallback
        if self.join:
            record = self.join(record)
        row, trajectory = read_row(record, self.threshold), read_trajectory(record)
        if trajectory:
            counts, calls = read_calls(trajectory)
            row |= {**counts, _PRIVATE: (calls, self.shelf.put(trajectory))}
        elif "success" not in record and row["status"] != "error":
            raise BadRecord(_NOT_AN_EPISODE)
        elif row["status"] == "unscored" and "task" in record and row["task"] is None and row["episode"] is None:
            raise BadRecord("has no task and no outcome, like a total or a remark")
        return row

    def finish(self, *, pool: bool, length: str | None) -> Episodes:
        self.rename.check()
        if not self.read_so_far:
            raise self.passed_over[0][1]
        self.cautions += [f"{error.file} was passed over: it {error.problem}." for _, error in self.passed_over]
        self.cautions += self.join.cautions() if self.join else []
        self.notes += [f"{ours} was read from {theirs!r}." for ours, theirs in self.rename.guessed.items()]
        identities = {(o.source.label, arm): known for o, _, _ in self.read_so_far for arm, known in o.arms.items()}
        rows, problems = self._without_copies(pool=pool)
        for opened, own, _ in self.read_so_far:
            self.cautions += _never_run(opened.source, own)
        known = {id(row): identities.get((row["source"], row["arm"])) for row in rows}
        rows = name_episodes(rows, identities, pool=pool, cautions=self.cautions)
        if not rows:
            raise LhcError("left out every record", field="mapping", remedy="Return a record, and None only to skip.")
        outcomes = _frame(rows)
        return Episodes(
            outcomes=outcomes,
            sources=as_named([*(item[0] for item in self.read_so_far), *(item[0] for item in self.passed_over)]),
            problems=table(problems, PROBLEM_COLUMNS),
            calls={row["id"]: row[_PRIVATE][0] for row in rows if _PRIVATE in row},
            places={row["id"]: row[_PRIVATE][1] for row in rows if _PRIVATE in row},
            arms={row["arm"]: identity for row in rows if (identity := known[id(row)]) is not None},
            notes=tuple(self.notes),
            cautions=tuple(self.cautions),
            length=self._length_column(length, outcomes),
            shelf=self.shelf,
        )

    def _without_copies(self, *, pool: bool) -> tuple[list[Record], list[Record]]:
        """One log in two forms (.json and .eval, plain and gzipped) counts once."""
        seen: dict[object, str] = {}
        rows, problems = [], []
        for opened, own, bad in self.read_so_far:
            label = opened.source.label
            key = tuple(
                tuple(map(row.get, ("arm", "task", "trial", "episode", "success", "actions_hash"))) for row in own
            )
            if seen.setdefault(key, label) != label and (not pool or all(row["episode"] for row in own)):
                self.cautions.append(f"{label} holds the same episodes as {seen[key]}, and they count once.")
            else:
                rows += own
                problems += bad
        return rows, problems

    def _length_column(self, length: str | None, outcomes: pd.DataFrame) -> str | None:
        if length is None:
            return None
        held = [name for name in outcomes if outcomes[name].notna().any()]
        for name in (length, self.rename.ours(str(length))):
            if found := [column for column in held if folded(column) == folded(str(name))]:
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
    extra = dict.fromkeys(key for row in rows for key in row if key not in OUTCOME_COLUMNS and key != _PRIVATE)
    frame = table(rows, OUTCOME_COLUMNS | dict.fromkeys(extra, object))
    for name in extra:
        if pd.api.types.infer_dtype(frame[name]) in ("integer", "floating", "mixed-integer-float"):
            frame[name] = pd.to_numeric(frame[name], errors="coerce")
    return frame
