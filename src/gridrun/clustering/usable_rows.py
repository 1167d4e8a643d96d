"""The rows of a table that have few enough gaps to be clustered, and what they will cost."""

from functools import cached_property

import numpy as np
import pandas as pd

from gridrun.clustering.gower_rows import WORKING_COPIES
from gridrun.core.arrays import Flags, Floats, RowWeights, as_rows, distinct_rows, taken
from gridrun.core.cell import Cell
from gridrun.core.errors import DataError
from gridrun.core.step import Step
from gridrun.core.words import counted
from gridrun.data.table import Table
from gridrun.preprocessing.coding import MOST_VALUES_UNBANDED, Coding, learn_and_encode

# So many rows nearly always show that enough of them differ. Counting all is slow.
_FIRST_ROWS = 1000


class UsableRows:
    def __init__(self, table: Table) -> None:
        self._table = table

    @cached_property
    def mask(self) -> Flags:
        return np.asarray(self._table.complete_enough())

    @cached_property
    def answers(self) -> pd.DataFrame:
        return self._table.frame[list(self._table.features)].iloc[np.flatnonzero(self.mask)]

    @cached_property
    def weights(self) -> RowWeights:
        return as_rows(taken(self._table.design.weights, self.mask))

    @cached_property
    def coded(self) -> tuple[list[Coding], Floats]:
        fill, weights = self._table.missing.fill, self._table.weights
        return learn_and_encode(self.answers, fill, weights, rows=self.weights)

    def distinct(self, enough: int) -> int:
        """Count the different sets of answers, up to `enough`."""
        return enough if self._distinct_at_first >= enough else min(self._distinct, enough)

    def check(self, k: int) -> None:
        """Raise if they cannot make so many clusters."""
        if not self.mask.any():
            raise DataError(
                f"None of the {len(self.mask):,} rows has few enough gaps to be clustered. "
                "Raise dataset.missing.max_row_share, or list the emptiest columns under "
                "dataset.exclude."
            )
        if (distinct := self.distinct(k)) < k:
            way_out = " Lower k." if k > 2 else ""
            raise DataError(
                f"{k} clusters cannot be made: the {len(self.answers):,} usable rows hold only "
                f"{counted(distinct, 'different set')} of answers.{way_out}"
            )

    def memory(self, cell: Cell) -> int:
        """Estimate the bytes that a cell needs."""
        rows, preprocessing = len(self.answers), cell.preprocessing
        given_distances = preprocessing.facts.output == "distances"
        pairwise = cell.algo.config.get("linkage", "ward") not in ("ward", "single")
        squares = 2.0 if given_distances else 0.5 if pairwise else 0.0
        width = 0 if given_distances else self._width(preprocessing)
        return int(8 * rows * (WORKING_COPIES * width + 200 + squares * rows))

    @cached_property
    def _distinct_at_first(self) -> int:
        return len(distinct_rows(self.coded[1][:_FIRST_ROWS])[0])

    @cached_property
    def _distinct(self) -> int:
        return len(distinct_rows(self.coded[1])[0])

    @cached_property
    def _levels(self) -> list[int]:
        return [len(np.unique(codes)) for codes in self.coded[1].T]

    def _width(self, preprocessing: Step) -> int:
        """Estimate how many columns a preprocessing gives."""
        target = str(preprocessing.config.get("_target_")).rpartition(".")[2]
        if target in ("GowerRows", "GowerNominalRows"):
            return min(len(self.answers), sum(self._levels))
        widths = [column.width for column in self.coded[0]]
        if target in ("OneHot", "Correspondence", "Text"):
            return int(np.maximum(widths, np.minimum(self._levels, MOST_VALUES_UNBANDED)).sum())
        return sum(widths)
