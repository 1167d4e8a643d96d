"""Table 1: the indices of every clustering, laid out along whatever was swept."""

from collections.abc import Sequence
from dataclasses import dataclass

from gridrun.core.cell import Scalar, grouped
from gridrun.report.ranking import leaves_out_rows, mean_and_sd, over_seeds, score
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.folder import CellRecord, SweepFolder

MOST_RANKED = 10


@dataclass(frozen=True)
class Index:
    """A figure that judges a clustering."""

    column: str
    label: str
    format: str = ".3f"
    # 1 where higher is better, -1 where lower is, and 0 for a figure with no best value.
    sign: int = 1


INDICES = (
    Index("davies_bouldin", "Davies-Bouldin", sign=-1),
    Index("silhouette", "Silhouette"),
    Index("calinski_harabasz", "Calinski-Harabasz", ".1f"),
    Index("silhouette_gower", "Gower silhouette"),
)
_CLUSTERS = Index("clusters", "Clusters", ".3g", 0)
_NOISE = Index("noise", "Noise rows", ".0f", 0)
_TIME = Index("seconds", "Time (s)", ".2f", 0)
_AXIS_LABELS = {"algo": "Algorithm", "k": "k"}

# The cells that differ only in their seed.
Seeds = Sequence[CellRecord]


def indices_of(cells: Sequence[CellRecord]) -> list[Index]:
    """Return the built-in indices and the user's own metrics."""
    metrics = {
        name: node for cell in cells for name, node in cell.config.get("metrics", {}).items()
    }
    is_lower = {
        name: (node.get("gridrun") or {}).get("better") == "lower" for name, node in metrics.items()
    }
    return [*INDICES, *(Index(name, name, ".4g", -1 if is_lower[name] else 1) for name in metrics)]


def winners(cells: Sequence[CellRecord], index: Index) -> list[Seeds]:
    """Return the best by one index in each space that has a choice, with any that tie."""
    best: list[Seeds] = []
    for space in grouped(cells, lambda cell: cell.space):
        means = [
            (index.sign * summary[0], seeds)
            for seeds in over_seeds(space)
            if (summary := _summary(seeds, index)) and not any(map(leaves_out_rows, seeds))
        ]
        if len(means) > 1 and index.sign:
            top = max(mean for mean, _ in means)
            best += [seeds for mean, seeds in means if mean >= top - 1e-9 * abs(top)]
    return best


def table_one(folder: SweepFolder, *, with_times: bool) -> ReportTable:
    """Rows are k and the indices; columns are preprocessing and algorithm, as in the ERCE paper."""
    cells = [cell for cell in folder.cells if cell.task == "clustering"]
    axes = _axes_shown(folder, cells)
    down = [axis for axis in axes if axis.partition(".")[0] in ("dataset", "selection", "k")]
    across = [axis for axis in axes if axis not in down]
    keys = [_values(column[0], across) for column in _groups(cells, across)]
    indices = indices_of(cells)
    best = {(seeds[0].name, index) for index in indices for seeds in winners(cells, index)}
    rows: list[list[Entry | Scalar]] = []
    for block in _groups(cells, down):
        by_column = {_values(seeds[0], across): seeds for seeds in over_seeds(block)}
        shown = [*_counts(block), *indices, *([_TIME] if with_times else [])]
        for index in shown:
            entries = [_entry(by_column.get(key), index, best, index == shown[0]) for key in keys]
            rows.append(
                [*(_stub(value) for value in _values(block[0], down)), index.label, *entries]
            )
    headings = [Heading(axis_label(axis)) for axis in down] + [Heading("Index")]
    for key in keys:
        *over, label = (_heading(axis, value) for axis, value in zip(across, key, strict=True))
        headings.append(Heading(label, over=tuple(over)))
    title = "Table 1. Clustering indices"
    notes = _notes(cells, bool(best), with_times)
    return ReportTable("table1", title, headings, rows, notes, len(down) + 1, headline=True)


def ranking_table(folder: SweepFolder) -> ReportTable:
    """Rank clusterings from different spaces by the one index that can."""
    cells = [cell for cell in folder.finished("clustering") if score(cell) is not None]
    axes, index = _axes_shown(folder, cells), INDICES[-1]
    rows: list[list[Entry | Scalar]] = []
    for dataset in grouped(cells, lambda cell: cell.dataset):
        ranked = sorted(
            ((seeds, _summary(seeds, index) or (0.0, None)) for seeds in over_seeds(dataset)),
            key=lambda pair: (leaves_out_rows(pair[0][0]), -pair[1][0]),
        )
        for place, (seeds, summary) in enumerate(ranked[:MOST_RANKED], 1):
            rows.append([place, *map(_stub, _values(seeds[0], axes)), Entry(*summary)])
    headings = [
        Heading("Rank"),
        *(Heading(axis_label(axis)) for axis in axes),
        Heading(index.label),
    ]
    notes = ["The Gower silhouette is measured on all of a dataset's features, whatever the space."]
    if any(map(leaves_out_rows, cells)):
        notes.append("Clusterings that leave rows out as noise come last.")
    return ReportTable("ranking", "The best clusterings across spaces", headings, rows, notes)


def axis_label(axis: str) -> str:
    """Return an axis's name for a heading."""
    return _AXIS_LABELS.get(axis, axis if "." in axis else axis.capitalize())


def _axes_shown(folder: SweepFolder, cells: Sequence[CellRecord]) -> list[str]:
    """Return the axes that tell clusterings apart, each parameter after its group."""
    order = ["dataset", "preprocessing", "selection", "algo"]
    shown = [
        axis
        for axis in folder.manifest["axes"]
        if axis != "seed"
        and (axis in ("preprocessing", "algo", "k") or len({cell.axes[axis] for cell in cells}) > 1)
    ]
    group = {axis: axis.partition(".")[0] for axis in shown}
    return sorted(shown, key=lambda axis: order.index(group[axis]) if group[axis] in order else 4)


def _values(cell: CellRecord, axes: Sequence[str]) -> tuple[Scalar, ...]:
    return tuple(cell.axes[axis] for axis in axes)


def _groups(cells: Sequence[CellRecord], axes: Sequence[str]) -> list[list[CellRecord]]:
    """Group cells by some axes. k is in order of size, the others as the grid lists them."""
    orders = [list(dict.fromkeys(cell.axes[axis] for cell in cells)) for axis in axes]
    if "k" in axes:
        orders[axes.index("k")].sort(key=lambda k: k if isinstance(k, int) else float("inf"))
    return sorted(
        grouped(cells, lambda cell: _values(cell, axes)),
        key=lambda group: list(map(list.index, orders, _values(group[0], axes))),
    )


def _stub(value: Scalar) -> str:
    return "–" if value is None else str(value)


def _heading(axis: str, value: Scalar) -> str:
    if axis in ("preprocessing", "algo") or value is None:
        return str(value or "")
    return f"{axis.rpartition('.')[2]}={value}"


def _counts(cells: Sequence[CellRecord]) -> list[Index]:
    """Show how many clusters came back where k does not say."""
    done = [cell for cell in cells if cell.rows]
    differs = any(cell.rows[0]["clusters"] != cell.axes["k"] for cell in done)
    return [_CLUSTERS] * differs + [_NOISE] * any(map(leaves_out_rows, done))


def _summary(seeds: Seeds, index: Index) -> tuple[float, float | None] | None:
    rows = ({**cell.rows[0], "seconds": cell.seconds} for cell in seeds if cell.rows)
    values = [value for row in rows if isinstance(value := row.get(index.column), int | float)]
    return mean_and_sd(values) if values else None


def _entry(
    seeds: Seeds | None, index: Index, best: set[tuple[str, Index]], is_first: bool
) -> Entry | Scalar:
    if seeds is None:
        return None
    if summary := _summary(seeds, index):
        return Entry(*summary, best=(seeds[0].name, index) in best, format=index.format)
    return seeds[0].status if is_first and seeds[0].status != "ok" else None


def _notes(cells: Sequence[CellRecord], has_marks: bool, with_times: bool) -> list[str]:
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
