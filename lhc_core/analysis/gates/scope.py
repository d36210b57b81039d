"""What a lock is for: the study, or the suite, that the plan will be tried on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.text import counted, listed
from lhc_core._util.workspace import StrPath
from lhc_core.importers.suites import open_suite, suite_of
from lhc_core.study import Study
from lhc_core.study.judges import Function
from lhc_core.study.studies import study_files
from lhc_core.tasks.gaps import GAP_MODES
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import Suite


@dataclass(frozen=True)
class Scope:
    suite: Suite
    selected: Sequence[Task]
    gaps: list[str]
    study: Study | None

    @property
    def tasks(self) -> dict[str, int]:
        """The independent ones, by category: those of one template count once."""
        return dict(Counter({task.template or task.id: task.category for task in self.selected}.values()))

    @property
    def repeats(self) -> float:
        """The responses of an arm on one gap, for each independent task."""
        return (self.study.trials if self.study else 3) * len(self.selected) / sum(self.tasks.values())

    def __str__(self) -> str:
        if (study := self.study) is None:
            return "left to the first sweep"
        size = f"{'up to ' * bool(getattr(study, 'stopping', None))}{counted(len(self.selected), 'task')}"
        return f"{size}, {counted(study.trials, 'trial')}; gaps {', '.join(self.gaps)}; arms {', '.join(study.arms)}"

    @property
    def exact(self) -> bool:
        judge = self.study.judge if self.study else "rules"
        return isinstance(judge, Function) or (judge == "rules" and all(t.answer is not None for t in self.selected))


def scope_of(roles: Mapping[str, str], *, study: StrPath | None = None, suite: StrPath | None = None) -> Scope:
    """From the study or suite named, or else from the one study in the workspace's root that could be meant."""
    if study is not None and suite is not None:
        raise LhcError("--study and --suite were both given", remedy="Give one: a study names its own suite.")
    if suite is not None:
        loaded = open_suite(suite)
        return Scope(loaded, loaded.tasks, list(GAP_MODES), None)
    if study is None and (study := evident_study(roles)) is None:
        known = listed([workspace.shown(file) for file in studies()], most=8)
        remedy = "Name it with --study FILE" + f" (here: {known})" * bool(known) + ", or only its tasks with --suite."
        raise LhcError("it is not clear which study this plan is for", field="--study", remedy=remedy)
    found = Study.read(study)
    loaded = suite_of(found)
    return Scope(loaded, loaded.select(limit=found.limit, ids=found.tasks), found.gaps, found)


def studies(*, root_only: bool = False) -> dict[Path, Study]:
    found: dict[Path, Study] = {}
    for file in study_files(root_only=root_only):
        with suppress(LhcError):  # any other YAML file may lie there
            found[file] = Study.read(file)
    return found


def evident_study(roles: Mapping[str, str]) -> Path | None:
    """The only one in the workspace's root, or the only one there that has the plan's arms."""
    own, arms = studies(root_only=True), set(roles.values())
    fitting = [file for file, study in own.items() if arms <= study.arms.keys()] or list(own)
    return fitting[0] if len(fitting) == 1 else None
