"""Commands that make a workspace, or carry an entry from one to another."""

import os
import shlex
from pathlib import Path

import click

from lhc_core.cli.journal import say


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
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
@click.option("-o", "--out", type=click.Path(path_type=Path, dir_okay=False), help="[default: ENTRY's name, with .zip]")
@click.option("--dry-run", is_flag=True, help="Show what the archive would hold, and write nothing.")
@click.option("--allow-paths", is_flag=True, help="Pack even if a data file names your home folder or workspace.")
def pack(entry: str, out: Path | None, dry_run: bool, allow_paths: bool) -> None:
    """Put ENTRY and all that it rests on in one archive, and show what text that holds."""
    from lhc_core.journal import archive, places, summary

    here = Path.cwd()
    with places.at_entry(entry) as folder:
        target = here / (out or f"{folder.parent.name}-{folder.name}.zip")
        lines = archive.pack(folder, None if dry_run else target, allow_paths=allow_paths)
    say("\n".join(lines))
    if not dry_run:
        click.echo(f"\nWrote {os.path.relpath(target)} ({summary.size(target.stat().st_size)}).", nl=False)
        click.echo(" Whoever has it can read all of the above.")


@click.command()
@click.argument("source", metavar="ARCHIVE", type=click.Path(path_type=Path, dir_okay=False))
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def unpack(source: Path, folder: Path | None) -> None:
    """Unpack an archive made by `lhc pack` into a new folder, which is a workspace of its own."""
    from lhc_core.journal import archive, places, standing
    from lhc_core.records import entries

    folder = folder or Path(source.stem)
    with places.at_entry(archive.unpack(source, folder)) as packed:
        for line in standing.retraction_lines(packed, entries.read_entry(packed), entries.entries()):
            say(line)
    click.echo(f"Report: {folder / 'report.html'}\nNext: cd {shlex.quote(str(folder))} && lhc verify")
