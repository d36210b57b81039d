"""Token counts, under the names that each API gives them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from lhc_core.store.jsonl import Record

_CACHE_READ = ("cache_read_input_tokens", "input_tokens_cache_read", "cache_read_tokens", "cached_tokens")
_CACHE_WRITE = ("cache_creation_input_tokens", "input_tokens_cache_write")
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_IN_A_MESSAGE = ("usage", "usage_metadata", "models_usage")


def _count(usage: Record, *names: str) -> int | None:
    return next((n for n in map(usage.get, names) if isinstance(n, int) and 0 <= n < 1 << 50), None)


def tokens(usages: Iterable[Any]) -> Record:
    """The sums over these calls. `prompt_tokens` includes `cached_tokens`; what no call records is absent."""
    sums: Counter[str] = Counter()
    for usage in (usage for usage in usages if isinstance(usage, dict)):
        sent, received = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens", "output_tokens")
        cached = _count(usage, *_CACHE_READ)
        if sent is None and (sent := _count(usage, "input_tokens")) is not None:
            # Anthropic and newer Inspect logs count the cache apart from the input. The total shows which.
            apart, total = (cached or 0) + (_count(usage, *_CACHE_WRITE) or 0), _count(usage, "total_tokens")
            sent += apart if total is None or apart > sent or total >= sent + apart + (received or 0) else 0
        for details in (usage[name] for name in _DETAILS if isinstance(usage.get(name), dict)):
            cached = _count(details, "cached_tokens", "cache_read")
        found = {"prompt_tokens": sent, "completion_tokens": received, "cached_tokens": cached}
        sums.update({name: n for name, n in found.items() if n is not None})
    return dict(sums)


def spent(record: Record) -> Record:
    """For a record that gives no counts of its own: those of its `usage`, or else of the agent's messages."""
    messages = record["messages"] if isinstance(record["messages"], list) else []
    turns = (m.get("data") or m.get("kwargs") or m for m in messages if m.get("role") not in ("user", "tool"))
    usages = (turn.get(name) for turn in turns if isinstance(turn, dict) for name in _IN_A_MESSAGE)
    return tokens([record.get("usage")]) or tokens(usages)
