"""The arguments of a headline figure as JSON, with runs and files as pointers into the entry's evidence."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from lhc_core.errors import LhcError
from lhc_core.journal import evidence, places
from lhc_core.journal.figures import plain
from lhc_core.journal.recomputing import Recomputer
from lhc_core.records.entries import EntryRecord, Evidence
from lhc_core.runs.model import Run

Recipe = dict[str, Any]  # how to load a run again


class Arguments:
    """`add` records a piece of evidence, and returns its place in the entry."""

    def __init__(self, record: EntryRecord, add: Callable[[Evidence], int]) -> None:
        self._record, self._add = record, add
        self._seen: list[tuple[Any, Recipe | None]] = []

    def loaded(self, run: Any, paths: Sequence[Path], options: dict[str, Any]) -> None:
        """Record a run that has just been loaded in this way."""
        obstacles: list[str] = []
        recipe = self._recipe(run, [places.stored(path) for path in paths], self.encode(options, obstacles))
        self._seen.append((run, None if obstacles else recipe))

    def encode(self, value: Any, obstacles: list[str]) -> Any:
        """Whatever cannot be written down, so that the figure cannot be recomputed, is told in `obstacles`."""
        if hasattr(value, "sources"):
            if recipe := self._recipe_of(value):
                return {"$run": {**recipe, "judge": getattr(value, "judge", None)}}
            obstacles.append("its run is not what loading the stored files gives")
        elif isinstance(value, Path):
            return {"$file": {"evidence": [self._add(evidence.of_path(value.absolute(), "input"))]}}
        elif isinstance(value, dict) and all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: self.encode(item, obstacles) for key, item in value.items()}
        elif isinstance(value, list | tuple | range):
            return [self.encode(item, obstacles) for item in value]
        elif value is None or isinstance(value, str | int | float) or getattr(value, "shape", None) == ():
            return plain(value)
        else:
            obstacles.append(f"it was given a {type(value).__name__}")
        return f"(a {type(value).__name__})"

    def _recipe(self, run: Any, paths: list[str] | None, options: dict[str, Any]) -> Recipe:
        added = [self._add(evidence.of_source(source, "input")) for source in run.sources if source.files]
        return {
            "loader": "load" if isinstance(run, Run) else "load_episodes",
            "paths": paths or [self._record["evidence"][place]["path"] for place in added],
            "options": options,
            "evidence": added,
            "retractions": {source.label: list(source.retractions) for source in run.sources if source.retractions},
        }

    def _recipe_of(self, run: Any) -> Recipe | None:
        for other, known in self._seen:
            if other is run or _same_but_for_judge(run, other):
                return known
        # It came from elsewhere: a sweep, a second judge, or the user's own filter. Only trying can tell which.
        kin = next((known for other, known in self._seen if known and _places(other) == _places(run)), None)
        recipe = self._recipe(run, kin["paths"] if kin else None, kin["options"] if kin else {})
        try:
            with closing(Recomputer(self._record)) as recomputer:
                faithful = _outline(recomputer.load(recipe)) == _outline(run)
        except LhcError:
            faithful = False
        self._seen.append((run, recipe if faithful else None))
        return self._seen[-1][1]


def _same_but_for_judge(run: Any, other: Any) -> bool:
    parts = ("responses", "judgements", "sources", "arms", "tasks")
    return isinstance(run, Run) and all(getattr(run, part) is getattr(other, part, None) for part in parts)


def _places(run: Any) -> list[Path]:
    return [source.path for source in run.sources]


def _outline(run: Any) -> tuple[Any, ...]:
    if isinstance(run, Run):
        return run.responses[["id", "arm"]].to_numpy().tolist(), len(run.judgements), dict(run.arms), set(run.tasks)
    return run.outcomes["id"].tolist(), run.outcomes["success"].fillna(False).tolist(), run.length
