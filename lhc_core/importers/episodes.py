"""`load_episodes`: any number of sources, of any format that we know, as one `Episodes`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import listed
from lhc_core.importers.collecting import Collection
from lhc_core.importers.discovery import ACCEPTED, flatten, gather, open_one
from lhc_core.importers.facts import Facts, read_facts
from lhc_core.importers.fields import Renamer, folded
from lhc_core.importers.files import Alert, Options
from lhc_core.importers.joining import Joiner
from lhc_core.importers.records import Reader
from lhc_core.importers.responses import load_responses, warn
from lhc_core.store.episodes import (
    STEPS_WARNING,
    Episodes,
    as_episodes,
    is_steps_taken,
)
from lhc_core.store.jsonl import Record

__path__: list[str] = []  # it was released as a package, whose modules `_moved` still serves


def load_episodes(
    *sources: Any,
    columns: Mapping[str, str] | None = None,
    mapping: Callable[[Any], Any] | None = None,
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
    """Episodes from other harnesses' output, JSON Lines, tables, our own runs, DataFrames or lists of records.

    In sweeps and scorecards, a response is an episode that succeeded if it was correct.

    columns: our field names mapped to the log's, like `{"task": "ticket.id"}`.
    mapping: turns each raw record into one of ours, or into a list of them; returning None leaves it out.
    outcomes: a separate table (a path or a DataFrame), joined on the columns `on`.
    arm: the name for records that have no `arm`; or one name for each source.
    length: the column that measures a task's length.
    threshold: the least score that is a success, where the log has scores.
    scorer: which score is the outcome, where Inspect, lm-eval or Harbor recorded several.
    pool: count one arm's runs in several sources as further trials, and not as separate arms.
    strict: stop at the first malformed record, instead of listing it in `problems`.
    facts: what the files do not record of each arm, as for `lhc.load`.
    """
    given = list(flatten(sources))
    names = [arm] * len(given) if arm is None or isinstance(arm, str | int | float) else list(arm)
    _check_options(len(given), len(names), threshold, outcomes, on)
    reader, join = Reader(Renamer(columns), mapping, strict), None
    options = Options(reader.rename.columns, None, threshold, scorer, mapping is not None, outcomes is not None)
    found = Collection(reader, options.notes)
    if outcomes is not None:
        side = open_one(outcomes, "outcomes", replace(options, mapped=False))
        reader.join = join = Joiner(side, reader.rename, on)
        found.joined = side.source.files
    files = [found.search(source) if isinstance(source, Path) else [] for source in given]
    found.plan = gather([pair for own in files for pair in own], options)
    for number, (source, own, name) in enumerate(zip(given, files, names, strict=True), 1):
        found.add(source, own, f"table {number}" if len(given) > 1 else "agent", replace(options, arm=name))
    if scorer is not None and options.scorers and scorer not in options.scorers:
        raise LhcError(f"no sample has the score {scorer!r}", field="scorer", remedy=suggest(scorer, options.scorers))
    reader.rename.check()
    if not found.logs and not found.responses and not found.loaded:
        raise next(iter(found.passed_over))
    unused = {"mapping": mapping, "outcomes": outcomes, "arm": arm, "threshold": threshold, "scorer": scorer}
    for name in (name for name, value in unused.items() if value is not None and not found.logs):
        raise LhcError("applies only to agent logs and tables", field=name, remedy="Remove it.")
    if not found.logs and not found.loaded:
        episodes = as_episodes(load_responses(*found.responses, facts=facts))
    else:
        options.notes.extend(_passed_over(found.passed_over))
        options.notes.extend(map(Alert, join.cautions() if join else ()))
        chosen = {**unused, "arm": None, "columns": reader.rename.columns.get("success")}
        options.notes.extend(_all_alike(chosen, [row for _, rows, _ in found.logs for row in rows]))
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


def _passed_over(errors: Sequence[LhcError]) -> list[Alert]:
    if len(errors) <= 3:
        return [Alert(f"{error.file} was passed over: it {error.problem}.") for error in errors]
    names = listed((error.file for error in errors), most=20)
    return [Alert(f"{len(errors):,} files were passed over: {names}. The first {errors[0].problem}.")]


def _all_alike(options: Mapping[str, Any], rows: Sequence[Record]) -> list[Alert]:
    """A threshold on the wrong scale, or the wrong column, gives rates that look like a finding."""
    given = " and ".join(f"{name}=" for name, value in options.items() if value is not None)
    outcomes = {row["success"] for row in rows} - {None}
    if not given or len(rows) < 2 or not (outcomes == {False} or (outcomes == {True} and options["threshold"])):
        return []
    word = "succeeded" if True in outcomes else "failed"
    return [Alert(f"With {given}, every scored episode {word}. Check the outcome that it picks, and its scale.")]


def _length_column(length: str, rename: Renamer, outcomes: pd.DataFrame) -> str:
    held = [name for name in outcomes if outcomes[name].notna().any()]
    for name in (length, rename.ours(length)):
        if found := [column for column in held if folded(column) == folded(name)]:
            return found[0]
    raise LhcError(f"no episode has {length!r}", field="length", remedy=suggest(length, held))
