"""`lhc approve`: allow what a shared run or archive asked for."""

import re

import click

from lhc_core._util import trust
from lhc_core._util.errors import LhcError


@click.command("approve")
@click.argument("code")
def approve(code: str) -> None:
    """Allow the addresses, keys, paths, models or code that an error showed with this CODE.

    It holds for you on this machine, and only for what was shown.
    """
    if not re.fullmatch(f"[0-9a-f]{{{trust.CODE_LENGTH}}}", code):
        raise LhcError(
            f"{code!r} is not a code", field="CODE", remedy="Copy it from the error that asked for approval."
        )
    trust.remember([code])
    click.echo("Approved. Run the command or the cell again.")
