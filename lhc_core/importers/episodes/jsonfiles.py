"""JSON Lines and JSON files, gzipped or not, read one record at a time and each with its line."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from lhc_core._util.errors import LhcError
from lhc_core._util.files import open_bytes, open_json
from lhc_core._util.workspace import shown

_BLOCK = 1 << 20
_BETWEEN = re.compile(r"[\s,]*")


class BadRecord(ValueError):
    """One record cannot be read. The others can, so the import goes on."""


def opened(path: Path, length: int) -> Any:
    return open_bytes(path, shown(path), length)


def is_json(path: Path, length: int) -> bool:
    with open_json(path, shown(path), length) as text:
        start = text.read(4096).lstrip()
    return start.startswith(("{", "[")) or _named_lines(path) or path.name.endswith((".json", ".json.gz"))


def read_json(path: Path, length: int) -> Iterator[tuple[str, Any]]:
    """Where each top-level record is, and its value: a `BadRecord` if its line is not JSON."""
    with open_json(path, shown(path), length) as text:
        head = text.read(_BLOCK)
        first, *others = [line for line in head.split("\n", 50) if line.strip()] or [""]
        # In a file of many objects, a second line that opens one at its margin tells lines from a spread-out object.
        by_line = any(line.startswith("{") for line in others[:1]) and first.strip() != "{"
        if first.lstrip().startswith("[") or (first.strip() == "{" or not (by_line or _named_lines(path))):
            yield from _values(head, text, path)
        else:
            yield from _lines(chain(io.StringIO(head + text.readline()), text))


def _named_lines(path: Path) -> bool:
    return bool({".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes)))


def _lines(lines: Iterator[str]) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            if not line.isascii():
                line.encode()  # fails on the stand-ins for bytes that were not UTF-8
            value = json.loads(line.lstrip("\ufeff"))  # files that were joined may each bring their mark
        except UnicodeError:
            value = BadRecord("is not UTF-8 text")
        except (ValueError, RecursionError) as error:
            value = BadRecord(f"is not valid JSON ({getattr(error, 'msg', 'too deep or too large')})")
        yield f"line {number}", value


def _values(buffer: str, text: TextIO, path: Path) -> Iterator[tuple[str, Any]]:
    """The items of one array, or objects that follow one another, without holding the whole file."""
    decode = json.JSONDecoder().raw_decode
    in_array = buffer.lstrip().startswith("[")
    start, line, number = 0, 1, 0  # `line` is the one that `start` lies on
    end = buffer.index("[") + 1 if in_array else 0
    while True:
        end = _BETWEEN.match(buffer, end).end()  # type: ignore[union-attr]
        line, start = line + buffer.count("\n", start, end), end
        if in_array and buffer.startswith("]", start):
            in_array, end = False, start + 1
            continue
        try:
            value, end = decode(buffer, start)
            buffer[start:end].encode()
        except UnicodeError:
            value = BadRecord("is not UTF-8 text")
        except (ValueError, RecursionError) as error:
            if more := text.read(max(_BLOCK, len(buffer) - start)):
                buffer, start, end = buffer[start:] + more, 0, 0
                continue
            if start == len(buffer) and not in_array:
                return
            line += buffer.count("\n", start, getattr(error, "pos", start))
            raise LhcError(
                f"is not valid JSON, or is cut short ({getattr(error, 'msg', 'too deep or too large')})",
                file=shown(path),
                field=f"line {line}",
                remedy="Mend that line. In JSON Lines, a bad record costs only itself.",
            ) from None
        number += 1
        yield f"line {line}, record {number}", value
