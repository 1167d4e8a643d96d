"""Answers coded once as arrays, and the counts and sums of any grouping of their rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from gridrun.core.arrays import Flags, Floats, Labels, RowWeights
from gridrun.data.inference.ratings import rating_ends
from gridrun.data.table import Kind, kind_of
from gridrun.preprocessing import coding
from gridrun.preprocessing.coding import DECILES, DECIMALS, band_of


@dataclass(frozen=True, eq=False)
class CodedColumn:
    name: str
    kind: Kind
    # From 0, and -1 for a gap. A quantity's codes are its deciles.
    codes: Labels
    # What each code stands for. A quantity has none.
    levels: tuple[str, ...]
    # In the answers' own units, with NaN for a gap. A nominal column has none.
    values: Floats | None = None
    # Each level's value, where the levels are in order.
    points: Floats | None = None
    # Whether the levels are words, so that `values` are only their positions, from 1.
    worded: bool = True

    @property
    def is_quantity(self) -> bool:
        return self.values is not None and self.points is None

    @property
    def n_codes(self) -> int:
        return DECILES if self.is_quantity else len(self.levels)


def code_column(name: str, answers: "pd.Series[Any]") -> CodedColumn:
    kind = kind_of(answers)
    levels: tuple[str, ...]
    if kind == "numeric":
        return _code_numbers(name, coding.numbers_of(answers))
    if kind == "asymmetric":
        codes, levels = answers.to_numpy(dtype=np.intp, na_value=-1), ("no", "yes")
        points, worded = np.array([0.0, 1.0]), True
    else:
        categories, positions = coding.categories_of(answers)
        codes, levels = positions.astype(np.intp), tuple(map(str, categories))
        if kind == "nominal":
            return CodedColumn(name, kind, codes, levels)
        points, worded = _points_of(levels)
    return CodedColumn(name, kind, codes, levels, np.append(points, np.nan)[codes], points, worded)


def _points_of(levels: tuple[str, ...]) -> tuple[Floats, bool]:
    """Return the levels as numbers if they rise in even steps, and else their positions."""
    positions = np.arange(1.0, len(levels) + 1)
    try:
        numbers = np.array([float(level) for level in levels])
    except ValueError:
        return positions, True
    steps = np.diff(numbers)
    even = np.isfinite(numbers).all() and (steps > 0).all() and (steps == steps[:1]).all()
    return (numbers, False) if even else (positions, True)


def _code_numbers(name: str, values: Floats) -> CodedColumn:
    seen = np.unique(values[~np.isnan(values)])
    cuts = seen[:-1].round(DECIMALS)
    if not seen.size or rating_ends(seen):
        levels = tuple(f"{value:.0f}" for value in seen)
        return CodedColumn(name, "numeric", band_of(values, cuts, -1), levels, values, seen, False)
    codes = band_of(values, cuts if seen.size <= DECILES else coding.band_cuts(values), -1)
    return CodedColumn(name, "numeric", codes, (), values, worded=False)


def ratio(top: Any, bottom: Any) -> Floats:
    """Divide, with NaN wherever the divisor is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan), dtype=float)


class CodedAnswers:
    """A typed frame in which every answer, and every column's gap, has a numbered slot.

    The rows' weights are scaled to average 1, so that tests claim no more rows than there are.
    """

    def __init__(self, answers: pd.DataFrame, weights: RowWeights = None) -> None:
        self.weights = None if weights is None else weights / weights.mean()
        self.columns = [code_column(str(name), column) for name, column in answers.items()]
        self.names = [column.name for column in self.columns]
        self.nominal = np.array([column.values is None for column in self.columns])
        widths = np.array([column.n_codes + 1 for column in self.columns])
        # A column's first slot is its gap.
        self.starts = np.cumsum(widths) - widths
        self.owner = np.repeat(np.arange(len(widths)), widths)
        self.slots = np.array([column.codes for column in self.columns]) + self.starts[:, None] + 1
        self.low, self.span = np.array([_observed_range(column) for column in self.columns]).T
        self._slot_values = np.zeros(len(self.owner))
        self._quantities: dict[int, Floats] = {}
        for at, column in enumerate(self.columns):
            low, span, first = self.low[at], self.span[at], self.starts[at] + 1
            if column.points is not None:
                self._slot_values[first : first + column.n_codes] = (column.points - low) / span
            elif column.values is not None:
                self._quantities[at] = np.nan_to_num((column.values - low) / span)

    def by_column(self, by_slot: Floats) -> Floats:
        """Add up each column's slots."""
        return np.add.reduceat(by_slot, self.starts, axis=-1)

    def counts_by(self, labels: Labels) -> "GroupCounts":
        """Count and sum by group. Rows with a negative label are left out."""
        groups, width = labels + 1, len(self.owner)
        size = int(groups.max()) + 1
        cells = (self.slots + groups * width).ravel()

        def counted(weights: RowWeights) -> Floats:
            counts = (
                np.bincount(cells, weights, size * width).reshape(size, width)[1:].astype(float)
            )
            counts[:, self.starts] = 0
            return counts

        rows = counted(None)
        answers = rows if self.weights is None else counted(np.tile(self.weights, len(self.slots)))
        sums = self.by_column(answers * self._slot_values)
        squares = self.by_column(answers * self._slot_values**2)
        for at, values in self._quantities.items():
            weighted = values if self.weights is None else values * self.weights
            sums[:, at] = np.bincount(groups, weighted)[1:]
            squares[:, at] = np.bincount(groups, weighted * values)[1:]
        sizes = np.bincount(groups)[1:].astype(float)
        return GroupCounts(self, sizes, rows, answers, sums, squares)


def _observed_range(column: CodedColumn) -> tuple[float, float]:
    if column.values is None or (column.codes < 0).all():
        return 0.0, 1.0
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    return low, (high - low) or 1.0


@dataclass(frozen=True, eq=False)
class GroupCounts:
    """A line a group. Gaps count in `sizes` alone, and sums are of answers rescaled to 0..1."""

    coded: CodedAnswers
    # These two count rows, and the others weigh them.
    sizes: Floats
    rows_by_answer: Floats
    by_answer: Floats
    sums: Floats
    squares: Floats

    def merged(self, members: Flags) -> "GroupCounts":
        """Return the counts of unions of the groups: `members` has a line for each union."""
        parts = (self.sizes, self.rows_by_answer, self.by_answer, self.sums, self.squares)
        return GroupCounts(self.coded, *(members @ part for part in parts))

    @cached_property
    def total(self) -> "GroupCounts":
        return self.merged(np.ones((1, len(self.sizes)), dtype=bool))

    @cached_property
    def rows_answered(self) -> Floats:
        return self.coded.by_column(self.rows_by_answer)

    @cached_property
    def answered(self) -> Floats:
        return self.coded.by_column(self.by_answer)

    @cached_property
    def means(self) -> Floats:
        """In the answers' own units; NaN for a nominal column."""
        means = self.coded.low + self.coded.span * ratio(self.sums, self.answered)
        return np.where(self.coded.nominal, np.nan, means)

    @cached_property
    def shares(self) -> Floats:
        """Each slot's share of the group's answers to its column."""
        return ratio(self.by_answer, self.answered[:, self.coded.owner])

    @cached_property
    def within(self) -> Floats:
        """Each column's sum of squares within the groups.

        A nominal column counts as its indicators over √2, so that one with two levels gives what
        a 0/1 column gives.
        """
        nominal, answered = self.coded.nominal, self.answered
        squares = np.where(nominal, answered / 2, self.squares)
        fitted = np.where(nominal, self.coded.by_column(self.by_answer**2) / 2, self.sums**2)
        within = (squares - fitted / np.where(answered > 0, answered, 1)).sum(axis=0)
        return np.where(within > 1e-12 * squares.sum(axis=0), within, 0.0)

    @cached_property
    def between(self) -> Floats:
        return np.maximum(self.total.within - self.within, 0.0)

    @cached_property
    def effect(self) -> Floats:
        """The share of each column's variation that lies between the groups.

        That is η², or Goodman and Kruskal's τ for a nominal column.
        """
        return np.nan_to_num(ratio(self.between, self.total.within))

    @cached_property
    def expected(self) -> Floats:
        """The counts if no answer depended on the group."""
        return self.answered[:, self.coded.owner] * np.nan_to_num(self.total.shares)

    def independence_p(self, statistic: Floats) -> Floats:
        """Return the p of a χ² or G statistic for each column's table of group by answer."""
        levels = self.coded.by_column((self.total.by_answer[0] > 0).astype(float))
        df = np.maximum((self.answered > 0).sum(axis=0) - 1, 0) * np.maximum(levels - 1, 0)
        return np.where(df > 0, chdtrc(np.maximum(df, 1), statistic), np.nan)

    def anova(self) -> dict[str, Any]:
        """Return each column's one-way ANOVA. A nominal column's p is that of Pearson's χ²."""
        groups = (self.answered > 0).sum(axis=0)
        cluster_df = np.maximum(groups - 1, 0)
        error_df = self.total.rows_answered[0].astype(int) - groups
        cluster_ms, error_ms = ratio(self.between, cluster_df), ratio(self.within, error_df)
        f = np.where((error_ms == 0) & (cluster_ms > 0), np.inf, ratio(cluster_ms, error_ms))
        p = fdtrc(cluster_df, error_df, f)
        if self.coded.nominal.any():
            terms = np.nan_to_num(ratio((self.by_answer - self.expected) ** 2, self.expected))
            pearson = self.coded.by_column(terms.sum(axis=0))
            p = np.where(self.coded.nominal, self.independence_p(pearson), p)
        squares = {"cluster_ms": cluster_ms, "error_ms": error_ms}
        return squares | {"cluster_df": cluster_df, "error_df": error_df, "f": f, "p": p}


def falling_order(scores: Floats) -> Labels:
    """Order by falling score, NaN last. Scores equal to single precision keep their order."""
    return np.argsort(-scores.astype(np.float32), kind="stable")
