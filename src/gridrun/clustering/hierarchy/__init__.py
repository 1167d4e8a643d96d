"""Agglomerative clustering: one tree, cut at any k, and the k that Ward's costs suggest."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from gridrun.clustering.hierarchy.linkages import pairwise_linkage, single_linkage
from gridrun.clustering.hierarchy.ward import ward_linkage
from gridrun.core.arrays import TIE, Floats, Labels, RowWeights, by_first_row, first_least
from gridrun.core.errors import check_choice, check_whole
from gridrun.preprocessing.weights import checked_weights

LINKAGES = ("ward", "average", "complete", "single", "centroid", "median")
LARGEST_SUGGESTED_K = 10


@dataclass(eq=False, repr=False)
class Agglomerative(ClusterMixin, BaseEstimator):
    """A hierarchy on points, or on a square matrix of distances if `metric` is "precomputed"."""

    n_clusters: int = 2
    linkage: str = "ward"
    metric: str = "euclidean"
    threads: int = 1

    def check_parameters(self) -> None:
        check_whole("n_clusters", self.n_clusters)
        check_choice("linkage", self.linkage, LINKAGES)
        check_choice("metric", self.metric, ("euclidean", "precomputed"))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_parameters()
        points = validate_data(self, X, dtype=np.float64)
        weights, is_square = (
            checked_weights(sample_weight, len(points)),
            self.metric == "precomputed",
        )
        # Copies of a row change nothing in the first three. The rest have no weighted form here.
        self.heeds_weights_ = self.linkage in ("single", "complete", "median") or (
            self.linkage == "ward" and not is_square
        )
        self.linkage_ = linkage_of(points, self.linkage, is_square, self.threads, weights)
        self.labels_ = self.cut(self.n_clusters)
        return self

    def cut(self, k: int) -> Labels:
        """Return the fitted tree's labels for any number of clusters."""
        return cut_tree(self.linkage_, k)


def linkage_of(
    points: Floats,
    method: str = "ward",
    precomputed: bool = False,
    threads: int = 1,
    weights: RowWeights = None,
) -> Floats:
    """Return SciPy's linkage matrix for points, or for a square matrix of distances."""
    if len(points) < 2:
        return np.empty((0, 4))
    if method == "ward" and not precomputed:
        # A row of no weight still needs a place in the tree.
        weights = None if weights is None else weights.clip(1e-9 * weights.max())
        return ward_linkage(points, threads, weights)
    if method == "single" and not precomputed:
        return single_linkage(points, threads)
    return pairwise_linkage(points, method, precomputed)


def cut_tree(linkage: Floats, k: int) -> Labels:
    """Undo the last k - 1 merges. Clusters are numbered from 0, by their first row."""
    count = len(linkage) + 1
    merges = max(count - k, 0)
    top = np.arange(count + merges)
    top[linkage[:merges, :2].astype(np.intp)] = top[count:, None]
    while not np.array_equal(higher := top[top], top):
        top = higher
    return by_first_row(top[:count])[1]


def jump_ratios(linkage: Floats, largest: int = LARGEST_SUGGESTED_K) -> dict[int, float]:
    """For each k from 2, return Ward's cost of going to k - 1 clusters over that of reaching k."""
    costs = (linkage[::-1, 2][:largest] ** 2).tolist()
    # Clusters that hold only equal rows cost nothing to reach, and cannot be split further.
    costs = [cost if cost > TIE**2 * costs[0] else 0.0 for cost in costs]
    return {
        k: costs[k - 2] / costs[k - 1] if costs[k - 1] else np.inf
        for k in range(2, len(costs) + 1)
        if costs[k - 2]
    }


def suggest_k(linkage: Floats) -> int:
    """Return the k with the largest of the `jump_ratios`, and the smallest such k on a tie."""
    ratios = jump_ratios(linkage)
    return 2 + int(first_least(1 / np.array([*ratios.values()]))) if ratios else 2
