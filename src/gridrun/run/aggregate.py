"""From the records on disk to results.csv, and to what only several cells together can show."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gridrun.core.cell import Json
from gridrun.run import fingerprints
from gridrun.store.cache import Cache, file_digest
from gridrun.store.files import json_bytes, read_json, write_file
from gridrun.store.folder import COMPARISONS, CellRecord, SweepFolder, open_folder, read_table
from gridrun.store.results import write_results

if TYPE_CHECKING:
    from gridrun.core.arrays import Labels


def aggregate(path: Path, cells: Path, cache: Cache, cached: Collection[str] = ()) -> SweepFolder:
    """Write the results beside a manifest, from whichever of its cells have a record in `cells`."""
    write_results(path, cells, cached)
    folder = open_folder(path, cells)
    if clusterings := folder.finished("clustering"):
        # By their content, so that no state of a folder can leave a wrong entry in the cache.
        parts = [
            (cell.name, cell.dataset, cell.space, cell.axes, cell.rows, _labels_digest(cell))
            for cell in clusterings
        ]
        identity = ["comparisons", fingerprints.environment_digest(), parts]
        comparisons = cache.recall(identity)
        write_file(path / COMPARISONS, json_bytes(comparisons or _compare(clusterings)))
        folder = replace(folder, comparisons=read_json(path / COMPARISONS))
        if comparisons is None:
            cache.keep(identity, folder.comparisons)
    return folder


def _labels_digest(cell: CellRecord) -> str | None:
    file = cell.file("labels.csv")
    return file_digest(file) if file else None


def _compare(cells: list[CellRecord]) -> Json:
    from gridrun.clustering.compare import Compared, compare_cells

    return compare_cells(
        [
            Compared(cell.name, cell.dataset, cell.space, dict(cell.axes), cell.rows[0], labels)
            for cell in cells
            if (labels := read_labels(cell)) is not None
        ]
    )


def read_labels(cell: CellRecord) -> "Labels | None":
    """Return a cell's cluster for each row, with -1 for a dropped one, if the folder has them."""
    import numpy as np

    fields = cell.column("labels.csv", "cluster")
    return None if fields is None else np.array([int(field or -1) for field in fields], np.intp)


def label_agreement(before: CellRecord, after: CellRecord) -> float | None:
    """Return the adjusted Rand index over the rows that two runs of a cell both clustered."""
    import numpy as np

    from gridrun.clustering.compare import adjusted_rand

    first, second = _labels_by_id(before), _labels_by_id(after)
    shared = [row for row in first if row in second]
    if len(shared) < 2:
        return None
    return adjusted_rand(*(np.array([labels[row] for row in shared]) for labels in (first, second)))


def _labels_by_id(cell: CellRecord) -> dict[tuple[object, ...], int]:
    """Key each label by its row's ids, and by how often those ids came before."""
    if not (file := cell.file("labels.csv")):
        return {}
    header, *lines = read_table(file, "cluster")
    position = header.index("cluster")
    seen: Counter[tuple[str, ...]] = Counter()
    labels: dict[tuple[object, ...], int] = {}
    for line in lines:
        seen[ids := tuple(line[:position])] += 1
        if line[position].isdigit():
            labels[*ids, seen[ids]] = int(line[position])
    return labels
