"""Ward's hierarchy, exact and in linear memory.

Two clusters that are each other's cheapest partner merge sooner or later whatever the others do,
so each round merges every such pair. A cluster goes by its first row, and equal costs go to the
pair with the lower rows.
"""

import numpy as np

from gridrun.clustering.hierarchy.merges import Merges, grow
from gridrun.clustering.hierarchy.nearest import NearestSearch
from gridrun.core.arrays import Flags, Floats, Labels, RowWeights

FEW = 500


def ward_linkage(points: Floats, threads: int = 1, weights: RowWeights = None) -> Floats:
    """Return SciPy's linkage matrix, whose heights are √(2 × the rise in the sum of squares)."""
    return grow(points, _merge, threads, weights)


def _merge(search: NearestSearch, sizes: Floats) -> Merges:
    centres, count = search.points, len(sizes)
    search.reciprocals = reciprocals = 1 / sizes
    search.changed(slice(None))
    # Once a cluster is absorbed, these say by which, and at what cost.
    partner, cost = np.zeros(count, dtype=np.intp), np.zeros(count)
    # A cluster is fresh while its partner is known to be its cheapest.
    alive, fresh = np.arange(count), np.zeros(count, dtype=bool)
    while len(alive) > 1:
        due = _due(alive[~fresh[alive]], cost)
        partner[due], cost[due] = search.nearest(due, alive)
        fresh[due] = True
        kept, absorbed = _pairs(alive, fresh, partner, cost)
        share = sizes[absorbed] / (sizes[kept] + sizes[absorbed])
        centres[kept] += (centres[absorbed] - centres[kept]) * share[:, None]
        sizes[kept] += sizes[absorbed]
        reciprocals[kept] = 1 / sizes[kept]
        search.changed(kept)
        partner[absorbed], cost[absorbed], sizes[absorbed] = kept, cost[kept], 0
        unchanged = np.ones(count, dtype=bool)
        unchanged[kept] = unchanged[absorbed] = False
        fresh &= unchanged & unchanged[partner]
        alive = alive[sizes[alive] > 0]
    return partner[1:], np.arange(1, count), 2 * cost[1:]


def _due(stale: Labels, cost: Floats) -> Labels:
    """Choose the clusters to find partners for. Costs only rise, so the dear ones can wait."""
    if len(stale) <= FEW:
        return stale
    return stale[cost[stale] <= np.quantile(cost[stale], 0.25)]


def _pairs(alive: Labels, fresh: Flags, partner: Labels, cost: Floats) -> tuple[Labels, Labels]:
    partners = partner[alive]
    mutual = (partner[partners] == alive) & (alive < partners) & fresh[alive] & fresh[partners]
    if mutual.any() or not fresh[alive].all():
        return alive[mutual], partners[mutual]
    # Costs within a hair of each other can send the choices round in a circle.
    cheapest = alive[cost[alive].argmin()]
    low, high = sorted([cheapest, partner[cheapest]])
    cost[low] = cost[cheapest]
    return np.array([low]), np.array([high])
