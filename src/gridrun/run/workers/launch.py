"""Handing the bundles to a launcher, and going on after a worker's death or timeout."""

import math
import pickle
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gridrun.config import hydra_api
from gridrun.core.errors import GridrunError
from gridrun.core.system.processes import ChildDied
from gridrun.run.plan import Plan
from gridrun.run.workers.bundles import Job, read_job
from gridrun.run.workers.pool import CalledOff, Pool
from gridrun.run.workers.worker import work
from gridrun.store.files import write_file
from gridrun.store.records import outcome_files


def job_count(plan: Plan) -> int:
    """Return how many bundles run at once."""
    from joblib import cpu_count

    configured = plan.hydra.hydra.launcher.get("n_jobs", -1)
    return plan.settings.jobs or (configured if configured > 0 else int(cpu_count()))


def launch(plan: Plan, jobs: Sequence[Job], pool: Pool, logs: Path) -> None:
    """Run the jobs until each cell has a record."""
    for job in jobs:
        write_file(job.file, pickle.dumps(job))
    if hydra_api.is_local(plan.hydra):
        _launch_here(plan, jobs, pool)
    else:
        pool.close()
        _launch_elsewhere(plan, jobs, logs)


def _launch_here(plan: Plan, jobs: Sequence[Job], pool: Pool) -> None:
    from joblib import Parallel, delayed

    # Each thread only watches a worker, since joblib's own processes all end when one is killed.
    count, verbose = min(job_count(plan), len(jobs)), plan.hydra.hydra.launcher.verbose
    run = Parallel(count, backend="threading", batch_size=1, verbose=verbose)
    run(delayed(supervise)(job, pool) for job in jobs)


def _launch_elsewhere(plan: Plan, jobs: Sequence[Job], logs: Path) -> None:
    try:
        hydra_api.launch(plan.hydra, [partial(supervise_alone, job.file) for job in jobs], logs)
    except GridrunError:
        raise
    except Exception as error:
        # The launcher stops waiting at its first lost job, and others may still be running.
        raise GridrunError(
            f"The launcher failed: {str(error).strip().splitlines()[0]} (logs in {logs}). "
            "Run the same command again to go on."
        ) from None
    finally:
        with suppress(OSError):
            logs.rmdir()


class _TimedOut(Exception):
    """A cell has had all its time."""


def supervise_alone(job_file: Path) -> None:
    """Run a bundle as a launcher's job, perhaps on another machine."""
    # A sweep that has ended has removed its jobs.
    if job_file.is_file():
        with Pool() as pool:
            supervise(read_job(job_file), pool)


def supervise(job: Job, pool: Pool) -> None:
    """Run a bundle until each of its cells has a record, or the sweep ends."""
    score_together, died_once = True, set[str]()
    with suppress(CalledOff):
        while cells := job.unfinished():
            watch = _Watch(job, pool)
            try:
                with pool.worker(job.memory) as worker:
                    worker.start(work, job.file, score_together)
                    worker.wait(watch)
            except (ChildDied, _TimedOut) as ending:
                watch.raise_if_called_off()
                suspect, *others = watch.current or [cells[0].name]
                if others:
                    # Only scoring them one by one shows whose fault it was.
                    score_together = False
                elif isinstance(ending, ChildDied) and suspect not in died_once:
                    # Something else may have killed it, or taken its memory.
                    died_once.add(suspect)
                else:
                    _fail(job, suspect, str(ending))


def _fail(job: Job, name: str, reason: str) -> None:
    for cell in job.unfinished():
        if cell.name == name:
            job.record(cell, outcome_files("failed", reason))


class _Watch:
    """Keeps each cell's time, from the worker's word of which cells it is working for."""

    def __init__(self, job: Job, pool: Pool) -> None:
        self._job, self._pool = job, pool
        self._seconds: dict[str, float] = defaultdict(float)
        self._since = time.monotonic()
        self.current: Sequence[str] = ()

    def __call__(self, names: Sequence[str] | None) -> None:
        now, timeout = time.monotonic(), self._job.timeout or math.inf
        for name in self.current:
            self._seconds[name] += (now - self._since) / len(self.current)
        self._since = now
        self.raise_if_called_off()
        if any(self._seconds[name] > timeout for name in self.current):
            raise _TimedOut(f"timed out: it took over timeout={timeout:g} s")
        if names is not None:
            self.current = names

    def raise_if_called_off(self) -> None:
        if self._pool.is_closed or not self._job.file.is_file():
            raise CalledOff
