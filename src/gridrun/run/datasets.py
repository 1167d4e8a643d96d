"""A sweep's datasets: found, fingerprinted, and read once."""

import json
import pickle
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gridrun.config.keys import with_file_names
from gridrun.config.steps import steps_of
from gridrun.core.cell import Json
from gridrun.core.errors import DataError
from gridrun.data.spec import DatasetSpec
from gridrun.data.spec.locate import locate
from gridrun.run import fingerprints
from gridrun.run.plan import Plan, PlannedCell
from gridrun.store.cache import digest, file_digest
from gridrun.store.files import writing


@dataclass(frozen=True)
class DatasetFiles:
    """A dataset's files, as they were when the sweep began."""

    spec: DatasetSpec
    # Its config for sharing, with file names for paths.
    shared_config: Json
    files: dict[str, Path]
    digests: dict[str, str]
    stamps: list[tuple[int, ...]]
    external: bool

    @cached_property
    def _settings(self) -> str:
        """Every setting. A file counts by its name and bytes, so moving it changes nothing."""
        return json.dumps(asdict(replace(self.spec, name="")), default=lambda path: path.name)

    def identity(self, external: bool) -> list[Any]:
        """Return all that decides the table, with or without its external sample."""
        files = {
            key: value for key, value in self.digests.items() if external or not _is_external(key)
        }
        return [fingerprints.environment_digest(), self._settings, files]


def find_dataset_files(plan: Plan) -> dict[str, DatasetFiles]:
    """Locate and fingerprint each dataset's files."""
    sources = {}
    digests: dict[Path, str] = {}
    for name, spec in plan.datasets.items():
        cells = [cell for cell in plan.cells if cell.dataset == name]
        external = any(cell.cell.task == "classification" for cell in cells)
        files = locate(spec, external)
        new = [file for file in files.values() if file not in digests]
        try:
            stamps = _stamps(files)
            with ThreadPoolExecutor() as pool:
                digests |= zip(new, pool.map(file_digest, new), strict=True)
        except OSError as error:
            raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from None
        by_key = {key: digests[file] for key, file in files.items()}
        config = with_file_names(cells[0].config["dataset"], "dataset")
        sources[name] = DatasetFiles(spec, config, files, by_key, stamps, external)
    return sources


def cell_key(planned: PlannedCell, source: DatasetFiles, modules: dict[str, str]) -> str:
    """Fingerprint all that decides a cell's record."""
    cell = planned.cell
    config = {key: value for key, value in planned.config.items() if key != "dataset"}
    names = [step.name for step in steps_of(cell)]
    return digest([source.identity(cell.task == "classification"), names, config, modules])


def read_dataset(source: DatasetFiles, table_file: Path) -> Json:
    """Read a dataset into a file for the workers, and return its summary and schema."""
    from gridrun.data.load import load_dataset

    dataset = load_dataset(source.spec, source.external)
    if _stamps(source.files) != source.stamps:
        names = ", ".join(file.name for file in source.files.values())
        raise DataError(f"{names} changed while being read. Run the command again.")
    with writing(table_file.parent), table_file.open("wb") as stream:
        pickle.dump(dataset.table, stream, pickle.HIGHEST_PROTOCOL)
    return {"summary": dataset.summary, "schema": dataset.schema}


def _is_external(key: str) -> bool:
    return key.startswith("external.")


def _stamps(files: dict[str, Path]) -> list[tuple[int, ...]]:
    stats: Sequence[Any] = [file.stat() for file in files.values()]
    return [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
