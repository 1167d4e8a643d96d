"""HDBSCAN with sizes that follow the number of rows."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import HDBSCAN
from sklearn.utils.validation import validate_data

from gridrun.cell import SMALLEST_GROUP
from gridrun.clustering.fitted import NOISE
from gridrun.clustering.parameters import check_choice, check_whole
from gridrun.memory import require_memory

SMALLEST_SHARE = 0.05
# Up to here a matrix of distances is small, and far faster than a search tree in many dimensions.
MOST_ROWS_DENSE = 4000


class Density(ClusterMixin, BaseEstimator):
    """scikit-learn's `HDBSCAN`, on points or, if `metric` is "precomputed", on distances.

    Its own smallest cluster, five rows, makes one of every answer pattern that a few people
    share. Here `min_cluster_size=None` means a twentieth of the rows.
    """

    def __init__(
        self,
        min_cluster_size: int | None = None,
        min_samples: int = 5,
        cluster_selection_method: str = "eom",
        metric: str = "euclidean",
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_method = cluster_selection_method
        self.metric = metric

    def check_parameters(self) -> None:
        if self.min_cluster_size is not None:
            check_whole("min_cluster_size", self.min_cluster_size, least=2)
        check_whole("min_samples", self.min_samples)
        check_choice("cluster_selection_method", self.cluster_selection_method, ("eom", "leaf"))
        check_choice("metric", self.metric, ("euclidean", "precomputed"))

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        points, metric = validate_data(self, X, dtype=np.float64), self.metric
        rows, smallest = len(points), self.min_cluster_size
        if smallest is None:
            smallest = max(SMALLEST_GROUP, round(SMALLEST_SHARE * rows))
        if metric == "precomputed" or rows <= MOST_ROWS_DENSE:
            way_out = "Use a preprocessing that gives features, or fewer rows."
            require_memory(24.0 * rows**2, f"HDBSCAN on the distances of {rows:,} rows", way_out)
            points = points.copy() if metric == "precomputed" else squareform(pdist(points))
            metric = "precomputed"
        self.labels_ = HDBSCAN(
            min_cluster_size=smallest,
            min_samples=min(self.min_samples, rows),
            cluster_selection_method=self.cluster_selection_method,
            metric=metric,
            copy=False,
        ).fit_predict(points)
        noise = int((self.labels_ == NOISE).sum())
        mostly_noise = (
            f"HDBSCAN left {noise:,} of {rows:,} rows as noise. The indices cover only the rest, "
            "which flatters them. It finds more in few dimensions: try preprocessing=pca."
        )
        self.notes_ = [mostly_noise] if 4 * noise > rows else []
        return self
