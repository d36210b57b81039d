"""`lhc horizon-tasks`: HORIZON's task JSON."""

import json
from pathlib import Path

import click


@click.group("horizon-tasks")
def horizon_tasks() -> None:
    """Validate and export tasks in HORIZON's JSON form."""


@horizon_tasks.command("validate")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
def _validate(files: tuple[Path, ...]) -> None:
    """Check each file's fields, and replay the oracles of tasks that are set in one of our worlds."""
    from lhc_core.agents.task_json import read_tasks, try_task
    from lhc_core.workspace import shown

    for file in files:
        for task in read_tasks(file):
            if task.runnable:
                try_task(task, shown(file))
            fate = "runnable: every oracle was replayed" if task.runnable else f"not runnable here: {task.base_env!r}"
            click.echo(f"{shown(file)}: {task.task_id!r} is valid, with {len(task.extension_levels)} levels; {fate}.")


@horizon_tasks.command("export")
@click.argument("environment")
@click.option("--level", "levels", type=click.IntRange(0, 200), multiple=True, help="Repeat it. [default: 0 to 4]")
@click.option("--seed", "seeds", type=int, multiple=True, default=[0], show_default=True, help="Repeat it.")
@click.option("--contributor", default="lhc-workbench", show_default=True)
def _export(environment: str, levels: tuple[int, ...], seeds: tuple[int, ...], contributor: str) -> None:
    """Print the tasks of ENVIRONMENT (web, os, db, embodied, or one family such as db/orders) as a JSON list."""
    from lhc_core.agents.task_json import export_tasks

    tasks = export_tasks(environment, levels=levels or range(5), seeds=sorted(set(seeds)), contributor=contributor)
    click.echo(json.dumps(tasks, indent=2))


del _validate, _export  # every command that a module holds would also be added to `lhc` itself
