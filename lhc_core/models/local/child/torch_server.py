"""A chat-completions server over transformers."""

import json
import os
import select
import socket
import threading
import time
import uuid
from functools import partial
from http.server import BaseHTTPRequestHandler
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

from lhc_core._util.errors import LhcError
from lhc_core.models.local.adapters import in_format
from lhc_core.models.local.backends import Request
from lhc_core.models.local.child.attention import Packed, Plain
from lhc_core.models.local.child.engine import Engine, Job
from lhc_core.models.local.child.protocol import Chat, Parser, accept, listen, parser_for, refuse, send
from lhc_core.models.local.identity import Launch


def start(launch: Launch) -> int:
    """Load the model, and return the port that it is served on."""
    model, chat = load_model(launch), Chat(launch.folder)
    if launch.device == "cuda":
        memory = int(torch.cuda.mem_get_info()[0] * 0.6)
    else:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
    engine = Engine((Packed if launch.prompt_cache else Plain)(model), batch_size=launch.batch_size, memory=memory)
    threading.Thread(target=engine.run_forever, daemon=True).start()
    ends = model.generation_config.eos_token_id
    end_tokens = {*(ends if isinstance(ends, list) else [ends]), chat.tokenizer.eos_token_id}
    return listen(partial(_Handler, launch, chat, engine, end_tokens))


def load_model(launch: Launch) -> Any:
    # Hopper GPUs prefer cuDNN's attention, which plans anew for each length of keys, and so for each token decoded.
    torch.backends.cuda.enable_cudnn_sdp(False)
    model, report = AutoModelForCausalLM.from_pretrained(
        launch.folder,
        dtype=launch.dtype,
        device_map="cuda" if launch.device == "cuda" else None,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):  # transformers would fill them with random numbers
        problem = f"the model's files lack {len(missing)} of its weights, such as {missing[0]}"
        raise LhcError(problem, remedy="Save or download it again.")
    return (_with_adapter(model, launch.adapter, launch) if launch.adapter else model).eval()


def _with_adapter(model: Any, adapter: str, launch: Launch) -> Any:
    import peft

    with in_format(adapter, launch.backend, load_file, save_file) as folder:
        tuned = peft.PeftModel(model, peft.PeftConfig.from_pretrained(folder))
        report = tuned.load_adapter(folder, "default", torch_device=launch.device)
    if wrong := [*report.unexpected_keys, *report.missing_keys]:  # PEFT would apply the rest without a word
        problem = f"the adapter does not fit the model: {len(wrong)} weights have no counterpart, such as {wrong[0]}"
        raise LhcError(problem, remedy="Give the model that the adapter was trained on.")
    # Merging is faster, but in 16 bits it would round a small update away.
    if launch.dtype == "float32" and not getattr(model, "is_quantized", False) and not _adapts_tied_weights(model):
        return tuned.merge_and_unload()
    return tuned.get_base_model()


def _adapts_tied_weights(model: Any) -> bool:
    """Merging into the embedding would also change the output layer that shares its weights, and the reverse."""
    return any(hasattr(layer, "base_layer") for layer in (model.get_input_embeddings(), model.get_output_embeddings()))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, launch: Launch, chat: Chat, engine: Engine, end_tokens: set[int], *args: Any) -> None:
        self.launch, self.chat, self.engine, self.end_tokens = launch, chat, engine, end_tokens
        super().__init__(*args)

    def do_POST(self) -> None:
        try:
            request, prompt, tokens = accept(self._read_body(), self.launch, self.chat)
            parser = self._parser(request) if request.tools else None
        except LhcError as error:
            return refuse(self, error)
        stops = [request.stop] if isinstance(request.stop, str) else request.stop
        job = Job(request, tokens, partial(self._is_finished, stops))
        self.engine.arrivals.put(job)
        while not job.done.wait(0.5):
            if self._client_left():
                job.abandoned = self.close_connection = True
                return
        if job.error:
            return refuse(self, LhcError(job.error, remedy="Check the weights, or use a wider number type."))
        text = self.chat.decode([token for token in job.reply if token not in self.end_tokens])
        text = text[: min((text.index(stop) for stop in stops if stop in text), default=None)]
        if prompt.rstrip().endswith("<think>"):  # the template opened it: unless it is closed, there is no answer
            text = "<think>" + text
        send(self, 200, self._completion(job, text, parser))

    def _read_body(self) -> Any:
        try:
            data = self.rfile.read(max(0, int(self.headers.get("Content-Length", 0))))
            if self.path != "/v1/chat/completions":
                raise LhcError("this server answers only /v1/chat/completions")
            return json.loads(data)
        except ValueError:
            raise LhcError("the request is not JSON") from None

    def _parser(self, request: Request) -> Parser:
        """Judged on a blank conversation: what a user or the model wrote says nothing of the template."""
        blank = [{"role": "user", "content": "Hi"}]
        return parser_for(self.chat.render(blank, request.tools, request.chat_template_kwargs))

    def _is_finished(self, stops: list[str], reply: list[int]) -> bool:
        if reply[-1] in self.end_tokens:
            return True
        return any(stop in self.chat.decode(reply[-len(stop.encode()) - 2 :]) for stop in stops)

    def _client_left(self) -> bool:
        try:
            return bool(select.select([self.connection], [], [], 0)[0]) and not self.connection.recv(1, socket.MSG_PEEK)
        except OSError:
            return True

    def _completion(self, job: Job, text: str, parser: Parser | None) -> dict[str, Any]:
        text, functions = parser(text) if parser else (text, [])
        message: dict[str, Any] = {"role": "assistant", "content": text}
        choice: dict[str, Any] = {"index": 0, "message": message, "finish_reason": job.finish_reason}
        if functions:
            # Unique in a conversation, and the same in a replay: a template may show the id to the model.
            message["tool_calls"] = [
                {"id": f"call_{job.prompt_length}_{n}", "type": "function", "function": function}
                for n, function in enumerate(functions)
            ]
            if job.finish_reason == "stop":
                choice["finish_reason"] = "tool_calls"
        if job.request.logprobs:
            steps = [[{"token": self.chat.decode([t]), "logprob": p} for t, p in step] for step in job.logprobs]
            choice["logprobs"] = {"content": [{**chosen, "top_logprobs": top} for chosen, *top in steps]}
        return {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self.launch.name,
            "choices": [choice],
            "usage": {
                "prompt_tokens": job.prompt_length,
                "completion_tokens": len(job.reply),
                "total_tokens": len(job.tokens),
                "prompt_tokens_details": {"cached_tokens": job.cached},
            },
        }

    def log_request(self, *args: Any) -> None:
        pass
