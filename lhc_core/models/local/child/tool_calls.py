"""Tool calls in a model's text, for the two JSON conventions that most chat templates teach."""

import json
import re
from collections.abc import Callable
from typing import Any

from lhc_core._util.errors import LhcError

Parser = Callable[[str], tuple[str, list[dict[str, str]]]]  # text -> what is left of it, and the functions called
_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


def parser_for(prompt: str) -> Parser:
    """The parser for the convention that the rendered prompt asks the model to follow."""
    if "<tool_call>" in prompt and '"arguments"' in prompt and not re.search("<function=|<arg_key>", prompt):
        return _tagged
    if '{"name": function name, "parameters":' in prompt:
        return _bare
    raise LhcError(
        "the transformers server cannot parse tool calls in the format of this model's chat template",
        field="tools",
        remedy="Serve the model with a server that can, such as vLLM, and give its base_url.",
    )


def _tagged(text: str) -> tuple[str, list[dict[str, str]]]:
    """Qwen and Hermes. A call that the model only considered while thinking is not made."""
    thought, closing, answer = text.rpartition("</think>")
    if "<think>" in answer:
        return text, []
    return thought + closing + _TAGGED.sub("", answer).strip(), [_function(call) for call in _TAGGED.findall(answer)]


def _bare(text: str) -> tuple[str, list[dict[str, str]]]:
    """Llama 3: the whole reply is one call."""
    call = text.strip().removeprefix("<|python_tag|>")
    is_call = call.startswith("{") and '"name"' in call and re.search('"(parameters|arguments)"', call)
    return ("", [_function(call)]) if is_call else (text, [])


def _function(text: str) -> dict[str, str]:
    try:
        call: Any = json.loads(text)
        arguments = call.get("arguments", call.get("parameters", {}))
        return {
            "name": str(call["name"]),
            "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
        }
    except (ValueError, KeyError, AttributeError, RecursionError):
        return broken_call(text)


def broken_call(text: str) -> dict[str, str]:
    """It stays a call, with broken arguments: the agent must be told, not taken to have answered."""
    name = re.search(r'"name"\s*:\s*"([^"]*)"', text)
    return {"name": name[1] if name else "unknown", "arguments": text.strip()}
