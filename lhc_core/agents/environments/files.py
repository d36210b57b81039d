"""What the environments that execute things share: a sandbox, a shell, and tools for files."""

import shlex
from typing import ClassVar

from lhc_core.agents.environment import Environment, ToolError, tool
from lhc_core.agents.sandbox import Sandbox

MAX_COMMAND = 100_000  # bytes; the kernel refuses a longer argument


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
