"""A notebook's parameters: which it declares, what a given value means, and how it is written down."""

import ast
import json
import math
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError, LhcWarning, suggest
from lhc_core.journal import evidence
from lhc_core.journal.figures import plain

MORE = "# More parameters"  # starts a folded cell of rarer ones, which stands before the cell tagged `parameters`
_ROOTED = ("/", "~/", "../")  # paths that tell of this machine
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class Parameter(NamedTuple):
    default: Any  # None when it is not a literal
    is_text: bool  # by its default or its annotation
    written: str = ""  # the default as code

    @property
    def may_be_number(self) -> bool:
        return not self.is_text and type(self.default) in (int, float, type(None))


def declared(source: str) -> dict[str, Parameter]:
    """The names that a cell assigns at its top level."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        return {}
    found = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value is not None:
            default, annotation = None, ""
            with suppress(ValueError, TypeError):
                default = ast.literal_eval(statement.value)
            if isinstance(statement, ast.AnnAssign):
                annotation = ast.unparse(statement.annotation)
            is_text = isinstance(default, str) or "str" in annotation.replace("|", " ").split()
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if isinstance(target, ast.Name) and not target.id.startswith("_"):
                    found[target.id] = Parameter(default, is_text, ast.unparse(statement.value))
    return found


def is_declaration(source: str) -> bool:
    """Whether a cell is one that holds the parameters. A kernel cannot see tags, so it goes by the `note`."""
    note = declared(source).get("note")
    return (source.startswith(MORE) or bool(note and isinstance(note.default, str))) and "open_entry(" not in source


def interpret(given: Mapping[str, Any], known: Mapping[str, Parameter], notebook: str) -> dict[str, Any]:
    """Each value as the type that its default asks for. A name that the notebook lacks is an error."""
    for name in given:
        if name not in known:
            raise LhcError(f"is not a parameter of the {notebook} notebook", field=name, remedy=suggest(name, known))
    return {name: _interpret(name, value, known[name]) for name, value in given.items()}


def _interpret(name: str, value: Any, parameter: Parameter) -> Any:
    default = parameter.default
    if name == "note":
        return "" if value is None else str(value)
    if isinstance(value, str) and value != default:
        value = _parse(name, value, parameter)
    elif parameter.is_text and isinstance(value, int | float):
        if isinstance(value, float):
            warnings.warn(
                f"{name} is text, but arrived as the number {value}, and is read as '{value}'. "
                f"If it is spelt otherwise, pass it with `papermill -r {name} ...` or with `lhc run`.",
                LhcWarning,
                stacklevel=2,
            )
        value = str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 and not isinstance(default, float):
        value = int(value)  # a column of counts that has a blank is saved as 80.0
    return [value] if isinstance(default, list) and isinstance(value, str | int | float) else value


def _parse(name: str, text: str, parameter: Parameter) -> Any:
    default, word = parameter.default, text.strip()
    if word.startswith(("[", "{")):
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return plain(read(word))
        remedy = 'Write a list as \'["a", "b"]\' and a mapping as \'{"key": "value"}\', with the quotes.'
        raise LhcError(f"{text!r} is not valid JSON", field=name, remedy=remedy)
    if word in ("None", "null") and not isinstance(default, str):
        return None
    if parameter.is_text or (isinstance(default, list) and any(isinstance(item, str) for item in default)):
        return text
    if isinstance(default, bool) or (default is None and word.lower() in ("true", "false")):
        if word.lower() not in _TRUTH:
            raise LhcError(f"is {text!r}, which is neither true nor false", field=name, remedy="Write true or false.")
        return _TRUTH[word.lower()]
    for number in (int, float):
        with suppress(ValueError):
            if math.isfinite(float(word)):
                return number(word)
    if isinstance(default, int | float):
        raise LhcError(f"is {text!r}, which is not a number", field=name, remedy=f"Give a number, such as {default}.")
    return text


def recorded(value: Any) -> Any:
    """A value as JSON, with each path named as entries name it."""
    if isinstance(value, Mapping):
        return {str(key): recorded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [recorded(item) for item in value]
    if isinstance(value, Path) or (isinstance(value, str) and value.startswith(_ROOTED) and could_be_path(value)):
        return evidence.stored(value)
    try:
        return plain(value)
    except TypeError:
        return f"(a {type(value).__name__})"


def could_be_path(text: str) -> bool:
    """Whether text leads into a folder that is there. A prefix such as /no_think only looks as if it did."""
    if not text.isprintable() or len(text) > 4096:
        return False
    path = evidence.absolute(text)
    return any(os.path.exists(place) for place in (path, *path.parents) if place.name)  # noqa: PTH110 (never raises)
