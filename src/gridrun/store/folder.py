"""A sweep folder, opened as data: nothing in it is unpickled, imported or run."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Generic, Literal, cast

import msgspec

from gridrun.core.errors import StorageError, suggest
from gridrun.core.plain import Item, Json, Scalar
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.core.result import DetailsT
from gridrun.core.study import study_kind
from gridrun.data.summary import DataSummary
from gridrun.store.checksums import read_checksums, require_unchanged
from gridrun.store.files import (
    DAMAGE,
    csv_text,
    csv_value,
    long_path,
    read_csv,
    read_json,
    write_file,
)
from gridrun.store.manifest import Manifest, read_manifest
from gridrun.store.migrations import migrate_details
from gridrun.store.wishes import GivenNames, Wishes, read_wishes

COMPARISONS = "comparisons.json"
# Every cell's details again, so that a folder which is shared without cells/ can be reported.
DETAILS = "details.json"

Status = Literal["ok", "skipped", "failed"]


@dataclass(frozen=True)
class CellRecord(Generic[DetailsT]):
    """One cell of a finished sweep. The fields up to `config` are those of its `Cell`."""

    name: str
    key: str
    task: str
    axes: Mapping[str, Scalar]
    dataset: str
    space: str
    config: Json
    path: Path
    # The format of the folder that it is in.
    format: int
    status: Status
    reason: str
    # Its `Result.rows`; empty unless the status is "ok".
    rows: list[dict[str, Scalar]]
    seconds: float | None
    # As results.csv marks it.
    is_recommended: bool = False
    # Reads the folder's own copy of all the cells' details.
    shared_details: Callable[[], Json] = dict
    given_names: GivenNames | None = None

    @cached_property
    def details(self) -> DetailsT:
        """Its `Result.details`, with None for NaN."""
        typed = pkgutil.resolve_name(study_kind(self.task).details)
        stored = None if self.path.is_dir() else self.shared_details().get(self.name)
        stored = stored or read_json(self.file(DETAILS) or self.path / DETAILS)
        try:
            if self.given_names and self.given_names.sizes == stored.get("sizes"):
                stored = stored | {"names": self.given_names.names, "has_given_names": True}
            migrated = migrate_details(stored, self.task, self.format)
            return cast(DetailsT, msgspec.convert(migrated, typed))
        except DAMAGE as error:
            raise StorageError(f"{self.path} is damaged ({error!r}). Run it again.") from None

    @property
    def has_details(self) -> bool:
        return bool(self.file(DETAILS)) or self.name in self.shared_details()

    def value(self, column: str, sample: str | None = None) -> float | None:
        """Return a number of its results: on a sample, or else on the one that is reported."""
        sample = sample or study_kind(self.task).reported_sample
        found = next((row.get(column) for row in self.rows if row.get("sample") == sample), None)
        return found if isinstance(found, int | float) else None

    @property
    def ranked_sample(self) -> str | None:
        """The sample that ranks it. Format 1 had no other for that than the reported one."""
        kind = study_kind(self.task)
        return kind.ranked_sample if self.format > 1 else kind.reported_sample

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


Record = CellRecord[Any]
Records = Sequence[Record]


@dataclass(frozen=True)
class SweepFolder:
    path: Path
    manifest: Manifest
    cells: list[Record]
    # What each study found by comparing its cells with each other.
    comparisons: Json
    wishes: Wishes = field(default_factory=Wishes)

    @property
    def asked_for(self) -> list[Record]:
        done = {cell.name: cell for cell in self.cells if cell.status == "ok"}
        return [done[name] for name in self.wishes.cells if name in done]

    def wishing(self, wishes: Wishes) -> "SweepFolder":
        cells = [replace(cell, given_names=wishes.names.get(cell.name)) for cell in self.cells]
        return replace(self, cells=cells, wishes=wishes)

    @cached_property
    def datasets(self) -> dict[str, DataSummary]:
        return {name: dataset.summary for name, dataset in self.manifest.datasets.items()}

    @property
    def smallest_group(self) -> int:
        return max((own.smallest_group for own in self.datasets.values()), default=SMALLEST_GROUP)

    def compared(self, kind: type[Item]) -> Item:
        """Return one study's part of the comparisons, as its own type."""
        try:
            return msgspec.convert(self.comparisons, kind)
        except DAMAGE as error:
            raise StorageError(f"{self.path / COMPARISONS} is damaged ({error!r}).") from None

    def finished(self, task: str) -> list[Record]:
        return [cell for cell in self.cells if cell.task == task and cell.status == "ok"]

    def table_files(self) -> list[Path]:
        """Return the tables' CSV files, and none that the user has put among them."""
        ours = {self.path / name for name in read_checksums(self.path)}
        files = sorted((self.path / "tables").rglob("*.csv"))
        return [file for file in files if file in ours or not ours]

    def cell(self, name: str) -> Record:
        by_name = {cell.name: cell for cell in self.cells}
        if name not in by_name:
            raise StorageError(f'{self.path} has no cell "{name}".{suggest(name, by_name)}')
        return by_name[name]


def open_folder(folder: Path, cells: Path | None = None) -> SweepFolder:
    """Open a sweep, which may have been shared without its cells/.

    `cells` is where the cells' folders are, if that is not in this one.
    """
    folder = long_path(folder)
    manifest = read_manifest(folder)
    try:
        return _open(folder, cells or folder / "cells", manifest).wishing(read_wishes(folder))
    except (KeyError, TypeError, ValueError) as error:
        raise StorageError(
            f"{folder} is damaged: its manifest.json and results.csv do not fit ({error!r})."
        ) from None


def _open(folder: Path, cells_folder: Path, manifest: Manifest) -> SweepFolder:
    lines: dict[str, list[dict[str, str]]] = {}
    for line in _lines(folder / "results.csv"):
        lines.setdefault(line["cell"], []).append(line)
    timings = _lines(folder / "timings.csv") if (folder / "timings.csv").is_file() else []
    seconds = {line["cell"]: float(line["seconds"]) for line in timings if line["seconds"]}
    not_results = {"cell", "status", "reason", "recommended", "data", *manifest.axes}
    cells: list[Record] = []
    shared_details = cache(partial(_shared_details, folder))
    for cell in (cell for cell in manifest.cells if cell.name in lines):
        own, config = lines[cell.name], {"dataset": manifest.datasets[cell.dataset].config}
        rows = [{k: csv_value(line[k]) for k in line if k not in not_results} for line in own]
        record: Record = CellRecord(
            **msgspec.structs.asdict(msgspec.structs.replace(cell, config=config | cell.config)),
            path=cells_folder / cell.name,
            format=manifest.format,
            status=cast(Status, own[0]["status"]),
            reason=csv_text(own[0]["reason"]),
            rows=rows if own[0]["status"] == "ok" else [],
            seconds=seconds.get(cell.name),
            is_recommended=own[0].get("recommended") == "true",
            shared_details=shared_details,
        )
        cells.append(record)
    compared = folder / COMPARISONS
    return SweepFolder(folder, manifest, cells, read_json(compared) if compared.is_file() else {})


def _shared_details(folder: Path) -> Json:
    require_unchanged(folder, DETAILS)
    return dict(read_json(folder / DETAILS)) if (folder / DETAILS).is_file() else {}


def write_shared_details(folder: SweepFolder) -> None:
    files = ((cell.name, cell.file(DETAILS)) for cell in folder.cells if cell.status == "ok")
    details = {name: msgspec.Raw(file.read_bytes()) for name, file in files if file}
    write_file(folder.path / DETAILS, msgspec.json.encode(details))


def read_table(path: Path, column: str) -> list[list[str]]:
    """Return the header and the lines of a CSV file that must be whole, and have some column."""
    lines = [line for line in read_csv(path) if line]
    if not lines or column not in lines[0] or len(set(map(len, lines))) > 1:
        raise StorageError(f"{path} is empty or damaged. Run the sweep again.")
    return lines


def _lines(path: Path) -> list[dict[str, str]]:
    header, *lines = read_table(path, "cell")
    return [dict(zip(header, line, strict=True)) for line in lines]
