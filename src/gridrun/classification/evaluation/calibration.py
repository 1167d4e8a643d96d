"""Whether probabilities can be taken at their word: the calibration slope and intercept."""

from contextlib import suppress

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.logistic.design import Dense
from gridrun.classification.logistic.likelihood import Basis, Likelihood, Unsettled, maximise
from gridrun.core.arrays import Floats

# A tree's pure leaf has infinite log odds, and is taken for one in a million.
_SUREST = 13.8
# More scores than this are first gathered into bins so narrow that no shown digit changes.
_MOST_SCORES = 30_000


def slope_and_intercept(ranking: RankedScores, shift: float) -> tuple[float, float]:
    """Return the outcome's slope on the log odds, and what must be added to those to fit its mean.

    They are 1 and 0 for a perfect model. A slope under 1 says that it is too sure of itself.
    """
    if not ranking.has_both_classes:
        return np.nan, np.nan
    scores, positives, totals = _gathered(ranking, shift)
    reach = float(np.abs(scores).max()) + 40
    intercept = brentq(lambda add: totals @ expit(scores + add) - positives.sum(), -reach, reach)
    yes, no = scores[positives > 0], scores[totals > positives]
    # Where the classes do not overlap, the slope is infinite.
    if yes.min() < no.max() and no.min() < yes.max():
        with suppress(Unsettled):
            return _slope(scores, positives, totals), intercept
    return np.nan, intercept


def _gathered(ranking: RankedScores, shift: float) -> tuple[Floats, Floats, Floats]:
    scores = np.nan_to_num(ranking.scores + shift, posinf=_SUREST, neginf=-_SUREST)
    positives, totals = ranking.positives, ranking.positives + ranking.negatives
    if len(scores) <= _MOST_SCORES:
        return scores, positives, totals
    starts = np.flatnonzero(np.diff(scores.round(3), prepend=-np.inf))
    sums, positives, totals = np.add.reduceat([scores * totals, positives, totals], starts, axis=1)
    return sums / totals, positives, totals


def _slope(scores: Floats, positives: Floats, totals: Floats) -> float:
    span, lines = float(np.ptp(scores)), np.arange(len(scores))
    design = Dense(np.column_stack([np.ones(len(scores)), (scores - scores.mean()) / span]))
    outcome, weights = np.repeat([True, False], len(lines)), np.r_[positives, totals - positives]
    likelihood = Likelihood(design, np.tile(lines, 2), outcome, weights)
    return float(maximise(Basis([(0,), (1,)], 2), likelihood.origin()).coefficients[1] / span)
