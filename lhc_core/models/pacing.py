"""How hard to press an endpoint: fewer requests at once while it limits them, and a wait while it is down."""

import asyncio
import math
import warnings
from asyncio import sleep
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from time import monotonic
from weakref import WeakKeyDictionary

from lhc_core._util.errors import LhcWarning
from lhc_core.models.faults import Rejected, Stopped, Transient
from lhc_core.models.quirks import Request

PATIENCE = 600  # seconds without an answer before a model is given up
FIRST_PATIENCE = 120  # if it has yet to answer at all: enough for a limit per minute to clear
GROWTH = 0.25  # places gained by an answer, where a refusal loses one: it settles where a fifth are refused

_PACES: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, "Pace"]] = WeakKeyDictionary()


def pace_of(field: str) -> "Pace":
    """A run has one event loop, so what its preflight learns of a model also holds for its later clients."""
    return _PACES.setdefault(asyncio.get_running_loop(), {}).setdefault(field, Pace(field))


class Pace:
    def __init__(self, field: str) -> None:
        self.field = field
        self.limit = math.inf  # requests at once; the runner's own concurrency is the ceiling
        self._last_answered = -math.inf  # when the latest request that got an answer was sent
        self._in_flight = self._refusals = 0
        self._recovered = -math.inf  # when the latest outage ended
        self._freed = asyncio.Event()
        self.stalled_since: float | None = None
        self._watching = asyncio.Lock()
        self.known_good: tuple[int, Request] | None = None  # the request that was answered in the fewest tokens
        self._said: set[str] = set()

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        while self._in_flight + 1 > self.limit:
            self._freed.clear()
            await self._freed.wait()
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    def answered(self, request: Request, tokens: int, sent: float) -> None:
        if not self.known_good or tokens < self.known_good[0]:
            self.known_good = tokens, request
        self._last_answered, self.stalled_since = max(self._last_answered, sent), None
        self.limit += GROWTH

    def slow_down(self) -> None:
        self.limit = max(1, min(self.limit, self._in_flight) - 1)
        self._refusals += 1

    async def wait(self, fault: Transient, least: float, doing: str) -> None:
        """Wait as long as the server asks, and the longer the longer that nothing has got through."""
        if self.stalled_since is None:
            self.stalled_since = monotonic()
        stalled = monotonic() - self.stalled_since
        if stalled > (PATIENCE if self.known_good else FIRST_PATIENCE):
            problem = f"has been {doing} for {stalled / 60:.0f} minutes ({fault})"
            raise Stopped(problem, field=self.field, remedy="Repeat the call when it answers again; it resumes.")
        seconds = max(fault.wait or 0, min(stalled / 4, 15)) + least
        if doing not in self._said and (stalled + seconds > 5 or self._refusals > 20):
            self._said.add(doing)
            text = f"{self.field} is {doing} ({fault}). The run slows down, waits, and goes on by itself."
            warnings.warn(text, LhcWarning, stacklevel=1)
        await sleep(seconds)

    async def was_down(self, since: float, send: Callable[[Request], Awaitable[object]]) -> bool:
        """For a request that has kept failing `since` then: whether the server was at fault, and is now well again.

        A request that it has answered before tells the two apart. While that fails too, one caller waits for all.
        """
        async with self._watching:
            down = False
            while self.known_good and self._last_answered < since:
                try:
                    await send(self.known_good[1])
                except Transient as fault:
                    down = True
                    await self.wait(fault, 1, "down")
                except Rejected:
                    break
            if down:
                self._recovered = monotonic()
            return self._recovered > since
