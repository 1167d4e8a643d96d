"""Ridge logistic regression, with the penalty that best predicts each row from the others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import expit, logit

from gridrun.core.arrays import Flags, Floats, Labels, squared_norms

_STEP = 2.0
_LEAST_PENALTY = 0.02
# The search ends once this many lighter penalties in a row have done worse.
_PATIENCE = 2
_FOLDS_OF_GROUPS = 10


@dataclass(frozen=True, eq=False)
class _Ridge:
    """The loss is half the deviance, plus half the penalty times the squared slopes."""

    matrix: Floats
    outcome: Flags
    weights: Floats

    def origin(self) -> Floats:
        share = np.average(self.outcome, weights=self.weights)
        return np.append(logit(share), np.zeros(self.matrix.shape[1] - 1))

    def loss(self, scores: Floats) -> float:
        return float(self.weights @ (np.logaddexp(0, scores) - self.outcome * scores))

    def curvature(self, p: Floats, penalty: float, rows: Flags | slice = slice(None)) -> Floats:
        scaled = self.matrix[rows] * np.sqrt((self.weights * p * (1 - p))[rows])[:, None]
        curvature: Floats = scaled.T @ scaled
        curvature[np.diag_indices_from(curvature)] += np.r_[1e-9, [penalty] * (len(curvature) - 1)]
        return curvature

    def fit(self, penalty: float, values: Floats, tolerance: float) -> Floats:
        def objective(trial: Floats) -> float:
            return self.loss(self.matrix @ trial) + penalty * float(trial[1:] @ trial[1:]) / 2

        for _ in range(100):
            p = expit(self.matrix @ values)
            gradient = self.weights * (self.outcome - p) @ self.matrix
            gradient[1:] -= penalty * values[1:]
            step = cho_solve(cho_factor(self.curvature(p, penalty)), gradient)
            gain, limit = gradient @ step, objective(values) + 1e-9
            while objective(values + step) > limit:
                step /= 2
            values = values + step
            if gain < tolerance:
                break
        return values

    def left_out_loss(self, values: Floats, penalty: float, groups: Labels | None) -> float:
        """Score each row, or fold of groups, one Newton step towards the fit without it."""
        scores = self.matrix @ values
        p = expit(scores)
        curvature, residuals = self.curvature(p, penalty), p - self.outcome
        if groups is None:
            whitened = solve_triangular(np.linalg.cholesky(curvature), self.matrix.T, lower=True)
            # A weight of 3 is the row three times, of which one is left out.
            leverage = squared_norms(whitened.T) * self.weights.clip(max=1)
            return self.loss(scores + residuals * leverage / (1 - p * (1 - p) * leverage))
        for fold in _folds(groups):
            rest = curvature - self.curvature(p, 0, fold) + 1e-9 * np.eye(len(values))
            step = np.linalg.solve(rest, (self.weights * residuals)[fold] @ self.matrix[fold])
            scores[fold] += self.matrix[fold] @ step
        return self.loss(scores)

    def best_penalty(self, groups: Labels | None) -> tuple[float, Floats]:
        """Go down from a penalty that leaves next to nothing of the slopes."""
        values = self.origin()
        penalty = 4 * float(self.curvature(expit(self.matrix @ values), 0).diagonal()[1:].sum())
        tried: list[tuple[float, float, Floats]] = []
        while not tried or penalty >= _LEAST_PENALTY:
            values = self.fit(penalty, values, tolerance=0.1)
            tried.append((self.left_out_loss(values, penalty, groups), penalty, values))
            best = min(range(len(tried)), key=lambda at: tried[at][0])
            if len(tried) - best > _PATIENCE:
                break
            penalty /= _STEP
        return tried[best][1:]


def _folds(groups: Labels) -> Iterator[Flags]:
    fold = np.unique(groups, return_inverse=True)[1] % _FOLDS_OF_GROUPS
    return (fold == number for number in range(fold.max() + 1))


def shrunk(
    columns: Floats, outcome: Flags, weights: Floats, penalty: float | None, groups: Labels | None
) -> tuple[Floats, float]:
    """Return the intercept and slopes of columns on 0..1, and the penalty, chosen if it is None.

    As Gelman (2008) advises, a column with two values stays on 0..1 and any other is divided by
    two standard deviations. A rare answer is then shrunk more than a common one.
    """
    means = np.average(columns, axis=0, weights=weights)
    spread = 2 * np.sqrt(np.average((columns - means) ** 2, axis=0, weights=weights))
    spread[((columns == 0) | (columns == 1)).all(axis=0)] = 1
    scaled, axes = (columns - means) / spread, None
    if scaled.shape[1] > len(scaled):
        # The slopes lie in the span of the rows, which is the smaller space.
        axes, triangle = np.linalg.qr(scaled.T)
        scaled = triangle.T
    ridge = _Ridge(np.column_stack([np.ones(len(scaled)), scaled]), outcome, weights)
    has_groups = groups is not None and np.ptp(groups) > 0
    start = ridge.origin()
    if penalty is None:
        penalty, start = ridge.best_penalty(groups if has_groups else None)
    values = ridge.fit(penalty, start, tolerance=1e-10)
    slopes = (values[1:] if axes is None else axes @ values[1:]) / spread
    return np.r_[values[0] - means @ slopes, slopes], penalty
