"""How an entry names a file, and finds it again, without an absolute path.

Something outside the workspace is named `.outside/<alias>/<name>`. On the machine that used it, that is a git-ignored
link to the real place; in an unpacked archive it is the thing itself.
"""

import os
import uuid
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from lhc_core import workspace
from lhc_core.errors import LhcError
from lhc_core.records import entries
from lhc_core.workspace import StrPath

OUTSIDE = ".outside"


def absolute(path: StrPath) -> Path:
    """Where `path` leads from the workspace's root."""
    full = Path(os.path.normpath(workspace.root() / os.path.expanduser(path)))  # noqa: PTH111 (never raises)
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
