"""Scoring development rows by fits that did not see them. This is what ranks the cells."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.pipeline import Pipeline
from gridrun.classification.results import Fold
from gridrun.classification.sampling import folds_of
from gridrun.core.arrays import Flags, Floats, Labels, Positions, RowWeights, taken
from gridrun.core.errors import GridrunError

FOLDS = 5
# With this many rows, and of the rarer class, one fold ranks as well as five would.
MANY_ROWS, MANY_OF_EACH_CLASS = 20_000, 2_500


@dataclass(frozen=True, eq=False)
class Validation:
    """Some development rows, and their log odds on the scale of the whole fit."""

    rows: Positions
    scores: Floats
    folds: list[Fold]


@dataclass(frozen=True, eq=False)
class Validator:
    """Repeats a cell's whole recipe without each fold. Its arrays cover the whole table."""

    fit_rows: Callable[[Positions], Pipeline]
    answers: pd.DataFrame
    positive: Flags
    weights: RowWeights
    groups: Labels | None
    seed: int

    def run(self, rows: Positions, fitted_odds: float, folds: int | None) -> Validation:
        """Validate in the folds that were asked for, or else as far as the rows allow."""
        if folds:
            return self._scored(rows, fitted_odds, folds, folds)
        rarer = int(np.bincount(self.positive[rows]).min())
        are_many = len(rows) >= MANY_ROWS and rarer >= MANY_OF_EACH_CLASS
        if are_many and self.groups is None:
            return self._scored(rows, fitted_odds, FOLDS, 1)
        try:
            return self._scored(rows, fitted_odds, FOLDS, FOLDS)
        except (GridrunError, ValueError):
            # The model itself could be fitted, so it is kept, and only goes unranked.
            return Validation(rows[:0], np.empty(0), [])

    def _scored(self, rows: Positions, fitted_odds: float, count: int, used: int) -> Validation:
        scores, folds = np.full(len(rows), np.nan), []
        for fold in islice(folds_of(rows, self.positive, count, self.seed, self.groups), used):
            partial = self.fit_rows(rows[~fold])
            # A fold with many positives leaves few to its fit, which would score it too low.
            own = partial.scores(self.answers, rows[fold]) + (fitted_odds - partial.fitted_odds)
            scores[fold] = own
            ranking = RankedScores.of(
                own, self.positive[rows[fold]], taken(self.weights, rows[fold])
            )
            folds.append(Fold(len(own), ranking.ks(), ranking.auc(), partial.used))
        scored = ~np.isnan(scores)
        return Validation(rows[scored], scores[scored], folds)
