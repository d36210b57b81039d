"""Messages in any API's or harness's manner, brought to one form: OpenAI's, with text for content."""

import json
from collections.abc import Iterator
from typing import Any

from lhc_core.importers.dialects import JOINS, as_chat
from lhc_core.importers.fields import MISSHAPEN, BadRecord
from lhc_core.importers.text_actions import with_text_actions
from lhc_core.tasks.schema import Message

ROLES = {
    **{role: role for role in ("system", "user", "assistant", "tool")},
    **{
        "developer": "system",
        "human": "user",
        "ai": "assistant",
        "gpt": "assistant",
        "model": "assistant",
        "observation": "tool",
        "function": "tool",
    },
}
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "function_call")
_TEXTS = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_THOUGHTS = ("thinking", "reasoning")


def normalise(messages: Any) -> list[Message]:
    """Every tool result is a message of its own, named for its tool; every call's arguments are text."""
    if not isinstance(messages, list):
        raise BadRecord(f"messages is {type(messages).__name__}, not a list")
    result: list[Message] = []
    tools: dict[str, str] = {}
    joins = False
    for number, message in enumerate(messages, 1):
        try:
            for chat in as_chat(message):
                for plain in _convert(chat):
                    for call in plain.get("tool_calls", ()):
                        tools[call["id"]] = call["function"]["name"]
                    if plain["role"] == "tool" and not plain["name"]:
                        plain["name"] = tools.get(plain["tool_call_id"], "")
                    if chat.get(JOINS, joins) and result and plain["role"] == result[-1]["role"] == "assistant":
                        plain = _joined(result.pop(), plain)
                    result.append(plain)
                joins = chat.get(JOINS, False)
        except BadRecord as error:
            raise BadRecord(f"message {number} {error}") from None
        except MISSHAPEN as error:
            raise BadRecord(f"message {number} is malformed ({type(error).__name__}: {error})") from None
    return with_text_actions(result)


def _joined(first: Message, second: Message) -> Message:
    """Items that one call of the model gave are one turn."""
    texts = {key: "\n".join(filter(None, (first.get(key), second.get(key)))) for key in ("content", "reasoning")}
    extras = {"tool_calls": [*first.get("tool_calls", ()), *second.get("tool_calls", ())], **texts}
    return {**first, **second, **{key: value for key, value in extras.items() if value}}


def _convert(message: dict[str, Any]) -> Iterator[Message]:
    if (role := ROLES.get(str(message.get("role")).strip().lower())) is None:
        raise BadRecord(f"has the role {str(message.get('role'))[:40]!r}, not system, user, assistant or tool")
    content = message.get("content")
    if role == "tool" and message.get("requestor") == "user":  # the agent never saw it
        yield {"role": "user", "name": "the user's tool", "content": text_of(content)}
        return
    if role == "tool":
        call_id = message.get("tool_call_id") or message.get("id")
        yield _result(message, call_id, message.get("name") or message.get("function"))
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
        reasoning = reasoning or [_thought(block, kind) for kind, block in kinds if kind in _THOUGHTS]
        content = [b for kind, b in kinds if kind not in (*_CALLS, *_THOUGHTS) and not kind.endswith("tool_result")]
    plain: Message = {"role": role, "content": text_of(content or message.get("refusal") or content)}
    if isinstance(speaker := message.get("name"), str) and speaker:
        plain["name"] = speaker
    if role == "assistant":
        if calls:
            plain["tool_calls"] = [_call(call) for call in calls]
        if reasoning:
            plain["reasoning"] = text_of(reasoning)
        yield from (plain, *results)
    else:
        own = ("[calls {name}({arguments})]".format(**_call(call)["function"]) for call in calls)
        plain["content"] = "\n".join(filter(None, [plain["content"], *own]))
        yield from results
        if plain["content"] or not results:
            yield plain


def _thought(block: dict[str, Any], kind: str) -> Any:
    """Redacted reasoning is ciphertext. Only its summary can be read."""
    return (block.get("summary") or "[redacted]") if block.get("redacted") else block.get(kind) or block.get("summary")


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
    if isinstance(error := source.get("error"), bool):
        plain["is_error"] = error
    elif error:  # Inspect keeps the error apart from the content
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
        if content.get("type", "text") in _TEXTS and "text" in content:
            return text_of(content["text"])
        if str(content.get("type")).startswith(("image", "input_", "audio", "video", "document", "file", "redacted")):
            return f"[{content['type']}]"
    return json.dumps(content, ensure_ascii=False, default=str)
