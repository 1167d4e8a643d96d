"""Ctrl-C and SIGTERM, as an exception that clean-up code can hold back."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# Windows sends SIGBREAK for Ctrl-Break, and has no SIGTERM that a program can catch.
_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)
]


class Stopped(BaseException):
    """Ctrl-C or SIGTERM."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number

    def as_usual(self) -> BaseException:
        """Return what a Python program expects of this signal."""
        is_interrupt = self.signal_number == signal.SIGINT
        return KeyboardInterrupt() if is_interrupt else SystemExit(128 + self.signal_number)


@dataclass
class _State:
    """Signals belong to the whole process, so there is one of these."""

    received: int | None = None
    holds: int = 0
    is_obeyed: bool = False


_state = _State()


def in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def stoppable() -> Iterator[None]:
    """Turn Ctrl-C and SIGTERM into `Stopped`."""
    if not in_main_thread():
        yield
        return

    def receive(number: int, frame: object) -> None:
        _state.received = _state.received or number
        raise_if_stopped()

    previous = {number: signal.signal(number, receive) for number in _STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        _state.received, _state.is_obeyed = None, False


def raise_if_stopped() -> None:
    """Raise for a signal that is yet to be obeyed.

    Loops that wait call this, because Python drops an exception that is raised in a finalizer.
    """
    if _state.received and not _state.holds and not _state.is_obeyed:
        raise Stopped(_state.received)


def ignore_further_signals() -> None:
    """Note that the program is stopping, so that an impatient second Ctrl-C spoils nothing."""
    _state.is_obeyed = True


@contextmanager
def signals_held() -> Iterator[None]:
    """Keep a stop waiting until the block has ended."""
    if not in_main_thread():
        yield
        return
    _state.holds += 1
    try:
        yield
    finally:
        _state.holds -= 1
    raise_if_stopped()
