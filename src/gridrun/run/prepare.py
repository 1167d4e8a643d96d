"""Between the plan and the launch: reading each table, and the last checks of its cells."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from gridrun.config import hydra_api
from gridrun.core.cell import Cell
from gridrun.core.plain import Json
from gridrun.core.system.processes import Child, can_fork
from gridrun.data.summary import DataSummary
from gridrun.run.checks import check_cells
from gridrun.run.datasets import read_dataset
from gridrun.run.plan import Plan
from gridrun.run.users_code import UsersCode, code_names, library_names
from gridrun.run.workers.bundles import make_bundles
from gridrun.run.workers.launch import job_count
from gridrun.run.workers.pool import Pool


@dataclass(frozen=True)
class Prepared:
    summary: DataSummary
    schema: Json
    # Written only if some cell is to run.
    table_file: Path
    # The bytes that each such cell needs.
    memory: dict[str, int]


def prepare(plan: Plan, name: str, to_run: list[Cell], table_file: Path, pool: Pool) -> Prepared:
    """Read a dataset and check the cells that will run on it, unless the cache has them all."""
    cells, files = [cell for cell in to_run if cell.dataset == name], plan.files[name]
    identity = ["dataset", name, files.identity(files.external), files.external]
    if not cells and (known := plan.cache.recall(identity)):
        return Prepared(msgspec.convert(known[0], DataSummary), known[1], table_file, {})
    # In a child of its own, so that its memory is given back, and the workers import meanwhile.
    with Child(fork=can_fork()) as reader:
        reader.start(read_dataset, files, table_file)
        only_checks = plan.settings.dry_run or not hydra_api.is_local(plan.hydra)
        jobs = 1 if only_checks else job_count(plan)
        pool.start(min(jobs, len(make_bundles(to_run, jobs))), library_names(code_names(to_run)))
        summary, schema = reader.result(f"reading {name}")
    memory = {}
    if cells:
        with pool.worker() as worker:
            worker.start(check_cells, cells, table_file, UsersCode.of(code_names(cells)))
            sizes = worker.result(f"checking the cells of {name}")
        memory = {cell.name: size for cell, size in zip(cells, sizes, strict=True)}
    plan.cache.keep(identity, [summary, schema])
    return Prepared(summary, schema, table_file, memory)
