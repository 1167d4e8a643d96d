"""The sweeper: check the whole grid, drop what is cached, launch the rest, and aggregate."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gridrun.config import hydra_api
from gridrun.config.options import Options
from gridrun.config.overrides import Arguments
from gridrun.core.cell import Cell
from gridrun.core.errors import GridrunError
from gridrun.core.system.signals import Stopped, ignore_further_signals
from gridrun.run.callbacks import Callbacks
from gridrun.run.draft import Draft, SweepEnd
from gridrun.run.manifest import make_manifest
from gridrun.run.plan import Plan, make_plan
from gridrun.run.prepare import Preparation, Prepared
from gridrun.run.users_code import UsersCode, code_names, importable_from
from gridrun.run.workers.bundles import STATUS_SUFFIX, Bundle, Job, make_bundles
from gridrun.run.workers.launch import job_count, launch
from gridrun.run.workers.pool import Pool
from gridrun.store.publish import require_closed
from gridrun.store.workspace import sweep_folder

# Shows progress while it is entered. It is given the count of cells, a way to count the done,
# and a way to read what long steps say of themselves.
Progress = Callable[
    [int, Callable[[], int], Callable[[], list[str]]], AbstractContextManager[object]
]


@dataclass(frozen=True)
class Forecast:
    """What a sweep would do."""

    plan: Plan
    bundles: list[Bundle]
    datasets: dict[str, Prepared]
    jobs: int


@contextmanager
def planned_sweep(arguments: Arguments, options: Options, multirun: bool = False) -> Iterator[Plan]:
    """Yield the plan of a command, while the user's modules can be imported."""
    with importable_from(Path.cwd()):
        yield make_plan(arguments, options, multirun).fingerprinted()


def forecast_sweep(plan: Plan) -> Forecast:
    """Check everything, and compute and keep nothing."""
    with tempfile.TemporaryDirectory() as workspace, Pool() as pool:
        preparation = Preparation(plan, Path(workspace), pool)
        plan = preparation.plan
        to_run = [cell for cell in plan.cells if not cell.skip and not plan.cache.get(cell.key)]
        prepared = preparation.prepare(to_run)
    return Forecast(plan, make_bundles(to_run, job_count(plan)), prepared, job_count(plan))


def run_sweep(plan: Plan, progress: Progress = lambda *_: nullcontext()) -> SweepEnd:
    """Run the cells that the cache lacks, and write the folder even if that is cut short."""
    keys, stopped = {cell.key for cell in plan.cells}, None
    with sweep_folder(plan.settings.out, keys) as (path, workspace), Pool() as pool:
        preparation = Preparation(plan, workspace, pool)
        plan = preparation.plan
        callbacks, draft = Callbacks(plan), Draft(plan, path, workspace)
        if to_run := draft.write_known_cells():
            require_closed(path)
        prepared = preparation.prepare(to_run)
        draft.begin(make_manifest(plan, prepared))
        try:
            callbacks.sweep_starts(path)
            if to_run:
                with (
                    pool,
                    progress(len(plan.cells), draft.count_cells, partial(_statuses, workspace)),
                ):
                    jobs = list(_jobs(plan, to_run, prepared, draft.cells, workspace))
                    launch(plan, jobs, pool, path / "launcher")
        except Stopped as stop:
            ignore_further_signals()
            stopped = stop
        except BaseException:
            with suppress(GridrunError):
                draft.finish(None, is_whole=False)
            raise
        end = draft.finish(stopped, is_whole=not stopped)
    callbacks.sweep_ends(end.folder)
    return end


def _statuses(workspace: Path) -> list[str]:
    texts = []
    for file in sorted(workspace.glob(f"*{STATUS_SUFFIX}")):
        # Its worker may be writing or removing it.
        with suppress(OSError, UnicodeError):
            texts.append(file.read_text(encoding="utf-8"))
    return list(filter(None, texts))


def _jobs(
    plan: Plan, to_run: list[Cell], prepared: dict[str, Prepared], cells: Path, workspace: Path
) -> Iterator[Job]:
    bundles = make_bundles(to_run, job_count(plan))
    # Cores that would have no bundle work inside the bundles instead.
    threads = max(1, job_count(plan) // len(bundles)) if hydra_api.is_local(plan.hydra) else 1
    for number, bundle in enumerate(bundles):
        dataset = prepared[bundle[0].dataset]
        yield Job(
            file=workspace / f"job-{number}",
            cells=bundle,
            users_code=UsersCode.of(code_names(bundle)),
            table_file=dataset.table_file,
            schema=dataset.schema,
            cells_folder=cells,
            cache=plan.cache,
            threads=threads,
            memory=max(dataset.memory[cell.name] for cell in bundle),
            timeout=plan.settings.timeout,
            working_directory=Path.cwd(),
        )
