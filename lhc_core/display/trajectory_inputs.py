"""The parameters that the reliability and failure_attribution notebooks share, turned into what they name."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core.agents.plugins import Plugin
from lhc_core.importers.episodes import load_episodes


def own_function(given: Any, field: str) -> Callable[..., Any] | None:
    """A function of the user's: itself, or `module:name` for a file at the workspace's root or an installed module."""
    if given is None or callable(given):
        return given
    try:
        return Plugin(str(given), workspace.root()).load()
    except LhcError as error:
        remedy = "Write it like my_file:my_function, with my_file.py at the workspace's root."
        raise LhcError(error.problem, field=field, remedy=remedy) from None


def load(entry: Any, runs: Any, options: Mapping[str, Any] | None) -> Any:
    """The episodes in `runs`, or the coherence run if it is one, recorded in the journal `entry`."""
    if not isinstance(options or {}, Mapping):
        raise LhcError(f"is {options!r}", field="load_options", remedy='Write it like {"threshold": 0.9}.')
    options = dict(options or {})
    known = [p.name for p in inspect.signature(load_episodes).parameters.values() if p.kind == p.KEYWORD_ONLY]
    for name in options.keys() - set(known):
        raise LhcError(f"{name!r} is not an option", field="load_options", remedy=suggest(name, known))
    if isinstance(options.get("outcomes"), str):
        options["outcomes"] = entry.path(options["outcomes"])
    if "mapping" in options:
        options["mapping"] = own_function(options["mapping"], "mapping")
    episodes = entry.load_episodes(runs, **options)
    if options or any(source.judge is None for source in episodes.sources):  # only responses have a judge
        return episodes
    with warnings.catch_warnings(action="ignore"):  # they have just been given
        return entry.load(runs)
