"""K-medoids: clusters around their most central rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from kmedoids import fasterpam
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_random_state, validate_data

from gridrun.core.arrays import Floats, blocks, distance_factors, first_least, squared_norms
from gridrun.core.errors import check_choice, check_whole
from gridrun.core.progress import Task
from gridrun.core.system.memory import require_memory

# The search counts distances in so many parts of the largest.
RESOLUTION = 2**22


@dataclass(eq=False, repr=False)
class KMedoids(ClusterMixin, BaseEstimator):
    """FasterPAM from `n_init` starts, on points or, if `metric` is "precomputed", on distances."""

    n_clusters: int = 3
    n_init: int = 5
    metric: str = "euclidean"
    random_state: Any = None

    def check_parameters(self) -> None:
        check_whole("n_clusters", self.n_clusters)
        check_whole("n_init", self.n_init)
        check_choice("metric", self.metric, ("euclidean", "precomputed"))

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        points, square = validate_data(self, X, dtype=np.float64), self.metric == "precomputed"
        rows, random = len(points), check_random_state(self.random_state)
        steps = _whole_distances(points, square)
        runs, task = [], Task("K-medoids", self.n_init)
        for _ in range(self.n_init):
            runs.append(fasterpam(steps, random.permutation(rows)[: self.n_clusters], n_cpu=1))
            task.advance(1)
        best = min(runs, key=lambda run: run.loss)
        self.medoid_indices_ = medoids = np.sort(best.medoids).astype(np.intp)
        if not square:
            self.cluster_centers_ = points[medoids]
        distances = points[medoids] if square else cdist(points[medoids], points)
        self.labels_ = first_least(distances, axis=0)
        self.inertia_ = float(distances.min(axis=0).sum())
        return self


def _whole_distances(points: Floats, square: bool) -> NDArray[np.int32]:
    """Return all distances as integers: half the memory, and sums whose ties are exact."""
    rows = len(points)
    way_out = "Use algo=kmeans or kmodes, or fewer rows."
    require_memory(4.0 * rows**2, f"K-medoids on {rows:,} rows", way_out)
    if square:
        largest = points.max()
    else:
        centred = points - points.mean(axis=0)
        left, right = distance_factors(centred)
        largest = 2 * np.sqrt(squared_norms(centred).max())
    steps = np.empty((rows, rows), dtype=np.int32)
    task = Task("Distances for K-medoids", steps.size)
    for part in blocks(rows, 64):
        block = points[part] if square else np.sqrt(np.maximum(left[part] @ right.T, 0.0))
        steps[part] = np.rint(block * (RESOLUTION / (largest or 1.0)))
        task.advance(block.size)
    return steps
