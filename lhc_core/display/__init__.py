"""How results look: templates, one stylesheet, plots and widgets. Model output is always shown as text.

A module of this package gives a result its look by registering with `looks.view`, `looks.figure` or `looks.sections`.
"""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@cache
def _looks() -> ModuleType:
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            import_module(f"{__name__}.{module.name}")
    return import_module(f"{__name__}.looks")


def html(result: object) -> str:
    """A result or a table as HTML that carries its own style."""
    return import_module(f"{__name__}.templating").styled(_looks().view(result))


def text(result: Any) -> str:
    """A result for a terminal."""
    return _looks().text(result)


def plot(result: object, ax: "Axes | None" = None, **options: Any) -> "Axes | None":
    """A result's figure. None, after one line that says why, if there is nothing to draw."""
    return _looks().figure(result, ax=ax, **options)


def show_sections(result: object, *names: str, **options: Any) -> None:
    """Show these sections of a result, or all."""
    known = _looks().sections(result, **options)
    for name in names or known:
        _looks().chosen(known, name, "section")()
