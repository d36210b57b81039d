"""A lock says that a plan and a study's design were fixed at one time. It is a journal entry, and runs carry a copy."""

from collections.abc import Iterator, Mapping
from typing import Any

from lhc_core.store import retractions
from lhc_core.store.attempts import Attempts
from lhc_core.store.entries import entries, label

KIND = "lock"
FORMAT_VERSION = 1
TASK_HASH = 16  # the characters kept of each task's hash
_TERMS: dict[str, Any] = {
    "plan": str,
    "name": str | None,
    "plan_hash": str,
    "roles": dict,
    "suite": str,
    "suite_hash": str,
    "tasks": dict,  # their hashes by id, which show a rubric edited and judged again after the sweep
}
_OPTIONAL: dict[str, Any] = {"content": dict, "study": str, "design": dict}  # the plan itself, and what it is for
_DESIGN = ("arms", "tasks", "limit", "gaps", "gap_tokens", "trials", "judge", "stopping")
# These say how a model is reached and paid for, and may change between the lock and the end of the run.
_LOGISTICS = {"base_url", "api_key_env", "concurrency", "timeout", "retries", "price", "batch_size", "context_window"}

Lock = dict[str, Any]


def locks_in_force(suite_hash: str | None) -> list[Lock]:
    """The latest lock of each plan and study for this suite in the workspace's journal, unless it was retracted."""
    withdrawn = retractions.by_entry()
    latest: dict[tuple[str, str | None], Lock] = {}
    for folder, record in entries(KIND):
        details = record["details"]
        stands = record["status"] == "complete" and record["id"] not in withdrawn
        if stands and _well_formed(details) and details["suite_hash"] == suite_hash:
            where = {"id": record["id"], "time": record["opened"], "entry": label(folder)}
            terms = {key: details[key] for key, kind in (_TERMS | _OPTIONAL).items() if _has(details, key, kind)}
            latest.setdefault((terms["plan"], terms.get("study")), {"format_version": FORMAT_VERSION, **where, **terms})
    return list(latest.values())


def _has(details: Mapping[str, Any], key: str, kind: Any) -> bool:
    return key in details and isinstance(details[key], kind)


def _well_formed(details: Mapping[str, Any]) -> bool:
    return all(_has(details, key, kind) for key, kind in _TERMS.items())


def design_of(study: Mapping[str, Any]) -> dict[str, Any]:
    """What a lock fixes of a study's record, beside its suite."""

    def settings(model: Any) -> Any:
        return {key: model[key] for key in model if key not in _LOGISTICS} if isinstance(model, dict) else model

    design = {key: settings(study[key]) for key in _DESIGN if key in study}
    design |= {key: sorted(design[key]) for key in ("tasks", "gaps") if key in design}
    return design | {"arms": {name: settings(arm) for name, arm in study.get("arms", {}).items()}}


def changes(locked: Mapping[str, Any], study: Mapping[str, Any]) -> Iterator[str]:
    """How a study departs from a design. It may run the locked arms one at a time."""
    ran = design_of(study)
    for name, arm in ran["arms"].items():
        if (was := locked["arms"].get(name)) is None:
            yield f"the arm {name} was added"
        elif keys := sorted(key for key in was.keys() | arm.keys() if was.get(key) != arm.get(key)):
            yield f"{name}'s {' and '.join(keys)} changed"
    for key in _DESIGN[1:]:
        if (was := locked.get(key)) != (now := ran.get(key)):
            brief = key not in ("tasks", "judge", "stopping")
            yield f"{key} went from {was or 'all'} to {now or 'all'}" if brief else f"the study's {key} changed"


def recorded_locks(run: Attempts) -> list[Lock]:
    """Every lock that the run ran under. First come those made for its study, then the first met, then the newest."""
    found: dict[str, tuple[tuple[bool, int], Lock]] = {}
    for source in run.sources:
        for number, session in enumerate(source.sessions):
            for lock in session.get("locks", ()):
                misfit = "design" in lock and any(changes(lock["design"], session.get("study", {})))
                found.setdefault(lock["id"], ((misfit, number), lock | {"fits": not misfit}))
    newest = sorted(found.values(), key=lambda pair: pair[1]["time"], reverse=True)
    return [lock for _, lock in sorted(newest, key=lambda pair: pair[0])]


def main_roles(roles: Mapping[str, str]) -> list[str]:
    """The candidate, or else the first role; and the base, or else the next, if there are two."""
    first = "candidate" if "candidate" in roles else next(iter(roles))
    return [first, *sorted((role for role in roles if role != first), key=lambda role: role != "base")[:1]]


def main_lock(run: Attempts) -> Lock | None:
    """The lock that speaks for the run. One that is about other arms does not."""
    locks = recorded_locks(run)
    return next((x for x in locks if all(x["roles"][r] in run.identities for r in main_roles(x["roles"]))), None)
