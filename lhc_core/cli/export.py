"""`lhc export`."""

import click


@click.command("export")
@click.argument("paths", nargs=-1, required=True)
@click.option("--out", "-o", required=True, metavar="FOLDER", help="A new or empty folder.")
@click.option("--arm", "arms", multiple=True, help="Only this arm. May be repeated.")
@click.option("--judge", help="Whose scores to write. The default is each source's own judge.")
def export(paths: tuple[str, ...], out: str, arms: tuple[str, ...], judge: str | None) -> None:
    """Write results as LHC v0.2 scorecards: a file per arm, gap and trial, which says what its arm was."""
    from lhc_core.importers import load
    from lhc_core.importers.exporting import export_scorecards
    from lhc_core.workspace import shown

    files = export_scorecards(load(paths, judge=judge), out, arms=arms)
    click.echo(f"Wrote {len(files)} scorecard{'' if len(files) == 1 else 's'} to {shown(out)}.")
