"""All that is said of a clustering beyond its indices: who the clusters are, and if they hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from msgspec.structs import astuple
from numpy.typing import ArrayLike

from gridrun.clustering.compare import adjusted_rand
from gridrun.clustering.describe.classes import classes_of, corrected_members
from gridrun.clustering.describe.geometry import Map, centres_of, distance_histogram
from gridrun.clustering.describe.names import Namer
from gridrun.clustering.describe.profile import Profiler, without_small_groups
from gridrun.clustering.describe.scales import NAMING_RULES, Ratings
from gridrun.clustering.describe.schedule import Schedule
from gridrun.clustering.describe.stability import (
    Refit,
    Trees,
    bootstrap_jaccard,
    order_agreement,
    take_rows,
)
from gridrun.clustering.evidence import weigh_evidence
from gridrun.clustering.hierarchy import Agglomerative
from gridrun.clustering.indices import Scatter
from gridrun.clustering.results import (
    AnovaTable,
    ClusteringDetails,
    DroppedRows,
    Evidence,
    Solutions,
    TreeSplit,
)
from gridrun.clustering.solution import Clustering, Space
from gridrun.core.arrays import NOISE, Flags, Floats, Labels, RowWeights, taken
from gridrun.core.cell import Cell
from gridrun.core.errors import check_choice, check_whole
from gridrun.core.privacy import is_describable
from gridrun.core.result import Exact, File
from gridrun.data.table import Table
from gridrun.preprocessing.group_counts import CodedAnswers, GroupCounts
from gridrun.survey.outcomes import Background, Comparison
from gridrun.survey.results import Outcomes

MOST_SPLITS = 15
MOST_COMPARED = 40
_OUTCOME_COLUMNS = ["column", "level", "cluster", "n", "estimate", "se", "low", "high"]


def explain_settings(cell: Cell) -> tuple[int, int, str]:
    """Return a cell's `stability.resamples`, `stability.shuffles` and `profile.names`."""
    stability = cell.options.get("stability", {})
    resamples, shuffles = (
        check_whole(f"stability.{key}", stability.get(key, 0), 0)
        for key in ("resamples", "shuffles")
    )
    rule = cell.options.get("profile", {}).get("names", "distinct")
    return resamples, shuffles, check_choice("profile.names", rule, NAMING_RULES)


@dataclass
class _Hierarchy:
    """What the cells that cut one tree share."""

    schedule: Schedule
    trees: Trees | None = None


class Explainer:
    """Explains the clusterings of one table, and keeps the work that they share."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._maps: WeakKeyDictionary[Space, Map] = WeakKeyDictionary()
        self._last_hierarchy: _Hierarchy | None = None

    def explain(
        self, clustering: Clustering, spread: Scatter, evidence: Evidence | None = None
    ) -> tuple[ClusteringDetails, dict[str, File]]:
        """Return the details, and files for the cell's folder. `evidence` may be other rows'."""
        resamples, shuffles, naming_rule = explain_settings(clustering.cell)
        space, labels, seed = clustering.space, clustering.labels, clustering.cell.seed
        counts, used = self._coded.counts_by(labels), self._columns_of(space)
        shown = without_small_groups(counts)
        profile, profile_file = self._profiler.profile(shown, used)
        if space not in self._maps:
            self._maps[space] = Map(space)
        details = ClusteringDetails(
            sizes=np.bincount(labels + 1)[1:].tolist(),
            shares=_shares(labels, space.weights),
            noise=int((labels == NOISE).sum()),
            evidence=evidence or self.evidence,
            reliability=self._ratings.reliability,
            profile=profile,
            anova=self._anova(clustering, counts, used),
            centres=centres_of(spread),
            distances=distance_histogram(spread.distances, labels),
            map=self._maps[space].describe(labels),
            scale_means=self._ratings.scale_means(shown),
            dropped=self._dropped,
        )
        details.rating, details.names = self._ratings.rate(shown, used, naming_rule)
        if naming_rule == "distinct" or not details.names:
            details.names = self._names(shown, used)
        if clustering.before_selection is not None:
            details.solutions = _crossed(clustering.before_selection.labels, labels)
        if resamples:
            refit, design = self._refit(clustering), self._background.design
            details.stability = bootstrap_jaccard(labels, refit, resamples, seed, design)
        if shuffles:
            details.order = order_agreement(labels, self._refit(clustering), shuffles, seed)
        files: dict[str, File] = {}
        corrected = None
        if clustering.model_fit and clustering.probabilities.size and not details.noise:
            details.classes, files = classes_of(clustering, self._table.questions)
            corrected = corrected_members(clustering) if len(details.sizes) > 1 else None
        details.outcomes, outcomes_file = self._outcomes(labels, details.sizes, corrected)
        files |= {"profile.csv": profile_file, "outcomes.csv": outcomes_file}
        if clustering.linkage is not None and len(clustering.linkage):
            schedule = self._hierarchy(clustering, clustering.linkage).schedule
            files["schedule.csv"] = schedule.table
            details.schedule, details.dendrogram = schedule.last_stages, schedule.dendrogram(labels)
            details.tree = list(self._splits(schedule.splits(labels), counts, used))
        return details, files

    def release(self) -> None:
        self._last_hierarchy = None

    @cached_property
    def _coded(self) -> CodedAnswers:
        table = self._table
        # One plausible value is no score, and the outcomes have them all.
        describe = (name for name in table.describe if name not in table.plausible)
        names = list(dict.fromkeys([*table.features, *describe]))
        return CodedAnswers(
            table.frame[names].take(self._rows), taken(table.design.weights, self._rows)
        )

    @cached_property
    def _rows(self) -> Labels:
        return np.flatnonzero(self._table.complete_enough())

    @cached_property
    def _background(self) -> Background:
        return Background(self._table, self._rows)

    def _outcomes(
        self, labels: Labels, sizes: list[int], corrected: Floats | None
    ) -> tuple[Outcomes | None, Exact]:
        """Compare the clusters that are large enough to describe, which come first."""
        count = min(sum(map(is_describable, sizes)), MOST_COMPARED)
        comparison = Comparison(self._background, labels, count, corrected)
        outcomes, lines = comparison.outcomes() if count else (None, [])
        rows = [
            (column, line.answer, str(cluster or "all"), *astuple(cell))
            for column, line in lines
            for cluster, cell in enumerate(line.cells)
            if cell
        ]
        return outcomes, Exact(pd.DataFrame(rows, columns=_OUTCOME_COLUMNS))

    def _names(self, counts: GroupCounts, used: Flags) -> list[str | None]:
        table, count = self._table, int(np.count_nonzero(counts.sizes))
        if count < 2:
            return []
        deviations, answers = self._profiler.deviations(counts)
        namer = Namer(self._coded, table.questions, table.scales, table.reversed)
        names = namer.names(deviations[:count], answers, used, self._ratings.items)
        return [*names, *[None] * (len(counts.sizes) - count)]

    @cached_property
    def _profiler(self) -> Profiler:
        describe = set(self._table.describe) - set(self._table.features)
        return Profiler(self._coded, self._table.questions, describe, self._table.reversed)

    @cached_property
    def _ratings(self) -> Ratings:
        table = self._table
        return Ratings(self._coded, table.features, table.scales, table.reversed, table.mirrors)

    @cached_property
    def evidence(self) -> Evidence:
        # On all the features: those selected for differing between clusters would beat any null.
        weights = {name: self._table.weights.get(name, 1.0) for name in self._table.features}
        return weigh_evidence(self._coded, weights, self._table.reversed)

    @cached_property
    def _dropped(self) -> DroppedRows | None:
        table = self._table
        groups = (~table.complete_enough()).to_numpy().astype(np.intp)
        sizes = np.bincount(groups, minlength=2)
        if not table.describe or not is_describable(sizes.min()):
            return None
        coded = CodedAnswers(table.frame[list(table.describe)], table.design.weights)
        profiler = Profiler(coded, table.questions, table.describe, table.reversed)
        profile, _ = profiler.profile(coded.counts_by(groups), np.zeros(len(coded.names), bool))
        return DroppedRows(sizes.tolist(), profile)

    def _columns_of(self, space: Space) -> Flags:
        own = set(space.answers.columns.tolist())
        return np.array([name in own for name in self._coded.names])

    def _anova(self, clustering: Clustering, counts: GroupCounts, used: Flags) -> AnovaTable:
        features, first = self._table.features, clustering.before_selection
        seen = counts if first is None else self._coded.counts_by(first.labels)
        # Beside the means, a mean square would give a lone row's answers away.
        shown = without_small_groups(seen)
        figures = shown.anova() | {"nominal": self._coded.nominal, "kept": used}
        figures["f"] = _finite(figures["f"])
        scores = getattr(clustering.estimators.get("selection"), "scores_", ())
        has_scores = shown is seen and np.shape(scores) == (len(features),)
        return AnovaTable(
            columns=list(features),
            rows_left_out=int(seen.sizes.sum() - shown.sizes.sum()),
            scores=_finite(scores).tolist() if has_scores else None,
            **{name: values[: len(features)].tolist() for name, values in figures.items()},
        )

    def _splits(
        self, splits: list[tuple[list[int], list[int]]], counts: GroupCounts, used: Flags
    ) -> Iterator[TreeSplit]:
        """Describe each split above the clusters by what separates its two children."""
        shown = without_small_groups(counts)
        for sides in splits[:MOST_SPLITS]:
            members = np.zeros((2, len(counts.sizes)), dtype=bool)
            members[0, sides[0]] = members[1, sides[1]] = True
            children = [[cluster + 1 for cluster in side] for side in sides]
            separators = self._profiler.separators(shown.merged(members), used)
            yield TreeSplit(children, (members @ counts.sizes).astype(int).tolist(), separators)

    def _hierarchy(self, clustering: Clustering, linkage: Floats) -> _Hierarchy:
        if self._last_hierarchy is None or self._last_hierarchy.schedule.linkage is not linkage:
            ward = getattr(clustering.estimators.get("algo"), "linkage", None) == "ward"
            self._last_hierarchy = _Hierarchy(Schedule(linkage, ward))
        return self._last_hierarchy

    def _refit(self, clustering: Clustering) -> Refit:
        space, algo = clustering.space, clustering.estimators.get("algo")
        if clustering.linkage is None or not isinstance(algo, Agglomerative):
            return lambda rows: clustering.refit(take_rows(space, rows))
        hierarchy = self._hierarchy(clustering, clustering.linkage)
        hierarchy.trees = hierarchy.trees or Trees(space, algo.linkage, algo.threads)
        return partial(hierarchy.trees.cut, int(clustering.labels.max()) + 1)


def _shares(labels: Labels, weights: RowWeights) -> list[float]:
    sizes = np.bincount(labels + 1, weights)
    return list((sizes[1:] / sizes.sum()).tolist())


def _finite(values: ArrayLike) -> Floats:
    return np.where(np.isinf(np.asarray(values, dtype=float)), np.nan, values)


def _crossed(before: Labels, after: Labels) -> Solutions:
    shape = int(before.max()) + 2, int(after.max()) + 2
    table = np.bincount((before + 1) * shape[1] + after + 1, minlength=shape[0] * shape[1])
    return Solutions(table.reshape(shape).tolist(), adjusted_rand(before, after))
