"""What a format is given (a `File` and the user's `Options`), and what it offers (a `Format`)."""

import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import IO, Any

from lhc_core._util.errors import LhcError
from lhc_core._util.files import FENCE, decode, open_bytes, open_json
from lhc_core._util.workspace import shown
from lhc_core.importers.fields import MISSHAPEN, BadRecord
from lhc_core.store import retractions
from lhc_core.store.folder import source_of
from lhc_core.store.jsonl import Record, Store
from lhc_core.store.run import Identity, Run, Source

MAX_LINE = 256 << 20  # characters in one line of JSON Lines
MAX_UNPACKED = 256 << 20  # bytes that any file may unpack to
MAX_GROWTH = 500  # past that, it may unpack to this many times its size
TOO_DEEP = "nests deeper than Python can read (about 1,000 levels)"
SUMMARY = re.compile(r"summar(y|ies)|leaderboard|aggregate|(?<![a-z])(stats|totals|manifest|config)(?![a-z])", re.I)
_BLOCK = 1 << 20
_BETWEEN = re.compile(rf"(?:[\s,]++|{FENCE.pattern})*+")
_BEFORE = re.compile(rf"\s*+(?:{FENCE.pattern}\s*+)?")
_PACKED = re.compile(r"\.(gz|bz2|xz|zst)\Z", re.IGNORECASE)

Records = Iterable[tuple[str, Any]]  # where each one is, and its value or a `BadRecord`


class Alert(str):
    """A note that may change a result, so that loading also gives it as a warning."""


class OtherKind(LhcError):
    """The file holds no results. In a folder it is passed over."""


@dataclass(frozen=True)
class Options:
    columns: Mapping[str, str] = field(default_factory=dict)
    arm: str | None = None
    threshold: float | None = None
    scorer: str | None = None
    mapped: bool = False  # the user's function will read the records
    joined: bool = False  # they will be matched with another table's, so their keys must stay as written
    notes: list[str] = field(default_factory=list)  # a format adds what the user should know
    scorers: dict[str, None] = field(default_factory=dict)  # the values of `scorer` that any file has offered


@dataclass(frozen=True)
class File:
    """A file, compressed or not, or a run folder. It is read as it was when first seen, even if it is growing."""

    path: Path
    folder: Path | None = None  # that the user named, if this was found in it
    alone: bool = True  # no other file of results was found with it
    parts: tuple["File", ...] = ()  # if `Format.gather` made it stand for a run: all the files to read
    run: Path | None = None  # and the file or folder after which that run is named

    @cached_property
    def label(self) -> str:
        """Deep in a folder outside the workspace, many files have one name, so the way to it is kept."""
        label = shown(path := self.run or self.path)
        if "/" not in label and self.folder and self.folder in path.parent.parents:
            return path.relative_to(self.folder).as_posix()
        return label

    @property
    def name(self) -> str:
        """Of the arm, for records that name none."""
        path = self.run or self.path
        return path.resolve().name if path.is_dir() else File(path).unpacked.stem

    @property
    def limit(self) -> int:
        return max(MAX_UNPACKED, MAX_GROWTH * self.size)

    def too_large(self) -> LhcError:
        problem = f"unpacks to more than {self.limit >> 20:,} MiB, and over {MAX_GROWTH} times its size"
        return LhcError(problem, file=self.label, remedy="If that is as it should be, unpack it or split it first.")

    def check_size(self) -> None:
        """Before any of it is parsed or held."""
        if _exceeds(self.path.absolute(), self.size, self.limit, self.size and self.path.stat().st_mtime_ns):
            raise self.too_large()

    def archive(self) -> io.BytesIO:
        """The content of a zip file, whose members are held to the same limit."""
        with zipfile.ZipFile(data := io.BytesIO(self.content())) as members:
            if sum(member.file_size for member in members.infolist()) > self.limit:
                raise self.too_large()
        return data

    def beside(self, pattern: str, up: int = 0) -> list["File"]:
        """The files that match a glob pattern, from its own folder or from one that is `up` levels above."""
        folder = Path(os.path.normpath(self.path.absolute().parent.joinpath(*[".."] * up))) if up else self.path.parent
        return [File(path, self.folder) for path in sorted(folder.glob(pattern)) if path.is_file()]

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    @property
    def unpacked(self) -> Path:
        """Its name without that of its compression."""
        return Path(_PACKED.sub("", self.path.name))

    @property
    def suffix(self) -> str:
        return self.unpacked.suffix.lower()

    @cached_property
    def store(self) -> Store:
        return Store(self.path, Store(self.path).lengths())

    def source(self) -> Source:
        if self.path.is_dir():
            return source_of(self.store)
        files = {file.path.resolve(): file.size for file in (self, *self.parts)}
        return Source(self.label, "log", self.path.resolve(), None, files, retractions=retractions.concerning(files))

    @cached_property
    def head(self) -> str:
        """The start of its text. If it cannot be read, that is said by whoever reads the rest."""
        with suppress(LhcError), open_json(self.path, self.label, self.size) as text:
            return _BEFORE.sub("", text.read(4096), count=1)
        return ""

    @cached_property
    def outline(self) -> dict[str, set[str]] | None:
        """The keys of its first JSON object, each with the keys inside it. None if there is no such object."""
        with suppress(LhcError):
            _, first = next(self.values(), ("", None))
            if isinstance(first, dict):
                return {key: set(value) if isinstance(value, dict) else set() for key, value in first.items()}
        return None

    @property
    def keys(self) -> set[str]:
        """Those of its first JSON object."""
        return set((self.head.startswith(("{", "[")) and self.outline) or ())

    def has(self, *keys: str) -> bool:
        """Whether its first JSON object has all these keys. `a.b` is a key inside `a`."""
        outline = (self.keys and self.outline) or {}
        paths = (key.partition(".") for key in keys)
        return all(outer in outline and (not inner or inner in outline[outer]) for outer, _, inner in paths)

    def content(self) -> bytes:
        self.check_size()
        with open_bytes(self.path, self.label, self.size) as data:
            return data.read()

    def text(self) -> str:
        return decode(self.content(), self.label)

    def value(self) -> Record:
        """The one JSON object that it holds."""
        where, value = next(self.values(), ("", None))
        if not isinstance(value, dict):
            problem = str(value) if isinstance(value, BadRecord) else "does not hold a JSON object"
            raise LhcError(problem, file=self.label, field=where, remedy="Copy it again, or move it away.")
        return value

    def values(self) -> Iterator[tuple[str, Any]]:
        """The records of JSON Lines, the items of a JSON array, or one JSON object. They are streamed."""
        self.check_size()
        with open_json(self.path, self.label, self.size) as text:
            head = text.read(_BLOCK)
            first, *others = [line for line in head.split("\n", 50) if not _BEFORE.fullmatch(line)] or [""]
            # Among many objects, a second line that opens one at its margin tells lines from a spread-out object.
            by_line = any(line.startswith("{") for line in others[:1]) or self.suffix in (".jsonl", ".ndjson")
            if first.lstrip().startswith("[") or first.strip() == "{" or not by_line:
                yield from _values(head, text, self)
            else:
                rest = iter(lambda: text.readline(MAX_LINE), "")
                yield from _lines(chain(io.StringIO(head + next(rest, "")), rest), self.label)


@dataclass(frozen=True)
class Format:
    """One way to store results. It gives `records` (agent episodes), `runs` (judged responses), or either.

    >>> def records(file, options):
    ...     for where, row in file.values():
    ...         yield where, {"task": row["ticket"], "success": row["verdict"] == "good"}
    >>> lhc.add_format(lhc.Format((".jsonl",), lambda file: file.has("ticket", "verdict"), records))
    """

    suffixes: tuple[str, ...] = ()  # by which its files are picked out of a folder
    recognises: Callable[[File], bool] = lambda file: False
    records: Callable[[File, Options], Records] | None = None  # with the fields of docs/reference/data.md
    arms: Callable[[File], Mapping[str, Identity]] = lambda file: {}  # what the file records of how they were served
    convert: Callable[[Record], Record] | None = None  # sees each record of any source, and rewrites its own
    runs: Callable[[Sequence[File]], list[Run]] | None = None
    by_folder: bool = False  # `runs` is given a folder's files together, and not one by one
    # From its own files, and all that are being loaded, a `File` with `parts` for each run that spans several.
    gather: Callable[[Sequence[File], Sequence[File]], Iterable[File]] | None = None
    # Whether these options ask for the records as they are written, which `json_records` then gives.
    as_written: Callable[[Options], bool] = lambda options: False
    name: str = "its format"  # in messages


@contextmanager
def reading(file: File, known: Format) -> Iterator[None]:
    """Whatever a format stumbles over becomes an error that names the file."""
    try:
        yield
    except MemoryError:
        raise LhcError(
            "does not fit in memory", file=file.label, remedy="Split it, or write it as JSON Lines."
        ) from None
    except RecursionError:
        raise LhcError(TOO_DEEP, file=file.label, remedy="Flatten it.") from None
    except MISSHAPEN as error:
        problem = f"is not as {known.name} writes it ({type(error).__name__}: {str(error)[:200]})"
        raise LhcError(problem, file=file.label, remedy="Check the file, or read it with mapping=.") from error


@lru_cache(maxsize=1024)
def _exceeds(path: Path, size: int, limit: int, changed: int) -> bool:
    """A file that is damaged is left for its reader to report."""
    with suppress(LhcError), open_bytes(path, path, size) as data:
        while block := data.read(_BLOCK):
            if (limit := limit - len(block)) < 0:
                return True
    return False


def _lines(lines: Iterator[str], label: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, 1):
        if len(line) >= MAX_LINE:
            problem = f"has {MAX_LINE:,} characters or more"
            raise LhcError(problem, file=label, field=f"line {number}", remedy="Write one episode per line.")
        if _BEFORE.fullmatch(line):
            continue
        try:
            if not line.isascii():
                line.encode()  # fails on the stand-ins for bytes that were not UTF-8
            value = json.loads(line.lstrip("\ufeff"))  # files that were joined may each bring their mark
        except UnicodeError:
            value = BadRecord("is not UTF-8 text")
        except RecursionError:
            value = BadRecord(TOO_DEEP)
        except ValueError as error:
            value = BadRecord(f"is not valid JSON ({getattr(error, 'msg', 'a number is too long')})")
        yield f"line {number}", value


def _values(buffer: str, text: IO[str], file: File) -> Iterator[tuple[str, Any]]:
    """The items of one array, or objects that follow one another, without holding the whole file."""
    decode = json.JSONDecoder().raw_decode
    in_array = _BEFORE.sub("", buffer, count=1).startswith("[")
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
        except RecursionError:
            raise LhcError(TOO_DEEP, file=file.label, field=f"line {line}", remedy="Flatten it.") from None
        except ValueError as error:
            if more := text.read(max(_BLOCK, len(buffer) - start)):
                buffer, start, end = buffer[start:] + more, 0, 0
                continue
            if start == len(buffer) and not in_array:
                return
            line += buffer.count("\n", start, getattr(error, "pos", start))
            raise LhcError(
                f"is not valid JSON, or is cut short ({getattr(error, 'msg', 'a number is too long')})",
                file=file.label,
                field=f"line {line}",
                remedy="Fix that line. In JSON Lines, a bad record costs only itself.",
            ) from None
        number += 1
        yield f"line {line}, record {number}", value
