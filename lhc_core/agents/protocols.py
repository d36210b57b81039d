"""Tool calls on the wire: the server's own, or as JSON in plain text. Everything else sees only the native form."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from lhc_core.agents.environment import Tool, ToolError
from lhc_core.models.client import Reply, with_prefix
from lhc_core.models.faults import MALFORMED
from lhc_core.tasks.schema import Message

TEXT_RULES = (
    "To use a tool, end your reply with one JSON object like this, and wait for the result:\n"
    '{"tool": "NAME", "arguments": {"ARGUMENT": "VALUE"}}\n\nThe tools:'
)
TEXT_DRILL = "Show the form of a call."
TEXT_CUE = "\n\nYour next call, as JSON:"
_OPENING = re.compile(r'\{\s*"(?:tool|name|arguments)"')
_NAMED = re.compile(r'"tool"\s*:\s*"([^"]{1,80})"')
_DECODER = json.JSONDecoder(strict=False)  # models put raw newlines inside strings


def request(
    messages: Sequence[Message], tools: Iterable[Tool], protocol: str, prefix: str | None
) -> tuple[list[Message], list[dict[str, Any]] | None]:
    """The messages and tools to send."""
    schemas = [tool.schema for tool in tools]
    if protocol == "native":
        return with_prefix([_native(message) for message in messages], prefix), schemas
    sent: list[Message] = [{"role": "system", "content": ""}]
    for message in messages:
        role, text = message["role"], message.get("content") or ""
        if role == "assistant":  # whatever follows a call is a result that the model made up
            text = text[: _find_call(text)[2]] or "(nothing)"
        elif role == "tool":
            role, text = "user", f"Result:\n{text}"
        elif role == "user":
            text += TEXT_CUE
        if sent[-1]["role"] == role:  # many chat templates need the roles to alternate
            text = f"{sent.pop()['content']}\n\n{text}".lstrip()
        sent.append({"role": role, "content": text})
    # Small models keep to the form only once they have written it, so the conversation opens with them doing so.
    sent[1:1] = [
        {"role": "user", "content": TEXT_DRILL},
        {"role": "assistant", "content": _blank(schemas[0]["function"])},
    ]
    lines = [sent[0]["content"], "", TEXT_RULES, *(_signature(schema["function"]) for schema in schemas)]
    sent[0]["content"] = "\n".join(lines).lstrip()
    return with_prefix(sent, prefix), None


def _blank(function: Mapping[str, Any]) -> str:
    arguments = {name: about.get("enum", ["..."])[0] for name, about in function["parameters"]["properties"].items()}
    return json.dumps({"tool": function["name"], "arguments": arguments})


def _signature(function: Mapping[str, Any]) -> str:
    def shown(name: str, about: Mapping[str, Any]) -> str:
        kind = "|".join(map(str, about["enum"])) if "enum" in about else about.get("type", "JSON")
        default = f" = {json.dumps(about['default'])}" if "default" in about else ""
        return f"{name}: {kind}{default}" + (f" ({about['description']})" if "description" in about else "")

    arguments = ", ".join(shown(*pair) for pair in function["parameters"]["properties"].items())
    return f"- {function['name']}({arguments}): {function['description']}"


def _native(message: Message) -> Message:
    sent = {key: value for key, value in message.items() if key in ("role", "content", "tool_call_id")}
    sent |= message.get("send_back", {})
    if calls := message.get("tool_calls"):
        return {**sent, "content": sent.get("content") or None, "tool_calls": [_acceptable(call) for call in calls]}
    return {**sent, "content": sent.get("content") or "(nothing)"}


def _acceptable(call: Mapping[str, Any]) -> dict[str, Any]:
    """Servers refuse a history that holds a malformed call, which would pass the agent's mistake off as their fault."""
    try:
        text = json.dumps(arguments_of(call), ensure_ascii=False)
    except ToolError:
        text = "{}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call["function"]["name"])[:64] or "_"
    return {**call, "function": {"name": name, "arguments": text}}


def turn(reply: Reply, protocol: str, step: int, used_ids: set[str]) -> Message:
    """A reply as an assistant message whose calls each have a name, arguments as text, and an id of their own."""
    raw: Sequence[Mapping[str, Any]] = reply.tool_calls
    if protocol == "text":
        name, arguments, _ = _find_call(reply.text or "")
        raw = [] if name is None else [{"function": {"name": name, "arguments": arguments}}]
    calls = []
    for index, call in enumerate(raw):
        function = call["function"] if isinstance(call.get("function"), dict) else call
        given, id_ = function.get("arguments"), call.get("id")
        if not isinstance(id_, str) or not id_ or id_ in used_ids:
            id_ = f"c{step:05}{index:03}"  # nine letters and digits, as the strictest servers ask
        used_ids.add(id_)
        text = given if isinstance(given, str) else json.dumps({} if given is None else given)
        signed = {key: call[key] for key in ("extra_content",) if key in call}  # some providers need it sent back
        function = {"name": str(function.get("name") or ""), "arguments": text}
        calls.append({"id": id_, "type": "function", "function": function, **signed})
    malformed = reply.finish_reason == MALFORMED and (reply.error or "the provider could not read the call")
    extras = {"tool_calls": calls, "reasoning": reply.reasoning, "malformed": malformed, "send_back": reply.send_back}
    return {"role": "assistant", "content": reply.text or "", **{key: value for key, value in extras.items() if value}}


def _find_call(text: str) -> tuple[str | None, Any, int]:
    """The name and arguments of the first call in a reply, and where it ends. A broken one keeps its text."""
    for opening in islice(_OPENING.finditer(text), 20):
        with suppress(ValueError, RecursionError):
            found, end = _DECODER.raw_decode(text, opening.start())
            name = found.get("tool", found.get("name") if "arguments" in found else None)
            if isinstance(name, str):
                beside = {key: value for key, value in found.items() if key != "tool"}
                return name, found.get("arguments", beside), end
    if named := _NAMED.search(text):
        return named[1], text[named.start() :], len(text)
    return None, None, len(text)


def arguments_of(call: Mapping[str, Any]) -> dict[str, Any]:
    try:
        arguments = _DECODER.decode(call["function"]["arguments"].strip() or "{}")
    except (ValueError, RecursionError):
        raise ToolError("The call is not valid JSON. Send it again, with the arguments as one JSON object.") from None
    if not isinstance(arguments, dict):
        raise ToolError("The arguments must be a JSON object of names and values.")
    return arguments
