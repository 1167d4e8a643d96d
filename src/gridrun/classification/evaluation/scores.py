"""How well scores separate the two classes of a sample. A score is in log odds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, ndtri

from gridrun.classification.results import CalibrationBin, Curve, SampleSummary
from gridrun.core.arrays import Flags, Floats, Positions
from gridrun.core.plain import Scalar
from gridrun.core.privacy import SMALLEST_GROUP, is_describable
from gridrun.preprocessing.coding import DECIMALS

Z95 = float(ndtri(0.975))


@dataclass(frozen=True)
class RankedScores:
    """The distinct scores of a sample, ascending, with the rows of each class that have them."""

    scores: Floats
    positives: Floats
    negatives: Floats

    @classmethod
    def of(cls, scores: Floats, outcome: Flags) -> "RankedScores":
        # Rounded, so that equal sums of coefficients tie.
        rounded = scores.round(DECIMALS)
        distinct, rows = np.unique(rounded, return_counts=True)
        up_to = np.searchsorted(np.sort(rounded[outcome]), distinct, "right")
        positives = np.diff(up_to, prepend=0)
        return cls(distinct, positives.astype(np.float64), (rows - positives).astype(np.float64))

    @property
    def size(self) -> int:
        return int(self.positives.sum() + self.negatives.sum())

    @property
    def prevalence(self) -> float:
        return float(self.positives.sum()) / self.size if self.size else np.nan

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.prevalence < 1

    def ks(self) -> float:
        """The largest gap between the two classes' distribution functions."""
        if not self.has_both_classes:
            return np.nan
        return float(np.abs(_cumulative(self.positives) - _cumulative(self.negatives)).max())

    def auc(self) -> tuple[float, float, float]:
        """The area under the ROC curve, with a tie as a half, and DeLong's 95% interval."""
        if not self.has_both_classes:
            return np.nan, np.nan, np.nan
        yes, no = self.positives, self.negatives
        beaten = _cumulative(no) - no / no.sum() / 2
        beating = 1 - _cumulative(yes) + yes / yes.sum() / 2
        area = float(yes @ beaten / yes.sum())
        if min(yes.sum(), no.sum()) < 2:
            return area, np.nan, np.nan
        variance = sum(
            rows @ (placement - area) ** 2 / (rows.sum() - 1) / rows.sum()
            for rows, placement in ((yes, beaten), (no, beating))
        )
        margin = Z95 * float(np.sqrt(variance))
        return area, max(area - margin, 0.0), min(area + margin, 1.0)

    def errors(self, shift: float = 0.0) -> tuple[int, int]:
        """The false positives and false negatives, when a shifted score of 0 or more is a yes."""
        yes = (self.scores + shift).round(DECIMALS) >= 0
        return int(self.negatives[yes].sum()), int(self.positives[~yes].sum())

    def accuracy(self, shift: float = 0.0) -> float:
        return 1 - sum(self.errors(shift)) / self.size if self.size else np.nan

    def brier(self, shift: float = 0.0) -> float:
        p = expit(self.scores + shift)
        total = float(self.positives @ (1 - p) ** 2 + self.negatives @ p**2)
        return total / self.size if self.size else np.nan

    def mean_probability(self, shift: float = 0.0) -> float:
        total = float((self.positives + self.negatives) @ expit(self.scores + shift))
        return total / self.size if self.size else np.nan

    def _bins(self, most: int, least_rows: int, shift: float) -> tuple[Any, Any, Any]:
        """Rows, positives and mean probability in bins of near equal size, lowest scores first."""
        rows = self.positives + self.negatives
        starts = _bin_starts(np.cumsum(rows), max(least_rows, self.size // most))
        sizes, positives, expected = (
            np.add.reduceat(values, starts)
            for values in (rows, self.positives, rows * expit(self.scores + shift))
        )
        return sizes, positives, expected / sizes

    def curve(self) -> Curve | None:
        """The ROC and KS curves, in steps that are too coarse to show any one row."""
        if not self.has_both_classes or not is_describable(self.size):
            return None
        sizes, positives, _ = (values[::-1] for values in self._bins(100, SMALLEST_GROUP, 0.0))
        parts = (sizes, positives, sizes - positives)
        return Curve(*([0.0, *_cumulative(rows).round(5).tolist()] for rows in parts))

    def calibration(self, shift: float = 0.0) -> list[CalibrationBin]:
        """The predicted and the observed share of positives, by tenths of the score."""
        bins = zip(*self._bins(10, 20, shift), strict=True) if self.size else ()
        return [CalibrationBin(int(n), predicted, yes / n) for n, yes, predicted in bins]


def _cumulative(rows: Floats) -> Floats:
    return np.asarray(np.cumsum(rows) / rows.sum())


def _bin_starts(cumulative: Floats, least: int) -> Positions:
    starts, done = [0], 0.0
    while (end := int(np.searchsorted(cumulative, done + least))) < len(cumulative):
        done = cumulative[end]
        if cumulative[-1] - done < least:
            break
        starts.append(end + 1)
    return np.array(starts)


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
