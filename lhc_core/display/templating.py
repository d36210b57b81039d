"""All HTML comes from `templates/`, where whatever is not `Markup` is escaped."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import yaml
from markupsafe import Markup

from lhc_core._util.text import counted, printable

_FOLDER = Path(__file__).with_name("templates")


def _visible(value: object) -> object:
    return value if isinstance(value, Markup) else printable(value)


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    finalize=_visible,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["counted"] = counted


def render(template: str, /, **values: Any) -> Markup:
    """`templates/<template>.html`, filled in."""
    return Markup(_ENVIRONMENT.get_template(f"{template}.html").render(values))


def part(macro: str, /, *args: Any, **values: Any) -> Markup:
    """One macro of `templates/parts.html`, such as `box` or `fold`; or of another file, such as `task.blind`."""
    file, _, name = macro.rpartition(".")
    return getattr(_ENVIRONMENT.get_template(f"{file or 'parts'}.html").module, name)(*args, **values)


def joined(*pieces: str) -> Markup:
    return Markup("\n").join(filter(None, pieces))


@cache
def stylesheet() -> Markup:
    return Markup(re.sub(r"(?s)/\*.*?\*/|\n", "", (_FOLDER / "style.css").read_text(encoding="utf-8")))


@cache
def vocabulary(name: str) -> dict[str, Any]:
    """`templates/<name>.yaml`."""
    return yaml.safe_load((_FOLDER / f"{name}.yaml").read_text(encoding="utf-8"))


def styled(body: str) -> str:
    """`body` ready for a notebook or a widget. Each output has the stylesheet, since any cell can be cleared."""
    return str(part("output", body, stylesheet())) if body else ""
