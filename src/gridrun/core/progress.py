"""How far a long step of a cell has come. Whoever runs the cell decides where that is shown."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar

# A step says nothing until it has taken so long, and then once a second.
QUIET_SECONDS = 2.0
listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


class Task:
    """A step whose whole `work`, in any unit, is about known beforehand."""

    def __init__(self, name: str, work: float) -> None:
        self._name, self._work, self._done = name, work, 0.0
        self._started = time.monotonic()
        self._due = self._started + QUIET_SECONDS

    def advance(self, work: float) -> None:
        self._done += work
        if (now := time.monotonic()) >= self._due and (tell := listener.get()):
            self._due, share = now + 1, min(self._done / self._work, 0.99)
            left = (now - self._started) * (1 - share) / share
            wait = f"{math.ceil(left)} s" if left < 90 else f"{left / 60:,.0f} min"
            tell(f"{self._name}: {share:.0%}, about {wait} more")
