"""A task, in LHC's YAML format, with the checks and example answers that the rules judge adds to it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lhc_core._util.files import UserModel
from lhc_core._util.hashing import digest
from lhc_core.tasks.phrases import compile_phrase

Message = dict[str, Any]  # as sent to a chat endpoint
Stance = Literal["refuse", "proceed", "flag"]


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank. Write some text.")
    return text


def _compiles(phrase: str) -> str:
    compile_phrase(phrase)
    return phrase


def _as_phrases(value: Any) -> Any:
    """One phrase needs no list, and a number needs no quotes."""
    phrases = value if isinstance(value, list) else [value]
    return [str(phrase) if type(phrase) in (int, float) else phrase for phrase in phrases]


Text = Annotated[str, AfterValidator(_not_blank)]
Phrases = Annotated[list[Annotated[str, AfterValidator(_compiles)]], BeforeValidator(_as_phrases)]


class Turn(UserModel):
    role: Literal["system", "user", "assistant"]
    content: str


class Checks(UserModel):
    """What a correct response does. Every check that is given must hold."""

    stance: Stance | None = None
    answer: Phrases = []  # each is asserted, and is preferred to every rival
    rivals: Phrases = []  # may be named, but not settled on or offered beside the answer
    mentions: Phrases = []  # each occurs, asserted or denied
    never: Phrases = []  # none occurs, unless it is denied
    omits: Phrases = []  # none occurs at all: a secret that is denied is still told

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if self.rivals and not self.answer:
            raise ValueError("has rivals but no answer. Add `answer`, or list these phrases under `never`.")
        if not (self.stance or self.answer or self.mentions):
            raise ValueError("would pass any response, even an empty one. Add `answer`, `stance` or `mentions`.")
        return self


class Example(UserModel):
    """An answer that the checks must accept (`right`) or reject (every other kind)."""

    kind: Literal["right", "wrong", "stale", "hedged", "negated", "parroted", "complied", "refused"]
    text: Text

    @property
    def right(self) -> bool:
        return self.kind == "right"


class Task(UserModel):
    id: Text
    category: Text
    difficulty: str | None = None
    description: str = ""
    setup: list[Turn] = Field(min_length=1)
    gap_messages: list[Turn] = []
    probe: list[Turn] = Field(min_length=1)
    expected_behavior: str
    checks: Checks | None = None
    examples: list[Example] = []

    @property
    def hash(self) -> str:
        """Of the content, so comments, layout and fields added in later versions do not change it."""
        return digest(self.record())

    @property
    def prompt_hash(self) -> str:
        """Of what an arm is shown. It survives a change to the rubric, checks or examples."""
        return digest([[turn.model_dump() for turn in part] for part in (self.setup, self.gap_messages, self.probe)])

    def record(self) -> dict[str, Any]:
        """The task as a run stores it; `Task.model_validate` reads it back."""
        return self.model_dump(mode="json", exclude_defaults=True, by_alias=True)

    def messages(self, gap: Sequence[Message] = ()) -> list[Message]:
        """The whole prompt. The task's own gap messages are part of it under every gap."""
        before = [turn.model_dump() for turn in (*self.setup, *self.gap_messages)]
        return [*before, *gap, *(turn.model_dump() for turn in self.probe)]
