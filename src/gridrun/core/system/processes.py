"""Child processes that run function calls: starting them cheaply, and leaving none behind."""

import gc
import multiprocessing
import multiprocessing.connection
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NoReturn, Self

import psutil

from gridrun.core.errors import DataError, GridrunError
from gridrun.core.system.signals import in_main_thread, raise_if_stopped, signals_held

POLL_SECONDS = 0.2

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_Message = tuple[Literal["progress", "value", "error"], Any]

# In a child, its end of the pipe.
_to_parent: Any = None


class ChildDied(GridrunError):
    """A child process ended without an answer."""


def use_one_thread() -> None:
    """Have the numerical libraries that this process has yet to load start no threads."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


def collect_garbage_rarely() -> None:
    """Imports make half a million objects and no garbage. Each look through them takes 0.1 s."""
    gc.set_threshold(1_000_000, 20, 50)


def can_fork() -> bool:
    """Say whether a child can be a fork, which saves it a second or two of imports.

    Only Linux forks safely, and only while no other thread may be halfway through an import.
    """
    is_wanted = sys.platform == "linux" and os.environ.get("GRIDRUN_FORK") != "0"
    return is_wanted and in_main_thread()


def is_running(process_id: int) -> bool:
    """Say whether a process is alive. One that has ended but is yet to be collected is not."""
    try:
        return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Child:
    """A process that runs one call after another, until it is closed or its parent ends."""

    def __init__(self, *, fork: bool) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        self._process = _fork(theirs, self._connection) if fork else _spawn(theirs)
        self._exit_code: int | None = None
        theirs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the child begin a call. `wait` gives its value."""
        # `wait` reports a child that has died.
        with suppress(OSError):
            self._connection.send((function, arguments))

    def wait(self, watch: Callable[[Any], None] = lambda progress: None) -> Any:
        """Return the call's value, or raise its `GridrunError`.

        `watch` is given what the child passes to `report_progress`, and None after each silence.
        """
        while True:
            raise_if_stopped()
            kind, content = self._receive()
            if kind == "value":
                return content
            if kind == "error":
                raise content
            watch(content)

    def result(self, purpose: str) -> Any:
        """Wait for a call whose death is the user's to hear of. `purpose` says what it does."""
        try:
            return self.wait()
        except ChildDied as ending:
            raise ChildDied(f"While {purpose}, {ending}.") from None

    def close(self) -> None:
        """End the child, and whatever it started."""
        with signals_held():
            if self._is_alive():
                _kill_descendants(self._process)
                with suppress(psutil.Error):
                    self._process.kill()
                self._exit_code = self._process.wait()
            self._connection.close()

    def _receive(self) -> _Message:
        # Other processes may hold the pipe open, so the pipe alone does not show a death.
        is_alive = self._is_alive()
        with suppress(EOFError, OSError):
            if self._connection.poll(POLL_SECONDS if is_alive else 0):
                return self._connection.recv()  # type: ignore[no-any-return]
            if is_alive:
                return "progress", None
        if is_alive:
            self._exit_code = self._process.wait()
        raise ChildDied(_ending(int(self._exit_code or 0)))

    def _is_alive(self) -> bool:
        if self._exit_code is None:
            try:
                self._exit_code = self._process.wait(0) or 0
            except psutil.TimeoutExpired:
                return True
        return False


def report_progress(progress: object) -> None:
    """In a child, tell the parent how a call is going."""
    _to_parent.send(("progress", progress))


def _fork(connection: Any, parents_end: Any) -> psutil.Process:
    parent = os.getpid()
    # The child would print a second time whatever is waiting in these.
    _flush_output()
    # Python drops an exception that a signal raises during a fork.
    with signals_held():
        if not (child := os.fork()):
            parents_end.close()
            _serve(connection, parent)
    return psutil.Process(child)


def _spawn(connection: Any) -> psutil.Process:
    """Start a new Python. Unlike multiprocessing's, it does not run the user's script again."""
    handle = connection.fileno()
    # A process group of its own keeps Ctrl-C from it while it starts.
    options: dict[str, Any] = {"pass_fds": [handle], "process_group": 0}
    if sys.platform == "win32":
        os.set_handle_inheritable(handle, True)
        options = {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
            "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
        }
    program = f"from {__name__} import serve_spawned; serve_spawned({handle}, {os.getpid()})"
    search_path = os.pathsep.join(str(entry) or os.curdir for entry in sys.path)
    return psutil.Popen(
        [sys.executable, "-P", "-c", program],
        stdin=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": search_path},
        **options,
    )


def serve_spawned(handle: int, parent: int) -> NoReturn:
    """The main program of a child that is not a fork."""
    collect_garbage_rarely()
    if sys.platform == "win32":
        _serve(multiprocessing.connection.PipeConnection(handle), parent)
    _serve(multiprocessing.connection.Connection(handle), parent)


def _serve(connection: Any, parent: int) -> NoReturn:
    global _to_parent
    _to_parent = connection
    try:
        # Ctrl-C reaches every fork, and it is the parent that acts on it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # Collecting among the parent's objects would copy every page that they are on.
        gc.freeze()
        use_one_thread()
        threading.Thread(target=_end_with_parent, args=(parent,), daemon=True).start()
        while True:
            function, arguments = connection.recv()
            answer = _answer(function, arguments)
            _flush_output()
            connection.send(answer)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        _end_now()


def _answer(function: Callable[..., object], arguments: tuple[Any, ...]) -> _Message:
    try:
        return "value", function(*arguments)
    except GridrunError as error:
        return "error", error
    except MemoryError:
        return "error", DataError("Memory ran out. Use fewer rows or columns, or free some.")


def _end_with_parent(parent: int) -> None:
    while is_running(parent):
        time.sleep(POLL_SECONDS)
    _end_now()


def _end_now() -> NoReturn:
    try:
        _kill_descendants(psutil.Process())
    finally:
        os._exit(1)


def _kill_descendants(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        for descendant in process.children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()


def _flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A program with no console has None for these.
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()


def _ending(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the process exited with status {exit_code}"
    hint = ", as happens when memory runs out" if exit_code == -9 else ""
    return f"the process was killed by signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"
