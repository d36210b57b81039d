"""Roles for a run whose arms the plan does not name."""

from collections.abc import Mapping

from lhc_core.analysis.gates.plans import Plan
from lhc_core.analysis.gates.registration import lock_of
from lhc_core.analysis.selection import choose_pair
from lhc_core.store.attempts import Attempts


def fill_roles(run: Attempts, plan: Plan, given: Mapping[str, str | None]) -> dict[str, str]:
    """The roles given, and a candidate and base from the run where an unlocked plan's are not in it."""
    roles = {role: arm for role, arm in given.items() if arm is not None}
    if lock_of(run, plan) or not {"candidate", "base"} <= plan.roles.keys():
        return roles
    # An arm that was given one role has left any other.
    kept = {
        role: arm for role, arm in plan.roles.items() if arm in run.identities and arm not in roles.values()
    } | roles
    taken = [arm for role, arm in kept.items() if role not in ("candidate", "base")]
    pair = choose_pair(run, kept.get("candidate"), kept.get("base"), without=taken)
    chosen = dict(zip(("candidate", "base"), pair, strict=True)) if pair else {}
    if not pair and not kept and run.identities:
        chosen = {"candidate": next(iter(run.identities))}
    return {role: arm for role, arm in chosen.items() if arm != plan.roles[role]} | roles
