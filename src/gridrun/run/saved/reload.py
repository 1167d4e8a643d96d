"""Finding a finished sweep's data again, by their hashes, and reading them as it did."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from gridrun.config.keys import with_value
from gridrun.config.steps import dataset_spec, make_cell
from gridrun.core.cell import Cell
from gridrun.core.errors import DataError, StorageError
from gridrun.core.plain import Json
from gridrun.core.privacy import privacy_of
from gridrun.core.study import study_kind
from gridrun.data.spec import DatasetSpec
from gridrun.data.spec.locate import locate
from gridrun.store.cache import file_digest
from gridrun.store.folder import Record, SweepFolder
from gridrun.store.manifest import ListedFile
from gridrun.store.migrations import migrate_config, migrate_dataset

if TYPE_CHECKING:
    from gridrun.data.table import Table


def reload_cell(
    folder: SweepFolder, record: Record, data: Sequence[Path], with_external: bool = True
) -> tuple[Cell, DatasetSpec, "Table"]:
    """Return a cell as it was run, and its table. `data` are files that have moved."""
    from gridrun.data.by_group import by_group
    from gridrun.data.load import load_dataset

    if record.status != "ok" or not (config_file := record.file("config.yaml")):
        raise StorageError(f"{record.name} has no fit in {folder.path}. {record.reason}".strip())
    config = migrate_config(yaml.safe_load(config_file.read_bytes()), record.format)
    summary, listed = (
        folder.datasets[record.dataset],
        folder.manifest.datasets[record.dataset].files,
    )
    dataset = migrate_dataset(config["dataset"], summary, record.format)
    moved = dict(find_files(listed, data))
    if data and not moved:
        raise DataError(
            f"{data[0].name} has changed since the sweep, or is not the file of {record.name}."
        )
    cell = make_cell(config, dict(record.axes), record.task)
    spec = dataset_spec(with_files(dataset, moved), record.dataset, [cell])
    external = with_external and study_kind(record.task).reads_external
    for key, file in locate(spec, external).items():
        if key not in listed or file_digest(file) != listed[key].sha256:
            raise DataError(
                f"{file.name} has changed since the sweep, and no longer fits {record.name}."
            )
    with privacy_of(spec.smallest_group):
        loaded = load_dataset(spec, external)
        tables = by_group(loaded.table, loaded.summary)
        return cell, spec, next(own for own, its in tables if its.group == summary.group)


def find_files(
    listed: Mapping[str, ListedFile], places: Sequence[Path]
) -> Iterator[tuple[str, Path]]:
    """Yield each key whose file is one of some files, beside one, or in one of some folders."""
    for place in places:
        if not place.exists():
            raise DataError(f"There is no file {place}.")
    given = {file_digest(place): place for place in places if place.is_file()}
    folders = [place if place.is_dir() else place.parent for place in places]
    for key, wanted in listed.items():
        namesakes = (folder / Path(wanted.name).name for folder in folders)
        same = (file for file in namesakes if file.is_file() and file_digest(file) == wanted.sha256)
        if file := given.get(wanted.sha256) or next(same, None):
            yield key, file


def with_files(dataset: Json, files: Mapping[str, Path]) -> Json:
    """Return a dataset's config with its files, by their keys in the manifest, at other places."""
    by_section: dict[str, list[str]] = {}
    for key, file in files.items():
        by_section.setdefault(key.rpartition("path")[0], []).append(str(file.absolute()))
    for section, places in by_section.items():
        dataset = with_value(dataset, f"{section}path", places if places[1:] else places[0])
        for key in ("url", "sha256", "save_as"):
            dataset = with_value(dataset, section + key, None, delete=True)
    return dataset
