"""The sweeper: check the whole grid, drop what is cached, launch the rest, and aggregate."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from gridrun.cell import Json
from gridrun.errors import GridrunError
from gridrun.grid import code, hydra_api
from gridrun.grid.aggregate import aggregate
from gridrun.grid.bundles import Bundle, make_bundles
from gridrun.grid.inputs import find_sources
from gridrun.grid.launch import job_count, launch
from gridrun.grid.manifest import make_manifest
from gridrun.grid.options import Options
from gridrun.grid.orders import Order
from gridrun.grid.overrides import Override
from gridrun.grid.plan import Plan, PlannedCell, make_plan
from gridrun.grid.prepare import Prepared, assign_keys, prepare
from gridrun.processes import Stopped
from gridrun.report.build import write_outputs
from gridrun.report.table import ReportTable
from gridrun.store.files import json_bytes, write_file
from gridrun.store.folder import SweepFolder
from gridrun.store.records import outcome_files, write_cell
from gridrun.store.workspace import clear_for_rerun, sweep_folder

# Shows progress while it is entered. It is given the count of cells, and a way to count the done.
Progress = Callable[[int, Callable[[], int]], AbstractContextManager[object]]


@dataclass(frozen=True)
class Outcome:
    """A sweep that has ended."""

    folder: SweepFolder
    tables: list[ReportTable]
    cached: int
    # The signal that ended it early.
    stopped: Stopped | None


@dataclass(frozen=True)
class Forecast:
    """What a sweep would do."""

    plan: Plan
    bundles: list[Bundle]
    memory: dict[str, int]
    summaries: dict[str, Json]
    jobs: int


@contextmanager
def planned_sweep(arguments: Sequence[str | Override], options: Options) -> Iterator["Sweeper"]:
    """Yield the sweeper of a command."""
    with code.importable_from(Path.cwd()):
        yield Sweeper(make_plan(arguments, options), [str(argument) for argument in arguments])


class Sweeper:
    """Runs a plan."""

    def __init__(self, plan: Plan, arguments: Sequence[str]) -> None:
        self.plan, self._arguments = plan, arguments
        self._sources = find_sources(plan)
        self._cells = assign_keys(plan, self._sources)

    def forecast(self) -> Forecast:
        """Check everything, and compute and keep nothing."""
        to_run = self._uncached()
        with tempfile.TemporaryDirectory() as workspace:
            prepared = self._prepare(to_run, Path(workspace))
        memory = {
            name: size for dataset in prepared.values() for name, size in dataset.memory.items()
        }
        summaries = {name: dataset.summary for name, dataset in prepared.items()}
        jobs = job_count(self.plan)
        return Forecast(self.plan, make_bundles(to_run, jobs), memory, summaries, jobs)

    def run(self, progress: Progress = lambda total, done: nullcontext()) -> Outcome:
        """Run the cells that the cache lacks, and write the folder even if that is cut short."""
        plan, stopped = self.plan, None
        keys = {name: cell.key for name, cell in self._cells.items()}
        with sweep_folder(plan.settings.out, set(keys.values())) as (path, workspace):
            to_run = self._uncached()
            prepared = self._prepare(to_run, workspace)
            clear_for_rerun(path, keys if plan.settings.cache else {})
            manifest = make_manifest(plan, self._arguments, self._sources, prepared, self._cells)
            write_file(path / "manifest.json", json_bytes(manifest, indent=1))
            cached: set[str] = set()
            try:
                cached = self._write_known(path, to_run)
                missing = [cell for cell in plan.cells if not (path / "cells" / cell.name).is_dir()]
                if set(_names(missing)) - set(_names(to_run)):
                    # Someone cleared the cache a moment ago.
                    prepared = self._prepare(missing, workspace)
                if missing:
                    with progress(len(plan.cells), lambda: len(list(path.glob("cells/[!.]*")))):
                        launch(plan, self._orders(missing, prepared, path), workspace)
            except Stopped as stop:
                stopped = stop
            except BaseException:
                with suppress(GridrunError):
                    self._finish(path, cached, page=False)
                raise
            folder, tables = self._finish(path, cached, page=plan.settings.report and not stopped)
        return Outcome(folder, tables, len(cached), stopped)

    def _uncached(self) -> list[PlannedCell]:
        runnable = (cell for cell in self.plan.cells if not cell.skip)
        return [cell for cell in runnable if not self.plan.cache.get(self._cells[cell.name].key)]

    def _prepare(self, to_run: Sequence[PlannedCell], workspace: Path) -> dict[str, Prepared]:
        return {
            name: prepare(self.plan, name, source, to_run, workspace / f"table-{number}.pickle")
            for number, (name, source) in enumerate(self._sources.items())
        }

    def _write_known(self, path: Path, to_run: Sequence[PlannedCell]) -> set[str]:
        """Write the skipped and the cached cells, and return the names of the cached."""
        cached, uncached = set(), set(_names(to_run))
        for cell in self.plan.cells:
            if (path / "cells" / cell.name).is_dir():
                cached.add(cell.name)
            elif cell.skip:
                write_cell(path, cell.name, cell.config, outcome_files("skipped", cell.skip))
            elif cell.name not in uncached and (
                files := self.plan.cache.get(self._cells[cell.name].key)
            ):
                write_cell(path, cell.name, cell.config, files)
                cached.add(cell.name)
        return cached

    def _orders(
        self, cells: Sequence[PlannedCell], prepared: dict[str, Prepared], path: Path
    ) -> list[Order]:
        jobs = job_count(self.plan)
        bundles = make_bundles(cells, jobs)
        # Cores that would have no bundle work inside the bundles instead.
        threads = max(1, jobs // len(bundles)) if hydra_api.is_local(self.plan.hydra) else 1
        return [
            Order(
                cells=[self._cells[cell.name] for cell in bundle],
                table_file=prepared[bundle[0].dataset].table_file,
                schema=prepared[bundle[0].dataset].schema,
                folder=path,
                cache=self.plan.cache,
                threads=threads,
                timeout=self.plan.settings.timeout,
                working_directory=Path.cwd(),
            )
            for bundle in bundles
        ]

    def _finish(
        self, path: Path, cached: set[str], page: bool
    ) -> tuple[SweepFolder, list[ReportTable]]:
        cache = self.plan.cache
        folder = aggregate(path, cache, cached)
        return folder, write_outputs(folder, page=page, cache=cache, jobs=self.plan.settings.jobs)


def _names(cells: Sequence[PlannedCell]) -> list[str]:
    return [cell.name for cell in cells]
