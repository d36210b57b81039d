"""What is recorded of how each arm was served, flattened so that arms can be set side by side."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.text import listed
from lhc_core.store.attempts import Attempts, Identity

UNKNOWN = "(not recorded)"
WEIGHTS = ("model", "revision", "adapter", "quantisation")
SERVING = ("provider", "backend", "backend_version", "system_prefix", "sampling", "server")
AGENT = ("scaffold", "scaffold_version", "protocol")  # like the weights, these are what an agent study compares
HARNESS = ("harness", "benchmarks")  # another harness's own settings, and those that vary with the benchmark
_STUDY_KEYS = ("temperature", "top_p", "max_tokens")
# mlx-lm's server selects an adapter by this field of the request, which therefore names weights.
_ADAPTER_IN_BODY = "sampling.extra_body.adapters"
_WINDOW = "server.context_window"  # the model's own; a prompt beyond it is refused, never cut


def is_model(identity: Identity) -> bool:
    """False for the parser baseline, which is deterministic and unlike any model by design."""
    return identity.get("backend") != "parser"


def model_arms(run: Attempts, arms: Iterable[str] | None = None) -> list[str]:
    known = run.identities
    return [arm for arm in (known if arms is None else arms) if is_model(known[arm])]


def names_weights(setting: str) -> bool:
    return setting in (*WEIGHTS, *AGENT, _ADAPTER_IN_BODY, _WINDOW)


def settings_table(run: Attempts, arms: Iterable[str]) -> pd.DataFrame:
    """A row per setting (`sampling.temperature`) and a column per arm. Values are text, or UNKNOWN."""
    known = run.identities
    flat = {arm: dict(_flatten(known[arm])) for arm in arms}
    names: list[str] = []
    for field in (*WEIGHTS, *SERVING, *HARNESS):
        inner = {name: None for values in flat.values() for name in values if name.startswith(f"{field}.")}
        names += inner or ([] if field in HARNESS else [field])
    names += [field for field in AGENT if any(field in values for values in flat.values())]
    columns = {arm: [values.get(name) or _absent(known[arm], name) for name in names] for arm, values in flat.items()}
    return pd.DataFrame(columns, index=names, dtype=object)


def known_values(values: pd.Series) -> dict[str, list[str]]:
    """The arms that have each value of one setting. Arms that did not record it are left out."""
    groups: dict[str, list[str]] = {}
    for arm, value in values.items():
        if value != UNKNOWN:
            groups.setdefault(value, []).append(arm)
    return groups


def contrast(setting: str, groups: Mapping[str, list[str]]) -> str:
    """Such as 'provider is "local" (tuned) against "https://..." (hosted)'."""
    sides = (f"{value[:120]} ({listed(arms, most=3)})" for value, arms in groups.items())
    return f"{setting} is {listed(sides, most=4, separator=' against ')}"


def told_apart(table: pd.DataFrame) -> np.ndarray:
    """For every two columns of a settings table, whether a setting is known to differ between them."""
    apart = np.zeros((table.shape[1],) * 2, dtype=bool)
    for values in table.to_numpy():
        codes, known = pd.factorize(values)[0], values != UNKNOWN
        apart |= (codes[:, None] != codes) & known[:, None] & known
    return apart


def same_weights(table: pd.DataFrame) -> pd.DataFrame:
    """For every two arms, whether they name one model, with no recorded difference in its weights."""
    weights = table.loc[[name for name in table.index if names_weights(name) and name != _WINDOW]]
    named = table.loc["model"].to_numpy() != UNKNOWN
    return pd.DataFrame(~told_apart(weights) & named[:, None] & named, table.columns, table.columns, dtype=bool)


def _flatten(identity: Identity) -> Iterator[tuple[str, str]]:
    def walk(name: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, Mapping):
            for key, inner in value.items():
                yield from walk(f"{name}.{key}", inner)
        elif (key := name.removeprefix("server.defaults.")) != name:  # in force where the study set nothing
            yield f"sampling.{key}" if key in _STUDY_KEYS else f"sampling.extra_body.{key}", _text(value)
        elif name == "model" and isinstance(value, str):
            yield name, _text(value.casefold())
        else:
            yield name, _text(value)

    for field in (*WEIGHTS, *SERVING, *HARNESS, *AGENT):
        if field in identity:
            yield from walk(field, identity[field])


def _text(value: Any) -> str:
    if value is None or value == "":
        return "none"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def _absent(identity: Identity, name: str) -> str:
    """A key missing from a request that we recorded was not sent. Anywhere else, nothing is known of it."""
    field = name.partition(".")[0]
    whole = field in ("sampling", "harness") and field in identity and field not in identity.get("stated", ())
    return "none" if whole else UNKNOWN
