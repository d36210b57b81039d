"""Progress as plain text, which terminals, notebooks and `lhc run` can all show."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, TextIO

from tqdm import tqdm

RELAYED = "LHC_RELAYED"  # set in a kernel whose standard error `lhc run` passes on to its terminal
PATIENCE = 10.0  # seconds, before a wait is first mentioned


def in_notebook() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel") and RELAYED not in os.environ


def _stream() -> TextIO:
    """A notebook draws standard error in red."""
    return sys.stdout if in_notebook() else sys.stderr


def bar(label: str, total: int, *, done: int = 0, unit: str = "response", shown: bool = True) -> tqdm:
    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        smoothing=0,
        miniters=0,
        mininterval=0.5 if live else 10,
        ncols=90,
        file=_stream(),
        disable=not shown or done >= total,
    )


def say(text: str) -> None:
    tqdm.write(text, file=_stream())


class Waits:
    """Says what is being waited for when nothing has come for a while, and less often as that goes on."""

    def __init__(self) -> None:
        self._open: list[str] = []
        self._since, self._over = time.monotonic(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    @contextmanager
    def on(self, what: str) -> Iterator[None]:
        self._since = self._since if self._open else time.monotonic()
        self._open.append(what)
        try:
            yield
        finally:
            self._since = time.monotonic()
            self._open.remove(what)

    def _watch(self) -> None:
        patience = PATIENCE
        while not self._over.wait(PATIENCE / 10):
            if (waited := time.monotonic() - self._since) > patience and (what := self._open[:1]):
                # Written as a progress bar is, so that the report leaves it out.
                say(f"\rWaiting for {what[0]} [{tqdm.format_interval(waited)}]. An interrupt keeps what is done.")
                patience *= 3


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
