"""A classifier's positives and errors, by group and by answer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridrun.classification.bands import units_of
from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.evaluation.scores import ScoredSample
from gridrun.classification.grouping.encoders import Groups
from gridrun.classification.grouping.levels import Levels
from gridrun.classification.pipeline import Pipeline
from gridrun.classification.results import Breakdown, GroupErrors, GroupShare
from gridrun.core.arrays import Flags, Floats, Positions, RowWeights, or_ones
from gridrun.core.privacy import hidden_shares, is_describable, smallest_group
from gridrun.core.result import Figure
from gridrun.data.design import SampleDesign
from gridrun.data.table import AnswerWords
from gridrun.survey.variance import effective_rows, linearised, share_interval

MOST_PARTS = 40
MOST_PROFILES = 20


def _parts(
    column: "pd.Series[Any]", bins: int, words: Mapping[str, str]
) -> tuple[list[str], Positions, bool]:
    """Part the rows by their answer, each part large enough to describe.

    Rare answers join other rows: left out, they could be worked out from the totals.
    """
    levels = Levels.of(column, bins=bins).worded(words)
    codes = levels.codes(column)
    rows = levels.count(codes)
    ordered = levels.reading != "nominal"
    least = max(
        smallest_group(), np.sort(rows)[-MOST_PARTS - 1] + 1 if len(rows) > MOST_PARTS else 0
    )
    units = units_of(rows, least, in_order=ordered)
    part = np.zeros(len(rows), dtype=np.intp)
    for position, unit in enumerate(units):
        part[unit] = position
    public = [ordered or n >= least for n in rows]
    return [levels.in_words(unit, public) for unit in units], part[codes], ordered


def _shares(
    names: list[str], part: Positions, outcome: Flags, score: Floats | None, weights: RowWeights
) -> list[GroupShare]:
    weights = or_ones(weights, len(part))
    amounts = (None, weights, weights * outcome, None if score is None else weights * score)
    rows, sizes, positives, sums = (np.bincount(part, own, len(names)) for own in amounts)
    hidden = _hidden(part, outcome, len(names))
    return [
        GroupShare(
            int(rows[at]),
            names[at],
            None if hidden[at] else positives[at] / sizes[at],
            None if score is None else sums[at] / sizes[at],
        )
        for at in np.flatnonzero(rows)
    ]


def _hidden(part: Positions, marked: Flags, count: int) -> list[bool]:
    rows, own = (np.bincount(each, minlength=count).tolist() for each in (part, part[marked]))
    return hidden_shares(rows, own)


def profiles(
    pipeline: Pipeline,
    answers: pd.DataFrame,
    describe: Sequence[str],
    outcome: Flags,
    score: Floats | None,
    weights: RowWeights,
    words: AnswerWords,
) -> Iterator[Breakdown]:
    """Yield the share of positives and the mean score, by the model's groups and by answer."""
    encoder, features = pipeline.encoder, pipeline.used[:MOST_PROFILES]
    for grouping in encoder.groupings if isinstance(encoder, Groups) else ():
        if grouping.feature not in pipeline.used:
            continue
        names = [grouping.in_words([group]) for group in range(len(grouping.names))]
        groups = _shares(names, grouping.codes(answers[grouping.feature]), outcome, score, weights)
        yield Breakdown(grouping.feature, "group", False, groups)
    for feature in dict.fromkeys([*features, *describe]):
        names, part, ordered = _parts(answers[feature], 10, words.get(feature, {}))
        groups = _shares(names, part, outcome, score, weights)
        yield Breakdown(feature, "answer", ordered, groups)


def errors_by_group(
    sample: ScoredSample, name: str, described: pd.DataFrame, words: AnswerWords
) -> Iterator[GroupErrors]:
    """Yield how the decision rule does within each group of each column."""
    if not len(described):
        return
    is_wrong = sample.scale.flags(sample.scores) != sample.outcome
    for feature, column in described.items():
        groups, part, _ = _parts(column, 4, words.get(str(feature), {}))
        hidden = _hidden(part, sample.outcome, len(groups))
        for position, group in enumerate(groups):
            # Any of the rates would give a small count of positives away.
            is_shown = not hidden[position]
            rows = np.flatnonzero(part == position)
            outcome, design = sample.outcome[rows], sample.design.take(rows)
            ranking = RankedScores.of(sample.scores[rows], outcome, design.weights)
            flagged = sample.scale.flags(ranking.scores)
            alarms, misses = (
                _rate(is_wrong[rows[members]], design.take(np.flatnonzero(members)))
                if is_shown
                else (None, None)
                for members in (~outcome, outcome)
            )
            yield GroupErrors(
                rows=ranking.size,
                feature=str(feature),
                group=group,
                share=ranking.prevalence if is_shown else None,
                predicted=ranking.mean_probability(sample.shift),
                accuracy=ranking.share_right(flagged) if is_shown else None,
                false_positive_rate=alarms[0],
                false_negative_rate=misses[0],
                auc=ranking.auc() if is_shown and ranking.has_both_classes else None,
                sample=name,
                flagged=ranking.rates(flagged)["flagged"] if is_shown else None,
                false_positive_interval=alarms[1],
                false_negative_interval=misses[1],
            )


def _rate(marked: Flags, design: SampleDesign) -> tuple[Figure, tuple[float, float] | None]:
    """Return the share of marked rows, and its interval, as wide as the design makes it."""
    if not is_describable(len(marked)):
        return None, None
    share, df = float(np.average(marked, weights=design.weights)), design.units_less_one
    rows = effective_rows(design.weights, np.ones_like(marked))
    if not design.is_simple and 0 < share < 1 and df != 0:
        weights = or_ones(design.weights, len(marked))
        deviations = linearised(design, weights * (marked - share) / weights.sum())
        if variance := float(deviations @ deviations):
            rows = min(rows, share * (1 - share) / variance)
    return share, None if df == 0 else share_interval(share, rows, df)
