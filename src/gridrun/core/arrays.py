"""Arrays' types, and the handling of ties and blocks that keeps results alike on every machine."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gridrun.core.plain import Item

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


def by_size(labels: NDArray[Any]) -> Labels:
    """Renumber clusters from 0, by falling size, then by first row. A negative label is noise."""
    clustered = labels >= 0 if labels.dtype.kind in "if" else np.ones(len(labels), dtype=bool)
    _, numbers = by_first_row(labels[clustered])
    renumbered = np.full(len(labels), NOISE, dtype=np.intp)
    renumbered[clustered] = np.argsort(-np.bincount(numbers), kind="stable").argsort()[numbers]
    return renumbered


def distinct_rows(matrix: Floats) -> tuple[Labels, Labels]:
    """Return the first row of each set of equal rows, and the set that each row is in."""
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    rows = np.add(matrix, 0.0, order="C")
    return by_first_row(rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel())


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
