"""A sweep folder, opened as data: nothing in it is unpickled, imported or run."""

import csv
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from gridrun.adapter import Task
from gridrun.cell import Json, Scalar

Status = Literal["ok", "skipped", "failed"]


@dataclass(frozen=True)
class CellRecord:
    """One cell of a finished sweep."""

    name: str
    path: Path
    task: Task
    # Every axis of the sweep; None where it means nothing to this cell.
    axes: Mapping[str, Scalar]
    status: Status
    reason: str
    # Its `Result.rows`; empty unless the status is "ok".
    rows: list[dict[str, Scalar]]
    seconds: float | None
    # The resolved config: dataset, preprocessing, selection, algo, k, seed and so on.
    config: Json
    # The cell's dataset, as a key of `SweepFolder.datasets`.
    dataset: str
    # Equal for the cells whose indices can be compared.
    space: str

    @cached_property
    def details(self) -> Json:
        """Its `Result.details`, with None for NaN."""
        return self._json("details.json") or {}

    @cached_property
    def model(self) -> Json | None:
        """`task`, the dataset's `schema`, and its `Result.model` as `model`."""
        return self._json("model.json")

    def column(self, file: str, name: str) -> list[str] | None:
        """Return a column of one of the cell's CSV files, or None if it has no such file."""
        if not (self.path / file).is_file():
            return None
        with (self.path / file).open(encoding="utf-8", newline="") as stream:
            header, *lines = csv.reader(stream)
        position = header.index(name)
        return [line[position] for line in lines]

    def _json(self, file: str) -> Json | None:
        path = self.path / file
        return json.loads(path.read_bytes()) if path.is_file() else None


@dataclass(frozen=True)
class SweepFolder:
    """A finished sweep."""

    path: Path
    # `format`, `command`, `versions`, `git_commit` and the rest of manifest.json.
    manifest: Json
    # The axes that took more than one value.
    swept: list[str]
    # Each dataset's summary, as the loader gave it.
    datasets: Mapping[str, Json]
    cells: list[CellRecord]
    # What was found by comparing the clusterings with each other.
    comparisons: Json

    def finished(self, task: Task) -> list[CellRecord]:
        """Return the task's cells that have results."""
        return [cell for cell in self.cells if cell.task == task and cell.status == "ok"]
