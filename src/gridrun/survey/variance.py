"""Sampling variances, as sums of squared deviations.

Deviations are linear in an estimate, so those of a difference are the difference of theirs.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtr, stdtrit

from gridrun.core.arrays import Flags, Floats, Labels, RowWeights, blocks, or_ones
from gridrun.data.design import SampleDesign

Z95 = float(ndtri(0.975))
_BLOCK_ROWS = 16_384
# Gives some rows' lines of a matrix that would be large if it were made whole.
Lines = Callable[[slice], Floats]


def linearised(design: SampleDesign, influence: Floats) -> Floats:
    """Return a deviation for each unit or replicate, from each row's weighted influence.

    For replicates that is the first-order change in the estimate.
    """
    if design.swings is None and design.units is None:
        return influence * _correction(design.drawn or len(influence))
    return _from_totals(design, totals(design, influence.__getitem__, len(influence)))


def covariance(design: SampleDesign, influence: Lines, rows: int) -> Floats:
    """Return the covariance of some estimates, as `linearised` would give it."""
    if design.swings is None and design.units is None:
        parts = (influence(block) for block in blocks(rows, _BLOCK_ROWS))
        products = sum(part.T @ part for part in parts)
        return np.asarray(products * _correction(design.drawn or rows) ** 2)
    deviations = _from_totals(design, totals(design, influence, rows))
    return deviations.T @ deviations


def totals(design: SampleDesign, lines: Lines, rows: int) -> Floats:
    """Return some weighted columns' totals by unit, or how much each replicate adds to them."""
    if design.swings is not None:
        parts = (design.swings[block].T @ lines(block) for block in blocks(rows, _BLOCK_ROWS))
    else:
        assert design.units is not None and design.strata is not None
        units, count = design.units, len(design.strata)
        parts = (sums_by(units[block], count, lines(block)) for block in blocks(rows, _BLOCK_ROWS))
    return np.asarray(sum(parts))


def _correction(units: int) -> float:
    return math.sqrt(units / (units - 1)) if units > 1 else math.nan


def _from_totals(design: SampleDesign, found: Floats) -> Floats:
    if design.swings is not None or design.strata is None:
        return found * math.sqrt(design.factor)
    sizes = np.bincount(design.strata).astype(np.float64)
    is_lonely = sizes == 1
    # With `adjust`, a lone unit is measured from the mean of all, which is 0.
    centred = ~is_lonely | (design.lonely != "adjust")
    means = (sums_by(design.strata, len(sizes), found).T * centred / sizes).T
    scale = np.sqrt(sizes / np.maximum(sizes - 1, 1))
    if design.lonely == "average":
        present = np.unique(design.strata[design.units])
        scale *= math.sqrt(len(present) / max((~is_lonely[present]).sum(), 1))
    return np.asarray(((found - means[design.strata]).T * scale[design.strata]).T)


def replicate_weights(design: SampleDesign) -> Iterator[Floats]:
    """Yield the rows' weights in each replicate."""
    rows, count = design.swings.shape
    weights = or_ones(design.weights, rows)
    for at in range(count):
        swings = design.swings[:, [at]]
        yield weights * (1 + (swings.toarray() if sparse.issparse(swings) else swings).ravel())


def replicated(design: SampleDesign, statistic: Callable[[Floats], Any]) -> Floats:
    """Return the deviations of a function of the weights, by computing it for each replicate."""
    whole = np.asarray(statistic(or_ones(design.weights, design.swings.shape[0])))
    found = np.array([statistic(weights) for weights in replicate_weights(design)])
    return np.asarray((found - whole) * math.sqrt(design.factor))


def between_values(estimates: Floats) -> Floats:
    """Return the deviations that Rubin's rules add, from a line for each plausible value."""
    count = len(estimates)
    scale = math.sqrt((1 + 1 / count) / max(count - 1, 1))
    return np.asarray((estimates - estimates.mean(axis=0)) * scale)


def sums_by(numbers: Labels, count: int, values: Floats) -> Floats:
    """Add up the rows that have each number."""
    rows = len(numbers)
    members = sparse.csc_array((np.ones(rows), numbers, np.arange(rows + 1)), shape=(count, rows))
    return np.asarray(members @ values)


def effective_rows(weights: RowWeights, members: Flags) -> float:
    """Return Kish's count: how many rows of equal weight would be as precise as some members."""
    if weights is None or not members.any():
        return float(members.sum())
    return float(weights[members].sum() ** 2 / (weights[members] ** 2).sum())


def critical_value(df: float | None) -> float:
    """Return what takes a standard error to half a 95% interval: Student's, or with None normal."""
    return Z95 if df is None else float(stdtrit(df, 0.975))


def two_sided_p(statistic: float, df: float | None) -> float:
    return 2 * float(stdtr(np.inf if df is None else df, -abs(statistic)))


def share_interval(share: float, rows: float, df: float | None = None) -> tuple[float, float]:
    """Return Wilson's 95% interval of a share that rests on so many effective rows."""
    ratio = critical_value(df) ** 2 / rows
    margin = float(np.sqrt(ratio * share * (1 - share) + ratio**2 / 4))
    low, high = ((share + ratio / 2 + sign * margin) / (1 + ratio) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)
