"""A sweep's clustering tables, from the verdict and the scales' reliability on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from gridrun.core.cell import Json, Scalar, grouped
from gridrun.report.ranking import FEW_CELLS, best_cells
from gridrun.report.sections.clustering.tables.method import method_tables
from gridrun.report.sections.clustering.tables.profile import profile_tables
from gridrun.report.sections.clustering.tables.sweep import sweep_tables
from gridrun.report.sections.clustering.words import (
    EVIDENCE_LABELS,
    either_of,
    evidence_sentence,
    number_list,
)
from gridrun.report.table import Heading, ReportTable
from gridrun.store.folder import CellRecord, SweepFolder

_MOST_ITEMS_NAMED = 8


def clustering_tables(folder: SweepFolder, cells: Sequence[CellRecord]) -> list[ReportTable]:
    """Return the tables of the whole sweep, then those of each of `cells`."""
    finished = folder.finished("clustering")
    if not finished:
        return []
    datasets = {own[0].dataset: own for own in grouped(finished, lambda cell: cell.dataset)}
    tables = [
        _verdict(datasets, folder.comparisons.get("votes", []), [*_cautions(finished, cells)]),
        *sweep_tables(folder),
        _reliability(datasets),
    ]
    for cell in with_a_tree(folder, [cell for cell in cells if cell in finished]):
        tables += [*profile_tables(cell), *method_tables(cell)]
    return [table for table in tables if table.rows]


def with_a_tree(folder: SweepFolder, cells: Sequence[CellRecord]) -> list[CellRecord]:
    """Add the deepest cut of the best Ward tree, whose splits take in those of every smaller k."""
    trees = [cell for cell in best_cells(folder, "clustering") if cell.rows[0].get("jump_k")]
    cuts = grouped(trees, lambda cell: tuple({**cell.axes, "k": None}.items()))[:1]
    deepest = [max(own, key=lambda cell: float(cell.rows[0]["clusters"] or 0)) for own in cuts]
    return list({cell.name: cell for cell in (*cells, *deepest)}.values())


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
            row[2:] = either_of(vote["winners"]), share, number_list(vote["tried"])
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
    overall, *scales = found["scales"]
    if others := found["left_out"]:
        rest = f" and {len(others) - _MOST_ITEMS_NAMED} more" * (len(others) > _MOST_ITEMS_NAMED)
        named = ", ".join(others[:_MOST_ITEMS_NAMED])
        yield f"All items are the features but {named}{rest}."
    against = [(scale["scale"], item) for scale in scales for item in scale["against"]]
    against += [("the items", item) for item in overall["against"]]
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
