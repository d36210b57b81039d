"""What an agent study asks for, and how much of it a run folder already holds."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed, digest
from lhc_core._util.workspace import StrPath, shown
from lhc_core.agents import plugins, sandbox, scaffolds, task_json
from lhc_core.agents.environment import Environment, run_oracle
from lhc_core.runner.identity import differences
from lhc_core.runner.progress import bar
from lhc_core.runner.spending import Meter
from lhc_core.store.episodes import KIND
from lhc_core.store.jsonl import Record, Store
from lhc_core.store.run import Identity
from lhc_core.study.agent_study import MAX_TASKS, AgentArm, AgentStudy, Disturbances, Entry, Limits

_SHARED = ("seed", "limits", "disturbances")  # by every episode in a folder


@dataclass(frozen=True)
class Recipe:
    """How to make a task's world, on any machine."""

    source: str | task_json.HorizonTask
    base: Path
    index: int  # among an environment's families, or a contributed task's levels
    level: int
    seed: int

    def build(self) -> Environment:
        if isinstance(self.source, str):
            return plugins.families(self.source, self.base)[self.index](self.level, self.seed)
        return task_json.contributed(self.source.text, self.index)(self.level, self.seed)


class Planned(NamedTuple):
    recipe: Recipe
    sample: Environment  # never started
    facts: Record  # the fields that every episode of the task has
    hash: str


class Job(NamedTuple):
    arm: str
    task: str
    trial: int
    recipe: Recipe
    spec: AgentArm
    limits: Limits
    disturbances: Disturbances
    seed: int  # of the sampling
    world_seed: int  # of the disturbances: the same for every arm


@dataclass
class Stored:
    """The episodes that have an outcome. One that died of an infrastructure error is run again."""

    cells: set[tuple[str, str, int]] = field(default_factory=set)
    served: dict[str, set[str]] = field(default_factory=dict)  # by arm, the models that its server said it was


@contextmanager
def _at(place: str) -> Iterator[None]:
    """A fault in what the study names, the user's own code included, is reported at its place in the study."""
    try:
        yield
    except LhcError as error:
        if error.file or error.field:
            raise
        raise LhcError(error.problem, field=place, remedy=error.remedy) from None
    except Exception as error:
        raise LhcError(f"raised {plugins.describe(error)}", field=place, remedy="Mend it, and try again.") from error


class Workload:
    def __init__(self, study: AgentStudy) -> None:
        self.study, self.base = study, study.path("")
        self.models = {name: study.located(arm) for name, arm in study.arms.items()}
        self.tasks: dict[str, Planned] = {}
        for index, entry in enumerate(study.environments):
            with _at(f"environments[{index}]"):
                for planned in self._from_json(entry) if entry.name.endswith(".json") else self._generated(entry):
                    if self.tasks.setdefault(planned.facts["task"], planned) is not planned:
                        raise LhcError(f"repeats the task {planned.facts['task']}", remedy="List each only once.")
        self.agents = {name: self._agent(name, arm) for name, arm in study.arms.items()}
        self._check_step_limit()

    def _generated(self, entry: Entry) -> Iterator[Planned]:
        families = plugins.families(entry.name, self.base)
        source = plugins.Plugin(entry.name, self.base).source_hash() if ":" in entry.name else None
        for number in range(entry.tasks_per_level or self.study.tasks_per_level):
            index, seed = number % len(families), self.study.seed * MAX_TASKS + number // len(families)
            for level in entry.levels or self.study.levels:
                recipe = Recipe(entry.name, self.base, index, level, seed)
                yield _plan(recipe, families[index](level, seed), f"{families[index].family}/{seed}", source)

    def _from_json(self, entry: Entry) -> Iterator[Planned]:
        if entry.levels or entry.tasks_per_level:
            raise LhcError("a file of tasks sets its own levels and tasks", remedy="Give only its name.")
        path = self.study.path(entry.name)
        for task in task_json.read_tasks(path):
            for index, family in enumerate(task_json.try_task(task, shown(path))):
                level = task.extension_levels[index]
                recipe = Recipe(task, self.base, index, level.s, task.base()[1])
                yield _plan(recipe, family(level.s, recipe.seed), task.task_id, digest([task.base_env, level.oracle]))

    def _agent(self, name: str, arm: AgentArm) -> Identity:
        """What an agent's identity holds beyond its model's."""
        settings = arm.model_dump(include={"protocol", "theta", "context_window"}, exclude_none=True)
        if not arm.agent:
            return {"scaffold": arm.scaffold, "scaffold_version": scaffolds.VERSION, **settings}
        with _at(f"arms.{name}.agent"):
            plugins.own_agent(arm.agent, self.base)
            source = plugins.Plugin(arm.agent, self.base).source_hash()
        return {"scaffold": arm.agent, "scaffold_version": source, **settings}

    def _check_step_limit(self) -> None:
        """A limit that the oracle could not meet would draw a break in the curve that is no fault of the agent."""
        parts = any(arm.scaffold == "decompose" for arm in self.models.values())  # each part ends with a step
        needs = {
            id_: task.sample.oracle_steps + parts * (len(task.sample.subtasks) - 1) for id_, task in self.tasks.items()
        }
        if needs[longest := max(needs, key=needs.__getitem__)] > self.study.limits.steps:
            raise LhcError(
                f"is {self.study.limits.steps}, but even the oracle needs {needs[longest]} steps for {longest}",
                field="limits.steps",
                remedy="Raise it well above that, or run lower levels.",
            )

    def try_environments(self, *, every_task: bool = False) -> None:
        """The sandbox starts, and the oracle passes where doing nothing fails: for each family's first task, or all."""
        tried = set()
        with bar("oracles", len(self.tasks), unit="task", shown=every_task) as progress:
            for id_, task in self.tasks.items():
                family = type(task.sample)
                first = family not in tried
                if isinstance(task.recipe.source, str) and (first or every_task):
                    tried.add(family)
                    with _at(f"environments: {id_}"):
                        if first and family.programs:
                            sandbox.require(family.programs, field=f"environments: {family.domain}")
                        _try_oracle(task.recipe.build())
                progress.update()

    def planned(self) -> Record:
        return {"arms": list(self.models), "tasks": list(self.tasks), "trials": self.study.trials}

    def jobs(self, arm: str, stored: Stored) -> Iterator[Job]:
        """Trial by trial and seed by seed, so that a run that is cut short still covers every domain and level."""
        study, tasks = self.study, sorted(self.tasks.items(), key=lambda item: item[1].recipe.seed)
        for trial in range(1, study.trials + 1):
            for id_, task in tasks:
                if (arm, id_, trial) not in stored.cells:
                    seeds = derive_seed(study.seed, arm, id_, trial), derive_seed(study.seed, id_, trial)
                    yield Job(arm, id_, trial, task.recipe, self.models[arm], study.limits, study.disturbances, *seeds)

    def stored(self, store: Store) -> Stored:
        """What can be reused. Refuses a study whose limits or tasks are no longer those of the stored episodes."""
        stored, sessions = Stored(), set()
        for record in store.read(KIND):
            if record["status"] != "ok":
                continue
            if (task := self.tasks.get(record["task"])) and task.hash != record["task_hash"]:
                raise _changed(store, "environments", f"the task {record['task']}, or the code that makes it, differs")
            stored.cells.add((record["arm"], record["task"], record["trial"]))
            served = record["served_model"].split(" | ") if "served_model" in record else []
            stored.served.setdefault(record["arm"], set()).update(served)
            sessions.add(record["session"])
        now = _shared(self.study.record())
        for session in store.read("sessions"):
            if session["id"] in sessions:
                for key, before, after in differences(_shared(session["study"]), now):
                    raise _changed(store, key, f"it was {before} and is now {after}")
        return stored


def _plan(recipe: Recipe, world: Environment, name: str, source: str | None) -> Planned:
    steps, subtasks = getattr(world, "oracle_steps", None), getattr(world, "subtasks", None)
    if not (isinstance(getattr(world, "instruction", None), str) and isinstance(steps, int) and steps > 0 and subtasks):
        remedy = "Have generate() set instruction (text), subtasks (a list of Subtask) and oracle_steps (1 or more)."
        raise LhcError(f"{type(world).__name__} made no complete task", remedy=remedy)
    if not all(0 < subtask.weight < float("inf") for subtask in subtasks):
        raise LhcError(f"{type(world).__name__} has a subtask without weight", remedy="Give each a weight above 0.")
    facts = {
        "task": f"{world.domain}/{name}/s{recipe.level}",
        "base_task": f"{world.domain}/{name}",
        "domain": world.domain,
        "family": world.family,
        "level": recipe.level,
        "task_seed": recipe.seed,
        "oracle_steps": steps,
        **({"h_star": steps} if world.optimal else {}),
        **({"minutes": steps * world.minutes_per_step} if world.minutes_per_step else {}),
    }
    tools = [[tool.name, tool.description, *tool.arguments.model_fields] for tool in world.tools().values()]
    return Planned(
        recipe, world, facts, digest([world.instruction, subtasks, tools, steps, world.version, source])[:16]
    )


def _try_oracle(world: Environment) -> None:
    with world:
        before, steps, after = world.check(), len(run_oracle(world)), world.check()
    faults = {
        "check() does not give one verdict for each subtask": len(after.done) != len(world.subtasks),
        "doing nothing succeeds": before.success,
        f"its oracle takes {steps} steps, and oracle_steps is {world.oracle_steps}": steps != world.oracle_steps,
        f"its oracle fails the check ({after})": not after.success,
    }
    for fault in filter(faults.get, faults):
        raise LhcError(fault, remedy="Mend the environment: its scores would mean nothing.")


def _shared(study: Mapping[str, Any]) -> Record:
    flat: Record = {}
    for key in _SHARED:
        flat |= {f"{key}.{k}": v for k, v in study[key].items()} if isinstance(study[key], dict) else {key: study[key]}
    return flat


def _changed(store: Store, key: str, how: str) -> LhcError:
    return LhcError(
        f"has changed since the episodes in {shown(store.folder)} were run: {how}",
        field=key,
        remedy="Put it back, or name a new `out` folder. Arms, environments, levels, tasks and trials can be added.",
    )


def check_study(study: StrPath | Mapping[str, Any]) -> tuple[str, list[str]]:
    """Check an agent study without calling a model; every task's oracle is run. Returns a summary, and warnings."""
    plan = AgentStudy.read(study)
    try:
        work = Workload(plan)
        Meter(plan.budget, work.models)
        work.try_environments(every_task=True)
    except LhcError as error:
        raise plan.error(error) from error.__cause__
    steps = [task.sample.oracle_steps for task in work.tasks.values()]
    runs, warnings = len(plan.arms) * plan.trials, []
    if plan.limits.steps < 1.5 * max(steps):
        warnings.append(
            f"{plan.label}: limits.steps: {plan.limits.steps} leaves little room for a task whose oracle takes "
            f"{max(steps)}. Raise it, or the limit may make a break of its own."
        )
    for name, arm in plan.arms.items():
        if arm.api_key_env and not os.environ.get(arm.api_key_env) and not plan.scheduler:
            warnings.append(f"{plan.label}: arms.{name}.api_key_env: {arm.api_key_env} is not set. Export it.")
    return (
        f"an agent study of {len(plan.arms)} arms x {len(steps)} tasks x {plan.trials} trials, whose oracles pass "
        f"(about {runs * (sum(steps) + len(steps)):,} requests for a perfect agent, and at most "
        f"{runs * len(steps) * plan.limits.steps:,} steps)"
    ), warnings
