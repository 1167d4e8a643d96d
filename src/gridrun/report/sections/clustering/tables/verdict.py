"""The tables on a dataset itself: whether it holds clusters, and how reliable its scales are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gridrun.clustering.recommend import Recommendation
from gridrun.clustering.results import Reliability
from gridrun.core.plain import Scalar, grouped
from gridrun.core.privacy import smallest_group
from gridrun.core.words import first_few
from gridrun.report.sections.clustering import Clusterings
from gridrun.report.sections.clustering.choice import choice_sentences
from gridrun.report.sections.clustering.tables.profile import measured
from gridrun.report.sections.clustering.words import EVIDENCE_LABELS, evidence_sentence
from gridrun.report.table import Entry, Heading, ReportTable, by_columns, headed
from gridrun.report.words import alternatives
from gridrun.store.ranking import FEW_CELLS

_MOST_ITEMS_NAMED = 8


def verdict_table(choices: Sequence[Recommendation], described: Clusterings) -> ReportTable:
    """Give each dataset's evidence of clusters, and the k and the cell to take."""
    rows: list[list[Scalar]] = []
    notes = list(_reasons(choices)) if len(choices) <= FEW_CELLS else []
    for choice in choices:
        best, own = choice.ranked[0][0], [cell for seeds in choice.ranked for cell in seeds]
        evidence = best.details.evidence
        taken: list[Scalar] = [len(best.details.sizes), best.name]
        taken = taken if choice.has_winner else [None, None]
        jumps = alternatives(sorted(k for cell in own if (k := cell.value("jump_k"))))
        rows.append([best.dataset, EVIDENCE_LABELS[evidence.verdict], *taken, jumps or None])
    headings = headed("Dataset", "Evidence", "k", "Recommended cell", "Ward's jump")
    columns = {h: own for h, own in zip(headings, zip(*rows, strict=True), strict=True) if any(own)}
    notes += _cautions([c for own in choices for seeds in own.ranked for c in seeds], described)
    table = by_columns("verdict", "Are there clusters, and how many?", columns, *notes)
    return replace(table, headline=True)


def _reasons(choices: Sequence[Recommendation]) -> Iterator[str]:
    """Give the grounds of each verdict and k, once for the datasets that share them."""

    def reason(choice: Recommendation) -> tuple[str, str]:
        evidence = choice.ranked[0][0].details.evidence
        return evidence_sentence(evidence, len(choices) == 1), " ".join(choice_sentences(choice))

    for same in grouped(choices, reason):
        names = "; ".join(choice.ranked[0][0].dataset for choice in same)
        verdict, why = reason(same[0])
        yield from (f"{names}: {verdict}" if len(choices) > 1 else verdict, why)


def continuum_table(cells: Clusterings) -> ReportTable:
    """Give the figures behind each dataset's verdict."""
    firsts = [own[0] for own in grouped(cells, lambda cell: cell.dataset)]
    rows: list[list[Scalar]] = [
        [
            *(cell.dataset, own.k, own.left, own.left_in_continuum),
            *(own.gain / own.spread, own.apart, "yes" if own.is_separated else "no"),
        ]
        for cell in firsts
        for own in cell.details.evidence.by_k
    ]
    headings = headed("Dataset", "k") + headed(
        "Data", "Continuum", format=".1%", over="Variance left"
    )
    headings += headed("z", "Closest pair, in sd", "Separated", format=".1f")
    notes = [
        "K-means on the leading principal axes of the standardised features, in the data and in "
        "tables drawn from a Gaussian copula. These are figures of the test, and of no cell. Every "
        "row counts once, whatever its weight."
    ]
    if any(cell.details.evidence.without_straight_liners for cell in firsts):
        notes.append("Rows that gave one answer throughout take no part.")
    return ReportTable("continuum", "The data against one continuum", headings, rows, notes, 2)


def _cautions(cells: Clusterings, described: Clusterings) -> Iterator[str]:
    if stopped := [cell.name for cell in cells if cell.rows[0].get("converged") is False]:
        yield f"{first_few(stopped, 1)} had not converged: raise algo.max_iter."
    trees = {cell.space: cell for cell in cells if cell.value("jump_k")}
    details = (cell.details for cell in (*described, *trees.values()))
    if any(own.schedule and own.schedule.tied_merges and not own.order for own in details):
        yield (
            "Merges tie in cost, so a tree may depend on the order of the rows: "
            "stability.shuffles=20 measures how much."
        )


def reliability_table(cells: Clusterings) -> ReportTable:
    firsts = [own[0] for own in grouped(cells, lambda cell: cell.dataset)]
    rows: list[list[Scalar]] = []
    notes = ["Cronbach's raw alpha, on the clustered rows that answered all of a scale's items."]
    # A flagged item is in the terminal only where the user said that it belongs to a scale.
    urgent = False
    for cell in firsts:
        if found := cell.details.reliability:
            stub = [cell.dataset] if len(firsts) > 1 else []
            for s in found.scales:
                rows.append([*stub, s.scale or "All items", s.items, s.rows, s.alpha, s.mean])
            notes += [": ".join([*stub, note]) for note in _reliability_notes(found)]
            urgent = urgent or any(scale.against for scale in found.scales[1:])
    stubs = ["Dataset", "Scale"] if len(firsts) > 1 else ["Scale"]
    headings = [*headed(*stubs, "Items", "Rows", "Alpha"), Heading("Mean answer", ".2f")]
    table = ReportTable("reliability", "Reliability", headings, rows, notes, len(stubs))
    return replace(table, headline=urgent)


def _reliability_notes(found: Reliability) -> Iterator[str]:
    overall, *scales = found.scales
    if not scales:
        yield "One alpha takes all the items for one scale. dataset.scales gives each its own."
    if found.left_out:
        yield f"All items are the features but {first_few(found.left_out, _MOST_ITEMS_NAMED)}."
    against = [(s.scale or "the items", item) for s in (*scales, overall) for item in s.against]
    for scale, item in against[:_MOST_ITEMS_NAMED]:
        alpha = "" if item.alpha is None else f"; reversed, alpha would be {item.alpha:.3f}"
        yield f"{item.item} runs against the rest of {scale} (r = {item.r:.2f}{alpha})."
    if more := against[_MOST_ITEMS_NAMED:]:
        yield f"These run against their scales too: {', '.join(item.item for _, item in more)}."
    if against:
        yield "List an item under dataset.reverse if it is worded the other way round."
    if straight := found.straight_liners:
        count = f"Under {smallest_group()}" if straight.rows is None else f"{straight.rows:,}"
        yield (
            f"{count} of {straight.of:,} rows gave one answer throughout "
            f"the {straight.items} rating items."
        )


def dropped_table(cells: Clusterings) -> ReportTable:
    """Compare the rows that had too many gaps with those that were clustered."""
    firsts = [own[0] for own in grouped(cells, lambda cell: cell.dataset)]
    rows: list[list[Entry | Scalar]] = []
    for cell in firsts:
        if found := cell.details.dropped:
            stub, lines = [cell.dataset] if len(firsts) > 1 else [], found.profile.lines
            rows.append([*stub, "(all)", "rows", *found.sizes])
            for at, answer, values in zip(lines.column, lines.answer, lines.values, strict=True):
                measure = "mean" if answer is None else f'share of "{answer}"'
                entries = (measured(answer, value) for value in values)
                rows.append([*stub, found.profile.columns[at], measure, *entries])
    stubs = ["Dataset", "Column", "Measure"] if len(firsts) > 1 else ["Column", "Measure"]
    note = "Where the two differ, the clusters do not stand for everyone who was asked."
    title, headings = "The rows dropped for their gaps", headed(*stubs, "Kept", "Dropped")
    return ReportTable("dropped_rows", title, headings, rows, [note], len(stubs))
