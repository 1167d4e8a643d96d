"""K-means, with all its starts run side by side and ties going to the first centre."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from gridrun.core.arrays import (
    TIE,
    Floats,
    Labels,
    RowWeights,
    blocks,
    first_least,
    squared_norms,
    taken,
)
from gridrun.core.errors import check_whole
from gridrun.preprocessing.weights import weighted_rows

SCORES = 2**16
# With more rows, Lloyd's tail is long: starts are compared once their centres move less than
# scikit-learn's default tolerance, and only the best runs on to the end.
MANY_ROWS, TOLERANCE = 5000, 1e-4
# With over twice so many, the starts are compared on a sample of this size.
SAMPLE_ROWS = 40_000


@dataclass(eq=False, repr=False)
class KMeans(ClusterMixin, BaseEstimator):
    """Lloyd's algorithm from `n_init` k-means++ starts, or from the centres in `init`.

    A seed gives the starts that it gives in scikit-learn and, up to 5,000 rows, the clusters of
    `KMeans(tol=0)` there. That one leaves equal distances, common in surveys, to their last digits.
    """

    n_clusters: int = 3
    n_init: int = 10
    init: Any = None
    max_iter: int = 300
    random_state: Any = None

    def check_parameters(self) -> None:
        for name in ("n_clusters", "n_init", "max_iter"):
            check_whole(name, getattr(self, name))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_parameters()
        given = validate_data(self, X, dtype=np.float64)
        points, weights = weighted_rows(given, sample_weight)
        mean = np.average(points, axis=0, weights=weights)
        rows = _CentredRows(points, mean, weights)
        random = check_random_state(self.random_state)
        if self.init is None and len(points) > 2 * SAMPLE_ROWS:
            drawn = sample_for_starts(len(points), random)
            trial = replace(self, random_state=random)
            trial.fit(points[drawn], sample_weight=taken(weights, drawn))
            starts = (trial.cluster_centers_ - mean)[None]
        elif self.init is None:
            starts = _plus_plus(rows, self.n_clusters, self.n_init, random)
        else:
            starts = (np.asarray(self.init, dtype=float) - mean)[None]
        hasty = len(points) > MANY_ROWS and len(starts) > 1
        settled = TOLERANCE * rows.mean_square / points.shape[1] if hasty else 0.0
        centres, explained, iterations = _lloyd(rows, starts, self.max_iter, settled)
        best = int(first_least(-explained))
        self.n_iter_ = int(iterations[best])
        if hasty and self.n_iter_ < self.max_iter:
            rest = self.max_iter - self.n_iter_
            self.n_iter_ += int(_lloyd(rows, centres[best : best + 1], rest, 0.0)[2][0])
        self.cluster_centers_: Floats = centres[best] + mean
        self.labels_ = rows.nearest(centres[best])
        self.inertia_ = float(rows.weighted(rows.distances(centres[best], self.labels_)).sum())
        if len(points) < len(given):
            self.labels_ = _CentredRows(given, mean).nearest(centres[best])
        return self

    def predict(self, X: Any) -> Labels:
        check_is_fitted(self)
        points = validate_data(self, X, dtype=np.float64, reset=False)
        mean = self.cluster_centers_.mean(axis=0)
        return _CentredRows(points, mean).nearest(self.cluster_centers_ - mean)


def sample_for_starts(rows: int, random: np.random.RandomState) -> Labels | slice:
    """Return the rows on which starts are tried: all, unless they are many."""
    if rows <= 2 * SAMPLE_ROWS:
        return slice(None)
    return np.sort(random.choice(rows, SAMPLE_ROWS, replace=False))


class _CentredRows:
    """Centred points with a column of ones, which carries offsets and counts through products."""

    def __init__(self, points: Floats, mean: Floats, weights: RowWeights = None) -> None:
        self.weights = weights
        self.lifted = np.ones((len(points), points.shape[1] + 1))
        self.points = self.lifted[:, :-1]
        np.subtract(points, mean, out=self.points)
        self.squares = squared_norms(self.points)
        self.mean_square = float(np.average(self.squares, weights=weights))
        self.slope = TIE / 100 * self.mean_square
        # What each row adds to its cluster's sums. A cluster that weighs under `least` is empty.
        self.amounts = self.lifted if weights is None else self.lifted * weights[:, None]
        self.least = float(self.amounts[:, -1].min()) / 2

    def weighted(self, by_row: Floats) -> Floats:
        return by_row if self.weights is None else by_row * self.weights

    def scorers(self, centres: Floats) -> Floats:
        """Return lines whose products with `lifted` are largest for the nearest centre."""
        norms = np.einsum("...j,...j->...", centres, centres)
        offsets = -norms / 2 - self.slope * np.arange(centres.shape[-2])
        return np.concatenate([centres, offsets[..., None]], axis=-1)

    def nearest(self, centres: Floats) -> Labels:
        labels: Labels = (self.lifted @ self.scorers(centres).T).argmax(axis=1)
        return labels

    def distances(self, centres: Floats, labels: Labels) -> Floats:
        parts = blocks(len(labels), SCORES // self.points.shape[1] + 1)
        return np.concatenate(
            [squared_norms(self.points[own] - centres[labels[own]]) for own in parts]
        )

    def distances_from(self, chosen: Labels) -> Floats:
        """Return the squared distances from some of the rows to all."""
        lines = -2 * self.lifted[chosen.ravel()]
        lines[:, -1] = self.squares[chosen.ravel()]
        distances: Floats = lines @ self.lifted.T
        distances += self.squares
        return distances.reshape(*chosen.shape, -1)


def _plus_plus(rows: _CentredRows, k: int, starts: int, random: np.random.RandomState) -> Floats:
    """Return greedy k-means++ centres, by start, drawing numbers in scikit-learn's order."""
    count, trials, every = len(rows.points), 2 + int(np.log(k)), np.arange(starts)
    draws = random.random_sample((starts, 1 + (k - 1) * trials))
    ends = rows.amounts[:, -1].cumsum()
    chosen = [ends.searchsorted(draws[:, 0] * ends[-1], "right").clip(max=count - 1)]
    closest = rows.distances_from(chosen[0])
    for step in draws[:, 1:].reshape(starts, k - 1, trials).swapaxes(0, 1):
        totals = rows.weighted(np.maximum(closest, 0.0)).cumsum(axis=1)
        drawn = [total.searchsorted(at * total[-1]) for total, at in zip(totals, step, strict=True)]
        candidates = np.minimum(drawn, count - 1)
        distances = rows.distances_from(candidates)
        np.minimum(distances, closest[:, None], out=distances)
        best = first_least(rows.weighted(distances).sum(axis=2))
        chosen.append(candidates[every, best])
        closest = distances[every, best]
    return np.asarray(rows.points[np.transpose(chosen)])


def _lloyd(
    rows: _CentredRows, centres: Floats, most: int, settled: float
) -> tuple[Floats, Floats, Labels]:
    """Improve each start's centres in place, until they shift by under `settled`.

    Return them, the sum of squares that they explain, and the iterations that they took.
    """
    starts, k, width = centres.shape
    member = np.zeros((starts, k, len(rows.points)), dtype=bool)
    # The last column counts the members. Only the rows that move are added and taken away.
    sums = np.zeros((starts, k, width + 1))
    running, explained = np.arange(starts), np.empty(starts)
    iterations = np.zeros(starts, dtype=np.intp)
    shifts = np.full(starts, np.inf)
    for iteration in range(1, most + 2):
        moved = _reassign(rows, centres[running], member, sums)
        done = ~moved | (shifts < settled) | (iteration > most)
        if done.any():
            ended = running[done]
            explained[ended] = 2 * (rows.scorers(centres[ended]) * sums[done]).sum(axis=(1, 2))
            iterations[ended] = min(iteration, most)
            running, member, sums = running[~done], member[~done], sums[~done]
            if not len(running):
                break
        totals = sums
        if (sums[:, :, -1] < rows.least).any():
            by_start = zip(centres[running], member, sums, strict=True)
            totals = np.array([_refilled(rows, *start) for start in by_start])
        means = totals[:, :, :-1] / totals[:, :, -1:]
        shifts = ((means - centres[running]) ** 2).sum(axis=(1, 2))
        centres[running] = means
    return centres, explained, iterations


def _reassign(rows: _CentredRows, centres: Floats, member: Any, sums: Floats) -> Any:
    """Move every row to its nearest centre, and say in which starts any did."""
    starts, k, _ = centres.shape
    scorers = rows.scorers(centres).reshape(starts * k, -1)
    moved = np.zeros(starts, dtype=bool)
    for part in blocks(len(rows.points), SCORES // len(scorers) + 64):
        block, before = rows.lifted[part], member[:, :, part]
        scores = (scorers @ block.T).reshape(starts, k, -1)
        now = scores == scores.max(axis=1, keepdims=True)
        changed = (now != before).any(axis=1)
        movers = changed.any(axis=0).nonzero()[0]
        if len(movers):
            moved |= changed.any(axis=1)
            change = now.take(movers, axis=2).astype(float) - before.take(movers, axis=2)
            sums += (change.reshape(starts * k, -1) @ rows.amounts[part][movers]).reshape(
                sums.shape
            )
            before[...] = now
    return moved


def _refilled(rows: _CentredRows, centres: Floats, member: Any, sums: Floats) -> Floats:
    """Return one start's sums, after each empty cluster takes the row farthest from its centre."""
    totals, labels = sums.copy(), member.argmax(axis=0)
    distances = rows.distances(centres, labels)
    for empty in np.flatnonzero(sums[:, -1] < rows.least):
        distances[totals[labels, -1] < rows.amounts[:, -1] + rows.least] = 0.0
        row = first_least(-distances)
        if distances[row] > rows.slope:
            totals[labels[row]] -= rows.amounts[row]
            totals[empty], distances[row] = rows.amounts[row], 0.0
        else:
            totals[empty] = [*centres[empty], 1.0]
    return totals
