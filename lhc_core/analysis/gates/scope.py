"""What a lock is for: the suite, tasks and gaps that the plan will be tried on."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath
from lhc_core.importers.suites import open_suite, suite_of
from lhc_core.study import Study
from lhc_core.tasks.gaps import GAP_MODES
from lhc_core.tasks.suite import Suite

_SHIPPED = "tasks/coherence"


@dataclass(frozen=True)
class Scope:
    suite: Suite
    tasks: dict[str, int]  # by category
    gaps: list[str]
    study: Study | None


def scope_of(roles: Mapping[str, str], *, study: StrPath | None = None, suite: StrPath | None = None) -> Scope:
    """From the study or suite named; else from a study in the workspace's root; else the workspace's own suite."""
    if study is not None and suite is not None:
        raise LhcError("--study and --suite were both given", remedy="Give one: a study names its own suite.")
    found = Study.read(study) if study is not None else None if suite is not None else _likeliest_study(roles)
    if found is None:
        own = workspace.root() / _SHIPPED
        loaded = open_suite(suite or (own if own.is_dir() else workspace.bundled(_SHIPPED)))
        return Scope(loaded, dict(Counter(task.category for task in loaded.tasks)), list(GAP_MODES), None)
    loaded = suite_of(found)
    tasks = loaded.select(limit=found.limit, ids=found.tasks)
    return Scope(loaded, dict(Counter(task.category for task in tasks)), found.gaps, found)


def _likeliest_study(roles: Mapping[str, str]) -> Study | None:
    """One that has the plan's arms, with study.yaml before the others."""
    studies: dict[Path, Study] = {}
    for file in sorted(workspace.root().glob("*.y*ml")):
        with suppress(LhcError):  # any other YAML file may lie there
            studies[file] = Study.read(file)
    best = max(studies, key=lambda f: (set(roles.values()) <= studies[f].arms.keys(), f.stem == "study"), default=None)
    return None if best is None else studies[best]
