"""Linear and multinomial regression, with the standard errors that a design calls for."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from gridrun.core.arrays import Floats, or_ones
from gridrun.data.design import SampleDesign
from gridrun.survey.estimates import Estimates
from gridrun.survey.variance import covariance

_MOST_STEPS = 40


def linear(design: SampleDesign, matrix: Floats, outcomes: Floats) -> Iterator[Estimates]:
    """Yield the least-squares coefficients of each column of outcomes. `matrix` has full rank."""
    rows, width = matrix.shape
    weighted = matrix * or_ones(design.weights, rows)[:, None]
    inverse = np.linalg.inv(weighted.T @ matrix)
    df = rows - width if design.is_simple else design.df(np.ones(rows, dtype=bool))
    for outcome in outcomes.T:
        values = inverse @ (outcome @ weighted)
        residuals = outcome - matrix @ values
        # The variance of a yes/no outcome differs between rows, as the sandwich allows.
        if design.is_simple and not np.isin(outcome, (0, 1)).all():
            sampling = inverse * (residuals @ residuals / df if df > 0 else np.nan)
        else:
            pulls = weighted * residuals[:, None]
            sampling = inverse @ covariance(design, pulls.__getitem__, rows) @ inverse
        yield Estimates.of(values, sampling, df)


def multinomial(design: SampleDesign, matrix: Floats, members: Floats) -> Estimates:
    """Return the log odds of each later group against the first, group by group.

    `members` has each row's part in each group. A coefficient that is infinite is NaN.
    """
    rows, width = matrix.shape
    weights = or_ones(design.weights, rows)
    weights = weights / weights.mean()

    def scores_at(values: Floats) -> Floats:
        return np.column_stack([np.zeros(rows), matrix @ values.reshape(-1, width).T])

    def loss(values: Floats) -> float:
        scores = scores_at(values)
        return float(weights @ (logsumexp(scores, axis=1) - (members * scores).sum(axis=1)))

    values = np.zeros((members.shape[1] - 1) * width)
    for _ in range(_MOST_STEPS):
        shares = softmax(scores_at(values), axis=1)[:, 1:]
        inverse: Any = np.linalg.inv(_information(matrix, shares, weights))
        residuals = (members[:, 1:] - shares) * weights[:, None]
        step = inverse @ (gradient := (residuals.T @ matrix).ravel())
        if gradient @ step < 1e-14:
            break
        limit = loss(values) + 1e-9 * rows
        while loss(values + step) > limit:
            step /= 2
        values = values + step
    # Where no row of a group has an answer, the curvature vanishes as the coefficient runs off.
    flat = np.linalg.inv(matrix.T * weights @ matrix).diagonal()
    values[inverse.diagonal() > 1e7 * np.tile(flat, shares.shape[1])] = np.nan
    if design.is_simple:
        return Estimates.of(values, inverse, np.inf)
    meat = covariance(design, lambda block: _by_group(residuals[block], matrix[block]), rows)
    return Estimates.of(values, inverse @ meat @ inverse, design.df(np.ones(rows, dtype=bool)))


def _by_group(parts: Floats, matrix: Floats) -> Floats:
    return (parts[:, :, None] * matrix[:, None]).reshape(len(matrix), -1)


def _information(matrix: Floats, shares: Floats, weights: Floats) -> Floats:
    width, spread = matrix.shape[1], _by_group(shares, matrix)
    information: Floats = -(spread.T * weights) @ spread
    own = (spread.T * weights) @ matrix
    for start in range(0, len(information), width):
        information[start : start + width, start : start + width] += own[start : start + width]
    return information + 1e-12 * np.eye(len(information))
