"""Child processes: starting them cheaply, and leaving none behind."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

import psutil

from gridrun.errors import GridrunError

T = TypeVar("T")

# A fork has its parent's imports, which take longer than most grids. Only Linux forks safely.
FORKS = sys.platform == "linux"
POLL_SECONDS = 0.2
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# Held by any thread of ours while it prints, so that no fork inherits a locked stream.
printing = threading.RLock()
if FORKS:
    os.register_at_fork(
        before=printing.acquire, after_in_parent=printing.release, after_in_child=printing.release
    )


class Stopped(BaseException):
    """Ctrl-C or SIGTERM."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number

    def as_usual(self) -> BaseException:
        """Return what a Python program expects of this signal."""
        is_interrupt = self.signal_number == signal.SIGINT
        return KeyboardInterrupt() if is_interrupt else SystemExit(128 + self.signal_number)


class ChildDied(GridrunError):
    """A child process ended without an answer."""


def use_one_thread() -> None:
    """Have the numerical libraries that this process has yet to load start no threads."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


@contextmanager
def stoppable() -> Iterator[None]:
    """Turn the first Ctrl-C or SIGTERM into `Stopped`, and let no later one spoil the clean-up."""
    owner, stopping = os.getpid(), False

    def stop(number: int, frame: object) -> None:
        nonlocal stopping
        if os.getpid() == owner and not stopping:
            stopping = True
            raise Stopped(number)
        if os.getpid() != owner and number == signal.SIGTERM:
            os._exit(128 + number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def settle_as_child() -> None:
    """Have this process end soon after its parent, even one that was killed."""
    # Collecting among the parent's objects would copy every page that they are on.
    gc.freeze()
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Child:
    """A process that runs `target(connection, *arguments)`, and ends with the `with` block."""

    def __init__(self, target: Callable[..., None], *arguments: Any) -> None:
        context: Any = multiprocessing.get_context("fork" if FORKS else "spawn")
        self.connection, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_child_main, args=(target, theirs, *arguments))
        self._process.start()
        theirs.close()

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process.is_alive():
            with suppress(psutil.Error):
                for descendant in psutil.Process(self._process.pid).children(recursive=True):
                    descendant.kill()
            self._process.kill()
        self._process.join()
        self.connection.close()

    def receive(self) -> Any | None:
        """Return the child's next message, or None after a short wait."""
        # Its own children may hold the pipe open, so the pipe alone does not show its death.
        alive = self._process.is_alive()
        with suppress(EOFError, OSError):
            if self.connection.poll(POLL_SECONDS if alive else 0):
                return self.connection.recv()
            if alive:
                return None
        self._process.join()
        raise ChildDied(_ending(self._process.exitcode))


def _child_main(target: Callable[..., None], connection: Connection, *arguments: Any) -> None:
    # Ctrl-C reaches the whole group, and it is the sweep's own process that acts on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    settle_as_child()
    use_one_thread()
    target(connection, *arguments)


def _ending(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the process exited with status {exit_code}"
    hint = ", as happens when memory runs out" if exit_code == -9 else ""
    return f"the process was killed by signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"


class Call(Child, Generic[T]):
    """A function call in a child, whose imports and memory are gone when it ends."""

    def __init__(self, purpose: str, function: Callable[..., T], *arguments: Any) -> None:
        super().__init__(_answer, function, *arguments)
        self._purpose = purpose

    def __enter__(self) -> "Call[T]":
        return self

    def result(self) -> T:
        """Wait for the function's value, or raise its `GridrunError`."""
        try:
            while (answer := self.receive()) is None:
                pass
        except ChildDied as ending:
            raise ChildDied(f"While {self._purpose}, {ending}.") from None
        value, error = answer
        if error:
            raise error
        return value  # type: ignore[no-any-return]


def _answer(connection: Connection, function: Callable[..., Any], *arguments: Any) -> None:
    try:
        connection.send((function(*arguments), None))
    except GridrunError as error:
        connection.send((None, error))
