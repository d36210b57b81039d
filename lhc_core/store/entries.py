"""Journal entries as they lie on disk: their shape, and how to find and read them. See docs/reference/journal.md."""

import json
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import read_text

FORMAT_VERSION = 1
RECORD = "entry.json"
SEAL = "seal.json"
README = "README.md"
SOURCE, EXECUTED, REPORT = "source.ipynb", "notebook.ipynb", "report.html"
MAX_RECORD_BYTES = 64 * 2**20


def check_relative(path: str) -> str:
    """`path`, if it stays below the folder that it starts at on every system. An entry may come from a stranger."""
    parts = PurePosixPath(path).parts
    if not parts or PureWindowsPath(path).anchor or ".." in parts or "\\" in path or not path.isprintable():
        raise ValueError(f"{path!r} is not a plain relative path")
    return path


RelativePath = Annotated[str, AfterValidator(check_relative)]


class FileRecord(TypedDict):
    path: RelativePath
    bytes: Annotated[int, Field(ge=0)]
    sha256: str  # of the first `bytes` bytes
    append_only: bool


class Evidence(TypedDict):
    """A file or folder that an entry read or wrote."""

    role: Literal["input", "output"]
    path: RelativePath
    kind: str  # a `Source.kind`, or "files"
    run_id: str | None
    may_change: bool
    copy: RelativePath | None  # inside the entry
    files: list[FileRecord]


class Figure(TypedDict):
    name: str
    function: str
    method: NotRequired[Annotated[int, Field(ge=1)]]  # the analysis's method version; 1 if absent
    args: list[Any]
    kwargs: dict[str, Any]
    result: Any
    not_recomputable: str | None  # why


class Reference(TypedDict):
    relation: str
    entry: RelativePath
    id: str
    seal: str | None  # the hash of that entry's seal


class Git(TypedDict):
    commit: str
    dirty: bool | None


def _check_details(details: dict[str, Any]) -> dict[str, Any]:
    """Details are each kind of entry's own, but these two of a retraction are read on every load."""
    for key in ("hashes", "run_ids"):
        if not isinstance(items := details.get(key, []), list) or not all(isinstance(item, str) for item in items):
            raise ValueError(f"{key} is not a list of texts")
    return details


class EntryRecord(TypedDict):
    format_version: int
    id: str
    kind: str  # notebook, or what wrote it: note, retraction, lock, batch
    name: str
    status: Literal["open", "complete", "failed", "interrupted"]
    opened: str
    sealed: str | None
    note: str
    parameters: dict[str, Any]
    answer: str | None
    error: str | None
    details: Annotated[dict[str, Any], AfterValidator(_check_details)]
    refers_to: list[Reference]
    git: Git | None
    versions: dict[str, str]
    figures: list[Figure]
    evidence: list[Evidence]


_SHAPE = TypeAdapter(EntryRecord)


def read_json(path: Path) -> dict[str, Any]:
    """One of an entry's own JSON files."""
    shown, remedy = workspace.shown(path), "Restore it from a copy."
    if not path.is_file():
        raise LhcError("is missing", file=shown, remedy=remedy)
    try:
        data = json.loads(read_text(path, max_bytes=MAX_RECORD_BYTES))
    except (LhcError, ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or not isinstance(version := data.get("format_version"), int):
        raise LhcError("is damaged", file=shown, remedy=remedy)
    if version > FORMAT_VERSION:
        problem = f"is {version}, and this version reads up to {FORMAT_VERSION}"
        raise LhcError(problem, file=shown, field="format_version", remedy="Upgrade the workbench.")
    return data


def read_entry(folder: Path) -> EntryRecord:
    try:
        return _SHAPE.validate_python(read_json(folder / RECORD), strict=True)
    except ValidationError as error:
        detail = error.errors()[0]
        raise LhcError(
            f"is damaged ({detail['msg']})",
            file=workspace.shown(folder / RECORD),
            field=".".join(map(str, detail["loc"])),
            remedy="Restore it from a copy.",
        ) from None


def folders(pattern: str = "*") -> list[Path]:
    """The journal's entry folders, readable or not, newest first to the second."""
    found = (workspace.root() / "journal").glob(f"[0-9]*-*-*/[0-9]*-{pattern}-*")
    return sorted((folder for folder in found if _holds_something(folder)), reverse=True)


def _holds_something(folder: Path) -> bool:
    """A full disk or a kill can leave a folder with nothing in it, which is no entry."""
    return any(path.name[0] != "." and path.is_file() and path.stat().st_size for path in folder.glob("*"))


def entries(kind: str | None = None) -> list[tuple[Path, EntryRecord]]:
    """The readable entries, newest first. `lhc verify` reports the others."""
    found = []
    for folder in folders("*" if kind in (None, "notebook") else str(kind)):
        try:
            record = read_entry(folder)
        except LhcError:
            continue
        if kind in (None, record["kind"]):
            found.append((folder, record))
    return sorted(found, key=lambda pair: pair[1]["opened"], reverse=True)


def label(folder: Path) -> str:
    """How an entry is named wherever it is shown or stored."""
    return f"journal/{folder.parent.name}/{folder.name}"


def find(name: workspace.StrPath) -> Path:
    """An entry's folder, from its path, its name, the start of its id, or `latest` (the last notebook run)."""
    for path in (workspace.user_path(name).absolute(), workspace.root() / name, workspace.root() / "journal" / name):
        for folder in (path, path.parent) if path.is_file() else (path,):
            if (folder / RECORD).is_file() or (folder / SEAL).is_file():
                return folder.resolve()
    text = Path(name).name
    if text == "latest" and (runs := entries("notebook")):
        return runs[0][0]
    known = folders()
    matches = [f for f in known if f.name == text or (len(text) >= 4 and f.name.rpartition("-")[2].startswith(text))]
    if len(matches) == 1:
        return matches[0]
    if not known:
        raise LhcError("is not an entry: the journal is empty", file=name, remedy="Write one with `lhc run`.")
    problem = "names several entries" if matches else "is not an entry of this journal"
    raise LhcError(problem, file=name, remedy=suggest(text, [folder.name for folder in (matches or known)[:10]]))
