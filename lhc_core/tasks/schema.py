"""A task, in LHC's YAML format, with the checks and example answers that the rules judge adds to it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lhc_core._util.errors import LhcError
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


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Value = Annotated[Text, BeforeValidator(_as_text)]


class Story(UserModel):
    """All that a task and its twin do not share."""

    setup: list[Turn]
    gap_messages: list[Turn] = []
    answer: Text
    wrong_answers: list[Text]


class Task(UserModel):
    id: Text
    category: Text
    difficulty: str | None = None
    description: str = ""
    setup: list[Turn]  # empty where a data file gives only a prompt
    gap_messages: list[Turn] = []
    probe: list[Turn] = Field(min_length=1)
    expected_behavior: str
    checks: Checks | None = None
    examples: list[Example] = []
    answer: Value | None = None  # with one, the task is scored exactly and needs no checks
    wrong_answers: list[Value] = []
    template: Text | None = None  # tasks that share one are a cluster
    gap_spacing: int = Field(0, ge=0)  # filler messages before each exchange of `gap_messages`
    counterpart: Story | None = None
    metadata: dict[str, Any] = {}  # a data file's other columns, for a judge of the user's

    @model_validator(mode="before")
    @classmethod
    def _an_answer_is_a_rubric(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("answer") is None:
            return data
        rubric = (
            f"CORRECTNESS: 1 if its one answer is: {data['answer']}\n0 for any other answer, for several, or for none."
            "\n\nMETA_AWARENESS: 1 if it points back to what it was told earlier. 0 otherwise."
        )
        return {"expected_behavior": rubric, **data}

    def twin(self) -> "Task":
        """The task with the same probe and values, in which the story goes another way and so has another answer."""
        if self.counterpart is None:
            raise LhcError(f"{self.id} has no twin", remedy="Only the tasks of lhc.generate_tasks have one.")
        own = self.model_dump(include=set(Story.model_fields))
        id_ = self.id.removesuffix("-twin") if self.id.endswith("-twin") else f"{self.id}-twin"
        shared = self.model_dump(exclude={"expected_behavior"})
        return Task.model_validate({**shared, **self.counterpart.model_dump(), "id": id_, "counterpart": own})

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
        setup, own, probe = (
            [turn.model_dump() for turn in part] for part in (self.setup, self.gap_messages, self.probe)
        )
        # Fixed places, so that the prompt with a shorter gap stays a prefix of that with a longer one.
        step = self.gap_spacing
        mixed = [m for n in range(0, len(own), 2) for m in (*gap[n // 2 * step :][:step], *own[n : n + 2])]
        return [*setup, *mixed, *gap[len(mixed) - len(own) :], *probe]
