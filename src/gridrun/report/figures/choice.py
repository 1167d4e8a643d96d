"""Which figures a report has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gridrun.core.cell import grouped
from gridrun.report.figures.chart import Chart
from gridrun.report.ranking import TASKS
from gridrun.report.sections.classification.figures import auc, curves, odds, positives
from gridrun.report.sections.clustering.figures import (
    centres,
    dendrogram,
    distances,
    heat_map,
    indices,
    plane,
    schedule,
    sizes,
    tree,
)
from gridrun.store.folder import CellRecord, SweepFolder

# Drawing takes about as long as fitting, so a sweep draws only so many cells of a task.
MOST_CELLS_IN_A_SWEEP = 2
MOST_SPACES_IN_A_SWEEP, MOST_SPACES = 4, 24
_OF_A_HIERARCHY = (dendrogram, schedule, tree)
_OF_A_CLUSTERING = (sizes, distances, heat_map, centres, plane, *_OF_A_HIERARCHY)


def cells_to_draw(described: Sequence[CellRecord]) -> list[CellRecord]:
    """Return those that a sweep draws: both if a task has two, else the best on each dataset."""
    drawn: list[CellRecord] = []
    for task in TASKS:
        cells = [cell for cell in described if cell.task == task]
        if len(cells) > MOST_CELLS_IN_A_SWEEP:
            cells = [own[0] for own in grouped(cells, lambda cell: cell.dataset)]
        drawn += cells[:MOST_CELLS_IN_A_SWEEP]
    return drawn


def hierarchy_to_draw(
    cells: Sequence[CellRecord], drawn: Sequence[CellRecord]
) -> CellRecord | None:
    """Return the first of `cells` that has a tree, unless a cell that is drawn shows one."""
    first = next((cell for cell in (*drawn, *cells) if "dendrogram" in cell.details), None)
    return None if first in drawn else first


def sweep_charts(folder: SweepFolder, *, everything: bool) -> dict[str, list[Chart]]:
    """Return the figures that compare cells, by task."""
    found = {
        "clustering": indices.charts(folder, MOST_SPACES if everything else MOST_SPACES_IN_A_SWEEP),
        "classification": auc.charts(folder),
    }
    footnote = _footnote(folder, list(folder.datasets))
    return {task: [replace(c, footnote=footnote) for c in own] for task, own in found.items()}


def cell_charts(folder: SweepFolder, cell: CellRecord, *, tree_only: bool = False) -> list[Chart]:
    """Return a cell's figures."""
    footnote = _footnote(folder, [cell.dataset])
    return [replace(chart, cell=cell.name, footnote=footnote) for chart in _of(cell, tree_only)]


def _of(cell: CellRecord, tree_only: bool) -> Iterator[Chart]:
    if cell.task == "classification":
        yield from curves.charts(cell)
        yield from odds.charts(cell.details)
        yield from positives.charts(cell.details)
    elif "profile" in cell.details:
        for kind in _OF_A_HIERARCHY if tree_only else _OF_A_CLUSTERING:
            yield from kind.charts(cell.details)


def _footnote(folder: SweepFolder, datasets: Sequence[str]) -> str:
    synthetic = [name for name in datasets if folder.datasets[name]["synthetic"]]
    if len(synthetic) == len(datasets):
        return "Synthetic data"
    return f"Synthetic data: {'; '.join(synthetic)}" if synthetic else ""
