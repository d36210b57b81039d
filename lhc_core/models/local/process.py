"""A model server's life (started, warmed, used, stopped), and the check that its adapter reaches the model."""

import asyncio
import math
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from lhc_core._util.errors import LhcError
from lhc_core.models.local.identity import launch_for
from lhc_core.models.local.spawn import Child
from lhc_core.study import Endpoint

if TYPE_CHECKING:
    from lhc_core.models.client import Client
    from lhc_core.store.run import Identity

START_TIMEOUT = 1800
# A request also waits for those ahead of it, which on a CPU takes longer than an endpoint's usual time-out.
REQUEST_TIMEOUT = 3600

_PROBES = ("Name a river.", "Is 17 + 26 more than 40?")
_SETTINGS = {"temperature": 0, "max_tokens": 4, "logprobs": True, "top_logprobs": 10}
# Both servers get the same requests one at a time, so an idle adapter gives the very same numbers.
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Server:
    """A running server that has answered a request."""

    client: "Client"
    child: Child

    def alive(self) -> bool:
        return self.child.process.poll() is None

    def log_tail(self) -> str:
        return self.child.log_tail()


@asynccontextmanager
async def serve(spec: Endpoint, *, name: str, identity: "Identity | None" = None) -> AsyncIterator[Server]:
    """A fresh server on a free loopback port. If it cannot start, or would not be `identity`, `Stopped` says why."""
    from lhc_core.models.faults import Stopped

    async with AsyncExitStack() as stack:
        try:
            server = await _start(spec, name, identity, stack)
        except LhcError as error:
            problem = f"the server of {name!r} did not start: {error.problem}"
            raise Stopped(problem, file=error.file, field=error.field, remedy=error.remedy) from None
        yield server


async def _start(spec: Endpoint, name: str, identity: "Identity | None", stack: AsyncExitStack) -> Server:
    from lhc_core.models.client import Client

    launch = await asyncio.to_thread(launch_for, spec, identity)
    child = stack.enter_context(Child("serve"))
    try:
        answer = await asyncio.wait_for(asyncio.to_thread(child.ask, asdict(launch)), START_TIMEOUT)
    except TimeoutError:
        raise LhcError(f"it was still loading after {START_TIMEOUT} s\n{child.log_tail()}") from None
    if spec.timeout == Endpoint.model_fields["timeout"].default:
        spec = spec.model_copy(update={"timeout": REQUEST_TIMEOUT})
    url = f"http://127.0.0.1:{answer['port']}/v1"
    client = Client(spec, name=name, base_url=url, model=launch.name, process=uuid.uuid4().hex[:12])
    server = Server(await stack.enter_async_context(client), child)
    client.alive = server.alive
    # An open port proves nothing: only a completion shows that the model runs.
    try:
        reply = await client.complete([{"role": "user", "content": "Hi"}], seed=0, overrides={"max_tokens": 1})
        cause = reply.error
    except LhcError as error:
        cause = error.problem
    if cause:
        raise LhcError(f"{cause}\n{child.log_tail()}".rstrip())
    return server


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
