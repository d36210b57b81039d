"""Finds what a study names: a built-in environment, or the user's own environment or agent as `module:name`."""

import inspect
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.plugins import Plugin
from lhc_core.agents.environment import Environment
from lhc_core.agents.environments import BUILT_IN, NAMED


def families(name: str, base: Path) -> tuple[type[Environment], ...]:
    """The families of `db`, `db/ledger`, or a `module:name` that holds a subclass of Environment or a list of them."""
    if ":" not in name:
        if name not in NAMED:
            remedy = f"{suggest(name, NAMED)} Or give module:name for your own, or a .json file of HORIZON tasks."
            raise LhcError(f"{name!r} is not an environment", remedy=remedy)
        return NAMED[name]
    found = Plugin(name, base).load()
    group = tuple(found) if isinstance(found, list | tuple) and found else (found,)
    for family in group:
        if not (isinstance(family, type) and issubclass(family, Environment)):
            raise LhcError(f"{name!r} is not an environment", remedy="Name a subclass of lhc_core.agents.Environment.")
        lacks = sorted(family.__abstractmethods__) + ([] if hasattr(family, "domain") else ["domain"])
        if lacks:
            raise LhcError(
                f"{family.__name__} lacks {', '.join(lacks)}", remedy="Define them: see docs/guides/extending.md."
            )
        if not family.tools() or family.tools().keys() & {"finish", "note"}:
            remedy = "Mark at least one method with @tool, and name none finish or note, which the scaffolds use."
            raise LhcError(f"{family.__name__} has no tools, or one with a reserved name", remedy=remedy)
        if family.domain in BUILT_IN:
            remedy = "Give it a domain of its own, so that its results are not pooled with ours."
            raise LhcError(f"{family.__name__} takes the built-in domain {family.domain!r}", remedy=remedy)
    return group


def own_agent(name: str, base: Path) -> Any:
    agent = Plugin(name, base).load()
    if not inspect.iscoroutinefunction(agent):
        raise LhcError(f"{name!r} is not a coroutine function", remedy="Define it as `async def name(episode):`.")
    return agent
