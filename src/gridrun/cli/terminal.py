"""Printing: tables, messages and the progress bar. Text from the data is never markup."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.text import Text

from gridrun.core.system.processes import POLL_SECONDS
from gridrun.report.render.entries import one_line
from gridrun.report.render.terminal import to_terminal
from gridrun.report.table import ReportTable
from gridrun.store.files import long_path, plain_path

_console = Console(highlight=False, soft_wrap=True)


def say(message: str, style: str = "") -> None:
    _console.print(Text(one_line(message), style))


def show_tables(tables: Iterable[ReportTable]) -> None:
    for table in tables:
        text = to_terminal(table, _console.width)
        text.rstrip()
        _console.print(text, end="\n\n")


def short(path: Path) -> str:
    """Return a path as the user would type it."""
    full, here = plain_path(long_path(path)), plain_path(long_path(Path.cwd()))
    return str(full.relative_to(here) if full.is_relative_to(here) else full)


def show_kept(files: Iterable[Path]) -> None:
    """Say where the user's own files went, to make way for gridrun's."""
    for file in files:
        say(f"A file that gridrun did not write, or that was edited, is now {short(file)}.")


@contextmanager
def progress_bar(
    total: int, done: Callable[[], int], statuses: Callable[[], list[str]]
) -> Iterator[None]:
    """Show how many cells have a record, wherever they are computed, and any long step."""
    if not sys.stderr.isatty():
        with _polling(partial(_log_statuses, statuses, {})):
            yield
        return
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("Cells"),
        progress.BarColumn(12),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=total, completed=done())

    def refresh() -> None:
        steps = "; ".join(text.partition(": ")[2] for text in statuses())
        bar.update(task, completed=done(), description=steps, refresh=True)

    with bar, _polling(refresh):
        yield


def _log_statuses(statuses: Callable[[], list[str]], said: dict[str, float]) -> None:
    """Without a terminal, give each long step a line when it starts, and then one a minute."""
    for text in statuses():
        step = text.rpartition(": ")[0]
        if step not in said or time.monotonic() - said[step] > 60:
            said[step] = time.monotonic()
            print(one_line(text), file=sys.stderr, flush=True)


@contextmanager
def _polling(act: Callable[[], None]) -> Iterator[None]:
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(POLL_SECONDS):
            act()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
