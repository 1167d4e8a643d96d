"""Whether a table holds groups, and how many. Any algorithm returns some, and can do so stably.

Three questions are put to a seeded sample of the rows, whatever algorithm a cell uses:

1. Do they cluster more tightly than one continuum with the same items and correlations? That is
   the parametric bootstrap of Hennig and Lin (2015), Statistics and Computing 25, 821-833.
2. Do they thin out between the clusters? A trait that is flat or skewed passes 1, but not this.
3. Failing those, do the answers at least go together more than the same columns shuffled?
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from gridrun.clustering.evidence.continuum import Continuum
from gridrun.clustering.evidence.cuts import FLAT, cuts_of, leading_axes, rests_on_one, separation
from gridrun.clustering.evidence.sample import Sample, sample_of
from gridrun.clustering.results import Z_NEEDED, AgainstContinuum, Evidence, sets_few_apart
from gridrun.core.arrays import Floats
from gridrun.preprocessing.group_counts import CodedAnswers

FEWEST_ROWS = 20
MOST_GROUPS = 10
FEWEST_AXES = 3
# More rows would only show ever smaller ways in which a real trait is not normal.
ROWS_AGAINST_CONTINUUM = 2000
# How many tables are drawn to compare with.
DRAWS = 19


def weigh_evidence(
    coded: CodedAnswers, weights: Mapping[str, float], reversed_items: Collection[str] = ()
) -> Evidence:
    """Test the columns named in `weights`."""
    rng = np.random.default_rng(0)
    sample = sample_of(coded, weights, reversed_items, rng)
    if sample.rows < FEWEST_ROWS or len(sample.weights) < 2:
        return Evidence("untested", sample.rows)
    rows = min(sample.rows, ROWS_AGAINST_CONTINUUM)
    by_k = _against_continuum(sample.scores[:rows], sample.weights, rng)
    if any(own.is_separated for own in by_k):
        return Evidence("separated", rows, sample.without_straight_liners, by_k)
    if _go_together(sample, rng):
        return Evidence("structure", rows, sample.without_straight_liners, by_k)
    return Evidence("none", sample.rows, sample.without_straight_liners)


def _go_together(sample: Sample, rng: Generator) -> bool:
    """Compare the squared covariances with those of the columns shuffled one by one."""
    lines = sample.indicators.T.astype(np.float32, order="C")
    orders = rng.permuted(np.tile(np.arange(sample.rows), (len(sample.weights), 1)), axis=1)
    shuffled = np.take_along_axis(lines, orders[sample.owners], axis=1)
    columns = np.split(lines, np.flatnonzero(np.diff(sample.owners)) + 1)
    inside = sum(map(_squared_products, columns))
    figures = [_squared_products(lines)]
    for _ in range(DRAWS):
        # Turning each shuffled column by a step of its own is as good as a new shuffle, and quick.
        steps = rng.integers(sample.rows, size=len(columns))[sample.owners]
        turned = np.array([np.roll(*pair) for pair in zip(shuffled, steps, strict=True)])
        figures.append(_squared_products(turned))
    # A cube root makes a sum of squares near normal.
    own, *others = np.cbrt(np.maximum(np.array(figures) - inside, 0))
    return bool(own - np.mean(others) > Z_NEEDED * np.std(others, ddof=1) + 1e-4 * own)


def _squared_products(lines: Any) -> float:
    products = lines @ lines.T if len(lines) < lines.shape[1] else lines.T @ lines
    return float(np.square(products, dtype=np.float64).sum())


def _against_continuum(scores: Floats, weights: Floats, rng: Generator) -> list[AgainstContinuum]:
    rows, scales = len(scores), np.sqrt(weights)
    scores = (scores - np.nanmean(scores, axis=0)) / np.nanstd(scores, axis=0).clip(1e-9)
    continuum = Continuum(scores)
    points = np.nan_to_num(scores) * scales
    own, variances = leading_axes(points, MOST_GROUPS - 1)
    # Marchenko and Pastur's bound on the variance of an axis of noise.
    noise = weights.mean() * (1 + (len(scales) / rows) ** 0.5) ** 2
    count = min(max(int((variances > noise).sum()), FEWEST_AXES), len(variances))
    tables = [own[:count]]
    for _ in range(DRAWS):
        drawn, spreads = leading_axes(continuum.draw(rng) * scales, count)
        # With the data's own variances, only the cloud's shape can differ.
        tables.append(drawn * np.sqrt(variances[:count] / spreads)[:, None])
    found = []
    most = min(MOST_GROUPS, rows // 10)
    for k, (left, labels) in enumerate(cuts_of(np.array(tables), most), 2):
        logs = np.log(left)
        gain, spread = logs[1:].mean() - logs[0], max(logs[1:].std(ddof=1), 1e-3)
        apart, smallest = separation(tables[0], labels, k), np.bincount(labels, minlength=k).min()
        is_separated = (
            gain > Z_NEEDED * spread
            and apart > FLAT
            and not sets_few_apart(smallest, rows)
            and not rests_on_one(points, labels, continuum.is_stepped)
        )
        # Further digits would only be those of the draws.
        figures = np.round([left[0], np.exp(logs[1:].mean()), gain, spread, apart], 4).tolist()
        found.append(AgainstContinuum(k, bool(is_separated), *figures))
    return found
