"""Handing the bundles to joblib, or to another of Hydra's launchers."""

import pickle
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gridrun.config import hydra_api
from gridrun.core.errors import GridrunError
from gridrun.run.plan import Plan
from gridrun.run.workers.job import Job
from gridrun.run.workers.pool import Pool
from gridrun.run.workers.supervisor import supervise, supervise_alone
from gridrun.store.files import write_file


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
    run = Parallel(
        min(job_count(plan), len(jobs)),
        backend="threading",
        batch_size=1,
        verbose=plan.hydra.hydra.launcher.verbose,
    )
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
