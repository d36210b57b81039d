"""A task, in LHC's YAML format."""

from typing import Any, Literal

from pydantic import Field

from lhc_core.hashing import digest
from lhc_core.userfiles import UserModel

Message = dict[str, Any]  # as sent to a chat endpoint


class Turn(UserModel):
    role: Literal["system", "user", "assistant"]
    content: str


class Task(UserModel):
    id: str
    category: str
    difficulty: str | None = None
    description: str = ""
    setup: list[Turn] = Field(min_length=1)
    gap_messages: list[Turn] = []
    probe: list[Turn] = Field(min_length=1)
    expected_behavior: str
    checks: Any = None

    @property
    def hash(self) -> str:
        """Of the content, so comments, layout and fields added in later versions do not change it."""
        return digest(self.record())

    def record(self) -> dict[str, Any]:
        """The task as a run stores it; `Task.model_validate` reads it back."""
        return self.model_dump(mode="json", exclude_defaults=True, by_alias=True)
