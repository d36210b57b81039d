"""Many sequences in one forward pass, without padding.

The new tokens of every sequence are laid end to end as a batch of one. Every layer but attention treats tokens
alone, so they share one read of the weights; attention runs per sequence, over that sequence's own keys and values.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface


@dataclass
class Span:
    """The tokens of one sequence that a forward pass reads."""

    state: Any  # packed: a tensor of (layer, keys or values, head, position, width). Plain: the model's own cache
    start: int
    tokens: list[int]
    _masks: dict[int | None, Any] = field(default_factory=dict)

    def mask(self, first: int, window: int | None, like: Any) -> Any:
        """What to add to the scores of the keys from `first` on. Layers with the same window share it."""
        if window not in self._masks:
            there = torch.arange(first, self.start + len(self.tokens), device=like.device)
            behind = there[self.start - first :, None] - there
            hidden = (behind < 0) | (behind >= window) if window else behind < 0
            self._masks[window] = like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
        return self._masks[window]


class Packed:
    """Batches and shares prefixes. For the architectures in `identity.BATCHED_TYPES`."""

    def __init__(self, model: Any) -> None:
        AttentionInterface.register("lhc_packed", _attend)
        model.set_attn_implementation("lhc_packed")
        self.model, config = model, model.config
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        self._shape = (config.num_hidden_layers, 2, config.num_key_value_heads, width)
        self.bytes_per_token = torch.Size(self._shape).numel() * model.dtype.itemsize
        self.step_tokens = 512 if model.device.type == "cpu" else 2048
        if model.device.type == "cpu" and model.dtype == torch.float32 and torch.backends.mkl.is_available():
            for layer in model.modules():
                if type(layer) is torch.nn.Linear:
                    layer.forward = partial(_weights_first, layer)

    def new_state(self, capacity: int, source: Any, shared: int) -> Any:
        """Room for `capacity` tokens, of which the first `shared` are copied from `source`."""
        state = torch.empty(
            *self._shape[:3], capacity, self._shape[3], dtype=self.model.dtype, device=self.model.device
        )
        if shared:
            state[..., :shared, :] = source[..., :shared, :]
        return state

    def forward(self, spans: list[Span]) -> Any:
        """The logits after each span's last token."""
        device = self.model.device
        positions = [span.start + n for span in spans for n in range(len(span.tokens))]
        return self.model(
            input_ids=torch.tensor([[token for span in spans for token in span.tokens]], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor([len(span.tokens) for span in spans], device=device).cumsum(0) - 1,
            use_cache=False,
            spans=spans,
        ).logits[0]


class Plain:
    """Any other architecture, by the model's own cache: one sequence at a time, from its first token."""

    bytes_per_token = 0
    step_tokens = 1 << 30

    def __init__(self, model: Any) -> None:
        self.model = model

    def new_state(self, capacity: int, source: Any, shared: int) -> Any:
        return {"use_cache": True}

    def forward(self, spans: list[Span]) -> Any:
        (span,) = spans
        tokens = torch.tensor([span.tokens], device=self.model.device)
        last_only = {"logits_to_keep": 1} if self.model._supports_logits_to_keep() else {}
        output = self.model(input_ids=tokens, **span.state, **last_only)
        names = [name for name in ("cache", "past_key_values", "cache_params") if name in output]
        if not names:
            raise RuntimeError("this architecture returns no cache that the server knows")
        span.state[names[0]] = output[names[0]]
        return output.logits[:, -1]


def _weights_first(layer: torch.nn.Linear, inputs: Any) -> Any:
    """What the layer gives. For the few rows of a small batch, MKL is up to twice as fast in this order."""
    rows = inputs.flatten(0, -2)
    if not 1 < len(rows) <= 10:
        return torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    outputs = (layer.weight @ rows.T).T.contiguous().unflatten(0, inputs.shape[:-1])
    return outputs if layer.bias is None else outputs + layer.bias


def _attend(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    attention_mask: Any,
    *,
    spans: list[Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Any, None]:
    """transformers' attention interface: (1, head, token, width) in, (1, token, head, width) out."""
    heads = key.shape[1]
    sizes = [len(span.tokens) for span in spans]
    queries = query[0].unflatten(0, (heads, -1)).split(sizes, dim=2)  # (key head, group, token, width)
    fresh = torch.cat([key, value]).split(sizes, dim=2)
    outputs = []
    for span, size, asked, new in zip(spans, sizes, queries, fresh, strict=True):
        end = span.start + size
        first = max(0, span.start + 1 - sliding_window) if sliding_window else 0
        state = span.state[module.layer_idx]
        state[:, :, span.start : end] = new
        keys, values = state[:, :, None, first:end]
        if size == 1:  # a group's heads take the place of tokens, so the keys are read once for all of them
            output = scaled_dot_product_attention(asked.transpose(1, 2), keys, values, scale=scaling).transpose(1, 2)
        else:
            mask = span.mask(first, sliding_window, asked)
            keys, values = (part.expand(-1, asked.shape[1], -1, -1) for part in (keys, values))
            output = scaled_dot_product_attention(asked, keys, values, attn_mask=mask, scale=scaling)
        outputs.append(output)
    return torch.cat(outputs, dim=2).flatten(0, 1).transpose(0, 1)[None], None
