"""Design matrices: the three products that a logistic fit needs of them, and their rank."""

from collections.abc import Sequence
from itertools import combinations
from typing import Protocol

import numpy as np
import pandas as pd

from gridrun.core.arrays import Floats, Positions, blocks

# Up to this many entries, a plain matrix is faster than packed codes.
_SMALL = 400_000
_BLOCK_CELLS = 256
_BLOCK_ROWS = 8192


class Design(Protocol):
    """A matrix X whose first column is the intercept's."""

    width: int

    def times(self, coefficients: Floats) -> Floats:
        """X b."""

    def sums(self, values: Floats) -> Floats:
        """Xᵀ v."""

    def gram(self, weights: Floats) -> Floats:
        """Xᵀ diag(w) X."""

    def reach(self, coefficients: Floats) -> float:
        """A cheap upper bound on the largest entry of |X b|."""

    def dense(self) -> Floats:
        """X."""


class Dense:
    """A design held as it is."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self.width: int = matrix.shape[1]

    def times(self, coefficients: Floats) -> Floats:
        return self.matrix @ coefficients

    def sums(self, values: Floats) -> Floats:
        return values @ self.matrix

    def gram(self, weights: Floats) -> Floats:
        total = np.zeros((self.width, self.width))
        for rows in blocks(len(weights), _BLOCK_ROWS):
            scaled = self.matrix[rows] * np.sqrt(weights[rows])[:, None]
            total += scaled.T @ scaled
        return total

    def reach(self, coefficients: Floats) -> float:
        return float(np.abs(self.times(coefficients)).max())

    def dense(self) -> Floats:
        return self.matrix


class _Block:
    """Neighbouring features as one code, with the indicator columns that each code stands for."""

    def __init__(self, codes: Sequence[Positions], sizes: Sequence[int], start: int) -> None:
        self.codes = np.ravel_multi_index(tuple(codes), sizes)
        groups = np.indices(sizes).reshape(len(sizes), -1)
        self.indicators = indicators(list(groups), sizes)
        self.columns = slice(start, start + sum(sizes))
        self.size = len(self.indicators)


class Packed:
    """Indicator columns held as a few small integers a row, so that products are table lookups."""

    def __init__(self, codes: Sequence[Positions], sizes: Sequence[int]) -> None:
        # The intercept is a feature with one group.
        codes, sizes = [np.zeros_like(codes[0]), *codes], [1, *sizes]
        self.width = sum(sizes)
        self._starts = np.cumsum(sizes) - sizes
        self.blocks: list[_Block] = []
        first, cells = 0, 1
        for position, size in enumerate([*sizes, _BLOCK_CELLS + 1]):
            if cells * size > _BLOCK_CELLS:
                span = slice(first, position)
                self.blocks.append(_Block(codes[span], sizes[span], sum(sizes[:first])))
                first, cells = position, 1
            cells *= size

    def times(self, coefficients: Floats) -> Floats:
        total = np.zeros(len(self.blocks[0].codes))
        for block in self.blocks:
            total += (block.indicators @ coefficients[block.columns])[block.codes]
        return total

    def sums(self, values: Floats) -> Floats:
        sums = [np.bincount(b.codes, values, b.size) @ b.indicators for b in self.blocks]
        return np.concatenate(sums)

    def gram(self, weights: Floats) -> Floats:
        total = np.empty((self.width, self.width))
        for a in self.blocks:
            own = np.bincount(a.codes, weights, a.size)
            total[a.columns, a.columns] = a.indicators.T * own @ a.indicators
        pairs = np.empty(len(weights), dtype=np.intp)
        for a, b in combinations(self.blocks, 2):
            np.multiply(a.codes, b.size, out=pairs)
            pairs += b.codes
            table = np.bincount(pairs, weights, a.size * b.size).reshape(a.size, b.size)
            total[a.columns, b.columns] = a.indicators.T @ table @ b.indicators
            total[b.columns, a.columns] = total[a.columns, b.columns].T
        return total

    def reach(self, coefficients: Floats) -> float:
        highest, lowest = (f.reduceat(coefficients, self._starts) for f in (np.maximum, np.minimum))
        return float(max(highest.sum(), -lowest.sum()))

    def dense(self) -> Floats:
        return np.hstack([block.indicators[block.codes] for block in self.blocks])


def indicators(codes: Sequence[Positions], sizes: Sequence[int]) -> Floats:
    """Return a 0/1 column for each group of each feature."""
    columns = [code[:, None] == np.arange(size) for code, size in zip(codes, sizes, strict=True)]
    return np.hstack(columns, dtype=np.float64)


def group_design(
    codes: Sequence[Positions], sizes: Sequence[int], rows: int
) -> tuple[Design, Positions]:
    """Return a design with a column a group and a line a distinct pattern, and each row's line."""
    key, span = np.zeros(rows, dtype=np.int64), 1
    for code, size in zip(codes, sizes, strict=True):
        if span * size >= 2**63:
            key, span = pd.factorize(key)[0].astype(np.int64), rows
        key *= size
        key += code
        span *= size
    line, distinct = pd.factorize(key)
    example = np.empty(len(distinct), dtype=np.intp)
    example[line] = np.arange(rows)
    patterns = [code[example] for code in codes]
    if len(example) * sum(sizes) > _SMALL:
        return Packed(patterns, sizes), line
    return Dense(indicators([np.zeros_like(example), *patterns], [1, *sizes])), line
