"""Messages in OpenAI's, Anthropic's or Inspect's manner, brought to one form: OpenAI's, with text for content."""

import json
from collections.abc import Iterator
from typing import Any

from lhc_core.importers.fields import BadRecord
from lhc_core.tasks.schema import Message

ROLES = {
    **{role: role for role in ("system", "user", "assistant", "tool")},
    **{"developer": "system", "human": "user", "ai": "assistant", "function": "tool"},
}
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_THOUGHTS = ("thinking", "reasoning")


def normalise(messages: Any) -> list[Message]:
    """Every tool result is a message of its own, named for its tool; every call's arguments are text."""
    if not isinstance(messages, list):
        raise BadRecord(f"messages is {type(messages).__name__}, not a list")
    result: list[Message] = []
    tools: dict[str, str] = {}
    for number, message in enumerate(messages, 1):
        try:
            for plain in _convert(message):
                for call in plain.get("tool_calls", ()):
                    tools[call["id"]] = call["function"]["name"]
                if plain["role"] == "tool" and not plain["name"]:
                    plain["name"] = tools.get(plain["tool_call_id"], "")
                result.append(plain)
        except BadRecord as error:
            raise BadRecord(f"message {number} {error}") from None
    return result


def _convert(message: Any) -> Iterator[Message]:
    if not isinstance(message, dict):
        raise BadRecord("is not an object")
    if (role := ROLES.get(str(message.get("role")).strip().lower())) is None:
        raise BadRecord(f"has the role {str(message.get('role'))[:40]!r}, not system, user, assistant or tool")
    content = message.get("content")
    if role == "tool":
        yield _result(message, message.get("tool_call_id"), message.get("name") or message.get("function"))
        return
    calls = message.get("tool_calls") or ([legacy] if (legacy := message.get("function_call")) else [])
    if not isinstance(calls, list):
        raise BadRecord("has tool_calls that are not a list")
    reasoning = message.get("reasoning") or message.get("reasoning_content")
    results = []
    if isinstance(content, list):
        kinds = [(str(block.get("type")) if isinstance(block, dict) else "", block) for block in content]
        calls = calls or [block for kind, block in kinds if kind in _CALLS]
        results = [_result(b, b.get("tool_use_id"), None) for kind, b in kinds if kind.endswith("tool_result")]
        reasoning = reasoning or [block.get(kind) for kind, block in kinds if kind in _THOUGHTS]
        content = [b for kind, b in kinds if kind not in (*_CALLS, *_THOUGHTS) and not kind.endswith("tool_result")]
    plain: Message = {"role": role, "content": text_of(content or message.get("refusal") or content)}
    if role == "assistant":
        if calls:
            plain["tool_calls"] = [_call(call) for call in calls]
        if reasoning:
            plain["reasoning"] = text_of(reasoning)
        yield from (plain, *results)
    else:
        yield from results
        if plain["content"] or not results:
            yield plain


def _call(call: Any) -> dict[str, Any]:
    if not isinstance(call, dict):
        raise BadRecord("has a tool call that is not an object")
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    name = inner.get("name", call.get("function"))
    if not isinstance(name, str):
        raise BadRecord("has a tool call without a name")
    arguments = inner.get("arguments", inner.get("input", inner.get("args")))
    if not isinstance(arguments, str):
        arguments = json.dumps({} if arguments is None else arguments, ensure_ascii=False, default=str)
    function = {"name": str(name), "arguments": str(arguments)}
    return {"id": str(call.get("id") or ""), "type": "function", "function": function}


def _result(source: dict[str, Any], call_id: Any, name: Any) -> Message:
    plain: Message = {
        "role": "tool",
        "tool_call_id": str(call_id or ""),
        "name": str(name or ""),
        "content": text_of(source.get("content")),
    }
    if error := source.get("error"):  # Inspect keeps the error apart from the content
        said = text_of(error.get("message") if isinstance(error, dict) else error)
        plain |= {"content": "\n".join(filter(None, [plain["content"], said])), "is_error": True}
    elif isinstance(source.get("is_error"), bool):
        plain["is_error"] = source["is_error"]
    return plain


def text_of(content: Any) -> str:
    """Content as text. An image or a file is named, not kept."""
    if isinstance(content, str) or content is None:
        return str(content or "")
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        if content.get("type", "text") in ("text", "input_text", "output_text") and "text" in content:
            return text_of(content["text"])
        if str(content.get("type")).startswith(("image", "input_", "audio", "video", "document", "file", "redacted")):
            return f"[{content['type']}]"
    return json.dumps(content, ensure_ascii=False, default=str)
