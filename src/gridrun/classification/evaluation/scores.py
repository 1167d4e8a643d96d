"""A sample of scored rows, and its line of the results."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from gridrun.classification.decision import is_flagged
from gridrun.classification.evaluation.auc import Auc
from gridrun.classification.evaluation.calibration import slope_and_intercept
from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.results import SampleSummary
from gridrun.core.arrays import Flags, Floats, Positions
from gridrun.core.plain import Scalar
from gridrun.data.design import SampleDesign
from gridrun.preprocessing.weights import metric_weights


@dataclass(frozen=True)
class Scale:
    """How to read a fit's scores, which are log odds among the rows as they were fitted."""

    fitted_odds: float
    # What moves them to the population's log odds.
    shift: float
    # The least population probability that is flagged.
    cutoff: float

    def flags(self, scores: Floats) -> Flags:
        return np.asarray(is_flagged(scores + self.shift, self.cutoff))


@dataclass(frozen=True, eq=False)
class ScoredSample:
    """Some rows of a table, with their scores."""

    name: str
    # As in `SampleSummary`.
    rows_of: str
    rows: Positions
    scores: Floats
    # By each plausible value, or only one.
    outcomes: list[Flags]
    design: SampleDesign
    balanced: bool
    scale: Scale

    @property
    def shift(self) -> float:
        """What moves the scores to this sample's prevalence: one half, or else the population's."""
        return -self.scale.fitted_odds if self.balanced else self.scale.shift

    @property
    def outcome(self) -> Flags:
        return self.outcomes[0]

    @cached_property
    def ranking(self) -> RankedScores:
        return RankedScores.of(self.scores, self.outcome, self.design.weights)

    @cached_property
    def _rankings(self) -> list[RankedScores]:
        others = (replace(self.ranking, outcome=own) for own in self.outcomes[1:])
        return [self.ranking, *(own.weighted(self.design.weights) for own in others)]

    @cached_property
    def auc(self) -> Auc:
        first, *others = (Auc.of(ranking, self.design) for ranking in self._rankings)
        return Auc.pooled([first, *others]) if others else first

    def row(
        self, features: int, interval: str, metrics: Mapping[str, Callable[..., float]]
    ) -> dict[str, Scalar]:
        """Return its line of the results. Plausible values' figures are averaged."""
        each = [self._figures(ranking, metrics) for ranking in self._rankings]
        row: dict[str, Scalar] = {"sample": self.name, "n": len(self.rows)}
        row |= {name: sum(own[name] for own in each) / len(each) for name in each[0]}
        row["auc_low"], row["auc_high"] = self.auc.interval(interval)
        return row | {"features": features}

    def _figures(
        self, ranking: RankedScores, metrics: Mapping[str, Callable[..., float]]
    ) -> dict[str, float]:
        slope, intercept = slope_and_intercept(ranking, self.shift)
        # The blanks keep their places among the columns for `row`.
        figures = {
            "ks": ranking.ks(),
            "accuracy": ranking.accuracy(),
            "auc": ranking.auc(),
            "auc_low": np.nan,
            "auc_high": np.nan,
            "majority_accuracy": max(ranking.prevalence, 1 - ranking.prevalence),
            "accuracy_shifted": ranking.accuracy(self.shift),
            "brier": ranking.brier(self.shift),
            "prevalence": ranking.prevalence,
            "mean_probability": ranking.mean_probability(self.shift),
            "features": np.nan,
            "cutoff": self.scale.cutoff,
            **ranking.rates(self.scale.flags(ranking.scores)),
            "calibration_slope": slope,
            "calibration_intercept": intercept,
        }
        for name, metric in metrics.items():
            figures[name], weighted = np.nan, metric_weights(metric, self.design.weights)
            if ranking.has_both_classes:
                figures[name] = float(
                    metric(ranking.outcome, expit(self.scores + self.shift), **weighted)
                )
        return figures

    def summary(self) -> SampleSummary:
        curves = self.ranking.curve(), self.ranking.calibration(self.shift)
        parts = (part for part in (self.rows, self.design.units) if part is not None)
        key = hashlib.sha256(b"".join(part.astype("<i8").tobytes() for part in parts)).hexdigest()
        return SampleSummary(self.name, self.rows_of, self.balanced, *curves, key[:16], self.auc.df)
