"""Two signs of an agent in trouble, read from its tool calls one at a time. Light enough for a live agent loop."""

import json
import math
from collections import Counter, deque
from collections.abc import Hashable
from functools import lru_cache

from lhc_core._util.errors import LhcError

WINDOW, THETA, DELTA = 5, 1.711, 0.0

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=repr).encode


def call_key(tool: str, arguments: object) -> Hashable:
    """Equal for the same call, however its arguments are spaced or ordered, and whether they are JSON text or not."""
    try:
        return tool, _canonical(json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {})
    except (ValueError, TypeError, RecursionError):
        return tool, str(arguments).strip()


@lru_cache(maxsize=1 << 16)
def entropy(names: tuple[str, ...]) -> float:
    """In bits. The counts are sorted, so that two windows of one shape give the very same number."""
    return sum(n / len(names) * math.log2(len(names) / n) for n in sorted(Counter(names).values()))


class MeltdownDetector:
    """The meltdown onset point (MOP).

    It fires when the entropy of the last `window` tool names exceeds `theta` bits and has risen by more than `delta`
    over the `window` names before them. Both windows must be full.
    """

    def __init__(self, *, window: int = WINDOW, theta: float = THETA, delta: float = DELTA) -> None:
        if isinstance(window, bool) or not isinstance(window, int) or window < 2:
            raise LhcError(f"is {window!r}", field="window", remedy="Give a whole number of calls, 2 or more.")
        for name, value in {"theta": theta, "delta": delta}.items():
            if isinstance(value, bool) or not isinstance(value, int | float) or not value >= 0:
                raise LhcError(f"is {value!r}", field=name, remedy="Give a number of bits, 0 or more.")
        self.window, self.theta, self.delta = window, theta, delta
        self.reset()

    def reset(self) -> None:
        """Forget every call, as after a restart."""
        self.calls = 0
        self.onset: int | None = None  # the call, counted from 1, at which it first fired
        self.entropy: float | None = None  # of the last window, once that is full
        self.peak = 0.0  # the highest entropy that was also a rise: it has fired if and only if this exceeds theta
        self._names: deque[str] = deque(maxlen=self.window)
        self._entropies: deque[float] = deque(maxlen=self.window + 1)

    def update(self, tool: str, arguments: object = None) -> bool:
        """Take the next call; true when the condition holds at it. Only the tool's name matters."""
        self.calls += 1
        self._names.append(tool)
        if self.calls < self.window:
            return False
        self.entropy = now = entropy(tuple(self._names))
        self._entropies.append(now)
        if self.calls < 2 * self.window or now - self._entropies[0] <= self.delta + 1e-12:
            return False
        self.peak = max(self.peak, now)
        if now > self.theta and self.onset is None:
            self.onset = self.calls
        return now > self.theta


class LoopDetector:
    """The loop rule: it fires when one (tool, arguments) pair occurs `repeats` times within `window` calls."""

    def __init__(self, *, repeats: int = 3, window: int = 6) -> None:
        if not 2 <= repeats <= window:
            raise LhcError(f"is {repeats!r}", field="repeats", remedy=f"Give a number from 2 to the window, {window}.")
        self.repeats, self.window = repeats, window
        self.reset()

    def reset(self) -> None:
        """Forget every call, as after a restart."""
        self.calls = 0
        self.onset: int | None = None  # the call, counted from 1, at which it first fired
        self._keys: deque[Hashable] = deque(maxlen=self.window)

    def update(self, tool: str, arguments: object = None) -> bool:
        """Take the next call; true when it completes a loop."""
        return self.update_key(call_key(tool, arguments))

    def update_key(self, key: Hashable) -> bool:
        """The same, for a call that is already reduced to a key."""
        self.calls += 1
        self._keys.append(key)
        fired = self._keys.count(key) >= self.repeats
        if fired and self.onset is None:
            self.onset = self.calls
        return fired
