"""Exact nearest neighbours in linear memory.

Rows are sorted along their main axis, so that a search can stop where the gap along it is already
too wide. Within that reach, single-precision products bound every cost from below, tile by tile.
The few pairs that could still be the cheapest are then measured in double precision.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from gridrun.clustering.fitted import Floats, Labels
from gridrun.clustering.numerics import TIE, blocks, in_threads, squared_norms

Singles = NDArray[np.float32]

QUERIES = 256
TILE = 256 * 512
# A search with fewer coordinates than this to compare is quicker without bounds.
SMALL = 400_000
# Squared distances under this, among points scaled into the unit cube, are rounding.
NEGLIGIBLE = 1e-26


def into_unit_cube(points: Floats) -> float:
    """Centre and scale points in place, to suit single precision. Return the divisor."""
    points -= points.mean(axis=0)
    scale = float(np.ldexp(1.0, np.frexp(max(points.max(), -points.min()))[1]))
    points /= scale
    return scale


class Search:
    """Finds, for rows of `points`, the cheapest rows of other `groups`. Ties go to the lowest row.

    The cost is the squared distance, over the sum of the two `reciprocals` if they are set. The
    points must be in the unit cube. Until `groups` is set, each row is a group of its own.
    """

    def __init__(self, points: Floats, threads: int = 1) -> None:
        self.points, self.threads = points, threads
        self.reciprocals: Floats | None = None
        self.groups: Labels | None = None
        # The most that a screened distance is off, as a share of the two squared norms.
        self._slack = 2 * (points.shape[1] + 8) * 2.0**-24
        self._axis = _main_axis(points)
        self._along = np.empty(len(points))
        self._screen = np.ones((len(points), points.shape[1] + 2), dtype=np.float32)
        self.moved(slice(None))

    def moved(self, rows: Labels | slice) -> None:
        """Take note that some of the points have changed."""
        points = self.points[rows]
        self._along[rows] = points @ self._axis
        self._screen[rows, :-2] = points
        self._screen[rows, -1] = squared_norms(points) * (1 - self._slack)

    def nearest(self, queries: Labels, targets: Labels) -> tuple[Labels, Floats]:
        """Return each query's cheapest target, and its cost. Targets must ascend."""
        if len(queries) * len(targets) * (self.points.shape[1] + 12) < SMALL:
            return self._directly(queries, targets)
        order = self._along[queries].argsort()
        targets = targets[self._along[targets].argsort()]
        search = partial(self._search, targets, self._along[targets], self._screen[targets])
        parts = [order[part] for part in blocks(len(order), QUERIES)]
        found = in_threads(search, (queries[part] for part in parts), self.threads)
        neighbours, costs = np.empty_like(queries), np.empty(len(queries))
        for part, outcome in zip(parts, found, strict=True):
            neighbours[part], costs[part] = outcome
        return neighbours, costs

    def _directly(self, queries: Labels, targets: Labels) -> tuple[Labels, Floats]:
        costs = cdist(self.points[queries], self.points[targets], "sqeuclidean")
        if self.reciprocals is not None:
            costs /= self.reciprocals[queries][:, None] + self.reciprocals[targets]
        costs[self._together(queries, targets)] = np.inf
        best = (costs <= as_good_as(costs.min(axis=1, keepdims=True))).argmax(axis=1)
        return targets[best], costs[np.arange(len(queries)), best]

    def _together(self, queries: Labels, targets: Labels) -> NDArray[np.bool_]:
        if self.groups is not None:
            queries, targets = self.groups[queries], self.groups[targets]
        return np.equal.outer(queries, targets)

    def _search(
        self, targets: Labels, along: Floats, screen: Singles, queries: Labels
    ) -> tuple[Labels, Floats]:
        """Go outwards from the queries' place among the sorted targets, while any could gain."""
        own, places = self._screen[queries], self._along[queries]
        left = np.column_stack([-2 * own[:, :-2], own[:, -1], own[:, -2]])
        widest = 1.0
        if self.reciprocals is not None:
            widest = self.reciprocals[queries] + self.reciprocals[targets].max()
        ceiling, found = np.full(len(queries), np.inf, dtype=np.float32), []

        def sift(rows: Labels, start: int, stop: int) -> None:
            part = slice(max(start, 0), stop)
            floors = left[rows] @ screen[part].T
            found.append(self._sift(floors, queries, rows, targets[part], ceiling))

        def within(gaps: Floats) -> Labels:
            return np.flatnonzero(gaps <= np.sqrt(ceiling * widest) + 1e-12)

        width = TILE // len(queries)
        low = max(
            min(along.searchsorted(places[len(own) // 2]) - width // 2, len(along) - width), 0
        )
        high = low + width
        sift(np.arange(len(queries)), low, high)
        while low > 0 or high < len(along):
            if high < len(along):
                rows = within(along[high] - places)
                start, high = high, high + TILE // len(rows) if len(rows) else len(along)
                if len(rows):
                    sift(rows, start, high)
            if low > 0:
                rows = within(places - along[low - 1])
                low, stop = low - TILE // len(rows) if len(rows) else 0, low
                if len(rows):
                    sift(rows, low, stop)
        rows, candidates, floors = map(np.concatenate, zip(*found, strict=True))
        still = floors <= ceiling[rows]
        return self._confirm(queries, rows[still], candidates[still])

    def _sift(
        self, floors: Singles, queries: Labels, rows: Labels, targets: Labels, ceiling: Singles
    ) -> tuple[Labels, Labels, Singles]:
        """Lower the rows' ceilings by a tile of floors, and return the pairs under them."""
        queries, every = queries[rows], np.arange(len(rows))
        if self.groups is not None:
            np.putmask(floors, self._together(queries, targets), np.inf)
        if self.reciprocals is not None:
            own, other = (self.reciprocals[side].astype(np.float32) for side in (queries, targets))
            floors /= own[:, None] + other
        best = floors.argmin(axis=1)
        # A row's floor with itself is nearly always its least; `_confirm` drops any that is not.
        itself = np.flatnonzero(targets[best] == queries)
        if len(itself):
            floors[itself, best[itself]] = np.inf
            best = floors.argmin(axis=1)
        least, nearest = floors[every, best], targets[best]
        error = 3 * self._slack * (self._screen[queries, -1] + self._screen[nearest, -1]) + 1e-24
        if self.reciprocals is not None:
            error /= own + other[best]
        limit = ceiling[rows] = np.minimum(ceiling[rows], least + error)
        hopeful = np.flatnonzero((least <= limit) & (least < np.inf))
        floors = floors if len(hopeful) == len(rows) else floors[hopeful]
        hits = np.flatnonzero(floors <= limit[hopeful, None])
        down, across = np.divmod(hits, len(targets))
        return rows[hopeful[down]], targets[across], floors.ravel()[hits]

    def _confirm(self, queries: Labels, rows: Labels, targets: Labels) -> tuple[Labels, Floats]:
        """Measure the pairs of a position among the queries and a target, and choose among them."""
        order = (rows * len(self.points) + targets).argsort()
        rows, targets = rows[order], targets[order]
        first, costs = queries[rows], np.empty(len(rows))
        for part in blocks(len(rows), 1 + 2**15 // self.points.shape[1]):
            costs[part] = squared_norms(self.points[first[part]] - self.points[targets[part]])
        if self.reciprocals is not None:
            costs /= self.reciprocals[first] + self.reciprocals[targets]
        if len(rows) == len(queries):
            return targets, costs
        costs[first == targets] = np.inf
        every = np.arange(len(queries))
        least = np.minimum.reduceat(costs, rows.searchsorted(every))
        tied = np.flatnonzero(costs <= as_good_as(least)[rows])
        chosen = tied[rows[tied].searchsorted(every)]
        return targets[chosen], costs[chosen]


def nearest_rows(points: Floats, targets: Floats, threads: int = 1) -> Labels:
    """Return the position of each point's nearest target. Ties go to the first."""
    both = np.vstack([targets, points])
    into_unit_cube(both)
    rows = np.arange(len(both))
    return Search(both, threads).nearest(rows[len(targets) :], rows[: len(targets)])[0]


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
