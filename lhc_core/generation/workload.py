"""What a study asks for, and how much of it a run folder already holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed
from lhc_core._util.workspace import bundled, shown
from lhc_core.generation.prompts import Prompt, prompts_for
from lhc_core.judging.stage import Spec
from lhc_core.runner.spending import Meter
from lhc_core.store.folder import own_records, planned_cells, read_tasks
from lhc_core.store.jsonl import Record, Store
from lhc_core.study import Endpoint, Study
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import load_suite

Cell = tuple[str, str, str, int]  # arm, task, gap, trial
_SIZED_GAPS = {"neutral", "current"}


class Job(NamedTuple):
    arm: str
    task: str
    gap: str
    trial: int
    seed: int
    prompt: Prompt  # as sent

    @property
    def cell(self) -> Cell:
        return self.arm, self.task, self.gap, self.trial


@dataclass
class Stored:
    """The answers and non-answers in a run folder. A failed request is not one: it is asked again."""

    cells: set[Cell] = field(default_factory=set)
    failed: set[Cell] = field(default_factory=set)  # at some time
    served: dict[str, set[str]] = field(default_factory=dict)  # by arm, the models that its server said it was


class Workload:
    def __init__(self, study: Study) -> None:
        self.study = study
        suite = study.path(study.suite) if study.suite else bundled("tasks/coherence")
        if not suite.exists():
            raise LhcError(
                f"there is no folder {study.suite!r}",
                field="suite",
                remedy="Relative paths start at the study's file (for a dict, at the working directory).",
            )
        self.suite = load_suite(suite, checks=study.path(study.checks) if study.checks else None)
        chosen = self.suite.select(limit=study.limit, ids=study.tasks)
        self.prompts = prompts_for(study, chosen)
        asked = {task for task, _ in self.prompts}
        self.tasks = {task.id: task for task in chosen if task.id in asked}
        self.gaps = list(dict.fromkeys(gap for _, gap in self.prompts))
        self.models = {name: study.located(arm) for name, arm in study.arms.items() if isinstance(arm, Endpoint)}
        self.judge: Spec = study.located(study.judge) if isinstance(study.judge, Endpoint) else study.judge

    def paid_for(self) -> dict[str, Endpoint]:
        """Every model that is called: the arms by name, and a model judge as "judge"."""
        return {**self.models, **({"judge": self.judge} if isinstance(self.judge, Endpoint) else {})}

    def meter(self) -> Meter:
        return Meter(self.study.budget, self.paid_for())

    def planned(self) -> Record:
        without = [[task, gap] for task in self.tasks for gap in self.gaps if (task, gap) not in self.prompts]
        arms, trials = list(self.study.arms), self.study.trials
        return {"arms": arms, "tasks": list(self.tasks), "gaps": self.gaps, "trials": trials, "without": without}

    def jobs(self, arm: str, stored: Stored) -> Iterator[Job]:
        """What the arm has yet to answer. A prompt's trials are neighbours, so that a server can reuse its cache."""
        prefix = self.models[arm].system_prefix if arm in self.models else None
        for (task, gap), bare in self.prompts.items():
            prompt = bare.prefixed(prefix)
            for trial in range(1, self.study.trials + 1):
                if (arm, task, gap, trial) not in stored.cells:
                    yield Job(arm, task, gap, trial, derive_seed(self.study.seed, arm, task, gap, trial), prompt)

    def stored(self, store: Store | None) -> Stored:
        """What can be reused. Refuses a study whose prompts or seeds are no longer those of the stored answers."""
        if store is None:
            return Stored()
        with own_records(store.folder):
            return self._reusable(store)

    def _reusable(self, store: Store) -> Stored:
        stored = Stored()
        sessions = list(store.read("sessions"))
        if any("copy_of" in session for session in sessions):
            raise LhcError(
                f"{shown(store.folder)} is a copy saved by lhc.rejudge, and holds no study to resume",
                field="out",
                remedy="Sweep into the original or a new folder; lhc.load reads several together.",
            )
        studies, now = {session["id"]: session.get("study", {}) for session in sessions}, self.study.record()
        tasks = read_tasks(store)
        edited = {id_ for id_, task in self.tasks.items() if _asked(task) != _asked(tasks.get(id_, task))}
        for record in store.read("responses"):
            arm, task, gap, _ = cell = record["arm"], record["task"], record["gap"], record["trial"]
            if record["status"] == "error":
                stored.failed.add(cell)
                continue
            if task in edited:
                raise _changed(store, "suite", f"the setup, probe or category of task {task} was edited")
            prompt, then = self.prompts.get((task, gap)), studies.get(record.get("session"), now)
            differs = prompt is not None and prompt.hash != record["bare_prompt"]
            # A gap that the study no longer asks for stays in the run, so it must be of the same kind as the rest.
            in_doubt = differs or (prompt is None and gap in _SIZED_GAPS and not _SIZED_GAPS.isdisjoint(self.gaps))
            for key in ("seed", "replay", "gap_tokens") if in_doubt else ("seed",):
                if then.get(key) != now.get(key):
                    before, after = (study.get(key, "not set") for study in (then, now))
                    raise _changed(store, key, f"it was {before} and is now {after}")
            if differs:
                raise _changed(store, "gaps", f"the {gap} gap of task {task} has other text")
            stored.cells.add(cell)
            stored.served.setdefault(arm, set()).update(filter(None, [record.get("served_model")]))
        return stored

    def surplus_line(self, stored: Stored) -> str | None:
        """Says so if the study's arms have answers on tasks, gaps or trials that it has since dropped."""
        dropped = stored.cells.difference(planned_cells(self.planned()))
        if surplus := sum(arm in self.study.arms for arm, *_ in dropped):
            return (
                f"The run also holds {surplus:,} responses that the study no longer asks for, and they count in its "
                "means. To leave them out, name a new `out` folder."
            )
        return None


def _asked(task: Task) -> tuple[str, str]:
    return task.prompt_hash, task.category


def _changed(store: Store, key: str, how: str) -> LhcError:
    return LhcError(
        f"has changed since the answers in {shown(store.folder)} were made: {how}",
        field=key,
        remedy="Put it back, or name a new `out` folder. You can add arms, tasks, gaps and trials, or edit rubrics.",
    )
