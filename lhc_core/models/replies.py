"""What a completion holds, with the answer kept apart from the reasoning."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from lhc_core._util.workspace import portable
from lhc_core.models.faults import MALFORMED, Transient
from lhc_core.models.quirks import FINISHED_MALFORMED, FINISHED_UNWELL, REASONING_FIELDS, REASONING_MARKERS

# gpt-oss writes messages in channels, of which `final` is the answer. Some servers strip the special tokens.
_HARMONY = re.compile(r"\s*(?:<\|start\|>assistant[^<]{0,200})?<\|channel\|>")
_HEADER = re.compile(r"<\|channel\|>\s*(\w*).{0,200}?<\|message\|>", re.DOTALL)
_MESSAGE_END = re.compile(r"<\|(?:end|return|call|start)\|>")
_STRIPPED = re.compile(r"\s*analysis(?:We|The|User|I|Need|Let|Okay)\b")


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
    cached_tokens: int | None = None  # of the prompt's, those that the server did not have to read again
    http_status: int | None = None  # of the server's error reply
    send_back: dict[str, Any] = field(default_factory=dict)  # the reasoning's own fields, for the next request


def read_reply(body: Any, *, latency: float, adjustments: str | None) -> Reply:
    """The first choice of a completion. A body without one is a fault, and never an answer."""
    choices = body.get("choices") if isinstance(body, dict) else None
    choice = choices[0] if isinstance(choices, list) and choices else None
    if not isinstance(choice, dict):
        raise Transient("the reply has no choices")
    finish, message = _label(choice.get("finish_reason")), choice.get("message")
    if any(mark in f"{finish} {choice.get('native_finish_reason')}".upper() for mark in FINISHED_MALFORMED):
        finish, message = MALFORMED, message if isinstance(message, dict) else {}
    elif choice.get("error") or finish in FINISHED_UNWELL:
        raise Transient(f"the provider failed in mid-answer: {_label(str(choice.get('error') or finish)[:300])}")
    elif not isinstance(message, dict):
        raise Transient("the reply has no choices")

    text, thought = split_reasoning(_text(message.get("content")) or _text(message.get("refusal")))
    thoughts = (_text(message.get("reasoning") or message.get("reasoning_content")), _thinking_parts(message), thought)
    calls = message.get("tool_calls")
    calls = tuple(call for call in calls if isinstance(call, dict)) if isinstance(calls, list) else ()
    answered = bool(text.strip() or calls)
    filtered = not answered and finish == "content_filter"
    usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
    sent, received, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
    if sent and total and total - sent > (received or 0):  # Gemini counts its thinking only in the total
        received = total - sent
    details = usage.get("prompt_tokens_details")
    return Reply(
        status="answered" if answered else "error" if filtered else "no_answer",
        text=text if text.strip() else None,
        reasoning="\n".join(part for part in thoughts if part.strip()) or None,
        tool_calls=calls,
        finish_reason=finish,
        prompt_tokens=sent or None,  # some servers send 0 for "not counted"
        completion_tokens=received,
        cached_tokens=_count(details.get("cached_tokens")) if isinstance(details, dict) else None,
        latency=round(latency, 3),
        served_model=portable(_label(body.get("model"))),
        provider=_label(body.get("provider")),
        fingerprint=_label(body.get("system_fingerprint")),
        adjustments=adjustments,
        logprobs=choice.get("logprobs"),
        error="the provider's content filter withheld the answer" if filtered else None,
        send_back={key: message[key] for key in REASONING_FIELDS if message.get(key) is not None},
    )


def blame_bad_call(reply: Reply) -> Reply:
    """A malformed call is the model's turn, however it was reported. Sent again until it passed, it would score."""
    return replace(reply, status="no_answer", tool_calls=()) if reply.finish_reason == MALFORMED else reply


def split_reasoning(content: str) -> tuple[str, str]:
    """The answer, and the reasoning that came before it. A block that is never closed leaves no answer."""
    if _HARMONY.match(content) or "<|start|>assistant<|channel|>final" in content:
        return _split_channels(content)
    if _STRIPPED.match(content) or (content.lstrip().startswith("analysis") and "assistantfinal" in content):
        thought, _, answer = content.lstrip().removeprefix("analysis").partition("assistantfinal")
        return answer.lstrip(), thought.strip()
    thoughts = []
    before, closed, after = content.partition("</think>")
    if closed and "<think>" not in before:  # the chat template opened the block
        thoughts, content = [before], after
    while len(thoughts) < 100 and (opening := next(filter(content.lstrip().startswith, REASONING_MARKERS), None)):
        thought, _, content = content.lstrip().removeprefix(opening).partition(REASONING_MARKERS[opening])
        thoughts.append(thought)
    return (content.lstrip() if thoughts else content), "\n".join(thoughts).strip()


def _split_channels(content: str) -> tuple[str, str]:
    first, *rest = _HEADER.split(content)
    messages = [("", "" if _HARMONY.match(content) else first), *zip(rest[::2], rest[1::2], strict=True)]
    texts = [(channel == "final", _MESSAGE_END.split(text, maxsplit=1)[0].strip()) for channel, text in messages]
    answer, thought = ("\n".join(text for final, text in texts if text and final == kind) for kind in (True, False))
    return answer, thought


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
