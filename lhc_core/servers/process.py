"""A model server's life: started, warmed, used, stopped."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from lhc_core.errors import LhcError
from lhc_core.servers.identity import prepare
from lhc_core.servers.spawn import Child
from lhc_core.study import Endpoint

if TYPE_CHECKING:
    from lhc_core.client import Client
    from lhc_core.runs.model import Identity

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
    """A fresh server on a free loopback port. Given the `identity` on record, it refuses files that have changed."""
    from lhc_core.client import Client

    launch, current = await asyncio.to_thread(prepare, spec)
    if changed := [key for key, value in current.items() if identity and identity.get(key, value) != value]:
        raise LhcError(
            f"arm {name!r} changed during the run ({', '.join(changed)})",
            remedy="Restore its files and resume, or run the new ones as another arm.",
        )
    if spec.timeout == Endpoint.model_fields["timeout"].default:
        spec = spec.model_copy(update={"timeout": REQUEST_TIMEOUT})
    failed = f"the {launch.backend} server of {name!r} did not start"
    with Child("serve") as child:
        try:
            answer = await asyncio.wait_for(asyncio.to_thread(child.ask, asdict(launch)), START_TIMEOUT)
        except TimeoutError:
            raise LhcError(f"{failed} in {START_TIMEOUT} s:\n{child.log_tail()}") from None
        except LhcError as error:
            raise LhcError(f"{failed}: {error.problem}", remedy=error.remedy) from None
        url = f"http://127.0.0.1:{answer['port']}/v1"
        async with Client(spec, name=name, base_url=url, model=launch.name, process=uuid.uuid4().hex[:12]) as client:
            server = Server(client, child)
            client.alive = server.alive
            # An open port proves nothing: mlx-lm's answers while its generation thread is dead.
            try:
                reply = await client.complete([{"role": "user", "content": "Hi"}], seed=0, overrides={"max_tokens": 1})
                cause = reply.error if reply.status == "error" else None
            except LhcError as error:
                cause = error.problem
            if cause:
                raise LhcError(f"{failed}: {cause}\n{child.log_tail()}".rstrip())
            yield server
