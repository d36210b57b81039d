"""The part of the chat-completions protocol that both servers share: listening, and refusing."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core._util.files import validate
from lhc_core.models.local.child.chat import Chat
from lhc_core.models.local.identity import Launch
from lhc_core.models.local.options import MlxRequest, Request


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
