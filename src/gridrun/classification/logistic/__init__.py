"""Logistic regression: by maximum likelihood with standard errors, or shrunk."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from gridrun.classification.logistic.design import Dense, Design
from gridrun.classification.logistic.likelihood import Basis, Estimate, Likelihood, estimate
from gridrun.classification.logistic.shrinkage import shrunk
from gridrun.classification.logistic.terms import Term, basis_of, design_of, is_groups, terms_of
from gridrun.core.arrays import Flags, Floats, Labels, Positions, RowWeights, independent
from gridrun.core.errors import is_number, require

# Coefficients, and their covariance.
_Solved = tuple[Floats, Floats]
# With fewer rows of the rarer class for each coefficient, `penalty="auto"` shrinks.
ROWS_A_COEFFICIENT = 10


@dataclass(frozen=True, eq=False)
class _Outcomes:
    positive: Flags
    weights: RowWeights
    groups: Labels | None


@dataclass(eq=False, repr=False)
class Logistic(ClassifierMixin, BaseEstimator):
    """Maximum likelihood on a frame of groups (see `terms`), or on a matrix of numbers.

    `coef_[0]`, `se_` and `status_` have an entry for each group of each of `terms_`, or for each
    column of the matrix. A status is one of:

    - "estimated";
    - "reference", or "redundant" where the other columns imply this one: the coefficient is 0;
    - "separated": maximum likelihood is infinite, and a log-F(1, 1) prior keeps it finite;
    - "shrunk": the fit has a ridge penalty, which is in `penalty_`, and no standard errors.

    `penalty="auto"` shrinks where the rows are too few for the coefficients, by the amount that
    best predicts each row, or each of `groups`, from the others. Unequal `sample_weight` are taken
    for sampling weights, and get sandwich standard errors.
    """

    penalty: float | str = 0.0

    def check_parameters(self) -> None:
        holds = self.penalty == "auto" or (is_number(self.penalty) and float(self.penalty) >= 0)
        require(holds, "penalty", self.penalty, "auto, or a number of 0 or more")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self.check_parameters()
        if is_groups(X):
            check_consistent_length(X, y)
        else:
            X, y = validate_data(self, X, y, dtype=np.float64)
        weights = None
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, np.asarray(y), ensure_non_negative=True)
            if not (used := weights > 0).all():
                X, y, weights = X[used], np.asarray(y)[used], weights[used]
                groups = None if groups is None else np.asarray(groups)[used]
        check_classification_targets(y)
        self.classes_, positive = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        fit = self._fit_groups if is_groups(X) else self._fit_numbers
        values, covariance = fit(X, _Outcomes(positive == 1, weights, groups))
        errors = np.sqrt(np.diag(covariance))
        self.intercept_, self.intercept_se_ = values[:1], errors[0]
        self.coef_ = values[None, 1:]
        self.copies_: list[Logistic] = []
        self.se_ = np.where(np.isin(self.status_, ("estimated", "separated")), errors[1:], np.nan)
        return self

    def pool(self, X: Any, further: Sequence[tuple[Flags, RowWeights]], groups: Any = None) -> None:
        """Fit the outcomes by other plausible values too, and take the mean of the coefficients.

        `copies_` then has the fit of each value. All are shrunk as the first is.
        """
        others = [Logistic(self.penalty_).fit(X, *own, groups) for own in further]
        self.copies_ = [copy(self), *others]
        self.intercept_ = np.mean([own.intercept_ for own in self.copies_], axis=0)
        self.coef_ = np.mean([own.coef_ for own in self.copies_], axis=0)

    def _fit_groups(self, groups: pd.DataFrame, outcomes: _Outcomes) -> _Solved:
        terms = terms_of(groups)
        self.terms_: list[Term] | None = terms
        design, line = design_of(terms, groups)
        return self._fit(design, line, basis_of(terms, design.width), outcomes)

    def _fit_numbers(self, points: Floats, outcomes: _Outcomes) -> _Solved:
        self.terms_ = None
        # On 0..1, the tolerances and the prior mean the same whatever the units.
        low, span = points.min(axis=0), np.ptp(points, axis=0)
        span[span == 0] = 1
        matrix = np.ones((len(points), len(low) + 1))
        np.subtract(points, low, out=matrix[:, 1:])
        matrix[:, 1:] /= span
        # The commonest level of a one-hot feature comes last, and so serves as its reference.
        sums = matrix.sum(axis=0) if outcomes.weights is None else outcomes.weights @ matrix
        order = [0, *(1 + np.argsort(sums[1:].round(6), kind="stable"))]
        basis = Basis([(column,) for column in order], len(order))
        line = np.arange(len(points))
        values, covariance = self._fit(Dense(matrix), line, basis, outcomes)
        unscale = np.diag(np.r_[1, 1 / span])
        unscale[0, 1:] = -low / span
        return unscale @ values, unscale @ covariance @ unscale.T

    def _fit(self, design: Design, line: Positions, basis: Basis, outcomes: _Outcomes) -> _Solved:
        """Return a coefficient for each column of the design, and their covariance."""
        outcome, weights = outcomes.positive, outcomes.weights
        likelihood = Likelihood(design, line, outcome, weights)
        if self._shrinks(likelihood, basis):
            return self._fit_shrunk(design.dense()[line, 1:], outcomes)
        status = np.full(design.width, "reference")
        status[np.concatenate(basis.parts)] = "redundant"
        basis = basis.only(np.flatnonzero(independent(basis.gather(likelihood.gram))))
        fit = estimate(basis, likelihood.start())
        columns = np.concatenate(basis.parts)
        status[columns] = np.where(fit.separated, "separated", "estimated")
        self.status_, self.deviance_, self.penalty_ = status[1:], fit.point.deviance, 0.0
        covariance = np.zeros((design.width, design.width))
        covariance[np.ix_(columns, columns)] = fit.covariance
        # The residuals of a separated group are near 0, and a sandwich would call it certain.
        if weights is not None and np.ptp(weights) > 0 and not fit.separated.any():
            covariance[np.ix_(columns, columns)] = _sandwich(fit, basis, line, outcome, weights)
        return basis.spread(fit.values), covariance

    def _shrinks(self, likelihood: Likelihood, basis: Basis) -> bool:
        if not self.penalty or likelihood.design.width == 1:
            return False
        positives = likelihood.positives.sum()
        room = min(positives, likelihood.size - positives) / ROWS_A_COEFFICIENT
        if self.penalty != "auto":
            room = 0
        if len(basis.parts) - 1 <= room:
            return False
        # The rank of a wide matrix is slow to find, and is then that of its lines.
        is_wide = len(basis.parts) > 2 * len(likelihood.totals) > 4 * (room + 1)
        return bool(is_wide or independent(basis.gather(likelihood.gram)).sum() - 1 > room)

    def _fit_shrunk(self, columns: Floats, outcomes: _Outcomes) -> _Solved:
        weights = np.ones(len(columns)) if outcomes.weights is None else outcomes.weights
        stated = None if self.penalty == "auto" else float(self.penalty)
        values, self.penalty_ = shrunk(columns, outcomes.positive, weights, stated, outcomes.groups)
        self.status_ = np.where(np.ptp(columns, axis=0) > 0, "shrunk", "redundant")
        scores = values[0] + columns @ values[1:]
        self.deviance_ = 2 * float(weights @ (np.logaddexp(0, scores) - outcomes.positive * scores))
        return values, np.diag(np.full(len(values), np.nan))

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        if self.terms_ is None:
            X = validate_data(self, X, dtype=np.float64, reset=False)
            return np.asarray(X @ self.coef_[0] + self.intercept_[0])
        scores = np.full(len(X), self.intercept_[0], dtype=np.float64)
        for term in self.terms_:
            scores += self.coefficients_of(term)[term.codes(X[term.feature])]
        return scores

    def coefficients_of(self, term: Term) -> Floats:
        return np.asarray(self.coef_[0, [group.columns[0] - 1 for group in term.groups]])

    def predict_proba(self, X: Any) -> Floats:
        scores = self.decision_function(X)
        return np.column_stack([expit(-scores), expit(scores)])

    def predict(self, X: Any) -> Any:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]


def _sandwich(
    fit: Estimate, basis: Basis, line: Positions, outcome: Flags, weights: Floats
) -> Floats:
    residuals = weights * (outcome - fit.point.probability[line])
    squares = np.bincount(line, residuals**2).astype(np.float64)
    return fit.covariance @ basis.gather(fit.point.likelihood.design.gram(squares)) @ fit.covariance
