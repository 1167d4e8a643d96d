"""results.csv and timings.csv, built from the cells' records."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from gridrun.core.plain import Json, Scalar
from gridrun.core.study import study_kinds
from gridrun.store.checksums import require_unchanged
from gridrun.store.files import csv_table, read_json, write_file
from gridrun.store.manifest import ListedCell, read_manifest

NOT_RUN = "the sweep stopped before this cell was done"


def write_results(folder: Path, cells: Path, cached: Collection[str] = ()) -> None:
    """Write a line for every cell of the manifest, whether or not it ran."""
    manifest = read_manifest(folder)
    axes = manifest.axes
    lines: list[Json] = []
    timings: list[list[Scalar]] = [["cell", "seconds", "cached"]]
    for cell in sorted(manifest.cells, key=lambda cell: _order(cell, axes)):
        record = _record(cells / cell.name)
        fixed = {"cell": cell.name, **cell.axes}
        fixed |= {"status": record["status"], "reason": record["reason"]}
        if manifest.datasets[cell.dataset].summary.synthetic:
            fixed["data"] = "synthetic"
        lines += [row | fixed for row in record.get("rows") or [{}]]
        timings.append([cell.name, record.get("seconds"), cell.name in cached])
    present = dict.fromkeys(column for line in lines for column in line)
    leading = ["n"]
    for kind in study_kinds().values():
        own = ["sample"] if kind.ranked_sample else []
        leading += [name for name in (*own, *(m.name for m in kind.metrics)) if name in present]
    columns = list(dict.fromkeys(["cell", *axes, "status", "reason", *leading, *present]))
    columns.sort(key=lambda column: column == "data")
    rows = ([line.get(column) for column in columns] for line in lines)
    write_file(folder / "results.csv", csv_table([columns, *rows]))
    write_file(folder / "timings.csv", csv_table(timings))


def _record(path: Path) -> Json:
    require_unchanged(path, "record.json")
    file = path / "record.json"
    return read_json(file) if file.is_file() else {"status": "failed", "reason": NOT_RUN}


def _order(cell: ListedCell, axes: list[str]) -> list[tuple[bool, Any]]:
    """Sort by each axis in turn: numbers by value, and before text."""
    values = (cell.axes[axis] for axis in axes)
    return [
        (False, value) if isinstance(value, int | float) else (True, value or "")
        for value in values
    ]
