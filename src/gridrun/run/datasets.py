"""A sweep's datasets: found, fingerprinted, and read once."""

import functools
import json
import pickle
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gridrun.config.keys import with_file_names
from gridrun.core.cell import Cell
from gridrun.core.errors import DataError
from gridrun.core.plain import Json
from gridrun.core.privacy import privacy_of
from gridrun.core.step import FACTS_IN_WORDS
from gridrun.core.study import study_kind
from gridrun.data.spec import DatasetSpec
from gridrun.data.spec.locate import locate
from gridrun.data.summary import DataSummary
from gridrun.run import fingerprints
from gridrun.run.users_code import code_names, users_modules
from gridrun.store.cache import digest, file_digest
from gridrun.store.files import writing

_WITHOUT_WORDS = dict.fromkeys(FACTS_IN_WORDS)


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
            k: sha for k, sha in self.digests.items() if external or not k.startswith("external.")
        }
        return [fingerprints.environment_digest(), self._settings, files]


def find_dataset_files(
    specs: Mapping[str, DatasetSpec], all_cells: Sequence[Cell]
) -> dict[str, DatasetFiles]:
    found = {}
    digests: dict[Path, str] = {}
    for name, spec in specs.items():
        cells = [cell for cell in all_cells if cell.dataset == name]
        external = any(study_kind(cell.task).reads_external for cell in cells)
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
        found[name] = DatasetFiles(spec, config, files, by_key, stamps, external)
    return found


def with_keys(cells: Sequence[Cell], datasets: Mapping[str, DatasetFiles]) -> list[Cell]:
    """Give each cell the fingerprint of all that decides its record."""
    modules_of, keyed = functools.cache(users_modules), []
    for cell in cells:
        modules = modules_of(code_names([cell]))
        data = datasets[cell.dataset].identity(study_kind(cell.task).reads_external)
        steps = [(step.name, step.config, vars(step.facts) | _WITHOUT_WORDS) for step in cell.steps]
        key = digest([data, cell.task, steps, cell.k, cell.seed, cell.options, modules])
        keyed.append(replace(cell, key=key, modules=modules))
    return keyed


def read_dataset(dataset_files: DatasetFiles, folder: Path) -> tuple[list[DataSummary], Json]:
    """Read a dataset into a file for the workers, or one for each group of `by`.

    Return the summary of each, and the schema.
    """
    from gridrun.data.by_group import by_group
    from gridrun.data.load import load_dataset

    with privacy_of(dataset_files.spec.smallest_group):
        dataset, summaries = load_dataset(dataset_files.spec, dataset_files.external), []
    if _stamps(dataset_files.files) != dataset_files.stamps:
        names = ", ".join(file.name for file in dataset_files.files.values())
        raise DataError(f"{names} changed while being read. Run the command again.")
    with writing(folder), privacy_of(dataset_files.spec.smallest_group):
        folder.mkdir(exist_ok=True)
        for number, (table, summary) in enumerate(by_group(dataset.table, dataset.summary)):
            with (folder / str(number)).open("wb") as stream:
                pickle.dump(table, stream, pickle.HIGHEST_PROTOCOL)
            summaries.append(summary)
    return summaries, dataset.schema


def _stamps(files: dict[str, Path]) -> list[tuple[int, ...]]:
    stats: Sequence[Any] = [file.stat() for file in files.values()]
    return [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
