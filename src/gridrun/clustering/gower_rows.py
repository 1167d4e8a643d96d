"""The Gower representations: distances for algorithms that take them, and their rows as points."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg.lapack import dpstrf

from gridrun.core.arrays import Floats, Labels, RowWeights, blocks, squared_norms
from gridrun.core.errors import check_choice
from gridrun.core.plain import Json
from gridrun.core.system.memory import require_memory
from gridrun.preprocessing.coding import Reading, learn_and_encode
from gridrun.preprocessing.gower import GowerLevels, gower_matrix, gower_products
from gridrun.preprocessing.representations import Representation, saved_rule

# The points, and the most copies of them that an algorithm or index makes.
WORKING_COPIES = 5


@dataclass(eq=False, repr=False)
class GowerRows(Representation):
    """Points that are exactly as far apart as the rows of the n×n Gower matrix.

    That matrix is Z M Zᵀ (see `Levels`). If R Rᵀ = ZᵀZ, the rows of Z M R have the same inner
    products as its rows, in no more columns than there are distinct answers. `codes` is "stated",
    which leaves unordered text nominal, or "alphabetical", which orders all text by code point.
    """

    codes: str = "stated"
    fill: str = "mode"
    weights: Mapping[str, float] | None = None

    def check_parameters(self) -> None:
        check_choice("codes", self.codes, ("stated", "alphabetical"))

    def rule(self, centres: Floats) -> Json:
        values, offsets = [_plain(own) for own in self.levels_.values], squared_norms(centres) / 2
        parts = {"values": values, "directions": (self.factor_ @ centres.T).T, "offsets": offsets}
        return saved_rule("gower_rows", self.columns_, **parts)

    def _reading(self) -> Reading:
        return cast(Reading, self.codes)

    def _learn_codes(self, frame: pd.DataFrame, rows: RowWeights) -> Floats:
        codes = super()._learn_codes(frame, rows)
        # The identity needs one divisor for every pair: two noes agree, and every gap counts.
        self.columns_ = [
            replace(column, asymmetric=False, gap_level=column.fill is None)
            for column in self.columns_
        ]
        return codes

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        self.levels_ = GowerLevels.of(self.columns_, codes)
        indicators = self.levels_.indicators(codes)
        count, levels = indicators.shape
        require_memory(
            8.0 * count * min(count, levels) * WORKING_COPIES,
            f"Clustering {count:,} rows of the Gower matrix, with {levels:,} distinct answers,",
            "Use preprocessing=minmax, or round the continuous columns.",
        )
        # A row that counts twice is two columns of the matrix.
        self.roots_ = None if rows is None else np.sqrt(rows)
        if self.roots_ is not None:
            indicators = sparse.diags_array(self.roots_) @ indicators
        # Continuous columns can have more levels than there are rows. Then R is Zᵀ itself.
        self.rows_ = codes if levels > count else None
        if self.rows_ is not None:
            self.factor_ = indicators.T
            return
        self.factor_ = _cholesky(_cross_counts(indicators, len(self.columns_), rows is None))

    def _represent(self, codes: Floats) -> Floats:
        if self.rows_ is not None:
            matrix = gower_matrix(self.columns_, codes, None if codes is self.rows_ else self.rows_)
            return matrix if self.roots_ is None else np.multiply(matrix, self.roots_, out=matrix)
        return gower_products(self.levels_, codes, self.factor_)


class GowerNominalRows(GowerRows):
    """`GowerRows` with every column nominal."""

    codes = "stated"

    def __init__(self, fill: str = "mode", weights: Mapping[str, float] | None = None) -> None:
        Representation.__init__(self, fill, weights)

    def _reading(self) -> Reading:
        return "nominal"


class GowerDistance(Representation):
    """Each row's Gower distances to the fitted rows, as R's `daisy` gives them. Fills nothing."""

    def __init__(self, weights: Mapping[str, float] | None = None) -> None:
        self.weights = weights

    def medoid_rule(self, medoids: Labels) -> Json:
        """Return, as plain data, what `predict` needs to find a row's nearest medoid."""
        rows = [_plain(row) for row in self.rows_[medoids]]
        return saved_rule("medoids", self.columns_, medoids=rows)

    def _learn_codes(self, frame: pd.DataFrame, rows: RowWeights) -> Floats:
        self.columns_, codes = learn_and_encode(frame, "keep", self.weights)
        return codes

    def _learn(self, codes: Floats, rows: RowWeights) -> None:
        self.rows_ = codes

    def _represent(self, codes: Floats) -> Floats:
        return gower_matrix(self.columns_, codes, None if codes is self.rows_ else self.rows_)


def _plain(codes: Floats) -> list[float | None]:
    return [None if math.isnan(code) else code for code in codes.tolist()]


def _cross_counts(indicators: Any, columns: int, are_ones: bool) -> Floats:
    """Return ZᵀZ, by a dense product unless Z is nearly empty."""
    rows, levels = indicators.shape
    if levels > 25 * columns:
        return np.asarray((indicators.T @ indicators).toarray())
    counts = np.zeros((levels, levels))
    # Counts within a block are exact in single precision.
    for part in blocks(rows, 4096):
        block = indicators[part].astype(np.float32 if are_ones else np.float64).toarray()
        counts += block.T @ block
    return counts


def _cholesky(counts: Floats) -> Floats:
    """Return R with R Rᵀ = `counts`, in as many columns as its rank."""
    # A slight slope settles ties between pivots, which makes R the same on every machine.
    scale = np.linspace(1 + 1e-4, 1, len(counts)) / np.sqrt(counts.diagonal())
    triangle, pivots, rank, _ = dpstrf(counts * scale * scale[:, None], tol=1e-11, lower=True)
    factor = np.empty((len(counts), rank))
    factor[pivots - 1] = np.tril(triangle[:, :rank])
    factor /= scale[:, None]
    return factor
