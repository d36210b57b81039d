"""Commands that make a workspace, and read, check, amend and share its journal."""

import os
import shlex
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import user_path
from lhc_core.cli import UserPath

if TYPE_CHECKING:
    from lhc_core.journal.verification import Verification


@click.command()
@click.option("-n", "--last", type=click.IntRange(min=1), default=20, show_default=True, help="How many to list.")
def journal(last: int) -> None:
    """List the newest entries, and write the journal's index anew."""
    from lhc_core.journal import index, summary
    from lhc_core.store import entries

    rows = index.rows()
    for row in rows[:last]:
        click.echo(summary.clip(entries.label(row.folder), 200) + f"  {row.status}")
        for line in row.lines:
            click.echo(f"    {line}")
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
    from lhc_core.journal import archive, evidence, verification
    from lhc_core.store import entries

    with ExitStack() as stack:
        if entry is not None and (file := user_path(entry)).is_file() and file.suffix == ".zip":
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lhc-")), "archive")
            stack.enter_context(evidence.at_entry(archive.unpack(file, scratch)))
            entry = None
        folders = entries.folders() if entry is None else [stack.enter_context(evidence.at_entry(entry))]
        if not folders and not (workspace.root() / "journal").is_dir():
            raise LhcError("There is no journal entry to verify", remedy="Change to a workspace, or name an entry.")
        known, failed = entries.entries(), 0
        for folder in folders:
            _print(found := verification.check(folder, known))
            failed += bool(found.problems) or (entry is not None and found.status == "incomplete")
        if problems := list(archive.manifest_problems()):
            say("\n  ".join(["FAILED      the archive", *problems]))
    if len(folders) != 1:
        click.echo(f"{len(folders)} entries checked, {failed} failed.")
    if failed or problems:
        raise SystemExit(1)


def _print(found: "Verification") -> None:
    from lhc_core.journal.summary import counted
    from lhc_core.store.entries import label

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
    from lhc_core.journal import amendments, evidence
    from lhc_core.store import entries

    with ExitStack() as stack:
        folder = stack.enter_context(evidence.at_entry(about)) if about else None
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
    from lhc_core.journal import amendments, evidence
    from lhc_core.store import entries, retractions

    following = entries.find(successor) if successor else None
    with evidence.at_entry(entry) as folder:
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
    from lhc_core._util.text import printable

    click.echo(printable(text))


@click.command()
@click.argument("folder", metavar="DIR", type=UserPath(file_okay=False))
def init(folder: Path) -> None:
    """Make a workspace: notebooks, tasks and an example run. Nothing is overwritten."""
    from lhc_core.journal import scaffold

    added, kept = scaffold.fill(folder)
    click.echo(f"Added {len(added)} files to {folder}.")
    if kept:
        more = f" and {len(kept) - 10} more" if kept[10:] else ""
        click.echo(f"Kept your own {', '.join(kept[:10])}{more}.")
    if ".gitattributes" in kept:
        click.echo("Hashes fail if git converts line endings: see that .gitattributes has the line `* -text`.")
    click.echo(f"Next: cd {shlex.quote(str(folder))} && lhc run sweep")


@click.command()
@click.argument("entry")
@click.option("-o", "--out", type=UserPath(dir_okay=False), help="[default: ENTRY's name, with .zip]")
@click.option("--dry-run", is_flag=True, help="Show what the archive would hold, and write nothing.")
@click.option("--allow-paths", is_flag=True, help="Pack even if a data file names your home folder or workspace.")
def pack(entry: str, out: Path | None, dry_run: bool, allow_paths: bool) -> None:
    """Put ENTRY and all that it rests on in one archive, and show what text that holds."""
    from lhc_core.journal import archive, evidence, summary

    here = Path.cwd()
    with evidence.at_entry(entry) as folder:
        target = here / (out or f"{folder.parent.name}-{folder.name}.zip")
        lines = archive.pack(folder, None if dry_run else target, allow_paths=allow_paths)
    say("\n".join(lines))
    if not dry_run:
        click.echo(f"\nWrote {os.path.relpath(target)} ({summary.size(target.stat().st_size)}).", nl=False)
        click.echo(" Whoever has it can read all of the above.")


@click.command()
@click.argument("source", metavar="ARCHIVE", type=UserPath(dir_okay=False))
@click.argument("folder", metavar="[DIR]", required=False, type=UserPath())
def unpack(source: Path, folder: Path | None) -> None:
    """Unpack an archive made by `lhc pack` into a new folder, which is a workspace of its own."""
    from lhc_core.journal import archive, evidence
    from lhc_core.store import entries, retractions

    folder = folder or Path(source.stem)
    with evidence.at_entry(archive.unpack(source, folder)) as packed:
        for line in retractions.retraction_lines(packed, entries.read_entry(packed), entries.entries()):
            say(line)
    click.echo(f"Report: {folder / 'report.html'}\nNext: cd {shlex.quote(str(folder))} && lhc verify")
