"""One request's choice of the next token."""

import secrets
from typing import Any

import torch
import transformers

from lhc_core.models.local.options import Request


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
