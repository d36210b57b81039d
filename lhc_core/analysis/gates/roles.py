"""Roles for a run or a study whose arms the plan does not name."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from lhc_core.analysis.gates.plans import Plan
from lhc_core.analysis.gates.registration import lock_of
from lhc_core.analysis.selection import choose_pair, first_pair
from lhc_core.store.attempts import Attempts
from lhc_core.study import Study


def fill_roles(run: Attempts, plan: Plan, given: Mapping[str, str | None]) -> dict[str, str]:
    """The roles given, and a candidate and base from the run where an unlocked plan's are not in it."""
    roles = {role: arm for role, arm in given.items() if arm is not None}
    return roles if lock_of(run, plan) else _filled(plan, roles, run.identities, partial(choose_pair, run))


def study_roles(study: Study, plan: Plan, given: Mapping[str, str]) -> dict[str, str]:
    """The same for a study that has yet to run."""
    record = study.record()
    models = {name: arm for name, arm in record["arms"].items() if "model" in arm}
    return _filled(plan, dict(given), study.arms, partial(first_pair, models, named=record.get("stopping", {})))


def _filled(
    plan: Plan, roles: dict[str, str], arms: Collection[str], choose: Callable[..., tuple[str, str] | None]
) -> dict[str, str]:
    if not {"candidate", "base"} <= plan.roles.keys():
        return roles
    # An arm that was given one role has left any other.
    kept = {role: arm for role, arm in plan.roles.items() if arm in arms and arm not in roles.values()} | roles
    taken = [arm for role, arm in kept.items() if role not in ("candidate", "base")]
    pair = choose(kept.get("candidate"), kept.get("base"), without=taken)
    chosen = dict(zip(("candidate", "base"), pair, strict=True)) if pair else {}
    if not pair and not kept and arms:
        chosen = {"candidate": next(iter(arms))}
    return {role: arm for role, arm in chosen.items() if arm != plan.roles[role]} | roles
