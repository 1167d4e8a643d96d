"""The linkages other than Ward's on points: single in linear memory, and the rest by pairs."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from gridrun.clustering.hierarchy.merges import Merges, grow
from gridrun.clustering.hierarchy.nearest import NearestSearch, as_good_as
from gridrun.core.arrays import Floats, Labels, blocks, distance_factors, squared_norms
from gridrun.core.progress import Task
from gridrun.core.system.memory import require_memory

# Distances keep 33 bits, so that equal ones are equal to the last digit on every machine.
DROPPED_BITS = 20
# Up to this width, subtracting coordinates is as quick as a product.
NARROW = 12


def single_linkage(points: Floats, threads: int = 1) -> Floats:
    """Return the minimum spanning tree, by Borůvka's rounds, as a linkage matrix."""
    return grow(points, _spanning_edges, threads)


def pairwise_linkage(points: Floats, method: str, precomputed: bool) -> Floats:
    """Return any linkage from the distances of all pairs, which `points` may be already."""
    import fastcluster

    count, tree = len(points), None
    is_long_and_narrow = not precomputed and points.shape[1] <= NARROW < count // 25
    if method in ("centroid", "median") and is_long_and_narrow:
        # This needs no matrix, but leaves ties to their last digits.
        tree = fastcluster.linkage_vector(points - points.mean(axis=0), method)
    if tree is None or _has_ties(tree[:, 2]):
        require_memory(
            4.0 * count**2,
            f"The {method} linkage of {count:,} rows",
            "Use algo.linkage=ward on features, which needs no such matrix, or fewer rows.",
        )
        tree = fastcluster.linkage(_condensed(points, precomputed), method, preserve_input=False)
    return np.asarray(tree)


def _has_ties(heights: Floats) -> bool:
    rising = np.sort(heights[heights > 0])
    return bool((np.diff(rising) <= 1e-13 * rising[1:]).any())


def _condensed(points: Floats, precomputed: bool) -> Floats:
    """Return the rounded distances above the diagonal, row by row."""
    count = len(points)
    condensed, end = np.empty(count * (count - 1) // 2), 0
    task = Task("Distances for the tree", len(condensed))
    for strip in _strips(points, precomputed):
        task.advance(strip.size)
        start = end
        end += strip.size - len(strip) * (len(strip) + 1) // 2
        np.concatenate([row[i:] for i, row in enumerate(strip, 1)], out=condensed[start:end])
        bits = condensed[start:end].view(np.int64)
        bits += 1 << (DROPPED_BITS - 1)
        bits &= -(1 << DROPPED_BITS)
    return condensed


def _strips(points: Floats, precomputed: bool) -> Iterator[Floats]:
    """Yield the distances from each block of rows to those rows and all later ones."""
    parts = blocks(len(points), 64)
    if precomputed:
        yield from (points[rows, rows.start :] for rows in parts)
    elif points.shape[1] <= NARROW // 2:
        yield from (cdist(points[rows], points[rows.start :]) for rows in parts)
    else:
        left, right = distance_factors(points - points.mean(axis=0))
        for rows in parts:
            squares = left[rows] @ right[rows.start :].T
            # A product is imprecise for rows much nearer to each other than to the mean.
            close = np.flatnonzero(squares <= 1e-2 * right[rows, -1:])
            if len(close) > squares.size // 16:
                yield cdist(points[rows], points[rows.start :])
                continue
            down, across = np.add(np.divmod(close, squares.shape[1]), rows.start)
            squares.ravel()[close] = squared_norms(points[down] - points[across])
            yield np.sqrt(squares, out=squares)


def _spanning_edges(search: NearestSearch, sizes: Floats) -> Merges:
    """In each round, join every group but the largest to its nearest other."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = groups = np.arange(len(sizes))
    # Once a row's partner is in its own group, the cost is only a floor for the next one.
    partner, cost = rows.copy(), np.zeros(len(rows))
    low, high, squares = rows[:0], rows[:0], cost[:0]
    while groups.any():
        seeking = groups != np.bincount(groups).argmax()
        known = groups[partner] != groups
        hopeful = cost <= as_good_as(_least_by_group(cost, groups, known))
        stale = np.flatnonzero(seeking & ~known & hopeful)
        partner[stale], cost[stale] = search.nearest(stale, rows)
        known[stale] = True
        best = seeking & known & (cost <= as_good_as(_least_by_group(cost, groups, known)))
        ends = np.minimum(rows, partner), np.maximum(rows, partner)
        pair = (ends[0] * len(rows) + ends[1]).astype(float)
        best &= pair == _least_by_group(pair, groups, best)
        low, high = np.append(low, ends[0][best]), np.append(high, ends[1][best])
        squares = np.append(squares, cost[best])
        graph = coo_array((np.ones(len(low)), (low, high)), shape=(len(rows), len(rows)))
        search.groups = groups = connected_components(graph, directed=False)[1]
    return low, high, squares


def _least_by_group(values: Floats, groups: Labels, counted: Labels) -> Floats:
    """Return, for each row, the least of its group's counted values."""
    least = np.full(len(values), np.inf)
    np.minimum.at(least, groups[counted], values[counted])
    return least[groups]
