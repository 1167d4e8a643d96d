"""Handing the bundles to the launcher, and again if it loses a worker."""

import os
import pickle
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from gridrun.errors import GridrunError
from gridrun.grid import hydra_api
from gridrun.grid.orders import Order, order_file
from gridrun.grid.plan import Plan
from gridrun.grid.supervisor import supervise
from gridrun.processes import FORKS
from gridrun.store.files import write_file
from gridrun.store.records import outcome_files

# Launches in a row that may finish no cell before the rest are given up.
FRUITLESS_LAUNCHES = 3


def job_count(plan: Plan) -> int:
    """Return how many bundles run at once."""
    from joblib import cpu_count

    configured = plan.hydra.hydra.launcher.get("n_jobs", -1)
    return plan.settings.jobs or (configured if configured > 0 else int(cpu_count()))


def launch(plan: Plan, orders: Sequence[Order], workspace: Path) -> None:
    """Run the orders until each cell has a record."""
    for number, order in enumerate(orders):
        write_file(order_file(workspace, number), pickle.dumps(order))
    job = partial(supervise, workspace, os.getpid())
    logs = orders[0].folder / "launcher"
    is_local, fruitless = hydra_api.is_local(plan.hydra), 0
    reason = "the job that ran it ended early"
    while numbers := [number for number, order in enumerate(orders) if order.unfinished()]:
        before = _unfinished(orders)
        try:
            with _local_workers(is_local and min(job_count(plan), len(numbers)) > 1):
                hydra_api.launch(plan.hydra, job, numbers, job_count(plan), logs)
        except BrokenExecutor:
            reason = "the worker that ran it was killed"
        except GridrunError:
            raise
        except Exception as error:
            if is_local:
                raise
            # The launcher stops waiting at its first lost job, and others may still be running.
            raise GridrunError(
                f"The launcher failed: {str(error).strip().splitlines()[0]} (logs in {logs}). "
                "Run the same command again to go on."
            ) from None
        finally:
            with suppress(OSError):
                logs.rmdir()
        fruitless = fruitless + 1 if _unfinished(orders) == before else 0
        if fruitless == FRUITLESS_LAUNCHES:
            for order in orders:
                for cell in order.unfinished():
                    order.record(cell, outcome_files("failed", reason))


def _unfinished(orders: Sequence[Order]) -> int:
    return sum(len(order.unfinished()) for order in orders)


@contextmanager
def _local_workers(used: bool) -> Iterator[None]:
    """Have joblib fork its workers where that is safe, and keep none after the launch."""
    if not used:
        yield
        return
    from joblib.externals.loky import get_reusable_executor
    from joblib.externals.loky.backend import context

    previous = context.get_start_method()
    with warnings.catch_warnings():
        # loky warns against forks for the sake of libraries' threads; these workers only wait.
        warnings.filterwarnings("ignore", message=".*fork")
        context.set_start_method("fork" if FORKS else previous, force=True)
        try:
            yield
        finally:
            get_reusable_executor(reuse=True).shutdown(wait=True, kill_workers=True)
            context.set_start_method(previous, force=True)
