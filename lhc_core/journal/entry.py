"""Write one journal entry. It grows while it is open, and is never changed once sealed."""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeVar, cast

import pandas as pd
from nbformat import NotebookNode

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.files import read_text
from lhc_core._util.hashing import file_digest
from lhc_core._util.workspace import StrPath
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.table import Table
from lhc_core.journal import evidence, figures, index, notebooks, parameters, provenance, report, summary
from lhc_core.journal.figures import plain
from lhc_core.journal.privacy import Scrubber
from lhc_core.journal.recomputing import Arguments, renumbered
from lhc_core.judging.attribution import Attributions
from lhc_core.store import entries, retractions
from lhc_core.store.entries import (
    EXECUTED,
    README,
    RECORD,
    REPORT,
    SEAL,
    SOURCE,
    EntryRecord,
    Evidence,
    Figure,
    Reference,
)
from lhc_core.store.jsonl import Store, is_run_folder, new_id, now
from lhc_core.store.labels import KIND as LABELS

T = TypeVar("T")
MAX_COPY_BYTES = 256 * 2**10
_FILE_OPTIONS = ("suite", "facts", "outcomes")  # of the loaders


Status = Literal["complete", "failed", "interrupted"]


class Fact(NamedTuple):
    """What one call has to record."""

    evidence: Sequence[Evidence] = ()
    figure: Figure | None = None  # its arguments point into `Arguments.evidence`
    results: str | None = None  # a run folder that is about to be written to


class Entry:
    """What a notebook read, computed and wrote. Get one from `lhc.open_entry`."""

    def __init__(self, folder: Path, record: EntryRecord, *, sealed_by_caller: bool = False) -> None:
        self.folder, self.record = folder, record
        self._sealed_by_caller = sealed_by_caller
        self._arguments = Arguments()
        self._copies: dict[str, str] = {}  # the text of small YAML inputs when they were read, by their hash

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
        with entry.or_nothing():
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
        read = _labels_written([*args, *kwargs.values()])
        result = function(*args, **kwargs)
        called = getattr(function, "__name__", "function")
        if type(result) is pd.DataFrame and figures.analysis(called) is function:
            result = cast(T, Table.of(result).__finalize__(result))
        if isinstance(result, Missing):
            return result
        obstacles = [] if figures.analysis(called) is function else [f"{called} is not one of the workbench's analyses"]
        try:
            value = plain(result)
        except TypeError as error:
            remedy = "Return a DataFrame, numbers and text, or an object with to_dict()."
            raise LhcError(f"cannot be recorded: {error}", field=name, remedy=remedy) from None
        call = self._arguments.encode([args, kwargs], obstacles)
        if not obstacles and read != _labels_written([*args, *kwargs.values()]):  # someone has just saved a label
            return self.compute(name, function, *args, **kwargs)
        why = "; ".join(dict.fromkeys(obstacles)) or None
        figure = Figure(name=name, function=called, args=call[0], kwargs=call[1], result=value, not_recomputable=why)
        if figures.analysis(called) is function:
            figure["method"] = figures.listing(called).method
        self._record(Fact(self._arguments.read_by(call), figure))
        return result

    def seal(self) -> None:
        """Close the entry. What is recorded afterwards goes into a follow-up entry.

        Under `lhc run`, the entry is closed once the executed notebook and the report are in it.
        """
        if self._sealed_by_caller:
            report.show_link(self.folder, {**self.record, "status": "complete"}, start=self.folder)
            return
        if self._is_open:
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

    def writing(self, folder: Path) -> None:
        """Say where the results go, before the first request is made."""
        self._record(Fact(results=evidence.stored(folder.absolute())))

    def write(self, name: str, text: str) -> None:
        """Put a file in the entry, whole or not at all."""
        self._write({name: text})

    def save(self) -> None:
        self._write(self._summaries())

    def finish(self, status: Status, notebook: NotebookNode | None = None) -> None:
        """Seal the entry. That of a notebook gets its report, which shows the executed `notebook` if there is one."""
        try:
            self._seal(status, notebook)
        finally:
            if not (self.folder / SEAL).exists():  # a full disk, or an interrupt: it can be sealed later
                self.record["status"], self.record["sealed"] = "open", None
        index.refresh()

    def _seal(self, status: Status, notebook: NotebookNode | None) -> None:
        record, texts = self.record, {}
        for path in record["details"].get("results", ()) if status != "complete" else ():
            if is_run_folder(folder := workspace.root() / path):  # it may well be deleted, to start again
                self._add(evidence.of_path(folder, "output") | {"may_change": True})
        record["status"], record["sealed"] = status, now()
        if notebook is not None:
            notebook = notebooks.cleaned(notebook, self.scrubber())
            record["answer"], texts[EXECUTED] = notebooks.answer(notebook), notebooks.text(notebook)
            if not (self.folder / SOURCE).exists():
                texts[SOURCE] = notebooks.text(notebooks.blank(notebook))
        if record["kind"] == "notebook":
            withdrawn = retractions.retraction_lines(self.folder, record, entries.entries("retraction"))
            texts[REPORT] = report.page(record, notebook, banners=withdrawn)
        texts |= self._summaries()
        files = own_files(self.folder) | {name: sha256(_bytes(text)).hexdigest() for name, text in texts.items()}
        kept = {name: texts.get(name) or read_text(self.folder / name) for name in files.keys() & {SOURCE, EXECUTED}}
        contents = {name: notebooks.content_digest(text) for name, text in sorted(kept.items())}
        seal = {"format_version": entries.FORMAT_VERSION, "id": record["id"], "files": dict(sorted(files.items()))}
        self._write(texts | {SEAL: json.dumps(seal | ({"notebooks": contents} if contents else {}), indent=1) + "\n"})

    @property
    def _is_open(self) -> bool:
        return self.record["status"] == "open"

    def _summaries(self) -> dict[str, str]:
        return {
            README: summary.markdown(self.record),
            RECORD: json.dumps(self.record, indent=1, allow_nan=False) + "\n",
        }

    def _write(self, texts: Mapping[str, str]) -> None:
        """All of these files or none: a full disk must not leave a record without its seal."""
        drafts = {(path := self.folder / name): path.with_name(f".{path.name}.new") for name in texts}
        try:
            for (path, draft), text in zip(drafts.items(), texts.values(), strict=True):
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(_bytes(text))
            for path, draft in drafts.items():
                draft.replace(path)
        except OSError as error:
            for draft in drafts.values():
                with suppress(OSError):
                    draft.unlink()
            remedy = "Free some space, or fix the permissions."
            raise LhcError(f"cannot be written ({error.strerror})", file=workspace.shown(path), remedy=remedy) from None

    @contextmanager
    def or_nothing(self) -> Iterator[None]:
        """Remove the entry if this block fails."""
        try:
            yield
        except BaseException:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def _record(self, fact: Fact) -> None:
        if not self._is_open:
            self._follow({**self.record["parameters"], "note": self.record["note"]})
        self._keep(fact)
        self.save()

    def _follow(self, values: Mapping[str, Any]) -> None:
        """Become a new entry that points back at this one."""
        before, fresh = self.folder, Entry.create(self.record["kind"], self.record["name"], values)
        self.folder, self.record = fresh.folder, fresh.record
        self.refer("follows", before)

    def _keep(self, fact: Fact) -> None:
        record = self.record
        for item in fact.evidence:
            self._add(item)
        if fact.results and fact.results not in record["details"].setdefault("results", []):
            record["details"]["results"].append(fact.results)
        if fact.figure:
            placed = renumbered(fact.figure, lambda place: self._add(self._arguments.evidence[place]))
            others = [other for other in record["figures"] if other["name"] != fact.figure["name"]]
            record["figures"] = [*others, self.scrubber().value(placed) | {"name": fact.figure["name"]}]

    def _load(self, loader: str, runs: StrPath | Iterable[StrPath], options: dict[str, Any]) -> Any:
        given = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
        if not given or not all(isinstance(path, str | Path) and str(path).strip() for path in given):
            raise LhcError(f"is {runs!r}", field="runs", remedy="Give a path, or a list of paths.")
        paths = [_or_shipped(path, "results") for path in given]
        options = {k: self.path(v) if k in _FILE_OPTIONS and isinstance(v, str) else v for k, v in options.items()}
        run = figures.loader(loader)(*paths, **options)
        self._record(Fact(self._arguments.loaded(run, loader, paths, options)))
        return run

    def _note(self, source: Any, role: evidence.Role, may_change: bool) -> Any:
        if source is None:
            return None
        if isinstance(source, Attributions):
            self._note(source.folder, "input" if source.dry_run else role, may_change)
        elif hasattr(source, "sources"):
            self._record(Fact([evidence.of_source(each, role) for each in source.sources if each.files]))
        else:
            source = self.path(source)
            self._record(Fact([evidence.of_path(source, role, may_change=may_change)]))
        return source

    def _add(self, item: Evidence) -> int:
        """Put `item` in the record unless it is there already; its place in the list."""
        items = self.record["evidence"]
        same = (i for i, other in enumerate(items) if (other["path"], other["files"]) == (item["path"], item["files"]))
        if (place := next(same, len(items))) < len(items):
            items[place]["role"] = "output" if item["role"] == "output" else items[place]["role"]
            items[place]["may_change"] &= item["may_change"]
            return place
        item, path = item.copy(), workspace.root() / item["path"]
        if [file["path"] for file in item["files"]] == [item["path"]] and path.suffix in (".yaml", ".yml"):
            file = item["files"][0]
            if file["sha256"] not in self._copies and file["bytes"] <= MAX_COPY_BYTES and not evidence.change(file):
                self._copies[file["sha256"]] = read_text(path)
            if (text := self._copies.get(file["sha256"])) is not None:
                taken = (self.folder / "inputs" / path.name).exists()
                item["copy"] = copy = f"inputs/{place}-{path.name}" if taken else f"inputs/{path.name}"
                self.write(copy, Scrubber([text]).text(text))
        items.append(item)
        return place


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _labels_written(arguments: list[Any]) -> list[dict[str, int]]:
    """How far each folder of labels among these arguments is written."""
    paths = [path for one in arguments for path in (one if isinstance(one, list) else [one]) if isinstance(path, Path)]
    return [store.lengths() for store in map(Store, filter(is_run_folder, paths)) if store.header["kind"] == LABELS]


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
    with entry.or_nothing():
        entry._keep(Fact(used))
        for relation, folder in refers_to:
            entry.refer(relation, folder)
        entry.record["details"] = entry.scrubber().value(plain(details or {}))
        entry.finish("complete")
    return entry.folder
