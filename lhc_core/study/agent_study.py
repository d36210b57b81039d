"""An agent study: environments at several levels, and arms that are a model in a scaffold."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, model_validator

from lhc_core._util.files import UserModel
from lhc_core.study.base import BaseStudy, Name
from lhc_core.study.endpoints import Amount, Count, Endpoint

MAX_LEVEL = 200
MAX_TASKS = 10_000


def _distinct(levels: list[int]) -> list[int]:
    if len(set(levels)) < len(levels):
        raise ValueError("lists a level twice. List each once; `trials` sets the repeats.")
    return sorted(levels)


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, range) else [value] if isinstance(value, str | dict) else value


Levels = Annotated[
    list[Annotated[StrictInt, Field(ge=0, le=MAX_LEVEL)]],
    BeforeValidator(_listed),
    Field(min_length=1),
    AfterValidator(_distinct),
]
Tasks = Annotated[Count, Field(le=MAX_TASKS)]
Times = Annotated[StrictInt, Field(ge=0)]
Chance = Annotated[Amount, Field(le=1)]


class Entry(UserModel):
    """One item of `environments`: a domain, domain/family, module:name, or a file of HORIZON task JSON."""

    name: str = Field(min_length=1)
    levels: Levels | None = None
    tasks_per_level: Tasks | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_enough(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Limits(UserModel):
    """For each episode."""

    steps: Count = 70
    tokens: Count | None = None
    seconds: Annotated[Amount, Field(gt=0)] | None = None
    result_chars: Annotated[Count, Field(ge=1000)] = 4000
    nudges: Times = 3
    restarts: Times = 2


class Disturbances(UserModel):
    """The chance that an episode meets one of each kind."""

    tool_failure: Chance = 0
    state_change: Chance = 0


class AgentArm(Endpoint):
    temperature: Amount | None = 0.7
    protocol: Literal["native", "text"] = "native"
    scaffold: Literal["react", "notes", "decompose", "restart"] = "react"
    agent: str | None = None
    theta: Amount | None = None

    @model_validator(mode="after")
    def _one_scaffold(self) -> Self:
        if self.agent and "scaffold" in self.model_fields_set:
            raise ValueError("has both scaffold and agent. Keep one: your own agent takes the scaffold's place.")
        if self.theta is not None and self.scaffold != "restart":
            raise ValueError("theta has an effect only with 'scaffold: restart'. Remove it.")
        return self


class AgentStudy(BaseStudy):
    environments: Annotated[list[Entry], BeforeValidator(_listed), Field(min_length=1)]
    levels: Levels = [0, 1, 2, 3, 4]
    tasks_per_level: Tasks = 12
    limits: Limits = Limits()
    disturbances: Disturbances = Disturbances()
    arms: Annotated[dict[Name, AgentArm], Field(min_length=1)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "judge" in self.arms:
            raise ValueError("an arm cannot be named 'judge'. Give it another name.")
        return self
