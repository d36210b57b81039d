"""The one way to a model server."""

import asyncio
import json
import os
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import tenacity

from lhc_core.models.faults import Rejected, RenameMaxTokens, ServerDied, Stopped, Transient, classify
from lhc_core.models.replies import Reply, read_reply
from lhc_core.store.attempts import RENAMED_LIMIT
from lhc_core.study import Endpoint
from lhc_core.study.endpoints import place_of
from lhc_core.tasks.schema import Message

BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=30) + tenacity.wait_random(0, 0.5)
FAILURES_IN_A_ROW = 32  # requests that ran out of retries, with no success between them: the server is down


def api_key(spec: Endpoint, field: str) -> str | None:
    """The key that `spec` names. No other is ever sent: OPENAI_API_KEY is not a fallback."""
    if spec.api_key_env is None:
        return None
    key = os.environ.get(spec.api_key_env, "").strip()
    if not key or not key.isascii() or not key.isprintable():
        raise Stopped(
            f"the environment variable {spec.api_key_env} {'does not hold a key' if key else 'is not set'}",
            field=f"{field}.api_key_env",
            remedy=f"Run `export {spec.api_key_env}=...` before starting the command or Jupyter.",
        )
    return key


def sampling(spec: Endpoint) -> dict[str, Any]:
    """The sampling fields that the user set."""
    return spec.model_dump(include={"temperature", "top_p", "max_tokens"}, exclude_none=True)


def with_prefix(messages: Sequence[Message], prefix: str | None) -> list[Message]:
    """`messages` with `prefix` at the start of the system prompt, which is added if there is none."""
    if not prefix:
        return list(messages)
    if messages and messages[0]["role"] == "system":
        return [{**messages[0], "content": f"{prefix}\n\n{messages[0]['content']}"}, *messages[1:]]
    return [{"role": "system", "content": prefix}, *messages]


class Client:
    """Chat completions from one model. `base_url`, `model` and `body` are for a server that we started."""

    def __init__(
        self,
        spec: Endpoint,
        *,
        name: str,
        base_url: str | None = None,
        model: str | None = None,
        body: Mapping[str, Any] | None = None,
        process: str | None = None,
    ) -> None:
        import openai

        self.spec, self.name, self.process = spec, name, process
        self.field = place_of(name)
        self.alive: Callable[[], bool] = lambda: True
        self._url = base_url or str(spec.base_url)
        self._key = api_key(spec, self.field)
        self._body = {"model": model or spec.model, **sampling(spec), **spec.extra_body, **(body or {})}
        self._reached = self._renamed = False
        self._failures = 0
        self._stopped: Stopped | None = None
        proxied = urlsplit(self._url).hostname not in ("localhost", "127.0.0.1", "::1")
        self._sdk = openai.AsyncOpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            max_retries=0,  # tenacity is the only retry layer
            timeout=openai.Timeout(None, connect=20),
            http_client=openai.DefaultAsyncHttpxClient(
                verify=_tls(self._url), follow_redirects=False, trust_env=proxied
            ),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._sdk.close()

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        seed: int | None = None,
        tools: Sequence[Mapping[str, Any]] | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> Reply:
        """One completion of exactly these messages. A failure is a reply with status "error", or `Stopped`."""
        request = {**self._body, **(overrides or {}), "messages": messages}
        if seed is not None and self.spec.send_seed:
            request["seed"] = seed
        if tools:
            request["tools"] = tools
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Transient),
            stop=tenacity.stop_after_attempt(self.spec.retries + 1),
            wait=_wait,
            reraise=True,
        )
        try:
            async for attempt in retrying:
                with attempt:
                    reply = await self._attempt(request, attempt.retry_state.attempt_number)
        except Rejected as fault:
            return Reply("error", error=str(fault), too_long=fault.too_long, http_status=fault.status)
        except Transient as fault:
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                remedy = "Repeat the call when the server is well; it resumes."
                cause = f"{self._failures} requests in a row failed, the last with {fault}"
                self._stopped = Stopped(cause, field=self.field, remedy=remedy)
            return Reply("error", error=f"{fault} (tried {self.spec.retries + 1} times)", http_status=fault.status)
        except Stopped as stop:
            self._stopped = stop
            raise
        self._failures = 0
        return reply

    async def _attempt(self, request: dict[str, Any], number: int) -> Reply:
        if self._stopped:
            raise self._stopped
        renamed = self._renamed and "max_tokens" in request
        if renamed:
            request = {"max_completion_tokens" if key == "max_tokens" else key: v for key, v in request.items()}
        started = time.perf_counter()
        status, text, headers = await self._post(request, number)
        self._reached = True
        if self._key and len(self._key) >= 8:  # servers echo a key that they refuse
            text = text.replace(self._key, "[key]")
        try:
            body = json.loads(text) if status == 200 else None
        except (ValueError, RecursionError):
            body = None
        if isinstance(body, dict) and not body.get("error"):
            adjustments = RENAMED_LIMIT if renamed else None
            return read_reply(body, latency=time.perf_counter() - started, adjustments=adjustments)
        fault = classify(status, text.replace(f"{Path.home()}/", "~/"), headers, request, self.field)
        if not isinstance(fault, RenameMaxTokens):
            raise fault
        self._renamed = True
        return await self._attempt(request, number)

    async def _post(self, request: dict[str, Any], number: int) -> tuple[int, str, Mapping[str, str]]:
        import httpx2
        import openai

        try:
            # The body is encoded here: the SDK's own encoding walks every message, and fails on lone surrogates.
            async with asyncio.timeout(self.spec.timeout):
                content = json.dumps(request).encode("ascii")
                response = await self._sdk.post("/chat/completions", cast_to=httpx2.Response, content=content)
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            raise Transient(f"no reply within the timeout of {self.spec.timeout:g} s") from None
        except openai.APIConnectionError as error:
            cause = f"{type(error.__cause__).__name__}: {error.__cause__}".rstrip(": ")
            if not self.alive():
                raise ServerDied("the model server has exited", field=self.field) from None
            unreachable = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
            if unreachable and not self._reached and number > min(2, self.spec.retries):
                raise Stopped(
                    f"cannot connect to {self._url} ({cause})",
                    field=f"{self.field}.base_url",
                    remedy="Start the server, or correct the address.",
                ) from None
            raise Transient(f"the connection failed ({cause})") from None
        return response.status_code, response.text, response.headers


def _tls(url: str) -> ssl.SSLContext:
    """Loading the certificates takes 0.1 s, so plain HTTP gets a context without any, which would trust no one."""
    import httpx2

    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if urlsplit(url).scheme == "http" else httpx2.create_ssl_context()


def _wait(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome.exception(), "wait", None) if state.outcome else None
    return BACKOFF(state) if asked is None else asked + 0.05 * BACKOFF(state)
