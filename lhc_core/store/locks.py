"""A lock says that a plan was fixed, for one suite, at one time. It is a journal entry, and runs carry a copy of it."""

from collections.abc import Mapping
from typing import Any

from lhc_core.store import retractions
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

Lock = dict[str, Any]


def locks_in_force(suite_hash: str | None) -> list[Lock]:
    """The latest lock of each plan for this suite in the workspace's journal, unless it was retracted."""
    withdrawn = retractions.by_entry()
    latest: dict[str, Lock] = {}
    for folder, record in entries(KIND):
        details = record["details"]
        stands = record["status"] == "complete" and record["id"] not in withdrawn
        if stands and _well_formed(details) and details["suite_hash"] == suite_hash:
            where = {"id": record["id"], "time": record["opened"], "entry": label(folder)}
            terms = {key: details[key] for key in _TERMS}
            latest.setdefault(details["plan"], {"format_version": FORMAT_VERSION, **where, **terms})
    return list(latest.values())


def _well_formed(details: Mapping[str, Any]) -> bool:
    return all(key in details and isinstance(details[key], kind) for key, kind in _TERMS.items())
