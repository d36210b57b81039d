"""Commands to run before anything is spent: `check`, `dry-run` and `lock`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lhc_core._util.errors import LhcError, LhcWarning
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


if TYPE_CHECKING:
    from lhc_core.analysis.gates.plans import Plan
    from lhc_core.analysis.gates.scope import Scope


@click.command("lock")
@click.argument("plan_file", metavar="PLAN")
@click.option("--role", "given", multiple=True, metavar="ROLE=ARM", help="Put an arm in one of the plan's roles.")
@click.option("--study", metavar="FILE", help="The study to be run. By default, the one in the workspace's root.")
@click.option("--suite", metavar="FOLDER", help="The suite to be run, when there is no study file.")
@click.option("--sd", type=float, help="The expected SD of two arms' per-task differences, from a pilot (else 0.5).")
@click.option("--note", default="", help="Why, for the journal.")
@click.option("--dry-run", is_flag=True, help="Show the chances, and lock nothing.")
def lock(
    plan_file: str,
    given: tuple[str, ...],
    study: str | None,
    suite: str | None,
    sd: float | None,
    note: str,
    dry_run: bool,
) -> None:
    """Fix a decision plan before the data exist, and show its chance of passing.

    PLAN is a YAML file, or a shipped plan: two-arm or thirteen-gates. Every later sweep of the suite records the lock.
    """
    from lhc_core._util import workspace
    from lhc_core._util.text import printable
    from lhc_core.analysis.gates import plan_power
    from lhc_core.analysis.gates.plans import read_plan
    from lhc_core.analysis.gates.scope import scope_of
    from lhc_core.journal.entry import Entry
    from lhc_core.store import entries, locks

    if malformed := [text for text in given if not all(text.partition("="))]:
        raise LhcError(f"is {malformed[0]!r}", field="--role", remedy="Write it like --role candidate=my-arm.")
    plan = read_plan(plan_file)
    roles = plan.cast(dict(text.split("=", 1) for text in given))
    scope = scope_of(roles, study=study, suite=suite)
    _warn_of_misfit(plan, roles, scope)
    sd = plan_power.PLANNING_SD if sd is None else sd
    table = plan_power.chance_of_passing(plan, scope.tasks, sd=sd, gaps=scope.gaps)
    assumed = plan_power.assumptions(plan, scope.tasks, sd, table)
    suite_name = workspace.shown(scope.suite.path)
    lines = [
        f"Plan   {plan.label} (sha256 {plan.hash[:12]})",
        f"Suite  {suite_name} (sha256 {scope.suite.hash[:12]}){f', from {scope.study.label}' if scope.study else ''}",
        f"Roles  {', '.join(f'{role} {arm}' for role, arm in roles.items())}",
        "",
        plan_power.readable(table)
        .set_index(plan_power.HEADING)
        .rename_axis(None)
        .rename_axis(columns=plan_power.HEADING),
        "",
        assumed,
    ]
    click.echo(printable("\n".join(line if isinstance(line, str) else line.to_string() for line in lines)))
    if dry_run:
        return
    entry = Entry.create(locks.KIND, locks.KIND, {"note": note})
    entry.uses(plan.file, may_change=True)  # an edited plan makes its verdict exploratory; this entry stays true
    entry.record["details"] = {
        "plan": plan.label,
        "name": plan.name,
        "plan_hash": plan.hash,
        "roles": roles,
        "suite": suite_name,
        "suite_hash": scope.suite.hash,
        "tasks": {task.id: task.hash[: locks.TASK_HASH] for task in scope.suite.tasks},
        "chances": table.round(3).to_dict("records"),
        "assumptions": assumed,
    }
    entry.finish("complete")
    click.echo(f"Locked: {entries.label(entry.folder)}. Sweeps of this suite will record it from now on.")


def _warn_of_misfit(plan: "Plan", roles: dict[str, str], scope: "Scope") -> None:
    from lhc_core.analysis.gates.plan_power import unmet_needs

    lines = [
        f"Gate {gate} needs {need}, so it will not be evaluated."
        for gate, need in unmet_needs(plan, scope.tasks, scope.gaps).items()
    ]
    if scope.study:
        lines += [
            f"{scope.study.label} has no arm {arm!r}. Naming the {role} after the sweep makes the verdict "
            f"exploratory: lock with --role {role}=ARM (its arms: {', '.join(scope.study.arms)})."
            for role, arm in roles.items()
            if arm not in scope.study.arms
        ]
    for line in lines:
        warnings.warn(line, LhcWarning, stacklevel=1)
