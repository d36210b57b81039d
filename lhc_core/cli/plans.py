"""Commands about decision plans: `lock` before the sweep, and `decide` after it."""

import json
import sys
import warnings
from typing import TYPE_CHECKING

import click

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.text import printable

if TYPE_CHECKING:
    from lhc_core.analysis.gates.plans import Plan
    from lhc_core.analysis.gates.scope import Scope

DO_NOT_SHIP, UNSETTLED = 3, 4  # exit statuses
_role = click.option(
    "--role", "given", multiple=True, metavar="ROLE=ARM", help="Put an arm in one of the plan's roles."
)


@click.command("lock")
@click.argument("plan_file", metavar="[PLAN]", default="accuracy")
@_role
@click.option("--study", metavar="FILE", help="The study to be run. By default, the only one in the workspace's root.")
@click.option("--suite", metavar="FOLDER", help="The suite to be run, when there is no study file.")
@click.option(
    "--sd", type=float, help="The SD of two arms' per-task differences, from a pilot. By default, LHC v0.2's."
)
@click.option("--judge-error", type=click.FloatRange(0, 0.5), help="How often the judge is wrong: 0.08, or 0 if exact.")
@click.option("--labels", type=click.IntRange(2), default=80, show_default=True, help="Responses to be labelled.")
@click.option("--note", default="", help="Why, for the journal.")
@click.option("--dry-run", is_flag=True, help="Show the chances, and lock nothing.")
def lock(
    plan_file: str,
    given: tuple[str, ...],
    study: str | None,
    suite: str | None,
    sd: float | None,
    judge_error: float | None,
    labels: int,
    note: str,
    dry_run: bool,
) -> None:
    """Fix a decision plan and a study's design before the data exist, and show the chance of passing.

    PLAN is a YAML file, or a shipped plan: accuracy (the default), two-arm or thirteen-gates. Every later sweep of the
    suite records the lock.
    """
    from lhc_core.analysis.gates import plan_power
    from lhc_core.analysis.gates.plans import read_plan
    from lhc_core.analysis.gates.roles import study_roles
    from lhc_core.analysis.gates.scope import scope_of
    from lhc_core.journal.entry import Entry
    from lhc_core.store import entries, locks

    plan, named = read_plan(plan_file), _roles(given)
    roles = plan.roles | named
    scope = scope_of(roles, study=study if study or suite else _ask_which_study(roles), suite=suite)
    roles = plan.cast(study_roles(scope.study, plan, named) if scope.study else named)
    _warn_of_misfit(plan, roles, scope)
    error = plan_power.JUDGE_ERROR * (not scope.exact) if judge_error is None else judge_error
    judge = plan_power.Judging(error, labels, scope.repeats)
    sd = plan_power.planning_sd(plan.metric, scope.repeats) if sd is None else sd
    table = plan_power.chance_of_passing(plan, scope.tasks, sd=sd, gaps=scope.gaps, judge=judge)
    assumed = plan_power.assumptions(plan, scope.tasks, sd, table, judge)
    suite_name = workspace.shown(scope.suite.path)
    chances = plan_power.readable(table).set_index(plan_power.HEADING).rename_axis(None)
    lines = [
        f"Plan   {plan.label} (sha256 {plan.hash[:12]})",
        f"Suite  {suite_name} (sha256 {scope.suite.hash[:12]}){f', from {scope.study.label}' if scope.study else ''}",
        f"Design {scope}",
        f"Roles  {', '.join(f'{role} {arm}' for role, arm in roles.items())}",
        "",
        chances.rename_axis(columns=plan_power.HEADING).to_string(),
        "",
        click.wrap_text(assumed, 100),
    ]
    click.echo(printable("\n".join(lines)))
    if dry_run:
        return
    entry = Entry.create(locks.KIND, locks.KIND, {"note": note})
    entry.uses(plan.file, may_change=True)  # an edited plan makes its verdict exploratory; this entry stays true
    entry.record["details"] = {
        "plan": plan.label,
        "name": plan.name,
        "plan_hash": plan.hash,
        "content": plan.content,
        "roles": roles,
        "suite": suite_name,
        "suite_hash": scope.suite.hash,
        "tasks": {task.id: task.hash[: locks.TASK_HASH] for task in scope.suite.tasks},
        **({"study": scope.study.label, "design": locks.design_of(scope.study.record())} if scope.study else {}),
        "chances": table.round(3).to_dict("records"),
        "assumptions": assumed,
    }
    entry.finish("complete")
    click.echo(f"Locked: {entries.label(entry.folder)}. Sweeps of this suite will record it from now on.")


def _roles(given: tuple[str, ...]) -> dict[str, str]:
    if malformed := [text for text in given if not all(text.partition("="))]:
        raise LhcError(f"is {malformed[0]!r}", field="--role", remedy="Write it like --role candidate=my-arm.")
    return dict(text.split("=", 1) for text in given)


def _ask_which_study(roles: dict[str, str]) -> str | None:
    """None where there is no need to ask, or nobody to answer."""
    from lhc_core.analysis.gates.scope import evident_study, studies

    if evident_study(roles) or not sys.stdin.isatty() or not (files := list(studies())):
        return None
    for number, file in enumerate(files, 1):
        click.echo(f"{number:3}  {printable(workspace.shown(file))}")
    return str(files[click.prompt("Which study is this plan for?", type=click.IntRange(1, len(files))) - 1])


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


@click.command("decide")
@click.argument("paths", metavar="RUN...", nargs=-1, required=True)
@click.option("--plan", help="A plan's file or name. By default the one that the run was locked under, or accuracy.")
@_role
@click.option("--labels", help='A table or folder of labels, a stronger judge, or "exact". By default the run\'s own.')
@click.option("--audit", "audits", multiple=True, metavar="FILE", help="A check on the judge, as LHC publishes them.")
@click.option("--judge", help="Whose scores to use. The default is each source's own judge.")
@click.option("--facts", metavar="FILE", help="YAML that states, by arm, what the results do not record.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def decide(
    paths: tuple[str, ...],
    plan: str | None,
    given: tuple[str, ...],
    labels: str | None,
    audits: tuple[str, ...],
    judge: str | None,
    facts: str | None,
    as_json: bool,
) -> None:
    """Say what a decision plan makes of a run.

    The exit status is 0 for a citable "ship", 3 for "do not ship", 4 for any other verdict, and 1 for an error.
    """
    from lhc_core.analysis.gates import verdicts
    from lhc_core.analysis.gates.roles import fill_roles
    from lhc_core.importers import load

    run = load(list(paths), judge=judge, facts=facts)
    chosen = verdicts.plan_for(run, plan, audits)
    verdict = verdicts.decide(run, chosen, roles=fill_roles(run, chosen, _roles(given)), audits=audits, labels=labels)
    action = verdict.action.casefold()
    status = DO_NOT_SHIP if action == "do not ship" else 0 if action == "ship" and verdict.citable else UNSETTLED
    if as_json:
        click.echo(json.dumps(verdict.to_dict() | {"exit_status": status}, indent=2))
    else:
        card = verdict.card
        click.echo(printable("\n\n".join([f"{card.headline}. {card.label}", repr(verdict), f"Next: {card.next_step}"])))
    raise SystemExit(status)
