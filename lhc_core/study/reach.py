"""What a study or a judge reaches for on the machine that runs it: the input of `_util.trust`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lhc_core._util.plugins import Plugin
from lhc_core._util.trust import Use, archive_of, reading
from lhc_core._util.workspace import user_path


def uses_of(keys: Mapping[str, Any], base: Path) -> Iterator[Use]:
    """`keys` are a study's, or some of them. Relative paths start at `base`."""
    if scheduler := keys.get("scheduler"):
        yield Use(f"send work to the scheduler {scheduler!r}")
    for spec in (*keys.get("arms", {}).values(), keys.get("judge")):
        if isinstance(spec, Mapping):
            yield from _of_model(spec, base)
    for name in (entry["name"] for entry in keys.get("environments", ())):
        if name.endswith(".json"):  # its tasks name the environments that play them
            yield Use(f"play the tasks in {name!r}", base / user_path(name))
        elif ":" in name:
            yield Plugin(name, base).use
    suite = keys.get("suite")
    suites = suite.get("templates") or () if isinstance(suite, Mapping) else [suite]
    lists = (name for key in ("replay", "training") for name in keys.get(key) or ())
    for name in filter(None, (*suites, keys.get("checks"), keys.get("filler"), *lists)):
        if (path := base / user_path(name)).exists():
            yield from reading(path, archive_of(base))


def _of_model(spec: Mapping[str, Any], base: Path) -> Iterator[Use]:
    if address := spec.get("base_url"):
        key = f"the key in {spec['api_key_env']!r}" if spec.get("api_key_env") else "requests"
        yield Use(f"send {key} to {address!r}")
    if spec.get("serve"):
        for name in filter(None, (spec.get("model"), spec.get("adapter"))):
            path = base / user_path(name)
            yield Use(f"load the weights {(path.name if path.exists() else name)!r}", path if path.exists() else None)
    for name in (spec.get("function"), spec.get("agent")):
        if isinstance(name, str):
            yield Plugin(name, base).use
