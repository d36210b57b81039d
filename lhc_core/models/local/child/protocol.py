"""The part of the chat-completions protocol that both servers share: chat templates, tool calls and refusals."""

import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, NamedTuple

from transformers import AutoTokenizer

from lhc_core._util.errors import LhcError
from lhc_core._util.files import validate
from lhc_core.models.local.backends import MlxRequest, Request
from lhc_core.models.local.identity import Launch

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")

Parser = Callable[[str], tuple[str, list[dict[str, str]]]]  # text -> what is left of it, and the functions called
_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)

# An exchange whose rendering shows whether a template keeps a call and its result.
_ARGUMENT, _RESULT = "probe_argument", "probe_result"
_CALL = {"id": "c00000000", "type": "function", "function": {"name": "look", "arguments": {"at": _ARGUMENT}}}
_EXCHANGE: list[dict[str, Any]] = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "", "tool_calls": [_CALL]},
    {"role": "tool", "tool_call_id": _CALL["id"], "content": _RESULT},
]


class Chat:
    def __init__(self, folder: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self._lock = threading.Lock()  # encoding may reconfigure the tokenizer, which two threads cannot do at once

    def render(self, messages: list[dict[str, Any]], tools: list[Any] | None, variables: dict[str, Any]) -> str:
        messages = self.prepare(messages, tools, variables)
        text = self._apply(messages, tools, variables)
        if tools and text == self._apply(messages, None, variables):
            raise LhcError(
                "the model's chat template has no place for tools, so the model would never see them",
                remedy="Use a model that was trained to call tools.",
            )
        return text

    def prepare(
        self, messages: list[dict[str, Any]], tools: list[Any] | None, variables: dict[str, Any]
    ) -> list[dict[str, Any]]:
        """The messages for the template. Where that would leave calls out (SmolLM3), they go into the turn's text."""
        messages = for_template(messages)
        if not (tools and any("tool_calls" in message for message in messages)):
            return messages
        shown = self._apply(_EXCHANGE, tools, variables)
        if _RESULT not in shown or (_ARGUMENT not in shown and "<tool_call>" not in shown):
            raise LhcError("the model's chat template has no place for tools' calls or results in the history")
        return messages if _ARGUMENT in shown else [_with_calls_as_text(message) for message in messages]

    def _apply(self, messages: list[dict[str, Any]], tools: list[Any] | None, variables: dict[str, Any]) -> str:
        try:
            text: str = self.tokenizer.apply_chat_template(
                messages, tools=tools or None, add_generation_prompt=True, tokenize=False, **variables
            )
        except Exception as error:  # a template is a program, and can raise anything
            roles = ", ".join(str(message.get("role")) for message in messages[:8])
            raise LhcError(
                f"the model's chat template rejects a prompt with the roles {roles}{', ...' * (len(messages) > 8)}: "
                f"{str(error)[:300]}",
                remedy="Many templates need user and assistant turns to alternate, and some take no system message.",
            ) from None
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
        message.pop("reasoning", None)  # only mlx-lm returns it apart, and both backends must give one prompt
        message["content"] = message.get("content") or ""
        if isinstance(message["content"], list):
            message["content"] = "".join(part["text"] for part in message["content"])
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [{**call, "function": _with_object(call["function"])} for call in calls]
        converted.append(message)
    return converted


def _with_calls_as_text(message: dict[str, Any]) -> dict[str, Any]:
    calls = (json.dumps(call["function"], ensure_ascii=False) for call in message.get("tool_calls") or ())
    parts = [message["content"], *(f"<tool_call>\n{call}\n</tool_call>" for call in calls)]
    return {**message, "content": "\n".join(filter(None, parts))}


def _encodable(value: Any) -> Any:
    """A copy without the half surrogate pairs that no tokenizer accepts."""
    return json.loads(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _with_object(function: dict[str, Any]) -> dict[str, Any]:
    arguments: Any = function.get("arguments") or {}
    with suppress(TypeError, ValueError):
        arguments = _encodable(json.loads(arguments))
    return {**function, "arguments": arguments if isinstance(arguments, dict) else {"invalid": arguments}}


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


class TooLong(LhcError):
    pass


class Accepted(NamedTuple):
    request: Request  # its max_tokens fits the window
    text: str
    tokens: list[int]


def accept(body: Any, launch: Launch, chat: Chat) -> Accepted:
    """The request and its prompt, or the reason why it cannot be answered as asked."""
    schema = MlxRequest if launch.backend == "mlx" else Request
    try:
        request = validate(schema, launch.defaults | body if isinstance(body, dict) else body, None)
    except LhcError as error:  # without the list of valid fields: a client blames whichever field a refusal names
        raise LhcError(error.problem.partition(". ")[0], field=error.field) from None
    if request.model != launch.name:
        raise LhcError(f"this server has {launch.name!r}, not {request.model!r}", field="model")
    text = chat.render(request.messages, request.tools, request.chat_template_kwargs)
    tokens = chat.encode(text)
    if launch.window is None:
        return Accepted(request, text, tokens)
    if len(tokens) >= launch.window:
        raise TooLong(f"The maximum context length is {launch.window} tokens, and the prompt has {len(tokens)}")
    room = min(request.max_tokens, launch.window - len(tokens))
    return Accepted(request.model_copy(update={"max_tokens": room}), text, tokens)


def send(handler: BaseHTTPRequestHandler, status: int, body: dict[str, Any]) -> None:
    data = json.dumps(body).encode()
    with suppress(OSError):  # the client has gone
        handler.send_response(status)
        handler.send_header("Content-Type", "application/json")
        handler.send_header("Content-Length", str(len(data)))
        handler.end_headers()
        handler.wfile.write(data)


def refuse(handler: BaseHTTPRequestHandler, error: LhcError) -> None:
    code = "context_length_exceeded" if isinstance(error, TooLong) else "invalid_request"
    send(handler, 400, {"error": {"message": str(error), "type": "invalid_request_error", "code": code}})


class _Loopback(ThreadingHTTPServer):
    request_queue_size = 256

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer also looks up the host's name, which can take a Mac half a minute


def listen(handler: Callable[..., BaseHTTPRequestHandler]) -> int:
    """Serve in the background, on a port that the system chooses."""
    server = _Loopback(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return int(server.server_address[1])
