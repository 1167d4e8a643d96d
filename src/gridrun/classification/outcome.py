"""A table's target as a yes/no outcome."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gridrun.classification.results import TargetRule
from gridrun.core.arrays import Flags, Floats, Positions, RowWeights, as_rows, quantiles, taken
from gridrun.core.errors import DataError
from gridrun.core.result import RowsLeft
from gridrun.data.table import Table, Target, kind_of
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
    # If the target is a set of plausible values: `positive` by each of those after the first.
    further: tuple[Flags, ...] = ()


def outcome_in(table: Table, target: Target) -> Outcome:
    """Apply a target's rule to a table, and to each of its plausible values by itself."""
    values = table.values_of(target.column)
    first, *others = (outcome_of(own, target, table.design.weights) for own in values)
    first.rule.words = table.answers.get(target.column, {}).get(first.rule.positive or "")
    if not others:
        return first
    rows = functools.reduce(np.intersect1d, (own.rows for own in others), first.rows)
    first.steps[-1].rows = first.rule.rows = len(rows)
    first.rule.positives = round(np.mean([own.positive[rows].sum() for own in (first, *others)]))
    if first.rule.threshold is not None:
        first.rule.threshold = _rounded(
            np.mean([own.rule.threshold or 0 for own in (first, *others)])
        )
    return replace(first, rows=rows, further=tuple(own.positive for own in others))


def outcome_of(column: "pd.Series[Any]", target: Target, weights: RowWeights = None) -> Outcome:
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
            low, high = quantiles(score[known], [0.25, 0.75], as_rows(taken(weights, known)))
            fences = _rounded(low - 1.5 * (high - low)), _rounded(high + 1.5 * (high - low))
            known = (score >= fences[0]) & (score <= fences[1])
            steps.append(RowsLeft("inside_fences", int(known.sum()), target.column))
        if threshold is None:
            rows = as_rows(taken(weights, known))
            cut = quantiles(score[known], target.quantile or 0.0, rows) if known.any() else np.nan
            threshold = _rounded(cut)
        positive = score >= threshold
    counts = int(known.sum()), int(positive[known].sum())
    rule = TargetRule(target.column, wanted, threshold, fences, *counts)
    return Outcome(np.flatnonzero(known), positive, score, rule, steps)


def _rounded(value: Any) -> float:
    return float(np.round(value, DECIMALS))
