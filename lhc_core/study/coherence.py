"""A coherence study: a suite, gaps, arms and a judge."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from lhc_core._util.errors import suggest
from lhc_core.study.base import BaseStudy, Name
from lhc_core.study.endpoints import Baseline, Count, Endpoint
from lhc_core.tasks.gaps import GAP_MODES


def _arm(value: Any) -> Endpoint | Baseline:
    if isinstance(value, Endpoint | Baseline):
        return value
    if not isinstance(value, dict):
        raise ValueError("is not a mapping. Write {model: NAME, base_url: URL} or {model: NAME, serve: local}.")
    return Baseline.model_validate(value) if "baseline" in value else Endpoint.model_validate(value)


def _judge(value: Any) -> Any:
    if isinstance(value, dict | Endpoint):
        return Endpoint.model_validate(value)
    if value != "rules":
        raise ValueError(f"{value!r} is not a judge. Write 'rules', or {{model: NAME, base_url: URL}}.")
    return value


def _list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


JudgeSpec = Annotated[Literal["rules"] | Endpoint, BeforeValidator(_judge)]
Texts = Annotated[list[str], BeforeValidator(_list), Field(min_length=1)]


class Study(BaseStudy):
    suite: str | None = None  # the shipped suite, when not given
    checks: str | None = None
    tasks: Texts | None = None
    limit: Count | None = None
    gaps: Texts = list(GAP_MODES)
    gap_tokens: Annotated[Count, Field(le=1_000_000)] = 6000
    replay: Texts | None = None
    arms: Annotated[dict[Name, Annotated[Endpoint | Baseline, BeforeValidator(_arm)]], Field(min_length=1)]
    judge: JudgeSpec = "rules"

    @field_validator("gaps")
    @classmethod
    def _known_gaps(cls, gaps: list[str]) -> list[str]:
        for gap in gaps:
            if gap not in GAP_MODES:
                raise ValueError(f"{gap!r} is not a gap. {suggest(gap, GAP_MODES)}")
            if gaps.count(gap) > 1:
                raise ValueError(f"{gap!r} is listed twice. List each gap once; `trials` sets the repeats.")
        return gaps

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.replay and "gap_tokens" in self.model_fields_set:
            raise ValueError("gap_tokens has no effect with replay, which takes the gaps as they were. Remove it.")
        if "judge" in self.arms:
            raise ValueError("an arm cannot be named 'judge'. Give it another name.")
        return self

    def files(self) -> list[Path]:
        """What the study names beside its models: the suite, the side file of checks, and what it replays."""
        named = [self.path(given) for given in (self.suite, self.checks, *(self.replay or ())) if given]
        return [path for path in named if path.exists()]

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in super().record().items() if not (self.replay and key == "gap_tokens")}
