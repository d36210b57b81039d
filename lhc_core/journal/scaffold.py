"""A new workspace, from the files that ship with the package."""

from contextlib import suppress
from pathlib import Path

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core.journal import rewrites

_IGNORED = (".env", ".venv/", ".ipynb_checkpoints/", ".DS_Store", ".writer.lock", "/.outside/", "/journal/index.*")
GIT_FILES = {
    ".gitignore": "".join(f"{line}\n" for line in _IGNORED),
    ".gitattributes": "# The journal hashes files byte for byte, so git must leave line endings alone.\n* -text\n",
    **{f"{folder}/{name}": text for folder in ("journal", "results") for name, text in rewrites.OPT_OUT.items()},
}


def fill(target: Path) -> tuple[list[str], list[str]]:
    """Add what `target` lacks. Returns the files added, and those left alone that differ from the shipped ones."""
    top = workspace.bundled("")
    folders = [top / "notebooks", top / "tasks", *sorted((top / "results").glob("example*"))]
    shipped = {
        name: path
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "/." not in (name := path.relative_to(top).as_posix()) and "__pycache__" not in name
    }
    contents = {name: path.read_bytes() for name, path in shipped.items()}
    contents |= {name: text.encode() for name, text in GIT_FILES.items()}
    # A run is one thing: our tables must never be mixed into a run of the user's that has the same name.
    runs = tuple(f"results/{f.name}/" for f in folders[2:] if any((target / "results" / f.name).glob("*")))
    added, kept = [], []
    try:
        for name, data in contents.items():
            path = target / name
            if path.exists() or path.is_symlink() or name.startswith(runs):
                kept += [] if path.is_file() and path.read_bytes() == data else [name]
            else:
                added.append(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
    except OSError as error:
        for name in added:  # or a second try would keep half a file, or half a run, as the user's own
            with suppress(OSError):
                (target / name).unlink()
        remedy = "Name a folder that you can write to."
        raise LhcError(f"cannot be written ({error.strerror})", file=error.filename or target, remedy=remedy) from None
    return added, kept
