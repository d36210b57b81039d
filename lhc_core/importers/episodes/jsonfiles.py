"""JSON Lines and JSON files, gzipped or not, read one record at a time and each with its line."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import shown

_BLOCK = 1 << 20
_BETWEEN = re.compile(r"[\s,]*")


class BadRecord(ValueError):
    """One record cannot be read. The others can, so the import goes on."""


class _Prefix(io.RawIOBase):
    """The first bytes of a file that may since have grown."""

    def __init__(self, file: BinaryIO, length: int) -> None:
        self._file, self._left = file, length

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)


@contextmanager
def opened(path: Path, length: int) -> Iterator[Any]:
    """The first `length` bytes of a file, unpacked if they are gzipped."""
    try:
        with path.open("rb") as file:
            data = io.BufferedReader(_Prefix(file, length), _BLOCK)
            yield gzip.GzipFile(fileobj=data) if data.peek(2).startswith(b"\x1f\x8b") else data
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
        raise LhcError(f"is damaged or cut short ({error})", file=shown(path), remedy="Copy it again.") from None
    except OSError as error:
        raise LhcError(f"cannot be read ({error.strerror})", file=shown(path), remedy="Check the path.") from None


def as_text(data: Any) -> TextIO:
    wide = data.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(data, encoding="utf-16" if wide else "utf-8-sig", errors="surrogateescape")


def is_json(path: Path, length: int) -> bool:
    with opened(path, length) as data:
        start = as_text(data).read(4096).lstrip()
    return start.startswith(("{", "[")) or _named_lines(path) or path.name.endswith((".json", ".json.gz"))


def read_json(path: Path, length: int) -> Iterator[tuple[str, Any]]:
    """Where each top-level record is, and its value: a `BadRecord` if its line is not JSON."""
    with opened(path, length) as data:
        text = as_text(data)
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
