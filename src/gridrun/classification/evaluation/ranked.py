"""How well scores separate the two classes of a sample. A score is in log odds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from gridrun.classification.results import CalibrationBin, Curve
from gridrun.core.arrays import Flags, Floats, Labels, Positions, RowWeights
from gridrun.core.privacy import is_describable, smallest_group
from gridrun.preprocessing.coding import DECIMALS


@dataclass(frozen=True)
class RankedScores:
    """The distinct scores of a sample, ascending, with the weight of each class that has them."""

    scores: Floats
    positives: Floats
    negatives: Floats
    # Each row's place among the scores, and its outcome.
    places: Labels
    outcome: Flags

    @classmethod
    def of(cls, scores: Floats, outcome: Flags, weights: RowWeights = None) -> "RankedScores":
        # Rounded, so that equal sums of coefficients tie.
        distinct, places = np.unique(scores.round(DECIMALS), return_inverse=True)
        return cls(distinct, distinct, distinct, places, outcome).weighted(weights)

    def weighted(self, weights: RowWeights) -> "RankedScores":
        """Return the same rows under other weights."""
        cells = np.bincount(2 * self.places + self.outcome, weights, 2 * len(self.scores))
        negatives, positives = cells.reshape(-1, 2).T.astype(np.float64, order="C")
        return RankedScores(self.scores, positives, negatives, self.places, self.outcome)

    @property
    def size(self) -> int:
        return len(self.places)

    @property
    def prevalence(self) -> float:
        return self._mean(self.positives.sum())

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.prevalence < 1

    def _mean(self, total: float) -> float:
        return share_of(total, self.positives.sum() + self.negatives.sum())

    def ks(self) -> float:
        """The largest gap between the two classes' distribution functions."""
        if not self.has_both_classes:
            return np.nan
        return float(np.abs(_cumulative(self.positives) - _cumulative(self.negatives)).max())

    def auc(self) -> float:
        """The area under the ROC curve, with a tie as a half."""
        if not self.has_both_classes:
            return np.nan
        return float(self.positives @ _share_below(self.negatives) / self.positives.sum())

    def placements(self) -> Floats:
        """For each row, the share of the other class that it is in the right order with."""
        beaten, beating = _share_below(self.negatives), 1 - _share_below(self.positives)
        return np.where(self.outcome, beaten[self.places], beating[self.places])

    def rates(self, flagged: Flags) -> dict[str, float]:
        """What flagging some of the distinct scores comes to."""
        hits, alarms = self.positives[flagged].sum(), self.negatives[flagged].sum()
        return {
            "sensitivity": share_of(hits, self.positives.sum()),
            "specificity": share_of(self.negatives[~flagged].sum(), self.negatives.sum()),
            "ppv": share_of(hits, hits + alarms),
            "flagged": self._mean(hits + alarms),
        }

    def share_right(self, flagged: Flags) -> float:
        return 1 - self._mean(self.negatives[flagged].sum() + self.positives[~flagged].sum())

    def accuracy(self, shift: float = 0.0) -> float:
        """The share of rows that are right, when a shifted score of 0 or more is a yes."""
        return self.share_right((self.scores + shift).round(DECIMALS) >= 0)

    def brier(self, shift: float = 0.0) -> float:
        p = expit(self.scores + shift)
        return self._mean(self.positives @ (1 - p) ** 2 + self.negatives @ p**2)

    def mean_probability(self, shift: float = 0.0) -> float:
        return self._mean((self.positives + self.negatives) @ expit(self.scores + shift))

    def _bins(self, most: int, least_rows: int, shift: float) -> list[Floats]:
        """Rows, weight, positives and expected positives in even bins, lowest scores first."""
        rows, weight = np.bincount(self.places), self.positives + self.negatives
        starts = _bin_starts(np.cumsum(rows), max(least_rows, self.size // most))
        parts = rows, weight, self.positives, weight * expit(self.scores + shift)
        return [np.add.reduceat(values, starts) for values in parts]

    def curve(self) -> Curve | None:
        """The ROC and KS curves, in steps that are too coarse to show any one row."""
        if not self.has_both_classes or not is_describable(self.size):
            return None
        _, weight, positives, _ = (
            values[::-1] for values in self._bins(100, smallest_group(), 0.0)
        )
        parts = (weight, positives, weight - positives)
        return Curve(*([0.0, *_cumulative(rows).round(5).tolist()] for rows in parts))

    def calibration(self, shift: float = 0.0) -> list[CalibrationBin]:
        """The predicted and the observed share of positives, by tenths of the score."""
        bins = zip(*self._bins(10, 20, shift), strict=True) if self.size else ()
        return [
            CalibrationBin(int(rows), expected / weight, yes / weight)
            for rows, weight, yes, expected in bins
        ]


def share_of(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def _cumulative(rows: Floats) -> Floats:
    return np.asarray(np.cumsum(rows) / rows.sum())


def _share_below(rows: Floats) -> Floats:
    return np.asarray(_cumulative(rows) - rows / rows.sum() / 2)


def _bin_starts(cumulative: Floats, least: int) -> Positions:
    starts, done = [0], 0.0
    while (end := int(np.searchsorted(cumulative, done + least))) < len(cumulative):
        done = cumulative[end]
        if cumulative[-1] - done < least:
            break
        starts.append(end + 1)
    return np.array(starts)
