"""What a request may set. A field that is not listed here is refused, never ignored."""

from typing import Annotated, Any

from pydantic import Field, StrictFloat, StrictInt

from lhc_core._util.files import UserModel

Share = Annotated[StrictFloat, Field(ge=0, le=1)]
Whole = Annotated[StrictInt, Field(ge=0)]
Stop = Annotated[str, Field(min_length=1)]


class Extras(UserModel):
    """The `extra_body` fields that both backends honour."""

    top_k: Whole = 0
    min_p: Share = 0
    repetition_penalty: Annotated[StrictFloat, Field(gt=0)] = 1
    presence_penalty: StrictFloat = 0
    frequency_penalty: StrictFloat = 0
    stop: Stop | list[Stop] = []
    chat_template_kwargs: dict[str, Any] = {}


class MlxExtras(Extras):
    """mlx-lm's penalties look at the last 20 tokens unless told otherwise."""

    repetition_context_size: Whole = 20
    presence_context_size: Whole = 20
    frequency_context_size: Whole = 20


class Request(Extras):
    """A chat-completions request, with the server's defaults filled in."""

    model: str
    messages: list[dict[str, Any]] = Field(min_length=1)
    tools: list[dict[str, Any]] | None = None
    temperature: Annotated[StrictFloat, Field(ge=0)]
    top_p: Share
    max_tokens: Annotated[StrictInt, Field(ge=1)]
    seed: Annotated[Whole, Field(lt=2**63)] | None = None
    logprobs: bool = False
    top_logprobs: Annotated[Whole, Field(le=10)] = 0


class MlxRequest(Request, MlxExtras):
    pass
