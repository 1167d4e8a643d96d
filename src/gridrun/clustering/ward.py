"""Ward's hierarchy, exact and in linear memory.

Two clusters that are each other's cheapest partner merge sooner or later whatever the others do,
so each round merges every such pair. A cluster goes by its first row, and equal costs go to the
pair with the lower rows.
"""

import numpy as np

from gridrun.clustering.fitted import Floats, Labels
from gridrun.clustering.nearest import NEGLIGIBLE, Search, screened, unit_scale
from gridrun.clustering.numerics import TIE, distinct_rows


def ward_linkage(points: Floats, threads: int = 1) -> Floats:
    """Return SciPy's linkage matrix, whose heights are √(2 × the rise in the sum of squares)."""
    points = np.asarray(points, dtype=np.float64)
    first, copy_of = distinct_rows(points)
    centre, scale = unit_scale(points)
    sizes = np.bincount(copy_of).astype(float)
    kept, absorbed, costs = _merges((points[first] - centre) / scale, sizes, threads)
    copies = np.flatnonzero(first[copy_of] != np.arange(len(points)))
    return linkage_matrix(
        np.concatenate([first[copy_of[copies]], first[kept]]),
        np.concatenate([copies, first[absorbed]]),
        np.concatenate([np.zeros(len(copies)), np.sqrt(2 * costs) * scale]),
    )


def linkage_matrix(kept: Labels, absorbed: Labels, heights: Floats) -> Floats:
    """Sort merges, each given by a row from either side, by height and then by those rows."""
    order = heights.argsort()
    rising = heights[order]
    tie_group = np.cumsum(np.diff(rising, prepend=0.0) > rising * TIE / 2)
    order = order[np.lexsort((absorbed[order], kept[order], tie_group))]
    count = len(heights) + 1
    parent, sizes, children = list(range(2 * count - 1)), [1] * count, []
    for node, pair in enumerate(zip(kept[order].tolist(), absorbed[order].tolist(), strict=True)):
        for child in pair:
            while parent[child] != child:
                parent[child] = parent[parent[child]]
                child = parent[child]
            parent[child] = count + node
            children.append(child)
        sizes.append(sizes[children[-2]] + sizes[children[-1]])
    pairs = np.sort(np.reshape(children, (-1, 2)), axis=1)
    return np.column_stack([pairs, rising, sizes[count:]])


def _merges(centres: Floats, sizes: Floats, threads: int) -> tuple[Labels, Labels, Floats]:
    """Merge distinct points in place. Return, by absorbed cluster, its partner and the cost."""
    count = len(centres)
    reciprocals = 1 / sizes
    search = Search(centres, screened(centres), reciprocals, threads)
    partner, cost = np.zeros(count, dtype=np.intp), np.zeros(count)
    alive = stale = np.arange(count)
    while len(alive) > 1:
        if len(stale):
            partner[stale], cost[stale] = search.nearest(stale, alive)
        kept, absorbed = _mutual_pairs(alive, partner, cost)
        share = sizes[absorbed] / (sizes[kept] + sizes[absorbed])
        centres[kept] += (centres[absorbed] - centres[kept]) * share[:, None]
        sizes[kept] += sizes[absorbed]
        reciprocals[kept] = 1 / sizes[kept]
        search.screen[kept] = screened(centres[kept])
        partner[absorbed], cost[absorbed], sizes[absorbed] = kept, cost[kept], 0
        changed = np.zeros(count, dtype=bool)
        changed[kept] = changed[absorbed] = True
        alive = alive[sizes[alive] > 0]
        stale = alive[changed[alive] | changed[partner[alive]]]
    cost[cost < NEGLIGIBLE] = 0.0
    return partner[1:], np.arange(1, count), cost[1:]


def _mutual_pairs(alive: Labels, partner: Labels, cost: Floats) -> tuple[Labels, Labels]:
    partners = partner[alive]
    mutual = (partner[partners] == alive) & (alive < partners)
    if mutual.any():
        return alive[mutual], partners[mutual]
    # Costs within a hair of each other can send the choices round in a circle.
    cheapest = alive[cost[alive].argmin()]
    low, high = sorted([cheapest, partner[cheapest]])
    cost[low] = cost[cheapest]
    return np.array([low]), np.array([high])
