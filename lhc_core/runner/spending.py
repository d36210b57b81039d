"""What a run will spend, and what it has spent against its budget."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core.runner.progress import say
from lhc_core.store.jsonl import Record
from lhc_core.study import Budget, Endpoint
from lhc_core.study.endpoints import Price, place_of


def cost(price: Price, prompt_tokens: float, completion_tokens: float) -> float:
    return (prompt_tokens * price.input + completion_tokens * price.output) / 1e6


def usage(spec: Endpoint, calls: int, sent: int, received: int) -> Record:
    """A row of an estimate. A local model is free, and the cost of a hosted one without a price is unknown."""
    price = cost(spec.price, sent, received) if spec.price else 0.0 if spec.serve or not calls else float("nan")
    return {"calls": calls, "prompt_tokens": sent, "completion_tokens": received, "cost": price}


def money(amount: float, price: Price) -> str:
    return f"{amount:,.{2 if amount >= 0.1 else 4}f} {price.currency or 'USD'}"


def announce(rows: Iterable[Record], models: Mapping[str, Endpoint]) -> None:
    """Before the first request, say what each hosted model will be sent and what that costs."""
    for row in rows:
        if row["calls"] and (spec := models[row["name"]]).base_url:
            amount = f"about {money(row['cost'], spec.price)}" if spec.price else "unknown, as it has no `price`"
            if spec.price and "cost_at_limit" in row:
                amount += f", or {money(row['cost_at_limit'], spec.price)} if every episode runs to its limits"
            tokens = f"about {row['prompt_tokens']:,} tokens in and {row['completion_tokens']:,} out"
            say(f"Estimate for {row['name']}: {row['calls']:,} requests, {tokens}. Cost: {amount}.")


@dataclass
class Meter:
    """Counts stored records. `models` is by arm name, with the judge as "judge"."""

    budget: Budget | None
    models: Mapping[str, Endpoint]
    calls: int = 0
    tokens: int = 0
    cost: float = 0

    def __post_init__(self) -> None:
        for name, spec in self.models.items():
            if self.budget and self.budget.cost is not None and spec.base_url and not spec.price:
                raise LhcError(
                    "is missing, so budget.cost cannot be kept",
                    field=f"{place_of(name)}.price",
                    remedy="Add 'price: {input: ..., output: ...}' per million tokens (0 if free), or limit tokens.",
                )

    def add(self, name: str, record: Mapping[str, Any]) -> None:
        """Where the server reported no usage, four characters count as a token: unknown is not free."""
        if name not in self.models or record.get("status") == "error":
            return
        text = f"{record.get('reasoning') or ''}{record.get('response') or record.get('reply') or ''}"
        sent = record.get("prompt_tokens") or (record.get("prompt_chars") or 0) // 4
        received = record.get("completion_tokens") or len(text) // 4
        self.calls += record.get("calls", 1)
        self.tokens += sent + received
        if price := self.models[name].price:
            self.cost += cost(price, sent, received)

    def exceeded(self) -> str | None:
        """Which limit has been reached, in words."""
        for key, limit in self.budget or ():
            if limit is not None and getattr(self, key) >= limit:
                return f"budget.{key} of {limit:,.10g} is reached ({getattr(self, key):,.8g} spent)"
        return None
