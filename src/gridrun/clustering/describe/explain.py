"""All that is said of a clustering beyond its indices: who the clusters are, and if they hold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gridrun.clustering.compare import adjusted_rand
from gridrun.clustering.describe.evidence import weigh_evidence
from gridrun.clustering.describe.geometry import Map, distance_histogram
from gridrun.clustering.describe.profile import Profiler, without_small_groups
from gridrun.clustering.describe.scales import Ratings, check_naming_rule
from gridrun.clustering.describe.schedule import Schedule
from gridrun.clustering.describe.stability import (
    Refit,
    Trees,
    bootstrap_jaccard,
    order_agreement,
    take_rows,
)
from gridrun.clustering.hierarchy import Agglomerative, jump_ratios, suggest_k
from gridrun.clustering.indices import Scatter, scatter
from gridrun.clustering.solution import Clustering, Space
from gridrun.core.arrays import NOISE, Floats, Labels
from gridrun.core.cell import SMALLEST_GROUP, Cell, Columns, Json, Scalar
from gridrun.core.errors import ConfigError
from gridrun.data.table import Table
from gridrun.preprocessing.group_counts import CodedAnswers, GroupCounts

MOST_SPLITS = 15


@dataclass(frozen=True)
class ExplainSettings:
    """A cell's `stability` and `profile` sections."""

    resamples: int
    shuffles: int
    names: str

    @classmethod
    def of(cls, cell: Cell) -> "ExplainSettings":
        """Read them, or raise `ConfigError`."""
        counts = {"resamples": 0, "shuffles": 0} | dict(cell.options.get("stability", {}))
        for key, count in counts.items():
            if type(count) is not int or count < 0:
                raise ConfigError(f'stability.{key} is "{count}", and must be 0 (off) or a count.')
        names = cell.options.get("profile", {}).get("names", "mean")
        check_naming_rule(names)
        return cls(counts["resamples"], counts["shuffles"], names)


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
        self, clustering: Clustering, spread: Scatter | None = None
    ) -> tuple[dict[str, Scalar], Json, dict[str, Columns]]:
        """Return further columns of the results, the details, and files for the cell's folder.

        `spread` is the clusters' `scatter`, if the caller has measured it already.
        """
        settings, labels = ExplainSettings.of(clustering.cell), clustering.labels
        details: Json = {
            "sizes": np.bincount(labels + 1)[1:],
            "noise": int((labels == NOISE).sum()),
            "evidence": self._evidence,
            "reliability": self._ratings.reliability,
            "notes": _notes(clustering),
        }
        files: dict[str, Columns] = {}
        if labels.max() != NOISE:
            tally, used = self._coded.tally(labels), self._columns_of(clustering.space)
            shown = without_small_groups(tally)
            details["profile"], files["profile.csv"] = self._profiler.profile(shown, used)
            details |= self._ratings.describe(shown, used, settings.names)
            details |= self._selection(clustering, tally, used)
            details |= self._geometry(clustering, spread)
            details |= self._stability(clustering, settings)
            if clustering.linkage is not None and len(clustering.linkage):
                schedule = self._hierarchy(clustering, clustering.linkage).schedule
                files["schedule.csv"] = schedule.table
                details |= _describe_schedule(schedule, labels)
                details["tree"] = self._tree(schedule, labels, tally, used)
        return _row(clustering, details), details, files

    @cached_property
    def _coded(self) -> CodedAnswers:
        table = self._table
        names = list(dict.fromkeys([*table.features, *table.describe]))
        return CodedAnswers(table.frame.loc[table.complete_enough(), names])

    @cached_property
    def _profiler(self) -> Profiler:
        describe = set(self._table.describe) - set(self._table.features)
        return Profiler(self._coded, self._table.questions, describe, self._table.reversed)

    @cached_property
    def _ratings(self) -> Ratings:
        table = self._table
        return Ratings(self._coded, table.features, table.scales, table.reversed, table.mirrors)

    @cached_property
    def _evidence(self) -> Json:
        # On all the features: those selected for differing between clusters would beat any null.
        weights = {name: self._table.weights.get(name, 1.0) for name in self._table.features}
        return weigh_evidence(self._coded, weights)

    def _columns_of(self, space: Space) -> NDArray[np.bool_]:
        own = set(space.answers.columns.tolist())
        return np.array([name in own for name in self._coded.names])

    def _selection(
        self, clustering: Clustering, tally: GroupCounts, used: NDArray[np.bool_]
    ) -> Json:
        """Return the ANOVA that a selection saw, and the clusters before and after it."""
        features, first = self._table.features, clustering.before_selection
        seen = tally if first is None else self._coded.tally(first.labels)
        # Beside the means, a mean square would give a lone row's answers away.
        shown = without_small_groups(seen)
        anova = shown.anova()
        anova |= {"nominal": self._coded.nominal, "kept": used}
        anova["f"] = np.where(np.isinf(anova["f"]), np.nan, anova["f"])
        table = {"columns": features} | {key: anova[key][: len(features)] for key in anova}
        table["rows_left_out"] = int(seen.sizes.sum() - shown.sizes.sum())
        if first is None:
            return {"anova": table}
        scores = getattr(clustering.estimators.get("selection"), "scores_", ())
        if shown is seen and np.shape(scores) == (len(features),):
            scores = np.asarray(scores, dtype=float)
            table["scores"] = np.where(np.isinf(scores), np.nan, scores)
        return {"anova": table, "solutions": _compare_solutions(first.labels, clustering.labels)}

    def _geometry(self, clustering: Clustering, spread: Scatter | None) -> Json:
        space, labels = clustering.space, clustering.labels
        spread = spread or scatter(space.points, labels, space.form == "distances")
        if space not in self._maps:
            self._maps[space] = Map(space)
        large = spread.sizes >= SMALLEST_GROUP
        return {
            "centres": {
                "kind": "means" if spread.medoids is None else "medoids",
                "distances": np.where(large & large[:, None], spread.between_centres, np.nan),
                "mean_distance": np.where(large, spread.mean_distances, np.nan),
            },
            "distances": distance_histogram(spread.distances, labels),
            "map": self._maps[space].describe(labels),
        }

    def _hierarchy(self, clustering: Clustering, linkage: Floats) -> _Hierarchy:
        if self._last_hierarchy is None or self._last_hierarchy.schedule.linkage is not linkage:
            ward = getattr(clustering.estimators.get("algo"), "linkage", None) == "ward"
            self._last_hierarchy = _Hierarchy(Schedule(linkage, ward))
        return self._last_hierarchy

    def _tree(
        self, schedule: Schedule, labels: Labels, tally: GroupCounts, used: NDArray[np.bool_]
    ) -> list[Json]:
        """Describe each split above the clusters by what separates its two children."""
        shown, described = without_small_groups(tally), []
        for sides in schedule.splits(labels)[:MOST_SPLITS]:
            members = np.zeros((2, len(tally.sizes)), dtype=bool)
            members[0, sides[0]] = members[1, sides[1]] = True
            described.append(
                {
                    "children": [[cluster + 1 for cluster in side] for side in sides],
                    "sizes": (members @ tally.sizes).astype(int),
                    "separators": self._profiler.separators(shown.merged(members), used),
                }
            )
        return described

    def _stability(self, clustering: Clustering, settings: ExplainSettings) -> Json:
        tests: Mapping[str, tuple[Callable[..., Json], int]] = {
            "stability": (bootstrap_jaccard, settings.resamples),
            "order": (order_agreement, settings.shuffles),
        }
        return {
            name: test(clustering.labels, self._refit(clustering), count, clustering.cell.seed)
            for name, (test, count) in tests.items()
            if count
        }

    def _refit(self, clustering: Clustering) -> Refit:
        space, algo = clustering.space, clustering.estimators.get("algo")
        if clustering.linkage is None or not isinstance(algo, Agglomerative):
            return lambda rows: clustering.refit(take_rows(space, rows))
        hierarchy = self._hierarchy(clustering, clustering.linkage)
        hierarchy.trees = hierarchy.trees or Trees(space, algo.linkage, algo.threads)
        return partial(hierarchy.trees.cut, int(clustering.labels.max()) + 1)


def _describe_schedule(schedule: Schedule, labels: Labels) -> Json:
    found: Json = {"ward": schedule.ward, "tied_merges": schedule.tied_merges}
    if schedule.ward:
        ratios = jump_ratios(schedule.linkage)
        found["jump"] = {
            "k": suggest_k(schedule.linkage),
            "ks": list(ratios),
            "ratios": [value if np.isfinite(value) else np.nan for value in ratios.values()],
        }
    return {"schedule": found | schedule.last_stages, "dendrogram": schedule.dendrogram(labels)}


def _compare_solutions(before: Labels, after: Labels) -> Json:
    """Cross the clusters before a selection (lines) with those after it. Noise comes first."""
    shape = int(before.max()) + 2, int(after.max()) + 2
    table = np.bincount((before + 1) * shape[1] + after + 1, minlength=shape[0] * shape[1])
    return {"table": table.reshape(shape), "adjusted_rand": adjusted_rand(before, after)}


def _notes(clustering: Clustering) -> list[str]:
    notes = list(getattr(clustering.estimators.get("algo"), "notes_", ()))
    if clustering.before_selection is not None:
        notes += [f"Before the selection: {note}" for note in _notes(clustering.before_selection)]
    return notes


def _row(clustering: Clustering, details: Json) -> dict[str, Scalar]:
    row: dict[str, Any] = {"evidence": details["evidence"]["verdict"]}
    fits = filter(None, (clustering, clustering.before_selection))
    ends = [getattr(fit.estimators.get("algo"), "converged_", None) for fit in fits]
    if None not in ends:
        row["converged"] = all(ends)
    if "jump" in details.get("schedule", ()):
        row["jump_k"] = details["schedule"]["jump"]["k"]
    if "stability" in details:
        row["jaccard_min"] = float(details["stability"]["jaccard"].min())
    if "order" in details:
        row["order_agreement"] = details["order"]["median"]
    return row
