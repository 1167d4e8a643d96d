"""Answers as the terms in which a class's log-likelihood is linear."""

from collections.abc import Sequence

import numpy as np

from gridrun.core.arrays import Floats
from gridrun.preprocessing.coding import Coding, design


def terms(columns: Sequence[Coding], codes: Floats, centres: Floats, scales: Floats) -> Floats:
    """Return a line a row, in which a gap is all zeros, and so leaves its item out.

    The unordered columns come first, with an indicator for each answer. The ordered ones then give
    three blocks: whether they were answered, their standard score, and its square. A 1 ends it.
    """
    count = len(columns) - len(centres)
    scores = (codes[:, count:] - centres) / scales
    answered, scores = ~np.isnan(scores), np.nan_to_num(scores)
    indicators = [design(columns[:count], codes[:, :count])] if count else []
    return np.column_stack([*indicators, answered, scores, scores**2, np.ones(len(codes))])


def posteriors(scores: Floats) -> tuple[Floats, Floats]:
    """Return each row's probability of each class and its log-likelihood, from its log joints."""
    top = scores.max(axis=1, keepdims=True)
    shares = np.exp(scores - top)
    totals = shares.sum(axis=1, keepdims=True)
    return shares / totals, (top + np.log(totals)).ravel()
