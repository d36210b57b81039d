"""Which code wrote an entry."""

import hashlib
import platform
import subprocess
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from lhc_core._util import workspace
from lhc_core.store.entries import Git

_PACKAGES = ("lhc-workbench", "numpy", "pandas", "scipy", "openai", "papermill", "torch", "transformers", "mlx-lm")


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return {**found, "lhc_core_sha256": code_digest()}


@cache
def code_digest() -> str:
    """A hash of the library's source, which tells apart two checkouts of one version."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def git_state() -> Git | None:
    """The workspace's commit, or None outside git. What the product writes itself does not make the tree dirty."""
    commit = _git("rev-parse", "HEAD")
    if commit is None:
        return None
    changes = _git("status", "--porcelain", "--", ".", ":!journal", ":!results")
    return {"commit": commit, "dirty": None if changes is None else bool(changes)}


def _git(*arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "-C", str(workspace.root()), *arguments]
    try:
        return subprocess.run(command, capture_output=True, timeout=30, check=True).stdout.decode("latin-1").strip()
    except (OSError, subprocess.SubprocessError):
        return None
