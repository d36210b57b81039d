"""Where the user's workspace is, where the shipped files are, and how a path is written down."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from lhc_core._util.hashing import digest

StrPath = str | os.PathLike[str]

_ABSOLUTE = re.compile(r"(/[\w.-]+/|~/|[A-Za-z]:\\)[^\n]*\Z")


def user_path(given: StrPath) -> Path:
    """A path as a user wrote it, with `~` expanded. Every path from a user goes through here."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own raises on an unknown ~user)
    return path.absolute() if path.parts[:1] == ("~",) else path  # ./~ is a folder of that name, and stays one


def root() -> Path:
    """`LHC_WORKSPACE`, else the nearest folder that holds `notebooks/` and `tasks/`, else the working directory."""
    if chosen := os.environ.get("LHC_WORKSPACE"):
        return user_path(chosen).resolve()
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "notebooks").is_dir() and (folder / "tasks").is_dir():
            return folder
    return here


def bundled(relative: str) -> Path:
    """A shipped file, such as `tasks/coherence`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / relative


def is_installed(path: Path) -> bool:
    """Whether this is a shipped run, seen from another workspace than the checkout that holds it."""
    shipped = bundled("results").resolve()
    return path.resolve().is_relative_to(shipped) and shipped.parent != root().resolve()


def shown(path: StrPath) -> str:
    """A path that is safe to store or display: relative to the workspace, or only its name when outside it."""
    absolute = Path(os.path.abspath(user_path(path)))  # noqa: PTH100 (a link keeps its own name)
    for candidate in (absolute, absolute.resolve()):
        if candidate.is_relative_to(root()) and not candidate.is_relative_to(root() / ".outside"):
            return candidate.relative_to(root()).as_posix()
    return absolute.name


def portable(value: Any) -> Any:
    """A JSON value with each absolute path in it cut to its name and a hash, so that two paths still differ."""
    if isinstance(value, dict):
        return {key: portable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [portable(inner) for inner in value]
    if isinstance(value, str) and _ABSOLUTE.match(value):
        return f"{PureWindowsPath(value).name}#{digest(value)[:8]}"
    return value
