"""Commands to run before anything is spent: `check` and `dry-run`."""

from pathlib import Path

import click

from lhc_core._util.errors import LhcError
from lhc_core.cli import UserPath


@click.command()
@click.argument("paths", nargs=-1, required=True, type=UserPath())
@click.option("--checks", type=UserPath(), help="A side file of checks for the suite's tasks.")
def check(paths: tuple[Path, ...], checks: Path | None) -> None:
    """Validate suites, tasks, data files, templates, studies and plans.

    Nothing is sent to any model, and nothing is downloaded.
    """
    failed = False
    for path in paths:
        try:
            summary, warnings = _check(path, checks)
        except LhcError as error:
            failed = True
            click.echo(f"Error: {error}", err=True)
        else:
            for warning in warnings:
                click.echo(f"Warning: {warning}", err=True)
            click.echo(f"{path}: valid; {summary}.")
    if failed:
        raise SystemExit(1)


def _check(path: Path, checks: Path | None) -> tuple[str, list[str]]:
    from lhc_core._util.files import read_yaml
    from lhc_core._util.text import counted
    from lhc_core.importers.suites import is_data, open_suite
    from lhc_core.tasks.suite import check_suite, load_suite
    from lhc_core.tasks.templates import check_templates

    if is_data(path):
        tasks = open_suite(path, checks=checks).tasks
        lacking = sum(task.answer is None and task.checks is None for task in tasks)
        unscored = f"With no answer, and so in need of your own judge: {counted(lacking, 'row')}."
        return f"a suite of {counted(len(tasks), 'task')}", [unscored] * bool(lacking)
    data = None if path.is_dir() else read_yaml(path)
    keys = set(data) if isinstance(data, dict) else set()
    if "templates" in keys and "arms" not in keys:
        return counted(check_templates(path), "template"), []
    if checks and keys & {"gates", "environments", "arms"}:
        raise click.UsageError("--checks is for a suite or a task. In a study, write `checks:`.")
    if "gates" in keys:
        from lhc_core.analysis.gates.plans import read_plan

        return f"a plan with {len(read_plan(path).gates)} gates", []
    if keys & {"environments", "arms", "suite", "gaps", "judge", "trials"}:
        from lhc_core.generation.estimate import workload_of

        with (work := workload_of(path)).study.errors():
            return work.check()
    warnings = check_suite(path, checks=checks)
    count = len(load_suite(path).tasks)
    return f"a suite of {count} tasks" if count > 1 else "a task", warnings


@click.command("dry-run")
@click.argument("study", type=UserPath())
@click.option("--out", type=UserPath(), help="The run's folder; what it already holds is not counted.")
def dry_run(study: Path, out: Path | None) -> None:
    """Print the calls, tokens and cost of a sweep or an agent study.

    Then it refuses whatever the run would refuse before its first request. Nothing is sent to any model, and no run
    is written.
    """
    from lhc_core.generation.estimate import estimate, rehearse, workload_of

    table = estimate(work := workload_of(study), out)
    formats = dict.fromkeys(table.select_dtypes("integer"), "{:,}".format)
    click.echo(table.to_string(index=False, formatters=formats, float_format="{:,.2f}".format, na_rep="unknown"))
    units = {spec.price.currency or "USD" for spec in work.paid_for().values() if spec.price}
    currency = f" Costs are in {' and '.join(sorted(units))}." if units else ""
    click.echo(f"\n{click.wrap_text(work.method + currency, 100)}")
    rehearse(work, out)
