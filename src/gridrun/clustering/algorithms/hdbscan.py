"""HDBSCAN for data that are full of equal distances.

scikit-learn's joins equally distant rows two at a time, in no stated order. On Likert answers
the pieces that this makes on the way come back as clusters, even of pure noise. Here all that
joins at one distance joins at once, so neither the rows' order nor the machine matters.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from gridrun.core.arrays import NOISE, TIE, Floats, Labels, blocks, by_size, distance_factors
from gridrun.core.errors import check_choice, check_whole
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.core.progress import Task

SMALLEST_SHARE = 0.02


@dataclass(eq=False, repr=False)
class HDBSCAN(ClusterMixin, BaseEstimator):
    """Dense groups among points or, if `metric` is "precomputed", distances; -1 is noise.

    `min_cluster_size=None` means a fiftieth of the rows, and at least five. `min_samples` counts
    the row itself, as in scikit-learn.
    """

    min_cluster_size: int | None = None
    min_samples: int = 3
    cluster_selection_method: str = "eom"
    metric: str = "euclidean"

    def check_parameters(self) -> None:
        if self.min_cluster_size is not None:
            check_whole("min_cluster_size", self.min_cluster_size, least=2)
        check_whole("min_samples", self.min_samples)
        check_choice("cluster_selection_method", self.cluster_selection_method, ("eom", "leaf"))
        check_choice("metric", self.metric, ("euclidean", "precomputed"))

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        points = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        rows = len(points)
        smallest = self.min_cluster_size or max(SMALLEST_GROUP, round(SMALLEST_SHARE * rows))
        tree = _spanning_tree(points, self.metric == "precomputed", min(self.min_samples, rows))
        labels = np.full(rows, NOISE)
        leaves = self.cluster_selection_method == "leaf"
        for number, (members, size) in enumerate(_select(*tree, smallest, leaves)):
            labels[members[:size]] = number
        self.labels_ = by_size(labels)
        noise = int((labels == NOISE).sum())
        flattered = (
            f"HDBSCAN left {noise / rows:.0%} of the rows as noise, which flatters the indices. "
            "It finds more on fewer features, or with a lower algo.min_samples."
        )
        self.notes_ = [flattered] if 4 * noise > rows else []
        return self


def _spanning_tree(points: Floats, square: bool, neighbours: int) -> tuple[Labels, Floats]:
    """Return the edges and lengths of Prim's tree on mutual reachability, in linear memory."""
    count = len(points)
    left, right = (points, points) if square else distance_factors(points - points.mean(axis=0))
    # Between points, these are squared distances until the end.
    core = np.empty(count)
    task = Task("HDBSCAN", 1.5 * count**2)
    for part in blocks(count, 64):
        task.advance(64 * count)
        block = points[part] if square else left[part] @ right.T
        core[part] = np.partition(block, neighbours - 1, axis=1)[:, neighbours - 1]
    # The rows not yet in the tree come first.
    outside, lengths, parents = np.arange(count), np.full(count, np.inf), np.zeros(count, np.intp)
    for size in range(count - 1, 0, -1):
        task.advance(size)
        row = outside[size]
        reach = points[row, outside[:size]] if square else right[:size] @ left[row]
        reach = np.maximum(np.maximum(reach, core[:size]), core[size])
        nearer = np.flatnonzero(reach < lengths[:size])
        lengths[nearer], parents[nearer] = reach[nearer], row
        swap = [int(lengths[:size].argmin()), size - 1]
        for values in (outside, lengths, parents, core, *([] if square else [right])):
            values[swap] = values[swap[::-1]]
    edges, lengths = np.column_stack([outside, parents])[:-1], lengths[:-1]
    if square:
        return edges, lengths
    return edges, np.sqrt(np.where(lengths > TIE / 100 * left[:, -2].max(), lengths, 0.0))


@dataclass
class _Group:
    """Rows that are connected at some density."""

    # Only ever appended to, so that a length marks an earlier group.
    members: list[int]
    # The sum of the densities at which its rows joined.
    mass: float = 0.0
    # The best clusters inside it, and their total stability.
    chosen: list[tuple[list[int], int]] = field(default_factory=list)
    stability: float = 0.0


def _levels(edges: Labels, lengths: Floats) -> Iterator[tuple[float, list[list[int]]]]:
    """Yield each density, highest first, with the edges that connect at it."""
    if lengths.any():
        # Identical rows would be infinitely dense, and outweigh every real group.
        lengths = np.maximum(lengths, lengths[lengths > 0].min())
        order = lengths.argsort()
        steps = np.flatnonzero(np.diff(lengths[order]) > 10 * TIE * lengths[order[1:]])
        for level in np.split(order, steps + 1):
            yield 1 / lengths[level[0]], edges[level].tolist()


def _select(
    edges: Labels, lengths: Floats, smallest: int, leaves: bool
) -> list[tuple[list[int], int]]:
    """Grow the groups from single rows to all, and return the clusters inside the last."""
    sets = DisjointSet(range(len(edges) + 1))
    groups = {row: _Group([row]) for row in sets}
    for density, level in _levels(edges, lengths):
        roots = {sets[row] for edge in level for row in edge}
        for first, second in level:
            sets.merge(first, second)
        joining = defaultdict(list)
        for root in roots:
            joining[sets[root]].append(groups.pop(root))
        for root, parts in joining.items():
            groups[root] = _join(parts, density, smallest, leaves)
    return [cluster for group in groups.values() for cluster in group.chosen]


def _join(parts: list[_Group], density: float, smallest: int, leaves: bool) -> _Group:
    parts.sort(key=lambda part: -len(part.members))
    clusters = [part for part in parts if len(part.members) >= smallest]
    # One cluster takes in stray rows and goes on. Two or more end here, in a new one.
    joined = clusters[0] if len(clusters) == 1 else _Group(parts[0].members)
    rows = sum(len(part.members) for part in parts if part is not joined)
    joined.mass += density * rows
    for cluster in clusters if len(clusters) > 1 else ():
        stability = cluster.mass - density * len(cluster.members)
        if not cluster.chosen or (not leaves and stability >= cluster.stability * (1 - TIE)):
            cluster.chosen, cluster.stability = [(cluster.members, len(cluster.members))], stability
        joined.chosen += cluster.chosen
        joined.stability += cluster.stability
    for part in parts[1:]:
        joined.members += part.members
    return joined
