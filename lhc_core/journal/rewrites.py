"""Tools that rewrite files unasked (git, pre-commit hooks, nbstripout): keep them out, and recognise their work."""

import shlex
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from lhc_core._util import workspace

MAX_BYTES = 256 * 2**20
_WHY = "# The journal hashes files byte for byte, so no tool may rewrite them.\n"
# The files that opt a folder out, whatever the folders above it say.
OPT_OUT = {
    ".gitattributes": f"{_WHY}* -text\n*.ipynb -filter\n",
    ".editorconfig": f"{_WHY}root = true\n",
}
_PREVENT = "To keep it from happening again, see 'Git, hooks and editors' in docs/reference/journal.md"
# What was done to a file, and its inverse in Python and in Perl.
_INVERSES: list[tuple[str, Callable[[bytes], bytes], str]] = [
    ("its line endings were converted to CRLF", lambda data: data.replace(b"\r\n", b"\n"), r"s/\r\n/\n/g"),
    ("its line endings were converted to LF", lambda data: data.replace(b"\n", b"\r\n"), r"s/\n/\r\n/g"),
    ("a newline was added at its end", lambda data: data.removesuffix(b"\n"), r"s/\n\z//"),
    ("a newline was removed from its end", lambda data: data + b"\n", r"s/\z/\n/"),
]
STRIPPED = (
    "has lost its outputs, as nbstripout leaves a notebook. Copy it from the workspace that wrote it, or restore it "
    f"from a commit that has them. {_PREVENT}"
)


def line_endings(path: Path, digest: str, length: int | None = None) -> str | None:
    """What an end-of-line fixer did and how to undo it, if that gives the first `length` bytes their `digest` back."""
    data = path.read_bytes() if path.stat().st_size <= MAX_BYTES else b""
    for done, undo, perl in _INVERSES if data else ():
        if sha256(undo(data)[:length]).hexdigest() == digest:
            command = f"perl -0777 -pi -e '{perl}' -- {shlex.quote(workspace.shown(path))}"
            return f"was changed: {done}, and nothing else. Undo that with `{command}`. {_PREVENT}"
    return None
