"""Does the adapter reach the model? If not, a fine-tune would be compared with its base under another name."""

import math

from lhc_core._util.errors import LhcError
from lhc_core.models.local.process import serve
from lhc_core.study import Endpoint

_PROBES = ("Name a river.", "Is 17 + 26 more than 40?")
_SETTINGS = {"temperature": 0, "max_tokens": 4, "logprobs": True, "top_logprobs": 10}
# Both servers get the same requests one at a time, so an idle adapter gives the very same numbers.
_TOLERANCE = 1e-5


async def check_adapter(spec: Endpoint, *, name: str) -> None:
    """Refuse an adapter with which the server gives the same log-probabilities as without it."""
    if not spec.adapter:
        return
    tuned = await _logprobs(spec, name)
    base = await _logprobs(spec.model_copy(update={"adapter": None}), name)
    if tuned.keys() == base.keys() and all(abs(tuned[key] - base[key]) <= _TOLERANCE for key in base):
        raise LhcError(
            f"the adapter of {name!r} changes nothing: the model gives the same log-probabilities without it",
            field="adapter",
            remedy="Check that it was trained, saved after training, and made for this model.",
        )


async def _logprobs(spec: Endpoint, name: str) -> dict[tuple[str, int, str], float]:
    """The likeliest tokens at each step of each probe, from a server started and asked as the run's will be."""
    found: dict[tuple[str, int, str], float] = {}
    async with serve(spec, name=name) as server:
        for probe in _PROBES:
            reply = await server.client.complete([{"role": "user", "content": probe}], seed=0, overrides=_SETTINGS)
            steps = (reply.logprobs or {}).get("content") or []
            values = {
                (probe, n, t["token"]): t["logprob"] for n, step in enumerate(steps) for t in step["top_logprobs"]
            }
            if not values or any(math.isnan(value) for value in values.values()):
                raise LhcError(
                    f"{name!r} gave no usable log-probabilities ({reply.error or 'they are not numbers'})",
                    field="adapter",
                    remedy="Check that training did not diverge.",
                )
            found |= values
    return found
