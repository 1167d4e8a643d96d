"""Making a sweep's tables, figures and page again, from its folder alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gridrun.core.errors import StorageError
from gridrun.report.build import write_report
from gridrun.report.document import Document
from gridrun.run.aggregate import aggregate
from gridrun.store.cache import Cache
from gridrun.store.checksums import changed_files
from gridrun.store.files import long_path, write_file
from gridrun.store.folder import COMPARISONS, SweepFolder, open_folder
from gridrun.store.manifest import read_manifest
from gridrun.store.publish import publish
from gridrun.store.workspace import workspace_in


def rebuild_report(path: Path, also: Sequence[str]) -> tuple[Document, list[Path]]:
    """Describe the leading cells and those in `also`.

    Return the report, and the new names of the user's files that were in the way.
    """
    folder, cache = long_path(path), Cache.default(reads=False)
    read_manifest(folder)
    if not (folder / "cells").is_dir():
        raise StorageError(f"{path} has no cells/, from which the tables are made. Run the sweep.")
    with workspace_in(folder) as workspace:
        sweep = _opened_into(workspace / "new", folder, cache)
        named = [sweep.cell(name) for name in also]
        for cell in named:
            if cell.status != "ok":
                raise StorageError(
                    f"{cell.name} has nothing to draw; it is {cell.status}: {cell.reason}"
                )
        for cell in sweep.cells:
            if cell.status == "ok" and not cell.path.is_dir():
                raise StorageError(f"{cell.path} is missing. Run the sweep again.")
            cell.check()
        draft = replace(sweep, path=workspace / "new")
        document = write_report(draft, page=True, cache=cache, also=named, in_full=True)
        return document, publish(draft.path, folder)


def _opened_into(draft: Path, folder: Path, cache: Cache) -> SweepFolder:
    """Open a sweep. If it was killed, or its results were edited, write them anew in `draft`."""
    changed = {file.name for file in changed_files(folder) if file.parent == folder}
    if (folder / "results.csv").exists() and changed.isdisjoint(("results.csv", COMPARISONS)):
        return open_folder(folder)
    write_file(draft / "manifest.json", (folder / "manifest.json").read_bytes())
    return replace(aggregate(draft, folder / "cells", cache), path=folder)
