"""K-means as SPSS's QUICK CLUSTER runs it: no random start, and few iterations."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from gridrun.clustering.hierarchy import cut_tree, linkage_of
from gridrun.clustering.indices import cluster_means, indicators
from gridrun.core.arrays import TIE, Floats, Labels, first_least
from gridrun.core.errors import check_choice, check_whole

CASES_AT_ONCE = 256


@dataclass(eq=False, repr=False)
class KMeansSPSS(ClusterMixin, BaseEstimator):
    """K-means from well-spread cases (`init="spss"`), or from the means of Ward's clusters.

    Each row belongs to the nearest of `cluster_centers_`. They are the clusters' means, unless
    `converged_` is false: then they are the means of the step before.
    """

    n_clusters: int = 3
    init: Any = "spss"
    max_iter: int = 10

    def check_parameters(self) -> None:
        check_whole("n_clusters", self.n_clusters)
        check_whole("max_iter", self.max_iter)
        if np.ndim(self.init) != 2:
            check_choice("init", self.init, ("spss", "ward"))

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        points = validate_data(self, X, dtype=np.float64)
        centres = self._start(points)
        self.n_iter_, self.converged_ = 0, False
        while not self.converged_ and self.n_iter_ < self.max_iter:
            member = indicators(_nearest(points, centres))
            filled = np.flatnonzero(member.any(axis=1))
            moved = centres.copy()
            moved[filled] = member[filled] @ points / member[filled].sum(axis=1, keepdims=True)
            self.n_iter_, self.converged_ = self.n_iter_ + 1, np.array_equal(moved, centres)
            centres = moved
        self.cluster_centers_, self.labels_ = centres, _nearest(points, centres)
        unfinished = f"K-means had not converged after {self.max_iter} iterations."
        way_out = "Raise algo.max_iter to let it finish."
        self.notes_ = [] if self.converged_ else [f"{unfinished} {way_out}"]
        return self

    def predict(self, X: Any) -> Labels:
        check_is_fitted(self)
        points = validate_data(self, X, dtype=np.float64, reset=False)
        return _nearest(points, self.cluster_centers_)

    def _start(self, points: Floats) -> Floats:
        if not isinstance(self.init, str):
            return np.array(self.init, dtype=float)
        if self.init == "ward":
            return cluster_means(points, cut_tree(linkage_of(points), self.n_clusters))
        return points[starting_cases(points, self.n_clusters)]


def starting_cases(points: Floats, k: int) -> Labels:
    """Return the rows that QUICK CLUSTER starts from.

    The first k rows are the centres. Each later row, in turn, replaces one if that spreads them.
    """
    cases, row = np.arange(min(k, len(points))), k
    while k > 1 and row < len(points):
        found = _first_replacement(points[row : row + CASES_AT_ONCE], points[cases])
        if found is None:
            row += CASES_AT_ONCE
        else:
            cases[found[1]] = row + found[0]
            row += found[0] + 1
    return cases


def _first_replacement(block: Floats, centres: Floats) -> tuple[int, int] | None:
    """Return the first of the rows that takes a centre's place, and that centre."""
    between = cdist(centres, centres, "sqeuclidean")
    np.fill_diagonal(between, np.inf)
    distances = cdist(block, centres, "sqeuclidean")
    nearest = first_least(distances)
    first, second = np.sort(distances, axis=1)[:, :2].T
    beyond_closest_pair = first > between.min() * (1 + TIE)
    replaces = beyond_closest_pair | (second > between.min(axis=1)[nearest] * (1 + TIE))
    if not replaces.any():
        return None
    row = int(replaces.argmax())
    if not beyond_closest_pair[row]:
        return row, int(nearest[row])
    pair = sorted(divmod(int(first_least(between.ravel())), len(centres)))
    return row, pair[int(first_least(distances[row, pair]))]


def _nearest(points: Floats, centres: Floats) -> Labels:
    # Ties go to the lower centre, as in SPSS.
    return first_least(cdist(centres, points, "sqeuclidean"), axis=0)
