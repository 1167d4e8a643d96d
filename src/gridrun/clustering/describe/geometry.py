"""Where the clusters lie, in counts that show no single row."""

from typing import Literal

import numpy as np

from gridrun.clustering.indices import Scatter
from gridrun.clustering.results import Centres, Histogram, Plane
from gridrun.clustering.solution import Space
from gridrun.core.arrays import Floats, Labels, first_least
from gridrun.core.privacy import masked
from gridrun.preprocessing.group_counts import ratio

HISTOGRAM_BINS = 15
# The map's axes are learnt from at most so many rows, evenly spread over the table.
AXIS_ROWS, LANDMARKS = 2000, 300
# In standard deviations. Rows beyond it count in the outermost bins.
MAP_REACH = 2.5


def binned_counts(bins: Labels, labels: Labels, width: int) -> Labels:
    """Count each cluster's rows by bin, with 0 for a count too small to show."""
    size = (int(labels.max()) + 2) * width
    counts = np.bincount((labels + 1) * width + bins, minlength=size).reshape(-1, width)[1:]
    return np.asarray(masked(counts, counts, 0))


def centres_of(spread: Scatter) -> Centres:
    """Return the distances between the clusters' centres, and within each cluster."""
    between = masked(spread.between_centres, np.minimum.outer(spread.sizes, spread.sizes))
    within = masked(spread.mean_distances, spread.sizes)
    kind: Literal["means", "medoids"] = "means" if spread.medoids is None else "medoids"
    return Centres(kind, between.tolist(), within.tolist())


def distance_histogram(distances: Floats, labels: Labels) -> Histogram:
    """Bin the rows' distances to their centres. The outer bins take in all beyond them."""
    clustered = labels >= 0
    distances, labels = distances[clustered], labels[clustered]
    mean, reach = distances.mean(), 3 * distances.std() or 1.0
    count = int(np.clip(len(labels) // 25, 4, HISTOGRAM_BINS))
    edges = np.linspace(max(mean - reach, 0), mean + reach, count + 1)
    counts = binned_counts(edges[1:-1].searchsorted(distances), labels, count)
    return Histogram(edges.tolist(), counts.tolist(), len(labels) - int(counts.sum()))


class Map:
    """A space's first two principal axes, cut into square bins."""

    def __init__(self, space: Space) -> None:
        coordinates, self._shares = _principal_plane(space)
        coordinates -= coordinates.mean(axis=0)
        self._side = int(np.clip(np.sqrt(len(coordinates) / 6), 3, 24))
        spreads = coordinates.std(axis=0)
        reach = MAP_REACH * np.where(spreads > 1e-6 * spreads[0], spreads, spreads[0] or 1.0)
        self._edges = np.linspace(-reach, reach, self._side + 1).T
        x, y = (self._edges[axis, 1:-1].searchsorted(coordinates[:, axis]) for axis in (0, 1))
        self._bins = x * self._side + y

    def describe(self, labels: Labels) -> Plane:
        counts = binned_counts(self._bins, labels, self._side**2)
        clusters, bins = np.nonzero(counts)
        return Plane(
            x_edges=self._edges[0].tolist(),
            y_edges=self._edges[1].tolist(),
            variance_shares=self._shares.tolist(),
            cluster=(clusters + 1).tolist(),
            x=(bins // self._side).tolist(),
            y=(bins % self._side).tolist(),
            rows=counts[clusters, bins].tolist(),
            hidden=len(labels) - int(counts.sum()),
        )


def _principal_plane(space: Space) -> tuple[Floats, Floats]:
    """Return every row's two coordinates, and the share of the variance along each."""
    points = space.points
    wide = space.form == "distances" or points.shape[1] > LANDMARKS
    every = -(-len(points) // (LANDMARKS if wide else AXIS_ROWS))
    if space.form == "distances":
        # Classical scaling of the landmarks, which places the other rows by their distances.
        placed = -(points[:, ::every] ** 2) / 2
        placed -= placed.mean(axis=1, keepdims=True)
        values, vectors, shares = _leading_pair(placed[::every] - placed[::every].mean(axis=0))
        axes = vectors / np.sqrt(np.where(values > 0, values, np.inf))
    else:
        placed, sample = points, points[::every] - points[::every].mean(axis=0)
        values, axes, shares = _leading_pair(sample @ sample.T if wide else sample.T @ sample)
        if wide:
            axes = sample.T @ axes / np.sqrt(np.where(values > 0, values, np.inf))
    coordinates = placed @ axes
    # An axis has no sign of its own: point it at its farthest row.
    centred = coordinates - coordinates.mean(axis=0)
    return coordinates * np.sign(centred[first_least(-abs(centred), axis=0), [0, 1]]), shares


def _leading_pair(products: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the two largest eigenvalues, their vectors and their shares of the trace."""
    size = len(products)
    padded = np.pad(products, (0, max(2 - size, 0)))
    # Asked for only two, LAPACK may return none when they are equal.
    values, vectors = (part[..., -2:] for part in np.linalg.eigh(padded))
    values = np.where(values > 1e-12 * values[1], values, 0.0)[::-1]
    return values, vectors[:size, ::-1], np.nan_to_num(ratio(values, np.trace(products)))
