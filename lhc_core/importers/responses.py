"""Runs, scorecards and score tables, as one `Run`."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import StrPath, shown
from lhc_core.importers.discovery import ACCEPTED, find, flatten, is_harness
from lhc_core.importers.facts import Facts, read_facts
from lhc_core.importers.fields import named
from lhc_core.importers.files import Alert, File, Format, OtherKind, reading
from lhc_core.importers.merging import merge
from lhc_core.store import retractions
from lhc_core.store.run import Run


class NoResponses(LhcError):
    """A source holds agent episodes, or nothing that is known."""


def load_responses(*sources: Any, judge: str | None = None, suite: StrPath | None = None, facts: Facts = None) -> Run:
    """`lhc.load`, for a caller that cannot use agent episodes."""
    stated = read_facts(facts)
    runs: list[Run] = []
    for is_path, group in groupby(flatten(sources), key=lambda source: isinstance(source, Path)):
        items = list(group)
        runs += map(_with_retractions, _read_paths(items)) if is_path else items
    if not runs:
        raise LhcError("nothing to load", remedy=ACCEPTED)
    if not all(isinstance(run, Run) for run in runs):
        raise NoResponses("agent episodes are not judged responses", remedy="Give a run, scorecards or a score table.")
    warn(retractions.line(s.label, record) for run in runs for s in run.sources for record in s.retractions)
    run = runs[0] if len(runs) == 1 and not stated else merge(runs, stated)
    run = run if suite is None else _with_suite(run, suite)
    if alerts := [note for note in run.notes if isinstance(note, Alert)]:
        run = replace(run, notes=tuple(map(str, run.notes)))  # plain text, so that loading it again does not warn again
    warn(alerts)
    return run.judged_by(judge)


def warn(texts: Iterable[str | None]) -> None:
    for text in filter(None, texts):  # a plain warning would print a path of this machine
        warnings.warn_explicit(
            "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), LhcWarning, "lhc.load", 0
        )


def _read_paths(paths: Sequence[Path]) -> list[Run]:
    """Every run under `paths`, once each. The scorecards of a folder are one source, however they were named."""
    under = {path: find(path) for path in paths}
    groups: dict[tuple[Path, Format], dict[Path, File]] = defaultdict(dict)
    for file, known in (pair for found in under.values() for pair in found):
        files = groups[(file.path.parent if known.by_folder else file.path).resolve(), known]
        if file.folder is None or file.path.resolve() not in files:
            files[file.path.resolve()] = file
    runs, passed = [], []
    for (_, known), files in groups.items():
        try:
            with reading(next(iter(files.values())), known):
                own = known.runs(list(files.values())) if known.runs else []
        except OtherKind:
            if any(file.folder is None for file in files.values()):
                raise
            own = []
        runs += own
        passed += [] if own else [f.label for f in files.values() if is_harness(f, known) or not _is_other_json(f)]
    read = {path for run in runs for source in run.sources for path in (source.path, *source.files)}
    for path, found in under.items():
        here = {file.path.resolve() for file, _ in found}
        # Beside a harness's logs, a table of fractions is their means. One of 0 and 1 may be their export.
        means = any(is_harness(*pair) for pair in found) and all(
            run.sources[0].kind == "table" and not run.scores["score"].dropna().isin([0, 1]).all()
            for run in runs
            if run.sources[0].path in here
        )
        if means or read.isdisjoint(here):
            if any(known.records for _, known in found):
                remedy = "Give a run of a sweep, scorecards or a score table."
                raise NoResponses("holds no judged responses", file=shown(path), remedy=remedy)
            raise LhcError("holds no results", file=shown(path), remedy=ACCEPTED)
    if passed:
        more = f" and {len(passed) - 5} more" if len(passed) > 5 else ""
        note = f"Passed over, as agent episodes or tables of something else: {', '.join(passed[:5])}{more}."
        logs = any(is_harness(*pair) for found in under.values() for pair in found)
        runs[0] = replace(runs[0], notes=(*runs[0].notes, Alert(f"{note} Name them to load them.") if logs else note))
    return runs


def _is_other_json(file: File) -> bool:
    """Settings and summaries lie beside most results, and are not worth a note."""
    if file.suffix != ".json" or file.path.is_dir():
        return False
    keys = file.outline or {}
    return not (named("success", keys) or named("messages", keys))


def _with_retractions(run: Run) -> Run:
    """A run folder holds its own retractions. Those of other files are in the journal."""
    (source,) = run.sources
    if source.kind == "run":
        return run
    withdrawn = (*source.retractions, *retractions.concerning(source.files))
    return replace(run, sources=(replace(source, retractions=withdrawn),))


def _with_suite(run: Run, suite: StrPath) -> Run:
    """A run's own tasks stay: they are what its arms and its judge saw."""
    from lhc_core.importers.suites import open_suite

    wanted = set(run.responses["task"])
    tasks = {task.id: task for task in open_suite(suite).tasks if task.id in wanted}
    if wanted and not tasks:
        problem = f"holds none of the loaded tasks, such as {min(wanted)!r}"
        raise LhcError(problem, file=suite, field="suite", remedy="Give the suite that these results were run on.")
    notes = list(run.notes)
    if absent := sorted(wanted - tasks.keys() - run.tasks.keys()):
        notes.append(Alert(f"{shown(suite)} lacks {len(absent)} of the loaded tasks, such as {absent[0]}."))
    changed = set()
    for name, key in run.responses[["task", "prompt"]].dropna().drop_duplicates().itertuples(index=False):
        if name in tasks and name not in run.tasks:
            sent = "\n".join(str(message["content"]) for message in run.prompts[key])
            if any(turn.content.strip() not in sent for turn in (*tasks[name].setup, *tasks[name].probe)):
                changed.add(name)
    if changed:
        text = f"{len(changed)} tasks of {shown(suite)}, such as {min(changed)}, differ from the recorded prompts"
        notes.append(Alert(f"{text}, so their rubrics may not fit the responses."))
    return replace(run, tasks={**tasks, **run.tasks}, notes=tuple(notes))
