"""The rows and columns that are tested for groups, as standard scores."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gridrun.core.arrays import Flags, Floats, Labels
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.preprocessing.group_counts import CodedAnswers, CodedColumn

MOST_ROWS = 5000
# The share of the rows under which an answer, or a quantity's tail, would only make outliers.
RARE = 0.01
# So many items on one scale show a straight-liner.
_FEWEST_ITEMS = 8
# The correlation of a column with its copy, and a squared z.
_SAME, _FAR_BEYOND_CHANCE = 0.97, 25


@dataclass(frozen=True)
class Sample:
    rows: int
    # Whether any rows were left out for giving one answer throughout.
    without_straight_liners: bool
    weights: Floats
    # A column for each ordered column and each other answer, 0 in a gap; and whose each is.
    indicators: Floats
    owners: Labels
    # A column a column, NaN in a gap. Answers with no order have been given one.
    scores: Floats


def sample_of(
    coded: CodedAnswers,
    weights: Mapping[str, float],
    reversed_items: Collection[str],
    rng: Generator,
) -> Sample:
    columns = [column for column in coded.columns if weights.get(column.name)]
    straight = _straight_liners([own for own in columns if own.name not in reversed_items], coded)
    rows = rng.permutation(np.flatnonzero(~straight))[:MOST_ROWS]
    blocks = [(_block(column, rows), weights[column.name]) for column in columns]
    # Sorted by what they hold, so that the order of the columns cannot matter.
    blocks = sorted((own for own in blocks if own[0].size), key=lambda own: own[0].tobytes())
    sizes = np.array([weight for _, weight in blocks])
    owners = np.arange(len(blocks)).repeat([block.shape[1] for block, _ in blocks])
    whole = np.hstack([np.empty((len(rows), 0)), *(block for block, _ in blocks)])
    indicators = np.nan_to_num(whole) * np.sqrt(sizes[owners])
    scores = np.empty((len(rows), len(blocks)))
    for at, (block, _) in enumerate(blocks):
        scores[:, at] = (
            block[:, 0] if block.shape[1] == 1 else _ordered(block, indicators, owners != at)
        )
    kept = ~_echoes(scores)
    indicators, owners = indicators[:, kept[owners]], (kept.cumsum() - 1)[owners[kept[owners]]]
    return Sample(len(rows), bool(straight.any()), sizes[kept], indicators, owners, scores[:, kept])


def _echoes(scores: Floats) -> Flags:
    """Mark the columns that repeat another, or that a yes/no question's answer settles.

    They part the rows by the questionnaire's design, and not by what the people are like.
    """
    filled, answered = np.nan_to_num(scores), np.isfinite(scores) * 1.0
    lengths = np.linalg.norm(filled, axis=0)
    repeats = np.abs(filled.T @ filled) > _SAME * np.outer(lengths, lengths)
    echoes = np.zeros(scores.shape[1], dtype=bool)
    for at, own in enumerate(scores.T):
        if echoes[at]:
            continue
        settled, values = repeats[at], np.unique(own[~np.isnan(own)])
        for rows in (own == value for value in values) if len(values) == 2 else ():
            counts, sums = rows @ answered, rows @ filled
            is_constant = counts * (rows @ filled**2) - sums**2 < 1e-9 * counts**2
            # Far more rows agree than chance would make.
            settled = settled | (is_constant & (sums**2 > _FAR_BEYOND_CHANCE * counts))
        echoes |= settled & (np.arange(len(echoes)) != at)
    # Where most columns agree so well, it is the people who do.
    return echoes if 3 * echoes.sum() < len(echoes) else np.zeros_like(echoes)


def _straight_liners(columns: Sequence[CodedColumn], coded: CodedAnswers) -> Flags:
    """Mark the rows that ticked one box throughout: a style of answering, and no group."""
    nobody = np.zeros(coded.slots.shape[1], dtype=bool)
    scales = Counter(tuple(sorted(own.levels)) for own in columns if len(own.levels) > 2)
    scale = max(sorted(scales), key=scales.__getitem__, default=())
    items = [own for own in columns if own.levels and set(own.levels) <= set(scale)]
    if len(items) < _FEWEST_ITEMS:
        return nobody
    ticked = np.array([np.array([*map(scale.index, c.levels), np.nan])[c.codes] for c in items])
    straight: Flags = np.fmin.reduce(ticked) == np.fmax.reduce(ticked)
    straight &= np.isfinite(ticked).sum(axis=0) >= _FEWEST_ITEMS
    # Where so many do, it is what they think.
    return straight if straight.mean() < 1 / 3 else nobody


def _block(column: CodedColumn, rows: Labels) -> Floats:
    """Return a column's standard scores, or its answers' indicators, each of variance up to 1."""
    codes = column.codes[rows]
    if not (answered := codes >= 0).any():
        return np.empty((len(rows), 0))
    if column.values is not None:
        values = column.values[rows]
        if column.is_quantity:
            values = values.clip(*np.quantile(values[answered], [RARE, 1 - RARE]))
        varies = np.nanmin(values) < np.nanmax(values)
        return _standard(values)[:, None] if varies else np.empty((len(rows), 0))
    counts = np.bincount(codes[answered])
    common = np.flatnonzero(counts >= max(SMALLEST_GROUP, RARE * len(rows)))
    shares = counts[common] / counts.sum()
    block = np.where(answered[:, None], ((codes[:, None] == common) - shares) / shares**0.5, np.nan)
    block = block[:, shares < 1]
    return _standard(block[:, 0])[:, None] if block.shape[1] == 1 else block


def _ordered(block: Floats, indicators: Floats, others: Flags) -> Floats:
    """Score a column's answers so that they go as closely as can be with the other columns."""
    links = (np.nan_to_num(block).T @ indicators)[:, others]
    scores = block @ np.linalg.eigh(links @ links.T)[1][:, -1]
    scores = scores if np.nanstd(scores) > 1e-6 else block[:, 0]
    # An axis has no sign of its own.
    return _standard(scores * np.sign(scores[np.nanargmax(np.abs(scores).round(6))]))


def _standard(values: Floats) -> Floats:
    return np.asarray((values - np.nanmean(values)) / np.nanstd(values))
