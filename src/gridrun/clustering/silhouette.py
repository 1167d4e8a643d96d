"""Exact silhouettes in linear memory, for any number of labelings in one pass."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gridrun.clustering.indices import indicators
from gridrun.core import arrays
from gridrun.core.arrays import NOISE, Floats, Labels, blocks
from gridrun.preprocessing.coding import Coding
from gridrun.preprocessing.gower import GowerLevels, GowerPairs, LevelDistances

TILE = 256
_Tiles = Callable[[slice, slice], Floats]


def silhouettes(
    points: Floats, labelings: Sequence[Labels], precomputed: bool = False, threads: int = 1
) -> list[float]:
    """Return each labeling's mean silhouette, among points or from a square matrix of distances.

    Clusters are numbered from 0, and noise takes no part. No value depends on the other labelings.
    """
    if precomputed:
        return [mean_silhouette(indicators(labels) @ points, labels) for labels in labelings]
    first, copy_of = arrays.distinct_rows(points)
    centred = points[first] - points.mean(axis=0)
    diameter = 2 * np.sqrt(arrays.squared_norms(centred).max())
    left, right = arrays.distance_factors(centred * (_steps(copy_of) / (diameter or 1.0)))

    def distances(rows: slice, others: slice) -> Floats:
        tile: Floats = left[rows] @ right[others].T
        return np.sqrt(np.abs(tile, out=tile), out=tile)

    return _one_pass(distances, copy_of, labelings, threads)


class GowerSilhouettes:
    """Silhouettes on the Gower distances of filled rows."""

    def __init__(self, columns: Sequence[Coding], codes: Floats) -> None:
        self._columns = [replace(column, gap_level=column.fill is None) for column in columns]
        self._codes = codes
        levels = GowerLevels.of(self._columns, codes)
        self._indicators = levels.indicators(codes)
        self._transposed = self._indicators.T
        self._distances = LevelDistances(levels, levels)

    def __call__(self, labelings: Sequence[Labels], threads: int = 1) -> list[float]:
        if any(column.asymmetric for column in self._columns):
            return self._pair_by_pair(labelings, threads)
        return [mean_silhouette(self._sums(labels), labels) for labels in labelings]

    def _sums(self, labels: Labels) -> Floats:
        counts = self._transposed @ indicators(labels).T
        sums: Floats = self._indicators @ (self._distances @ counts)
        return sums.T

    def _pair_by_pair(self, labelings: Sequence[Labels], threads: int) -> list[float]:
        """With asymmetric columns each pair has a divisor of its own, so sums have no shortcut."""
        first, copy_of = arrays.distinct_rows(self._codes)
        pairs = GowerPairs(self._columns, self._codes[first], self._codes[first])
        steps = _steps(copy_of)
        return _one_pass(lambda *tile: pairs.between(*tile) * steps, copy_of, labelings, threads)


def mean_silhouette(sums: Floats, labels: Labels) -> float:
    """Return the mean silhouette, given each cluster's summed distances to every row."""
    rows = np.flatnonzero(labels != NOISE)
    own = labels[rows]
    sizes = np.bincount(own)
    if len(sizes) < 2:
        return np.nan
    inside = sums[own, rows] / np.maximum(sizes[own] - 1, 1)
    means = sums / sizes[:, None]
    means[own, rows] = np.inf
    outside = means.min(axis=0)[rows]
    larger = np.maximum(inside, outside)
    # A row alone in its cluster scores 0, and so does one that is as good as 0 from both.
    scored = (sizes[own] > 1) & (larger > 1e-13 * larger.max())
    return float(((outside - inside)[scored] / larger[scored]).sum() / len(rows))


def _steps(copy_of: Labels) -> float:
    """Return how many steps the largest distance may take, if a tile's sums are to be exact."""
    most_rows = int(np.bincount(copy_of // TILE).max())
    return float(2 ** (52 - most_rows.bit_length()))


def _one_pass(
    distances: _Tiles, copy_of: Labels, labelings: Sequence[Labels], threads: int
) -> list[float]:
    """Sum the distances between distinct rows by cluster, visiting each pair once.

    Distances are rounded to whole steps. Their sums within a tile are then exact, so they are the
    same in whatever order a product of any width takes them.
    """
    count = int(copy_of.max()) + 1
    ends = np.cumsum([labels.max() + 1 for labels in labelings])
    members = np.vstack([_members(labels, copy_of, count) for labels in labelings]).T.copy()

    def strip(rows: slice) -> Floats:
        sums = np.zeros((count - rows.start, members.shape[1]))
        for others in blocks(count, TILE, start=rows.start):
            tile = distances(rows, others)
            np.rint(tile, out=tile)
            if others == rows:
                np.fill_diagonal(tile, 0.0)
            else:
                sums[:TILE] += tile @ members[others]
            sums[others.start - rows.start : others.stop - rows.start] = tile.T @ members[rows]
        return sums

    totals = np.zeros_like(members)
    for sums in arrays.in_threads(strip, blocks(count, TILE), threads):
        totals[count - len(sums) :] += sums
    by_labeling = zip(np.split(totals.T, ends[:-1]), labelings, strict=True)
    return [mean_silhouette(sums[:, copy_of], labels) for sums, labels in by_labeling]


def _members(labels: Labels, copy_of: Labels, count: int) -> Floats:
    """Count each cluster's copies of each distinct row."""
    cells = (labels * count + copy_of)[labels != NOISE]
    return np.bincount(cells, minlength=(labels.max() + 1) * count).reshape(-1, count).astype(float)
