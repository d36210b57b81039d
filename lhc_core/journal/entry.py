"""Write one journal entry. It grows while it is open, and is never changed once sealed."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast

import pandas as pd

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.files import read_text
from lhc_core._util.hashing import file_digest
from lhc_core._util.workspace import StrPath
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.table import Table
from lhc_core.journal import evidence, figures, index, parameters, provenance, summary
from lhc_core.journal.figures import plain
from lhc_core.journal.privacy import Scrubber
from lhc_core.journal.recomputing import Arguments
from lhc_core.judging.attribution import Attributions
from lhc_core.store import entries
from lhc_core.store.entries import README, RECORD, SEAL, EntryRecord, Evidence, Figure, Reference
from lhc_core.store.jsonl import new_id, now

T = TypeVar("T")
MAX_COPY_BYTES = 256 * 2**10
_FILE_OPTIONS = ("suite", "facts", "outcomes")  # of the loaders


class Entry:
    """What a notebook read, computed and wrote. Get one from `lhc.open_entry`."""

    def __init__(self, folder: Path, record: EntryRecord, *, sealed_by_caller: bool = False) -> None:
        self.folder, self.record = folder, record
        self._sealed_by_caller = sealed_by_caller
        self._arguments = Arguments(record, self._add)

    @classmethod
    def create(cls, kind: str, name: str, values: Mapping[str, Any]) -> Self:
        opened, entry_id = now(), new_id()[:8]
        slug = re.sub(r"[^A-Za-z0-9_]+", "_", name)[:40]
        folder = workspace.root() / "journal" / opened[:10] / f"{opened[11:19].replace(':', '')}-{slug}-{entry_id}"
        record = EntryRecord(
            format_version=entries.FORMAT_VERSION,
            id=entry_id,
            kind=kind,
            name=name,
            status="open",
            opened=opened,
            sealed=None,
            note="",
            parameters={},
            answer=None,
            error=None,
            details={},
            refers_to=[],
            git=provenance.git_state(),
            versions=provenance.versions(),
            figures=[],
            evidence=[],
        )
        entry = cls(folder, record)
        entry.set_parameters(values)
        index.refresh()
        return entry

    def __repr__(self) -> str:
        return f"Entry({entries.label(self.folder)}, {summary.status(self.record)})"

    def path(self, path: StrPath) -> Path:
        """Where a path parameter leads from the workspace's root. A missing `tasks/...` is taken from the package."""
        if not isinstance(path, str | Path) or not str(path).strip():
            raise LhcError(f"{path!r} is not a path", remedy="Name a file or folder, from the workspace's root.")
        return _or_shipped(path, "tasks")

    def load(self, runs: StrPath | Iterable[StrPath], **options: Any) -> Any:
        """`lhc.load`, recording every file that it reads. Returns a Run or Episodes, as that does."""
        return self._load("load", runs, options)

    def load_episodes(self, runs: StrPath | Iterable[StrPath], **options: Any) -> Any:
        """`lhc.load_episodes`, recording every file that it reads."""
        return self._load("load_episodes", runs, options)

    def uses(self, source: Any, *, may_change: bool = False) -> Any:
        """Record an input: a path, which comes back absolute, or a loaded run or None, which come back as they are.

        With `may_change`, a later edit (a trial added to a study) is noted by `lhc verify` and does not fail it.
        """
        return self._note(source, "input", may_change)

    def wrote(self, source: Any) -> Any:
        """Record an output: a run that this notebook generated or judged, attributions, or a path."""
        return self._note(source, "output", False)

    def compute(self, name: str, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        """Call `function`, record its result as the headline figure `name`, and return that result.

        `lhc verify` computes it again if it is an analysis of the workbench, given whole runs, `Path`s and JSON values.
        A `Missing` result is no figure.
        """
        result = function(*args, **kwargs)
        called = getattr(function, "__name__", "function")
        if type(result) is pd.DataFrame and figures.analysis(called) is function:
            result = cast(T, Table.of(result).__finalize__(result))
        if isinstance(result, Missing) or self._is_sealed():
            return result
        obstacles = [] if figures.analysis(called) is function else [f"{called} is not one of the workbench's analyses"]
        try:
            value = plain(result)
        except TypeError as error:
            remedy = "Return a DataFrame, numbers and text, or an object with to_dict()."
            raise LhcError(f"cannot be recorded: {error}", field=name, remedy=remedy) from None
        call = self._arguments.encode([args, kwargs], obstacles)
        call, value = self.scrubber().value([call, value])
        why = "; ".join(dict.fromkeys(obstacles)) or None
        figure = Figure(name=name, function=called, args=call[0], kwargs=call[1], result=value, not_recomputable=why)
        if figures.analysis(called) is function:
            figure["method"] = figures.listing(called).method
        self.record["figures"] = [*(other for other in self.record["figures"] if other["name"] != name), figure]
        self.save()
        return result

    def seal(self) -> None:
        """Close the entry. Under `lhc run`, that happens once the executed notebook and the report are in it."""
        if not self._sealed_by_caller:
            if self.record["status"] == "open":
                self.finish("complete")
            print(f"Journal entry: {entries.label(self.folder)}")

    # What follows is for the journal's own commands.

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        self.record["parameters"] |= parameters.recorded({k: v for k, v in values.items() if k != "note"})
        scrubber = self.scrubber()
        self.record["parameters"] = scrubber.value(self.record["parameters"])
        self.record["note"] = scrubber.text(str(values.get("note") or self.record["note"]))
        self.save()

    def refer(self, relation: str, folder: Path) -> None:
        """Point at another entry, and pin its contents."""
        seal = file_digest(folder / SEAL) if (folder / SEAL).is_file() else None
        link = Reference(relation=relation, entry=entries.label(folder), id=entries.read_entry(folder)["id"], seal=seal)
        self.record["refers_to"].append(link)

    def scrubber(self) -> Scrubber:
        copies = [read_text(self.folder / item["copy"]) for item in self.record["evidence"] if item["copy"]]
        return Scrubber([json.dumps(self.record["parameters"]), *copies])

    def write(self, name: str, text: str) -> None:
        """Put a file in the entry, whole or not at all."""
        path = self.folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            (draft := path.with_name(f".{path.name}.new")).write_bytes(text.encode("utf-8", "backslashreplace"))
            draft.replace(path)
        except OSError as error:
            remedy = "Free some space, or fix the permissions."
            raise LhcError(f"cannot be written ({error.strerror})", file=workspace.shown(path), remedy=remedy) from None

    def save(self) -> None:
        self.write(RECORD, json.dumps(self.record, indent=1, allow_nan=False) + "\n")
        self.write(README, summary.markdown(self.record))

    def finish(self, status: Literal["complete", "failed", "interrupted"]) -> None:
        self.record["status"], self.record["sealed"] = status, now()
        self.save()
        seal = {"format_version": entries.FORMAT_VERSION, "id": self.record["id"], "files": own_files(self.folder)}
        self.write(SEAL, json.dumps(seal, indent=1) + "\n")
        index.refresh()

    def _is_sealed(self) -> bool:
        if sealed := self.record["status"] != "open":
            text = "The journal entry is sealed, so this is not recorded. Run all cells again for a new entry."
            warnings.warn(text, LhcWarning, stacklevel=3)
        return sealed

    def _load(self, loader: str, runs: StrPath | Iterable[StrPath], options: dict[str, Any]) -> Any:
        given = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
        if not given or not all(isinstance(path, str | Path) and str(path).strip() for path in given):
            raise LhcError(f"is {runs!r}", field="runs", remedy="Give a path, or a list of paths.")
        paths = [_or_shipped(path, "results") for path in given]
        options = {k: self.path(v) if k in _FILE_OPTIONS and isinstance(v, str) else v for k, v in options.items()}
        run = figures.loader(loader)(*paths, **options)
        if not self._is_sealed():
            self._arguments.loaded(run, loader, paths, options)
        return run

    def _note(self, source: Any, role: evidence.Role, may_change: bool) -> Any:
        if source is None:
            return None
        if isinstance(source, Attributions):
            self._note(source.folder, "input" if source.dry_run else role, may_change)
            return source
        if hasattr(source, "sources"):
            if not self._is_sealed():
                for each in source.sources:
                    if each.files:
                        self._add(evidence.of_source(each, role))
            return source
        path = self.path(source)
        if not self._is_sealed():
            self._add(evidence.of_path(path, role, may_change=may_change))
        return path

    def _add(self, item: Evidence) -> int:
        """Record `item` unless it is there already; its place in the list."""
        items = self.record["evidence"]
        same = (i for i, other in enumerate(items) if (other["path"], other["files"]) == (item["path"], item["files"]))
        if (place := next(same, len(items))) < len(items):
            items[place]["role"] = "output" if item["role"] == "output" else items[place]["role"]
            items[place]["may_change"] &= item["may_change"]
        else:
            path = workspace.root() / item["path"]
            if path.suffix in (".yaml", ".yml") and path.is_file() and path.stat().st_size <= MAX_COPY_BYTES:
                taken = (self.folder / "inputs" / path.name).exists()
                item["copy"] = copy = f"inputs/{place}-{path.name}" if taken else f"inputs/{path.name}"
                self.write(copy, Scrubber([text := read_text(path)]).text(text))
            items.append(item)
        self.save()
        return place


def _or_shipped(path: StrPath, top: str) -> Path:
    """A notebook started outside any workspace still finds its defaults."""
    own, shipped = evidence.absolute(path), workspace.bundled(str(path))
    return shipped if not own.exists() and Path(path).parts[:1] == (top,) and shipped.exists() else own


def own_files(folder: Path) -> dict[str, str]:
    """The hash of each file in an entry, but for its seal and the hidden files that editors leave."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: file_digest(folder / name) for name in names if name != SEAL and "/." not in f"/{name}"}


def write_entry(
    kind: str,
    *,
    details: Mapping[str, Any] | None = None,
    uses: Iterable[StrPath] = (),
    note: str = "",
    refers_to: Iterable[tuple[str, Path]] = (),
) -> Path:
    """Write and seal an entry that has no notebook, such as a lock. `refers_to` pairs a relation with an entry."""
    used = [evidence.of_path(Path(path).absolute(), "input") for path in uses]
    entry = Entry.create(kind, kind, {"note": note})
    for item in used:
        entry._add(item)
    for relation, folder in refers_to:
        entry.refer(relation, folder)
    entry.record["details"] = entry.scrubber().value(plain(details or {}))
    entry.finish("complete")
    return entry.folder
