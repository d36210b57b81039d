"""The one way to a model server, and what its completions hold, with the answer kept apart from the reasoning."""

import asyncio
import json
import os
import re
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import tenacity

from lhc_core._util.workspace import portable
from lhc_core.models.faults import Rejected, RenameMaxTokens, ServerDied, Stopped, Transient, classify
from lhc_core.store.attempts import RENAMED_LIMIT
from lhc_core.study import Endpoint
from lhc_core.study.endpoints import place_of
from lhc_core.tasks.schema import Message

_THINKING = re.compile(r"\s*<(think|thinking)>(.*?)(?:</\1>|\Z)", re.DOTALL)

BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=30) + tenacity.wait_random(0, 0.5)
FAILURES_IN_A_ROW = 32  # requests that ran out of retries, with no success between them: the server is down


@dataclass(frozen=True)
class Reply:
    status: str  # answered | no_answer (the model gave none) | error (the request failed)
    text: str | None = None
    reasoning: str | None = None
    tool_calls: tuple[dict[str, Any], ...] = ()  # as the server sent them
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None  # of the prompt's, those that the server did not have to read again
    latency: float | None = None
    served_model: str | None = None
    provider: str | None = None
    fingerprint: str | None = None
    adjustments: str | None = None
    logprobs: Any = None
    error: str | None = None
    too_long: bool = False  # the error is that the prompt does not fit the model's window
    http_status: int | None = None  # of the server's error reply


def read_reply(body: Any, *, latency: float, adjustments: str | None) -> Reply:
    """The first choice of a completion. A body without one is a fault, and never an answer."""
    choices = body.get("choices") if isinstance(body, dict) else None
    choice = choices[0] if isinstance(choices, list) and choices else None
    if not isinstance(choice, dict) or not isinstance(message := choice.get("message"), dict):
        raise Transient("the reply has no choices")
    if choice.get("error") or choice.get("finish_reason") == "error":
        cause = _label(str(choice.get("error") or "no cause given")[:300])
        raise Transient(f"the provider failed in mid-answer: {cause}")

    text, thought = split_reasoning(_text(message.get("content")) or _text(message.get("refusal")))
    thoughts = (_text(message.get("reasoning") or message.get("reasoning_content")), _thinking_parts(message), thought)
    calls = message.get("tool_calls")
    calls = tuple(call for call in calls if isinstance(call, dict)) if isinstance(calls, list) else ()
    answered = bool(text.strip() or calls)
    filtered = not answered and choice.get("finish_reason") == "content_filter"
    usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
    details = usage.get("prompt_tokens_details")
    return Reply(
        status="answered" if answered else "error" if filtered else "no_answer",
        text=text if text.strip() else None,
        reasoning="\n".join(part for part in thoughts if part.strip()) or None,
        tool_calls=calls,
        finish_reason=_label(choice.get("finish_reason")),
        prompt_tokens=_count(usage.get("prompt_tokens")) or None,  # some servers send 0 for "not counted"
        completion_tokens=_count(usage.get("completion_tokens")),
        cached_tokens=_count(details.get("cached_tokens")) if isinstance(details, dict) else None,
        latency=round(latency, 3),
        served_model=portable(_label(body.get("model"))),
        provider=_label(body.get("provider")),
        fingerprint=_label(body.get("system_fingerprint")),
        adjustments=adjustments,
        logprobs=choice.get("logprobs"),
        error="the provider's content filter withheld the answer" if filtered else None,
    )


def split_reasoning(content: str) -> tuple[str, str]:
    """The answer, and the reasoning that came before it. A block that is never closed leaves no answer."""
    thoughts = []
    before, closed, after = content.partition("</think>")
    if closed and "<think>" not in before:  # the chat template opened the block
        thoughts, content = [before], after
    while match := _THINKING.match(content):
        thoughts.append(match[2])
        content = content[match.end() :]
    return (content.lstrip() if thoughts else content), "\n".join(thoughts).strip()


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(part.get("text") if isinstance(part, dict) else part) for part in content)
    return content if isinstance(content, str) else ""


def _thinking_parts(message: dict[str, Any]) -> str:
    parts = message.get("content")
    return "".join(_text(p.get("thinking")) for p in parts if isinstance(p, dict)) if isinstance(parts, list) else ""


def _label(value: Any) -> str | None:
    """Text that is used as a key and shown in messages, so with control characters and lone surrogates escaped."""
    if not (isinstance(value, str) and value):
        return None
    return value if value.isprintable() else ascii(value)[1:-1]


def _count(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None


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
