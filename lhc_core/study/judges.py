"""How a study names its judge: the rules, a model, a model with the user's prompt, or the user's function."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, field_serializer, model_validator

from lhc_core._util.files import UserModel
from lhc_core.study.endpoints import Endpoint

HOW_TO_NAME = (
    "Give 'rules', {'function': 'scorers:exact'}, or a model such as "
    "{'model': NAME, 'base_url': URL, 'api_key_env': VARIABLE}."
)


def _rising(scale: list[float]) -> list[float]:
    if scale[0] >= scale[1]:
        raise ValueError("does not rise. Give the worst score and then the best, such as [1, 5].")
    return scale


class Scaled(UserModel):
    scale: Annotated[list[FiniteFloat], Field(min_length=2, max_length=2), AfterValidator(_rising)] | None = None
    threshold: FiniteFloat | None = None  # the least score that counts as correct

    @model_validator(mode="after")
    def _threshold_is_on_the_scale(self) -> Self:
        if self.scale and self.threshold is not None and not self.scale[0] < self.threshold <= self.scale[1]:
            raise ValueError("threshold passes every score or none. Give the least score that counts as correct.")
        return self


class Function(Scaled):
    function: str | Callable[..., Any]  # module:name, or in Python the function itself

    @field_serializer("function")
    def name(self, function: str | Callable[..., Any]) -> str:
        if isinstance(function, str):
            return function
        return f"{function.__module__}:{getattr(function, '__name__', type(function).__name__)}"


class Prompted(Scaled, Endpoint):
    prompt: str = Field(pattern=r"\S")

    @model_validator(mode="after")
    def _threshold_needs_a_scale(self) -> Self:
        if self.threshold is not None and not self.scale:
            raise ValueError("threshold has no effect without a scale. Add one, such as 'scale: [1, 5]'.")
        return self


def _judge(value: Any) -> Any:
    if isinstance(value, Function | Endpoint):
        return value
    if callable(value):
        return Function(function=value)
    if isinstance(value, dict):
        own = Prompted if value.keys() & {"prompt", *Scaled.model_fields} else Endpoint
        return (Function if "function" in value else own).model_validate(value)
    if value != "rules":
        raise ValueError(f"{value!r} is not a judge. {HOW_TO_NAME}")
    return value


JudgeSpec = Annotated[Literal["rules"] | Function | Prompted | Endpoint, BeforeValidator(_judge)]
