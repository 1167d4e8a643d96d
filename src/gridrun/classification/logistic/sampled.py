"""A logistic model's standard errors where its rows were not drawn one by one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.design import Dense, indicators
from gridrun.classification.logistic.likelihood import solve
from gridrun.core.arrays import Flags, Floats, Labels, RowWeights
from gridrun.data.design import SampleDesign
from gridrun.survey.variance import linearised

# With more groups than this, the jackknife and the sandwich agree.
_MANY_GROUPS = 300


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """The intercept's, and then each coefficient's. `df` is None where they are normal."""

    values: Floats
    df: int | None = None


def standard_errors(
    model: Logistic, data: Any, outcome: Flags, weights: RowWeights, design: SampleDesign
) -> StandardErrors:
    """Return a model's standard errors on the data and the weights that it was fitted with."""
    own = np.r_[model.intercept_se_, model.se_]
    if design.is_simple or model.penalty_:
        return StandardErrors(own)
    if not (df := design.units_less_one) and design.units is not None:
        return StandardErrors(np.full_like(own, np.nan))
    if model.terms_ is not None:
        codes = [term.codes(data[term.feature]) for term in model.terms_]
        sizes = [len(term.groups) for term in model.terms_]
        data = indicators(codes, sizes) if codes else np.empty((len(outcome), 0))
    used = np.flatnonzero(~np.isnan(own))
    matrix = np.column_stack([np.ones(len(outcome)), data[:, used[1:] - 1]])
    p = expit(data @ model.coef_[0] + model.intercept_[0])
    weights = np.ones(len(p)) if weights is None else weights
    curvatures, pulls = weights * p * (1 - p), matrix * (weights * (outcome - p))[:, None]
    information = Dense(matrix).gram(curvatures)
    errors = own.copy()
    if design.units is not None and df is not None and df < _MANY_GROUPS:
        found = _jackknife(matrix, curvatures, pulls, information, design.units)
    else:
        deviations = solve(information, linearised(design, pulls).T)
        found = np.sqrt((deviations**2).sum(axis=1))
    # A few groups can agree by chance, and a separated group's residuals are all near 0.
    errors[used] = np.maximum(found, own[used])
    return StandardErrors(errors, df)


def _jackknife(
    matrix: Floats, curvatures: Floats, pulls: Floats, information: Floats, units: Labels
) -> Floats:
    """Leave out each group in turn, by one Newton step. The sandwich is too narrow for a few."""
    present, identity = np.unique(units), np.eye(len(information))
    floor = 1e-10 * information.diagonal() * identity
    variances, squares = solve(information, identity).diagonal(), np.zeros(len(identity))
    for unit in present:
        rows = units == unit
        inverse = solve(information - Dense(matrix[rows]).gram(curvatures[rows]) + floor, identity)
        # A coefficient that rests on one group has no standard error.
        is_known = inverse.diagonal() < 1e5 * variances
        squares += np.where(is_known, (inverse @ pulls[rows].sum(axis=0)) ** 2, np.nan)
    return np.asarray(np.sqrt(squares * (len(present) - 1) / len(present)))
