"""The one way to a model server."""

import asyncio
import base64
import html.entities
import json
import os
import random
import re
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from lhc_core.models import pacing
from lhc_core.models.faults import RateLimited, Rejected, ServerDied, Stopped, Transient, classify
from lhc_core.models.quirks import Request, Workaround
from lhc_core.models.replies import Reply as Reply
from lhc_core.models.replies import blame_bad_call, read_reply
from lhc_core.store.attempts import SEVERAL
from lhc_core.study import Endpoint
from lhc_core.study.endpoints import place_of
from lhc_core.tasks.schema import Message

FAILURES_IN_A_ROW = 32  # requests that ran out of retries, with no success between them
OUTAGES = 3  # that one request may sit out: it could be what brings the server down
LARGEST_REPLY = 8 << 20  # bytes: some two million tokens


def backoff(tries: int) -> float:
    """Seconds to wait after this many tries."""
    return min(2.0 ** (tries - 2), 30) + random.uniform(0, 0.5)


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


def echoes(key: str) -> re.Pattern[str]:
    """Finds a key that a server repeats: as it is, in base64, or escaped for JSON, a URL or HTML."""

    def forms(char: str) -> str:
        code = ord(char)
        named = [name for name, value in html.entities.html5.items() if value == char and name.endswith(";")]
        entity = "|".join([f"#0{{0,4}}{code};", f"#x0{{0,4}}{code:x};", *named])
        escaped = rf"%(?:25){{0,3}}{code:x}|\\{{1,8}}(?:u00|x){code:x}|(?:&|\\{{1,8}}u0026)(?:amp;){{0,3}}(?:{entity})"
        plain = char if char.isalnum() else rf"\\{{0,8}}{re.escape(char)}"
        return f"(?:{plain}|(?i:{escaped}))"

    # In base64 it reads in one of three ways, by where it starts, and its ends depend on its neighbours.
    encoded = (base64.b64encode(b" " * shift + key.encode()).decode().rstrip("=")[2 * shift : -1] for shift in range(3))
    return re.compile("|".join("".join(map(cache(forms), text)) for text in (key, *encoded)))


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
        import httpx2
        import openai

        self.spec, self.name, self.process = spec, name, process
        self.field = place_of(name)
        self.alive: Callable[[], bool] = lambda: True
        self._url = base_url or str(spec.base_url)
        key = api_key(spec, self.field)
        self._echo = echoes(key) if key and len(key) >= 8 else None  # shorter ones are placeholders, like "ollama"
        self._body = {"model": model or spec.model, **sampling(spec), **spec.extra_body, **(body or {})}
        self._workarounds: dict[Workaround, None] = {}
        self._reached = False
        self._failures = 0
        self._stopped: Stopped | None = None
        # Whoever lowers `retries` wants to hear of a failure soon, and a server of our own is restarted instead.
        self._patient = not spec.serve and spec.retries >= Endpoint.model_fields["retries"].default
        # The SDK's HTTP client, without its request builder, which adds headers from the OPENAI_* variables to any
        # address and takes most of a request's CPU time.
        proxied = urlsplit(self._url).hostname not in ("localhost", "127.0.0.1", "::1")
        self._http = openai.DefaultAioHttpClient(verify=_tls(self._url), follow_redirects=False, trust_env=proxied)
        self._address = httpx2.URL(f"{self._url}/chat/completions")
        self._headers = {
            "Authorization": f"Bearer {key or 'none'}",
            "Content-Type": "application/json",
            "Accept": "application/json",
            "Accept-Encoding": "identity",
            "User-Agent": "lhc-workbench",
        }

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._http.aclose()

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
        try:
            reply = await self._with_retries(request)
        except Rejected as fault:
            pacing.pace_of(self.field).stalled_since = None
            reply = Reply("error", error=str(fault), too_long=fault.too_long, http_status=fault.status)
            if fault.finish_reason == "length":  # every token that was allowed has been spent
                return Reply("no_answer", finish_reason="length", completion_tokens=request.get("max_tokens"))
            return blame_bad_call(replace(reply, finish_reason=fault.finish_reason))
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
        return blame_bad_call(reply)

    async def _with_retries(self, request: Request) -> Reply:
        """A request that uses up its retries starts afresh if the server turns out to have been down."""
        pace, tries, outages = pacing.pace_of(self.field), 0, 0
        while True:
            try:
                return await self._attempt(request, tries := tries + 1)
            except Transient as fault:
                if tries == 1:
                    since = pacing.monotonic()
                if tries <= self.spec.retries:
                    await pacing.sleep(backoff(tries) if fault.wait is None else fault.wait + 0.05 * backoff(tries))
                elif self._patient and outages < OUTAGES and await pace.was_down(since, self._attempt):
                    tries, outages = 0, outages + 1
                else:
                    raise

    async def _attempt(self, request: Request, number: int = 1) -> Reply:
        """One try. Waiting out a rate limit does not count as another, nor does meeting a server's own rules."""
        pace = pacing.pace_of(self.field)
        while True:
            async with pace.place():
                if self._stopped:
                    raise self._stopped
                try:
                    if reply := await self._exchange(request, number, pace):
                        return reply
                except RateLimited as fault:
                    pace.slow_down()
                    if not self._patient:
                        raise
                    await pace.wait(fault, backoff(1), "rate limited")  # and no other takes its place meanwhile

    async def _exchange(self, request: Request, number: int, pace: pacing.Pace) -> Reply | None:
        """The reply, or None if the request should go again with a workaround that has now been learnt."""
        made = []
        for workaround in self._workarounds:
            if (changed := workaround.apply(request)) != request:
                request = changed
                made.append(workaround.adjustment)
        sent, started = pacing.monotonic(), time.perf_counter()
        status, text, headers = await self._post(request, number, reached=self._reached or bool(pace.known_good))
        self._reached = True
        try:
            body = json.loads(text) if status == 200 else None
        except (ValueError, RecursionError):
            body = None
        if isinstance(body, dict) and not body.get("error"):
            reply = read_reply(body, latency=time.perf_counter() - started, adjustments=SEVERAL.join(made) or None)
            pace.answered(request, (reply.prompt_tokens or 0) + (reply.completion_tokens or 0), sent)
            return reply
        fault = classify(status, text.replace(f"{Path.home()}/", "~/"), headers, request, self.field)
        if isinstance(fault, Exception):
            raise fault
        if fault.adjustment in made:  # two workarounds undo each other
            raise Rejected(f"HTTP {status}: the server refuses the request even though {fault.adjustment}", status)
        self._workarounds[fault] = None
        return None

    async def _post(self, request: Request, number: int, *, reached: bool) -> tuple[int, str, Mapping[str, str]]:
        import aiohttp
        import httpx2

        content, data = json.dumps(request).encode("ascii"), bytearray()  # in ASCII, lone surrogates travel too
        options = {"timeout": {"connect": 20}}
        post = httpx2.Request("POST", self._address, headers=self._headers, content=content, extensions=options)
        try:
            async with (
                asyncio.timeout(self.spec.timeout),
                aclosing(await self._http.send(post, stream=True)) as response,
            ):
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > LARGEST_REPLY:
                        problem = f"the reply is larger than the limit of {LARGEST_REPLY >> 20} MB: set max_tokens"
                        raise Rejected(problem, response.status_code)
        except TimeoutError:
            raise Transient(f"no reply within the timeout of {self.spec.timeout:g} s") from None
        except (httpx2.RequestError, aiohttp.ClientError) as error:
            inner = error.__cause__ if isinstance(error, httpx2.RequestError) and error.__cause__ else error
            cause = self._without_key(f"{type(inner).__name__}: {inner}".rstrip(": "))[:400]
            if not self.alive():
                raise ServerDied("the model server has exited", field=self.field) from None
            unreachable = isinstance(inner, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            if unreachable and not reached and number > min(2, self.spec.retries):
                raise Stopped(
                    f"cannot connect to {self._url} ({cause})",
                    field=f"{self.field}.base_url",
                    remedy="Start the server, or correct the address.",
                ) from None
            raise Transient(f"the connection failed ({cause})") from None
        return response.status_code, self._without_key(data.decode(errors="replace")), response.headers

    def _without_key(self, text: str) -> str:
        return self._echo.sub("[key]", text) if self._echo else text


def _tls(url: str) -> ssl.SSLContext:
    """Loading the certificates takes 0.1 s, so plain HTTP gets a context without any, which would trust no one."""
    import httpx2

    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if urlsplit(url).scheme == "http" else httpx2.create_ssl_context()
