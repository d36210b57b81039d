"""Who an arm is, and the guard that keeps one arm's answers from being mixed with another's."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import portable, shown
from lhc_core.models.client import sampling
from lhc_core.store.folder import read_identities, write_identity
from lhc_core.store.jsonl import Writer
from lhc_core.store.run import Identity
from lhc_core.study import Endpoint

_STUDY_KEY = {"provider": "base_url", "seeded": "send_seed"}


def identify(spec: Endpoint) -> Identity:
    """All that can be known of the model behind `spec`. Of someone else's server that is only what the study says."""
    if spec.serve:
        from lhc_core.models import local

        known = local.describe(spec)
    else:
        stated = spec.model_dump(include={"revision", "quantisation"}, exclude_none=True)
        known = {"model": portable(spec.model), **stated, "provider": spec.base_url}
    extra = {"extra_body": portable(spec.extra_body)} if spec.extra_body else {}
    settings = {**sampling(spec), **extra, "seeded": spec.send_seed}
    return {**known, "system_prefix": spec.system_prefix or None, "sampling": settings}


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each field that differs, by its name in a study, with both values."""
    for key in dict.fromkeys([*old, *new]):
        if key in ("sampling", "server") and isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from differences(old[key], new[key])
        elif (key in old, old.get(key)) != (key in new, new.get(key)):
            before, after = (repr(side[key]) if key in side else "not set" for side in (old, new))
            yield _STUDY_KEY.get(key, key), before, after


def register(writer: Writer, identities: Mapping[str, Identity], *, answered: Collection[str]) -> None:
    """Record the arms. One that has answers stored (`answered`) must be exactly what it was."""
    stored = read_identities(writer, "arms")
    for name, identity in identities.items():
        if name in answered and (changed := list(differences(stored[name], identity))):
            raise LhcError(
                f"this is not the arm whose answers are in {shown(writer.folder)}: "
                + "; ".join(f"{key} was {before} and is now {after}" for key, before, after in changed),
                field=f"arms.{name}.{changed[0][0]}",
                remedy="Put it back, give the changed arm a new name, or name a new `out` folder.",
            )
    for name, identity in identities.items():
        write_identity(writer, "arms", name, identity)
