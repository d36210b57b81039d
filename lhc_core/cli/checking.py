"""`lhc check` and `lhc dry-run`: look before anything is spent."""

import os
from pathlib import Path

import click


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--checks", type=click.Path(path_type=Path), help="A side file of checks for the suite's tasks.")
def check(paths: tuple[Path, ...], checks: Path | None) -> None:
    """Validate suites, tasks, studies and plans.

    Nothing is sent to any model, and nothing is downloaded.
    """
    from lhc_core.errors import LhcError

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
    from lhc_core.tasks.suite import check_suite, load_suite
    from lhc_core.userfiles import read_yaml

    data = None if path.is_dir() else read_yaml(path)
    keys = set(data) if isinstance(data, dict) else set()
    if checks and keys & {"gates", "environments", "arms"}:
        raise click.UsageError("--checks is for a suite or a task. In a study, write `checks:`.")
    if "gates" in keys:
        from lhc_core.gates import read_plan

        return f"a plan with {len(read_plan(path).gates)} gates", []
    if "environments" in keys:
        from lhc_core.agents import check_study

        return check_study(path)
    if keys & {"arms", "suite", "gaps", "judge", "trials"}:
        return _check_study(path)
    warnings = check_suite(path, checks=checks)
    count = len(load_suite(path).tasks)
    return f"a suite of {count} tasks" if count > 1 else "a task", warnings


def _check_study(path: Path) -> tuple[str, list[str]]:
    from lhc_core.errors import LhcError
    from lhc_core.generation.workload import Workload
    from lhc_core.study import Study
    from lhc_core.tasks.suite import check_suite

    study = Study.read(path)
    try:
        work = Workload(study)
        work.meter()
    except LhcError as error:
        raise study.error(error) from None
    warnings = check_suite(work.suite.path, checks=study.path(study.checks) if study.checks else None)
    for name, spec in work.paid_for().items():
        place = f"{study.label}: {name if name == 'judge' else f'arms.{name}'}"
        if spec.adapter and not Path(spec.adapter).is_dir():
            raise LhcError(
                f"{place}.adapter: there is no such folder", remedy="Relative paths start at the study's file."
            )
        if spec.api_key_env and not os.environ.get(spec.api_key_env) and not study.scheduler:
            warnings.append(f"{place}.api_key_env: {spec.api_key_env} is not set. Export it before the run.")
    size = f"{len(study.arms)} arms x {len(work.tasks)} tasks x {len(work.gaps)} gaps x {study.trials} trials"
    return f"a study of {size}", warnings


@click.command("dry-run")
@click.argument("study", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="The run's folder; what it already holds is not counted.")
def dry_run(study: Path, out: Path | None) -> None:
    """Print the calls, tokens and cost of a sweep.

    Nothing is sent to any model, and nothing is written.
    """
    from lhc_core.generation import estimate

    table = estimate.dry_run(study, out)
    formats = {"calls": "{:,}".format, "prompt_tokens": "{:,}".format, "completion_tokens": "{:,}".format}
    click.echo(table.to_string(index=False, formatters=formats, float_format="{:,.2f}".format, na_rep="unknown"))
    click.echo(f"\n{click.wrap_text(estimate.METHOD, 100)}")
