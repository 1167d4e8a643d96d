"""Whether a table holds clusters at all. Any algorithm returns some, and can do so stably.

Two questions are put to a seeded sample of the rows, whatever algorithm a cell uses:

1. Does K-means explain more of the answers than of the same columns shuffled independently, or do
   they covary more? If neither, there is no evidence of clusters. But one cloud of correlated
   answers passes too.
2. Are there fewer rows midway between two K-means centres than at either? In one bell-shaped
   cloud there are not, whatever its correlations. The centres come from other rows than those
   counted, or the search for them would itself make the gap.
"""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.special import bdtr

from gridrun.clustering.describe.profile import common_slots
from gridrun.clustering.results import Evidence, Gap, Verdict
from gridrun.core.arrays import Flags, Floats, Labels, squared_norms
from gridrun.preprocessing.coding import MOST_VALUES_UNBANDED
from gridrun.preprocessing.group_counts import CodedAnswers, CodedColumn

KS = (2, 3, 4, 5)
SHUFFLES = 19
ROWS_SHUFFLED = 600
ROWS_FOR_GAP = 3000
FEWEST_ROWS = 20
# Standard deviations of the shuffles by which the answers must beat their mean.
Z_NEEDED = 4.0
P_NEEDED = 0.01
ITERATIONS = 8
# With few coordinates a single start of K-means is too noisy to compare, so it gets several.
STARTS, FEW_COORDINATES = 4, 6
# The width in which rows are counted, as a share of the way between two centres.
WINDOW = 0.4
# A gap holds under this share of the rows at a centre. A scale's ends make shallower dips.
DEPTH = 0.8


def weigh_evidence(coded: CodedAnswers, weights: Mapping[str, float]) -> Evidence:
    """Test the columns named in `weights`.

    The verdict is "none", "structure" (the answers go together, but no gap was found),
    "separated", or "untested" where there are too few rows or columns.
    """
    rng = np.random.default_rng(0)
    rows = rng.permutation(coded.slots.shape[1])[:ROWS_FOR_GAP]
    points, owners, steps = _coordinates(coded, weights, rows)
    if len(rows) < FEWEST_ROWS or len(set(owners)) < 2:
        return Evidence("untested", len(rows))
    found = _against_shuffles(points[:ROWS_SHUFFLED], owners, rng)
    if found.verdict == "none":
        return found
    # Ratings fall on a lattice, whose empty spaces would look like gaps. Jitter fills those.
    spread = points + steps * rng.uniform(-0.5, 0.5, points.shape)
    quantities = np.array([_is_continuous(column, rows) for column in coded.columns])
    found.gap = _deepest_gap(spread, owners, quantities, rng)
    if found.gap.p is not None and found.gap.p < P_NEEDED:
        found.verdict = "separated"
    return found


def _is_continuous(column: CodedColumn, rows: Labels) -> bool:
    if column.values is None or not column.is_quantity:
        return False
    return len(np.unique(column.values[rows])) > MOST_VALUES_UNBANDED


def _coordinates(
    coded: CodedAnswers, weights: Mapping[str, float], rows: Labels
) -> tuple[Floats, Labels, Floats]:
    """Return centred coordinates like `minmax`'s, with each one's column and step."""
    common = common_slots(coded)
    coordinates, owners, steps = [], [], []
    for at, column in enumerate(coded.columns):
        scale = np.sqrt(weights.get(column.name, 0.0))
        answered = column.codes[rows] >= 0
        if not scale or not answered.any():
            continue
        if column.values is None:
            slots = np.flatnonzero(common & (coded.owner == at))
            block, scale = (coded.slots[at, rows] == slots[:, None]).astype(float), scale / 2**0.5
        else:
            block = column.values[rows][None]
            if column.is_quantity:
                # A few outliers would squeeze the other rows into a point.
                block = block.clip(*np.nanquantile(block, [0.01, 0.99]))
        for values in block:
            seen = np.unique(values[answered])
            if len(seen) > 1:
                unit = scale / (seen[-1] - seen[0])
                coordinates.append(np.where(answered, values - values[answered].mean(), 0) * unit)
                owners.append(at)
                steps.append(np.median(np.diff(seen)) * unit)
    return np.array(coordinates).T, np.array(owners), np.array(steps)


def _against_shuffles(points: Floats, owners: Labels, rng: Generator) -> Evidence:
    points = points - points.mean(axis=0)
    columns, block = np.unique(owners, return_inverse=True)
    orders = np.tile(np.arange(len(points)), (len(columns), 1))
    inside = sum(_squared_products(points[:, owners == column]) for column in columns)
    figures = [_figures(points, inside, rng)]
    for _ in range(SHUFFLES):
        order = rng.permuted(orders, axis=1)[block]
        figures.append(_figures(np.take_along_axis(points.T, order, axis=1).T, inside, rng))
    own, shuffled = np.array(figures[0]), np.array(figures[1:])
    z = (own - shuffled.mean(axis=0)) / np.maximum(shuffled.std(axis=0, ddof=1), 1e-6)
    verdict: Verdict = "none" if max(z) < Z_NEEDED else "structure"
    covariation = own[1] ** 3 / max((shuffled[:, 1] ** 3).mean(), 1e-300)
    return Evidence(verdict, len(points), own[0], shuffled[:, 0].mean(), z[0], covariation, z[1])


def _figures(points: Floats, inside: float, rng: Generator) -> tuple[float, float]:
    """Return the share that K-means explains, and how far different columns covary.

    K-means can cut on a few two-valued columns and miss what the others share. `inside` is the
    part of the squared products that lies within columns. A cube root makes the rest near normal.
    """
    starts = STARTS if points.shape[1] <= FEW_COORDINATES else 1
    explained = max(_k_means(points, rng)[1] for _ in range(starts))
    between = max(_squared_products(points) - inside, 0.0) / max((points**2).sum(), 1e-150) ** 2
    return explained, float(np.cbrt(between))


def _squared_products(points: Floats) -> float:
    products = points.T @ points if points.shape[1] < len(points) else points @ points.T
    return float((products**2).sum())


def _k_means(points: Floats, rng: Generator) -> tuple[list[Floats], float]:
    """Return the centres for each of KS, and the mean share of the variance that they explain.

    A short Lloyd's iteration for all k at once: the shuffles need many fits, and only equally good
    ones. The points are centred.
    """
    ends = np.cumsum(KS)
    blocks = [slice(end - k, end) for k, end in zip(KS, ends, strict=True)]
    # Random mixtures of the rows start near the mean, lean to the main axes, and do not tie.
    centres = rng.standard_normal((ends[-1], len(points))) @ points / len(points)
    members = np.empty((ends[-1], len(points)))
    for _ in range(ITERATIONS):
        closeness = centres @ points.T - (centres**2).sum(axis=1, keepdims=True) / 2
        for block in blocks:
            members[block] = closeness[block] == closeness[block].max(axis=0)
        sizes = members.sum(axis=1, keepdims=True)
        # An empty cluster starts again between its last place and the mean.
        centres = np.where(sizes > 0, members @ points / np.maximum(sizes, 1), centres / 2)
    explained = (sizes * centres**2).sum() / len(KS) / max((points**2).sum(), 1e-300)
    return [centres[block] for block in blocks], float(explained)


def _deepest_gap(points: Floats, owners: Labels, quantities: Flags, rng: Generator) -> Gap:
    """Test each k for gaps between neighbouring centres. Each half of the rows checks the other."""
    counts = np.zeros((len(KS), 2), dtype=int)
    for learn, held in [(points[::2], points[1::2]), (points[1::2], points[::2])]:
        mean = learn.mean(axis=0)
        learn, held = learn - mean, held - mean
        for at, centres in enumerate(_k_means(learn, rng)[0]):
            between = cdist(centres, centres) + np.diag(np.full(len(centres), np.inf))
            for pair in {tuple(sorted(pair)) for pair in enumerate(between.argmin(axis=1))}:
                counts[at] += _rows_along(held, owners, quantities, centres[[*pair]], centres)
    p = bdtr(counts[:, 0], counts.sum(axis=1), DEPTH / (1 + DEPTH))
    best = p.argmin()
    return Gap(len(points), int(counts[best, 0]), int(counts[best, 1]), min(1.0, p[best] * len(KS)))


def _rows_along(
    points: Floats, owners: Labels, quantities: Flags, pair: Floats, centres: Floats
) -> tuple[int, int]:
    """Count the rows midway between two centres, and those at the centre that has fewer."""
    offsets, across = centres - pair[0], pair[1] - pair[0]
    # A gap that rests on one question is only that question's answers, unless it is a quantity.
    strongest = np.bincount(owners, across**2).argmax()
    line = across * ((owners != strongest) | quantities[strongest])
    length = line @ line
    if not length:
        return 0, 0
    # Other clusters are cut off by planes parallel to the line, which cannot make a gap in it.
    aside = offsets - np.outer(offsets @ line, across) / length
    reach = squared_norms(aside)
    axes = np.vstack([line, aside[reach > length / 4]])
    placed = axes @ points.T - axes @ pair[0, :, None]
    along = placed[0, (placed[1:] < reach[reach > length / 4, None] / 2).all(axis=0)] / length
    near, midway, far = (int((abs(along - at) < WINDOW / 2).sum()) for at in (0, 0.5, 1))
    return midway, min(near, far)
