"""Between the plan and the launch: each cell's key, the tables, and the last checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gridrun.config import hydra_api
from gridrun.config.steps import steps_of
from gridrun.core.cell import Json
from gridrun.core.system.processes import Child, can_fork
from gridrun.run.checks import STUDIES, check_cells
from gridrun.run.datasets import DatasetFiles, cell_key, read_dataset
from gridrun.run.plan import Plan, PlannedCell
from gridrun.run.users_code import UsersCode, dotted_names, library_targets, users_modules
from gridrun.run.workers.bundles import make_bundles
from gridrun.run.workers.job import Assignment
from gridrun.run.workers.launch import job_count
from gridrun.run.workers.pool import Pool


@dataclass(frozen=True)
class Prepared:
    """A dataset, ready for its cells."""

    summary: Json
    schema: Json
    # Written only if some cell is to run.
    table_file: Path
    # The bytes that each such cell needs.
    memory: dict[str, int]


def assign_keys(plan: Plan, sources: dict[str, DatasetFiles]) -> dict[str, Assignment]:
    """Return each cell with its key, by name."""
    modules: dict[tuple[str, ...], dict[str, str]] = {}
    assignments = {}
    for planned in plan.cells:
        steps = steps_of(planned.cell)
        named = dotted_names(steps)
        if named not in modules:
            modules[named] = users_modules(steps)
        key = cell_key(planned, sources[planned.dataset], modules[named])
        assignments[planned.name] = Assignment(
            planned.name, key, planned.cell, planned.config, modules[named]
        )
    return assignments


def prepare(
    plan: Plan,
    name: str,
    source: DatasetFiles,
    to_run: Sequence[PlannedCell],
    table_file: Path,
    pool: Pool,
) -> Prepared:
    """Read a dataset and check the cells that will run on it, unless the cache has them all."""
    cells = {planned.name: planned.cell for planned in to_run if planned.dataset == name}
    identity = ["dataset", name, source.identity(source.external), source.external]
    if not cells and (known := plan.cache.recall(identity)):
        return Prepared(known["summary"], known["schema"], table_file, {})
    # In a child of its own, so that its memory is given back, and the workers import meanwhile.
    with Child(fork=can_fork()) as reader:
        reader.start(read_dataset, source, table_file)
        _start_workers(plan, to_run, pool)
        read = reader.result(f"reading {name}")
    memory = []
    if cells:
        own = UsersCode.of([step for cell in cells.values() for step in steps_of(cell)])
        with pool.worker() as worker:
            worker.start(check_cells, list(cells.values()), table_file, own)
            memory = worker.result(f"checking the cells of {name}")
    plan.cache.keep(identity, read)
    return Prepared(
        read["summary"], read["schema"], table_file, dict(zip(cells, memory, strict=True))
    )


def _start_workers(plan: Plan, to_run: Sequence[PlannedCell], pool: Pool) -> None:
    only_checks = plan.settings.dry_run or not hydra_api.is_local(plan.hydra)
    jobs = 1 if only_checks else job_count(plan)
    steps = [step for planned in to_run for step in steps_of(planned.cell)]
    studies = {STUDIES[planned.cell.task] for planned in to_run}
    imports = [*sorted(studies), *library_targets(steps)]
    pool.start(min(jobs, len(make_bundles(to_run, jobs))), imports)
