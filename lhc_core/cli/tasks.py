"""Commands for task files: `new-task`, `manifest`, `parser` and `horizon-tasks`."""

import json
from pathlib import Path

import click

from lhc_core.cli import UserPath


@click.command("new-task")
@click.argument("path", type=UserPath())
@click.option("--category", help="state_recall, commitment, resumption or one of your own. Default: from the folder.")
def new_task(path: Path, category: str | None) -> None:
    """Start a task file at PATH, from a small example that works."""
    from lhc_core.tasks.scaffold import write_task

    written = write_task(path, category=category)
    click.echo(f"Wrote {written}. Write over the example in it, then run: lhc check {written}")


@click.command("manifest")
@click.argument("suite", type=UserPath(file_okay=False))
@click.option("--provenance", help="Who or what wrote the tasks that are new or changed, such as 'model-authored'.")
def refresh_manifest(suite: Path, provenance: str | None) -> None:
    """Write SUITE/manifest.json: each task's hash and provenance."""
    from lhc_core.tasks import manifest
    from lhc_core.tasks.suite import load_suite

    tasks = load_suite(suite).tasks
    changes = manifest.refresh(suite, tasks, provenance=provenance)
    click.echo(f"{suite / manifest.NAME} lists {len(tasks)} task{'s' * (len(tasks) != 1)} ({changes}).")


@click.command("parser")
@click.argument("taskfile")
def parser(taskfile: str) -> None:
    """Print the parser baseline's answer to one task. It uses no model, and reads only the setup."""
    from lhc_core._util.text import printable
    from lhc_core.generation.parser_baseline import answer
    from lhc_core.tasks.suite import load_task

    click.echo(printable(answer([turn.model_dump() for turn in load_task(taskfile).setup])))


@click.group("horizon-tasks")
def horizon_tasks() -> None:
    """Validate and export tasks in HORIZON's JSON form."""


@horizon_tasks.command("validate")
@click.argument("files", nargs=-1, required=True, type=UserPath())
def _validate(files: tuple[Path, ...]) -> None:
    """Check each file's fields, and replay the oracles of tasks that are set in one of our worlds."""
    from lhc_core._util.workspace import shown
    from lhc_core.agents.task_json import read_tasks, try_task

    for file in files:
        for task in read_tasks(file):
            if task.runnable:
                try_task(task, shown(file))
            fate = "runnable: every oracle was replayed" if task.runnable else f"not runnable here: {task.base_env!r}"
            click.echo(f"{shown(file)}: {task.task_id!r} is valid, with {len(task.extension_levels)} levels; {fate}.")


@horizon_tasks.command("export")
@click.argument("environment")
@click.option("--level", "levels", type=click.IntRange(0, 200), multiple=True, help="Repeatable. [default: 0 to 4]")
@click.option("--seed", "seeds", type=int, multiple=True, default=[0], show_default=True, help="Repeatable.")
@click.option("--contributor", default="lhc-workbench", show_default=True, help="The name that the tasks credit.")
def _export(environment: str, levels: tuple[int, ...], seeds: tuple[int, ...], contributor: str) -> None:
    """Print the tasks of ENVIRONMENT (web, os, db, embodied, or one family such as db/orders) as a JSON list."""
    from lhc_core.agents.task_json import export_tasks

    tasks = export_tasks(environment, levels=levels or range(5), seeds=sorted(set(seeds)), contributor=contributor)
    click.echo(json.dumps(tasks, indent=2))


del _validate, _export  # every command that a module holds would also be added to `lhc` itself
