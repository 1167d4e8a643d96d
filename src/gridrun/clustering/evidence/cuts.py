"""K-means on the leading axes of many tables at once, and how far apart its clusters lie."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from gridrun.clustering.indices import cluster_means
from gridrun.core.arrays import Flags, Floats, Labels

# The halves of an even spread are √12 = 3.46 apart. Clearly further, the rows thin out between.
FLAT = 3.6
_ITERATIONS = 6


def leading_axes(points: Floats, most: int) -> tuple[Floats, Floats]:
    """Return a line for each principal axis, and their variances."""
    centred, width = points - points.mean(axis=0), points.shape[1]
    wanted = max(width - most, 0), width - 1
    variances, axes = eigh(centred.T @ centred / len(points), subset_by_index=wanted)
    return axes.T[::-1].copy() @ centred.T, variances[::-1].clip(1e-6)


def cuts_of(tables: Floats, most: int) -> Iterator[tuple[Floats, Labels]]:
    """For k from 2, yield each table's share of variance left, and the first table's clusters.

    `tables` is by table, axis and row. Each k starts from the last, with its longest cluster cut
    in two, so that nothing is drawn at random.
    """
    count, width, rows = tables.shape
    lifted = np.concatenate([tables, np.ones((count, 1, rows))], axis=1)
    by_row, every = lifted.swapaxes(1, 2).copy(), np.arange(count)
    products = (by_row[..., :width, None] * by_row[..., None, :width]).reshape(count, rows, -1)
    total = np.square(tables).sum(axis=(1, 2))
    members = np.ones((count, 1, rows))
    centres, sizes = _centres(members, by_row)
    for k in range(2, most + 1):
        squares = (members @ products).reshape(count, k - 1, width, width) / sizes[..., None]
        variances, axes = np.linalg.eigh(squares - centres[..., None] * centres[..., None, :])
        longest = (variances[..., -1] * sizes[..., 0]).argmax(axis=1)
        half = axes[every, longest, :, -1] * np.sqrt(variances[every, longest, -1:].clip(0))
        centres = np.concatenate([centres, (centres[every, longest] + half)[:, None]], axis=1)
        centres[every, longest] -= half
        for _ in range(_ITERATIONS):
            offsets = -np.square(centres).sum(axis=-1, keepdims=True) / 2
            # The slope gives a tie to the first centre.
            offsets -= 1e-9 * np.arange(k)[:, None]
            closeness = np.concatenate([centres, offsets], axis=-1) @ lifted
            members = (closeness == closeness.max(axis=1, keepdims=True)) * 1.0
            centres, sizes = _centres(members, by_row)
        explained = (sizes * np.square(centres)).sum(axis=(1, 2))
        yield (1 - explained / total).clip(1e-3), members[0].argmax(axis=0)


def _centres(members: Floats, by_row: Floats) -> tuple[Floats, Floats]:
    sums = members @ by_row
    sizes = np.maximum(sums[..., -1:], 1)
    return sums[..., :-1] / sizes, sizes


def separation(lines: Floats, labels: Labels, k: int) -> float:
    """Return the least distance between two centres, in their mean sd along the line between."""
    clusters = [lines[:, labels == at] for at in range(k)]
    if not all(own.size for own in clusters):
        return 0.0
    centres = [own.mean(axis=1) for own in clusters]
    spreads = [np.atleast_2d(np.cov(own, bias=True)) for own in clusters]
    found = []
    for pair in combinations(range(k), 2):
        line = centres[pair[0]] - centres[pair[1]]
        spread = sum(np.sqrt(max(line @ spreads[at] @ line, 0)) for at in pair) / 2
        found.append(line @ line / max(spread, 1e-2 * (line @ line), 1e-12))
    return float(min(found))


def rests_on_one(points: Floats, labels: Labels, is_stepped: Flags) -> bool:
    """Say whether two clusters owe their gap to one question, whose answers have gaps anyway."""
    centres = cluster_means(points, labels)
    for first, second in combinations(range(len(centres)), 2):
        line = centres[first] - centres[second]
        strongest = (line**2 * is_stepped).argmax()
        if is_stepped[strongest] and line[strongest] ** 2 > line @ line / 2:
            line[strongest], pair = 0, np.isin(labels, (first, second))
            along = (points[pair] @ line)[None]
            if separation(along, (labels[pair] == second).astype(np.intp), 2) < FLAT:
                return True
    return False
