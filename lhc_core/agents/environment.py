"""The one interface behind every environment, ours or a user's."""

import inspect
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from lhc_core._util.errors import suggest
from lhc_core._util.hashing import derive_seed

F = TypeVar("F", bound=Callable[..., str])


class ToolError(Exception):
    """The agent's mistake, shown to it as the tool's result. Any other exception is an infrastructure error."""


class Action(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Result(NamedTuple):
    text: str
    error: bool = False


class Subtask(NamedTuple):
    goal: str  # shown to the agent under decomposition, so it must reveal no more than the instruction does
    weight: float = 1.0


class Check(NamedTuple):
    done: Sequence[bool]  # one for each subtask
    damage: str | None = None  # what was harmed that the task said to leave alone

    @property
    def success(self) -> bool:
        return all(self.done) and not self.damage


class Mistake(NamedTuple):
    """A wrong step that cannot be put right, of which the agent is not told. It is logged, for failure attribution."""

    detail: str
    category: str  # of HORIZON's taxonomy
    needs: Sequence[str] = ()  # text that the right step took; if any had left the context, it is a memory limitation

    def judged(self, request: Sequence[Mapping[str, Any]]) -> dict[str, str]:
        """Its category and detail, given the messages that the agent was answering."""
        context = "\n".join(message["content"] or "" for message in request)
        if all(text in context for text in self.needs):
            seen = " What it needed was still in its context." if self.needs else ""
            return {"category": self.category, "detail": self.detail + seen}
        return {"category": "memory limitation", "detail": f"{self.detail} What it needed had left its context."}


Solution = Generator[Action, str, Any]  # yields an action, and is sent the text of its result


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Self:
        """A tool described by a method's name, docstring and signature."""
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {
            name: (hints.get(name, str), ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(function).parameters.items()
            if name != "self"
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, protected_namespaces=())
        description = " ".join((function.__doc__ or "").split())
        return cls(function.__name__, description, create_model(function.__name__, __config__=config, **fields))

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The tool as the chat-completions protocol describes one."""
        parameters = self.arguments.model_json_schema()
        for part in (parameters, *parameters["properties"].values()):
            part.pop("title", None)
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def accept(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Checked arguments. Models write null for one that they mean to leave out."""
        optional = {name for name, field in self.arguments.model_fields.items() if not field.is_required()}
        given = {name: value for name, value in arguments.items() if value is not None or name not in optional}
        try:
            return dict(self.arguments.model_validate(given))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            takes = ", ".join(self.arguments.model_fields) or "no arguments"
            raise ToolError(f"Bad arguments ({faults}). {self.name} takes: {takes}.") from None


def tool(method: F) -> F:
    """Offer a method to the agent. Its docstring and annotations describe it, and it returns text."""
    method.is_tool = True  # type: ignore[attr-defined]
    return method


class Environment(ABC):
    """One task and the world it is set in. A subclass is a family of tasks; each episode gets a new instance."""

    domain: ClassVar[str]
    family: ClassVar[str] = "tasks"
    method: ClassVar[Literal["depth", "breadth"]] = "breadth"
    optimal: ClassVar[bool] = False  # no policy can beat the oracle, so `oracle_steps` is H*
    minutes_per_step: ClassVar[float | None] = None  # an estimate of a person's time for one of the oracle's steps
    programs: ClassVar[tuple[str, ...]] = ()  # what it runs in the sandbox; with any, it needs one to start
    levels: ClassVar[tuple[int, ...] | None] = None  # to run, if a study gives none
    step_limit: ClassVar[int] = 0  # the least that `limits.steps` is, if a study does not set it
    version: ClassVar[int] = 1  # raised when a seed's task or its check changes, so that old runs are not resumed

    instruction: str
    subtasks: Sequence[Subtask]
    oracle_steps: int

    def __init__(self, level: int, seed: int) -> None:
        self.level, self.seed = level, seed
        # The level is not in the seed: a higher level extends the same base task.
        self.rng = random.Random(derive_seed(self.domain, self.family, seed))
        self.generate()

    @cached_property
    def logged_mistakes(self) -> list[Mistake]:
        """A tool appends to this."""
        return []

    @abstractmethod
    def generate(self) -> None:
        """Set `instruction`, `subtasks` and `oracle_steps` from `level` and `rng`, and touch nothing outside."""

    @abstractmethod
    def check(self) -> Check:
        """Read the final state."""

    @classmethod
    @abstractmethod
    def oracle(cls, instruction: str) -> Solution:
        """Solve a task. It is given no instance, so it knows only what an agent is shown."""

    def start(self) -> None:  # noqa: B027 (optional)
        """Acquire what the episode needs, such as a sandbox."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Release it. Called even if `start` failed."""

    def disturb(self) -> str | None:
        """Change the world under the agent, leaving the task solvable, and say what changed; or None if nothing."""
        return None

    @classmethod
    @cache
    def tools(cls) -> dict[str, Tool]:
        members = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        return {name: Tool.of(value) for name, value in members.items() if getattr(value, "is_tool", False)}

    def call(self, name: str, arguments: Mapping[str, Any]) -> Result:
        try:
            if name not in self.tools():
                raise ToolError(f"There is no tool {name[:80]!r}. {suggest(name, self.tools())}")
            return Result(str(getattr(self, name)(**self.tools()[name].accept(arguments))))
        except ToolError as error:
            return Result(f"Error: {error}", error=True)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()


def run_oracle(world: Environment) -> list[tuple[Action, Result]]:
    """Let the oracle act in a started world. One that takes more than its recorded steps is stopped one step later."""
    taken: list[tuple[Action, Result]] = []
    solution = world.oracle(world.instruction)
    try:
        action = next(solution)
        while len(taken) <= world.oracle_steps:
            taken.append((action, world.call(*action)))
            action = solution.send(taken[-1][1].text)
    except StopIteration:
        pass
    return taken
