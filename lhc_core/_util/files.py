"""The one reader of users' files (text, compressed or YAML), and the one translator of their mistakes."""

import io
import json
import re
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, ClassVar, TypeVar, get_args

import charset_normalizer
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails
from xopen import xopen

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import StrPath, user_path

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 40
MAX_NODES = 500_000  # counted with every alias expanded
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

M = TypeVar("M", bound=BaseModel)
_TAG = "tag:yaml.org,2002:"
FENCE = re.compile(r"```\w*")  # a line that was copied from a chat or a README along with the code
_FENCED = re.compile(rf"\A(\s*){FENCE.pattern}([ \t]*[\r\n].*?)^```\s*\Z", re.DOTALL | re.MULTILINE)
_ESCAPES = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


class UserModel(BaseModel):
    """Base of everything that users write: a key that we do not know is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class BareWord(str):
    """An unquoted yes, no, on or off: text in YAML 1.2, a boolean in 1.1. Only its field can say which was meant."""


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """YAML 1.2 scalars (`no`, `12:30`, `007` and dates are text; `1e-3` is a number), and no repeated keys."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    _TAG + "null": r"~|null|Null|NULL|",
    _TAG + "bool": r"true|True|TRUE|false|False|FALSE",
    _TAG + "int": r"[-+]?(0|[1-9][0-9_]*)",
    _TAG + "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]{1,2})",
    _TAG + "merge": r"<<",
    "!bare": r"(?i:yes|no|on|off)",
}.items():
    _Loader.add_implicit_resolver(_tag, re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor("!bare", lambda loader, node: BareWord(node.value))


def decode(data: bytes, file: StrPath) -> str:
    """Text in UTF-8, in UTF-16 with a byte-order mark, or in Windows' cp1252."""
    # With no sample to weigh, the first encoding that fits every byte wins, so valid UTF-8 is never read as another.
    text = charset_normalizer.from_bytes(data, 1, 0, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if text is None or "\0" in str(text)[:4]:
        remedy = "Save it as UTF-8."
        raise LhcError("is not text in UTF-8, cp1252, or UTF-16 with a byte-order mark", file=file, remedy=remedy)
    return str(text)


def read_text(path: StrPath, *, max_bytes: int | None = MAX_BYTES) -> str:
    """A whole text file."""
    file = user_path(path)
    try:
        if max_bytes is not None and file.stat().st_size > max_bytes:
            raise LhcError(f"is larger than {max_bytes >> 20} MiB", file=path, remedy="Split it, or check the path.")
        return decode(file.read_bytes(), path)
    except OSError as error:
        raise LhcError(f"cannot be read ({error.strerror})", file=path, remedy="Check the path.") from None


class _Stream(io.RawIOBase):
    """At most `length` bytes of a stream. It has no file name, so xopen goes by the content."""

    def __init__(self, stream: IO[bytes], label: StrPath, length: int = sys.maxsize) -> None:
        self._stream, self._label, self._left = stream, label, length

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(min(len(buffer), self._left))
        except Exception as error:  # each decompressor has an error type of its own
            raise _damaged(self._label, error) from None
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)


def _damaged(label: StrPath, error: Exception) -> LhcError:
    return LhcError(f"cannot be read: it is damaged or cut short ({error})", file=label, remedy="Copy it again.")


@contextmanager
def open_bytes(path: Path, label: StrPath, length: int = sys.maxsize) -> Iterator[io.BufferedReader]:
    """A file's content, decompressed. `length` fixes the end of a file that is still growing."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise LhcError(f"cannot be read ({error.strerror})", file=label, remedy="Check the path.") from None
    with file, xopen(io.BufferedReader(_Stream(file, label, length)), "rb", threads=0) as data:
        yield io.BufferedReader(_Stream(data, label), 1 << 16)


@contextmanager
def open_json(path: Path, label: StrPath, length: int = sys.maxsize) -> Iterator[IO[str]]:
    """JSON as a stream of text. It is always Unicode: a stray byte stays as a surrogate, for its record to report."""
    with open_bytes(path, label, length) as data:
        try:
            yield io.TextIOWrapper(data, json.detect_encoding(data.peek(4)), errors="surrogateescape")
        except UnicodeError as error:
            raise _damaged(label, error) from None


def unfenced(text: str) -> str:
    """Without a Markdown fence around all of it. Its lines keep their numbers."""
    return _FENCED.sub(r"\1\2", text)


def parse_json(text: str, file: StrPath) -> Any:
    """The one value that a user's JSON holds."""
    try:
        return json.loads(unfenced(text))
    except (ValueError, RecursionError) as error:
        line = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else None
        problem = f"is not valid JSON ({getattr(error, 'msg', 'it nests too deeply, or a number is too long')})"
        remedy = "Check its quotes, commas and brackets. JSON has no comments, and no comma before a closing bracket."
        raise LhcError(problem, file=file, field=line, remedy=remedy) from None


def read_yaml(path: StrPath) -> Any:
    """The value of a YAML (or JSON) file."""
    text = unfenced(read_text(path))
    if Path(path).suffix.lower() == ".json":  # it writes an emoji as two escapes, which YAML does not allow
        text = _ESCAPES.sub(lambda found: json.dumps(json.loads(f'"{found[0]}"'), ensure_ascii=False)[1:-1], text)
    try:
        _check_size(text, path)
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise LhcError(
            f"is not valid YAML: {getattr(error, 'problem', None) or getattr(error, 'reason', error)}",
            file=path,
            field=f"line {mark.line + 1}" if mark else None,
            remedy=_yaml_remedy(text),
        ) from None


def _yaml_remedy(text: str) -> str:
    """What pasting from a web page or an editor's default leaves behind cannot be seen, so it is named."""
    causes = {
        r"^```": "remove the Markdown fence",
        r"^ *//": "start a comment with #, or remove it",
        r"^ *\t": "indent with spaces, not tabs",
        r"^[ -]*+([\w-]+:)?\xa0": "replace the no-break space with a plain one",
    }
    for pattern, remedy in causes.items():
        if found := re.search(pattern, text, re.MULTILINE):
            line = text.count("\n", 0, found.start()) + 1
            return f"On line {line}, {remedy}."
    return "Give each key once, indent with spaces, and quote text that holds ':' or '#'."


def _check_size(text: str, path: StrPath) -> None:
    """Refuse deep nesting and alias bombs from the event stream, before anything is built."""
    nodes = 0
    anchors: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            anchors[event.anchor] = MAX_NODES  # an alias to a collection from inside it never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            anchors[anchor] = nodes - start
        nodes += anchors.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if nodes > MAX_NODES or len(opened) > MAX_DEPTH:
            raise LhcError(
                f"nests deeper than {MAX_DEPTH} levels, or expands to more than {MAX_NODES:,} values",
                file=path,
                field=f"line {event.start_mark.line + 1}" if event.start_mark else None,
                remedy="Flatten it, and use fewer aliases.",
            )


def validate(model: type[M], data: Any, file: StrPath | None) -> M:
    """`data` as a `model`, or an error that lists every mistake with its field and remedy."""
    if not isinstance(data, dict):
        found = "is empty" if data is None else f"holds a {type(data).__name__}, not keys and values"
        raise LhcError(found, file=file, remedy=f"Write a mapping with the keys {', '.join(model.model_fields)}.")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key comes first: it is usually why another is missing.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        errors = [_explain(model, detail, file) for detail in details[:10]]
        raise (errors[0] if len(errors) == 1 else LhcError("\n".join(map(str, errors)))) from None


def _explain(model: type[BaseModel], detail: ErrorDetails, file: StrPath | None) -> LhcError:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"]).lstrip(".")
    given, kind = detail["input"], detail["type"]
    problem, remedy = f"{detail['msg']}, not {repr(given)[:80]}", "Correct the value."
    if kind == "extra_forbidden":
        problem, remedy = "is not a known key", suggest(detail["loc"][-1], _keys_at(model, detail["loc"][:-1]))
    elif kind == "missing":
        problem, remedy = "is missing", "Add it."
    elif kind == "string_type" and isinstance(given, int | float):
        remedy = "Put it in quotes."
    elif kind == "value_error":  # our validators raise ValueError("The problem. The remedy.")
        return LhcError(str(detail["ctx"]["error"]), file=file, field=field)
    return LhcError(problem, file=file, field=field, remedy=remedy)


def _keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    models = [model]
    for part in location:
        fields = [f for m in models for name, f in m.model_fields.items() if part in (name, f.alias)]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    return list(dict.fromkeys(f.alias or name for m in models for name, f in m.model_fields.items()))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
