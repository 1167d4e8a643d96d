"""Exact nearest neighbours in linear memory.

Single-precision products bound every cost from below, tile by tile. The few pairs that could
still be the cheapest are then measured from their coordinates, in double precision.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridrun.clustering.fitted import Floats, Labels
from gridrun.clustering.numerics import TIE, blocks, in_threads, squared_norms

QUERIES = 256
TARGETS = 1024
# Squared distances under this, among points scaled into the unit cube, are rounding.
NEGLIGIBLE = 1e-26


def unit_scale(points: Floats) -> tuple[Floats, float]:
    """Return the centre and the power of two that bring points safely into single precision."""
    centre = points.mean(axis=0)
    reach = max((points.max(axis=0) - centre).max(), (centre - points.min(axis=0)).max())
    return centre, float(np.ldexp(1.0, np.frexp(reach)[1]))


def slack(dimensions: int) -> float:
    """Return the most that a screened distance is off, as a share of the two squared norms."""
    return 2 * (dimensions + 8) * 2.0**-24


def screened(points: Floats) -> NDArray[np.float32]:
    """Return the single-precision rows whose products bound squared distances from below."""
    rows = np.ones((len(points), points.shape[1] + 2), dtype=np.float32)
    rows[:, :-2] = points
    rows[:, -1] = squared_norms(points) * (1 - slack(points.shape[1]))
    return rows


@dataclass(frozen=True)
class Search:
    """Finds, for rows of `points`, the cheapest among other rows. Ties go to the lowest row.

    The cost is the squared distance, over the sum of the two `reciprocals` if they are given.
    """

    points: Floats
    screen: NDArray[np.float32]
    reciprocals: Floats | None = None
    threads: int = 1

    def nearest(self, queries: Labels, targets: Labels) -> tuple[Labels, Floats]:
        """Return each query's cheapest target other than itself, and its cost. Targets ascend."""
        screen = self.screen[targets]
        found = in_threads(
            lambda part: self._confirm(queries[part], *self._sift(queries[part], targets, screen)),
            blocks(len(queries), QUERIES),
            self.threads,
        )
        neighbours, costs = zip(*found, strict=True)
        return np.concatenate(neighbours), np.concatenate(costs)

    def costs(self, first: Labels, second: Labels) -> Floats:
        """Measure the listed pairs."""
        costs = np.empty(len(first))
        for part in blocks(len(first), 1 + 2**16 // self.points.shape[1]):
            costs[part] = squared_norms(self.points[first[part]] - self.points[second[part]])
        if self.reciprocals is not None:
            costs /= self.reciprocals[first] + self.reciprocals[second]
        return costs

    def _sift(
        self, queries: Labels, targets: Labels, screen: NDArray[np.float32]
    ) -> tuple[Labels, Labels]:
        """Return the pairs (position among the queries, target) that the bounds leave open."""
        own = self.screen[queries]
        left = np.column_stack([-2 * own[:, :-2], own[:, -1], own[:, -2]])
        margin = np.float32(3 * slack(self.points.shape[1]))
        itself = targets.searchsorted(queries)
        itself[targets.take(itself, mode="clip") != queries] = -1
        ceiling, every = np.full(len(queries), np.inf, dtype=np.float32), np.arange(len(queries))
        open_pairs = []
        for part in blocks(len(targets), TARGETS * (QUERIES // len(queries))):
            floors = left @ screen[part].T
            divisors = self._divisors(queries, targets[part])
            if divisors is not None:
                floors /= divisors
            inside = np.flatnonzero((itself >= part.start) & (itself < part.stop))
            floors[inside, itself[inside] - part.start] = np.inf
            best = floors.argmin(axis=1)
            least = floors[every, best]
            error = margin * (own[:, -1] + screen[part][best, -1]) + np.float32(1e-24)
            if divisors is not None:
                error /= divisors[every, best]
            np.minimum(ceiling, least + error, out=ceiling)
            hopeful = np.flatnonzero((least <= ceiling) & (least < np.inf))
            hits = np.flatnonzero(floors[hopeful] <= ceiling[hopeful, None])
            rows, across = np.divmod(hits, floors.shape[1])
            open_pairs.append((hopeful[rows], across + part.start, floors[hopeful[rows], across]))
        rows, across, floors = map(np.concatenate, zip(*open_pairs, strict=True))
        still = np.flatnonzero(floors <= ceiling[rows])
        still = still[rows[still].argsort(kind="stable")]
        return rows[still], targets[across[still]]

    def _divisors(self, queries: Labels, targets: Labels) -> Any:
        if self.reciprocals is None:
            return None
        own, other = (self.reciprocals[rows].astype(np.float32) for rows in (queries, targets))
        return own[:, None] + other

    def _confirm(self, queries: Labels, rows: Labels, targets: Labels) -> tuple[Labels, Floats]:
        costs = self.costs(queries[rows], targets)
        if len(rows) == len(queries):
            return targets, costs
        every = np.arange(len(queries))
        least = np.minimum.reduceat(costs, rows.searchsorted(every))
        tied = np.flatnonzero(costs <= least[rows] * (1 + TIE) + NEGLIGIBLE)
        chosen = tied[rows[tied].searchsorted(every)]
        return targets[chosen], costs[chosen]


def nearest_rows(points: Floats, targets: Floats, threads: int = 1) -> Labels:
    """Return the position of each point's nearest target. Ties go to the first."""
    both = np.vstack([targets, points])
    centre, scale = unit_scale(both)
    both -= centre
    both /= scale
    rows = np.arange(len(both))
    search = Search(both, screened(both), threads=threads)
    return search.nearest(rows[len(targets) :], rows[: len(targets)])[0]
