"""From the records on disk to results.csv, and to what only several cells together can show."""

import json
import pkgutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from gridrun.core.plain import Json
from gridrun.core.study import study_kinds
from gridrun.run import fingerprints
from gridrun.store.cache import Cache
from gridrun.store.checksums import read_checksums
from gridrun.store.files import json_bytes, write_file
from gridrun.store.folder import (
    COMPARISONS,
    Record,
    SweepFolder,
    open_folder,
)
from gridrun.store.results import write_results


def aggregate(path: Path, cells: Path, cache: Cache, cached: Collection[str] = ()) -> SweepFolder:
    """Write the results beside a manifest, from whichever of its cells have a record in `cells`."""
    write_results(path, cells, cached)
    folder, comparisons = open_folder(path, cells), Json()
    for kind in study_kinds().values():
        if kind.comparer and (finished := folder.finished(kind.name)):
            comparisons |= _compared(kind.comparer, finished, cache)
    if comparisons:
        write_file(path / COMPARISONS, json_bytes(comparisons))
    return replace(folder, comparisons=comparisons)


def _compared(comparer: str, cells: list[Record], cache: Cache) -> Json:
    def compare() -> Json:
        return dict(json.loads(json_bytes(pkgutil.resolve_name(comparer)(cells))))

    # By the files' checksums, which reading them checks, so that no edit can reach the cache.
    parts = [(c.name, c.dataset, c.space, c.axes, c.rows, read_checksums(c.path)) for c in cells]
    return cache.remember([comparer, fingerprints.environment_digest(), parts], compare)
