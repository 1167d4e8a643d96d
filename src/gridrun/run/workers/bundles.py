"""Which cells run together, and what the job that runs them is told."""

import pickle
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gridrun.core.cell import Cell
from gridrun.core.plain import Json, grouped
from gridrun.run.users_code import UsersCode
from gridrun.store.cache import Cache
from gridrun.store.records import Files, write_cell

Bundle = list[Cell]

MANY_FITS = 16
STATUS_SUFFIX = ".status"


def shared_fit(cell: Cell) -> Hashable:
    """Equal for the cells that cut one tree."""
    return (cell.space, cell.algo.key) if cell.algo.facts.hierarchy else cell.name


def make_bundles(cells: Sequence[Cell], jobs: int) -> list[Bundle]:
    """Bundle the cells of each space, then halve the largest until every job has enough to do."""
    bundles = grouped(cells, lambda cell: (cell.task, cell.space))
    # Bundles differ in length, so each job gets two, to even out when the jobs end. Halves of
    # one space with many fits are about equal already, so there one each is enough.
    is_even = len(bundles) == 1 and len(grouped(cells, shared_fit)) >= MANY_FITS * jobs
    wanted = jobs if is_even and jobs.bit_count() == 1 else 2 * jobs
    while jobs > 1 and len(bundles) < wanted:
        divisible = [bundle for bundle in bundles if len(grouped(bundle, shared_fit)) > 1]
        if not divisible:
            break
        largest = max(reversed(divisible), key=len)
        position = bundles.index(largest)
        bundles[position : position + 1] = _halves(largest)
    return sorted(bundles, key=lambda bundle: (-_trees(bundle), -len(bundle)))


def _halves(bundle: Bundle) -> list[Bundle]:
    """Deal out the fits in turn, trees first since they take longest."""
    fits = sorted(grouped(bundle, shared_fit), key=_trees, reverse=True)
    return [[cell for fit in fits[start::2] for cell in fit] for start in (0, 1)]


def _trees(bundle: Bundle) -> int:
    return len({shared_fit(cell) for cell in bundle if cell.algo.facts.hierarchy})


@dataclass(frozen=True)
class Job:
    """A bundle of cells with one task and one table."""

    # Where it is kept. The sweep calls it off by removing this file.
    file: Path
    cells: list[Cell]
    users_code: UsersCode
    table_file: Path
    schema: Json
    cells_folder: Path
    cache: Cache
    threads: int
    # An estimate of the bytes that its largest cell needs.
    memory: int
    timeout: float | None
    working_directory: Path

    @property
    def status_file(self) -> Path:
        """Where its worker says how far a long step has come."""
        return self.file.with_suffix(STATUS_SUFFIX)

    def unfinished(self) -> list[Cell]:
        return [cell for cell in self.cells if not (self.cells_folder / cell.name).is_dir()]

    def record(self, cell: Cell, files: Files) -> None:
        write_cell(self.cells_folder / cell.name, cell.config, files)


def read_job(file: Path) -> Job:
    return pickle.loads(file.read_bytes())  # type: ignore[no-any-return]
