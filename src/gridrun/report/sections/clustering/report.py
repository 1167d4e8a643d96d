"""The clusterings' part of a report: which tables and figures it has, and its methods."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from gridrun.clustering import CLUSTERS, INDICES
from gridrun.clustering.recommend import Recommendation, recommend
from gridrun.clustering.results import ClusteringDetails, Comparisons
from gridrun.core.plain import grouped
from gridrun.report.document import Block, Paragraph, Span
from gridrun.report.figures.chart import Chart
from gridrun.report.sections.clustering import ClusteringRecord, Clusterings, findings
from gridrun.report.sections.clustering.choice import criterion_words
from gridrun.report.sections.clustering.figures import (
    centres,
    classes,
    dendrogram,
    distances,
    heat_map,
    indices,
    outcomes,
    plane,
    schedule,
    sizes,
    tree,
)
from gridrun.report.sections.clustering.tables.classes import class_tables, fit_table
from gridrun.report.sections.clustering.tables.groups import group_tables
from gridrun.report.sections.clustering.tables.indices import ranking_table, table_one
from gridrun.report.sections.clustering.tables.method import method_tables
from gridrun.report.sections.clustering.tables.outcomes import outcome_tables
from gridrun.report.sections.clustering.tables.profile import (
    brief_tables,
    profile_tables,
    who_table,
)
from gridrun.report.sections.clustering.tables.sweep import sweep_tables
from gridrun.report.sections.clustering.tables.verdict import (
    continuum_table,
    dropped_table,
    reliability_table,
    verdict_table,
)
from gridrun.report.sections.clustering.words import MOST_COLUMNS, cluster_labels, key_words
from gridrun.report.sections.methods import options_used, selection_used
from gridrun.report.sections.study import Answer, StudyReport
from gridrun.report.table import Heading, ReportTable
from gridrun.report.words import alternatives, number_list, option_words, series
from gridrun.store.folder import Record
from gridrun.store.ranking import Seeds, best_first, metrics_of, over_seeds, ranked_settings

MOST_SPACES, MOST_SPACES_IN_FULL = 4, 24
MOST_IN_BRIEF = 200
# The terminal describes so many cells' clusters.
_MOST_SHOWN = 3
_OF_A_HIERARCHY = (dendrogram.charts, schedule.charts, tree.charts)
_OF_ANY_CELL = (
    sizes.charts,
    classes.charts,
    distances.charts,
    heat_map.charts,
    centres.charts,
    outcomes.charts,
    plane.charts,
)
_TESTS = {
    "anova": "one-way ANOVA",
    "pearson": "Pearson's χ² test",
    "wald": "Wald tests",
    "rao_scott": "the second-order F test of Rao and Scott (1984)",
}
_FILLS = {
    "draw": "were filled with the answers of another row, drawn at random",
    "mode": "were filled with the column's mode, or for a quantity its median",
    "zero": "were filled with zero",
    "level": "counted as an answer of their own",
}


class ClusteringReport(StudyReport[ClusteringDetails]):
    title, short_title = "The clusterings", "Clusterings"
    wordings: ClassVar = {
        "noise": "Rows in no cluster (noise): {:,}. The indices leave them out.",
        "before_selection": "Before the selection: {}",
    }
    terms: ClassVar = {
        "Space": "The numbers that were clustered: a dataset, after one preprocessing and "
        "selection.",
        "Silhouette": "How much nearer rows are to their own cluster than to the next, from −1 to "
        "1. The Gower silhouette measures that on the answers themselves, so it can compare "
        "spaces.",
        "Davies-Bouldin": "The clusters' spread over their distance from their nearest neighbours. "
        "Lower is better.",
        "Calinski-Harabasz": "The variance between the clusters over that within them. Higher is "
        "better.",
    }

    @cached_property
    def _comparisons(self) -> Comparisons:
        return self.folder.compared(Comparisons)

    @cached_property
    def _choices(self) -> list[Recommendation]:
        datasets = grouped(self.cells, lambda cell: cell.dataset)
        return [recommend(ranked_settings(cells)) for cells in datasets]

    @cached_property
    def _deepest_cut(self) -> list[ClusteringRecord]:
        """The best Ward tree at its largest k, whose splits take in those of every smaller one."""
        trees = (cell for cell in best_first(self.cells) if cell.value("jump_k"))
        cuts = grouped(trees, lambda cell: tuple({**cell.axes, "k": None}.items()))
        return [max(own, key=lambda cell: len(cell.details.sizes)) for own in cuts[:1]]

    def tables(self) -> Iterator[ReportTable]:
        yield from (table_one(self.folder), ranking_table(self.folder, self.cells))
        yield fit_table(over_seeds(self.cells), self.folder.manifest.swept)
        yield from (verdict_table(self._choices, self.described), continuum_table(self.cells))
        yield from group_tables(self._comparisons.matched, self.cells)
        yield from sweep_tables(self.folder, self.cells, self._comparisons)
        yield from (reliability_table(self.cells), dropped_table(self.cells))

    def tabled(self) -> list[ClusteringRecord]:
        return self.described + [cell for cell in self._deepest_cut if cell not in self.described]

    def cell_tables(self, cell: ClusteringRecord) -> list[ReportTable]:
        details, data = cell.details, self.folder.datasets[cell.dataset]
        tables = list(profile_tables(details, self.notes(cell)))
        labels = cluster_labels(details, MOST_COLUMNS, word="")
        if details.classes:
            tables[1:1] = class_tables(details.classes, labels)
        if details.outcomes:
            tables[1:1] = outcome_tables(
                details.outcomes,
                labels,
                data,
                key_words(details),
                cell is (self.asked_for or self.leading)[0],
            )
        who = replace(who_table(details), headline=cell in self.chosen[:_MOST_SHOWN])
        return [tables[0], who, *tables[1:], *method_tables(details)]

    def in_brief(self) -> list[ClusteringRecord]:
        tabled = {cell.name for cell in self.tabled()}
        firsts = (seeds[0] for seeds in ranked_settings(self.cells))
        return [cell for cell in firsts if cell.name not in tabled][:MOST_IN_BRIEF]

    def brief_tables(self, cell: ClusteringRecord) -> Iterator[ReportTable]:
        return brief_tables(cell.details)

    def charts(self, in_full: bool) -> Iterator[Chart]:
        most = MOST_SPACES_IN_FULL if in_full else MOST_SPACES
        yield from classes.fit_charts(over_seeds(self.cells))
        yield from indices.charts(self.folder, self.cells, most)

    def cell_charts(self, cell: ClusteringRecord) -> list[Chart]:
        kinds = (*_OF_ANY_CELL, *_OF_A_HIERARCHY)
        return [chart for charts in kinds for chart in charts(cell.details)]

    def unfolded(self, drawn: Clusterings) -> list[ClusteringRecord]:
        return super().unfolded(drawn) + [cell for cell in drawn if cell.details.dendrogram][:1]

    def closing(self, drawn: Clusterings) -> Iterator[Block]:
        """Draw the best hierarchy, unless a cell's own part shows one."""
        trees = [c for c in (*drawn, *self._deepest_cut, *self.described) if c.details.dendrogram]
        if trees and (cell := trees[0]) not in drawn:
            title = f"The best hierarchy, cut into {len(cell.details.sizes)} clusters"
            yield Paragraph([title], "heading")
            why = "Not the recommended cell: it shows how groups nest, down to the last k."
            yield Paragraph([f"{why} {self.recipe(cell)} ", Span(cell.name, "name")])
            found = (chart for charts in _OF_A_HIERARCHY for chart in charts(cell.details))
            yield self.figures(found, cell)

    def overview(self) -> dict[Heading, str]:
        return {Heading(CLUSTERS.label): CLUSTERS.name, **super().overview()}

    def finding(self, ranked: Sequence[Seeds[ClusteringDetails]]) -> tuple[str, Iterator[Answer]]:
        choice = recommend(ranked)
        unit = self.folder.datasets[ranked[0][0].dataset].unit
        agreement = self._comparisons.agreement
        return findings.headline(choice, unit), findings.answers(choice, agreement)

    def input_words(self, cell: Record) -> str:
        prepared = super().input_words(cell)
        return f"the answers, scored on {prepared}" if _reads_answers(cell) else prepared

    def methods(self) -> Iterator[str]:
        cells = self.cells
        fills = {(c.config["dataset"].get("missing") or {}).get("fill", "draw") for c in cells}
        skipping = {c.name: skips for c in cells if (skips := _what_skips_gaps(c))}
        ways = [way for fill, way in _FILLS.items() if fill in fills]
        if len(skipping) == len(cells):
            yield f"Any remaining gaps were skipped by {series(skipping.values())}."
        elif ways:
            but = f" (but were skipped by {series(skipping.values())})" if skipping else ""
            yield f"Any remaining gaps {', or '.join(ways)}{but}."
        yield f"The data were represented as {options_used(cells, 'preprocessing')}."
        yield from selection_used(cells)
        yield from _grid_methods(cells)
        if direct := [option_words(cell, "algo") for cell in cells if _reads_answers(cell)]:
            yield f"For {series(direct)}, the answers themselves were clustered."
        own = series(metric.label for metric in metrics_of(cells) if metric not in INDICES)
        yield (
            "Solutions were scored by the indices of Davies and Bouldin (1979) and of Caliński and "
            "Harabasz (1974), and the silhouette (Rousseeuw, 1987)"
            f"{f' and by {own}' if own else ''} in their own space, and at one k ranked by the "
            "silhouette on the distances of Gower (1971) over all the features."
        )
        if any(cell.value("silhouette_se") for cell in cells):
            yield "The Euclidean silhouette was estimated from a random sample of the rows."
        tested = [c.details.evidence for c in cells if c.details.evidence.verdict != "untested"]
        if tested and tested[0].former_grounds:
            yield "Evidence of clusters was weighed against data with each column shuffled."
        elif tested:
            yield (
                "Evidence of clusters was weighed against data with each column shuffled, and by a "
                "parametric bootstrap from a Gaussian copula with the same items and correlations "
                "(Hennig and Lin, 2015)."
            )
        deciding = (own.pointers[0] for own in self._choices if own.pointers and own.tried[1:])
        if criteria := series(map(criterion_words, deciding)):
            yield f"The number of clusters was chosen by {criteria}."
        for found in filter(
            None, (own[0].details.reliability for own in grouped(cells, lambda c: c.dataset))
        ):
            scales = (own for own in found.scales if own.alpha is not None)
            if alphas := series(
                f"{own.alpha:.2f} for {own.scale or 'all the items'}" for own in scales
            ):
                yield f"Alpha (Cronbach, 1951) was {alphas}."
        if rules := {cell.config["profile"].get("names") for cell in cells} - {"distinct", None}:
            yield f"Clusters were named by their ratings (profile.names = {series(sorted(rules))})."
        yield from _outcome_methods(cells)
        if self._comparisons.matched:
            yield (
                "Each group was clustered by itself, and clusters were matched across groups by "
                "the least sum of squared distances between their standardised centres."
            )
        bootstraps = filter(None, (cell.details.stability for cell in cells))
        if resamples := alternatives(each.resamples for each in bootstraps):
            measure = "each cluster's mean Jaccard (Hennig, 2007)"
            yield f"Stability was {measure} over {resamples} bootstrap samples."
        if shuffles := alternatives(c.details.order.shuffles for c in cells if c.details.order):
            yield f"Dependence on the rows' order was measured over {shuffles} shuffles."


def _grid_methods(cells: Clusterings) -> Iterator[str]:
    """Give each algorithm the grid that it really had."""
    algorithms = grouped(cells, lambda cell: option_words(cell, "algo"))
    grids = [(_grid_words(own, cells), own) for own in algorithms]
    for at, same in enumerate(grouped(grids, lambda pair: pair[0])):
        used = options_used([cell for _, own in same for cell in own], "algo")
        yield f"The rows were {'also ' if at else ''}clustered by {used}{same[0][0]}."


def _grid_words(own: Clusterings, cells: Clusterings) -> str:
    words = []
    for axis, wording in (("preprocessing", "on {}"), ("selection", "after {} selection")):
        if {cell.axes[axis] for cell in own} != {cell.axes[axis] for cell in cells}:
            names = ("no" if cell.axes[axis] == "none" else cell.axes[axis] for cell in own)
            words.append(wording.format(alternatives(names)))
    if ks := sorted({k for cell in own if isinstance(k := cell.axes["k"], int)}):
        words.append(f"with k = {number_list(ks)}")
    for cell in [cell for cell in own if cell.axes["k"] == "auto"][:1]:
        rule = "BIC points to" if cell.details.classes else "the jump in Ward's costs points to"
        words.append(f"{'and ' if ks else ''}with the k that {rule}")
    return "".join(f", {text}" for text in words)


def _outcome_methods(cells: Clusterings) -> Iterator[str]:
    found = [cell.details.outcomes for cell in cells if cell.details.outcomes]
    columns = [outcome for own in found for outcome in own.columns]
    if tests := series(_TESTS[outcome.test.kind] for outcome in columns if outcome.test):
        yield (
            f"The clusters were compared on {series(own.column for own in columns)} by {tests}, "
            "taking the clusters as given, with pairwise tests corrected as by Holm (1979)."
        )
    if any(own.is_corrected and own.columns for own in found):
        yield "For mixture models, misclassification was allowed for as by Bolck et al. (2004)."
    if adjust := series(name for own in found for name in own.adjust):
        yield (
            f"Differences were adjusted for {adjust} by linear regression, and membership was "
            "related to the same columns by multinomial logistic regression."
        )


def _fact(cell: Record, group: str, name: str) -> Any:
    return (cell.config[group].get("gridrun") or {}).get(name)


def _what_skips_gaps(cell: Record) -> str:
    if _fact(cell, "algo", "keeps_gaps"):
        return option_words(cell, "algo")
    return "Gower distances" if _fact(cell, "preprocessing", "output") == "distances" else ""


def _reads_answers(cell: Record) -> bool:
    """Say whether a cell's algorithm takes the answers themselves, whatever the preprocessing."""
    return _fact(cell, "algo", "input") in ("answers", ["answers"])
