"""What the environments share: made-up names, a reader for oracles, a sandboxed shell and tools for files."""

import random
import re
import shlex
from decimal import Decimal
from string import Formatter
from typing import ClassVar

from lhc_core.agents.environment import Environment, ToolError, tool
from lhc_core.agents.sandbox import Sandbox

MAX_COMMAND = 100_000  # bytes; the kernel refuses a longer argument


class Names:
    """Pronounceable words that cannot be guessed, and never the same one twice."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._used: set[str] = set()

    def word(self) -> str:
        return self._fresh(["bdfgklmnprstvz", "aeiou"] * 3)

    def code(self) -> str:
        return self._fresh(["ABCDEFGHJKLMNPQRSTUVWXYZ"] * 2 + ["23456789"] * 4)

    def _fresh(self, alphabets: list[str]) -> str:
        while (name := "".join(map(self._rng.choice, alphabets))) in self._used:
            pass
        self._used.add(name)
        return name


def read_back(template: str, text: str) -> list[dict[str, str]]:
    """The fields of every place where `text` holds a filled-in `template`, which must end in literal text."""
    pattern, seen = "", set()
    for literal, name, _, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if name:
            pattern += f"(?P={name})" if name in seen else f"(?P<{name}>.+?)"
            seen.add(name)
    return [match.groupdict() for match in re.finditer(pattern, text)]


def number_in(text: str) -> Decimal | None:
    """The number that an answer means, to six places: "EUR 1,005.17" and a script's 1005.169999999959 are the same."""
    plain = re.sub(r"(?i)euros?|eur|€|\s|,(?=\d{3}(?!\d))", "", text).replace("−", "-").replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d{1,15}(\.\d*)?|\.\d+)([eE](-\d{1,3}|\+?0?\d))?", plain):
        return None
    return Decimal(f"{float(plain):.6f}")


class Long(Environment):
    """A family whose parts arrive one at a time, and whose difficulty is meant to come from their number."""

    method = "depth"
    levels = (1, 2, 4, 8, 16, 32)
    step_limit = 500


class Sandboxed(Environment):
    """An environment whose world is a sandbox's folder."""

    programs: ClassVar[tuple[str, ...]] = ("bash",)
    sandbox: Sandbox

    def start(self) -> None:
        self.sandbox = Sandbox()

    def close(self) -> None:
        if hasattr(self, "sandbox"):
            self.sandbox.close()

    def shell(self, command: str, stdin: str = "") -> str:
        """What a command printed. A `ToolError` if it failed or was stopped."""
        encoded = command.encode(errors="replace")
        if "\0" in command or len(encoded) > MAX_COMMAND:
            raise ToolError(f"A command cannot hold a NUL character or be longer than {MAX_COMMAND:,} bytes.")
        output = self.sandbox.run(encoded.decode(), stdin=stdin.encode(errors="replace"))
        if output.stopped or output.code:
            why = f"The command was stopped: it {output.stopped}." if output.stopped else f"Exit status {output.code}."
            raise ToolError(f"{why}\n{output.text}".rstrip())
        return output.text


class Folder(Sandboxed):
    """A folder of files to be read and written."""

    programs = ("bash", "python3")
    files: dict[str, str]

    def start(self) -> None:
        super().start()
        self.sandbox.own("", files=self.files)

    @tool
    def list_files(self, folder: str = ".") -> str:
        """List the files in a folder and below it."""
        return self.shell(f"set -o pipefail; find {shlex.quote(folder)} -type f ! -name '*.pyc' | sort") or "(no files)"

    @tool
    def read_file(self, path: str) -> str:
        """Show a text file."""
        return self.shell(f"cat -- {shlex.quote(path)}") or "(empty)"

    @tool
    def write_file(self, path: str, content: str) -> str:
        """Create or replace a text file."""
        self.shell(f'f={shlex.quote(path)}; mkdir -p -- "$(dirname -- "$f")" && cat >"$f"', content)
        return f"Wrote {path}."

    @tool
    def bash(self, command: str) -> str:
        """Run a command in a new shell that starts in the top folder. It has python3 and no network."""
        return self.shell(command) or "(no output)"
