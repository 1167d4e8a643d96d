"""From merges found in any order to SciPy's linkage matrix."""

from collections.abc import Callable

import numpy as np

from gridrun.clustering.hierarchy.nearest import NEGLIGIBLE, NearestSearch, into_unit_cube
from gridrun.core.arrays import TIE, Floats, Labels, RowWeights, distinct_rows

# The lower and the higher row that each merge joins, and its squared height.
Merges = tuple[Labels, Labels, Floats]


def grow(
    points: Floats,
    merge: Callable[[NearestSearch, Floats], Merges],
    threads: int,
    weights: RowWeights = None,
) -> Floats:
    """Join equal rows, then the distinct ones by `merge`, which is given their weights."""
    points = np.asarray(points, dtype=np.float64)
    first, copy_of = distinct_rows(points)
    distinct = points[first]
    scale = into_unit_cube(distinct)
    sizes = np.bincount(copy_of, weights).astype(float)
    low, high, squares = merge(NearestSearch(distinct, threads), sizes)
    heights = np.sqrt(np.where(squares > NEGLIGIBLE, squares, 0.0)) * scale
    copies = np.flatnonzero(first[copy_of] != np.arange(len(points)))
    low, high = np.append(first[copy_of[copies]], first[low]), np.append(copies, first[high])
    return _linkage_matrix(len(points), low, high, np.append(np.zeros(len(copies)), heights))


def _linkage_matrix(count: int, low: Labels, high: Labels, heights: Floats) -> Floats:
    """Order merges by height and then by their rows, leaving out any that join nothing new."""
    order = heights.argsort()
    rising = heights[order]
    tie_group = np.cumsum(np.diff(rising, prepend=0.0) > rising * TIE / 2)
    order = order[np.lexsort((high[order], low[order], tie_group))]
    parent, sizes = list(range(2 * count - 1)), [1] * count
    lines: list[float] = []
    merges = zip(low[order].tolist(), high[order].tolist(), rising.tolist(), strict=True)
    for one, other, height in merges:
        one, other = _root(parent, one), _root(parent, other)
        if one != other:
            parent[one] = parent[other] = len(sizes)
            sizes.append(sizes[one] + sizes[other])
            lines += (one, other, height, sizes[-1])
    linkage = np.array(lines, dtype=float).reshape(-1, 4)
    linkage[:, :2].sort()
    return linkage


def _root(parent: list[int], node: int) -> int:
    while (above := parent[node]) != node:
        parent[node] = parent[above]
        node = parent[above]
    return node
