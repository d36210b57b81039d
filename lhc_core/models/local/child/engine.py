"""Continuous batching: each step gives every running request a token, and reads a piece of one new prompt."""

import os
import queue
import secrets
import threading
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

from lhc_core.models.local.backends import Request
from lhc_core.models.local.child.attention import Packed, Plain, Span


class Sampler:
    """It owns its random numbers, so its choices do not depend on which other requests are being served."""

    def __init__(self, request: Request, prompt_length: int, device: Any) -> None:
        self.request, self.prompt_length = request, prompt_length
        self.generator = torch.Generator(device)
        self.generator.manual_seed(secrets.randbits(63) if request.seed is None else request.seed)
        self.filters = []
        if request.top_k:
            self.filters.append(transformers.TopKLogitsWarper(request.top_k))
        if request.top_p < 1:
            self.filters.append(transformers.TopPLogitsWarper(request.top_p))
        if request.min_p:
            self.filters.append(transformers.MinPLogitsWarper(request.min_p))

    def choose(self, logits: Any, tokens: list[int]) -> int:
        """`tokens` is the prompt and the reply so far."""
        request, scores = self.request, logits.float()[None]
        if not scores.max().isfinite():
            raise FloatingPointError("the model's logits are not numbers")
        if request.repetition_penalty != 1:
            penalise = transformers.RepetitionPenaltyLogitsProcessor(float(request.repetition_penalty))
            scores = penalise(torch.tensor([tokens], device=scores.device), scores)
        if request.presence_penalty or request.frequency_penalty:
            reply = torch.tensor(tokens[self.prompt_length :], dtype=torch.long, device=scores.device)
            counts = reply.bincount(minlength=scores.shape[1])
            scores = scores - request.frequency_penalty * counts - request.presence_penalty * (counts > 0)
        if request.temperature < 1e-6:
            return int(scores.argmax())
        scores = scores / request.temperature
        for keep in self.filters:
            scores = keep(None, scores)
        # Gumbel-max: float noise changes the choice only when the two leading tokens all but tie.
        uniform = torch.rand(scores.shape, generator=self.generator, device=scores.device)
        return int((scores - uniform.log_().neg_().log_()).argmax())


@dataclass(eq=False)
class Job:
    """One request, from its arrival until its keys and values leave the cache."""

    request: Request
    tokens: list[int]  # the prompt, then the reply
    is_finished: Callable[[list[int]], bool]  # given the reply so far
    done: threading.Event = field(default_factory=threading.Event)
    abandoned: bool = False
    finish_reason: str | None = None
    error: str | None = None
    logprobs: list[list[tuple[int, float]]] = field(default_factory=list)  # per step: the choice, then the likeliest
    state: Any = None
    read: int = 0  # how many of `tokens` are in `state`
    cached: int = 0  # how many of those were copied from another job

    def __post_init__(self) -> None:
        self.prompt_length = len(self.tokens)
        self.capacity = self.prompt_length + self.request.max_tokens

    @property
    def reply(self) -> list[int]:
        return self.tokens[self.prompt_length :]


class Engine:
    """Keys and values stay within `memory` bytes, except that a job which is too large for that runs alone."""

    def __init__(self, runner: Packed | Plain, *, batch_size: int, memory: int) -> None:
        self.runner, self.batch_size, self.memory = runner, batch_size, memory
        self.arrivals: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self.waiting: deque[Job] = deque()
        self.running: dict[Job, Sampler] = {}
        self.finished: deque[Job] = deque(maxlen=batch_size if isinstance(runner, Packed) else 0)

    def run_forever(self) -> None:
        try:
            while True:
                self.step()
        finally:
            traceback.print_exc()
            os._exit(1)  # or the server would go on accepting requests that it can never answer

    @torch.inference_mode()
    def step(self) -> None:
        while not self.arrivals.empty() or not (self.waiting or self.running):
            self.waiting.append(self.arrivals.get())
        for job in [job for job in self.running if job.abandoned]:
            self._retire(job)
        self._admit()
        if not (jobs := list(self.running)):
            return
        spans = [Span(job.state, job.read, job.tokens[job.read : job.read + self.runner.step_tokens]) for job in jobs]
        for job, span, logits in zip(jobs, spans, self.runner.forward(spans), strict=True):
            job.read += len(span.tokens)
            if job.read == len(job.tokens):
                self._extend(job, logits)

    def _admit(self) -> None:
        # One prompt is read at a time, so that the next job can copy all that the two have in common.
        while self.waiting and len(self.running) < self.batch_size:
            if any(job.read < job.prompt_length - 1 for job in self.running):
                return
            job = self.waiting[0]
            if self.running and not self._fits([job, *self.running]):
                return
            self.waiting.popleft()
            if job.abandoned:
                continue
            source, job.cached = self._longest_prefix(job)
            while self.finished and not self._fits([job, *self.running, *self.finished]):
                self.finished.popleft()
            job.state, job.read = self.runner.new_state(job.capacity, source, job.cached), job.cached
            self.running[job] = Sampler(job.request, job.prompt_length, self.runner.model.device)

    def _fits(self, jobs: list[Job]) -> bool:
        return sum(job.capacity for job in jobs) * self.runner.bytes_per_token <= self.memory

    def _longest_prefix(self, job: Job) -> tuple[Any, int]:
        """The last token of the prompt is always read again: its logits are not kept."""
        others = (*self.running, *self.finished)
        shared = [(other.state, _in_common(job.tokens[:-1], other.tokens[: other.read])) for other in others]
        return max(shared, key=lambda pair: pair[1], default=(None, 0))

    def _extend(self, job: Job, logits: Any) -> None:
        try:
            token = self.running[job].choose(logits, job.tokens)
        except FloatingPointError as error:
            job.error = str(error)
            return self._retire(job)
        job.tokens.append(token)
        if job.request.logprobs:
            logprobs = logits.float().log_softmax(-1)
            shown = [token, *logprobs.topk(job.request.top_logprobs).indices.tolist()]
            job.logprobs.append(list(zip(shown, logprobs[shown].tolist(), strict=True)))
        if job.is_finished(job.reply):
            job.finish_reason = "stop"
        elif len(job.tokens) == job.capacity:
            job.finish_reason = "length"
        if job.finish_reason:
            self._retire(job)

    def _retire(self, job: Job) -> None:
        del self.running[job]
        if not job.error:
            self.finished.append(job)
        job.done.set()


def _in_common(one: list[int], other: list[int]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
