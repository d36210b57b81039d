"""`lhc.load`: any mix of runs, scorecards and score tables, as one `Run`."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.files import read_yaml
from lhc_core._util.workspace import StrPath, shown
from lhc_core.importers.assembly import Alert
from lhc_core.importers.discovery import read_paths
from lhc_core.importers.merging import merge
from lhc_core.store import retractions
from lhc_core.store.run import Run

Loadable = StrPath | Run | Iterable["Loadable"]


def load(
    *sources: Loadable,
    judge: str | None = None,
    suite: StrPath | None = None,
    facts: Mapping[str, Mapping[str, Any]] | StrPath | None = None,
) -> Run:
    """Read run folders, LHC scorecards (a file, a folder or a tree) and CSV or TSV tables of scores.

    Arms that share a name are pooled only when they are known to be one arm; otherwise each becomes NAME@FOLDER.
    `judge` chooses whose scores are shown. `suite` is a folder of tasks, for sources that do not hold their own.
    `facts` states what the files do not record, as {"tuned": {"system_prefix": "/no_think"}} or a YAML file of it.
    """
    if isinstance(facts, str | os.PathLike):
        facts = read_yaml(facts)
    if not isinstance(facts, Mapping | None):
        raise LhcError("is not a mapping", field="facts", remedy='Write {"ARM": {"system_prefix": "/no_think"}}.')
    runs: list[Run] = []
    for is_path, group in groupby(_flatten(sources), key=lambda source: isinstance(source, Path)):
        items: list[Any] = list(group)
        runs += map(_with_retractions, read_paths(items)) if is_path else items
    if not runs:
        raise LhcError("nothing to load", remedy="Give a run folder, scorecards or a table of scores.")
    for source in (source for run in runs for source in run.sources):
        for record in source.retractions:
            _warn(retractions.line(source.label, record))
    run = runs[0] if len(runs) == 1 and not facts else merge(runs, facts or {})
    run = run if suite is None else _with_suite(run, suite)
    if alerts := [note for note in run.notes if isinstance(note, Alert)]:
        run = replace(run, notes=tuple(map(str, run.notes)))  # plain text, so that loading it again does not warn again
    for alert in alerts:
        _warn(str(alert))
    return run.judged_by(judge)


def _warn(text: str) -> None:
    warnings.warn_explicit(text, LhcWarning, "lhc.load", 0)  # a plain warning would print a path of this machine


def _flatten(sources: Iterable[Loadable]) -> Iterator[Path | Run]:
    for source in sources:
        if isinstance(source, Run):
            yield source
        elif isinstance(source, str | os.PathLike) and os.fspath(source):
            yield Path(source).expanduser()
        elif isinstance(source, list | tuple | Iterator):
            yield from _flatten(source)
        else:
            what = "an empty path" if isinstance(source, str) else f"a {type(source).__name__}"
            remedy = "Give a path, a list of paths or a Run. Save a DataFrame with to_csv first."
            raise LhcError(f"cannot load {what}", remedy=remedy)


def _with_retractions(run: Run) -> Run:
    """A run folder holds its own retractions. Those of other files are in the journal."""
    (source,) = run.sources
    if source.kind == "run":
        return run
    withdrawn = (*source.retractions, *retractions.concerning(source.files))
    return replace(run, sources=(replace(source, retractions=withdrawn),))


def _with_suite(run: Run, suite: StrPath) -> Run:
    """A run's own tasks stay: they are what its arms and its judge saw."""
    from lhc_core.tasks.suite import load_suite

    wanted = set(run.responses["task"])
    tasks = {task.id: task for task in load_suite(suite).tasks if task.id in wanted}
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
