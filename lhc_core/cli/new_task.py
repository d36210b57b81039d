"""`lhc new-task` and `lhc manifest`."""

from pathlib import Path

import click


@click.command("new-task")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--category", help="state_recall, commitment, resumption or one of your own. Default: from the folder.")
def new_task(path: Path, category: str | None) -> None:
    """Start a task file at PATH, from a small example that works."""
    from lhc_core.tasks.scaffold import write_task

    written = write_task(path, category=category)
    click.echo(f"Wrote {written}. Write over the example in it, then run: lhc check {written}")


@click.command("manifest")
@click.argument("suite", type=click.Path(file_okay=False, path_type=Path))
@click.option("--provenance", help="Who or what wrote the tasks that are new or changed, such as 'model-authored'.")
def refresh_manifest(suite: Path, provenance: str | None) -> None:
    """Write SUITE/manifest.json: each task's hash and provenance."""
    from lhc_core.tasks import manifest
    from lhc_core.tasks.suite import load_suite

    tasks = load_suite(suite).tasks
    changes = manifest.refresh(suite, tasks, provenance=provenance)
    click.echo(f"{suite / manifest.NAME} lists {len(tasks)} task{'s' * (len(tasks) != 1)} ({changes}).")
