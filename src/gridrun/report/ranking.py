"""Which cells are best, by the only comparisons that are fair."""

from collections.abc import Iterable, Sequence

from gridrun.core.cell import grouped
from gridrun.core.step import Task
from gridrun.store.folder import CellRecord, SweepFolder

# A sweep this small has every cell described.
FEW_CELLS = 8
MOST_LEADING = 6
TASKS: tuple[Task, ...] = ("clustering", "classification")
RANKED_BY: dict[Task, str] = {"clustering": "silhouette_gower", "classification": "auc"}


def score(cell: CellRecord) -> float | None:
    """Return the figure that ranks a cell: the same measure, on the same rows, for every cell."""
    rows = (row for row in cell.rows if row.get("sample") in (None, "test_population"))
    value = next(rows, {}).get(RANKED_BY[cell.task])
    return value if isinstance(value, int | float) else None


def leaves_out_rows(cell: CellRecord) -> bool:
    """Indices without the noise rows are flattering, so such a cell is never marked as best."""
    return any(row.get("noise") for row in cell.rows)


def best_cells(folder: SweepFolder, task: Task) -> list[CellRecord]:
    """Return a task's finished cells, best first. Ties keep the grid's order."""
    return sorted(folder.finished(task), key=lambda cell: standing([cell]))


def over_seeds(cells: Iterable[CellRecord]) -> list[list[CellRecord]]:
    """Group the cells that differ only in their seed."""
    return grouped(cells, lambda cell: tuple({**cell.axes, "seed": None}.items()))


def leading_cells(folder: SweepFolder, task: Task) -> list[CellRecord]:
    """Return the cells that get tables and figures of their own, best first."""
    # The first seed stands for the others: the best of several would be the luckiest.
    ranked = [seeds[0] for seeds in sorted(over_seeds(folder.finished(task)), key=standing)]
    if len(ranked) <= FEW_CELLS:
        return ranked
    # Classifiers of one space are still different models, each with tables of its own.
    kinds = grouped(ranked, lambda cell: (cell.space, task != "clustering" and cell.axes["algo"]))
    datasets = grouped(ranked, lambda cell: cell.dataset)
    chosen = {cells[0].name for cells in (*kinds[:MOST_LEADING], *datasets)}
    return [cell for cell in ranked if cell.name in chosen]


def standing(seeds: Sequence[CellRecord]) -> tuple[bool, bool, float]:
    """Return the key that puts the best mean over seeds first."""
    found = mean_score(seeds)
    return found is None, any(map(leaves_out_rows, seeds)), -found[0] if found else 0.0


def mean_score(seeds: Sequence[CellRecord]) -> tuple[float, float | None] | None:
    """Return the mean and the sd, over a setting's seeds, of the figure that ranks it."""
    values = [value for cell in seeds if (value := score(cell)) is not None]
    return mean_and_sd(values) if values else None


def mean_and_sd(values: Sequence[float]) -> tuple[float, float | None]:
    """Summarise a figure over seeds."""
    mean = sum(values) / len(values)
    if len(values) == 1:
        return mean, None
    return mean, (sum((value - mean) ** 2 for value in values) / (len(values) - 1)) ** 0.5
