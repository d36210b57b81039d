"""A model server's life: started, warmed, used, stopped."""

import asyncio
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
