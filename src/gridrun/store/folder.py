"""A sweep folder, opened as data: nothing in it is unpickled, imported or run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Literal, cast

from gridrun.core.cell import Json, Scalar
from gridrun.core.errors import StorageError, suggest
from gridrun.core.step import Task
from gridrun.store.checksums import read_checksums, require_unchanged
from gridrun.store.files import csv_text, csv_value, long_path, read_csv, read_json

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

    def check(self) -> None:
        """Raise if the cell's folder is there, but its files are not as they were written."""
        require_unchanged(self.path)
        if self.status == "ok" and self.path.is_dir() and not self.file("details.json"):
            raise StorageError(f"{self.path} has no details.json. Run the sweep again.")

    def file(self, name: str) -> Path | None:
        """Return one of the cell's files if it has it, or raise if that has been changed."""
        require_unchanged(self.path, name)
        return self.path / name if (self.path / name).is_file() else None

    def column(self, file: str, name: str) -> list[str] | None:
        """Return a column of one of the cell's CSV files, or None if it has no such file."""
        if not (path := self.file(file)):
            return None
        header, *lines = read_table(path, name)
        position = header.index(name)
        return [line[position] for line in lines]

    def _json(self, file: str) -> Json | None:
        path = self.file(file)
        return read_json(path) if path else None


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

    def table_files(self) -> list[Path]:
        """Return the tables' CSV files, and none that the user has put among them."""
        ours = {self.path / name for name in read_checksums(self.path)}
        files = sorted((self.path / "tables").rglob("*.csv"))
        return [file for file in files if file in ours or not ours]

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
    try:
        for cell in manifest["cells"]:
            # A name becomes part of the paths that `report` writes.
            if not re.fullmatch(r"\w[\w.-]*", cell["name"]):
                raise StorageError(f'{folder}/manifest.json has a cell named "{cell["name"]}".')
            itemgetter("key", "task", "axes", "space", "config")(cell)
            itemgetter("config", "files", "summary")(manifest["datasets"][cell["dataset"]])
        itemgetter("axes", "swept", "command", "versions", "code")(manifest)
    except (KeyError, TypeError) as error:
        raise StorageError(
            f"{folder / 'manifest.json'} is damaged ({error!r}). Run the sweep into a new folder."
        ) from None
    return manifest  # type: ignore[no-any-return]


def open_folder(folder: Path, cells: Path | None = None) -> SweepFolder:
    """Open a sweep. A folder that was shared without its cells/ has results but no details.

    `cells` is where the cells' folders are, if that is not in this one.
    """
    folder = long_path(folder)
    manifest = read_manifest(folder)
    try:
        return _open(folder, cells or folder / "cells", manifest)
    except (KeyError, TypeError, ValueError) as error:
        raise StorageError(
            f"{folder} is damaged: its manifest.json and results.csv do not fit ({error!r})."
        ) from None


def _open(folder: Path, cells_folder: Path, manifest: Json) -> SweepFolder:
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
                path=cells_folder / name,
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


def read_table(path: Path, column: str) -> list[list[str]]:
    """Return the header and the lines of a CSV file that must be whole, and have some column."""
    lines = [line for line in read_csv(path) if line]
    if not lines or column not in lines[0] or len(set(map(len, lines))) > 1:
        raise StorageError(f"{path} is empty or damaged. Run the sweep again.")
    return lines


def _lines(path: Path) -> list[dict[str, str]]:
    header, *lines = read_table(path, "cell")
    return [dict(zip(header, line, strict=True)) for line in lines]
