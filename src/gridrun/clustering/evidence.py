"""Whether a table holds clusters at all. Any algorithm returns some, and can do so stably.

Two questions are put to a seeded sample of the rows, whatever algorithm a cell uses:

1. Does K-means explain more of the answers than of the same columns shuffled independently?
   If not, there is no evidence of clusters. But one cloud of correlated answers passes too.
2. Are there fewer rows midway between two K-means centres than at either? In one bell-shaped
   cloud there are not, whatever its correlations. The centres come from other rows than those
   counted, or the search for them would itself make the gap.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from scipy.special import bdtr

from gridrun.cell import Json
from gridrun.clustering.fitted import Floats, Labels
from gridrun.clustering.profile import common_slots
from gridrun.clustering.tally import CodedAnswers

KS = (2, 3, 4, 5)
SHUFFLES = 19
ROWS_SHUFFLED = 600
ROWS_FOR_GAP = 3000
FEWEST_ROWS = 20
# Standard deviations of the shuffles by which the answers must beat their mean.
Z_NEEDED = 4.0
P_NEEDED = 0.01
ITERATIONS = 8


def weigh_evidence(coded: CodedAnswers, weights: Mapping[str, float]) -> Json:
    """Test the columns named in `weights`.

    The verdict is "none", "structure" (the answers go together, but no gap was found),
    "separated", or "untested" where there are too few rows or columns.
    """
    rng = np.random.default_rng(0)
    rows = rng.permutation(coded.slots.shape[1])[:ROWS_FOR_GAP]
    points, owners, steps = _coordinates(coded, weights, rows)
    if len(rows) < FEWEST_ROWS or len(set(owners)) < 2:
        return {"verdict": "untested", "rows": len(rows)}
    found = _against_shuffles(points[:ROWS_SHUFFLED], owners, rng)
    if found["z"] < Z_NEEDED:
        return {"verdict": "none", **found}
    # Spread over its step, a single question's levels make no gap.
    gap = _deepest_gap(points + steps * rng.uniform(-0.5, 0.5, points.shape), rng)
    return {"verdict": "separated" if gap["p"] < P_NEEDED else "structure", **found, "gap": gap}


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


def _against_shuffles(points: Floats, owners: Labels, rng: np.random.Generator) -> Json:
    points = points - points.mean(axis=0)
    explained = _k_means(points, rng)[1]
    columns, block = np.unique(owners, return_inverse=True)
    orders = np.tile(np.arange(len(points)), (len(columns), 1))
    shuffled = np.empty(SHUFFLES)
    for at in range(SHUFFLES):
        order = rng.permuted(orders, axis=1)[block]
        shuffled[at] = _k_means(np.take_along_axis(points.T, order, axis=1).T, rng)[1]
    return {
        "rows": len(points),
        "shuffles": SHUFFLES,
        "explained": explained,
        "shuffled": shuffled.mean(),
        "shuffled_max": shuffled.max(),
        "z": (explained - shuffled.mean()) / max(shuffled.std(ddof=1), 1e-6),
    }


def _k_means(points: Floats, rng: np.random.Generator) -> tuple[list[Floats], float]:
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


def _deepest_gap(points: Floats, rng: np.random.Generator) -> Json:
    """Test each pair of centres for a gap, with each half of the rows choosing for the other."""
    tests = []
    for learn, held in [(points[::2], points[1::2]), (points[1::2], points[::2])]:
        mean = learn.mean(axis=0)
        held = held - mean
        for centres in _k_means(learn - mean, rng)[0]:
            for start, end in combinations(centres, 2):
                line = end - start
                along = (held @ line - start @ line) / max(line @ line, 1e-300)
                # Equal windows, each a third of the way wide: at one centre, midway, at the other.
                near, midway, far = ((abs(along - at) < 1 / 6).sum() for at in (0, 0.5, 1))
                fewer = min(near, far)
                tests.append((bdtr(midway, max(midway + fewer, 1), 0.5), midway, fewer))
    p, midway, fewer = min(tests)
    return {
        "rows": len(points),
        "midway": int(midway),
        "at_centre": int(fewer),
        "p": min(1.0, p * len(tests)) if fewer else 1.0,
    }
