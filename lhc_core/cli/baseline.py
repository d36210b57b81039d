"""`lhc parser`."""

import click


@click.command("parser")
@click.argument("taskfile")
def parser(taskfile: str) -> None:
    """Print the parser baseline's answer to one task. It uses no model, and reads only the setup."""
    from lhc_core.generation.parser_baseline import answer
    from lhc_core.tasks.suite import load_task
    from lhc_core.views.show import printable

    click.echo(printable(answer([turn.model_dump() for turn in load_task(taskfile).setup])))
