"""Commands that execute notebooks."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core.cli import UserPath
from lhc_core.cli.journal import say

if TYPE_CHECKING:
    from lhc_core.journal.execution import Outcome

Pairs = tuple[tuple[str, str], ...]
INTERRUPTED = 130
MAX_CHANGES = 15  # shown under each heading
_parameter = click.option(
    "-p", "--parameter", "pairs", nargs=2, multiple=True, metavar="NAME VALUE", help="A parameter; a list is JSON."
)


@click.command()
@click.argument("notebook")
@_parameter
def run(notebook: str, pairs: Pairs) -> None:
    """Execute NOTEBOOK, a name or a path, into the journal.

    Relative paths in parameters start at the workspace's root. By its name, a shipped notebook has its shipped
    defaults; by its path, it has the values that were last saved in it.
    """
    from lhc_core.journal import execution, notebooks

    path = notebooks.find(notebook)
    outcome = execution.run_notebook(path, _with_defaults(notebook, path, _given(pairs)))
    _print(outcome, Path.cwd())
    _stop_unless_complete(outcome)


@click.command()
@click.argument("notebook")
@click.argument("file", type=UserPath())
@_parameter
def batch(notebook: str, file: Path, pairs: Pairs) -> None:
    """Execute NOTEBOOK once for each set of parameters in FILE.

    FILE is a YAML list of mappings, or a table (CSV or .xlsx); -p gives what a set leaves out. Each run gets an entry,
    a failure does not stop the rest, and one more entry holds the summary.
    """
    from lhc_core.journal import notebooks, parameters, reruns, summary

    path = notebooks.find(notebook)
    common = _with_defaults(notebook, path, _given(pairs))
    parameters.interpret(common, known := notebooks.declared(notebooks.read(path)), path.stem)
    numeric = [name for name, parameter in known.items() if parameter.may_be_number]
    sets = [{**common, **values} for values in reruns.read_sets(file, known, numeric=numeric)]
    outcomes = []
    for number, values in enumerate(sets, 1):
        outcomes.append(outcome := reruns.run_set(path, values))
        click.echo(f"{number} of {len(sets)}: {outcome.record['status']}", err=True)
        if outcome.record["status"] == "interrupted":
            break
    entry = reruns.write_summary(file, sets, outcomes)
    for line in dict.fromkeys(text for each in outcomes for text in each.retractions):
        say(line)
    say(summary.table(entry.record["details"]["runs"], width=200))
    say(f"\n{entry.record['answer']}\nSummary: {os.path.relpath(entry.folder / 'README.md')}")
    if statuses := {each.record["status"] for each in outcomes} - {"complete"}:
        raise SystemExit(INTERRUPTED if "interrupted" in statuses else 1)


@click.command()
@click.argument("entry")
@_parameter
@click.option("--stored", is_flag=True, help="Run the entry's own copy of the notebook: code from whoever wrote it.")
@click.option("--trust", is_flag=True, help="In an unpacked archive, allow your keys and all that it names.")
def repeat(entry: str, pairs: Pairs, stored: bool, trust: bool) -> None:
    """Execute ENTRY's notebook again with its parameters, and report what changed."""
    from lhc_core.journal import evidence, reruns
    from lhc_core.store import entries, retractions

    here = Path.cwd()
    with evidence.at_entry(entry) as folder:
        for line in retractions.retraction_lines(folder, entries.read_entry(folder), entries.entries()):
            say(line)
        outcome = reruns.repeat(folder, _given(pairs), stored=stored, trust=trust)
        _print(outcome, here)
        _stop_unless_complete(outcome)
        changes = reruns.changes(folder, outcome.folder)
    count = len(outcome.record["figures"])
    same = f"its headline figures ({count}) are unchanged" if count else "it has no headline figures"
    say(f"\nCompared with {entries.label(folder)}: {'the figures CHANGED' if 'Figures' in changes else same}.")
    for heading, lines in changes.items():
        more = [f"... and {len(lines) - MAX_CHANGES} more"] if lines[MAX_CHANGES:] else []
        say("\n  ".join([f"{heading}:", *lines[:MAX_CHANGES], *more]))


def _given(pairs: Pairs) -> dict[str, str]:
    names = [name for name, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise LhcError("is given twice", field=name, remedy="""Give several values as one list: '["a", "b"]'.""")
    return dict(pairs)


def _with_defaults(asked: str, path: Path, given: dict[str, str]) -> dict[str, Any]:
    """A value that was tried in JupyterLab, and saved with the notebook, is never used without a word."""
    from lhc_core._util.text import printable
    from lhc_core.journal import notebooks, summary

    notebook = notebooks.read(path)
    defaults = {name: value for name, value in notebooks.tried(notebook, path.stem).items() if name not in given}
    saved, file = notebooks.saved_parameters(notebook), os.path.relpath(path)
    is_shipped = asked == path.stem and notebooks.has_defaults(notebook)
    is_shipped &= workspace.bundled(f"notebooks/{path.name}").is_file()
    if values := ", ".join(f"{name} = {summary.clip(saved[name].written, 80)}" for name in defaults):
        ignored = f"Not using the values saved in {file} ({values}). Pass them with -p, or use `lhc run {file}`."
        click.echo(printable(ignored if is_shipped else f"Using the values saved in {file}: {values}."), err=True)
    return {**defaults, **given} if is_shipped else given


def _print(outcome: "Outcome", here: Path) -> None:
    from lhc_core.journal.evidence import absolute
    from lhc_core.store.entries import REPORT

    for text in [*outcome.retractions, *outcome.shown]:
        say(f"{text}\n")
    for path in dict.fromkeys(item["path"] for item in outcome.record["evidence"] if item["role"] == "output"):
        say(f"Results: {os.path.relpath(absolute(path), here)}")
    say(f"Report:  {os.path.relpath(outcome.folder / REPORT, here)}")


def _stop_unless_complete(outcome: "Outcome") -> None:
    from lhc_core._util.text import printable

    if outcome.record["status"] == "interrupted":
        click.echo(outcome.record["error"], err=True)
        raise SystemExit(INTERRUPTED)
    if outcome.record["status"] == "failed":
        if outcome.traceback:
            click.echo(printable(outcome.traceback), err=True)
        # The user knows a file from outside the workspace by its own name, not by the entry's.
        raise LhcError(re.sub(r"\.outside/\w+/", "", printable(outcome.record["error"])))
