"""Table 1: the indices of every clustering, laid out along whatever was swept."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gridrun.clustering import CLUSTERS, FIT, GOWER_SILHOUETTE, NOISE_ROWS, STUDY
from gridrun.core.cell import GROUP, differing_axes
from gridrun.core.plain import Scalar, grouped
from gridrun.core.study import Metric
from gridrun.report.sections.clustering import ClusteringRecord, Clusterings
from gridrun.report.table import Entry, Heading, ReportTable, headed
from gridrun.report.words import axis_label, axis_texts
from gridrun.store import ranking
from gridrun.store.folder import SweepFolder
from gridrun.store.ranking import Seeds, leaves_out_rows, mean_score, over_seeds, standing

MOST_RANKED = 10
_TIME = Metric("seconds", "Time (s)", None, ".2f")
_SILHOUETTE_SE = Metric("silhouette_se", "Its SE, from a sample", None, ".4f")
_ORDER = {"dataset": 0, GROUP: 1, "preprocessing": 2, "selection": 3, "algo": 4}


def table_one(folder: SweepFolder, with_times: bool = True) -> ReportTable:
    """Rows are k and the indices; columns are preprocessing and algorithm, as in the ERCE paper."""
    cells = [cell for cell in folder.cells if cell.task == STUDY.name]
    axes = _axes_shown(folder, cells)
    down = [axis for axis in axes if axis.partition(".")[0] in ("dataset", GROUP, "selection", "k")]
    across = [axis for axis in axes if axis not in down]
    keys = [axis_texts(column[0], across) for column in _groups(cells, across)]
    indices = ranking.metrics_of(cells)
    best = {(first.name, index) for index in indices for first in ranking.winners(cells, index)}
    own = dict.fromkeys(name for cell in cells if cell.rows for name in cell.details.statistics)
    has_mixtures = any(cell.details.classes for cell in cells if cell.rows)
    named = {metric.name: replace(metric, label=metric.name) for metric in FIT if has_mixtures}
    # The table of fit has a mixture's other figures.
    wanted = [name for name in own if name not in named or name in ("bic", "entropy")]
    indices += [named.get(name) or Metric(name, name, None, ".4g") for name in wanted]
    if any(cell.value(_SILHOUETTE_SE.name) for cell in cells):
        indices.insert([index.name for index in indices].index("silhouette") + 1, _SILHOUETTE_SE)
    indices += [_TIME] if with_times else []
    rows: list[list[Entry | Scalar]] = []
    for block in _groups(cells, down):
        by_column = {str(axis_texts(seeds[0], across)): seeds for seeds in over_seeds(block)}
        for place, index in enumerate([*_counts(block), *indices]):
            entries = [_entry(by_column.get(str(key)), index, best, place == 0) for key in keys]
            # One class has no distances between clusters.
            if any(entries) or block[0].axes["k"] != 1:
                rows.append([*_stubs(block[0], down), index.label, *entries])
    headings = headed(*map(axis_label, down), "Index")
    for *over, label in (map(_heading, across, key) for key in keys):
        headings.append(Heading(label, over=tuple(over)))
    title, notes = "Table 1. Clustering indices", _notes(cells, bool(best), with_times)
    saved = table_one(folder, with_times=False) if with_times else None
    table = ReportTable("table1", title, headings, rows, notes, len(down) + 1)
    return replace(table, headline=True, saved=saved)


def ranking_table(folder: SweepFolder, finished: Clusterings) -> ReportTable:
    """Rank clusterings from different spaces by the one index that can."""
    cells = [cell for cell in finished if mean_score([cell])]
    axes = _axes_shown(folder, cells)
    rows: list[list[Entry | Scalar]] = [
        [place, *_stubs(seeds[0], axes), Entry(*mean_score(seeds) or (None, None))]
        for dataset in grouped(cells, lambda cell: cell.dataset)
        for place, seeds in enumerate(sorted(over_seeds(dataset), key=standing)[:MOST_RANKED], 1)
    ]
    headings = headed("Rank", *map(axis_label, axes), GOWER_SILHOUETTE.label)
    notes = [
        "The Gower silhouette is measured on all of a dataset's features, whatever the space. It "
        "leans to few clusters, so it picks the method at the recommended k, and not k itself."
    ]
    if any(map(leaves_out_rows, cells)):
        notes.append("Clusterings that leave rows out as noise come last.")
    title = "The best clusterings across spaces"
    return ReportTable("ranking", title, headings, rows, notes, unfolded=True)


def _axes_shown(folder: SweepFolder, cells: Clusterings) -> list[str]:
    """Return the axes that tell clusterings apart, each parameter after its group."""
    wanted = {"preprocessing", "algo", "k", *differing_axes(cells, folder.manifest.axes)} - {"seed"}
    shown = (axis for axis in folder.manifest.axes if axis in wanted)
    return sorted(shown, key=lambda axis: _ORDER.get(axis.partition(".")[0], len(_ORDER)))


def _stubs(cell: ClusteringRecord, axes: Sequence[str]) -> list[Scalar]:
    return ["–" if text is None else text for text in axis_texts(cell, axes)]


def _counts(cells: Clusterings) -> Iterator[Metric]:
    """Show how many clusters came back where k does not say, and any noise."""
    if any(cell.value(CLUSTERS.name) != cell.axes["k"] for cell in cells if cell.rows):
        yield CLUSTERS
    if any(map(leaves_out_rows, cells)):
        yield NOISE_ROWS


def _entry(
    seeds: Seeds[Any] | None, index: Metric, best: set[tuple[str, Metric]], is_first: bool
) -> Entry | Scalar:
    if seeds is None:
        return None
    times = (cell.seconds for cell in seeds)
    if (
        found := ranking.mean_and_sd(times)
        if index is _TIME
        else ranking.mean_of(seeds, index.name)
    ):
        return Entry(
            *found, best=(seeds[0].name, index) in best, format=index.format, cell=seeds[0].name
        )
    return seeds[0].status if is_first and seeds[0].status != "ok" else None


def _groups(cells: Clusterings, axes: Sequence[str]) -> list[list[ClusteringRecord]]:
    """Group cells by some axes. k is in order of size, the others as the grid lists them."""
    orders = [list(dict.fromkeys(cell.axes[axis] for cell in cells)) for axis in axes]
    if "k" in axes:
        orders[axes.index("k")].sort(key=lambda k: k if isinstance(k, int) else float("inf"))

    def place(cell: ClusteringRecord) -> tuple[int, ...]:
        return tuple(order.index(cell.axes[axis]) for axis, order in zip(axes, orders, strict=True))

    return grouped(sorted(cells, key=place), place)


def _heading(axis: str, value: Scalar) -> str:
    if axis in ("preprocessing", "algo") or value is None:
        return str(value or "")
    return f"{axis.rpartition('.')[2]}={value}"


def _notes(cells: Clusterings, has_marks: bool, with_times: bool) -> list[str]:
    notes = [
        "Lower is better for Davies-Bouldin, higher for the silhouettes and Calinski-Harabasz."
    ]
    if has_marks:
        notes.append(
            "Each index's best value is marked among the cells that share a space "
            "(dataset, preprocessing and selection)."
        )
    if len({cell.space for cell in cells}) > 1:
        notes.append("Only the Gower silhouette can be compared between spaces.")
    repeated = [seeds for seeds in over_seeds(cells) if len(seeds) > 1]
    if repeated:
        notes.append(f"Mean ± sd over {max(map(len, repeated))} seeds, where the seed matters.")
    if any(len({cell.status for cell in seeds}) > 1 for seeds in repeated):
        notes.append("Seeds that failed are left out of the means.")
    if any(map(leaves_out_rows, cells)):
        notes.append("Noise rows are left out of the indices, so those cells are never marked.")
    if with_times:
        notes.append("Times count a shared representation or tree in full for each cell.")
    return notes
