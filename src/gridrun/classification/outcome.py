"""A table's target as a yes/no outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gridrun.classification.grouping.levels import DECIMALS, as_text, numbers_of
from gridrun.core.arrays import Flags, Floats, Positions
from gridrun.core.cell import Json
from gridrun.core.errors import DataError
from gridrun.data.table import Target, kind_of


@dataclass(frozen=True, eq=False)
class Outcome:
    """The outcome of every row of a table, and which rows have one."""

    rows: Positions
    positive: Flags
    # The quantity that the outcome was cut from, if it was.
    score: Floats | None
    rule: str
    # The rows left after each step that can drop some.
    steps: list[Json]
    threshold: float | None = None
    fences: tuple[float, float] | None = None

    @property
    def class_sizes(self) -> tuple[int, int]:
        positives = int(self.positive[self.rows].sum())
        return len(self.rows) - positives, positives


def outcome_of(column: "pd.Series[Any]", target: Target) -> Outcome:
    """Apply a target's rule to its column. Quantiles are linear, and those of this column."""
    known = column.notna().to_numpy()
    steps = [{"step": f"{target.column} is known", "rows": int(known.sum())}]
    if target.quantile is None and target.threshold is None:
        answers = pd.Categorical(column)
        wanted = as_text(target.positive)
        chosen = np.array([*(as_text(answer) == wanted for answer in answers.categories), False])
        rule = f"{target.column} is {wanted}"
        return Outcome(np.flatnonzero(known), chosen[answers.codes], None, rule, steps)
    if kind_of(column) != "numeric":
        raise DataError(
            f'The target "{target.column}" is not numeric, so it has no quantile or threshold. '
            "Name the answer that counts as yes with dataset.target.positive."
        )
    # Rounded, so that a mean of scores that equals the threshold is not a last digit under it.
    score, fences, threshold = numbers_of(column), None, target.threshold
    if target.fences and known.any():
        low, high = np.quantile(score[known], [0.25, 0.75])
        fences = _rounded(low - 1.5 * (high - low)), _rounded(high + 1.5 * (high - low))
        known = (score >= fences[0]) & (score <= fences[1])
        steps.append({"step": f"{target.column} is inside the fences", "rows": int(known.sum())})
    if threshold is None:
        cut = np.quantile(score[known], target.quantile or 0.0) if known.any() else np.nan
        threshold = _rounded(cut)
    rule = f"{target.column} is {threshold:.6g} or more"
    return Outcome(np.flatnonzero(known), score >= threshold, score, rule, steps, threshold, fences)


def _rounded(value: float) -> float:
    return float(np.round(value, DECIMALS))
