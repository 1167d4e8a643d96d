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
from gridrun.core.arrays import Floats, Labels, by_first_row, distinct_rows, squared_norms
from gridrun.core.errors import check_positive, check_whole
from gridrun.preprocessing.weights import checked_weights

# The default threshold, as a share of the rows' root mean square distance from their mean.
FIRST_SHARE = 0.25
FEWEST_SUBCLUSTERS = 20
MOST_HALVINGS = 20


@dataclass(eq=False, repr=False)
class Birch(ClusterMixin, BaseEstimator):
    """BIRCH, with the answers of scikit-learn's and any k from one fit.

    Without a `threshold`, it starts from a quarter of the data's radius and halves that until
    there are enough subclusters, and k clusters come back.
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
        self._trees: dict[float, tuple[Floats, Labels, Floats]] = {}
        self.threshold_, self.labels_ = self._solve(self.n_clusters)
        self.subcluster_centers_ = self._tree(self.threshold_)[0] + mean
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
            labels, subclusters = self._labels(threshold, k), len(self._tree(threshold)[0])
            if labels.max() + 1 >= k and subclusters >= FEWEST_SUBCLUSTERS:
                break
            distinct = len(distinct_rows(self._points)[0])
            if labels.max() + 1 >= min(k, distinct) and subclusters >= distinct:
                break
            threshold /= 2
        return threshold, labels

    def _labels(self, threshold: float, k: int) -> Labels:
        _, nearest, linkage = self._tree(threshold)
        return by_first_row(cut_tree(linkage, k)[nearest])[1]

    def _tree(self, threshold: float) -> tuple[Floats, Labels, Floats]:
        """Return the subclusters' centres, each row's nearest, and their Ward tree."""
        if threshold not in self._trees:
            centres = subcluster_centres(
                self._points, threshold, self.branching_factor, self._weights
            )
            nearest = nearest_rows(self._points, centres, self.threads)
            self._trees[threshold] = centres, nearest, ward_linkage(centres, self.threads)
        return self._trees[threshold]
