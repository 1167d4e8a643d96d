"""A classifier's positives and errors, by group and by answer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridrun.classification.bands import units_of
from gridrun.classification.evaluation.scores import RankedScores
from gridrun.classification.grouping.encoders import Groups
from gridrun.classification.grouping.levels import Levels
from gridrun.classification.pipeline import Pipeline
from gridrun.classification.results import Breakdown, GroupErrors, GroupShare
from gridrun.core.arrays import Flags, Floats, Positions
from gridrun.core.privacy import SMALLEST_GROUP, is_describable

MOST_PARTS = 40
MOST_PROFILES = 20


def _parts(column: "pd.Series[Any]", bins: int) -> tuple[list[str], Positions, bool]:
    """Part the rows by their answer, each part large enough to describe.

    Rare answers join other rows: left out, they could be worked out from the totals.
    """
    levels = Levels.of(column, bins=bins)
    codes = levels.codes(column)
    rows = levels.count(codes)
    ordered = levels.reading != "nominal"
    least = max(SMALLEST_GROUP, np.sort(rows)[-MOST_PARTS - 1] + 1 if len(rows) > MOST_PARTS else 0)
    units = units_of(rows, least, in_order=ordered)
    part = np.zeros(len(rows), dtype=np.intp)
    for position, unit in enumerate(units):
        part[unit] = position
    public = [ordered or n >= least for n in rows]
    return [levels.in_words(unit, public) for unit in units], part[codes], ordered


def _shares(
    names: list[str], part: Positions, outcome: Flags, score: Floats | None
) -> list[GroupShare]:
    rows, positives, sums = (np.bincount(part, w, len(names)) for w in (None, outcome, score))
    return [
        GroupShare(int(n), name, yes / n, None if score is None else total / n)
        for name, n, yes, total in zip(names, rows, positives, sums, strict=True)
        if n
    ]


def profiles(
    pipeline: Pipeline,
    answers: pd.DataFrame,
    describe: Sequence[str],
    outcome: Flags,
    score: Floats | None,
) -> Iterator[Breakdown]:
    """Yield the share of positives and the mean score, by the model's groups and by answer."""
    encoder, features = pipeline.encoder, pipeline.used[:MOST_PROFILES]
    for grouping in encoder.groupings if isinstance(encoder, Groups) else ():
        if grouping.feature not in pipeline.used:
            continue
        names = [grouping.in_words([group]) for group in range(len(grouping.names))]
        groups = _shares(names, grouping.codes(answers[grouping.feature]), outcome, score)
        yield Breakdown(grouping.feature, "group", False, groups)
    for feature in dict.fromkeys([*features, *describe]):
        names, part, ordered = _parts(answers[feature], bins=10)
        groups = _shares(names, part, outcome, score)
        yield Breakdown(feature, "answer", ordered, groups)


def errors_by_group(
    described: pd.DataFrame, scores: Floats, outcome: Flags, shift: float
) -> Iterator[GroupErrors]:
    """Yield how the model does within each group of each column, at the fitted cut-off."""
    if not len(described):
        return
    for feature, column in described.items():
        names, part, _ = _parts(column, bins=4)
        for position, name in enumerate(names):
            ranking = RankedScores.of(scores[part == position], outcome[part == position])
            classes = ranking.negatives.sum(), ranking.positives.sum()
            false_positives, false_negatives = (
                wrong / rows if is_describable(rows) else None
                for wrong, rows in zip(ranking.errors(), classes, strict=True)
            )
            yield GroupErrors(
                rows=ranking.size,
                feature=str(feature),
                group=name,
                share=ranking.prevalence,
                predicted=ranking.mean_probability(shift),
                accuracy=ranking.accuracy(),
                false_positive_rate=false_positives,
                false_negative_rate=false_negatives,
                auc=ranking.auc()[0] if is_describable(min(classes)) else None,
            )
