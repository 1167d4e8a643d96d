"""Ward's hierarchy, exact and in linear memory.

Two clusters that are each other's cheapest partner merge sooner or later whatever the others do,
so each round merges every such pair. A cluster goes by its first row, and equal costs go to the
pair with the lower rows.
"""

import numpy as np

from gridrun.clustering.fitted import Floats, Labels
from gridrun.clustering.merges import Merges, grow
from gridrun.clustering.nearest import Search


def ward_linkage(points: Floats, threads: int = 1) -> Floats:
    """Return SciPy's linkage matrix, whose heights are √(2 × the rise in the sum of squares)."""
    return grow(points, _merge, threads)


def _merge(search: Search, sizes: Floats) -> Merges:
    centres, count = search.points, len(sizes)
    search.reciprocals = reciprocals = 1 / sizes
    # Once a cluster is absorbed, these say by which, and at what cost.
    partner, cost = np.zeros(count, dtype=np.intp), np.zeros(count)
    alive = stale = np.arange(count)
    while len(alive) > 1:
        partner[stale], cost[stale] = search.nearest(stale, alive)
        kept, absorbed = _mutual_pairs(alive, partner, cost)
        share = sizes[absorbed] / (sizes[kept] + sizes[absorbed])
        centres[kept] += (centres[absorbed] - centres[kept]) * share[:, None]
        sizes[kept] += sizes[absorbed]
        reciprocals[kept] = 1 / sizes[kept]
        search.moved(kept)
        partner[absorbed], cost[absorbed], sizes[absorbed] = kept, cost[kept], 0
        changed = np.zeros(count, dtype=bool)
        changed[kept] = changed[absorbed] = True
        alive = alive[sizes[alive] > 0]
        stale = alive[changed[alive] | changed[partner[alive]]]
    return partner[1:], np.arange(1, count), 2 * cost[1:]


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
