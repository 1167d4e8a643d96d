"""A sweep folder, opened as data: nothing in it is unpickled, imported or run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, cast

from gridrun.adapter import Task
from gridrun.cell import Json, Scalar
from gridrun.errors import StorageError, suggest
from gridrun.store.files import csv_text, csv_value, read_csv, read_json

FORMAT = 1
COMPARISONS = "comparisons.json"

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
        header, *lines = read_csv(self.path / file)
        position = header.index(name)
        return [line[position] for line in lines]

    def _json(self, file: str) -> Json | None:
        path = self.path / file
        return read_json(path) if path.is_file() else None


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

    def cell(self, name: str) -> CellRecord:
        """Return a cell by its name."""
        by_name = {cell.name: cell for cell in self.cells}
        if name not in by_name:
            raise StorageError(f'{self.path} has no cell "{name}".{suggest(name, by_name)}')
        return by_name[name]


def read_manifest(folder: Path) -> Json:
    """Return a folder's manifest, or say why it is not a sweep's folder."""
    if not (folder / "manifest.json").is_file():
        problem = "has no manifest.json" if folder.is_dir() else "is not a folder"
        raise StorageError(f"{folder} {problem}. Name the folder that a sweep wrote.")
    manifest = read_json(folder / "manifest.json")
    version = manifest.get("format") if isinstance(manifest, dict) else None
    if version != FORMAT:
        raise StorageError(
            f"{folder} has format {version}, and this gridrun reads format {FORMAT}. "
            "If a later gridrun wrote it, upgrade."
        )
    for cell in manifest["cells"]:
        # A name becomes part of the paths that `report` writes.
        if not re.fullmatch(r"\w[\w.-]*", cell["name"]):
            raise StorageError(f'{folder}/manifest.json has a cell named "{cell["name"]}".')
    return manifest  # type: ignore[no-any-return]


def open_folder(folder: Path) -> SweepFolder:
    """Open a sweep. A folder that was shared without its cells/ has results but no details."""
    try:
        return _open(folder, read_manifest(folder))
    except (KeyError, TypeError, ValueError) as error:
        raise StorageError(
            f"{folder} is damaged: its manifest.json and results.csv do not fit ({error!r})."
        ) from None


def _open(folder: Path, manifest: Json) -> SweepFolder:
    lines: dict[str, list[dict[str, str]]] = {}
    for line in _lines(folder / "results.csv"):
        lines.setdefault(line["cell"], []).append(line)
    timings = _lines(folder / "timings.csv") if (folder / "timings.csv").is_file() else []
    seconds = {line["cell"]: float(line["seconds"]) for line in timings if line["seconds"]}
    not_results = {"cell", "status", "reason", "data", *manifest["axes"]}
    cells = []
    for cell in (cell for cell in manifest["cells"] if cell["name"] in lines):
        name, dataset = cell["name"], cell["dataset"]
        status = cast(Status, lines[name][0]["status"])
        rows = [
            {column: csv_value(line[column]) for column in line if column not in not_results}
            for line in lines[name]
        ]
        cells.append(
            CellRecord(
                name=name,
                path=folder / "cells" / name,
                task=cell["task"],
                axes=cell["axes"],
                status=status,
                reason=csv_text(lines[name][0]["reason"]),
                rows=rows if status == "ok" else [],
                seconds=seconds.get(name),
                config={"dataset": manifest["datasets"][dataset]["config"], **cell["config"]},
                dataset=dataset,
                space=cell["space"],
            )
        )
    summaries = {name: dataset["summary"] for name, dataset in manifest["datasets"].items()}
    compared = folder / COMPARISONS
    comparisons = read_json(compared) if compared.is_file() else {}
    return SweepFolder(folder, manifest, manifest["swept"], summaries, cells, comparisons)


def _lines(path: Path) -> list[dict[str, str]]:
    header, *lines = read_csv(path)
    return [dict(zip(header, line, strict=True)) for line in lines if line]
