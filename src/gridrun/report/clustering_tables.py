"""The tables that weigh a sweep's clusterings: evidence, k, agreement and reliability."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from gridrun.cell import Json, Scalar
from gridrun.report.clustering_tables_method import method_tables
from gridrun.report.clustering_tables_profile import profile_tables
from gridrun.report.clustering_verdicts import EVIDENCE_LABELS, either, evidence_sentence, listed
from gridrun.report.comparison import INDICES, axis_label
from gridrun.report.ranking import FEW_CELLS, grouped
from gridrun.report.table import Heading, ReportTable
from gridrun.store.folder import CellRecord, SweepFolder

_RAND = "Adjusted Rand index: 1 for the same clusters, about 0 by chance. Noise counts as a group."
_MOST_ITEMS_NAMED = 8


def clustering_tables(folder: SweepFolder, cells: Sequence[CellRecord]) -> list[ReportTable]:
    """Return the tables of the whole sweep, then those of each of `cells`."""
    finished = folder.finished("clustering")
    if not finished:
        return []
    datasets = {own[0].dataset: own for own in grouped(finished, lambda cell: cell.dataset)}
    by_name = {cell.name: cell for cell in finished}
    tables = [
        _verdict(datasets, folder.comparisons.get("votes", []), [*_cautions(finished, cells)]),
        _choices(folder, by_name),
        _stability(folder, finished),
        *_agreement(folder, by_name),
        _reliability(datasets),
    ]
    for cell in cells:
        if cell.name in by_name:
            tables += [*profile_tables(cell), *method_tables(cell)]
    return [table for table in tables if table.rows]


def _telling_axes(folder: SweepFolder, cells: Sequence[CellRecord], *skip: str) -> list[str]:
    """Return the swept axes on which these cells differ."""
    axes = (axis for axis in folder.swept if axis not in skip)
    return [axis for axis in axes if len({cell.axes.get(axis) for cell in cells} - {None}) > 1]


def _stubs(cell: CellRecord, axes: Sequence[str]) -> list[Scalar]:
    return [None if cell.axes.get(axis) is None else str(cell.axes[axis]) for axis in axes]


def _headings(axes: Sequence[str]) -> list[Heading]:
    return [Heading(axis_label(axis)) for axis in axes]


def _cautions(finished: Sequence[CellRecord], described: Sequence[CellRecord]) -> Iterator[str]:
    if stopped := [cell.name for cell in finished if cell.rows[0].get("converged") is False]:
        more = f" and {len(stopped) - 1} more" * (len(stopped) > 1)
        yield f"{stopped[0]}{more} had not converged: raise algo.max_iter."
    trees = {cell.space: cell for cell in finished if cell.rows[0].get("jump_k")}
    for cell in (*described, *trees.values()):
        if "order" not in cell.details and cell.details.get("schedule", {}).get("tied_merges"):
            yield (
                "Merges tie in cost, so a tree may depend on the order of the rows: "
                "stability.shuffles=20 measures how much."
            )
            return


def _verdict(
    datasets: Mapping[str, Sequence[CellRecord]], votes: Sequence[Json], cautions: Sequence[str]
) -> ReportTable:
    vote_of = {vote["dataset"]: vote for vote in votes}
    rows: list[list[Scalar]] = []
    notes = []
    for name, cells in datasets.items():
        evidence, vote = cells[0].details["evidence"], vote_of.get(name)
        jumps = Counter(str(k) for cell in cells if (k := cell.rows[0].get("jump_k")))
        row: list[Scalar] = [name, EVIDENCE_LABELS[evidence["verdict"]], None, None, None]
        if vote:
            share = f"{vote['for_winner']} of {vote['cast']}"
            row[2:] = either(vote["winners"]), share, listed(vote["tried"])
        rows.append([*row, " or ".join(sorted(jumps, key=int)) or None])
        if len(datasets) <= FEW_CELLS:
            notes.append(f"{name}: " * (len(datasets) > 1) + evidence_sentence(evidence))
    if any(row[2] or row[5] for row in rows):
        notes.append("The vote and the jump name a k even where there are no clusters.")
    labels = ("Dataset", "Evidence", "Voted k", "Votes", "k tried", "Ward's jump")
    filled = [at for at in range(len(labels)) if any(row[at] for row in rows)]
    return ReportTable(
        "verdict",
        "Are there clusters, and how many?",
        [Heading(labels[at]) for at in filled],
        [[row[at] for at in filled] for row in rows],
        [*notes, *cautions],
        headline=True,
    )


def _choices(folder: SweepFolder, cells: Mapping[str, CellRecord]) -> ReportTable:
    choices = folder.comparisons.get("choices", [])
    axes = _telling_axes(folder, [cells[c["cell"]] for c in choices], "k", "seed") or ["algo"]
    rows = [
        [
            *_stubs(cells[choice["cell"]], axes),
            listed(choice["tried"]),
            *(choice["picks"][index.column] for index in INDICES),
            either(choice["winners"]),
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


def _reliability(datasets: Mapping[str, Sequence[CellRecord]]) -> ReportTable:
    several = len(datasets) > 1
    rows: list[list[Scalar]] = []
    notes = ["Cronbach's raw alpha, on the clustered rows that answered all of a scale's items."]
    # A flagged item is in the terminal only where the user said that it belongs to a scale.
    urgent = False
    for name, cells in datasets.items():
        if found := cells[0].details["reliability"]:
            figures = ("scale", "items", "rows", "alpha", "mean")
            rows += [[*[name] * several, *(s[key] for key in figures)] for s in found["scales"]]
            notes += [f"{name}: " * several + note for note in _reliability_notes(found)]
            urgent = urgent or any(scale["against"] for scale in found["scales"][1:])
    headings = [
        *[Heading("Dataset")] * several,
        *map(Heading, ("Scale", "Items", "Rows", "Alpha")),
        Heading("Mean answer", ".2f"),
    ]
    return ReportTable(
        "reliability", "Reliability", headings, rows, notes, stubs=1 + several, headline=urgent
    )


def _reliability_notes(found: Json) -> Iterator[str]:
    against = [(scale["scale"], item) for scale in found["scales"] for item in scale["against"]]
    for scale, item in against[:_MOST_ITEMS_NAMED]:
        alpha = "" if item["alpha"] is None else f"; reversed, alpha would be {item['alpha']:.3f}"
        yield f"{item['item']} runs against the rest of {scale} (r = {item['r']:.2f}{alpha})."
    if more := against[_MOST_ITEMS_NAMED:]:
        yield f"These run against their scales too: {', '.join(item['item'] for _, item in more)}."
    if against:
        yield "List an item under dataset.reverse if it is worded the other way round."
    if straight := found["straight_liners"]:
        yield (
            f"{straight['rows']:,} of {straight['of']:,} rows gave one answer throughout "
            f"the {straight['items']} rating items."
        )
