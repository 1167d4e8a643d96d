"""The samples that a classifier is scored on, and its line of results for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from gridrun.classification.evaluation.scores import RankedScores
from gridrun.classification.results import SampleSummary
from gridrun.core.arrays import Flags, Floats
from gridrun.core.plain import Scalar


@dataclass(frozen=True, eq=False)
class ScoredSample:
    """Scored rows. `scores` are log odds on the fitted scale."""

    name: str
    # As in `SampleSummary`.
    rows_of: str
    scores: Floats
    outcome: Flags
    balanced: bool
    # What moves the scores to this sample's prevalence: one half, or else the population's.
    shift: float

    @cached_property
    def ranking(self) -> RankedScores:
        return RankedScores.of(self.scores, self.outcome)

    def row(self, features: int, metrics: Mapping[str, Callable[..., float]]) -> dict[str, Scalar]:
        ranking = self.ranking
        auc, low, high = ranking.auc()
        row: dict[str, Scalar] = {
            "sample": self.name,
            "n": ranking.size,
            "ks": ranking.ks(),
            "accuracy": ranking.accuracy(),
            "auc": auc,
            "auc_low": low,
            "auc_high": high,
            "majority_accuracy": max(ranking.prevalence, 1 - ranking.prevalence),
            "accuracy_shifted": ranking.accuracy(self.shift),
            "brier": ranking.brier(self.shift),
            "prevalence": ranking.prevalence,
            "mean_probability": ranking.mean_probability(self.shift),
            "features": features,
        }
        for name, metric in metrics.items():
            row[name] = np.nan
            if ranking.has_both_classes:
                row[name] = float(metric(self.outcome, expit(self.scores + self.shift)))
        return row

    def summary(self) -> SampleSummary:
        curves = self.ranking.curve(), self.ranking.calibration(self.shift)
        return SampleSummary(self.name, self.rows_of, self.balanced, *curves)
