"""Was this verdict fixed in advance? Only what the run recorded is consulted, so the answer travels with the run."""

from collections.abc import Iterator, Mapping

from lhc_core._util.text import listed
from lhc_core.analysis.gates.plans import Plan
from lhc_core.store.attempts import Attempts
from lhc_core.store.jsonl import Record
from lhc_core.store.locks import TASK_HASH
from lhc_core.store.run import Source


def recorded_locks(run: Attempts) -> list[Record]:
    """Every lock that the run ran under, oldest first."""
    locks = {lock["id"]: lock for s in run.sources for session in s.sessions for lock in session.get("locks", ())}
    return sorted(locks.values(), key=lambda lock: lock["time"])


def lock_of(run: Attempts, plan: Plan) -> Record | None:
    """The first lock of this plan's content. Copies can be locked with other roles, so this file's own comes first."""
    locks = [lock for lock in recorded_locks(run) if lock["plan_hash"] == plan.hash]
    return min(locks, key=lambda lock: lock["plan"] != plan.label, default=None)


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
