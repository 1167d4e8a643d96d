"""Centres, and the indices that go by them. Rows labelled as noise take no part."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from gridrun.core.arrays import (
    NOISE,
    Floats,
    Labels,
    RowWeights,
    blocks,
    first_least,
    squared_norms,
)


@dataclass(frozen=True)
class Scatter:
    """How the clusters lie about their centres: means of points, or medoids of distances."""

    # The clusters' rows, and their weights.
    sizes: Floats
    weights: Floats
    # Each row's distance to its centre; NaN for noise.
    distances: Floats
    mean_distances: Floats
    between_centres: Floats
    # Sums of squares.
    within: float
    between: float
    means: Floats | None = None
    medoids: Labels | None = None

    @property
    def calinski_harabasz(self) -> float:
        """The F ratio; NaN when there is no scatter within clusters to divide by."""
        rows, k = self.weights.sum(), len(self.sizes)
        if k < 2 or self.within <= 1e-24 * self.between:
            return np.nan
        return float(self.between * (rows - k) / (self.within * (k - 1)))

    @property
    def davies_bouldin(self) -> float:
        if len(self.sizes) < 2:
            return np.nan
        # As in scikit-learn, two clusters with one centre are not compared.
        apart = np.where(self.between_centres > 0, self.between_centres, np.inf)
        likeness = (self.mean_distances[:, None] + self.mean_distances) / apart
        return float(likeness.max(axis=1).mean())


def indicators(labels: Labels, weights: RowWeights = None) -> Floats:
    """Return a line for each cluster, with a 1, or its weight, for each of its rows."""
    member = np.equal.outer(np.arange(labels.max() + 1), labels).astype(float)
    return member if weights is None else member * weights


def cluster_means(points: Floats, labels: Labels, weights: RowWeights = None) -> Floats:
    member = indicators(labels, weights)
    means: Floats = member @ points / member.sum(axis=1, keepdims=True)
    return means


def scatter(
    points: Floats, labels: Labels, precomputed: bool = False, weights: RowWeights = None
) -> Scatter:
    """Measure clusters numbered from 0, among points or from a square matrix of distances."""
    member = indicators(labels, weights)
    return (_about_medoids if precomputed else _about_means)(points, labels, member)


def _about_means(points: Floats, labels: Labels, member: Floats) -> Scatter:
    sizes = member.sum(axis=1)
    means = member @ points / sizes[:, None]
    parts = blocks(len(points), 1 + 2**16 // points.shape[1])
    squares = np.concatenate([squared_norms(points[part] - means[labels[part]]) for part in parts])
    return Scatter(
        np.count_nonzero(member, axis=1).astype(float),
        sizes,
        distances=np.where(labels == NOISE, np.nan, np.sqrt(squares)),
        mean_distances=member @ np.sqrt(squares) / sizes,
        between_centres=cdist(means, means),
        within=float((member @ squares).sum()),
        between=float(sizes @ squared_norms(means - sizes @ means / sizes.sum())),
        means=means,
    )


def _about_medoids(distances: Floats, labels: Labels, member: Floats) -> Scatter:
    sizes = member.sum(axis=1)
    medoids = first_least(np.where(member > 0, member @ distances, np.inf))
    to_medoid = distances[np.arange(len(labels)), medoids[labels]]
    # A sum of squares about a mean is that of the pairs' squared distances, over their rows.
    parts = blocks(len(labels), 64)
    squares = sum(member[:, part] @ (distances[part] ** 2 @ member.T) for part in parts) / 2
    within = float((np.diagonal(squares) / sizes).sum())
    return Scatter(
        np.count_nonzero(member, axis=1).astype(float),
        sizes,
        distances=np.where(labels == NOISE, np.nan, to_medoid),
        mean_distances=member @ to_medoid / sizes,
        between_centres=distances[np.ix_(medoids, medoids)],
        within=within,
        between=float(np.sum(squares) / sizes.sum() - within),
        medoids=medoids,
    )
