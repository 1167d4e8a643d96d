"""The tables that set a sweep's clusterings side by side: k, stability and agreement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gridrun.core.cell import Json, Scalar
from gridrun.report.ranking import FEW_CELLS
from gridrun.report.sections.clustering.tables.indices import INDICES, axis_label
from gridrun.report.sections.clustering.words import either_of, number_list
from gridrun.report.table import Heading, ReportTable
from gridrun.store.folder import CellRecord, SweepFolder

_RAND = "Adjusted Rand index: 1 for the same clusters, about 0 by chance. Noise counts as a group."


def sweep_tables(folder: SweepFolder) -> list[ReportTable]:
    finished = folder.finished("clustering")
    by_name = {cell.name: cell for cell in finished}
    return [_choices(folder, by_name), _stability(folder, finished), *_agreement(folder, by_name)]


def _telling_axes(folder: SweepFolder, cells: Sequence[CellRecord], *skip: str) -> list[str]:
    """Return the swept axes on which these cells differ."""
    axes = (axis for axis in folder.swept if axis not in skip)
    return [axis for axis in axes if len({cell.axes.get(axis) for cell in cells} - {None}) > 1]


def _stubs(cell: CellRecord, axes: Sequence[str]) -> list[Scalar]:
    return [None if cell.axes.get(axis) is None else str(cell.axes[axis]) for axis in axes]


def _headings(axes: Sequence[str]) -> list[Heading]:
    return [Heading(axis_label(axis)) for axis in axes]


def _choices(folder: SweepFolder, cells: Mapping[str, CellRecord]) -> ReportTable:
    choices = folder.comparisons.get("choices", [])
    axes = _telling_axes(folder, [cells[c["cell"]] for c in choices], "k", "seed") or ["algo"]
    rows = [
        [
            *_stubs(cells[choice["cell"]], axes),
            number_list(choice["tried"]),
            *(choice["picks"][index.column] for index in INDICES),
            either_of(choice["winners"]),
            choice["jump"],
        ]
        for choice in choices
    ]
    headings = [
        *_headings(axes),
        Heading("k tried"),
        *(Heading(index.label, over=("Best k by",)) for index in INDICES),
        Heading("Vote"),
        Heading("Ward's jump", ".0f"),
    ]
    note = (
        "Each index has one vote, among the k that were tried, on its mean over seeds. Ward's "
        "jump chooses among 2 to 10, and does not vote."
    )
    return ReportTable("choice_of_k", "Each index's choice of k", headings, rows, [note], len(axes))


def _stability(folder: SweepFolder, finished: Sequence[CellRecord]) -> ReportTable:
    figures = {
        "jaccard_min": (
            "Weakest cluster's Jaccard",
            "Jaccard: how much of a cluster comes back in a bootstrap sample; stable from 0.75.",
        ),
        "order_agreement": (
            "Agreement over row orders",
            "Agreement: the median adjusted Rand index with the same method on shuffled rows; "
            "1 if their order does not matter.",
        ),
    }
    cells = [c for c in finished if any(c.rows[0].get(name) is not None for name in figures)]
    columns = [name for name in figures if any(c.rows[0].get(name) is not None for c in cells)]
    axes = _telling_axes(folder, cells) or ["algo"]
    return ReportTable(
        "stability",
        "Stability",
        [*_headings(axes), *(Heading(figures[name][0], ".2f") for name in columns)],
        [[*_stubs(cell, axes), *(cell.rows[0].get(name) for name in columns)] for cell in cells],
        [figures[name][1] for name in columns],
        stubs=len(axes),
        headline=len(cells) <= 2 * FEW_CELLS,
    )


def _agreement(folder: SweepFolder, cells: Mapping[str, CellRecord]) -> Iterator[ReportTable]:
    groups = folder.comparisons.get("agreement", [])
    if len(groups) == 1 and groups[0]["matrix"]:
        yield _agreement_matrix(folder, groups[0], cells)
        return
    if len(folder.datasets) == 1 and len(groups) <= FEW_CELLS:
        for group in (group for group in groups if group["matrix"]):
            matrix, k = _agreement_matrix(folder, group, cells), group["clusters"]
            yield replace(matrix, name=f"agreement_k{k}", title=f"{matrix.title}, k = {k}")
    yield ReportTable(
        "agreement",
        "Agreement between cells",
        [
            *map(Heading, ("Dataset", "Clusters", "Cells")),
            *(Heading(x, ".2f") for x in ("Median", "Least")),
        ],
        [
            [g["dataset"], g["clusters"] or "any", len(g["cells"]), g["median"], g["least"]]
            for g in groups
        ],
        [_RAND],
        stubs=2,
    )
    compared = [cells[name] for group in groups for name in group["cells"]]
    axes = _telling_axes(folder, compared)
    rows = [
        [*_stubs(cells[name], axes), *figures]
        for g in groups
        for name, *figures in zip(
            g["cells"], g["mean"], g["closest"], g["closest_agreement"], strict=True
        )
    ]
    notes = [_RAND, "In a large sweep a cell is compared with those that have as many clusters."]
    if sampled := [g["partners"] for g in groups if g["partners"] < len(g["cells"])]:
        notes.append(f"Where they are many, {sampled[0]} of them, evenly spread, stand for all.")
    yield ReportTable(
        "agreement_by_cell",
        "Each cell's agreement with the others",
        [
            *_headings(axes),
            Heading("Mean", ".2f"),
            Heading("Closest cell"),
            Heading("Agreement", ".2f"),
        ],
        rows,
        notes,
        stubs=len(axes),
    )


def _agreement_matrix(
    folder: SweepFolder, group: Json, cells: Mapping[str, CellRecord]
) -> ReportTable:
    own = [cells[name] for name in group["cells"]]
    axes, numbers = _telling_axes(folder, own), range(1, len(own) + 1)
    rows = [
        [number, *_stubs(cell, axes), *line]
        for number, cell, line in zip(numbers, own, group["matrix"], strict=True)
    ]
    headings = [Heading("Cell"), *_headings(axes), *(Heading(str(n), ".2f") for n in numbers)]
    return ReportTable(
        "agreement", "Agreement between cells", headings, rows, [_RAND], len(axes) + 1
    )
