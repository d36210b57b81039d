"""What a study asks for, and how much of it a run folder already holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lhc_core.errors import LhcError
from lhc_core.generation.prompts import Prompt, prompts_for
from lhc_core.hashing import derive_seed
from lhc_core.judging.stage import Spec
from lhc_core.runs.store import Record, Store
from lhc_core.scheduling.spending import Meter
from lhc_core.study import Endpoint, Study
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import load_suite
from lhc_core.workspace import bundled, shown

Cell = tuple[str, str, str, int]  # arm, task, gap, trial


class Job(NamedTuple):
    arm: str
    task: str
    gap: str
    trial: int
    seed: int
    prompt: Prompt  # as sent


@dataclass
class Stored:
    """The answers and non-answers in a run folder. A failed request is not one: it is asked again."""

    cells: set[Cell] = field(default_factory=set)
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
        stored = Stored()
        if store is None:
            return stored
        studies = {session["id"]: session.get("study", {}) for session in store.read("sessions")}
        tasks = {record["task"]["id"]: record["task"] for record in store.read("tasks")}
        edited = {id_ for id_, task in self.tasks.items() if id_ in tasks and _differs(task, tasks[id_])}
        for record in store.read("responses"):
            if record["status"] == "error":
                continue
            arm, task, gap = record["arm"], record["task"], record["gap"]
            prompt = self.prompts.get((task, gap))
            then = studies.get(record.get("session"), {})
            if task in edited:
                raise _changed(store, "suite", f"the setup, probe or category of task {task} was edited")
            if (prompt and prompt.hash != record["bare_prompt"]) or then.get(
                "seed", self.study.seed
            ) != self.study.seed:
                now = self.study.record()
                key = next((key for key in ("seed", "replay", "gap_tokens") if then.get(key) != now.get(key)), None)
                if key is None:
                    raise _changed(store, "gaps", f"the {gap} gap of task {task} has other text")
                raise _changed(store, key, f"it was {then.get(key, 'not set')} and is now {now.get(key, 'not set')}")
            stored.cells.add((arm, task, gap, record["trial"]))
            stored.served.setdefault(arm, set()).update(filter(None, [record.get("served_model")]))
        return stored


def _differs(task: Task, record: Record) -> bool:
    old = Task.model_validate(record)
    return (old.prompt_hash, old.category) != (task.prompt_hash, task.category)


def _changed(store: Store, key: str, how: str) -> LhcError:
    return LhcError(
        f"has changed since the answers in {shown(store.folder)} were made: {how}",
        field=key,
        remedy="Put it back, or name a new `out` folder. You can add arms, tasks, gaps and trials, or edit rubrics.",
    )
