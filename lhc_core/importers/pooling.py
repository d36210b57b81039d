"""The one way to join arms across sources. Pooling wrongly invents trials, so any doubt keeps namesakes apart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from lhc_core._util.errors import LhcError, suggest
from lhc_core.importers.facts import STATED, with_facts
from lhc_core.importers.files import Alert
from lhc_core.store.run import Identity


@dataclass(eq=False)
class Part:
    """One arm of one source."""

    arm: str
    original: str  # its name before any earlier merge
    place: str  # a short name for where it came from
    identity: Identity
    rows: Any  # its attempts


P = TypeVar("P", bound=Part)


def pool_arms(
    parts: Sequence[P], why_apart: Callable[[P, P], str | None], facts: Mapping[str, Any], notes: list[str]
) -> dict[str, list[P]]:
    """The parts of each merged arm, by its name. `why_apart` gives the reason not to pool two namesakes, or None."""
    _state_facts(parts, facts, notes)
    by_name: dict[str, list[list[P]]] = defaultdict(list)
    reasons: dict[str, str] = {}
    for part in parts:
        for pool in by_name[part.arm]:
            if not (reason := next(filter(None, (why_apart(other, part) for other in pool)), None)):
                pool.append(part)
                break
            reasons.setdefault(part.arm, reason)
        else:
            by_name[part.arm].append([part])
    merged: dict[str, list[P]] = {}
    for arm, pools in by_name.items():
        for pool in pools:
            name = arm
            while len(pools) > 1 and (name in by_name or name in merged):
                name = f"{name}@{pool[0].place}"
            merged[name] = pool
        if len(pools) > 1:
            names = " and ".join(list(merged)[-len(pools) :])
            notes.append(Alert(f"The arms named {arm!r} are kept apart as {names}: {reasons[arm]}."))
    return merged


def identities(pools: Mapping[str, Sequence[Part]]) -> dict[str, Identity]:
    return {name: max((p.identity for p in pool), key=lambda i: len(i.get(STATED, ()))) for name, pool in pools.items()}


def original_names(pools: Mapping[str, Sequence[Part]]) -> dict[str, str]:
    return {name: pool[0].original for name, pool in pools.items() if name != pool[0].original}


def _state_facts(parts: Sequence[Part], facts: Mapping[str, Any], notes: list[str]) -> None:
    """A plain name speaks for every arm of that name, and NAME@PLACE for one."""
    for name, stated in facts.items():
        chosen = [part for part in parts if name in (part.arm, f"{part.arm}@{part.place}")]
        if not chosen:
            uses = Counter(part.arm for part in parts)
            names = [*uses, *(f"{part.arm}@{part.place}" for part in parts if uses[part.arm] > 1)]
            raise LhcError(f"no arm is named {name!r}", field="facts", remedy=suggest(name, names))
        for part in chosen:
            part.identity = with_facts(part.identity, stated, name)
        if keys := sorted({key for part in chosen for key in part.identity.get(STATED, ())}):
            notes.append(f"Stated by the user, not recorded, for {name}: {', '.join(keys)}.")
