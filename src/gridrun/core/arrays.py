"""Arrays' types, and the handling of ties and blocks that keeps results alike on every machine."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gridrun.core.plain import Item
from gridrun.core.privacy import is_describable

Floats = NDArray[np.float64]
# None counts every row once.
RowWeights = Floats | None
Flags = NDArray[np.bool_]
Labels = NDArray[np.intp]
Positions = NDArray[np.integer[Any]]

# The label of a row that is in no cluster.
NOISE = -1
# Values that differ by less than this share are equal: far above rounding, far below any data.
TIE = 1e-10
# A column is redundant when the earlier ones leave less than this share of its sum of squares.
REDUNDANT = 1e-10

Value = TypeVar("Value")


def first_least(values: Floats, axis: int = -1) -> Labels:
    """Return `argmin`, with ties going to the first position whatever their last digits."""
    least = values.min(axis=axis, keepdims=True)
    positions: Labels = (values <= least + TIE * np.abs(least)).argmax(axis=axis)
    return positions


def by_first_row(values: NDArray[Any]) -> tuple[Labels, Labels]:
    """Number the distinct values as they appear: return their first rows, and each row's number."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    order = first.argsort()
    return first[order], order.argsort()[inverse]


def by_size(labels: NDArray[Any], weights: RowWeights = None) -> Labels:
    """Renumber clusters from 0, by falling weight, then by first row. A negative label is noise.

    Those with too few rows to describe come last, whatever they weigh.
    """
    clustered = labels >= 0 if labels.dtype.kind in "if" else np.ones(len(labels), dtype=bool)
    _, numbers = by_first_row(labels[clustered])
    renumbered = np.full(len(labels), NOISE, dtype=np.intp)
    sizes = np.bincount(numbers, taken(weights, clustered))
    order = np.lexsort((-sizes, ~is_describable(np.bincount(numbers))))
    renumbered[clustered] = order.argsort()[numbers]
    return renumbered


def distinct_rows(matrix: Floats) -> tuple[Labels, Labels]:
    """Return the first row of each set of equal rows, and the set that each row is in."""
    return by_first_row(row_keys(matrix))


def row_keys(matrix: Floats) -> NDArray[Any]:
    """Return each row as one value, which is equal for equal rows."""
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    rows = np.add(matrix, 0.0, order="C")
    keys: NDArray[Any] = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    return keys


def squared_norms(matrix: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return norms


def distance_factors(points: Floats, shrink: float = 0.0) -> tuple[Floats, Floats]:
    """Return two matrices such that `left @ right.T` holds the rows' squared distances.

    Centre the points first: the product's error grows with their squared norms, which `shrink`
    takes a share off.
    """
    norms, ones = squared_norms(points) * (1 - shrink), np.ones(len(points))
    return np.column_stack([-2 * points, norms, ones]), np.column_stack([points, ones, norms])


def blocks(stop: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def in_threads(
    work: Callable[[Item], Value], items: Iterable[Item], threads: int
) -> Iterator[Value]:
    """Yield the outcomes in order, computing only a few ahead so that they never pile up."""
    items = list(items)
    if threads < 2 or len(items) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        waiting = (pool.submit(work, item) for item in items)
        running = list(islice(waiting, 2 * threads))
        while running:
            running.extend(islice(waiting, 1))
            yield running.pop(0).result()


def as_weights(sample_weight: Any) -> RowWeights:
    return None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)


def or_ones(weights: RowWeights, rows: int) -> Floats:
    return np.ones(rows) if weights is None else weights


def as_rows(weights: RowWeights) -> RowWeights:
    """Return positive weights as numbers of rows, so that their scale changes nothing.

    Whole multiples of the lightest stay so many copies. Any others are scaled to average 1.

    >>> as_rows(np.array([10.0, 30.0])), as_rows(np.array([2.0, 3.0])), as_rows(np.ones(2))
    (array([1., 3.]), array([0.8, 1.2]), None)
    """
    if weights is None or not len(weights) or weights.min() == weights.max():
        return None
    copies = weights / weights.min()
    is_whole = np.abs(copies - copies.round()).max() < 1e-9
    return np.asarray(copies.round() if is_whole else weights / weights.mean())


def taken(weights: RowWeights, rows: Any) -> RowWeights:
    return None if weights is None else weights[rows]


def quantiles(values: Floats, shares: Any, weights: RowWeights = None) -> Any:
    """Return linear quantiles. A weight of 3 is the value three times."""
    if weights is None:
        return np.quantile(values, shares)
    order = values.argsort()
    ends = weights[order].cumsum()
    position = np.asarray(shares) * max(ends[-1] - 1, 0)
    places = (ends.searchsorted(np.floor(position) + step + 1e-9, "right") for step in (0, 1))
    below, above = (values[order[place.clip(max=len(values) - 1)]] for place in places)
    return below + (position % 1) * (above - below)


def independent(gram: Floats) -> Flags:
    """Mark the columns that add to the rank of those before them, given their products."""
    floor = REDUNDANT * np.diag(gram)
    with suppress(np.linalg.LinAlgError):
        if (np.diag(np.linalg.cholesky(gram)) ** 2 > floor).all():
            return np.ones(len(gram), dtype=bool)
    factor = np.zeros_like(gram)
    for column in range(len(gram)):
        left = gram[column:, column] - factor[column:, :column] @ factor[column, :column]
        if left[0] > floor[column]:
            factor[column:, column] = left / np.sqrt(left[0])
    return np.diag(factor) > 0
