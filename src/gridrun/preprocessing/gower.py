"""Gower distances between coded rows: pair by pair, and summed over many rows at once."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from gridrun.core.arrays import Floats, Labels, blocks, distinct_rows
from gridrun.core.progress import Task
from gridrun.core.system.memory import require_memory
from gridrun.preprocessing.coding import Coding

# Up to this many values, a nominal or gappy column is compared fastest by a product of indicators.
FEW_VALUES = 12
TILE = 128
_ROUNDING = 1e-14
_MANY_COLUMNS = 100


class GowerPairs:
    """The distances from any of `codes` to any of `others`, as in R's `daisy`.

    A column counts for a pair unless it has a gap there, or is asymmetric and holds two noes.
    A pair that shares only such noes is 0 apart, and one that shares no answer gets NaN.
    """

    def __init__(self, columns: Sequence[Coding], codes: Floats, others: Floats) -> None:
        self._columns, self._codes, self._others = columns, codes, others
        self._weights = np.array([column.weight for column in columns])
        # Columns with many values are compared with their gaps as zeros, and products undo that.
        direct: dict[bool, list[int]] = {True: [], False: []}
        tables, indicators = [np.empty((0, len(codes)))], [np.empty((0, len(others)))]
        for position, column in enumerate(columns):
            own, other = codes[:, position], others[:, position]
            has_gaps = np.isnan(other).any() or np.isnan(own).any()
            if (has_gaps or not column.ordered) and len(values := np.unique(other)) <= FEW_VALUES:
                tables.append(_differences(column, values, own))
                indicators.append(values.searchsorted(other) == np.arange(len(values))[:, None])
                continue
            direct[column.ordered].append(position)
            if has_gaps:
                tables.append(np.array([np.isnan(own), _owed_to_a_gap(column, own)]))
                indicators.append(np.array([_owed_to_a_gap(column, other), np.isnan(other)]))
        self._table, self._indicators = np.vstack(tables).T, np.vstack(indicators)
        ordered, nominal = direct[True], direct[False]
        sides = [np.ascontiguousarray(np.nan_to_num(side)) for side in (codes, others)]
        self._ordered = [side.take(ordered, axis=1) * self._weights[ordered] for side in sides]
        self._nominal = [side.take(nominal, axis=1) for side in sides]
        self._nominal_weights = self._weights[nominal]
        self._learn_divisor()

    def between(self, rows: slice, others: slice) -> Floats:
        total: Floats = cdist(self._ordered[0][rows], self._ordered[1][others], "cityblock")
        if (weights := self._nominal_weights).any():
            own, other = self._nominal[0][rows], self._nominal[1][others]
            total += cdist(own, other, "hamming", w=weights) * weights.sum()
        if len(self._indicators):
            total += self._table[rows] @ self._indicators[:, others]
            # Rows that agree wherever both answered are exactly 0 apart.
            total[total < _ROUNDING * self._weights.sum()] = 0.0
        if not self._varying:
            total /= self._always
            return total
        divisor = self._counts[0][rows] @ self._counts[1][others].T + self._always
        if self._always == 0 and not divisor.all():
            shared = self._answered[0][rows] @ self._answered[1][others].T
            divisor = np.where(divisor > 0, divisor, np.where(shared, 1.0, np.nan))
        total /= divisor
        return total

    def _learn_divisor(self) -> None:
        """Split the weight that counts for a pair into a constant and a product of two factors."""
        sides = (self._codes, self._others)
        gap_level = np.array([column.gap_level for column in self._columns])
        asymmetric = np.array([column.asymmetric for column in self._columns])
        self._answered = [~np.isnan(side) | gap_level for side in sides]
        gappy = ~asymmetric & ~(self._answered[0].all(axis=0) & self._answered[1].all(axis=0))
        self._always = float(self._weights[~gappy & ~asymmetric].sum())
        self._varying = bool(gappy.any() or asymmetric.any())
        # A yes counts against any answer, and a no against a yes.
        low = np.array([column.low for column in self._columns])
        own_no, other_no = ((side == 0) & (low == 0) for side in sides)
        own, other = self._answered
        left = [own[:, gappy], (own & ~own_no)[:, asymmetric], own_no[:, asymmetric]]
        right = [other[:, gappy], other[:, asymmetric], (other & ~other_no)[:, asymmetric]]
        weights = [self._weights[chosen] for chosen in (gappy, asymmetric, asymmetric)]
        self._counts = [np.hstack(left) * np.concatenate(weights), np.hstack(right).astype(float)]


def gower_matrix(columns: Sequence[Coding], codes: Floats, others: Floats | None = None) -> Floats:
    """Return every distance from `codes` to `others`, or among `codes`."""
    targets = codes if others is None else others
    require_memory(
        8.0 * len(codes) * len(targets),
        f"The Gower distances of {len(codes):,} rows",
        "Use preprocessing=minmax, which needs no such matrix, or fewer rows.",
    )
    pairs, matrix = GowerPairs(columns, codes, targets), np.empty((len(codes), len(targets)))
    task = Task("Gower distances", matrix.size / (2 if others is None else 1))
    for rows in blocks(len(codes), TILE):
        for across in blocks(len(targets), TILE, start=rows.start if others is None else 0):
            tile = pairs.between(rows, across)
            if others is None:
                # Mirrored, so that the matrix is symmetric to the last digit.
                tile = np.minimum(tile, tile.T) if across == rows else tile
                matrix[across, rows] = tile.T
            matrix[rows, across] = tile
            task.advance(tile.size)
    return matrix


def _owed_to_a_gap(column: Coding, codes: Floats) -> Floats:
    """Return how much further each code is from a gap than from the 0 that stood in for it."""
    to_gap, to_zero = _differences(column, np.array([np.nan, 0.0]), codes)
    return np.where(np.isnan(codes), 0.0, to_gap - to_zero)


def _differences(column: Coding, down: Floats, across: Floats) -> Floats:
    """Return one column's weighted part of the distances between two lists of codes."""
    apart: Floats = np.abs(down[:, None] - across)
    if not column.ordered:
        np.minimum(apart, 1.0, out=apart)
    np.fmax(apart, 0.0, out=apart)
    if column.gap_level:
        apart += np.isnan(down)[:, None] != np.isnan(across)
    apart *= column.weight
    return apart


class GowerLevels:
    """The distinct codes of every column, in one list, and sums of distances to them.

    With Z the rows' indicators of the levels and M the distances between the levels of each
    column, the Gower matrix of complete rows is Z M Zᵀ. Neither it nor M is ever formed.
    """

    def __init__(self, columns: Sequence[Coding], values: Sequence[Floats]) -> None:
        self.columns, self.values = columns, values
        self.starts = np.cumsum([0, *map(len, values)])

    @classmethod
    def of(cls, columns: Sequence[Coding], codes: Floats) -> "GowerLevels":
        return cls(columns, [np.unique(code) for code in codes.T])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def indicators(self, codes: Floats) -> sparse.csr_array:
        """Return Z, for rows whose codes are all among the levels."""
        positions = self.search([*codes.T], "left").reshape(codes.shape, order="F").ravel()
        ends = np.arange(0, codes.size + 1, codes.shape[1])
        shape = (len(codes), len(self))
        return sparse.csr_array((np.ones(codes.size), positions, ends), shape=shape)

    def search(self, codes: Sequence[Floats], side: Literal["left", "right"]) -> Labels:
        """Return where each column's codes would go in the list."""
        found = zip(self.values, codes, self.starts, strict=False)
        return np.concatenate([v.searchsorted(c, side) + start for v, c, start in found])


class LevelDistances:
    """The matrix M of weighted distances from some levels to others, as an operator.

    Along an ordered column, a sum of absolute differences comes from running totals, so a
    product takes time in proportion to the number of levels, and not to its square.
    """

    def __init__(self, sources: GowerLevels, targets: GowerLevels) -> None:
        columns = targets.columns
        owner = np.repeat(np.arange(len(columns)), np.diff(sources.starts))
        weights = np.array([column.weight for column in columns])
        self._weights = (weights / weights.sum())[owner, None]
        self._values = np.concatenate(sources.values)[:, None]
        self._target_values = np.nan_to_num(np.concatenate(targets.values))[:, None]
        ordered = np.array([column.ordered for column in columns])[owner, None]
        self._on_scale = ordered & ~np.isnan(self._values)
        self._start, self._end = targets.starts[owner], targets.starts[owner + 1]
        self._below = targets.search(sources.values, "left")
        self._above = targets.search(sources.values, "right")
        # A gap that is a level sorts last, and is 1 away from every answer.
        self._gap = self._end - np.array([np.isnan(v[-1]) for v in targets.values])[owner]

    def __matmul__(self, amounts: Floats) -> Floats:
        mass, moment = (
            np.vstack([np.zeros(amounts.shape[1]), part.cumsum(axis=0)])
            for part in (amounts, amounts * self._target_values)
        )

        def lower_less_higher(totals: Floats) -> Floats:
            sums: Floats = totals[self._below] - totals[self._start]
            sums -= totals[self._gap] - totals[self._above]
            return sums

        along = self._values * lower_less_higher(mass) - lower_less_higher(moment)
        along += mass[self._end] - mass[self._gap]
        unequal = (mass[self._end] - mass[self._start]) - (mass[self._above] - mass[self._below])
        sums: Floats = np.where(self._on_scale, along, unequal) * self._weights
        return sums


def gower_products(levels: GowerLevels, codes: Floats, amounts: Floats) -> Floats:
    """Return Z M `amounts`, for rows that may hold values which are not among `levels`."""
    own = GowerLevels.of(levels.columns, codes)
    distances = LevelDistances(own, levels)
    loadings = np.hstack([distances @ amounts[:, part] for part in blocks(amounts.shape[1], 64)])
    if codes.shape[1] < _MANY_COLUMNS or len(own) > FEW_VALUES * codes.shape[1]:
        return np.asarray(own.indicators(codes) @ loadings)
    # A dense product is then the faster. Its last digits vary by row, so equal rows share one.
    first, copy_of = distinct_rows(codes)
    indicators = own.indicators(codes[first])
    parts = [indicators[part].toarray() @ loadings for part in blocks(len(first), 1024)]
    return np.vstack(parts)[copy_of]
