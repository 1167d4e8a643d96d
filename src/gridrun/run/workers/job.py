"""What a launched job is told. It is kept in the sweep's folder, which every machine can reach."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from gridrun.core.cell import Cell
from gridrun.core.plain import Json
from gridrun.run.users_code import UsersCode
from gridrun.store.cache import Cache
from gridrun.store.records import Files, write_cell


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

    def unfinished(self) -> list[Cell]:
        """Return the cells that have no record yet."""
        return [cell for cell in self.cells if not (self.cells_folder / cell.name).is_dir()]

    def record(self, cell: Cell, files: Files) -> None:
        """Write a cell's record into the sweep's folder."""
        write_cell(self.cells_folder / cell.name, cell.config, files)


def read_job(file: Path) -> Job:
    """Return a job that this sweep wrote."""
    return pickle.loads(file.read_bytes())  # type: ignore[no-any-return]
