"""The launched job: it watches a child compute a bundle, and restarts it after a death."""

import functools
import math
import multiprocessing
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from gridrun.errors import GridrunError
from gridrun.grid.orders import Assignment, Order, read_order
from gridrun.grid.worker import FINISHED, work
from gridrun.processes import Child, ChildDied, settle_as_child
from gridrun.store.records import outcome_files


class _Interrupted(Exception):
    """The child died or ran out of time while it worked for some cells."""

    def __init__(self, names: Sequence[str], reason: str) -> None:
        self.names, self.reason = names, reason


def supervise(workspace: Path, sweep_process: int, number: int) -> None:
    """Run a bundle. The sweep calls it off by removing its workspace."""
    if os.getpid() != sweep_process and multiprocessing.parent_process():
        _settle_once(os.getpid())
    if not workspace.is_dir():
        return
    order = read_order(workspace, number)
    together = True
    while (cells := order.unfinished()) and workspace.is_dir():
        try:
            _watch(order, cells, together, workspace)
        except _Interrupted as stop:
            if len(stop.names) > 1:
                # Only scoring them one by one shows whose fault it was.
                together = False
                continue
            for cell in order.unfinished():
                if cell.name in stop.names:
                    order.record(cell, outcome_files("failed", stop.reason))


@functools.cache
def _settle_once(process: int) -> None:
    settle_as_child()


def _watch(order: Order, cells: list[Assignment], together: bool, workspace: Path) -> None:
    spent: dict[str, float] = defaultdict(float)
    names: Sequence[str] = ()
    with Child(work, order, cells, together) as child:
        since = time.monotonic()
        while True:
            try:
                message = child.receive()
            except ChildDied as ending:
                raise _Interrupted(names or [cells[0].name], str(ending)) from None
            now = time.monotonic()
            for name in names:
                spent[name] += (now - since) / len(names)
            since = now
            if isinstance(message, GridrunError):
                raise message
            if message == FINISHED or (message is None and not workspace.is_dir()):
                return
            if any(spent[name] > (order.timeout or math.inf) for name in names):
                raise _Interrupted(names, f"timed out: it took over timeout={order.timeout:g} s")
            names = names if message is None else message
