"""The tables that set a sweep's clusterings side by side: k, stability and agreement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gridrun.clustering import INDICES
from gridrun.clustering.results import STABLE, Agreement, Choice, Comparisons
from gridrun.core.cell import differing_axes
from gridrun.core.plain import Scalar
from gridrun.report.table import ReportTable, headed
from gridrun.report.words import axis_label, axis_texts, number_list
from gridrun.store.folder import Record, Records, SweepFolder
from gridrun.store.ranking import FEW_CELLS

_RAND = "Adjusted Rand index: 1 for the same clusters, about 0 by chance. Noise counts as a group."
# By column of the results: its heading, and its note.
_STABILITY = {
    "jaccard_min": (
        "Weakest cluster's Jaccard",
        f"Jaccard: how much of a cluster comes back in a bootstrap sample; stable from {STABLE}.",
    ),
    "order_agreement": (
        "Agreement over row orders",
        "Agreement: the median adjusted Rand index with the same method on shuffled rows; "
        "1 if their order does not matter.",
    ),
}

ByName = Mapping[str, Record]


def sweep_tables(folder: SweepFolder, cells: Records, found: Comparisons) -> Iterator[ReportTable]:
    """Yield the choices of k, the stability and the agreement."""
    by_name = {cell.name: cell for cell in cells}
    swept, groups = folder.manifest.swept, found.agreement
    yield from (_choices(found.choices, by_name, swept), _stability(cells, swept))
    if len(groups) == 1 and groups[0].matrix:
        yield _matrix(groups[0], by_name, swept)
        return
    if len(folder.datasets) == 1 and len(groups) <= FEW_CELLS:
        for group in groups:
            matrix, k = _matrix(group, by_name, swept), group.clusters
            yield replace(matrix, name=f"agreement_k{k}", title=f"{matrix.title}, k = {k}")
    headings = headed("Dataset", "Clusters", "Cells") + headed("Median", "Least", format=".2f")
    rows: list[list[Scalar]] = [
        [g.dataset, g.clusters or "any", len(g.cells), g.median, g.least] for g in groups
    ]
    yield ReportTable("agreement", "Agreement between cells", headings, rows, [_RAND], 2)
    yield _by_cell(groups, by_name, swept)


def _choices(choices: Sequence[Choice], cells: ByName, swept: Sequence[str]) -> ReportTable:
    axes = differing_axes([cells[choice.cell] for choice in choices], swept, unset=False)
    axes = [axis for axis in axes if axis not in ("k", "seed")] or ["algo"]
    rows: list[list[Scalar]] = []
    for choice in choices:
        picks = [choice.picks[index.name] for index in INDICES]
        stubs = axis_texts(cells[choice.cell], axes)
        rows.append([*stubs, number_list(choice.tried), *picks, choice.jump])
    headings = headed(*map(axis_label, axes), "k tried")
    headings += headed(*(index.label for index in INDICES), over="Best k by")
    headings += headed("Ward's jump", format=".0f")
    note = (
        "Each index chooses among the k that were tried, on its mean over seeds, and Ward's jump "
        "among 2 to 10. They lean to 2, even where there are more groups, and decide nothing here."
    )
    return ReportTable("choice_of_k", "Each index's choice of k", headings, rows, [note], len(axes))


def _stability(finished: Records, swept: Sequence[str]) -> ReportTable:
    cells = [c for c in finished if any(c.value(column) is not None for column in _STABILITY)]
    columns = [name for name in _STABILITY if any(c.value(name) is not None for c in cells)]
    axes = differing_axes(cells, swept, unset=False) or ["algo"]
    labels = (_STABILITY[name][0] for name in columns)
    headings = headed(*map(axis_label, axes), *labels, format=".2f")
    rows = [[*axis_texts(cell, axes), *map(cell.value, columns)] for cell in cells]
    notes, is_short = [_STABILITY[name][1] for name in columns], len(cells) <= 2 * FEW_CELLS
    return ReportTable(
        "stability", "Stability", headings, rows, notes, len(axes), headline=is_short
    )


def _by_cell(groups: Sequence[Agreement], cells: ByName, swept: Sequence[str]) -> ReportTable:
    axes = differing_axes([cells[name] for g in groups for name in g.cells], swept, unset=False)
    rows = [
        [*axis_texts(cells[name], axes), g.mean[at], g.closest[at], g.closest_agreement[at]]
        for g in groups
        for at, name in enumerate(g.cells)
    ]
    notes = [_RAND, "In a large sweep a cell is compared with those that have as many clusters."]
    if sampled := [group.partners for group in groups if group.partners < len(group.cells)]:
        notes.append(f"Where they are many, {sampled[0]} of them, evenly spread, stand for all.")
    headings = headed(*map(axis_label, axes), "Mean", "Closest cell", "Agreement", format=".2f")
    title = "Each cell's agreement with the others"
    return ReportTable("agreement_by_cell", title, headings, rows, notes, len(axes))


def _matrix(group: Agreement, cells: ByName, swept: Sequence[str]) -> ReportTable:
    own = [cells[name] for name in group.cells]
    axes, numbers = differing_axes(own, swept, unset=False), range(1, len(own) + 1)
    lines = zip(numbers, own, group.matrix or (), strict=False)
    rows = [[number, *axis_texts(cell, axes), *line] for number, cell, line in lines]
    headings = headed("Cell", *map(axis_label, axes), *map(str, numbers), format=".2f")
    title = "Agreement between cells"
    return ReportTable("agreement", title, headings, rows, [_RAND], len(axes) + 1)
