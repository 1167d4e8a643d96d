"""How much of a clustering survives other samples of its rows, and other orders of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from gridrun.clustering.compare import adjusted_rand
from gridrun.clustering.hierarchy import cut_tree, linkage_of
from gridrun.clustering.results import DISSOLVED, DOUBTFUL, STABLE, Bootstrap, RowOrder
from gridrun.clustering.solution import Space
from gridrun.core.arrays import Floats, Labels, RowWeights, taken
from gridrun.data.design import SampleDesign

# Clusters the listed rows afresh, in that order.
Refit = Callable[[Labels], Labels]

MOST_ROWS_SHUFFLED = 5000
MOST_ROWS_IN_MATRIX = 1500


def take_rows(space: Space, rows: Labels) -> Space:
    """Return the space of some of the rows, in the order listed."""
    square = space.form == "distances"
    points = space.points[np.ix_(rows, rows)] if square else space.points[rows]
    return replace(
        space, points=points, answers=space.answers.take(rows), weights=taken(space.weights, rows)
    )


class Trees:
    """The hierarchies of a space's samples and orders of rows. Each is grown once for every k."""

    def __init__(self, space: Space, method: str, threads: int = 1) -> None:
        self._points, self._square = space.points, space.form == "distances"
        self._method, self._threads, self._weights = method, threads, space.weights
        self._grown: dict[bytes, Floats] = {}

    def cut(self, k: int, rows: Labels) -> Labels:
        key = rows.tobytes()
        if key not in self._grown:
            self._grown[key] = self._grow(rows)
        return cut_tree(self._grown[key], k)

    def _grow(self, rows: Labels) -> Floats:
        # Small samples are quicker from shared distances. A shuffle of all the rows is there to
        # test how the cell's own method breaks ties, so it takes no shortcut.
        is_small = len(rows) < len(self._points) <= MOST_ROWS_IN_MATRIX and self._weights is None
        if self._square or is_small:
            return linkage_of(self._distances[np.ix_(rows, rows)], self._method, precomputed=True)
        return linkage_of(
            self._points[rows], self._method, False, self._threads, taken(self._weights, rows)
        )

    @cached_property
    def _distances(self) -> Floats:
        if self._square:
            return self._points
        distances = cdist(self._points, self._points)
        # Rounded, equal distances are equal on every machine.
        rounded: Floats = (distances / (distances.max() or 1.0)).round(9)
        return rounded


def resampled_rows(
    count: int, resamples: int, seed: int, units: Labels | None = None
) -> Iterator[Labels]:
    """Yield bootstrap samples of rows, or of whole sampling units.

    What is drawn twice is taken once, as in `fpc::clusterboot`.
    """
    rng = np.random.default_rng(seed)
    unit = np.arange(count) if units is None else np.unique(units, return_inverse=True)[1]
    for _ in range(resamples):
        drawn = rng.integers(unit.max() + 1, size=unit.max() + 1)
        yield np.flatnonzero(np.bincount(drawn, minlength=len(drawn))[unit])


def best_jaccards(
    labels: Labels, found: Labels, clusters: int, weights: RowWeights = None
) -> Floats:
    """Return each cluster's Jaccard with the most similar one found; NaN if it has no row."""
    # The first line and column are noise, which matches nothing.
    width = max(int(found.max()), 0) + 2
    table = np.bincount((labels + 1) * width + found + 1, weights, (clusters + 1) * width)
    table = table.reshape(-1, width)
    sizes = table.sum(axis=1, keepdims=True)
    jaccards = table / np.maximum(sizes + table.sum(axis=0) - table, 1e-300)
    return np.where(sizes[1:, 0] > 0, jaccards[1:, 1:].max(axis=1), np.nan)


def bootstrap_jaccard(
    labels: Labels, refit: Refit, resamples: int, seed: int = 0, design: SampleDesign | None = None
) -> Bootstrap:
    """Return each cluster's mean Jaccard over the resamples that drew it (Hennig's method)."""
    clusters = int(labels.max()) + 1
    design = design or SampleDesign()
    jaccards = np.array(
        [
            best_jaccards(labels[rows], refit(rows), clusters, taken(design.weights, rows))
            for rows in resampled_rows(len(labels), resamples, seed, design.units)
        ]
    )
    drawn = np.maximum(np.isfinite(jaccards).sum(axis=0), 1)
    means = np.nansum(jaccards, axis=0) / drawn
    dissolved = (jaccards <= DISSOLVED).sum(axis=0) / drawn
    readings = np.searchsorted([DOUBTFUL, STABLE], means.round(9), side="right")
    verdicts = np.take(["unstable", "doubtful", "stable"], readings)
    return Bootstrap(resamples, means.tolist(), dissolved.tolist(), verdicts.tolist())


def order_agreement(labels: Labels, refit: Refit, shuffles: int, seed: int = 0) -> RowOrder:
    """Return the adjusted Rand index between the clusters and those of the rows shuffled."""
    rng, count = np.random.default_rng(seed), len(labels)
    rows = np.arange(count)
    if count > MOST_ROWS_SHUFFLED:
        rows = np.sort(rng.choice(count, MOST_ROWS_SHUFFLED, replace=False))
        labels = refit(rows)
    orders = (rng.permutation(len(rows)) for _ in range(shuffles))
    indices = [adjusted_rand(labels[order], refit(rows[order])) for order in orders]
    return RowOrder(shuffles, len(rows), len(rows) < count, float(np.median(indices)), min(indices))
