"""A logistic model as a sum of log odds, one for each answer: what the calculator adds up."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd

from gridrun.classification.grouping.encoders import Groups, Points
from gridrun.classification.grouping.levels import Levels
from gridrun.classification.pipeline import Pipeline
from gridrun.classification.results import Effects, FeatureEffects
from gridrun.core.arrays import Floats, Positions
from gridrun.core.privacy import is_describable
from gridrun.preprocessing.coding import DECIMALS, Coding, as_text, design, encode, numbers_of
from gridrun.preprocessing.representations import Affine


def effects_of(
    pipeline: Pipeline, answers: pd.DataFrame, pool: Positions, fitted: Positions
) -> Effects:
    """Return the intercept, and what each feature adds to it, with its average over the `pool`."""
    encoder, model = pipeline.encoder, pipeline.classifier
    intercept, weights = float(model.intercept_[0]), model.coef_[0]
    if isinstance(encoder, Groups):
        grouped = _grouped(encoder, weights, answers, pool)
        return Effects(
            intercept, [_with_range(p, answers[p.feature].take(fitted)) for p in grouped]
        )
    # Only an affine preprocessing is saved, and so has a calculator.
    affine = cast(Affine, cast(Points, encoder).affine)
    weights = weights if affine.axes_ is None else affine.axes_ @ weights
    intercept -= 0.0 if affine.mean_ is None else float(affine.mean_ @ weights)
    ends = np.cumsum([column.width for column in affine.columns_])[:-1]
    parts = []
    for column, own in zip(affine.columns_, np.split(weights * affine.scale_, ends), strict=True):
        given = answers[column.name].take(fitted)
        counts = given.value_counts(dropna=False)
        if not is_describable(len(given) - counts.iloc[0]):
            # Any other answer's effect would describe the few who gave it.
            intercept += float(_log_odds(column, own, counts.index[:1])[0])
            continue
        shares = answers[column.name].take(pool).value_counts(normalize=True, dropna=False)
        average = float(shares.to_numpy() @ _log_odds(column, own, shares.index))
        words = cast(Points, encoder).words.get(column.name, {})
        parts.append(_with_range(_coded(column, own, given, average, words), given))
    return Effects(intercept, parts)


def _grouped(
    groups: Groups, weights: Floats, answers: pd.DataFrame, pool: Positions
) -> Iterator[FeatureEffects]:
    ends = np.cumsum([len(grouping.names) for grouping in groups.groupings])
    for grouping, own in zip(groups.groupings, np.split(weights, ends), strict=False):
        average = float(own[grouping.codes(answers[grouping.feature].take(pool))].mean())
        levels, effects = grouping.levels, own[list(grouping.group_of)].tolist()
        about = levels.reading, levels.names, levels.cuts, grouping.rows, grouping.public
        yield FeatureEffects(grouping.feature, average, *about, effects, words=levels.words)


def _with_range(part: FeatureEffects, given: "pd.Series[Any]") -> FeatureEffects:
    """Add a quantity's usual value, and round limits: its very ends may be one person's."""
    numbers = numbers_of(given.dropna()) if part.reading in ("values", "ranges") else np.empty(0)
    if len(numbers) and (span := float(np.ptp(numbers))):
        power = 10 ** math.floor(math.log10(span / 10))
        step = next(step * power for step in (1, 2, 5, 10) if step * power >= span / 10)
        are_whole = bool((numbers == numbers.round()).all())
        step = max(step, 1) if are_whole else step
        ends = math.floor(numbers.min() / step + 1e-9), math.ceil(numbers.max() / step - 1e-9)
        part.limits = round(ends[0] * step, DECIMALS), round(ends[1] * step, DECIMALS)
        digits = 1 - math.floor(math.log10(step))
        part.typical = round(float(np.median(numbers)), min(digits, 0) if are_whole else digits)
    return part


def _log_odds(column: Coding, weights: Floats, values: Any) -> Floats:
    return design([column], encode([column], pd.DataFrame({column.name: values}))) @ weights


def _coded(
    column: Coding,
    weights: Floats,
    given: "pd.Series[Any]",
    average: float,
    words: Mapping[str, str],
) -> FeatureEffects:
    levels, examples = _levels(column, given, words)
    levels = levels.worded(words)
    rows = levels.count(levels.codes(given)).tolist()
    public = levels.public(rows)
    *effects, gap = _log_odds(column, weights, [*examples, None]).tolist()
    # An answer that is none of an unordered column's levels sets none of its indicators.
    unknown = gap if column.ordered else 0.0
    effects = [effect if shown else unknown for effect, shown in zip(effects, public, strict=True)]
    about = levels.reading, levels.names, levels.cuts, rows, public
    part = FeatureEffects(
        column.name, average, *about, [*effects, gap, unknown], words=levels.words
    )
    if levels.reading == "ranges" and column.ordered:
        low, high = _log_odds(column, weights, [column.low, column.low + column.span])
        part.slope = (high - low) / (column.span or 1.0)
    return part


def _levels(
    column: Coding, given: "pd.Series[Any]", words: Mapping[str, str]
) -> tuple[Levels, list[Any]]:
    """Return a column's levels, and an answer in each."""
    if column.asymmetric:
        return Levels("ordinal", ("no", "yes")), [0.0, 1.0]
    if column.cuts:
        return Levels.between(column.cuts), [*column.cuts, 2 * abs(column.cuts[-1]) + 1]
    if column.ordered and not column.is_text:
        values = Levels.of(given)
        # A quantity with two values, or with words for them, is a choice.
        if values.reading == "values" and (len(values.names) == 2 or values.worded(words).words):
            return values, list(map(float, values.names))
        return Levels.between(()), [0.0]
    in_order = column.ordered and given.cat.ordered
    names = tuple(map(as_text, column.levels))
    return Levels("ordinal" if in_order else "nominal", names), list(column.levels)
