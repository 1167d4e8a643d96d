"""Sampling variances, as sums of squared deviations.

Deviations are linear in an estimate, so those of a difference are the difference of theirs.
"""

import math

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtr, stdtrit

from gridrun.core.arrays import Flags, Floats, Labels, RowWeights
from gridrun.data.design import SampleDesign

Z95 = float(ndtri(0.975))


def linearised(design: SampleDesign, influence: Floats) -> Floats:
    """Return a deviation for each unit, from each row's weighted influence on some estimates."""
    if design.units is None or design.strata is None:
        rows = len(influence)
        return influence * (math.sqrt(rows / (rows - 1)) if rows > 1 else math.nan)
    totals = sums_by(design.units, len(design.strata), influence)
    sizes = np.bincount(design.strata).astype(np.float64)
    means = (sums_by(design.strata, len(sizes), totals).T / sizes).T
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = np.sqrt(sizes / (sizes - 1))[design.strata]
        return np.asarray(((totals - means[design.strata]).T * scale).T)


def sums_by(numbers: Labels, count: int, values: Floats) -> Floats:
    """Add up the rows that have each number."""
    rows = len(numbers)
    members = sparse.csc_array((np.ones(rows), numbers, np.arange(rows + 1)), shape=(count, rows))
    return np.asarray(members @ values)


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


def effective_rows(weights: RowWeights, members: Flags) -> float:
    """Return Kish's count: how many rows of equal weight would be as precise as some members."""
    if weights is None or not members.any():
        return float(members.sum())
    return float(weights[members].sum() ** 2 / (weights[members] ** 2).sum())
