"""The files that an entry rests on: name them without an absolute path, hash them, check them and copy them."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Literal

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import file_digest
from lhc_core._util.workspace import StrPath
from lhc_core.journal import rewrites
from lhc_core.store import entries
from lhc_core.store.entries import Evidence, FileRecord, check_relative
from lhc_core.store.jsonl import HEADER, Store, is_run_folder
from lhc_core.store.run import Source

Role = Literal["input", "output"]


def of_source(source: Source, role: Role) -> Evidence:
    """What was read of a loaded source."""
    # A source's path has its links resolved; its label keeps a link in the workspace, such as results/ on another disk.
    named = workspace.root() / source.label
    path = named if named.resolve() == source.path.resolve() else source.path
    return _describe(path, source.files, role, kind=source.kind, run_id=source.id)


def of_path(path: Path, role: Role, *, may_change: bool = False) -> Evidence:
    """A whole file, or a folder less its hidden files."""
    if is_run_folder(path):
        store = Store(path)
        files = {path / name: n for name, n in {HEADER: (path / HEADER).stat().st_size, **store.lengths()}.items()}
        return _describe(path, files, role, kind="run", run_id=store.header["id"])
    if not path.exists():
        remedy = "Check the path: a relative one starts at the workspace's root."
        raise LhcError("does not exist", file=workspace.shown(path), remedy=remedy)
    visible = (p for p in path.rglob("*") if not any(part.startswith(".") for part in p.relative_to(path).parts))
    files = {file: file.stat().st_size for file in (visible if path.is_dir() else [path]) if file.is_file()}
    return {**_describe(path, files, role, kind="files", run_id=None), "may_change": may_change}


def _describe(path: Path, files: Mapping[Path, int], role: Role, *, kind: str, run_id: str | None) -> Evidence:
    name = _name(path)

    def file_name(file: Path) -> str:
        for base in (path, path.resolve()):
            if file.is_relative_to(base):
                return _name(workspace.root() / name / file.relative_to(base), known=True)
        return _name(file)

    records: list[FileRecord] = [
        {
            "path": file_name(file),
            "bytes": length,
            "sha256": file_digest(file, length),
            "append_only": file.suffix == ".jsonl" and is_run_folder(file.parent),
        }
        for file, length in sorted(files.items())
    ]
    return Evidence(role=role, path=name, kind=kind, run_id=run_id, may_change=False, copy=None, files=records)


def _name(path: Path, *, known: bool = False) -> str:
    try:
        return check_relative(path.relative_to(workspace.root()).as_posix() if known else stored(path))
    except ValueError:
        remedy = "Name a file or folder below the root, with no backslash or control character in its name."
        raise LhcError("cannot be recorded in the journal", file=ascii(workspace.shown(path)), remedy=remedy) from None


def change(file: FileRecord) -> str | None:
    """How a file differs from its record, in words. Records appended to a table are no difference."""
    path = workspace.root() / file["path"]
    if not path.is_file():
        if file["path"].startswith(f"{OUTSIDE}/"):
            return "is missing. It lay outside the workspace: put it, or a link to it, at this path"
        return "is missing"
    size, length = path.stat().st_size, file["bytes"]
    if (size >= length if file["append_only"] else size == length) and file_digest(path, length) == file["sha256"]:
        return None
    if fixed := rewrites.line_endings(path, file["sha256"], length if file["append_only"] else None):
        return fixed
    if size < length and file["append_only"]:
        return f"was cut short or changed: it has {size:,} of the {length:,} bytes recorded"
    return "was changed"


def snapshot(files: Iterable[FileRecord], target: Path) -> None:
    """Copy files below `target`, each cut to its recorded length."""
    for file in files:
        (copy := target / file["path"]).parent.mkdir(parents=True, exist_ok=True)
        with (workspace.root() / file["path"]).open("rb") as source, copy.open("wb") as sink:
            left = file["bytes"]
            while block := source.read(min(left, 1 << 20)):
                left -= sink.write(block)


OUTSIDE = ".outside"


def absolute(path: StrPath) -> Path:
    """Where `path` leads from the workspace's root."""
    full = Path(os.path.normpath(workspace.root() / workspace.user_path(path)))
    for target, name in links().items():
        if full.is_relative_to(link := workspace.root() / name):
            return target / full.relative_to(link)
    return full


def links() -> dict[Path, str]:
    """Each outside place that entries have used, with its name in them."""
    root = workspace.root()
    found = (link for link in (root / OUTSIDE).glob("*/*") if link.is_symlink())
    return {link.readlink(): link.relative_to(root).as_posix() for link in found}


def stored(path: StrPath) -> str:
    """The name of `path` in an entry."""
    root, full = workspace.root(), absolute(path)
    for candidate in (full, full.resolve()):
        if candidate.is_relative_to(root):
            return candidate.relative_to(root).as_posix()
    if known := links().get(full.resolve()):
        return known
    link = root / OUTSIDE / uuid.uuid4().hex[:8] / full.resolve().name
    try:
        link.parent.mkdir(parents=True)
        (root / OUTSIDE / ".gitignore").write_text("*\n")
        link.symlink_to(full.resolve())
    except OSError as error:
        problem = f"lies outside the workspace, and cannot be linked from it ({error.strerror})"
        raise LhcError(problem, file=full.name, remedy="Copy it into the workspace.") from None
    return link.relative_to(root).as_posix()


@contextmanager
def at_entry(name: StrPath) -> Iterator[Path]:
    """Find an entry, and work in the workspace that it belongs to, which need not be the current one."""
    folder = entries.find(name)
    own = workspace.root() / entries.label(folder)
    root = workspace.root() if own.resolve() == folder.resolve() else folder.parent.parent.parent
    if not (root / entries.label(folder)).is_dir():
        remedy = "Put it back under journal/YYYY-MM-DD/ in its workspace, or ask for an archive made by `lhc pack`."
        raise LhcError("is not in a journal", file=name, remedy=remedy)
    with working_in(root):
        yield root / entries.label(folder)


@contextmanager
def working_in(root: Path) -> Iterator[None]:
    """Make `root` the workspace and the working directory for a while."""
    before = os.environ.get("LHC_WORKSPACE")
    os.environ["LHC_WORKSPACE"] = str(root.absolute())
    try:
        with chdir(root):
            yield
    finally:
        if before is None:
            del os.environ["LHC_WORKSPACE"]
        else:
            os.environ["LHC_WORKSPACE"] = before
