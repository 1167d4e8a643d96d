"""Maximum likelihood for the logistic model, from warm starts, with an answer for separation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logit, ndtr

from gridrun.classification.logistic.design import Dense, Design
from gridrun.core.arrays import Flags, Floats, Positions, RowWeights
from gridrun.core.errors import DataError

# Both are per row. The ridge only keeps Newton's equations solvable: it moves no optimum.
_TOLERANCE = 1e-13
_RIDGE = 1e-14
_MAX_STEPS = 500
_PATIENCE = 50
_MOST_COPIED = 1_000_000
# Log odds at which a probability is 0 or 1 for every purpose, and at which exp would overflow.
_CERTAIN = 30.0
_OVERFLOW = 700.0


class Unsettled(DataError):
    """Newton's method found no optimum."""


class Basis:
    """A model's parameters, each the common coefficient of some columns. The intercept is first."""

    def __init__(self, parts: Sequence[Sequence[int]], width: int) -> None:
        self.parts, self.width = parts, width
        self._sizes = np.fromiter(map(len, parts), np.intp)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._columns = np.fromiter(chain.from_iterable(parts), np.intp)

    def only(self, parameters: Positions) -> "Basis":
        return Basis([self.parts[parameter] for parameter in parameters], self.width)

    def spread(self, parameters: Floats) -> Floats:
        """Turn parameters into a coefficient for every column."""
        coefficients = np.zeros(self.width)
        coefficients[self._columns] = np.repeat(parameters, self._sizes)
        return coefficients

    def read(self, coefficients: Floats) -> Floats:
        """Undo `spread`."""
        return np.asarray(coefficients[self._columns[self._starts]])

    def gather(self, values: Floats, first_axis: int = 0) -> Floats:
        """Sum each parameter's columns, along every axis from the first."""
        for axis in range(first_axis, values.ndim):
            values = values.take(self._columns, axis)
            if len(self._columns) > len(self.parts):
                values = np.add.reduceat(values, self._starts, axis)
        return values


class Likelihood:
    """Binomial counts on the lines of a design."""

    def __init__(
        self, design: Design, line: Positions, outcome: Flags, weights: RowWeights
    ) -> None:
        self.design = design
        self.totals = np.bincount(line, weights).astype(np.float64)
        positives = outcome if weights is None else outcome * weights
        self.positives = np.bincount(line, positives).astype(np.float64)
        self.size = float(self.totals.sum())
        self.log_odds = float(logit(self.positives.sum() / self.size))

    @cached_property
    def gram(self) -> Floats:
        """For indicator columns, every cross-table of the features."""
        return self.design.gram(self.totals)

    def origin(self) -> "Iterate":
        """The fit of the intercept alone."""
        return Iterate(self, np.r_[self.log_odds, np.zeros(self.design.width - 1)])

    def start(self) -> "Iterate":
        """The origin, with groups of one class sent at once where Newton would crawl to."""
        totals, positives = self.design.sums(self.totals), self.design.sums(self.positives)
        pure = np.isclose(positives, totals, rtol=1e-12) * 1.0 - (positives == 0)
        # Only an indicator's sum of squares equals its sum.
        pure *= np.isclose(np.diag(self.gram), totals, rtol=1e-12)
        return Iterate(self, np.r_[self.log_odds, _CERTAIN * pure[1:]])


class Iterate:
    """The likelihood at one value of the coefficients."""

    def __init__(self, likelihood: Likelihood, coefficients: Floats) -> None:
        self.likelihood, self.coefficients = likelihood, coefficients
        scores = likelihood.design.times(coefficients).clip(-_OVERFLOW, _OVERFLOW)
        odds = np.exp(scores)
        loss = likelihood.totals @ np.log1p(odds) - likelihood.positives @ scores
        self.deviance = 2 * float(loss)
        self.probability: Floats = odds / (1 + odds)

    @cached_property
    def gradient(self) -> Floats:
        counts = self.likelihood
        return counts.design.sums(counts.positives - counts.totals * self.probability)

    @cached_property
    def information(self) -> Floats:
        return self.information_of(self.likelihood.design)

    def information_of(self, design: Design) -> Floats:
        counts = self.likelihood
        matrix = design.gram(counts.totals * self.probability * (1 - self.probability))
        matrix[np.diag_indices_from(matrix)] += _RIDGE * counts.size
        return matrix


def _curvatures(basis: Basis, design: Design) -> Callable[[Iterate], Floats]:
    """Return what gives a model's information matrix, from its own columns if they are few."""
    is_narrow = len(basis.parts) < 0.75 * design.width
    if is_narrow and isinstance(design, Dense) and design.matrix.size < _MOST_COPIED:
        narrow = Dense(basis.gather(design.matrix, first_axis=1))
        return lambda point: point.information_of(narrow)
    return lambda point: basis.gather(point.information)


def solve(matrix: Floats, right: Floats) -> Floats:
    """Solve a positive definite system, even one that rounding has pushed over the edge."""
    solution: Floats
    try:
        solution = cho_solve(cho_factor(matrix, check_finite=False), right, check_finite=False)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(matrix)
        solution = vectors / values.clip(_RIDGE * values[-1]) @ (vectors.T @ right)
    return solution


def _prior_curvature(parameters: Floats, prior: Floats | Flags) -> Floats:
    return np.diag(prior * expit(parameters) * expit(-parameters))


def maximise(basis: Basis, near: Iterate, penalised: Flags | None = None) -> Iterate:
    """Fit a model of full rank, starting from any point of any model on the same design.

    The `penalised` parameters get a log-F(1, 1) prior, which is half a row of each class.
    """
    likelihood = near.likelihood
    prior = np.zeros(len(basis.parts)) if penalised is None else penalised.astype(np.float64)
    tolerance, curvature_at = _TOLERANCE * likelihood.size, _curvatures(basis, likelihood.design)

    def loss(point: Iterate) -> float:
        values = basis.read(point.coefficients)
        return point.deviance + float(prior @ (2 * np.logaddexp(0, values) - values))

    curvature = basis.gather(near.information)
    target = basis.gather(near.information @ near.coefficients + near.gradient)
    point = Iterate(likelihood, basis.spread(solve(curvature, target)))
    if point.deviance > near.deviance + 0.01 * likelihood.size:
        point = min(point, likelihood.origin(), key=loss)
        curvature = curvature_at(point)
    last_gain = np.inf
    for steps in range(_MAX_STEPS):
        values = basis.read(point.coefficients)
        gradient = basis.gather(point.gradient) + prior * (0.5 - expit(values))
        step = solve(curvature + _prior_curvature(values, prior), gradient)
        # The information matrix is the costly part: an old one serves while it converges fast.
        if gradient @ step > 0.01 * last_gain:
            curvature = curvature_at(point)
            step = solve(curvature + _prior_curvature(values, prior), gradient)
        last_gain = gradient @ step
        # Where rows are only just separable, the ridge is all that curves, and steps would crawl
        # on towards infinity for next to no gain.
        is_flat = _RIDGE * likelihood.size * (step @ step) > last_gain / 2
        step /= max(1.0, np.abs(step).max() / max(5.0, np.abs(values).max()))
        limit = loss(point) + tolerance
        while loss(trial := Iterate(likelihood, basis.spread(values + step))) > limit:
            step /= 2
        point = trial
        if last_gain < tolerance or (is_flat and steps > _PATIENCE):
            return point
    raise Unsettled(
        "The logistic fit did not settle: its columns nearly repeat each other. "
        "Use fewer features, or preprocessing=risk_bands."
    )


@dataclass(frozen=True)
class Estimate:
    """A fitted model. Where maximum likelihood diverges, its values are the penalised ones."""

    values: Floats
    covariance: Floats
    separated: Flags
    # The likelihood at its supremum, and at `values`.
    maximum: Iterate
    point: Iterate

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))


def wald_p(values: Floats, se: Floats) -> Floats:
    """Return two-sided p-values."""
    return np.asarray(2 * ndtr(-np.abs(values / se)))


def estimate(basis: Basis, near: Iterate, near_penalised: Iterate | None = None) -> Estimate:
    """Fit by maximum likelihood, and penalise only the parameters that it sends to infinity."""
    likelihood = near.likelihood
    maximum = maximise(basis, near)
    identity = np.eye(len(basis.parts))
    covariance = solve(basis.gather(maximum.information), identity)
    variance = np.diag(covariance)
    # A huge variance may also come from nearly collinear columns, which the Gram matrix shows.
    unweighted = np.diag(solve(basis.gather(likelihood.gram), identity))
    separated = (variance > 50**2) & (variance > 1e5 * unweighted)
    separated[0] = False
    if not separated.any():
        step = covariance @ basis.gather(maximum.gradient)
        values = basis.read(maximum.coefficients) + step
        # A standard error is off by about this step's share of itself.
        if np.abs(step * np.sqrt(variance)).max() > 1e-7:
            maximum = Iterate(likelihood, basis.spread(values))
            covariance = solve(basis.gather(maximum.information), identity)
        return Estimate(values, covariance, separated, maximum, maximum)
    point = maximise(basis, near_penalised or likelihood.origin(), separated)
    values = basis.read(point.coefficients)
    curvature = basis.gather(point.information) + _prior_curvature(values, separated)
    return Estimate(values, solve(curvature, identity), separated, maximum, point)
