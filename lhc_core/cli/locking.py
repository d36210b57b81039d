"""`lhc lock`."""

import warnings
from typing import TYPE_CHECKING

import click

from lhc_core.errors import LhcError, LhcWarning

if TYPE_CHECKING:
    from lhc_core.gates.plans import Plan
    from lhc_core.gates.scope import Scope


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
    from lhc_core import workspace
    from lhc_core.gates import chances
    from lhc_core.gates.plans import read_plan
    from lhc_core.gates.scope import scope_of
    from lhc_core.journal.entry import Entry
    from lhc_core.records import entries, locks
    from lhc_core.views.show import printable

    if malformed := [text for text in given if not all(text.partition("="))]:
        raise LhcError(f"is {malformed[0]!r}", field="--role", remedy="Write it like --role candidate=my-arm.")
    plan = read_plan(plan_file)
    roles = plan.cast(dict(text.split("=", 1) for text in given))
    scope = scope_of(roles, study=study, suite=suite)
    _warn_of_misfit(plan, roles, scope)
    sd = chances.PLANNING_SD if sd is None else sd
    table = chances.chance_of_passing(plan, scope.tasks, sd=sd, gaps=scope.gaps)
    assumed = chances.assumptions(plan, scope.tasks, sd, table)
    suite_name = workspace.shown(scope.suite.path)
    lines = [
        f"Plan   {plan.label} (sha256 {plan.hash[:12]})",
        f"Suite  {suite_name} (sha256 {scope.suite.hash[:12]}){f', from {scope.study.label}' if scope.study else ''}",
        f"Roles  {', '.join(f'{role} {arm}' for role, arm in roles.items())}",
        "",
        chances.readable(table).set_index(chances.HEADING).rename_axis(None).rename_axis(columns=chances.HEADING),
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
    from lhc_core.gates.chances import unmet_needs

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
