"""Commands that read, check and amend the journal."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lhc_core.errors import LhcError

if TYPE_CHECKING:
    from lhc_core.journal.verification import Verification


@click.command()
@click.option("-n", "--last", type=click.IntRange(min=1), default=20, show_default=True, help="How many to list.")
def journal(last: int) -> None:
    """List the newest entries, and write journal/index.md anew."""
    from lhc_core.journal import index, summary
    from lhc_core.records import entries

    rows = index.rows()
    for row in rows[:last]:
        click.echo(summary.clip(entries.label(row.folder), 200) + f"  {row.status}")
        for line in row.lines:
            click.echo(f"    {summary.clip(line, 300)}")
    if rows:
        click.echo(f"{min(last, len(rows))} of {len(rows)} entries. Index: {os.path.relpath(index.refresh())}")
    else:
        click.echo("The journal is empty. `lhc run NOTEBOOK` writes an entry.")


@click.command()
@click.argument("entry", required=False)
def verify(entry: str | None) -> None:
    """Check every hash and recompute the headline figures.

    ENTRY is an entry's folder or id, `latest`, or an archive; without it, every entry is checked. Exits with 1, naming
    the file, when something was changed, and when the ENTRY asked for is incomplete.
    """
    from lhc_core.journal import archive, places, verification
    from lhc_core.records import entries

    with ExitStack() as stack:
        if entry is not None and Path(entry).is_file() and Path(entry).suffix == ".zip":
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lhc-")), "archive")
            stack.enter_context(places.at_entry(archive.unpack(Path(entry), scratch)))
            entry = None
        folders = entries.folders() if entry is None else [stack.enter_context(places.at_entry(entry))]
        if not folders:
            raise LhcError("There is no journal entry to verify", remedy="Change to a workspace, or name an entry.")
        known, failed = entries.entries(), 0
        for folder in folders:
            _print(found := verification.check(folder, known))
            failed += bool(found.problems) or (entry is not None and found.status == "incomplete")
        if problems := list(archive.manifest_problems()):
            say("\n  ".join(["FAILED      the archive", *problems]))
    if len(folders) > 1:
        click.echo(f"{len(folders)} entries checked, {failed} failed.")
    if failed or problems:
        raise SystemExit(1)


def _print(found: "Verification") -> None:
    from lhc_core.journal.summary import counted
    from lhc_core.records.entries import label

    word = "FAILED" if found.problems else "incomplete" if found.status == "incomplete" else "verified"
    counts = f": {counted(found.files, 'files unchanged')}, {counted(found.figures, 'figures recomputed')}"
    ending = {
        "incomplete": ["it was never sealed, so nothing vouches for it"],
        "failed": ["it records a run that failed"],
        "interrupted": ["it records a run that was interrupted"],
    }
    notes = [f"note: {note}" for note in [*ending.get(found.status, []), *found.notes]]
    for line in found.retractions:
        say(line)
    say(
        "\n  ".join([f"{word:11} {label(found.folder)}{counts if word == 'verified' else ''}", *found.problems, *notes])
    )


@click.command()
@click.argument("text")
@click.option("--about", metavar="ENTRY", help="The entry that the note adds to or corrects.")
def note(text: str, about: str | None) -> None:
    """Write TEXT in the journal, as an entry of its own."""
    from lhc_core.journal import amendments, places
    from lhc_core.records import entries

    with ExitStack() as stack:
        folder = stack.enter_context(places.at_entry(about)) if about else None
        click.echo(f"Journal entry: {entries.label(amendments.add_note(text, folder))}")


@click.command()
@click.argument("entry")
@click.option("--reason", required=True, help="Why the result is withdrawn.")
@click.option("--successor", metavar="ENTRY", help="The entry to read instead.")
@click.option(
    "--scope",
    type=click.Choice(["run", "analysis", "entry"]),
    help="run: the data is at fault. analysis: the conclusion is. entry: leave the data unmarked. "
    "[default: run for an entry that wrote one, else analysis]",
)
def retract(entry: str, reason: str, successor: str | None, scope: str | None) -> None:
    """Withdraw ENTRY. Whatever loads or shows its result afterwards says so first."""
    from lhc_core.journal import amendments, places
    from lhc_core.records import entries, retractions

    following = entries.find(successor) if successor else None
    with places.at_entry(entry) as folder:
        written = amendments.retract(folder, reason, successor=following, scope=scope)
        record = entries.read_entry(written)
    say(retractions.line(entries.label(folder), retractions.record_of(record)))
    what = "is withdrawn" if record["details"]["scope"] == "run" else "has a retracted analysis"
    for path in record["details"]["marked"]:
        say(f"Loading {path} now says that it {what}.")
    for path in record["details"]["not_found"]:
        say(f"Warning: the run that was at {path} is not there, so it carries no mark.")
    click.echo(f"Journal entry: {entries.label(written)}")


def say(text: str) -> None:
    """Print text that a model or a stranger may have written, without letting it drive the terminal."""
    from lhc_core.views.show import printable

    click.echo(printable(text))
