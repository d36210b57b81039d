"""The `lhc` command. Every module of this package adds its commands, and imports heavy things only inside them."""

import importlib
import pkgutil
import warnings
from pathlib import Path
from typing import Any

import click

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import user_path


class UserPath(click.Path):
    """A path argument. A shell leaves the `~` of `--out=~/x` as it is."""

    def __init__(self, **options: Any) -> None:
        super().__init__(path_type=Path, **options)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(user_path(value), param, ctx)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        default = warnings.formatwarning
        warnings.formatwarning = lambda message, category, *args, **kwargs: (
            f"Warning: {message}\n" if issubclass(category, LhcWarning) else default(message, category, *args, **kwargs)
        )
        try:
            return super().invoke(ctx)
        except LhcError as error:
            raise click.ClickException(str(error)) from None
        finally:
            warnings.formatwarning = default


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="lhc-workbench", prog_name="lhc")
def main() -> None:
    """Measure long-horizon LLM agents, and learn whether the score can be believed."""


for _module in pkgutil.iter_modules(__path__):
    for _value in vars(importlib.import_module(f"{__name__}.{_module.name}")).values():
        if isinstance(_value, click.Command) and _value is not main:
            main.add_command(_value)
