"""Between the plan and the launch: reading each table, and the last checks of its cells."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from gridrun.config import hydra_api
from gridrun.config.naming import in_groups
from gridrun.core.cell import GROUP, Cell
from gridrun.core.plain import Json
from gridrun.core.system.processes import Child, can_fork
from gridrun.data.summary import DataSummary
from gridrun.run.checks import check_cells
from gridrun.run.datasets import read_dataset
from gridrun.run.plan import Plan
from gridrun.run.users_code import UsersCode, code_names, import_quietly, library_names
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


class Preparation:
    """Reads each of a sweep's datasets once at most, and only if the cache will not do."""

    def __init__(self, plan: Plan, workspace: Path, pool: Pool) -> None:
        self._files, self._cache, self._pool = plan.files, plan.cache, pool
        self._folders = {name: workspace / f"table-{at}" for at, name in enumerate(plan.datasets)}
        self._read: dict[str, tuple[list[DataSummary], Json]] = {}
        # For each dataset of the plan: the one that it is read with, and its place in that.
        self._parts = {name: (name, 0) for name in plan.datasets}
        self.plan = self._in_groups(plan)

    def prepare(self, to_run: list[Cell]) -> dict[str, Prepared]:
        """Read the datasets, and check the cells that will run on them."""
        return {name: self._prepared(name, to_run) for name in self.plan.datasets}

    def _in_groups(self, plan: Plan) -> Plan:
        """Return the plan with each group of `by` as a dataset. Only the data can name those."""
        groups: dict[str, dict[str, str]] = {}
        for name in (name for name, spec in plan.datasets.items() if spec.by):
            summaries, _ = self._summaries(name, must_read=False, meanwhile=lambda: None)
            answers = [summary.group[1] for summary in summaries if summary.group]
            groups[name] = {answer: f"{name}, {answer}" for answer in answers}
            del self._parts[name]
            self._parts |= {own: (name, at) for at, own in enumerate(groups[name].values())}
        if not groups:
            return plan
        return replace(
            plan,
            cells=in_groups(plan.cells, groups),
            swept=[*plan.swept, GROUP],
            datasets={name: plan.datasets[whole] for name, (whole, _) in self._parts.items()},
            files={name: plan.files[whole] for name, (whole, _) in self._parts.items()},
        )

    def _summaries(
        self, name: str, must_read: bool, meanwhile: Callable[[], None]
    ) -> tuple[list[DataSummary], Json]:
        files = self._files[name]
        identity = ["dataset", name, files.identity(files.external), files.external]
        if name not in self._read:
            if not must_read and (known := self._cache.recall(identity)):
                return msgspec.convert(known[0], list[DataSummary]), known[1]
            if can_fork():
                # The workers need it too, and forks inherit it.
                import_quietly(["pandas"])
            # In a child of its own, so that its memory is given back, and workers import meanwhile.
            with Child(fork=can_fork()) as reader:
                reader.start(read_dataset, files, self._folders[name])
                meanwhile()
                self._read[name] = reader.result(f"reading {name}")
            self._cache.keep(identity, self._read[name])
        return self._read[name]

    def _prepared(self, name: str, to_run: list[Cell]) -> Prepared:
        (whole, place), cells = self._parts[name], [c for c in to_run if c.dataset == name]
        summaries, schema = self._summaries(whole, bool(cells), lambda: self._start_workers(to_run))
        table_file, memory = self._folders[whole] / str(place), {}
        if cells:
            self._start_workers(to_run)
            with self._pool.worker() as worker:
                worker.start(check_cells, cells, table_file, UsersCode.of(code_names(cells)))
                sizes = worker.result(f"checking the cells of {name}")
            memory = {cell.name: size for cell, size in zip(cells, sizes, strict=True)}
        return Prepared(summaries[place], schema, table_file, memory)

    def _start_workers(self, to_run: list[Cell]) -> None:
        only_checks = self.plan.settings.dry_run or not hydra_api.is_local(self.plan.hydra)
        jobs = 1 if only_checks else job_count(self.plan)
        count = min(jobs, len(make_bundles(to_run, jobs)))
        self._pool.start(count, library_names(code_names(to_run)))
