"""mlx-lm's own server, held to one model and adapter, with a bounded cache and the checks that it lacks."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import mlx.core as mx
from mlx_lm import server, tokenizer_utils
from mlx_lm.models.cache import LRUPromptCache

from lhc_core._util.errors import LhcError
from lhc_core.models.local.adapters import in_format
from lhc_core.models.local.child.protocol import Chat, accept, broken_call, listen, refuse
from lhc_core.models.local.identity import Launch

CACHED_PROMPTS = 16


class _OneModel(server.ModelProvider):
    """mlx-lm applies --adapter-path only when a request asks for `default_model`. Here every request does."""

    def __init__(self, arguments: Any) -> None:
        super().__init__(arguments)
        self.tried = threading.Event()
        self.failure: Exception | None = None

    def load(self, *asked: Any) -> Any:
        return super().load("default_model", None, "default_model")

    def load_default(self) -> None:
        try:
            with ExitStack() as stack:
                if adapter := self.cli_args.adapter_path:
                    self._adapter_map["default_model"] = stack.enter_context(in_format(adapter, "mlx", mx.load, _save))
                self.load()
                mx.eval(self.model.parameters())
        except Exception as error:
            self.failure = error
        self.tried.set()


def _save(weights: dict[str, Any], file: str) -> None:
    mx.save_safetensors(file, weights)


class _EveryCall(server.ToolCallFormatter):
    """mlx-lm drops a tool call that it cannot parse, which would look as if the model had said nothing."""

    def __call__(self, texts: list[str]) -> list[Any]:
        calls: list[Any] = []
        for text in texts:
            try:
                parsed = super().__call__([text])
            except Exception:  # each model family has its own parser, with its own errors
                parsed = []
            calls += parsed or [{"type": "function", "function": broken_call(text)}]
        # The client numbers the calls that the model did not: Mistral's templates refuse mlx-lm's UUIDs.
        return [{**call, "id": None} if str(call.get("id")) not in "".join(texts) else call for call in calls]


class _Handler(server.APIHandler):
    def __init__(self, launch: Launch, chat: Chat, *args: Any, **kwargs: Any) -> None:
        self.launch, self.chat = launch, chat
        super().__init__(*args, **kwargs)

    def handle_completion(self, request: Any, stop_words: list[str]) -> None:
        # Left alone, mlx-lm reads past the window, drops unknown fields, and reports a template's error as a 404.
        try:
            self.max_tokens = accept(self.body, self.launch, self.chat).request.max_tokens
            if request.tools and not self.response_generator.model_provider.tokenizer.has_tool_calling:
                raise LhcError("mlx-lm cannot parse this model's tool calls", field="tools")
        except LhcError as error:
            return refuse(self, error)
        request.messages = self.chat.prepare(request.messages, request.tools, self.chat_template_kwargs or {})
        super().handle_completion(request, stop_words)

    def log_request(self, *args: Any) -> None:
        pass


def _as_the_template_has_it(self: Any, *args: Any, **kwargs: Any) -> Any:
    """mlx-lm would set enable_thinking for any model that can think, whatever its template's default."""
    return self._tokenizer.apply_chat_template(*args, **kwargs, return_dict=False)


def _tool_parser(infer: Callable[[Any], str | None], tokenizer: Any) -> str | None:
    """mlx-lm goes by how a template renders calls, so it has no parser for one that only asks for them (SmolLM3)."""
    template = str(tokenizer.chat_template)
    return infer(tokenizer) or ("json_tools" if "<tool_call>" in template and "arguments" in template else None)


def start(launch: Launch) -> int:
    """Load the model, and return the port that it is served on."""
    server.ToolCallFormatter = _EveryCall
    tokenizer_utils._infer_tool_parser = partial(_tool_parser, tokenizer_utils._infer_tool_parser)
    tokenizer_utils.TokenizerWrapper.apply_chat_template = _as_the_template_has_it
    provider = _OneModel(_arguments(launch))
    # --prompt-cache-bytes is not applied to seeded requests, so the bound goes on the cache itself.
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    generator = server.ResponseGenerator(provider, LRUPromptCache(CACHED_PROMPTS, max_bytes=memory // 8))
    chat = Chat(launch.folder)
    provider.tried.wait()
    if provider.failure:
        raise provider.failure

    def exit_with_generation() -> None:
        generator.join()
        os._exit(1)  # or it would go on accepting requests that it can never answer

    threading.Thread(target=exit_with_generation, daemon=True).start()
    return listen(partial(_Handler, launch, chat, generator, system_fingerprint=server.get_system_fingerprint()))


def _arguments(launch: Launch) -> Any:
    """mlx-lm builds its settings inside `main`, which ends by handing them to `run`."""
    flags = {
        "model": launch.folder,
        "adapter-path": launch.adapter,
        "temp": launch.defaults["temperature"],
        "top-p": launch.defaults["top_p"],
        "top-k": launch.defaults["top_k"],
        "min-p": launch.defaults["min_p"],
        "max-tokens": launch.defaults["max_tokens"],
        "decode-concurrency": launch.batch_size,
        "prompt-concurrency": min(launch.batch_size, 4),
        "allowed-origins": "",
        "log-level": "WARNING",
    }
    sys.argv[1:] = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    parsed = []
    server.run = lambda host, port, provider: parsed.append(provider.cli_args)
    server.main()
    return parsed[0]
