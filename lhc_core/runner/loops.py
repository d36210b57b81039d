"""Running coroutines from scripts and kernels alike, a bounded number at a time."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

STAGGER, RAMP = 0.006, 0.2  # seconds between the starts of two workers, and the most for all of them

T = TypeVar("T")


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
        raise errors.exceptions[0] from None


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
