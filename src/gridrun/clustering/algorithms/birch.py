"""BIRCH: scikit-learn's tree of subclusters, built on arrays, and one Ward tree above it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from gridrun.clustering.algorithms.birch_tree import subcluster_centres
from gridrun.clustering.hierarchy import cut_tree
from gridrun.clustering.hierarchy.nearest import nearest_rows
from gridrun.clustering.hierarchy.ward import ward_linkage
from gridrun.clustering.indices import cluster_means
from gridrun.core.arrays import (
    Floats,
    Labels,
    by_first_row,
    distinct_rows,
    or_ones,
    squared_norms,
    taken,
)
from gridrun.core.errors import check_positive, check_whole
from gridrun.preprocessing.weights import checked_weights

# The default threshold, as a share of the rows' root mean square distance from their mean.
FIRST_SHARE = 0.25
FEWEST_SUBCLUSTERS = 20
MOST_HALVINGS = 20
# Ward's time grows with the square of the subclusters. With many items, each row is one.
MOST_SUBCLUSTERS = 20_000


@dataclass(frozen=True, eq=False)
class _Tree:
    """Subclusters, the nearest one to each row that they were grown from, and their Ward tree."""

    centres: Floats
    nearest: Labels
    linkage: Floats
    # Those rows, if they are not all.
    sample: Labels | None


@dataclass(eq=False, repr=False)
class Birch(ClusterMixin, BaseEstimator):
    """BIRCH, with the answers of scikit-learn's and any k from one fit.

    Without a `threshold`, it starts from a quarter of the data's radius and halves that until
    there are enough subclusters, and k clusters come back. If that makes over 20,000
    subclusters, it clusters a sample of 20,000 rows, and each row goes to the nearest cluster.
    """

    n_clusters: int = 3
    threshold: float | None = None
    branching_factor: int = 50
    threads: int = 1

    def check_parameters(self) -> None:
        check_whole("n_clusters", self.n_clusters)
        check_whole("branching_factor", self.branching_factor, least=2)
        if self.threshold is not None:
            check_positive("threshold", self.threshold)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_parameters()
        points = validate_data(self, X, dtype=np.float64)
        self._weights = checked_weights(sample_weight, len(points))
        mean = np.average(points, axis=0, weights=self._weights)
        self._points = np.subtract(points, mean, order="C")
        self._trees: dict[float, _Tree] = {}
        self.threshold_, self.labels_ = self._solve(self.n_clusters)
        tree = self._tree(self.threshold_)
        self.subcluster_centers_ = tree.centres + mean
        sampled = f"BIRCH grew its tree from a sample of {len(tree.nearest):,} rows."
        self.notes_ = [] if tree.sample is None else [sampled]
        return self

    def cut(self, k: int) -> Labels:
        """Return the labels for any number of clusters."""
        return self._solve(k)[1]

    def _solve(self, k: int) -> tuple[float, Labels]:
        if self.threshold is not None:
            return self.threshold, self._labels(self.threshold, k)
        mean_square = np.average(squared_norms(self._points), weights=self._weights)
        threshold = FIRST_SHARE * float(np.sqrt(mean_square))
        for _ in range(MOST_HALVINGS):
            labels, subclusters = self._labels(threshold, k), len(self._tree(threshold).centres)
            if labels.max() + 1 >= k and subclusters >= FEWEST_SUBCLUSTERS:
                break
            distinct = len(distinct_rows(self._points)[0])
            if labels.max() + 1 >= min(k, distinct) and subclusters >= distinct:
                break
            threshold /= 2
        return threshold, labels

    def _labels(self, threshold: float, k: int) -> Labels:
        tree = self._tree(threshold)
        labels = by_first_row(cut_tree(tree.linkage, k)[tree.nearest])[1]
        if tree.sample is None:
            return labels
        # BIRCH's fourth phase. It finds planted groups better than the nearest subcluster does.
        means = cluster_means(self._points[tree.sample], labels, taken(self._weights, tree.sample))
        return by_first_row(nearest_rows(self._points, means, self.threads))[1]

    def _tree(self, threshold: float) -> _Tree:
        if threshold not in self._trees:
            self._trees[threshold] = self._grown(threshold, None)
        return self._trees[threshold]

    def _grown(self, threshold: float, sample: Labels | None) -> _Tree:
        rows = slice(None) if sample is None else sample
        points, weights = self._points[rows], taken(self._weights, rows)
        most = MOST_SUBCLUSTERS if self.threshold is None and sample is None else np.inf
        centres = subcluster_centres(points, threshold, self.branching_factor, weights, most)
        if centres is None:
            order = np.random.default_rng(0).permutation(len(points))
            counted = order[or_ones(weights, len(points))[order] > 0]
            return self._grown(threshold, np.sort(counted[:MOST_SUBCLUSTERS]))
        nearest = nearest_rows(points, centres, self.threads)
        return _Tree(centres, nearest, ward_linkage(centres, self.threads), sample)
