"""An agent study as jobs: every arm on every task and trial."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed, digest
from lhc_core._util.plugins import Plugin, describe
from lhc_core._util.workspace import StrPath, shown
from lhc_core.agents import plugins, protocols, sandbox, scaffolds, task_json
from lhc_core.agents.environment import Environment, run_oracle
from lhc_core.agents.episode import size
from lhc_core.runner.preflight import differences
from lhc_core.runner.progress import bar
from lhc_core.runner.spending import usage
from lhc_core.runner.workload import Stored, Workload
from lhc_core.store.episodes import KIND
from lhc_core.store.jsonl import Record, Store
from lhc_core.store.run import Identity
from lhc_core.study.studies import MAX_TASKS, AgentArm, AgentStudy, Disturbances, Entry, Limits
from lhc_core.tasks.gaps import CHARS_PER_TOKEN
from lhc_core.tasks.schema import Message

ASSUMED_THOUGHT = 100  # tokens of text before each tool call, for the estimate
_FRAME = 80  # characters of JSON around a call or its result
Turn = tuple[int, int]  # the characters in a call, and in its result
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


def first_request(world: Environment, arm: AgentArm) -> tuple[list[Message], list[dict[str, Any]] | None]:
    """The messages and tools that an episode opens with."""
    messages = scaffolds.opening(world.instruction)
    return protocols.request(messages, world.tools().values(), arm.protocol, arm.system_prefix)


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
        raise LhcError(f"raised {describe(error)}", field=place, remedy="Fix it, and try again.") from error


class AgentWorkload(Workload[Job]):
    kind, noun = KIND, "episode"
    may_change = "Arms, environments, levels, tasks and trials can be added."
    method = (
        "Calls, tokens and cost are those of an agent that takes the oracle's steps and no others; the last two "
        "columns are for one that runs every episode to its limits. Each call sends the whole conversation again, up "
        f"to context_window, at {CHARS_PER_TOKEN} characters a token. A reply is counted as the oracle's call and "
        f"{ASSUMED_THOUGHT} tokens of text, and a result as the oracle's: a model that reasons at length, or reads "
        "more, can cost more than either figure. Retries and prompt caching are not counted. A cost needs `price`."
    )
    study: AgentStudy

    def __init__(self, study: AgentStudy) -> None:
        super().__init__(study)
        self.base = study.path("")
        self.arms = {name: study.located(arm) for name, arm in study.arms.items()}
        self.tasks: dict[str, Planned] = {}
        for index, entry in enumerate(study.environments):
            with _at(f"environments[{index}]"):
                for planned in self._from_json(entry) if entry.name.endswith(".json") else self._generated(entry):
                    if self.tasks.setdefault(planned.facts["task"], planned) is not planned:
                        raise LhcError(f"repeats the task {planned.facts['task']}", remedy="List each only once.")
        self.per_trial = len(self.tasks)
        self.agents = {name: self._agent(name, arm) for name, arm in study.arms.items()}
        if (steps := max(task.sample.step_limit for task in self.tasks.values())) > study.limits.steps:
            limits = Limits.model_validate({"steps": steps, **study.limits.model_dump(exclude_unset=True)})
            self.study = study.model_copy(update={"limits": limits})
        self._check_step_limit()

    def _generated(self, entry: Entry) -> Iterator[Planned]:
        families = plugins.families(entry.name, self.base)
        source = Plugin(entry.name, self.base).source_hash() if ":" in entry.name else None
        for number in range(entry.tasks_per_level or self.study.tasks_per_level):
            index, seed = number % len(families), self.study.seed * MAX_TASKS + number // len(families)
            usual = None if "levels" in self.study.model_fields_set else families[index].levels
            for level in entry.levels or usual or self.study.levels:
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
            source = Plugin(arm.agent, self.base).source_hash()
        return {"scaffold": arm.agent, "scaffold_version": source, **settings}

    def _check_step_limit(self) -> None:
        """A limit that the oracle could not meet would draw a break in the curve that is no fault of the agent."""
        parts = any(arm.scaffold == "decompose" for arm in self.arms.values())  # each part ends with a step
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
                        if first:
                            _require_sandbox(family)
                        _try_oracle(task.recipe.build())
                progress.update()

    def identity(self, arm: str, model: Identity) -> Identity:
        return {**model, **self.agents[arm]}

    def first_prompts(self, jobs: Sequence[Job]) -> dict[str, list[Message]]:
        return {job.task: first_request(self.tasks[job.task].sample, job.spec)[0] for job in jobs}

    def planned(self) -> Record:
        return {"arms": list(self.models), "tasks": list(self.tasks), "trials": self.study.trials}

    def jobs(self, arm: str, stored: Stored) -> Iterator[Job]:
        """Trial by trial and seed by seed, so that a run that is cut short still covers every domain and level."""
        study, tasks = self.study, sorted(self.tasks.items(), key=lambda item: item[1].recipe.seed)
        for trial in range(1, study.trials + 1):
            for id_, task in tasks:
                if (arm, id_, trial) not in stored.cells:
                    seeds = derive_seed(study.seed, arm, id_, trial), derive_seed(study.seed, id_, trial)
                    yield Job(arm, id_, trial, task.recipe, self.arms[arm], study.limits, study.disturbances, *seeds)

    def reusable(self, store: Store) -> Stored:
        stored, sessions = Stored(), set()
        for record in store.read(KIND):
            if record["status"] != "ok":
                continue
            if (task := self.tasks.get(record["task"])) and task.hash != record["task_hash"]:
                raise self.changed(
                    store, "environments", f"the task {record['task']}, or the code that makes it, differs"
                )
            stored.cells.add((record["arm"], record["task"], record["trial"]))
            served = record["served_model"].split(" | ") if "served_model" in record else []
            stored.served.setdefault(record["arm"], set()).update(served)
            sessions.add(record["session"])
        now = _shared(self.study.record())
        for session in store.read("sessions"):
            if session["id"] in sessions:
                for key, before, after in differences(_shared(session["study"]), now):
                    raise self.changed(store, key, f"it was {before} and is now {after}")
        return stored

    def estimate(self, store: Store | None) -> list[Record]:
        stored, rows = self.stored(store), []
        jobs = {arm: list(self.jobs(arm, stored)) for arm in self.arms}
        turns = self._oracle_turns({job.task for left in jobs.values() for job in left})
        for arm, spec in self.arms.items():
            perfect, at_limit = Counter[str](), Counter[str]()
            for id_, trials in Counter(job.task for job in jobs[arm]).items():
                world, limits = self.tasks[id_].sample, self.study.limits
                opening = size(first_request(world, spec))
                needed = world.oracle_steps + (len(world.subtasks) if spec.scaffold == "decompose" else 1)
                for total, steps in ((perfect, needed), (at_limit, limits.steps)):
                    spent = _episode_usage(spec, limits, opening, islice(cycle(turns[id_]), min(steps, limits.steps)))
                    total.update({name: n * trials for name, n in spent.items()})
            least, most = (usage(spec, n["calls"], n["sent"], n["received"]) for n in (perfect, at_limit))
            rows.append({"name": arm, **least, "calls_at_limit": most["calls"], "cost_at_limit": most["cost"]})
        return rows

    def _oracle_turns(self, ids: Iterable[str]) -> dict[str, list[Turn]]:
        """By task. One oracle is run for each family and level, and stands for the others."""
        alike: dict[tuple[type[Environment], int], list[str]] = {}
        for id_ in sorted(ids):
            alike.setdefault((type(self.tasks[id_].sample), self.tasks[id_].recipe.level), []).append(id_)
        turns: dict[str, list[Turn]] = {}
        longest = self.study.limits.result_chars
        for family in dict.fromkeys(family for family, _ in alike):
            _require_sandbox(family)
        with bar("oracles", len(alike), unit="task", shown=sys.stderr.isatty()) as progress:
            for group in alike.values():
                with _at(f"environments: {group[0]}"), self.tasks[group[0]].recipe.build() as world:
                    steps = run_oracle(world)
                sizes = [(size(a._asdict()) + _FRAME, min(size(r.text), longest) + _FRAME) for a, r in steps]
                turns |= dict.fromkeys(group, sizes)
                progress.update()
        return turns

    def check(self) -> tuple[str, list[str]]:
        study, warnings = self.study, self.check_models()
        self.try_environments(every_task=True)
        steps = [task.sample.oracle_steps for task in self.tasks.values()]
        if study.limits.steps < 1.5 * max(steps):
            warnings.append(
                f"{study.label}: limits.steps: {study.limits.steps} leaves little room for a task whose oracle takes "
                f"{max(steps)}. Raise it, or the limit may make a break of its own."
            )
        runs = len(study.arms) * study.trials
        return (
            f"an agent study of {len(study.arms)} arms x {len(steps)} tasks x {study.trials} trials, whose oracles "
            f"pass (about {runs * (sum(steps) + len(steps)):,} requests for a perfect agent, and at most "
            f"{runs * len(steps) * study.limits.steps:,} steps)"
        ), warnings


def _require_sandbox(family: type[Environment]) -> None:
    if family.programs:
        sandbox.require(family.programs, field=f"environments: {family.domain}")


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
        raise LhcError(fault, remedy="Fix the environment: its scores would mean nothing.")


def _shared(study: Mapping[str, Any]) -> Record:
    flat: Record = {}
    for key in _SHARED:
        flat |= {f"{key}.{k}": v for k, v in study[key].items()} if isinstance(study[key], dict) else {key: study[key]}
    return flat


def _episode_usage(arm: AgentArm, limits: Limits, opening: int, turns: Iterable[Turn]) -> Counter[str]:
    """What these turns spend, after an opening request of this many characters."""
    spent: Counter[str] = Counter()
    context = opening // CHARS_PER_TOKEN
    for call, result in turns:
        if spent["sent"] + spent["received"] >= (limits.tokens or sys.maxsize):
            break
        reply = min(call // CHARS_PER_TOKEN + ASSUMED_THOUGHT, arm.max_tokens or sys.maxsize)
        spent.update(calls=1, sent=min(context, arm.context_window or context), received=reply)
        context += reply + result // CHARS_PER_TOKEN
    return spent


def check_study(study: StrPath | Mapping[str, Any]) -> tuple[str, list[str]]:
    """Check an agent study without calling a model; every task's oracle is run. Returns a summary, and warnings."""
    with (plan := AgentStudy.read(study)).errors():
        return AgentWorkload(plan).check()
