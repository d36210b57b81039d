"""The one scheduler: jobs for several models, each reached through its endpoint or a server that we start."""

import asyncio
import inspect
import socket
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.models.client import Client
from lhc_core.models.faults import ServerDied, Stopped
from lhc_core.runner.progress import Waits
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity
from lhc_core.study import Endpoint

STAGGER, RAMP = 0.003, 0.2  # seconds between the starts of two workers, and the most for all of them

T = TypeVar("T")

RESTARTS = 2  # of a server that dies, before its model is given up

J = TypeVar("J")
Work = Callable[[Client, J], Awaitable[Record]]  # stores nothing and can be pickled: it may run on another machine
Done = Callable[[J, Record], None]  # runs here, once per job, as each ends


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run to the end on a loop of its own. Ctrl-C cancels it, and waits for its servers to stop."""
    result: Future[T] = Future()
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    def main() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop):
                value = loop.run_until_complete(task)
        except BaseException as error:
            result.set_exception(error)
        else:
            result.set_result(value)

    threading.Thread(target=main, name="lhc", daemon=True).start()
    try:
        while not result.done():
            wait([result], timeout=0.2)  # in short waits, since a signal may be delivered to the other thread
    except KeyboardInterrupt:
        with suppress(RuntimeError):  # it had just ended
            loop.call_soon_threadsafe(task.cancel)
        wait([result])
        raise
    return result.result()


async def together(*coroutines: Coroutine[Any, Any, Any]) -> None:
    """Run all at once. The first error cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
    else:
        return
    raise first  # out here it has no group as its context, for which IPython would print every frame


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[Any]], concurrency: int) -> None:
    """Call `work` on each item in order, `concurrency` at a time. `items` is read lazily."""
    shared = iter(items)

    async def worker(number: int) -> None:
        # Workers that start together stay in step, and then each waits for all the others' parsing on every round.
        await asyncio.sleep(min(STAGGER, RAMP / concurrency) * number)
        for item in shared:
            await work(item)
            await asyncio.sleep(0)  # work that never waits must not shut out other arms, or Ctrl-C

    await together(*(worker(number) for number in range(concurrency)))


class Backlog(deque[J]):
    """Jobs that wait their turn. More may be `put` while their unit runs, until it is closed."""

    def __init__(self, jobs: Iterable[J] = (), *, closed: bool = False) -> None:
        super().__init__(jobs)
        self._closed, self._changed = closed, asyncio.Event()

    def put(self, job: J) -> None:
        self.append(job)
        self._changed.set()

    def put_back(self, job: J) -> None:
        self.appendleft(job)
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def ready(self) -> bool:
        """Wait until there is a job, or until there will be none."""
        while not (self or self._closed):
            self._changed.clear()
            await self._changed.wait()
        return bool(self)


@dataclass(frozen=True)
class Unit(Generic[J]):
    """Jobs for one model, on one server process if we start it. `per_trial` needs each job to have a `trial`."""

    name: str
    spec: Endpoint
    jobs: Sequence[J]  # a `Backlog`, if they arrive while it runs
    concurrency: int
    identity: Identity | None = None  # as recorded: a server that would now be another is refused

    @property
    def in_flight(self) -> int:
        return self.spec.concurrency or self.concurrency

    def per_trial(self) -> list[tuple[int, "Unit[J]"]]:
        trials: dict[int, list[Any]] = {}
        job: Any
        for job in self.jobs:
            trials.setdefault(job.trial, []).append(job)
        return [(trial, replace(self, jobs=jobs)) for trial, jobs in sorted(trials.items())]


def host() -> str:
    """An alias that tells machines apart without naming them."""
    return f"host-{digest(socket.gethostname())[:6]}"


@asynccontextmanager
async def connect(spec: Endpoint, name: str, identity: Identity | None = None) -> AsyncIterator[Client]:
    """A client for `spec`, with its server running for as long as the block lasts."""
    if spec.base_url:
        async with Client(spec, name=name) as client:
            yield client
        return
    from lhc_core.models import local as servers

    async with servers.serve(spec, name=name, identity=identity) as server:
        try:
            yield server.client
        except ServerDied as died:
            remedy = "Check the machine's free memory, or lower batch_size; repeat the call to resume."
            raise ServerDied(
                f"{died.problem}. Its log ends: {server.log_tail()}", field=died.field, remedy=remedy
            ) from None


async def run_unit(unit: Unit[J], work: Work[J], done: Done[J], halted: Callable[[], bool] = lambda: False) -> None:
    """Run one unit's jobs. Raises `Stopped` once the requests in flight have ended and been handed to `done`."""
    left = unit.jobs if isinstance(unit.jobs, Backlog) else Backlog(unit.jobs, closed=True)
    for restarts in range(RESTARTS + 1):
        if not await left.ready() or halted():
            return
        try:
            async with AsyncExitStack() as stack:
                waits = stack.enter_context(Waits())
                with waits.on(f"the local server of {unit.name} to load its model"):
                    client = await stack.enter_async_context(connect(unit.spec, unit.name, unit.identity))
                return await drain(left, partial(_watched, waits, unit, work, client), done, unit.in_flight, halted)
        except ServerDied:
            if restarts == RESTARTS:
                raise


async def _watched(waits: Waits, unit: Unit[J], work: Work[J], client: Client, job: J) -> Record:
    with waits.on(f"{unit.name} to answer, at {unit.spec.base_url or 'its local server'}"):
        return await work(client, job)


async def drain(
    left: Backlog[J],
    work: Callable[[J], Awaitable[Record]],
    done: Done[J],
    in_flight: int,
    halted: Callable[[], bool] = lambda: False,
) -> None:
    """Work through a backlog. A job that meets `Stopped` goes back into it, for the next server."""
    stops: list[Stopped] = []

    async def worker(_: int) -> None:
        while await left.ready() and not (stops or halted()):
            job = left.popleft()
            try:
                record = await work(job)
            except Stopped as stop:
                stops.append(stop)
                left.put_back(job)
            else:
                done(job, record)
            await asyncio.sleep(0)  # work that never waits must not shut out other arms, or Ctrl-C

    await for_each(range(in_flight), worker, in_flight)
    if stops:
        raise stops[0]


async def run_units(
    units: Iterable[Unit[J]], work: Work[J], done: Done[J], halted: Callable[[], bool] = lambda: False
) -> list[LhcError]:
    """Run endpoints side by side, and local models one at a time. Returns why any of them stopped early."""
    units = list(units)
    stopped: dict[str, LhcError] = {}

    async def in_turn(queue: Iterable[Unit[J]]) -> None:
        for unit in queue:
            if unit.name not in stopped and not halted():
                try:
                    await run_unit(unit, work, done, halted)
                except LhcError as stop:
                    if stop.file and not isinstance(stop, Stopped):  # about the store, which no arm can do without
                        raise
                    stopped[unit.name] = stop

    # Trial by trial across the arms, so that a run that is cut short is still balanced.
    local = [part for unit in units if unit.spec.serve for part in _by_protocol(unit)]
    local.sort(key=lambda part: part[0])
    await together(in_turn(unit for _, unit in local), *(in_turn([unit]) for unit in units if unit.spec.base_url))
    return list(stopped.values())


def _by_protocol(unit: Unit[J]) -> list[tuple[int, Unit[J]]]:
    in_trials = bool(unit.jobs) and hasattr(unit.jobs[0], "trial")
    return unit.per_trial() if unit.spec.restart == "trial" and in_trials else [(0, unit)]


class LocalExecutor:
    """Runs everything on this machine. `cluster.Cluster` has the same methods."""

    async def call(self, function: Callable[..., Any], spec: Endpoint, *args: Any) -> list[Any]:
        """What `function(spec, *args)` returns on each machine that may run `spec`."""
        return [await function(spec, *args) if inspect.iscoroutinefunction(function) else function(spec, *args)]

    async def run(
        self, units: Iterable[Unit[J]], work: Work[J], done: Done[J], halted: Callable[[], bool] = lambda: False
    ) -> list[LhcError]:
        return await run_units(units, work, done, halted)
