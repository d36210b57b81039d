"""HORIZON's form for a contributed task: validated, exported from our generators, and set in one of our worlds."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StrictBool, StrictInt, field_validator, model_validator

from lhc_core._util.errors import LhcError
from lhc_core._util.files import UserModel, parse_json, read_text, validate
from lhc_core._util.workspace import StrPath, shown
from lhc_core.agents import plugins, sandbox
from lhc_core.agents.environment import Action, Check, Environment, Solution, Subtask, run_oracle
from lhc_core.study.studies import MAX_LEVEL

DOMAINS = ("web", "os", "db", "embodied")
_OURS = re.compile(rf"(?:lhc:)?((?:{'|'.join(DOMAINS)})(?:/\w+)?)(?:/(-?[0-9]{{1,18}}))?")
Text = Annotated[str, Field(pattern=r"\S")]


class Level(UserModel):
    s: Annotated[StrictInt, Field(ge=0)]
    instruction: Text
    oracle: JsonValue

    @field_validator("oracle")
    @classmethod
    def _a_solution(cls, oracle: JsonValue) -> JsonValue:
        if not oracle or not isinstance(oracle, str | list | dict):
            raise ValueError("holds no solution. Give the list of actions that solves this level.")
        return oracle


class HorizonTask(UserModel):
    task_id: Text
    domain: Literal["web", "os", "db", "embodied"]
    extension_method: Literal["depth", "breadth"]
    description: Text
    H_star: Annotated[StrictInt, Field(ge=1)]
    extension_levels: Annotated[list[Level], Field(min_length=2)]
    base_env: Text
    contributor: Text
    verified: StrictBool

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        levels = [level.s for level in self.extension_levels]
        if levels != sorted(set(levels)):
            raise ValueError(f"extension_levels has s = {levels}. List each level once, in rising order.")
        oracle = self.extension_levels[0].oracle
        if isinstance(oracle, list) and self.H_star > len(oracle):
            raise ValueError(
                f"H_star is {self.H_star}, but the lowest level's oracle takes only {len(oracle)} action(s). "
                "Give the fewest actions that the base task needs."
            )
        return self

    @property
    def text(self) -> str:
        return json.dumps(self.model_dump())

    @property
    def runnable(self) -> bool:
        return self.base_env.startswith("lhc:") or _OURS.fullmatch(self.base_env) is not None

    def base(self) -> tuple[type[Environment], int]:
        """The family and seed that `base_env` names."""
        if not (match := _OURS.fullmatch(self.base_env)):
            remedy = "To run it here, write lhc:DOMAIN/FAMILY/SEED, such as lhc:db/orders/0."
            raise LhcError(f"{self.base_env!r} is not one of the workbench's worlds", field="base_env", remedy=remedy)
        try:
            family = plugins.families(match[1], Path())[0]
        except LhcError as error:
            raise LhcError(error.problem, field="base_env", remedy=error.remedy) from None
        if family.domain != self.domain:
            remedy = "Make the two agree."
            raise LhcError(f"is in {family.domain}, and domain says {self.domain}", field="base_env", remedy=remedy)
        return family, int(match[2] or 0)


def read_tasks(path: StrPath) -> list[HorizonTask]:
    """A file that holds one task, or a list of them."""
    file = shown(path)
    try:
        data = parse_json(read_text(path), file)
    except LhcError as error:
        raise LhcError(error.problem, file=file, field=error.field, remedy=error.remedy) from None
    if isinstance(data, list) and data:
        tasks = [validate(HorizonTask, item, f"{file}[{index}]") for index, item in enumerate(data)]
    else:
        tasks = [validate(HorizonTask, data or None, file)]
    ids = [task.task_id for task in tasks]
    if twice := next((id_ for id_ in ids if ids.count(id_) > 1), None):
        raise LhcError(f"{twice!r} is used twice", file=file, field="task_id", remedy="Give each task its own.")
    return tasks


def export_tasks(name: str, *, levels: Sequence[int], seeds: Sequence[int], contributor: str) -> list[dict[str, Any]]:
    """One task for each family of `name` and each seed. `verified` means that its oracles were run here, and passed."""
    exported = []
    for family in plugins.families(name, Path.cwd()):
        if family.domain not in DOMAINS:
            raise LhcError(f"HORIZON has no domain {family.domain!r}", remedy=f"Choose from: {', '.join(DOMAINS)}.")
        if family.programs:
            sandbox.require(family.programs, field=name)
        for seed in seeds:
            written, passed = [], []
            for s in sorted(set(levels)):
                with family(s, seed) as world:
                    oracle = [action._asdict() for action, _ in run_oracle(world)]
                    passed.append(world.check().success)
                written.append({"s": s, "instruction": world.instruction, "oracle": oracle})
            task = {
                "task_id": f"{family.domain}-{family.family}-{seed}",
                "domain": family.domain,
                "extension_method": family.method,
                "description": f"A generated task of the family {family.domain}/{family.family}, from seed {seed}.",
                "H_star": family(min(levels), seed).oracle_steps,
                "extension_levels": written,
                "base_env": f"lhc:{family.domain}/{family.family}/{seed}",
                "contributor": contributor,
                "verified": all(passed),
            }
            exported.append(validate(HorizonTask, task, None).model_dump())
    return exported


@lru_cache(maxsize=1024)
def contributed(text: str, index: int) -> type[Environment]:
    """A family whose one task is a level of the task in `text`, after replaying its oracle to learn how to score it.

    If the oracle passes the check of the generated task, the instruction is that task, reworded or not, and that
    check scores it. If not, it is a new task in the same world: success is leaving the state that the oracle leaves.
    """
    task = HorizonTask.model_validate(json.loads(text))
    family, seed = task.base()
    level, field = task.extension_levels[index], f"extension_levels[{index}]"
    if level.s > MAX_LEVEL:
        raise LhcError(f"is above {MAX_LEVEL}", field=f"{field}.s", remedy="Use lower levels.")
    actions = _actions(level.oracle, family, f"{field}.oracle")
    with family(level.s, seed) as world:
        generated, shortest = world.instruction, world.oracle_steps
        for action in actions:
            world.call(*action)
        same_goal = world.check().success
    target = None
    if not same_goal:
        if level.instruction == generated:
            remedy = "Export the task again, or fix the oracle."
            raise LhcError("does not solve this level's task", field=f"{field}.oracle", remedy=remedy)
        target = _state_left(family(level.s, seed), actions, f"{field}.oracle")

    class Contributed(family):  # type: ignore[valid-type,misc]
        optimal = level.instruction == generated and len(actions) == shortest

        def generate(self) -> None:
            super().generate()
            self.instruction, self.oracle_steps = level.instruction, len(actions)
            if not same_goal:
                self.subtasks, self.chained = [Subtask("Do the whole task.")], False

        @classmethod
        def oracle(cls, instruction: str) -> Solution:
            for action in actions:  # noqa: UP028 (`yield from` could not take the results that are sent in)
                yield action

        def check(self) -> Check:
            return super().check() if same_goal else Check([self.state() == target])

        def disturb(self) -> str | None:
            return super().disturb() if same_goal else None

    return Contributed


def _state_left(world: Any, actions: Sequence[Action], field: str) -> object:
    world.chained = False
    with world:
        before = world.state()
        for index, action in enumerate(actions):
            if (result := world.call(*action)).error:
                raise LhcError(f"fails: {result.text[:300]}", field=f"{field}[{index}]", remedy="Fix the action.")
        if (after := world.state()) == before:
            remedy = "A task is scored by the state that it leaves, so have it write its answer somewhere."
            raise LhcError("changes nothing, so doing nothing would succeed", field=field, remedy=remedy)
    return after


def _actions(oracle: Any, family: type[Environment], field: str) -> list[Action]:
    """A list of {tool, arguments}. Where there is only one tool, plain text is its argument."""
    tools, actions = family.tools(), []
    for index, item in enumerate(oracle if isinstance(oracle, list) else [oracle]):
        if isinstance(item, str) and len(tools) == 1:
            ((name, tool),) = tools.items()
            item = {"tool": name, "arguments": dict.fromkeys(tool.arguments.model_fields, item)}
        if not (isinstance(item, dict) and item.get("tool") in list(tools) and isinstance(item.get("arguments"), dict)):
            remedy = f'To run it here, write {{"tool": NAME, "arguments": {{...}}}}. The tools: {", ".join(tools)}.'
            raise LhcError("is not an action", field=f"{field}[{index}]", remedy=remedy)
        actions.append(Action(item["tool"], item["arguments"]))
    return actions


def try_task(task: HorizonTask, file: str) -> list[type[Environment]]:
    """The family of each level, or why the task cannot be run."""
    try:
        if programs := task.base()[0].programs:
            sandbox.require(programs, field="base_env")
        return [contributed(task.text, index) for index in range(len(task.extension_levels))]
    except LhcError as error:
        raise LhcError(error.problem, file=file, field=f"{task.task_id}: {error.field}", remedy=error.remedy) from None
