"""Running units on the workers of a dask.distributed scheduler, with no shared file system.

Dask merges calls that look alike and recomputes those it loses; either would copy a trial. So every call is impure and
pinned to one worker, a lost worker's unfinished jobs are handed out again here, and a job is stored at most once.
"""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core.runner.units import Done, J, LocalExecutor, Unit, Work, run_sync, run_units, together
from lhc_core.store.jsonl import new_id
from lhc_core.study import Endpoint

POLL = 0.2  # seconds between looks at which workers and tasks are still there
LOSSES = 3  # of workers in a row with nothing to show for it: the work itself is what kills them
Files = dict[str, bytes]


@asynccontextmanager
async def cluster(address: str) -> AsyncIterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError:
        remedy = 'Run `pip install ".[dask]"` in the workbench\'s checkout, here and on each worker.'
        raise LhcError("needs dask.distributed", field="scheduler", remedy=remedy) from None
    try:
        client = await Client(address, asynchronous=True, timeout=20, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Start `dask scheduler`, and give its address, such as tcp://HOST:8786."
        raise LhcError(f"cannot be reached ({error})", field="scheduler", remedy=remedy) from None
    async with client:
        yield Cluster(client)


class Cluster(LocalExecutor):
    def __init__(self, client: Any) -> None:
        self._client = client
        self._busy: dict[str, asyncio.Lock] = {}
        self._given: Counter[str] = Counter()

    async def _hosts(self) -> dict[str, list[str]]:
        """The addresses of the workers, by host."""
        try:
            if self._client.status != "running":
                raise ConnectionError
            workers = (await self._client.scheduler.identity(n_workers=-1))["workers"]
        except OSError:
            remedy = "Start it and its workers again, then repeat the call; it resumes."
            raise LhcError("the connection was lost", field="scheduler", remedy=remedy) from None
        hosts: dict[str, list[str]] = {}
        for address, worker in sorted(workers.items()):
            hosts.setdefault(worker["host"], []).append(address)
        if not hosts:
            remedy = "Start `dask worker ADDRESS` on each machine, then repeat the call; it resumes."
            raise LhcError("has no workers", field="scheduler", remedy=remedy)
        return hosts

    async def _on(self, worker: str, task: Callable[[], Any], halted: Callable[[], bool] = lambda: False) -> Any:
        """What `task` returns on `worker`. Raises `_Lost` if the worker goes, or the run is halted, before that."""
        future = self._client.submit(task, key=f"lhc-{new_id()}", pure=False, workers=[worker])
        result = asyncio.ensure_future(future)
        try:
            while not (await asyncio.wait([result], timeout=POLL))[0]:
                if halted() or not any(worker in workers for workers in (await self._hosts()).values()):
                    raise _Lost
            if result.cancelled() or type(result.exception()).__name__ in ("KilledWorker", "FutureCancelledError"):
                raise _Lost
            return result.result()
        finally:
            result.cancel()
            future.release()

    async def call(self, function: Callable[..., Any], spec: Endpoint, *args: Any) -> list[Any]:
        files = _adapter_files(spec)
        results = []

        def task() -> Any:
            with _unpacked(spec, files) as local:
                return run_sync(LocalExecutor().call(function, local, *args))[0]

        async def on_host(workers: list[str]) -> None:
            for worker in workers:
                with suppress(_Lost):
                    results.append(await self._on(worker, task))

        for _ in range(LOSSES):
            await together(*map(on_host, (await self._hosts()).values()))
            if results:
                return results
        raise _too_many_losses(None)

    async def run(
        self, units: Iterable[Unit[J]], work: Work[J], done: Done[J], halted: Callable[[], bool] = lambda: False
    ) -> list[LhcError]:
        stopped: dict[str, LhcError] = {}
        workers = sum(map(len, (await self._hosts()).values()))

        async def see_through(trial: int, unit: Unit[J]) -> None:
            left = dict(enumerate(unit.jobs))
            losses: Counter[int] = Counter()  # by how many jobs were left after each
            while left and unit.name not in stopped and not halted():
                # A trial goes to the same host for every arm, so that no host favours an arm.
                hosts = list((await self._hosts()).values())
                worker = min(hosts[(trial - 1) % len(hosts)], key=self._given.__getitem__)
                self._given[worker] += 1
                async with self._busy.setdefault(worker, asyncio.Lock()):
                    if unit.name not in stopped and not halted():
                        try:
                            for stop in await self._run_on(worker, unit, left, work, done, halted):
                                stopped[unit.name] = stop
                        except _Lost:
                            losses[len(left)] += 1
                            if losses[len(left)] >= LOSSES:
                                stopped[unit.name] = _too_many_losses(f"arms.{unit.name}")

        parts = []
        for unit in units:
            trials = unit.per_trial()
            # An endpoint's concurrency is for the whole arm, however many workers share it.
            share = unit.in_flight // max(1, min(workers, len(trials))) if unit.spec.base_url else unit.in_flight
            spec = unit.spec.model_copy(update={"concurrency": max(1, share)})
            parts += [(trial, replace(part, spec=spec)) for trial, part in trials]
        await together(*(see_through(*part) for part in sorted(parts, key=lambda part: part[0])))
        return list(stopped.values())

    async def _run_on(
        self, worker: str, unit: Unit[J], left: dict[int, J], work: Work[J], done: Done[J], halted: Callable[[], bool]
    ) -> list[LhcError]:
        topic, files, numbers = f"lhc-{new_id()}", _adapter_files(unit.spec), list(left)
        unit = replace(unit, jobs=list(left.values()))
        failures: list[Exception] = []

        def store(message: str) -> None:
            position, record = json.loads(message)
            if numbers[position] in left and not failures:
                try:
                    done(left.pop(numbers[position]), record)
                except Exception as error:  # dask would only log it
                    failures.append(error)

        self._client.subscribe_topic(topic, lambda event: store(event[1]))
        try:
            task = _WorkerTask(unit, work, files, topic)
            messages, stops = await self._on(worker, task, lambda: bool(failures) or halted())
            for message in messages:  # the result may overtake the last events
                store(message)
        finally:
            if self._client.status == "running":
                self._client.unsubscribe_topic(topic)
            if failures:
                raise failures[0]
        return stops


class _Lost(Exception):
    pass


def _too_many_losses(field: str | None) -> LhcError:
    remedy = (
        "Read the workers' logs; if memory ran out, raise --memory-limit or lower batch_size. Then repeat the call."
    )
    return LhcError(f"{LOSSES} workers in a row were lost while running it", field=field, remedy=remedy)


class _WorkerTask:
    """Runs a unit on a worker, sending each record home as it is made."""

    def __init__(self, unit: Unit[Any], work: Work[Any], files: Files, topic: str) -> None:
        self.unit, self.work, self.files, self.topic = unit, work, files, topic

    def __call__(self) -> tuple[list[str], list[LhcError]]:
        from distributed import get_worker

        worker = get_worker()
        task = worker.state.tasks[worker.get_current_task()]
        positions = {id(job): position for position, job in enumerate(self.unit.jobs)}
        messages: list[str] = []

        def send(job: object, record: object) -> None:
            messages.append(json.dumps([positions[id(job)], record]))
            worker.log_event(self.topic, messages[-1])

        async def while_wanted(unit: Unit[Any]) -> list[LhcError]:
            # Dask does not interrupt a task whose caller has gone, and its server must not outlive the run.
            running = asyncio.create_task(run_units([unit], self.work, send))
            while not (await asyncio.wait([running], timeout=POLL))[0]:
                if task.state != "executing":
                    running.cancel()
                    await asyncio.wait([running])
            return [] if running.cancelled() else running.result()

        with _unpacked(self.unit.spec, self.files) as spec:
            return messages, run_sync(while_wanted(replace(self.unit, spec=spec)))


def _adapter_files(spec: Endpoint) -> Files:
    """An adapter travels with its unit. Training checkpoints beside it stay behind."""
    return {path.name: path.read_bytes() for path in Path(spec.adapter).glob("adapter*.*")} if spec.adapter else {}


@contextmanager
def _unpacked(spec: Endpoint, files: Files) -> Iterator[Endpoint]:
    if not (spec.adapter and files):
        yield spec
        return
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch) / Path(spec.adapter).name).mkdir()
        for name, data in files.items():
            (folder / name).write_bytes(data)
        yield spec.model_copy(update={"adapter": str(folder)})
