"""Follow a page of the manual in the working directory, as a reader would.

A fenced block with a name after its language (```yaml first.yaml) is a file. Other bash and Python blocks are run.
"""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from tests.support.notebooks import REPO, lhc

SERVER = "http://localhost:8000/v1"  # the reader's own, which no test may call
FENCE = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    name: str
    text: str

    @property
    def commands(self):
        lines = self.text.replace("\\\n", " ").splitlines() if self.language == "bash" else []
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks(page, endpoint=None):
    text = (REPO / page).read_text(encoding="utf-8")
    return [Block(*found) for found in FENCE.findall(text.replace(SERVER, endpoint.url) if endpoint else text)]


def write_files(page, endpoint=None):
    for block in blocks(page, endpoint):
        if block.name:
            Path(block.name).write_text(block.text, encoding="utf-8")


def follow(page, endpoint, monkeypatch, *, skip=(), exits=None):
    """Run the page's blocks in order, and return what its Python defined.

    `skip` and `exits` name commands by how they start: those to leave out, and those whose status is not 0.
    """
    names, met = {"__name__": "__main__"}, set()
    monkeypatch.syspath_prepend(Path.cwd())
    for block in blocks(page, endpoint):
        if block.language == "python" and not block.name:
            exec(compile(block.text, page, "exec"), names)
        for words in block.commands:
            line = " ".join(words)
            met |= (starts := {start for start in (*skip, *(exits or ())) if line.startswith(start)})
            if starts & set(skip):
                continue
            if words[0] == "cd":
                monkeypatch.chdir(words[1])
                continue
            assert words[0] == "lhc", line
            arguments, out = split_redirection(words[1:])
            done = lhc(*(each for word in arguments for each in (sorted(Path().glob(word)) if "*" in word else [word])))
            assert done.exit_code == (exits[starts.pop()] if starts else 0), f"{line}\n{done.output}"
            if out:
                Path(out).write_text(done.stdout, encoding="utf-8")
    assert met == {*skip, *(exits or ())}, "The page no longer has such a command"
    return names


def split_redirection(words):
    return (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
