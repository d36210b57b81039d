"""Stopping a judge that returns nothing usable, before a whole run is spent on it."""

import asyncio
from collections.abc import Awaitable, Callable

from lhc_core.models.faults import Stopped
from lhc_core.store.jsonl import Record
from lhc_core.study.endpoints import JUDGE

AT_FIRST, LATER = 5, 20  # items in a row without a verdict that stop a judge, before and after its first verdict


class Watch:
    """A judge that has only failed so far is asked about one item at a time, so that a broken one costs little."""

    def __init__(self, noun: str, usable: Callable[[Record], bool]) -> None:
        self.noun, self.usable = noun, usable
        self.proven = False
        self.stop: Stopped | None = None
        self._failures = 0
        self._turn = asyncio.Lock()

    async def ask(self, asking: Callable[[], Awaitable[Record]], *, retry: bool = False) -> Record:
        """What `asking` gives, or `Stopped`. A `retry` may fail through its item's fault, so a proven judge goes on."""
        if self._failures and not self.proven:
            async with self._turn:
                if not self.proven:
                    return await self._ask(asking, counts=True)
        return await self._ask(asking, counts=not (retry and self.proven))

    async def _ask(self, asking: Callable[[], Awaitable[Record]], *, counts: bool) -> Record:
        if self.stop:
            raise self.stop
        record = await asking()
        if self.usable(record):
            self.proven, self._failures = True, 0
            return record
        self._failures += counts
        if self._failures >= (LATER if self.proven else AT_FIRST) and not self.stop:
            last = f". Its last reply began {record['reply'][:120]!r}" if record.get("reply") else ""
            self.stop = Stopped(
                f"gave no usable verdict on {self._failures} {self.noun}s in a row ({record['reason']}){last}",
                field=JUDGE,
                remedy="Fix it or name another (a model may need a higher max_tokens), then repeat the call: it is "
                f"asked again about every {self.noun} that has no verdict.",
            )
        return record
