"""Exact nearest neighbours in linear memory.

Rows are sorted along their main axis, so that a search can stop where the gap along it is already
too wide. Within that reach, single-precision products bound every cost from below, tile by tile.
The few pairs that could still be the cheapest are then measured in double precision.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from gridrun.core.arrays import TIE, Flags, Floats, Labels, blocks, in_threads, squared_norms
from gridrun.core.progress import Task

Singles = NDArray[np.float32]

# Queries a block; its square is the pairs a tile.
SIDE = 512
HUGE = np.finfo(np.float32).max
# A search with fewer coordinates than this to compare is quicker without bounds.
SMALL = 400_000
# A tree searches about so many times as many pairs as its rows make.
PAIRS_A_TREE = 2.0
# Squared distances under this, among points scaled into the unit cube, are rounding.
NEGLIGIBLE = 1e-26


def into_unit_cube(points: Floats) -> float:
    """Centre and scale points in place, to suit single precision. Return the divisor."""
    points -= points.mean(axis=0)
    scale = float(np.ldexp(1.0, np.frexp(max(points.max(), -points.min()))[1]))
    points /= scale
    return scale


class NearestSearch:
    """Finds, for rows of `points`, the cheapest rows of other `groups`. Ties go to the lowest row.

    A pair costs its squared distance over the sum of its `reciprocals`, which start at a half. The
    points must be in the unit cube. Until `groups` is set, each row is a group of its own.
    """

    def __init__(self, points: Floats, threads: int = 1) -> None:
        self.points, self.threads = points, threads
        self.reciprocals = np.full(len(points), 0.5)
        self.groups: Labels | None = None
        # With few columns most targets are out of reach, and small tiles skip more of them.
        self.side = SIDE if points.shape[1] > 12 else SIDE // 2
        # The most that a single-precision product is off, as a share of the size of its terms.
        self.slack = 2 * (points.shape[1] + 10) * 2.0**-24
        # A line a point: its coordinates, its reciprocal, 1, and a little under its squared norm.
        self.screen = np.ones((len(points), points.shape[1] + 3), dtype=np.float32)
        self.along, self._axis = np.empty(len(points)), _main_axis(points)
        self.changed(slice(None))
        self._task = Task("Growing the tree", PAIRS_A_TREE * len(points) ** 2)

    def changed(self, rows: Labels | slice) -> None:
        """Take note of new points or reciprocals."""
        points = self.points[rows]
        self.along[rows] = points @ self._axis
        self.screen[rows, :-3] = points
        self.screen[rows, -3] = self.reciprocals[rows]
        self.screen[rows, -1] = squared_norms(points) * (1 - self.slack)

    def nearest(self, queries: Labels, targets: Labels) -> tuple[Labels, Floats]:
        """Return each query's cheapest target, and its cost. Targets must ascend."""
        if len(queries) * len(targets) * (self.points.shape[1] + 12) < SMALL:
            return self._directly(queries, targets)
        targets = targets[self.along[targets].argsort()]
        along, screen = self.along[targets], self.screen[targets]

        def search(part: Labels) -> tuple[Labels, Floats]:
            sieve = _Sieve(self, queries[part], targets, screen)
            return self._confirm(queries[part], *sieve.sweep(along))

        order = self.along[queries].argsort()
        parts = np.array_split(order, -(-len(order) // self.side))
        neighbours, costs = np.empty_like(queries), np.empty(len(queries))
        for part, found in zip(parts, in_threads(search, parts, self.threads), strict=True):
            neighbours[part], costs[part] = found
            self._task.advance(len(part) * len(targets))
        return neighbours, costs

    def together(self, queries: Labels, targets: Labels) -> Flags:
        if self.groups is not None:
            queries, targets = self.groups[queries], self.groups[targets]
        return np.asarray(queries[:, None] == targets)

    def _directly(self, queries: Labels, targets: Labels) -> tuple[Labels, Floats]:
        costs = cdist(self.points[queries], self.points[targets], "sqeuclidean")
        costs /= self.reciprocals[queries][:, None] + self.reciprocals[targets]
        costs[self.together(queries, targets)] = np.inf
        best = (costs <= as_good_as(costs.min(axis=1, keepdims=True))).argmax(axis=1)
        return targets[best], costs[np.arange(len(queries)), best]

    def _confirm(self, queries: Labels, rows: Labels, targets: Labels) -> tuple[Labels, Floats]:
        """Measure the pairs of a position among the queries and a target, and choose among them."""
        order = (rows * len(self.points) + targets).argsort()
        rows, targets = rows[order], targets[order]
        first, costs = queries[rows], np.empty(len(rows))
        for part in blocks(len(rows), 1 + 2**15 // self.points.shape[1]):
            costs[part] = squared_norms(self.points[first[part]] - self.points[targets[part]])
        costs /= self.reciprocals[first] + self.reciprocals[targets]
        if len(rows) == len(queries):
            return targets, costs
        costs[first == targets] = np.inf
        every = np.arange(len(queries))
        least = np.minimum.reduceat(costs, rows.searchsorted(every))
        tied = np.flatnonzero(costs <= as_good_as(least)[rows])
        chosen = tied[rows[tied].searchsorted(every)]
        return targets[chosen], costs[chosen]


class _Sieve:
    """One block of queries: a ceiling on each one's least cost, and the pairs not ruled out."""

    def __init__(
        self, search: NearestSearch, queries: Labels, targets: Labels, screen: Singles
    ) -> None:
        self.search, self.queries, self.targets, self.screen = search, queries, targets, screen
        own = search.screen[queries]
        self.reciprocals, self.norms = own[:, -3], own[:, -1]
        # A product with the screen is the squared distance, less what a cost of `bar` would allow.
        self.left = -2 * own
        self.left[:, -3], self.left[:, -2], self.left[:, -1] = 0, self.norms, 1
        self.bar = np.zeros(len(queries), dtype=np.float32)
        self.ceiling = np.full(len(queries), np.inf, dtype=np.float32)
        self.found: list[tuple[Labels, Labels, Singles]] = []

    def sweep(self, along: Floats) -> tuple[Labels, Labels]:
        """Go outwards from the queries' place among the sorted targets, while any could gain."""
        places, count, tile = self.search.along[self.queries], len(along), self.search.side**2
        widest = self.reciprocals + self.screen[:, -3].max()

        def within(gaps: Floats) -> Labels:
            return np.flatnonzero(gaps <= np.sqrt(self.ceiling * widest) + 1e-12)

        width = tile // 2 // len(places)
        middle = int(along.searchsorted(places[len(places) // 2]))
        low = max(min(middle - width // 2, count - width), 0)
        high = low + width
        self._sift(np.arange(len(places)), slice(low, high))
        while low > 0 or high < count:
            if high < count and len(rows := within(along[high] - places)):
                self._sift(rows, slice(high, high := high + tile // len(rows)))
            else:
                high = count
            if low > 0 and len(rows := within(places - along[low - 1])):
                stop, low = low, max(low - tile // len(rows), 0)
                self._sift(rows, slice(low, stop))
            else:
                low = 0
        rows, candidates, floors = map(np.concatenate, zip(*self.found, strict=True))
        still = floors <= self.ceiling[rows]
        return rows[still], candidates[still]

    def _sift(self, rows: Labels, part: slice) -> None:
        """Try some of the queries against a tile of targets."""
        screen, targets = self.screen[part], self.targets[part]
        excess = self.left[rows] @ screen.T
        hopeful = (_least(excess)[1] <= 0) | (self.ceiling[rows] == np.inf)
        if not hopeful.any():
            return
        if not hopeful.all():
            rows, excess = rows[hopeful], excess[hopeful]
        queries, reciprocals, bar = self.queries[rows], self.reciprocals[rows], self.bar[rows]
        if self.search.groups is not None:
            np.putmask(excess, self.search.together(queries, targets), np.inf)
        excess /= reciprocals[:, None] + screen[:, -3].copy()
        best, least = _least(excess)
        # A row's floor with itself is nearly always its least; `_confirm` drops any that is not.
        if len(itself := (targets[best] == queries).nonzero()[0]):
            excess[itself, best[itself]] = np.inf
            best, least = _least(excess)
        terms = (self.norms[rows] + screen[best, -1]) / (reciprocals + screen[best, -3]) + 2 * bar
        at_most = least + bar + 3 * self.search.slack * terms + 1e-24
        ceiling = np.minimum(self.ceiling[rows], at_most)
        hits = (excess <= np.minimum(ceiling - bar, HUGE)[:, None]).ravel().nonzero()[0]
        down, across = np.divmod(hits, len(targets))
        self.found.append((rows[down], targets[across], excess.ravel()[hits] + bar[down]))
        self._lower(rows, ceiling)

    def _lower(self, rows: Labels, ceiling: Singles) -> None:
        self.ceiling[rows] = ceiling
        self.bar[rows] = bar = np.where(ceiling < np.inf, ceiling, 0)
        # Raised by more than the product's error, so that what is left is still a floor.
        self.left[rows, -3] = allowed = -bar * (1 + 2 * self.search.slack)
        self.left[rows, -2] = self.norms[rows] + allowed * self.reciprocals[rows]


def _least(tile: Singles) -> tuple[Labels, Singles]:
    best = tile.argmin(axis=1)
    return best, tile[np.arange(len(tile)), best]


def nearest_rows(points: Floats, targets: Floats, threads: int = 1) -> Labels:
    """Return the position of each point's nearest target. Ties go to the first."""
    both = np.vstack([targets, points])
    into_unit_cube(both)
    rows = np.arange(len(both))
    return NearestSearch(both, threads).nearest(rows[len(targets) :], rows[: len(targets)])[0]


def as_good_as(costs: Floats) -> Floats:
    return costs * (1 + TIE) + NEGLIGIBLE


def _main_axis(points: Floats) -> Floats:
    """Return a unit vector along which the points spread widely. No result depends on which."""
    sample = points[:: 1 + len(points) // 500]
    axis: Floats = sample[squared_norms(sample).argmax()]
    for _ in range(6):
        axis = sample @ axis @ sample
        axis /= max(float(np.linalg.norm(axis)), 1e-100)
    return axis
