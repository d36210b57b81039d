"""What the user states about an arm, where its files are silent."""

import os
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from lhc_core._util.errors import LhcError
from lhc_core._util.files import UserModel, read_yaml, validate
from lhc_core._util.workspace import StrPath, shown
from lhc_core.store.run import Identity
from lhc_core.study.endpoints import Amount, Count

STATED = "stated"  # the key of an identity that lists the fields resting on the user's word
_SAMPLING = ("temperature", "top_p", "max_tokens")

Facts = Mapping[str, Mapping[str, Any]] | StrPath | None  # by arm, or a YAML file of that


class _Facts(UserModel):
    model: str | None = None
    revision: str | None = None
    quantisation: str | None = None
    adapter: str | None = None
    backend: str | None = None
    backend_version: str | None = None
    provider: str | None = None
    system_prefix: str | None = None
    temperature: Amount | None = None
    top_p: Amount | None = None
    max_tokens: Count | None = None
    server: dict[str, JsonValue] | None = None


def read_facts(facts: Facts) -> Mapping[str, Any]:
    given = read_yaml(facts) if isinstance(facts, str | os.PathLike) else facts
    if given is None and facts is not None:
        raise LhcError("is empty", file=shown(str(facts)), remedy="Write each arm's name, with its facts under it.")
    if not isinstance(given, Mapping | None):
        raise LhcError("is not a mapping", field="facts", remedy='Write {"ARM": {"system_prefix": "/no_think"}}.')
    return given or {}


def with_facts(identity: Identity, facts: Any, arm: str) -> Identity:
    """`identity` with the stated facts added. None states that there was none: no adapter, no prefix."""
    given = validate(_Facts, facts, f"facts[{arm!r}]").model_dump(exclude_unset=True)
    if given.get("system_prefix") == "":
        given["system_prefix"] = None
    if sampling := {key: given.pop(key) for key in _SAMPLING if key in given}:
        given["sampling"] = sampling
    merged = _merge(identity, given, f"facts[{arm!r}]")
    stated = {key for key in given if key not in identity or merged[key] != identity[key]}
    return merged | {STATED: sorted({*identity.get(STATED, ()), *stated})} if stated else identity


def _merge(recorded: Mapping[str, Any], given: Mapping[str, Any], where: str) -> Identity:
    merged = dict(recorded)
    for key, value in given.items():
        if isinstance(value, dict) and isinstance(recorded.get(key), dict):
            merged[key] = _merge(recorded[key], value, where)
        elif merged.setdefault(key, value) != value:
            raise LhcError(
                f"you state {value!r}, and {recorded[key]!r} is recorded",
                field=f"{where}.{key}",
                remedy="Facts only fill in what is not recorded. Remove this one, or check the arm's name.",
            )
    return merged
