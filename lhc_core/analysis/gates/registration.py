"""Was this verdict fixed in advance? Only what the run recorded is consulted, so the answer travels with the run."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from lhc_core._util.errors import LhcError
from lhc_core._util.text import counted, listed
from lhc_core.analysis.gates.plans import Plan, read_plan
from lhc_core.store.attempts import Attempts
from lhc_core.store.jsonl import Record
from lhc_core.store.locks import TASK_HASH, changes, design_of, main_lock, recorded_locks
from lhc_core.store.run import Source


def lock_of(run: Attempts, plan: Plan) -> Record | None:
    """The first lock of this plan's content. Copies can be locked with other roles, so this file's own comes first."""
    locks = [lock for lock in recorded_locks(run) if lock["plan_hash"] == plan.hash]
    return min(locks, key=lambda lock: lock["plan"] != plan.label, default=None)


def locked_plan(run: Attempts) -> Plan | None:
    """The plan that the run was locked under, as it was then. A lock that holds no copy of it names its file."""
    if lock := main_lock(run):
        with suppress(LhcError):
            plan = read_plan(lock.get("content") or lock["plan"])
            if plan.hash == lock["plan_hash"]:
                return plan.labelled(lock["plan"])
    return None


def rival_locks(run: Attempts, lock: Record) -> list[str]:
    """The other plans, or studies, under which this run could have been cited."""
    others = [other for other in recorded_locks(run) if other["fits"] or not lock["fits"]]
    names = {other["plan"] for other in others if other["plan"] != lock["plan"]}
    same = [other for other in others if other["plan"] == lock["plan"] and other["roles"] != lock["roles"]]
    return sorted(names | {other["entry"] for other in same})


def exploratory_reasons(run: Attempts, plan: Plan, roles: Mapping[str, str]) -> Iterator[str]:
    lock = lock_of(run, plan)
    if lock is None:
        namesakes = (lock for lock in recorded_locks(run) if plan.label == lock["plan"] or _same_name(plan, lock))
        if earlier := next(namesakes, None):
            yield f"the plan was edited after it was locked on {earlier['time'][:10]}"
        else:
            yield "the plan was not locked, for this suite, before the data were gathered"
    for role, arm in plan.cast(lock and lock["roles"]).items():
        if roles[role] != arm:
            yield f"the {role} ({roles[role]}) was picked afterwards"
    if lock is not None:
        for source in run.sources:
            yield from _departures(run, source, list(roles.values()), lock)
        yield from _resized(run, list(roles.values()), lock)


def _same_name(plan: Plan, lock: Record) -> bool:
    return plan.name is not None and plan.name == lock["name"]


def _departures(run: Attempts, source: Source, arms: list[str], lock: Record) -> Iterator[str]:
    rows = run.attempts.loc[lambda rows: (rows["source"] == source.label) & rows["arm"].isin(arms)]
    if rows.empty:
        return
    terms = ("plan_hash", "roles", "suite_hash")  # locking the same thing twice changes nothing
    covered = [
        session["id"]
        for session in source.sessions
        if any(all(other[key] == lock[key] for key in terms) for other in session.get("locks", ()))
    ]
    if len(outside := rows[~rows["session"].isin(covered)]):
        yield (
            f"{len(outside):,} responses of {listed(outside['arm'].unique())} were gathered before the plan was "
            "locked, or under another lock"
        )
    asked = [run.tasks[task] for task in rows["task"].unique() if task in run.tasks]
    if edited := [task.id for task in asked if lock["tasks"].get(task.id) != task.hash[:TASK_HASH]]:
        yield f"the suite was edited after the plan was locked ({listed(edited, most=3)})"
    first_judge = next((session["judge"] for session in source.sessions if "judge" in session), source.judge)
    if first_judge and (judge := rows["judge"].iloc[0]) != first_judge:
        yield f"the judge ({judge}) was picked afterwards"


def _resized(run: Attempts, arms: list[str], lock: Record) -> Iterator[str]:
    """Growing a run until it passes, or stopping it when it does, raises the chance of a false verdict."""
    rows = run.attempts[run.attempts["arm"].isin(arms)]
    sources = [source for source in run.sources if (rows["source"] == source.label).any()]
    studies = [session["study"] for source in sources for session in source.sessions if "study" in session]
    if not studies:
        return
    # A lock on a suite alone leaves the rest of the design to the first sweep.
    arms_run = {name: arm for study in reversed(studies) for name, arm in study["arms"].items()}
    design = lock.get("design") or design_of(studies[0] | {"arms": arms_run})
    if found := list(dict.fromkeys(change for study in studies for change in changes(design, study))):
        yield f"the design changed after the plan was locked: {listed(found, most=3)}"
    elif (trials := rows.groupby(["arm", "task", "gap"]).size().max()) > design["trials"]:
        yield f"several runs were pooled into {trials} trials, where {design['trials']} were locked"
    if left := run.missing["arm"].isin(arms).sum():
        yield f"the run stopped {counted(left, run.noun)} short of its design"
