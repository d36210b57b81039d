"""What a chat completion holds, with the answer kept apart from the reasoning."""

import re
from dataclasses import dataclass
from typing import Any

from lhc_core._util.workspace import portable
from lhc_core.models.faults import Transient

_THINKING = re.compile(r"\s*<(think|thinking)>(.*?)(?:</\1>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Reply:
    status: str  # answered | no_answer (the model gave none) | error (the request failed)
    text: str | None = None
    reasoning: str | None = None
    tool_calls: tuple[dict[str, Any], ...] = ()  # as the server sent them
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    latency: float | None = None
    served_model: str | None = None
    provider: str | None = None
    fingerprint: str | None = None
    adjustments: str | None = None
    logprobs: Any = None
    error: str | None = None
    too_long: bool = False  # the error is that the prompt does not fit the model's window
    http_status: int | None = None  # of the server's error reply


def read_reply(body: Any, *, latency: float, adjustments: str | None) -> Reply:
    """The first choice of a completion. A body without one is a fault, and never an answer."""
    choices = body.get("choices") if isinstance(body, dict) else None
    choice = choices[0] if isinstance(choices, list) and choices else None
    if not isinstance(choice, dict) or not isinstance(message := choice.get("message"), dict):
        raise Transient("the reply has no choices")
    if choice.get("error") or choice.get("finish_reason") == "error":
        cause = _label(str(choice.get("error") or "no cause given")[:300])
        raise Transient(f"the provider failed in mid-answer: {cause}")

    text, thought = split_reasoning(_text(message.get("content")) or _text(message.get("refusal")))
    thoughts = (_text(message.get("reasoning") or message.get("reasoning_content")), _thinking_parts(message), thought)
    calls = message.get("tool_calls")
    calls = tuple(call for call in calls if isinstance(call, dict)) if isinstance(calls, list) else ()
    answered = bool(text.strip() or calls)
    filtered = not answered and choice.get("finish_reason") == "content_filter"
    usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
    return Reply(
        status="answered" if answered else "error" if filtered else "no_answer",
        text=text if text.strip() else None,
        reasoning="\n".join(part for part in thoughts if part.strip()) or None,
        tool_calls=calls,
        finish_reason=_label(choice.get("finish_reason")),
        prompt_tokens=_count(usage.get("prompt_tokens")) or None,  # some servers send 0 for "not counted"
        completion_tokens=_count(usage.get("completion_tokens")),
        latency=round(latency, 3),
        served_model=portable(_label(body.get("model"))),
        provider=_label(body.get("provider")),
        fingerprint=_label(body.get("system_fingerprint")),
        adjustments=adjustments,
        logprobs=choice.get("logprobs"),
        error="the provider's content filter withheld the answer" if filtered else None,
    )


def split_reasoning(content: str) -> tuple[str, str]:
    """The answer, and the reasoning that came before it. A block that is never closed leaves no answer."""
    thoughts = []
    before, closed, after = content.partition("</think>")
    if closed and "<think>" not in before:  # the chat template opened the block
        thoughts, content = [before], after
    while match := _THINKING.match(content):
        thoughts.append(match[2])
        content = content[match.end() :]
    return (content.lstrip() if thoughts else content), "\n".join(thoughts).strip()


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""


def _thinking_parts(message: dict[str, Any]) -> str:
    parts = message.get("content")
    return "".join(_text(p.get("thinking")) for p in parts if isinstance(p, dict)) if isinstance(parts, list) else ""


def _label(value: Any) -> str | None:
    """Text that is used as a key and shown in messages, so with control characters and lone surrogates escaped."""
    if not (isinstance(value, str) and value):
        return None
    return value if value.isprintable() else ascii(value)[1:-1]


def _count(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None
