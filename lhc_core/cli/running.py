"""Commands that execute notebooks."""

import os
from typing import TYPE_CHECKING

import click

from lhc_core.errors import LhcError

if TYPE_CHECKING:
    from lhc_core.journal.execution import Outcome

INTERRUPTED = 130
_parameter = click.option(
    "-p", "--parameter", "pairs", nargs=2, multiple=True, metavar="NAME VALUE", help="A parameter; a list is JSON."
)


@click.command()
@click.argument("notebook")
@_parameter
def run(notebook: str, pairs: tuple[tuple[str, str], ...]) -> None:
    """Execute NOTEBOOK, a name or a path, into the journal.

    Relative paths in parameters start at the workspace's root.
    """
    from lhc_core.journal import execution, notebooks

    outcome = execution.run_notebook(notebooks.find(notebook), _given(pairs))
    _print(outcome)
    _exit(outcome)


def _given(pairs: tuple[tuple[str, str], ...]) -> dict[str, str]:
    names = [name for name, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise LhcError("is given twice", field=name, remedy="""Give several values as one list: '["a", "b"]'.""")
    return dict(pairs)


def _print(outcome: "Outcome") -> None:
    from lhc_core.journal.execution import REPORT
    from lhc_core.journal.places import absolute
    from lhc_core.views.show import printable

    for text in outcome.shown:
        click.echo(printable(text) + "\n")
    for path in dict.fromkeys(item["path"] for item in outcome.record["evidence"] if item["role"] == "output"):
        click.echo(f"Results: {os.path.relpath(absolute(path))}")
    click.echo(f"Report:  {os.path.relpath(outcome.folder / REPORT)}")


def _exit(outcome: "Outcome") -> None:
    from lhc_core.views.show import printable

    if outcome.record["status"] == "interrupted":
        click.echo(outcome.record["error"], err=True)
        raise SystemExit(INTERRUPTED)
    if outcome.record["status"] == "failed":
        if outcome.traceback:
            click.echo(printable(outcome.traceback), err=True)
        raise LhcError(printable(outcome.record["error"]))
