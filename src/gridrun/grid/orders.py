"""What a launched job is told. It is kept in the sweep's folder, which every machine can reach."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gridrun.cell import Cell, Json
from gridrun.store.cache import Cache
from gridrun.store.records import Files, write_cell


@dataclass(frozen=True)
class Assignment:
    """A cell to compute, and where its record goes."""

    name: str
    key: str
    cell: Cell
    config: Json
    # The user's own modules that it runs, with their fingerprints.
    modules: Mapping[str, str]


@dataclass(frozen=True)
class Order:
    """A bundle of cells with one task and one table."""

    cells: list[Assignment]
    table_file: Path
    schema: Json
    folder: Path
    cache: Cache
    threads: int
    timeout: float | None
    working_directory: Path

    def unfinished(self) -> list[Assignment]:
        """Return the cells that have no record yet."""
        return [cell for cell in self.cells if not (self.folder / "cells" / cell.name).is_dir()]

    def record(self, cell: Assignment, files: Files) -> None:
        """Write a cell's record into the sweep's folder."""
        write_cell(self.folder, cell.name, cell.config, files)


def order_file(workspace: Path, number: int) -> Path:
    """Return where an order is kept."""
    return workspace / f"order-{number}.pickle"


def read_order(workspace: Path, number: int) -> Order:
    """Return an order that this sweep wrote."""
    return pickle.loads(order_file(workspace, number).read_bytes())  # type: ignore[no-any-return]
