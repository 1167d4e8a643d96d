"""How sure an AUC is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.core.arrays import Floats
from gridrun.data.design import SampleDesign
from gridrun.survey.variance import critical_value, effective_rows, linearised

# The variance that theory expects counts for this many rows of the rarer class.
_THEORY_ROWS = 30


@dataclass(frozen=True, eq=False)
class Auc:
    """A sample's AUC. `df` is None unless its rows come in groups."""

    ranking: RankedScores
    design: SampleDesign
    df: int | None

    @cached_property
    def value(self) -> float:
        return self.ranking.auc()

    @cached_property
    def deviations(self) -> Floats | None:
        """Their squares add up to its variance: DeLong's, or Obuchowski's for groups."""
        outcome, weights = self.ranking.outcome, self.design.weights
        rows = np.bincount(outcome, minlength=2)
        if rows.min() < 2 or self.df == 0:
            return None
        own_class, centred = outcome.astype(np.intp), self.ranking.placements() - self.value
        if self.design.is_simple:
            return np.asarray(centred / np.sqrt(rows * (rows - 1.0))[own_class])
        shares = (1 if weights is None else weights) / np.bincount(outcome, weights)[own_class]
        return linearised(self.design, shares * centred)

    def interval(self, method: str) -> tuple[float, float]:
        """Return a 95% interval: "delong" is symmetric, and "score" holds with few positives."""
        if self.deviations is None:
            return np.nan, np.nan
        variance, critical = float(self.deviations @ self.deviations), critical_value(self.df)
        if method == "delong" or len(self.ranking.scores) == 1:
            margin = critical * float(np.sqrt(variance))
            return max(self.value - margin, 0.0), min(self.value + margin, 1.0)
        outcome, weights = self.ranking.outcome, self.design.weights
        sizes = [effective_rows(weights, members) for members in (outcome, ~outcome)]
        return _score_interval(self.value, variance, sizes, critical)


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
