"""How a table's rows were sampled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gridrun.core.arrays import Labels, Positions, RowWeights


@dataclass(frozen=True, eq=False)
class SampleDesign:
    """Each row's weight, sampling unit and replicates. With none, a simple random sample.

    Rows that are left out of an analysis stay in its design, so `take` keeps every unit.
    """

    # All over 0.
    weights: RowWeights = None
    # Each row's primary sampling unit, and each unit's stratum.
    units: Labels | None = None
    strata: Labels | None = None
    # A column for each replicate, dense or sparse: a row's weight in it over its own, less 1.
    swings: Any = None
    # What the replicates' squared deviations are multiplied by.
    factor: float = 1.0
    # The rows that were drawn, if each is its own unit.
    drawn: int = 0
    # What a stratum with one unit adds: "certainty", "adjust" or "average", as in R's survey.
    lonely: str = "certainty"

    @classmethod
    def of_groups(cls, numbers: Labels, weights: RowWeights = None) -> "SampleDesign":
        """Return the design of rows that were drawn in groups, such as schools."""
        present, units = np.unique(numbers, return_inverse=True)
        return cls(weights, units, np.zeros(len(present), dtype=np.intp))

    @property
    def is_simple(self) -> bool:
        return self.weights is None and self.units is None and self.swings is None

    @property
    def units_less_one(self) -> int | None:
        """The degrees of freedom of the units that have rows, whatever their strata."""
        if self.units is None:
            return None
        return max(int(np.count_nonzero(np.bincount(self.units))) - 1, 0)

    def df(self, usable: Any) -> int:
        """Return the degrees of freedom of some rows' estimate, as R's survey counts them."""
        if self.swings is not None:
            return self._rank - 1
        if self.units is None or self.strata is None:
            return int(usable.sum()) - 1
        present = np.flatnonzero(np.bincount(self.units[usable]))
        return len(present) - len(np.unique(self.strata[present]))

    @cached_property
    def _rank(self) -> int:
        """The rank of the replicate weights."""
        rows, sums = self.swings.shape[0], np.ravel(self.swings.sum(axis=0))
        products = self.swings.T @ self.swings + (sums + sums[:, None] + rows)
        sizes = np.linalg.eigvalsh(products)
        return int((sizes > 1e-11 * sizes[-1]).sum())

    def take(self, rows: Positions) -> "SampleDesign":
        column = self.weights if self.units is None else self.units
        # Replicates are large, so taking every row copies nothing.
        if column is not None and np.array_equal(rows, np.arange(len(column))):
            return self
        by_row = {name: getattr(self, name) for name in ("weights", "units", "swings")}
        return replace(self, **{name: own[rows] for name, own in by_row.items() if own is not None})
