"""A table's target as a yes/no outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gridrun.classification.results import TargetRule
from gridrun.core.arrays import Flags, Floats, Positions
from gridrun.core.errors import DataError
from gridrun.core.result import RowsLeft
from gridrun.data.table import Target, kind_of
from gridrun.preprocessing.coding import DECIMALS, as_text, categories_of, numbers_of


@dataclass(frozen=True, eq=False)
class Outcome:
    """The outcome of every row of a table, and which rows have one."""

    rows: Positions
    positive: Flags
    # The quantity that the outcome was cut from, if it was.
    score: Floats | None
    rule: TargetRule
    # The rows left after each step that can drop some.
    steps: list[RowsLeft]


def outcome_of(column: "pd.Series[Any]", target: Target) -> Outcome:
    """Apply a target's rule to its column. Quantiles are linear, and those of this column."""
    known = column.notna().to_numpy()
    steps = [RowsLeft("target_known", int(known.sum()), target.column)]
    score, wanted, fences, threshold = None, None, None, target.threshold
    if target.quantile is None and threshold is None:
        (answers, positions), wanted = categories_of(column), as_text(target.positive)
        positive = np.array([*(as_text(answer) == wanted for answer in answers), False])[positions]
    elif kind_of(column) != "numeric":
        raise DataError(
            f'The target "{target.column}" is not numeric, so it has no quantile or threshold. '
            "Name the answer that counts as yes with dataset.target.positive."
        )
    else:
        # Rounded, so that a mean of scores that equals the threshold is not a last digit under it.
        score = numbers_of(column).round(DECIMALS)
        if target.fences and known.any():
            low, high = np.quantile(score[known], [0.25, 0.75])
            fences = _rounded(low - 1.5 * (high - low)), _rounded(high + 1.5 * (high - low))
            known = (score >= fences[0]) & (score <= fences[1])
            steps.append(RowsLeft("inside_fences", int(known.sum()), target.column))
        if threshold is None:
            cut = np.quantile(score[known], target.quantile or 0.0) if known.any() else np.nan
            threshold = _rounded(cut)
        positive = score >= threshold
    counts = int(known.sum()), int(positive[known].sum())
    rule = TargetRule(target.column, wanted, threshold, fences, *counts)
    return Outcome(np.flatnonzero(known), positive, score, rule, steps)


def _rounded(value: float) -> float:
    return float(np.round(value, DECIMALS))
