"""What a sweep's clusterings say together: which k the indices prefer, and how far cells agree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from statistics import fmean
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridrun.clustering import INDICES
from gridrun.clustering.matching import matched_across_groups
from gridrun.clustering.results import Agreement, Choice, Comparisons
from gridrun.core.plain import Scalar, grouped
from gridrun.core.study import Metric
from gridrun.store.columns import read_numbers
from gridrun.store.folder import Record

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


def compare_records(records: Sequence[Record]) -> Comparisons:
    cells = []
    for cell in records:
        if file := cell.file("labels.csv"):
            labels = np.nan_to_num(read_numbers(file, "cluster"), nan=-1).astype(np.intp)
            row = cell.rows[0]
            cells.append(Compared(cell.name, cell.dataset, cell.space, cell.axes, row, labels))
    found = compare_cells(cells)
    found.matched = list(matched_across_groups(records))
    return found


def compare_cells(cells: Sequence[Compared]) -> Comparisons:
    """Return each method's choice of k, and the agreement between cells."""
    found = Comparisons()
    for own in grouped(cells, lambda cell: cell.dataset):
        found.choices += _choices(own)
        by_k = len(own) > LARGEST_MATRIX
        for group in grouped(sorted(own, key=_clusters), _clusters) if by_k else [own]:
            if len(group) > 1:
                found.agreement.append(_agreement(group, _clusters(group[0]) if by_k else None))
    return found


def _clusters(cell: Compared) -> int:
    return int(cell.labels.max(initial=0))


def _choices(cells: Sequence[Compared]) -> Iterator[Choice]:
    """Let each index choose among the cells that differ only in k, averaged over seeds."""
    with_k = (cell for cell in cells if cell.axes.get("k") is not None and _clusters(cell) > 1)
    for method in grouped(with_k, lambda c: (c.space, repr({**c.axes, "k": None, "seed": None}))):
        by_k = {_clusters(own[0]): own for own in grouped(sorted(method, key=_clusters), _clusters)}
        picks = {index.name: _best_k(by_k, index) for index in INDICES}
        if any(picks.values()):
            first = by_k[min(by_k)][0]
            jump = cast(int | None, first.row.get("jump_k"))
            yield Choice(first.dataset, list(by_k), first.name, picks, jump)


def _best_k(by_k: Mapping[int, Sequence[Compared]], index: Metric) -> int | None:
    scores = {}
    for k in sorted(by_k):
        # k=auto can repeat a cell, which must not count twice.
        by_seed = {cell.axes.get("seed"): cell.row.get(index.name) for cell in by_k[k]}
        values = [v for v in by_seed.values() if isinstance(v, int | float) and isfinite(v)]
        if values:
            scores[k] = float(f"{index.sign * fmean(values):.8g}")
    return max(scores, key=scores.__getitem__) if len(scores) > 1 else None


def _agreement(cells: Sequence[Compared], clusters: int | None) -> Agreement:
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
            if min(a.min(), b.min()) < 0:
                shared = (a >= 0) & (b >= 0)
                a, b = a[shared], b[shared]
            known[low, high] = _adjusted_rand(a.astype(np.intp, copy=False), b)
        matrix[line, column] = known[low, high]
    others = matrix.copy()
    others[partners, range(count)] = np.nan
    closest = np.nanargmax(others, axis=1)
    return Agreement(
        dataset=cells[0].dataset,
        clusters=clusters,
        cells=[cell.name for cell in cells],
        partners=count,
        matrix=matrix.tolist() if len(cells) <= LARGEST_MATRIX else None,
        median=float(np.nanmedian(others)),
        least=float(np.nanmin(others)),
        mean=np.nanmean(others, axis=1).tolist(),
        closest=[cells[partners[at]].name for at in closest],
        closest_agreement=np.nanmax(others, axis=1).tolist(),
    )
