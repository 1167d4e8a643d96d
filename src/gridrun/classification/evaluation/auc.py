"""How sure an AUC is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.core.arrays import Floats, or_ones
from gridrun.data.design import SampleDesign
from gridrun.survey.variance import (
    between_values,
    critical_value,
    effective_rows,
    linearised,
    replicated,
)

# The variance that theory expects counts for this many rows of the rarer class.
_THEORY_ROWS = 30


@dataclass(frozen=True, eq=False)
class Auc:
    """A sample's AUC. The squares of its `deviations` add up to its variance, if it has one."""

    value: float
    deviations: Floats | None
    # The effective rows of each class; none if all rows have one score.
    sizes: list[float]
    # None unless its rows come in groups.
    df: int | None

    @classmethod
    def of(cls, ranking: RankedScores, design: SampleDesign | None = None) -> "Auc":
        design, outcome = design or SampleDesign(), ranking.outcome
        sizes = [effective_rows(design.weights, members) for members in (outcome, ~outcome)]
        is_known = np.bincount(outcome, minlength=2).min() > 1 and design.units_less_one != 0
        deviations = _deviations(ranking, design) if is_known else None
        sizes = sizes if len(ranking.scores) > 1 else []
        return cls(ranking.auc(), deviations, sizes, design.units_less_one)

    @classmethod
    def pooled(cls, each: Sequence["Auc"]) -> "Auc":
        """Pool the AUCs against each plausible value by Rubin's rules."""
        values, deviations = np.array([own.value for own in each]), None
        parts = [own.deviations / np.sqrt(len(each)) for own in each if own.deviations is not None]
        if len(parts) == len(each):
            deviations = np.concatenate([*parts, between_values(values)])
        return replace(each[0], value=float(values.mean()), deviations=deviations)

    def interval(self, method: str) -> tuple[float, float]:
        """Return a 95% interval: "delong" is symmetric, and "score" holds with few positives."""
        if self.deviations is None:
            return np.nan, np.nan
        variance, critical = float(self.deviations @ self.deviations), critical_value(self.df)
        if method == "delong" or not self.sizes:
            margin = critical * float(np.sqrt(variance))
            return max(self.value - margin, 0.0), min(self.value + margin, 1.0)
        return _score_interval(self.value, variance, self.sizes, critical)


def _deviations(ranking: RankedScores, design: SampleDesign) -> Floats:
    """DeLong's for a simple sample, Obuchowski's for groups, and else the design's own."""
    if design.swings is not None:
        found = replicated(design, lambda weights: ranking.weighted(weights).auc())
        # A replicate can lose a whole class, and then says nothing.
        return np.nan_to_num(found)
    outcome, weights = ranking.outcome, design.weights
    own_class, centred = outcome.astype(np.intp), ranking.placements() - ranking.auc()
    totals = np.bincount(outcome, weights).astype(np.float64)
    if design.is_simple:
        return np.asarray(centred / np.sqrt(totals * (totals - 1))[own_class])
    return linearised(design, or_ones(weights, len(outcome)) / totals[own_class] * centred)


def _score_interval(
    auc: float, variance: float, sizes: list[float], critical: float
) -> tuple[float, float]:
    """Return the AUCs from which the observed one is within `critical` standard errors.

    The variance follows Newcombe's (2006) curve, scaled to the observed one. A few positives that
    happen to rank well show too little, so a scale under 1 is believed only as the rows grow.
    """

    def expected(area: float) -> float:
        pairs = (sum(sizes) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return area * (1 - area) * (1 + pairs) / (sizes[0] * sizes[1])

    scale = variance / expected(auc) if 0 < auc < 1 else 1.0
    scale = max(scale, (min(sizes) * scale + _THEORY_ROWS) / (min(sizes) + _THEORY_ROWS))

    def excess(area: float) -> float:
        return (area - auc) ** 2 - critical**2 * scale * expected(area)

    inside = float(np.clip(auc, 1e-12, 1 - 1e-12))
    low, high = (brentq(excess, inside, end) if auc != end else end for end in (0.0, 1.0))
    return low, high
