"""Messages to tokens, by the model's own chat template."""

import json
import re
import threading
from contextlib import suppress
from typing import Any

from transformers import AutoTokenizer

from lhc_core._util.errors import LhcError

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Chat:
    def __init__(self, folder: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self._lock = threading.Lock()  # encoding may reconfigure the tokenizer, which two threads cannot do at once

    def render(self, messages: list[dict[str, Any]], tools: list[Any] | None, variables: dict[str, Any]) -> str:
        try:
            text: str = self.tokenizer.apply_chat_template(
                for_template(messages), tools=tools or None, add_generation_prompt=True, tokenize=False, **variables
            )
        except Exception as error:  # a template is a program, and can raise anything
            roles = ", ".join(str(message.get("role")) for message in messages[:8])
            raise LhcError(
                f"the model's chat template rejects a prompt with the roles {roles}{', ...' * (len(messages) > 8)}: "
                f"{str(error)[:300]}",
                remedy="Many templates need user and assistant turns to alternate, and some take no system message.",
            ) from None
        if tools and text == self.render(messages, None, variables):
            raise LhcError(
                "the model's chat template has no place for tools, so the model would never see them",
                remedy="Use a model that was trained to call tools.",
            )
        return text

    def encode(self, text: str) -> list[int]:
        with self._lock:
            return list(self.tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: list[int]) -> str:
        """Special tokens are kept: some models mark reasoning and tool calls with them."""
        with self._lock:
            return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))


def for_template(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Templates expect text as content and an object as a call's arguments, where the protocol has null and JSON."""
    converted = []
    for message in _encodable(messages):
        message["content"] = message.get("content") or ""
        if isinstance(message["content"], list):
            message["content"] = "".join(part["text"] for part in message["content"])
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [{**call, "function": _with_object(call["function"])} for call in calls]
        converted.append(message)
    return converted


def _encodable(value: Any) -> Any:
    """A copy without the half surrogate pairs that no tokenizer accepts."""
    return json.loads(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _with_object(function: dict[str, Any]) -> dict[str, Any]:
    arguments: Any = function.get("arguments") or {}
    with suppress(TypeError, ValueError):
        arguments = _encodable(json.loads(arguments))
    return {**function, "arguments": arguments if isinstance(arguments, dict) else {"invalid": arguments}}
