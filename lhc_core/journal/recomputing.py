"""Compute an entry's headline figures again, from exactly the bytes that it hashed.

Those bytes are copied into a workspace of their own, so that nothing stored or added since can reach the result.
"""

import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.journal import evidence, figures
from lhc_core.journal.figures import plain
from lhc_core.journal.privacy import Scrubber
from lhc_core.judging.attribution import Attributions, attribute, read_attributions
from lhc_core.judging.attribution.results import RULES
from lhc_core.store.entries import Evidence, Figure, check_relative
from lhc_core.store.run import Run


def rests_on(value: Any) -> Iterator[int]:
    """The places in the entry's evidence that encoded arguments point to."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from item["evidence"] if key in ("$run", "$file") else ()
            yield from rests_on(item)
    elif isinstance(value, list):
        for item in value:
            yield from rests_on(item)


def renumbered(value: Any, place: Callable[[int], int]) -> Any:
    """Encoded arguments that point into another list of evidence."""
    if isinstance(value, dict):
        inner = {key: renumbered(item, place) for key, item in value.items()}
        for key in inner.keys() & {"$run", "$file"}:
            inner[key]["evidence"] = [place(old) for old in inner[key]["evidence"]]
        return inner
    return [renumbered(item, place) for item in value] if isinstance(value, list) else value


class Recomputer:
    """Figures of one entry share their copies and their loaded runs. `close` removes the copies."""

    def __init__(self, items: Sequence[Evidence]) -> None:
        self._evidence = items
        self._scratch = tempfile.TemporaryDirectory(prefix="lhc-verify-")
        self._runs: dict[str, Any] = {}

    def close(self) -> None:
        self._scratch.cleanup()

    def figure(self, figure: Figure) -> Any:
        function = figures.analysis(figure["function"])
        if function is None:
            raise ValueError(f"{figure['function']!r} is not an analysis that this version may call")
        args, kwargs, root = self.arguments(figure)
        with evidence.working_in(root), warnings.catch_warnings(action="ignore"):  # the notebook showed them
            return Scrubber().value(plain(function(*args, **kwargs)))

    def arguments(self, figure: Figure) -> tuple[list[Any], dict[str, Any], Path]:
        """What the figure's analysis is called with, and the workspace to call it in."""
        call = [figure["args"], figure["kwargs"]]
        args, kwargs = self._decode(call, root := self._workspace(call))
        return args, kwargs, root

    def _workspace(self, encoded: Any) -> Path:
        wanted = sorted(set(rests_on(encoded)))
        root = Path(self._scratch.name).resolve() / digest(wanted)[:12]
        if not root.exists():
            root.mkdir()
            files = [file for place in wanted for file in self._evidence[place]["files"]]
            evidence.snapshot(sorted(files, key=lambda file: file["bytes"]), root)
        return root

    def _decode(self, value: Any, root: Path) -> Any:
        if isinstance(value, list):
            return [self._decode(item, root) for item in value]
        if not isinstance(value, dict):
            return value
        if "$file" in value:
            return root / self._evidence[value["$file"]["evidence"][0]]["path"]
        if "$attributions" in value:
            return _attributions(**self._decode(value["$attributions"], root))
        if "$run" in value:
            run = self.load({key: item for key, item in value["$run"].items() if key != "judge"})
            return run.judged_by(value["$run"]["judge"]) if value["$run"]["judge"] else run
        return {key: self._decode(item, root) for key, item in value.items()}

    def load(self, how: dict[str, Any]) -> Any:
        """A run as it was. It has a workspace to itself: another argument may be the same run after it grew."""
        if digest(how) not in self._runs:
            root = self._workspace({"$run": how})
            options = self._decode(how["options"], root)
            with evidence.working_in(root), warnings.catch_warnings(action="ignore"):
                run = figures.loader(how["loader"])(*(root / check_relative(path) for path in how["paths"]), **options)
            if withdrawn := how["retractions"]:  # those of imported data came from the journal
                sources = tuple(replace(s, retractions=tuple(withdrawn.get(s.label, ()))) for s in run.sources)
                run = replace(run, sources=sources)
            self._runs[digest(how)] = run
        return self._runs[digest(how)]


def _attributions(data: Any, folder: Path | None, judge: str, sample: int | None, seed: int) -> Attributions:
    """From what `folder` stores, or else by the rules. No model is called."""
    if folder is None:
        return attribute(data, RULES, sample=sample, seed=seed)
    return read_attributions(data, folder, judge=judge, sample=sample, seed=seed)


Recipe = dict[str, Any]  # how to load a run again


class Arguments:
    """Writes down what figures were computed from. Places point into `evidence`, which no entry owns."""

    def __init__(self) -> None:
        self.evidence: list[Evidence] = []
        self._seen: list[tuple[Any, Recipe | None]] = []

    def loaded(self, run: Any, loader: str, paths: Sequence[Path], options: dict[str, Any]) -> list[Evidence]:
        """Remember a run that has just been loaded in this way. Returns what was read."""
        obstacles: list[str] = []
        recipe = self._recipe(run, loader, [evidence.stored(path) for path in paths], self.encode(options, obstacles))
        self._seen.append((run, None if obstacles else recipe))
        return self.read_by({"$run": recipe})

    def read_by(self, encoded: Any) -> list[Evidence]:
        return [self.evidence[place] for place in sorted(set(rests_on(encoded)))]

    def _add(self, item: Evidence) -> int:
        if item not in self.evidence:
            self.evidence.append(item)
        return self.evidence.index(item)

    def encode(self, value: Any, obstacles: list[str]) -> Any:
        """Whatever cannot be written down, so that the figure cannot be recomputed, is told in `obstacles`."""
        if hasattr(value, "sources"):
            if recipe := self._recipe_of(value):
                return {"$run": {**recipe, "judge": getattr(value, "judge", None)}}
            obstacles.append("its run is not what loading the stored files gives")
        elif isinstance(value, Attributions) and (value.folder or value.judge == RULES):
            given = {name: getattr(value, name) for name in ("data", "folder", "judge", "sample", "seed")}
            return {"$attributions": self.encode(given, obstacles)}
        elif isinstance(value, Attributions):
            obstacles.append("its judge has stored no attributions")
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

    def _recipe(self, run: Any, loader: str, paths: list[str] | None, options: dict[str, Any]) -> Recipe:
        added = [self._add(evidence.of_source(source, "input")) for source in run.sources if source.files]
        return {
            "loader": loader,
            "paths": paths or [self.evidence[place]["path"] for place in added],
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
        how = kin or {"loader": "load" if isinstance(run, Run) else "load_episodes", "paths": None, "options": {}}
        recipe = self._recipe(run, how["loader"], how["paths"], how["options"])
        try:
            with closing(Recomputer(self.evidence)) as recomputer:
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
