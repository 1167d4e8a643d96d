"""Making a sweep's tables, figures and page again, from its folder alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gridrun.core.errors import ConfigError, StorageError
from gridrun.core.words import counted, listed
from gridrun.report.build import write_report
from gridrun.report.document import Document
from gridrun.run.aggregate import aggregate
from gridrun.store.cache import Cache
from gridrun.store.checksums import changed_files
from gridrun.store.files import long_path, write_file
from gridrun.store.folder import COMPARISONS, DETAILS, Record, SweepFolder, open_folder
from gridrun.store.manifest import read_manifest
from gridrun.store.publish import publish
from gridrun.store.ranking import recommended
from gridrun.store.wishes import GivenNames, Wishes, read_wishes, write_wishes
from gridrun.store.workspace import workspace_in


def rebuild_report(
    path: Path, also: Sequence[str], names: Sequence[str] | None = None
) -> tuple[Document, list[Path]]:
    """Describe the leading cells, those in `also`, and those that were asked for before.

    `names` are for the clusters of the one cell in `also`, or else of the recommended one. Return
    the report, and the new names of the user's files that were in the way.
    """
    folder, cache = long_path(path), Cache.default(reads=False)
    read_manifest(folder)
    if not (is_whole := (folder / "cells").is_dir()) and not (folder / DETAILS).is_file():
        raise StorageError(
            f"{path} has neither cells/ nor {DETAILS}, from which the tables are made. "
            "gridrun rerun repeats the sweep."
        )
    with workspace_in(folder) as workspace:
        draft = workspace / "new"
        sweep = _opened_into(draft, folder, cache) if is_whole else open_folder(folder)
        for cell in sweep.cells:
            if is_whole and cell.status == "ok" and not cell.path.is_dir():
                raise StorageError(f"{cell.path} is missing. Run the sweep again.")
            cell.check()
        write_wishes(draft, wishes := _wishes(sweep, also, names))
        drafted = replace(sweep.wishing(wishes), path=draft)
        document = write_report(drafted, page=True, cache=cache, in_full=True)
        return document, publish(draft, folder)


def _wishes(sweep: SweepFolder, also: Sequence[str], names: Sequence[str] | None) -> Wishes:
    wishes, cells = read_wishes(sweep.path), [sweep.cell(name) for name in also]
    for cell in cells:
        if cell.status != "ok":
            raise StorageError(
                f"{cell.name} has nothing to draw; it is {cell.status}: {cell.reason}"
            )
    if names is not None:
        cells = cells or recommended([cell for cell in sweep.cells if cell.status == "ok"])
        if len(cells := [cell for cell in cells if hasattr(cell.details, "names")]) != 1:
            raise ConfigError("--names is for one clustering. Name its cell after the folder.")
        wishes.names[cells[0].name] = _given(cells[0], names)
    wishes.cells = list(dict.fromkeys([*wishes.cells, *(cell.name for cell in cells)]))
    return wishes


def _given(cell: Record, names: Sequence[str]) -> GivenNames:
    sizes = cell.details.sizes
    if len(names) != len(sizes) or len(set(filter(None, names))) != len(sizes):
        raise ConfigError(
            f"{cell.name} has {counted(len(sizes), 'cluster')}, so --names needs as many different "
            f"names, the largest cluster's first. It has {listed(names)}."
        )
    return GivenNames(list(names), sizes)


def _opened_into(draft: Path, folder: Path, cache: Cache) -> SweepFolder:
    """Open a sweep. If it was killed, or its results were edited, write them anew in `draft`."""
    changed = {file.name for file in changed_files(folder) if file.parent == folder}
    if (folder / "results.csv").exists() and changed.isdisjoint(("results.csv", COMPARISONS)):
        return open_folder(folder)
    write_file(draft / "manifest.json", (folder / "manifest.json").read_bytes())
    return replace(aggregate(draft, folder / "cells", cache), path=folder)
