"""Silhouettes in linear memory, exact or from a sample, for any number of labelings in one pass."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gridrun.clustering.indices import indicators
from gridrun.core import arrays
from gridrun.core.arrays import NOISE, Floats, Labels, RowWeights, blocks, or_ones, taken
from gridrun.core.progress import Task
from gridrun.preprocessing.coding import Coding
from gridrun.preprocessing.gower import GowerLevels, GowerPairs, LevelDistances

TILE = 256
# A sample grows by so many rows, until its standard error is no larger than this.
BATCH, FEWEST_DRAWN, LARGEST_ERROR = 512, 2000, 0.002
_Tiles = Callable[[slice, slice], Floats]


def silhouettes(
    points: Floats,
    labelings: Sequence[Labels],
    precomputed: bool = False,
    threads: int = 1,
    weights: RowWeights = None,
) -> list[float]:
    """Return each labeling's mean silhouette, among points or from a square matrix of distances.

    Clusters are numbered from 0, and noise takes no part. No value depends on the other labelings.
    A weight of 3 is the row three times.
    """
    if precomputed:
        return [
            mean_silhouette(indicators(own, weights) @ points, own, weights) for own in labelings
        ]
    first, copy_of = arrays.distinct_rows(points)
    centred = points[first] - points.mean(axis=0)
    diameter = 2 * np.sqrt(arrays.squared_norms(centred).max())
    left, right = arrays.distance_factors(centred * (_steps(copy_of, weights) / (diameter or 1.0)))

    def distances(rows: slice, others: slice) -> Floats:
        tile: Floats = left[rows] @ right[others].T
        return np.sqrt(np.abs(tile, out=tile), out=tile)

    return _one_pass(distances, copy_of, labelings, threads, weights)


class GowerSilhouettes:
    """Silhouettes on the Gower distances of filled rows."""

    def __init__(
        self, columns: Sequence[Coding], codes: Floats, weights: RowWeights = None
    ) -> None:
        self._weights = weights
        self._columns = [replace(column, gap_level=column.fill is None) for column in columns]
        self._codes = codes
        levels = GowerLevels.of(self._columns, codes)
        self._indicators = levels.indicators(codes)
        self._transposed = self._indicators.T
        self._distances = LevelDistances(levels, levels)

    def __call__(self, labelings: Sequence[Labels], threads: int = 1) -> list[float]:
        if any(column.asymmetric for column in self._columns):
            return self._pair_by_pair(labelings, threads)
        return [mean_silhouette(self._sums(labels), labels, self._weights) for labels in labelings]

    def _sums(self, labels: Labels) -> Floats:
        counts = self._transposed @ indicators(labels, self._weights).T
        sums: Floats = self._indicators @ (self._distances @ counts)
        return sums.T

    def _pair_by_pair(self, labelings: Sequence[Labels], threads: int) -> list[float]:
        """With asymmetric columns each pair has a divisor of its own, so sums have no shortcut."""
        first, copy_of = arrays.distinct_rows(self._codes)
        pairs = GowerPairs(self._columns, self._codes[first], self._codes[first])
        steps, weights = _steps(copy_of, self._weights), self._weights
        return _one_pass(
            lambda *tile: pairs.between(*tile) * steps, copy_of, labelings, threads, weights
        )


def mean_silhouette(sums: Floats, labels: Labels, weights: RowWeights = None) -> float:
    """Return the mean silhouette, given each cluster's summed distances to every row."""
    rows = labels != NOISE
    sizes = np.bincount(labels[rows], taken(weights, rows))
    if len(sizes) < 2:
        return np.nan
    return float(np.average(_by_row(sums, labels, sizes, weights), weights=taken(weights, rows)))


def _by_row(sums: Floats, labels: Labels, sizes: Any, weights: RowWeights) -> Floats:
    """Return the silhouette of each row that is in a cluster."""
    rows = np.flatnonzero(labels != NOISE)
    own = labels[rows]
    # One copy of the row itself is left out, or all of it if it weighs less.
    others = sizes[own] - or_ones(taken(weights, rows), len(rows)).clip(max=1)
    has_others = others > 1e-9
    inside = sums[own, rows] / np.where(has_others, others, 1)
    means = sums / sizes[:, None]
    means[own, rows] = np.inf
    outside = means.min(axis=0)[rows]
    larger = np.maximum(inside, outside)
    # A row alone in its cluster scores 0, and so does one that is as good as 0 from both.
    scored = has_others & (larger > 1e-13 * larger.max(initial=0))
    return np.where(scored, (outside - inside) / np.where(scored, larger, 1), 0.0)


def _steps(copy_of: Labels, weights: RowWeights) -> float:
    """Return how many steps the largest distance may take, if a tile's sums are to be exact."""
    most_rows = int(np.bincount(copy_of // TILE, weights).max())
    return float(2 ** (52 - most_rows.bit_length()))


def _one_pass(
    distances: _Tiles,
    copy_of: Labels,
    labelings: Sequence[Labels],
    threads: int,
    weights: RowWeights,
) -> list[float]:
    """Sum the distances between distinct rows by cluster, visiting each pair once.

    Distances are rounded to whole steps. Their sums within a tile are then exact, so they are the
    same in whatever order a product of any width takes them. Fractional weights spoil that, so
    each labeling then has a product of its own.
    """
    count = int(copy_of.max()) + 1
    ends = np.cumsum([labels.max() + 1 for labels in labelings])
    members = np.vstack([_members(own, copy_of, count, weights) for own in labelings]).T.copy()
    is_exact = weights is None or not (weights % 1).any()
    parts = [members] if is_exact else [own.copy() for own in np.split(members, ends[:-1], axis=1)]

    def by_cluster(tile: Floats, rows: slice) -> Floats:
        return tile @ members[rows] if is_exact else np.hstack([tile @ own[rows] for own in parts])

    def strip(rows: slice) -> Floats:
        sums = np.zeros((count - rows.start, members.shape[1]))
        for others in blocks(count, TILE, start=rows.start):
            tile = distances(rows, others)
            np.rint(tile, out=tile)
            if others == rows:
                np.fill_diagonal(tile, 0.0)
            else:
                sums[:TILE] += by_cluster(tile, others)
            sums[others.start - rows.start : others.stop - rows.start] = by_cluster(tile.T, rows)
        return sums

    totals = np.zeros_like(members)
    task = Task("Exact silhouettes", count**2 / 2)
    for sums in arrays.in_threads(strip, blocks(count, TILE), threads):
        task.advance(TILE * len(sums))
        totals[count - len(sums) :] += sums
    by_labeling = zip(np.split(totals.T, ends[:-1]), labelings, strict=True)
    return [mean_silhouette(sums[:, copy_of], labels, weights) for sums, labels in by_labeling]


def _members(labels: Labels, copy_of: Labels, count: int, weights: RowWeights) -> Floats:
    """Count each cluster's copies of each distinct row."""
    cells = (labels * count + copy_of)[labels != NOISE]
    counts = np.bincount(cells, taken(weights, labels != NOISE), (labels.max() + 1) * count)
    return counts.reshape(-1, count).astype(float)


def sampled_silhouettes(
    points: Floats, labelings: Sequence[Labels], weights: RowWeights = None
) -> list[tuple[float, float]]:
    """Estimate each labeling's mean silhouette, and return it with its standard error.

    Rows are drawn until that is small enough. Each one's silhouette is exact, against all the rows,
    so the estimate has no bias. The rows drawn do not depend on the other labelings.
    """
    mean = points.mean(axis=0)
    right = np.empty((len(points), points.shape[1] + 2), dtype=np.float32)
    for part in blocks(len(points), 16 * TILE):
        right[part] = arrays.distance_factors(points[part] - mean)[1]
    rng, ends = np.random.default_rng(0), or_ones(weights, len(points)).cumsum()
    members = [indicators(own, weights).astype(np.float32) for own in labelings]
    scores = [np.empty(0) for _ in labelings]
    waiting = [at for at, own in enumerate(members) if len(own) > 1]
    while waiting:
        drawn = ends.searchsorted(rng.uniform(0, ends[-1], BATCH))
        sums = {at: np.zeros((len(members[at]), BATCH)) for at in waiting}
        chosen = arrays.distance_factors(points[drawn] - mean)[0].T.astype(np.float32, order="C")
        for part in blocks(len(points), TILE):
            tile = right[part] @ chosen
            np.sqrt(np.abs(tile, out=tile), out=tile)
            for at in waiting:
                sums[at] += members[at][:, part] @ tile
        for at in waiting:
            labels, sizes = labelings[at][drawn], members[at].sum(axis=1, dtype=np.float64)
            own = _by_row(sums[at], labels, sizes, taken(weights, drawn))
            scores[at] = np.append(scores[at], own)
        waiting = [at for at in waiting if not _standard_error(scores[at]) <= LARGEST_ERROR]
    return [(float(own.mean()) if len(own) else np.nan, _standard_error(own)) for own in scores]


def _standard_error(scores: Floats) -> float:
    return float(scores.std(ddof=1) / len(scores) ** 0.5) if len(scores) >= FEWEST_DRAWN else np.nan
