"""The workers of a sweep on one machine. Each imports once, and then takes bundle after bundle."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from gridrun.core.system.memory import shared_free_memory
from gridrun.core.system.processes import POLL_SECONDS, Child, ChildDied, can_fork
from gridrun.core.system.signals import raise_if_stopped, signals_held
from gridrun.run.users_code import import_quietly


class CalledOff(Exception):
    """The sweep has ended, and wants no more work."""


class Pool:
    """Lends out workers, to as many bundles at once as fit in memory."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._idle: list[Child] = []
        self._importing: set[Child] = set()
        # The bytes that each bundle under way needs, and those that were free before the first.
        self._needs: list[float] = []
        self._free = 0.0
        self.is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self, count: int, imports: Sequence[str]) -> None:
        """Have `count` workers get ready, while this process goes on."""
        fork = can_fork()
        if fork:
            import_quietly(imports)
        while len(self._idle) < count:
            with signals_held():
                self._idle.append(worker := Child(fork=fork))
            worker.start(import_quietly, imports)
            self._importing.add(worker)

    @contextmanager
    def worker(self, memory: float = 0.0) -> Iterator[Child]:
        """Lend a worker, once `memory` bytes are free. After an error it is ended, not reused."""
        with self._room_for(memory):
            worker = self._take()
            try:
                yield worker
            except BaseException:
                worker.close()
                raise
            self._idle.insert(0, worker)

    def close(self) -> None:
        """Call off the work under way, and end every worker."""
        with signals_held(), self._changed:
            self.is_closed = True
            self._changed.wait_for(lambda: not self._needs)
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def _room_for(self, memory: float) -> Iterator[None]:
        with self._changed:
            while self._needs and sum(self._needs) + memory > self._free:
                self._changed.wait(POLL_SECONDS)
            self._raise_if_over()
            if not self._needs:
                self._free = shared_free_memory()
            self._needs.append(memory)
        try:
            yield
        finally:
            with self._changed:
                self._needs.remove(memory)
                self._changed.notify_all()

    def _take(self) -> Child:
        with self._changed:
            # Other threads are at work by the time that one is lacking, so it cannot be a fork.
            worker = self._idle.pop(0) if self._idle else Child(fork=False)
        if worker in self._importing:
            self._importing.remove(worker)
            try:
                # The next call finds out about a death.
                with suppress(ChildDied):
                    worker.wait(lambda progress: self._raise_if_over())
            except BaseException:
                worker.close()
                raise
        return worker

    def _raise_if_over(self) -> None:
        raise_if_stopped()
        if self.is_closed:
            raise CalledOff
