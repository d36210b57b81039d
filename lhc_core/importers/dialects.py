"""Messages that are not Chat Completions messages, rewritten as those: one function for each dialect."""

from collections.abc import Callable
from typing import Any

from lhc_core.importers.fields import MISSHAPEN, BadRecord
from lhc_core.store.jsonl import Record

JOINS = "\0"  # whether an item is one turn with the assistant's items beside it
_LANGCHAIN = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}
_SPEAKERS = ("speaker", "sender", "source", "agent", "name")
_OF_THE_ITEM = ("type", "id", "call_id", "callId", "status", "name", "output", "result", "error", "providerData")


def as_chat(message: Any) -> list[Record]:
    if not isinstance(message, dict):
        raise BadRecord("is not an object")
    if "role" in message and "parts" not in message:
        return [message]
    return next((chat for dialect in _DIALECTS if (chat := dialect(message)) is not None), [message])


def is_message(value: Any) -> bool:
    """Whether a value is one message of a conversation, and not a record that holds some."""
    try:
        return all("role" in chat and chat.keys() & {"content", "tool_calls", JOINS} for chat in as_chat(value))
    except MISSHAPEN:
        return False


def _responses(item: Record) -> list[Record] | None:
    """Items of OpenAI's Responses API, in its own spelling or the Agents SDK's."""
    kind, call_id = str(item.get("type")), item.get("call_id") or item.get("callId") or item.get("id")
    result = {"role": "tool", "tool_call_id": call_id, "name": item.get("name"), "content": item.get("output")}
    if kind == "reasoning":
        return [{"role": "assistant", "reasoning": item.get("content") or item.get("summary"), JOINS: True}]
    if kind.endswith(("_call_output", "_call_result", "_search_output")):
        return [result]
    if kind.endswith("_call"):  # a function's, or a hosted tool's, which holds its own result
        rest = {key: value for key, value in item.items() if key not in _OF_THE_ITEM}
        arguments = item.get("arguments", item.get("input", item.get("action", rest)))
        call = {"id": call_id, "name": item.get("name") or kind.removesuffix("_call"), "arguments": arguments}
        answered = item.get("output") is not None or item.get("error")
        turn = {"role": "assistant", "tool_calls": [call], JOINS: True}
        return [turn, result | {"error": item.get("error")}] if answered else [turn]
    return [] if kind.startswith("mcp_") or kind in ("item_reference", "compaction") else None


def _langchain(message: Record) -> list[Record] | None:
    """As `model_dump`, `messages_to_dict` or `dumpd` write them."""
    kind = message["id"][-1] if message.get("type") == "constructor" else message.get("type")
    inner = message.get("kwargs") or message.get("data") or message
    role = _LANGCHAIN.get(str(kind).removesuffix("Chunk").removesuffix("Message").lower())
    if not role or "content" not in inner:
        return None
    extra = inner.get("additional_kwargs") or {}
    calls = [*(inner.get("tool_calls") or ()), *(inner.get("invalid_tool_calls") or ())] or extra.get("tool_calls")
    failed = {"is_error": inner["status"] == "error"} if "status" in inner else {}
    return [{**extra, **inner, "role": role, "tool_calls": calls, **failed}]


def _parts(message: Record) -> list[Record] | None:
    """OpenTelemetry's GenAI messages, and Gemini's."""
    if "role" not in message or not isinstance(parts := message.get("parts"), list):
        return None
    blocks: list[Any] = []
    results = []
    for part in (part if isinstance(part, dict) else {"text": part} for part in parts):
        kind, gemini = part.get("type"), part.get("functionResponse") or part.get("function_response")
        if kind == "tool_call_response" or gemini:
            said = gemini or part
            content = said.get("response", said.get("result"))
            results.append(
                {"role": "tool", "tool_call_id": said.get("id"), "name": said.get("name"), "content": content}
            )
        elif call := part.get("functionCall") or part.get("function_call"):
            blocks.append({**call, "type": "tool_call"})
        elif kind == "reasoning" or part.get("thought"):
            blocks.append({"type": "reasoning", "reasoning": part.get("content", part.get("text"))})
        elif kind == "tool_call":
            blocks.append(part)
        else:
            blocks.append(part.get("content", part.get("text")) if kind in ("text", None) else f"[{kind}]")
    return [*results, *([{**message, "content": message.get("content") or blocks}] if blocks or not results else [])]


def _sharegpt(message: Record) -> list[Record] | None:
    return [{"role": message["from"], "content": message["value"]}] if {"from", "value"} <= message.keys() else None


def _named(message: Record) -> list[Record] | None:
    """A speaker and no role, as AutoGen's AgentChat writes. Every speaker but the user is one of the agents."""
    speaker = next((name for name in map(message.get, _SPEAKERS) if isinstance(name, str)), None)
    if speaker is None or "content" not in message:
        return None
    kind, content = message.get("type"), message["content"]
    if kind == "ToolCallExecutionEvent":
        return [{**result, "role": "tool", "tool_call_id": result.get("call_id")} for result in content]
    if kind == "ToolCallSummaryMessage":  # it repeats the results
        return []
    if speaker.casefold() in ("user", "human", "system", "tool"):
        return [{"role": speaker, "content": content}]
    said = {"ToolCallRequestEvent": {"tool_calls": content}, "ThoughtEvent": {"reasoning": content, JOINS: True}}
    return [{"role": "assistant", "name": speaker, **said.get(str(kind), {"content": content})}]


_DIALECTS: list[Callable[[Record], list[Record] | None]] = [_parts, _langchain, _responses, _sharegpt, _named]
