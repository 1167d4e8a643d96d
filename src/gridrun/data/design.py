"""How a table's rows were sampled."""

from dataclasses import dataclass, replace

import numpy as np

from gridrun.core.arrays import Labels, Positions, RowWeights


@dataclass(frozen=True, eq=False)
class SampleDesign:
    """Each row's weight and primary sampling unit. With neither, a simple random sample.

    Rows that are left out of an analysis stay in its design, so `take` keeps every unit.
    """

    weights: RowWeights = None
    # Each row's unit, and each unit's stratum.
    units: Labels | None = None
    strata: Labels | None = None

    @classmethod
    def of_groups(cls, numbers: Labels, weights: RowWeights = None) -> "SampleDesign":
        """Return the design of rows that were drawn in groups, such as schools."""
        present, units = np.unique(numbers, return_inverse=True)
        return cls(weights, units, np.zeros(len(present), dtype=np.intp))

    @property
    def is_simple(self) -> bool:
        return self.weights is None and self.units is None

    @property
    def units_less_one(self) -> int | None:
        """The degrees of freedom of the units that have rows, whatever their strata."""
        if self.units is None:
            return None
        return max(int(np.count_nonzero(np.bincount(self.units))) - 1, 0)

    def take(self, rows: Positions) -> "SampleDesign":
        by_row = {name: getattr(self, name) for name in ("weights", "units")}
        return replace(self, **{name: own[rows] for name, own in by_row.items() if own is not None})
