"""Training data, read one JSON Lines record at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.files import open_json
from lhc_core._util.workspace import StrPath, shown, user_path

MAX_LINE = 8 * 2**20  # characters; one record's words must fit in memory
_CHAT_KEYS = ("messages", "conversations", "conversation")
_PROMPT_KEYS = ("prompt", "instruction", "input", "question")
_REPLY_KEYS = ("completion", "output", "response", "answer", "chosen", "rejected")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}
_SHAPES = 'Write one JSON object per line, with "messages", "prompt" and "completion", or "text".'


@dataclass(frozen=True)
class Record:
    file: str
    line: int
    fields: dict[str, Any]  # with lower-case keys
    turns: list[tuple[str, str]]  # role and text; the role of plain text is "text"
    text: str  # of the turns, then of every other field


@dataclass(frozen=True)
class Malformed:
    file: str
    line: int
    problem: str

    def __str__(self) -> str:
        return f"{self.file}: line {self.line}: {self.problem}"


def training_files(training: StrPath | Iterable[StrPath]) -> list[Path]:
    """The files named, with each folder replaced by the JSON Lines files under it. None is read twice."""
    given = [training] if isinstance(training, str | PathLike) or not isinstance(training, Iterable) else list(training)
    if not given or not all(isinstance(path, str | PathLike) for path in given):
        raise LhcError("is not a path or a list of paths", field="training", remedy="Name JSON Lines files.")
    files: dict[Path, Path] = {}
    for path in map(user_path, given):
        if not path.exists():
            raise LhcError("does not exist", file=shown(path), remedy="Check the path.")
        found = [path]
        if path.is_dir():
            found = sorted(p for p in path.rglob("[!.]*") if {".jsonl", ".ndjson"} & {s.lower() for s in p.suffixes})
        if not found:
            raise LhcError("holds no .jsonl or .jsonl.gz file", file=shown(path), remedy="Name the training files.")
        files.update((file.resolve(), file) for file in found)
    return list(files.values())


def read_records(files: list[Path]) -> Iterator[Record | Malformed]:
    """Every line that is not blank. A file that cannot be read to its end, or that holds no text, is an error."""
    names = [shown(file) for file in files]
    for file, name in zip(files, names, strict=True):
        if names.count(name) > 1:  # outside the workspace a file is shown by its name alone
            name = f"{file.absolute().parent.name}/{name}"
        empty = True
        for number, line in _lines(file, name):
            if number == 1 and re.match(r"\s*(?:\[\s*(?:\{|$)|\{\s*$)", line):
                remedy = "Write one record per line; `jq -c '.[]'` converts an array."
                raise LhcError("is one JSON document, not JSON Lines", file=name, remedy=remedy)
            if line and not line.isspace():
                try:
                    record = _record(name, number, line)
                except ValueError as error:
                    empty = False
                    yield Malformed(name, number, str(error))
                else:
                    empty = empty and not _has_text(record.turns)
                    yield record
        if empty:
            raise LhcError("holds no text", file=name, remedy=_SHAPES)


def _lines(file: Path, name: str) -> Iterator[tuple[int, str]]:
    number = 0
    with open_json(file, name) as text:
        while line := text.readline(MAX_LINE):
            number += 1
            yield number, line if len(line) == MAX_LINE else line.removeprefix("\ufeff")
            while len(line) == MAX_LINE and not line.endswith("\n"):
                line = text.readline(MAX_LINE)


def _record(file: str, number: int, line: str) -> Record:
    if len(line) == MAX_LINE:
        raise ValueError(f"has {MAX_LINE:,} characters or more; split it into several records")
    try:
        line.encode()
        value = json.loads(line, strict=False)
        if not isinstance(value, dict):
            raise ValueError(f"is a JSON {'array' if isinstance(value, list) else 'value'}, not an object")
        fields = {key.strip().lower(): inner for key, inner in value.items()}
        used = [key for key in (*_CHAT_KEYS, *_PROMPT_KEYS, "text", *_REPLY_KEYS) if key in fields]
        turns = [turn for key in used for turn in _turns(key, fields[key])]
        rest = [text for key, inner in fields.items() if key not in used for text in strings(inner)]
    except UnicodeEncodeError:
        raise ValueError("is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    if not _has_text(turns) and not any(isinstance(fields[key], str) for key in used):  # "" is a blank, not a fault
        raise ValueError(f"has no text under a known key (its keys: {ascii(list(value))[:120]})")
    return Record(file, number, fields, turns, "\n".join([*(text for _, text in turns), *rest]))


def _has_text(turns: list[tuple[str, str]]) -> bool:
    return any(text.strip() for _, text in turns)


def _turns(key: str, value: Any) -> Iterator[tuple[str, str]]:
    usual = "user" if key in _PROMPT_KEYS else "assistant" if key in _REPLY_KEYS else "text"
    if key in _CHAT_KEYS and isinstance(value, str) and value.lstrip().startswith("[{"):
        value = json.loads(value, strict=False)  # table exports store the list as JSON text
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            yield usual, "\n".join(strings(item))
            continue
        role = str(item.get("role") or item.get("from") or usual).lower()
        content = item.get("content")
        if len(item) != 2 or "role" not in item or not isinstance(content, str):  # parts, tool calls, other names
            content = "\n".join(strings(item, skip=("role", "from", "type")))
        yield _ROLES.get(role, role), content


def strings(value: Any, skip: tuple[str, ...] = ()) -> Iterator[str]:
    """Every text inside a JSON value, but for embedded images."""
    if isinstance(value, str):
        if not value.startswith("data:image/"):
            yield value
    elif isinstance(value, list):
        for inner in value:
            yield from strings(inner, skip)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key not in skip:
                yield from strings(inner, skip)


def unreadable(found: list[Malformed], *, more: bool) -> LhcError:
    """The error for lines that are not records."""
    remedy = f"{_SHAPES} To check the rest anyway, pass skip_malformed=True (--skip-malformed)."
    if len(found) == 1:
        return LhcError(found[0].problem, file=found[0].file, field=f"line {found[0].line}", remedy=remedy)
    return LhcError("\n".join([*map(str, found), *(["Reading stopped there"] if more else [])]), remedy=remedy)
