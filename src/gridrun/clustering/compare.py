"""What a sweep's clusterings say together: which k the indices prefer, and how far cells agree."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridrun.core.cell import Json, Scalar

# The indices that vote, and the sign that makes higher better.
VOTERS = {"davies_bouldin": -1, "silhouette": 1, "calinski_harabasz": 1, "silhouette_gower": 1}
# Up to this many cells are all compared with each other, whatever their k.
LARGEST_MATRIX = 12
# In a larger group, each cell is compared with this many, evenly spread over it.
MOST_PARTNERS = 24


@dataclass(frozen=True)
class Compared:
    """A finished clustering cell."""

    name: str
    dataset: str
    space: str
    # None for an axis that means nothing to the cell.
    axes: Mapping[str, Scalar]
    # Its line of results.csv.
    row: Mapping[str, Scalar]
    # From 1; 0 for noise, and -1 for a dropped row.
    labels: NDArray[np.integer[Any]]


def adjusted_rand(a: ArrayLike, b: ArrayLike) -> float:
    """Return Hubert and Arabie's agreement of two labelings: 1 if alike, about 0 by chance.

    >>> adjusted_rand([0, 0, 1, 1], [5, 5, 2, 2])
    1.0
    """
    first, second = (np.unique(np.asarray(x), return_inverse=True)[1] for x in (a, b))
    return _adjusted_rand(first, second)


def _adjusted_rand(a: NDArray[Any], b: NDArray[Any]) -> float:
    """As `adjusted_rand`, for small labels from 0."""
    if len(a) < 2:
        return 1.0
    in_a, in_b = np.bincount(a), np.bincount(b)
    joint = a * len(in_b) + b
    few = len(in_a) * len(in_b) <= 10 * len(a)
    in_both = np.bincount(joint) if few else np.unique(joint, return_counts=True)[1]
    # Ordered pairs, as Python's integers, whose products cannot overflow.
    both, first, second = (int(counts @ counts) - len(a) for counts in (in_both, in_a, in_b))
    pairs = len(a) * (len(a) - 1)
    room = (first + second) * pairs - 2 * first * second
    return 2 * (both * pairs - first * second) / room if room else 1.0


def compare_cells(cells: Sequence[Compared]) -> Json:
    """Return `choices` of k for each method, their `votes` by dataset, and `agreement`."""
    by_dataset: dict[str, list[Compared]] = defaultdict(list)
    for cell in cells:
        by_dataset[cell.dataset].append(cell)
    found: Json = {"choices": [], "votes": [], "agreement": []}
    for dataset, own in by_dataset.items():
        choices = _choices(own)
        found["choices"] += [{"dataset": dataset, **choice} for choice in choices]
        if choices:
            found["votes"].append({"dataset": dataset, **_vote(choices)})
        found["agreement"] += [{"dataset": dataset, **group} for group in _agreement(own)]
    return found


def _clusters(cell: Compared) -> int:
    return int(cell.labels.max(initial=0))


def _choices(cells: Sequence[Compared]) -> list[Json]:
    """Let each index choose among the cells that differ only in k, averaged over seeds."""
    methods: dict[Any, dict[int, list[Compared]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        if cell.axes.get("k") is not None and _clusters(cell) > 1:
            axes = tuple(item for item in cell.axes.items() if item[0] not in ("k", "seed"))
            methods[cell.space, repr(axes)][_clusters(cell)].append(cell)
    found = []
    for by_k in methods.values():
        picks = {index: _best_k(by_k, index) for index in VOTERS}
        if len(by_k) > 1 and any(picks.values()):
            first = by_k[min(by_k)][0]
            choice = {"cell": first.name, "tried": sorted(by_k), "picks": picks}
            found.append(choice | _vote([choice]) | {"jump": first.row.get("jump_k")})
    return found


def _best_k(by_k: Mapping[int, Sequence[Compared]], index: str) -> int | None:
    scores = {}
    for k in sorted(by_k):
        # k=auto can repeat a cell, which must not count twice.
        by_seed = {cell.axes.get("seed"): cell.row.get(index) for cell in by_k[k]}
        values = [v for v in by_seed.values() if isinstance(v, int | float) and isfinite(v)]
        if values:
            scores[k] = float(f"{VOTERS[index] * fmean(values):.8g}")
    return max(scores, key=scores.__getitem__) if len(scores) > 1 else None


def _vote(choices: Sequence[Json]) -> Json:
    votes = Counter(k for choice in choices for k in choice["picks"].values() if k)
    most = max(votes.values())
    return {
        "tried": sorted({k for choice in choices for k in choice["tried"]}),
        "winners": sorted(k for k in votes if votes[k] == most),
        "for_winner": most,
        "cast": votes.total(),
    }


def _agreement(cells: Sequence[Compared]) -> list[Json]:
    groups: dict[int | None, list[Compared]] = defaultdict(list)
    for cell in cells:
        groups[_clusters(cell) if len(cells) > LARGEST_MATRIX else None].append(cell)
    return [
        {"clusters": k, **_agreement_within(groups[k])}
        for k in sorted(groups, key=lambda k: k or 0)
        if len(groups[k]) > 1
    ]


def _agreement_within(cells: Sequence[Compared]) -> Json:
    count = min(len(cells), MOST_PARTNERS)
    partners = [at * len(cells) // count for at in range(count)]
    # Cells often find the very same clusters: the first of them stands for the rest.
    seen: dict[bytes, int] = {}
    twin = [seen.setdefault(cell.labels.tobytes(), at) for at, cell in enumerate(cells)]
    known: dict[tuple[int, int], float] = {}
    matrix = np.empty((len(cells), count))
    for line, column in np.ndindex(matrix.shape):
        low, high = sorted((twin[line], twin[partners[column]]))
        if (low, high) not in known:
            a, b = cells[low].labels, cells[high].labels
            shared = (a >= 0) & (b >= 0)
            known[low, high] = _adjusted_rand(a[shared].astype(np.intp), b[shared])
        matrix[line, column] = known[low, high]
    others = matrix.copy()
    others[partners, range(count)] = np.nan
    closest = np.nanargmax(others, axis=1)
    return {
        "cells": [cell.name for cell in cells],
        "partners": count,
        "matrix": matrix.tolist() if len(cells) <= LARGEST_MATRIX else None,
        "median": float(np.nanmedian(others)),
        "least": float(np.nanmin(others)),
        "mean": np.nanmean(others, axis=1).tolist(),
        "closest": [cells[partners[at]].name for at in closest],
        "closest_agreement": np.nanmax(others, axis=1).tolist(),
    }
