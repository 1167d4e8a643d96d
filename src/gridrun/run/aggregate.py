"""From the records on disk to results.csv, and to what only several cells together can show."""

import json
import pkgutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridrun.core.plain import Json, Scalar
from gridrun.core.privacy import privacy_of
from gridrun.core.study import study_kinds
from gridrun.run import fingerprints
from gridrun.store.cache import Cache
from gridrun.store.checksums import read_checksums, require_unchanged
from gridrun.store.files import csv_table, json_bytes, read_json, write_file
from gridrun.store.folder import COMPARISONS, Record, SweepFolder, open_folder
from gridrun.store.manifest import ListedCell, read_manifest
from gridrun.store.ranking import recommended


def aggregate(path: Path, cells: Path, cache: Cache, cached: Collection[str] = ()) -> SweepFolder:
    """Write the results beside a manifest, from whichever of its cells have a record in `cells`."""
    write_results(path, cells, cached)
    folder, comparisons = open_folder(path, cells), Json()
    for kind in study_kinds().values():
        if kind.comparer and (finished := folder.finished(kind.name)):
            with privacy_of(folder.smallest_group):
                comparisons |= _compared(kind.comparer, finished, cache)
    finished = [cell for cell in folder.cells if cell.status == "ok"]
    write_results(path, cells, cached, {cell.name for cell in recommended(finished)})
    if comparisons:
        write_file(path / COMPARISONS, json_bytes(comparisons))
    return replace(folder, comparisons=comparisons)


def _compared(comparer: str, cells: list[Record], cache: Cache) -> Json:
    def compare() -> Json:
        return dict(json.loads(json_bytes(pkgutil.resolve_name(comparer)(cells))))

    # By the files' checksums, which reading them checks, so that no edit can reach the cache.
    parts = [(c.name, c.dataset, c.space, c.axes, c.rows, read_checksums(c.path)) for c in cells]
    return cache.remember([comparer, fingerprints.environment_digest(), parts], compare)


NOT_RUN = "the sweep stopped before this cell was done"


def write_results(
    folder: Path, cells: Path, cached: Collection[str] = (), chosen: Collection[str] = ()
) -> None:
    """Write a line for every cell of the manifest, whether or not it ran, and mark the `chosen`."""
    manifest = read_manifest(folder)
    axes = manifest.axes
    lines: list[Json] = []
    timings: list[list[Scalar]] = [["cell", "seconds", "cached"]]
    for cell in sorted(manifest.cells, key=lambda cell: _order(cell, axes)):
        record = _record(cells / cell.name)
        fixed = {"cell": cell.name, **cell.axes}
        fixed |= {"status": record["status"], "reason": record["reason"]}
        fixed["recommended"] = cell.name in chosen
        if manifest.datasets[cell.dataset].summary.synthetic:
            fixed["data"] = "synthetic"
        lines += [row | fixed for row in record.get("rows") or [{}]]
        timings.append([cell.name, record.get("seconds"), cell.name in cached])
    present = dict.fromkeys(column for line in lines for column in line)
    leading = ["n"]
    for kind in study_kinds().values():
        own = ["sample"] if kind.reported_sample else []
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
    return [(False, v) if isinstance(v, int | float) else (True, v or "") for v in values]
