"""A logistic model's standard errors where its rows were not drawn one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from gridrun.classification.logistic import Logistic
from gridrun.classification.logistic.design import Dense, indicators
from gridrun.classification.logistic.likelihood import Basis, Iterate, Likelihood, maximise, solve
from gridrun.core.arrays import Flags, Floats, Labels, RowWeights, or_ones
from gridrun.data.design import SampleDesign
from gridrun.survey.variance import between_values, linearised, replicated

# With more groups than this, the jackknife and the sandwich agree.
_MANY_GROUPS = 300
# Past this many rows times squared columns, a replicate's fit is one Newton step from the whole's.
_MOST_REFITTED = 2e7
# The outcome by each plausible value, or only one, with the weights of its fit.
Outcomes = Sequence[tuple[Flags, RowWeights]]


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """The intercept's, and then each coefficient's. `df` is None where they are normal."""

    values: Floats
    df: int | None = None


def standard_errors(
    model: Logistic, data: Any, outcomes: Outcomes, design: SampleDesign, is_whole: bool
) -> StandardErrors:
    """Return a model's standard errors on the data that it was fitted to, by Rubin's rules.

    `is_whole` says that the design is a survey's own, and is to be followed as it stands.
    """
    copies = model.copies_ or [model]
    each = [
        _sampling_errors(own, data, *outcome, design, is_whole)
        for own, outcome in zip(copies, outcomes, strict=True)
    ]
    between = between_values(np.array([np.r_[own.intercept_, own.coef_[0]] for own in copies]))
    variances = np.mean(np.square(each), axis=0) + (between**2).sum(axis=0)
    df = design.df(np.ones(len(data), dtype=bool)) if is_whole else design.units_less_one
    return StandardErrors(np.sqrt(variances), df)


def _sampling_errors(
    model: Logistic,
    data: Any,
    outcome: Flags,
    weights: RowWeights,
    design: SampleDesign,
    is_whole: bool,
) -> Floats:
    own = np.r_[model.intercept_se_, model.se_]
    if design.is_simple or model.penalty_:
        return np.asarray(own)
    if (df := design.units_less_one) == 0:
        return np.full(len(own), np.nan)
    if model.terms_ is not None:
        codes = [term.codes(data[term.feature]) for term in model.terms_]
        sizes = [len(term.groups) for term in model.terms_]
        data = indicators(codes, sizes) if codes else np.empty((len(outcome), 0))
    used = np.flatnonzero(~np.isnan(own))
    matrix = np.column_stack([np.ones(len(outcome)), data[:, used[1:] - 1]])
    values, weights = np.r_[model.intercept_, model.coef_[0]][used], or_ones(weights, len(outcome))
    p = expit(matrix @ values)
    curvatures, pulls = weights * p * (1 - p), matrix * (weights * (outcome - p))[:, None]
    information, is_separated = Dense(matrix).gram(curvatures), "separated" in model.status_
    if not is_whole and design.units is not None and df is not None and df < _MANY_GROUPS:
        found = _jackknife(matrix, curvatures, pulls, information, design.units)
    elif (
        design.swings is not None and not is_separated and matrix.size * len(used) < _MOST_REFITTED
    ):
        refit = partial(_refitted, Dense(matrix), outcome, values)
        found = np.linalg.norm(replicated(replace(design, weights=weights), refit), axis=0)
    else:
        found = np.linalg.norm(solve(information, linearised(design, pulls).T), axis=1)
    # A few groups can agree by chance, and a separated group's residuals are all near 0.
    own[used] = found if is_whole and not is_separated else np.maximum(found, own[used])
    return np.asarray(own)


def _refitted(design: Dense, outcome: Flags, start: Floats, weights: Floats) -> Floats:
    likelihood = Likelihood(design, np.arange(len(outcome)), outcome, weights)
    basis = Basis([(column,) for column in range(design.width)], design.width)
    point = maximise(basis, Iterate(likelihood, start))
    return point.coefficients + solve(point.information, point.gradient)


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
