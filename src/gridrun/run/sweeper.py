"""The sweeper: check the whole grid, drop what is cached, launch the rest, and aggregate."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from gridrun.config import hydra_api
from gridrun.config.options import Options
from gridrun.config.overrides import Override
from gridrun.config.steps import steps_of
from gridrun.core.cell import Json
from gridrun.core.errors import GridrunError
from gridrun.core.system.signals import Stopped, ignore_further_signals
from gridrun.run.callbacks import Callbacks
from gridrun.run.datasets import find_dataset_files
from gridrun.run.draft import Draft, SweepEnd
from gridrun.run.manifest import make_manifest
from gridrun.run.plan import Plan, PlannedCell, make_plan
from gridrun.run.prepare import Prepared, assign_keys, prepare
from gridrun.run.users_code import UsersCode, importable_from
from gridrun.run.workers.bundles import Bundle, make_bundles
from gridrun.run.workers.job import Job
from gridrun.run.workers.launch import job_count, launch
from gridrun.run.workers.pool import Pool
from gridrun.store.publish import require_closed
from gridrun.store.workspace import sweep_folder

# Shows progress while it is entered. It is given the count of cells, and a way to count the done.
Progress = Callable[[int, Callable[[], int]], AbstractContextManager[object]]


@dataclass(frozen=True)
class Forecast:
    """What a sweep would do."""

    plan: Plan
    bundles: list[Bundle]
    memory: dict[str, int]
    summaries: dict[str, Json]
    jobs: int


@contextmanager
def planned_sweep(
    arguments: Sequence[str | Override], options: Options, multirun: bool = False
) -> Iterator["Sweeper"]:
    """Yield the sweeper of a command."""
    with importable_from(Path.cwd()):
        yield Sweeper(make_plan(arguments, options, multirun), arguments)


class Sweeper:
    """Runs a plan."""

    def __init__(self, plan: Plan, arguments: Sequence[str | Override]) -> None:
        self.plan, self._arguments = plan, arguments
        self._callbacks = Callbacks(plan)
        self._sources = find_dataset_files(plan)
        self._cells = assign_keys(plan, self._sources)

    def forecast(self) -> Forecast:
        """Check everything, and compute and keep nothing."""
        runnable = (cell for cell in self.plan.cells if not cell.skip)
        to_run = [cell for cell in runnable if not self.plan.cache.get(self._cells[cell.name].key)]
        with tempfile.TemporaryDirectory() as workspace, Pool() as pool:
            prepared = self._prepare(to_run, Path(workspace), pool)
        memory = {
            name: size for dataset in prepared.values() for name, size in dataset.memory.items()
        }
        summaries = {name: dataset.summary for name, dataset in prepared.items()}
        jobs = job_count(self.plan)
        return Forecast(self.plan, make_bundles(to_run, jobs), memory, summaries, jobs)

    def run(self, progress: Progress = lambda total, done: nullcontext()) -> SweepEnd:
        """Run the cells that the cache lacks, and write the folder even if that is cut short."""
        plan, stopped = self.plan, None
        keys = {name: cell.key for name, cell in self._cells.items()}
        with (
            sweep_folder(plan.settings.out, set(keys.values())) as (path, workspace),
            Pool() as pool,
        ):
            draft = Draft(plan, keys, path, workspace)
            if to_run := draft.write_known_cells():
                require_closed(path)
            prepared = self._prepare(to_run, workspace, pool)
            draft.begin(make_manifest(plan, self._arguments, self._sources, prepared, self._cells))
            try:
                self._callbacks.sweep_starts(path)
                if to_run:
                    with pool, progress(len(plan.cells), draft.count_cells):
                        orders = self._orders(to_run, prepared, draft.cells, workspace)
                        launch(plan, orders, pool, path / "launcher")
            except Stopped as stop:
                ignore_further_signals()
                stopped = stop
            except BaseException:
                with suppress(GridrunError):
                    draft.finish(None, is_whole=False)
                raise
            outcome = draft.finish(stopped, is_whole=not stopped)
        self._callbacks.sweep_ends(outcome.folder)
        return outcome

    def _prepare(
        self, to_run: Sequence[PlannedCell], workspace: Path, pool: Pool
    ) -> dict[str, Prepared]:
        return {
            name: prepare(self.plan, name, source, to_run, workspace / f"table-{number}", pool)
            for number, (name, source) in enumerate(self._sources.items())
        }

    def _orders(
        self,
        cells: Sequence[PlannedCell],
        prepared: dict[str, Prepared],
        cells_folder: Path,
        workspace: Path,
    ) -> list[Job]:
        jobs = job_count(self.plan)
        bundles = make_bundles(cells, jobs)
        # Cores that would have no bundle work inside the bundles instead.
        threads = max(1, jobs // len(bundles)) if hydra_api.is_local(self.plan.hydra) else 1
        orders = []
        for number, bundle in enumerate(bundles):
            dataset = prepared[bundle[0].dataset]
            order = Job(
                file=workspace / f"order-{number}",
                cells=[self._cells[cell.name] for cell in bundle],
                users_code=UsersCode.of([s for cell in bundle for s in steps_of(cell.cell)]),
                table_file=dataset.table_file,
                schema=dataset.schema,
                cells_folder=cells_folder,
                cache=self.plan.cache,
                threads=threads,
                memory=max(dataset.memory[cell.name] for cell in bundle),
                timeout=self.plan.settings.timeout,
                working_directory=Path.cwd(),
            )
            orders.append(order)
        return orders
