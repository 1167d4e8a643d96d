"""A sweep's files while they are made, and the rule for when they replace earlier ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gridrun.core.cell import Cell
from gridrun.core.system.signals import Stopped
from gridrun.report.build import write_report
from gridrun.report.document import Document
from gridrun.run.aggregate import aggregate
from gridrun.run.plan import Plan
from gridrun.store.files import json_bytes, write_file
from gridrun.store.folder import SweepFolder, write_shared_details
from gridrun.store.manifest import Manifest
from gridrun.store.publish import publish
from gridrun.store.records import outcome_files, read_cell, write_cell
from gridrun.store.wishes import read_wishes, write_wishes
from gridrun.store.workspace import finished_cells


@dataclass(frozen=True)
class SweepEnd:
    folder: SweepFolder
    document: Document
    cached: int
    # The signal that ended it early.
    stopped: Stopped | None
    # False if the folder was left with an earlier run's results, which this run's fell short of.
    is_published: bool
    # The new names of the user's files that were in the way.
    kept: list[Path]


class Draft:
    """Files are written in the workspace, and moved into the sweep's folder when they are whole."""

    def __init__(self, plan: Plan, folder: Path, workspace: Path) -> None:
        self._plan, self._folder = plan, folder
        self._path = workspace / "new"
        self._is_rerun = (folder / "manifest.json").exists()
        self._earlier = finished_cells(folder)
        self._wishes = plan.wishes or read_wishes(folder)
        self._cached: set[str] = set()
        self._manifest = b""
        # Where the cells' records go.
        self.cells = self._path / "cells"

    def write_known_cells(self) -> list[Cell]:
        """Write the skipped cells and those that are already computed. Return the others."""
        to_run = []
        for cell in self._plan.cells:
            if cell.skip:
                write_cell(self.cells / cell.name, cell.config, outcome_files("skipped", cell.skip))
            elif files := self._computed(cell.key):
                write_cell(self.cells / cell.name, cell.config, files)
                self._cached.add(cell.name)
            else:
                to_run.append(cell)
        return to_run

    def begin(self, manifest: Manifest) -> None:
        """Start the sweep. With nothing to lose, its cells go straight into its folder."""
        self._manifest = json_bytes(manifest, indent=1)
        if not self._is_rerun:
            write_file(self._path / "manifest.json", self._manifest)
            publish(self._path, self._folder)
            self.cells = self._folder / "cells"

    def count_cells(self) -> int:
        return len(list(self.cells.glob("[!.]*")))

    def finish(self, stopped: Stopped | None, *, is_whole: bool) -> SweepEnd:
        """Make the results and the report, and publish them unless earlier ones would be lost."""
        settings, cache = self._plan.settings, self._plan.cache
        write_file(self._path / "manifest.json", self._manifest)
        write_wishes(self._path, self._wishes)
        sweep = aggregate(self._path, self.cells, cache, self._cached)
        write_shared_details(sweep)
        page = settings.report and is_whole
        document = write_report(sweep, page=page, cache=cache, jobs=settings.jobs)
        finished = {cell.key for cell in sweep.cells if cell.status == "ok"}
        loses_results = not finished.issuperset(self._earlier)
        loses_tables = not is_whole and (self._folder / "results.csv").exists()
        is_published = not loses_results and not loses_tables
        kept = publish(self._path, self._folder, self._is_rerun) if is_published else []
        cells = [replace(cell, path=self._folder / "cells" / cell.name) for cell in sweep.cells]
        sweep = replace(sweep, path=self._folder, cells=cells)
        return SweepEnd(sweep, document, len(self._cached), stopped, is_published, kept)

    def _computed(self, key: str) -> Mapping[str, bytes] | None:
        if not self._plan.settings.cache:
            return None
        files = self._plan.cache.get(key)
        return read_cell(self._earlier[key]) if not files and key in self._earlier else files
