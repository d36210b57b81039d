"""Shared results are data, never instructions.

What a run or an archive names (an address with its key variable, a scheduler, a path, a model or code) is used only if
this user named it in a study of their own, or approved it when it was shown. That is remembered outside every
workspace, where nothing shared can write, as hashes that hold on this machine alone.
"""

import os
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest, file_digest

MANIFEST = "lhc-archive.json"  # marks an unpacked archive
UNTRUSTED, TRUSTED = "LHC_UNTRUSTED", "LHC_TRUSTED"  # set for a kernel whose parameters come from one
CODE_LENGTH = 16
_granted: set[str] = set()  # in this process


class Use(NamedTuple):
    action: str  # follows "it would"
    file: Path | None = None

    @property
    def key(self) -> str:
        return digest([socket.gethostname(), self.action, str(self.file and self.file.resolve())])[:CODE_LENGTH]


class NotApproved(LhcError):
    """A run or an archive asks for something that this user has neither named nor approved."""


def archive_of(folder: Path) -> Path | None:
    """The unpacked archive that `folder` is in, or whose entry is being repeated."""
    found = (parent for parent in (folder.absolute(), *folder.absolute().parents) if (parent / MANIFEST).is_file())
    return next(found, workspace.root() if os.environ.get(UNTRUSTED) else None)


def reading(path: Path, archive: Path | None) -> list[Use]:
    """An archive's own files, and the shipped ones, are free to read."""
    free = [folder.resolve() for folder in (archive, workspace.bundled("tasks")) if folder]
    inside = any(path.resolve().is_relative_to(folder) for folder in free)
    return [] if inside else [Use(f"read {os.path.relpath(path, workspace.root())!r}", path)]


def remember(keys: Iterable[str]) -> None:
    for key in keys:
        _granted.add(key)
        with suppress(OSError):  # with no home to write to, it holds for this process
            _folder().mkdir(parents=True, exist_ok=True)
            (_folder() / key).touch()


def require(uses: Iterable[Use], source: str, *, named: Callable[[], Iterable[Use]] = tuple) -> None:
    """`named` gives what the user's own study files name, though they may never have been run here."""
    new = [use for use in dict.fromkeys(uses) if not _known(use.key)]
    if os.environ.get(TRUSTED) or not new:
        return
    own = {use.key for use in named()}
    new = [use for use in new if use.key not in own]
    # An approval is of these uses together, and of their files as they are now.
    shown = [(use.key, use.file and use.file.is_file() and file_digest(use.file)) for use in new]
    if new and not _known(code := digest(shown)[:CODE_LENGTH]):
        raise NotApproved(
            f"may come from someone else, and would {'; '.join(use.action for use in new)}",
            file=source,
            remedy=f"No study of yours names that. To allow it, run `lhc approve {code}` and try again.",
        )
    _granted.update(use.key for use in new if use.file)  # a plug-in asks again as it is loaded


def _known(key: str) -> bool:
    return key in _granted or (_folder() / key).is_file()


def _folder() -> Path:
    return workspace.user_path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "lhc" / "approved"
