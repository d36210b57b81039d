"""Training data, read one record at a time."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.files import FENCE, open_json
from lhc_core._util.workspace import StrPath, shown, user_path
from lhc_core.analysis.contamination import documents
from lhc_core.importers.sheets import WORKBOOKS

MAX_LINE = 8 * 2**20  # characters; one record's words must fit in memory
_CHAT_KEYS = ("messages", "conversations", "conversation")
_PROMPT_KEYS = ("prompt", "instruction", "input", "question")
_REPLY_KEYS = ("completion", "output", "response", "answer", "chosen", "rejected")
_KEYS = (*_CHAT_KEYS, *_PROMPT_KEYS, "text", *_REPLY_KEYS)
_DATA = {".jsonl", ".ndjson", ".json", ".parquet", ".csv", ".tsv", ".txt", ".md", *WORKBOOKS}
_HOUSEKEEPING = re.compile(r"\.git|\.DS_Store|\._.*|Thumbs\.db|__pycache__|__MACOSX")  # of tools, and never data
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


@dataclass(frozen=True)
class Unread:
    """A file in a folder that could not be read as text."""

    file: str
    problem: str


def training_files(training: StrPath | Iterable[StrPath]) -> dict[Path, bool]:
    """The files named and every file under the folders named, once each, with whether it was itself named."""
    given = [training] if isinstance(training, str | PathLike) or not isinstance(training, Iterable) else list(training)
    if not given or not all(isinstance(path, str | PathLike) for path in given):
        raise LhcError("is not a path or a list of paths", field="training", remedy="Name the training files.")
    paths, files = list(map(user_path, given)), {}
    for path in paths:
        if not path.exists():
            raise LhcError("does not exist", file=shown(path), remedy="Check the path.")
        found = list(_under(path, set()))
        if path.is_dir() and not any(_DATA & {suffix.lower() for suffix in file.suffixes} for file in found):
            problem = "holds no .jsonl, .json, .parquet, .csv or text file"
            raise LhcError(problem, file=shown(path), remedy="Name the training files.")
        files.update({file.resolve(): file for file in found})
    named = {path.resolve() for path in paths}
    return {file: real in named for real, file in files.items()}


def _under(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Linked folders are followed. One that cannot be listed stands for itself, and is reported as unread."""
    if not path.is_dir() or not os.access(path, os.R_OK):
        yield path
    elif path.resolve() not in seen:
        seen.add(path.resolve())
        for inner in sorted(path.iterdir()):
            if not _HOUSEKEEPING.fullmatch(inner.name):
                yield from _under(inner, seen)


def read_records(files: Mapping[Path, bool]) -> Iterator[Record | Malformed | Unread]:
    """Every record. JSON Lines, or a named file, that cannot be read to its end or holds no text is an error."""
    names = Counter(map(shown, files))
    for file, named in files.items():
        name, suffixes = shown(file), {suffix.lower() for suffix in file.suffixes}
        if names[name] > 1:  # outside the workspace a file is shown by its name alone
            name = f"{file.absolute().parent.name}/{name}"
        if suffixes & {".jsonl", ".ndjson"} or (named and _is_json_lines(file, name, suffixes)):
            yield from _json_lines(file, name)
            continue
        try:
            if not (named or file.is_file()):
                raise LhcError("is not a file that can be read")
            records = (_any_record(name, *item) for item in documents.items(file, name, set(_KEYS)))
            if first := next(texts := (record for record in records if record.text.strip()), None):
                yield from chain([first], texts)
            elif named:
                raise LhcError("holds no text", file=name)
        except LhcError as error:
            if named:
                raise LhcError(error.problem, file=name, field=error.field, remedy=error.remedy or _SHAPES) from None
            yield Unread(name, error.problem)


def _is_json_lines(file: Path, name: str, suffixes: set[str]) -> bool:
    if suffixes & {".csv", ".tsv", ".parquet", *WORKBOOKS}:
        return False
    if not suffixes & {".json", ".txt", ".md"}:
        return True
    return bool(re.match(r'\s*\{\s*".*\}\s*\n\s*\{', "".join(line for _, line in islice(_lines(file, name), 3))))


def _json_lines(file: Path, name: str) -> Iterator[Record | Malformed]:
    empty = True
    for number, line in _lines(file, name):
        if number == 1 and re.match(r"\s*(?:\[\s*(?:\{|$)|\{\s*$)", line):
            remedy = "End its name in .json, or write one record per line."
            raise LhcError("is one JSON document, not JSON Lines", file=name, remedy=remedy)
        if line and not line.isspace() and not FENCE.fullmatch(line.strip()):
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


def _any_record(file: str, number: int, value: Any) -> Record:
    """What has none of the known keys is searched as plain text."""
    with suppress(ValueError):
        if isinstance(value, dict):
            return _of_fields(file, number, value)
    return Record(file, number, {}, [("text", text := "\n".join(strings(value)))], text)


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
        return _of_fields(file, number, value)
    except UnicodeEncodeError:
        raise ValueError("is not UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None


def _of_fields(file: str, number: int, value: dict[str, Any]) -> Record:
    fields = {key.strip().lower(): inner for key, inner in value.items()}
    used = [key for key in _KEYS if key in fields]
    turns = [turn for key in used for turn in _turns(key, fields[key])]
    rest = [text for key, inner in fields.items() if key not in used for text in strings(inner)]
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
        role = str(item.get("role") or item.get("from") or usual).strip().lower()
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
