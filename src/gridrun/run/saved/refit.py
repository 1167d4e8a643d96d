"""Fitting a saved cell again, in this process, to hand over its estimators."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from gridrun.run.checks import make_study
from gridrun.run.saved.reload import reload_cell
from gridrun.run.users_code import importable_from
from gridrun.store.folder import SweepFolder


def refit(folder: SweepFolder, name: str, data: Path | None) -> Mapping[str, Any]:
    """Return a cell's fitted objects by config group. `data` stands in for its dataset's path."""
    cell, _, table = reload_cell(folder, folder.cell(name), [data] if data else [])
    with importable_from(Path.cwd()), threadpool_limits(1):
        return make_study(cell.task, table, 1).fit(cell).estimators  # type: ignore[no-any-return]
