"""A real HTTP server on loopback that speaks the chat-completions protocol and does as a test tells it."""

import json
import socket
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An HTTP reply, exactly as given."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


DROP = object()  # close the connection without a reply


def error(status, message, headers=None, **more):
    """An error reply in OpenAI's shape."""
    return Raw(status, {"error": {"message": message, **more}}, headers or {})


def completion(request, content, *, finish_reason="stop", top=None, **message):
    """A well-formed reply. `top` overrides its top-level fields, `message` adds to its message."""
    prompt = sum(len(str(m.get("content") or "")) for m in request["messages"]) // 4 + 1
    answer = len(str(content or "")) // 4 + 1
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": prompt, "completion_tokens": answer, "total_tokens": prompt + answer}
    return {"object": "chat.completion", "model": request["model"], "choices": [choice], "usage": usage, **(top or {})}


class Endpoint:
    """`script(request)` returns text, a reply body (see `completion`), a `Raw` or `DROP`. It runs in many threads."""

    def __init__(self, script=None):
        self.script = script or (lambda request: f"Reply {request.get('seed')} from {request['model']}.")
        self.requests, self.headers, self.models = [], [], []
        owner = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                self.reply(Raw(200, {"object": "list", "data": owner.models}))

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                owner.requests.append(request)
                owner.headers.append({name.lower(): value for name, value in self.headers.items()})
                result = owner.script(request)
                if result is DROP:
                    self.close_connection = True
                    self.connection.shutdown(socket.SHUT_RDWR)
                elif isinstance(result, Raw):
                    self.reply(result)
                else:
                    self.reply(Raw(200, completion(request, result) if isinstance(result, str) else result))

            def reply(self, raw):
                is_text = isinstance(raw.body, str)
                data = (raw.body if is_text else json.dumps(raw.body)).encode()
                headers = {"Content-Type": "text/html" if is_text else "application/json", **raw.headers}
                with suppress(OSError):
                    self.send_response(raw.status)
                    for name, value in {**headers, "Content-Length": len(data)}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *args):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, request, client_address):
                if not isinstance(sys.exception(), OSError | json.JSONDecodeError):  # those: the client went away
                    super().handle_error(request, client_address)

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def arm(self, model="scripted", **settings):
        return {"model": model, "base_url": self.url, **settings}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self._server.shutdown()
        self._server.server_close()
