"""Fitting a saved cell again, in this process, to hand over its estimators."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from threadpoolctl import threadpool_limits

from gridrun.config.steps import dataset_spec, make_cell
from gridrun.core.errors import DataError, StorageError
from gridrun.core.study import study_kind
from gridrun.data.by_group import by_group
from gridrun.data.load import load_dataset
from gridrun.data.spec.locate import locate
from gridrun.run.checks import make_study
from gridrun.run.users_code import importable_from
from gridrun.store.cache import file_digest
from gridrun.store.folder import SweepFolder
from gridrun.store.migrations import migrate_config, migrate_dataset


def refit(folder: SweepFolder, name: str, data: Path | None) -> Mapping[str, Any]:
    """Return a cell's fitted objects by config group. `data` stands in for its dataset's path."""
    record = folder.cell(name)
    if record.status != "ok" or not (config_file := record.file("config.yaml")):
        raise StorageError(f"{name} has no fit in {folder.path}. {record.reason}".strip())
    config = migrate_config(yaml.safe_load(config_file.read_bytes()), record.format)
    dataset = migrate_dataset(config["dataset"], folder.datasets[record.dataset], record.format)
    cell = make_cell(config, dict(record.axes), record.task)
    spec = dataset_spec(dataset | ({"path": str(data)} if data else {}), record.dataset, [cell])
    external = study_kind(record.task).reads_external
    recorded = folder.manifest.datasets[record.dataset].files
    for key, file in locate(spec, external).items():
        if file_digest(file) != recorded[key].sha256:
            raise DataError(
                f"{file.name} has changed since the sweep, so the fit would not be {name}."
            )
    loaded, group = load_dataset(spec, external), folder.datasets[record.dataset].group
    table = next(own for own, its in by_group(loaded.table, loaded.summary) if its.group == group)
    with importable_from(Path.cwd()), threadpool_limits(1):
        return make_study(record.task, table, 1).fit(cell).estimators  # type: ignore[no-any-return]
