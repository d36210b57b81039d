"""`lhc.load`: results in any format."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath
from lhc_core.importers.discovery import flatten
from lhc_core.importers.episodes import load_episodes
from lhc_core.importers.facts import Facts
from lhc_core.importers.responses import NoResponses, load_responses
from lhc_core.store.run import Run


def load(
    *sources: Any, judge: str | None = None, suite: StrPath | None = None, facts: Facts = None, **options: Any
) -> Any:
    """Read run folders, LHC scorecards, score tables and agent logs: files, folders or trees of them.

    It gives a `Run`; or `Episodes`, if a source holds only agent logs or `options` of `load_episodes` are given.
    Arms that share a name are pooled only when they are known to be one arm; otherwise each becomes NAME@PLACE.
    `judge` chooses whose scores are shown. `suite` is a folder of tasks, for sources that do not hold their own.
    `facts` states what the files do not record, as {"tuned": {"system_prefix": "/no_think"}} or a YAML file of it.
    """
    given = list(flatten(sources))
    if not options and all(isinstance(source, Path | Run) for source in given):
        with suppress(NoResponses):
            return load_responses(*given, judge=judge, suite=suite, facts=facts)
    if suite is not None:
        raise LhcError("does not apply to agent episodes", field="suite", remedy="Remove it.")
    return load_episodes(*given, facts=facts, **options).judged_by(judge)
