"""The typed table: all that the statistics know of a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from gridrun.core.arrays import Labels, Positions
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.data.design import SampleDesign

Kind = Literal["nominal", "ordinal", "numeric", "asymmetric"]
# For some columns, each code in words.
AnswerWords = Mapping[str, Mapping[str, str]]


def kind_of(column: "pd.Series[Any]") -> Kind:
    """Read a column's kind from its dtype, so that estimators need nothing but a frame."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordinal" if column.dtype.ordered else "nominal"
    if pd.api.types.is_bool_dtype(column.dtype):
        return "asymmetric"
    return "numeric" if pd.api.types.is_numeric_dtype(column.dtype) else "nominal"


# The limit on gaps that only a row with no answer at all is over.
ANY_ANSWER = 0.99999


@dataclass(frozen=True)
class Missing:
    """What a dataset asks to be done with gaps."""

    # Clustering drops a row with more than this share of its features missing.
    max_row_share: float = 0.1
    fill: Literal["draw", "mode", "zero", "level", "drop"] = "draw"
    # Whether the user set the limit.
    is_limited: bool = False

    def most_gaps(self, features: int) -> int:
        """Return how many gaps a row may have, and still be clustered."""
        return 0 if self.fill == "drop" else int(self.max_row_share * features + 1e-9)


@dataclass(frozen=True)
class Target:
    """How a yes/no outcome comes from a column: give `positive`, `quantile` or `threshold`."""

    column: str
    # The answer that counts as yes. The loader settles it for a column with two values.
    positive: str | float | None = None
    quantile: float | None = None
    threshold: float | None = None
    # Drop the scores outside the boxplot fences first.
    fences: bool = False


# The key of a design's own units among a table's groups.
UNITS = "(units)"


@dataclass(frozen=True, eq=False)
class RowGroups:
    """The schools or people that the rows belong to, by a column."""

    column: str
    numbers: Labels


@dataclass(frozen=True)
class Table:
    """The rows that passed `keep`, in file order, with their gaps.

    The frame has a range index, and the feature, id, describe and target columns. By kind:
    nominal, an unordered categorical of text; ordinal, an ordered categorical of text that has
    every stated level; numeric, float64; asymmetric, pandas' nullable boolean. Ids are text.
    Items named in `reverse` are reversed already.
    """

    frame: pd.DataFrame
    features: tuple[str, ...]
    ids: tuple[str, ...] = ()
    describe: tuple[str, ...] = ()
    target: Target | None = None
    questions: Mapping[str, str] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    # Each scale's items.
    scales: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    reversed: tuple[str, ...] = ()
    missing: Missing = Missing()
    # Another sample, such as another year, with the same columns and kinds.
    external: "Table | None" = None
    # For each reversed numeric item, what an answer and its reversal add up to.
    mirrors: Mapping[str, float] = field(default_factory=dict)
    # Features that too few were asked for clusterings to use. Classifiers keep them.
    patchy: tuple[str, ...] = ()
    # The ways to group the rows that cells asked for, and which of them to follow unasked.
    groups: Mapping[str, RowGroups] = field(default_factory=dict)
    usual_groups: str | None = None
    answers: AnswerWords = field(default_factory=dict)
    design: SampleDesign = field(default_factory=SampleDesign)
    # The columns to hold constant in adjusted differences.
    adjust: tuple[str, ...] = ()
    # Every value of each set of plausible values. The frame has the first, under the set's name.
    plausible: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    smallest_group: int = SMALLEST_GROUP
    # Where each row is among its file's rows of data, from 0.
    places: Positions | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        """What an option can ask for with `gridrun: {given: [...]}`."""
        return {"fill": self.missing.fill, "questions": self.questions, "weights": self.weights}

    def as_answered(self) -> "Table":
        """Undo the reversal of items, for whatever quotes their answers. The target keeps its."""
        kept = tuple(name for name in self.reversed if self.target and name == self.target.column)
        frame = self.frame.copy(deep=False)
        for name in set(self.reversed) - set(kept):
            item = frame[name]
            if name in self.mirrors:
                frame[name] = self.mirrors[name] - item
            elif kind_of(item) == "ordinal":
                levels = list(item.cat.categories)
                mirrored = item.cat.rename_categories(levels[::-1])
                frame[name] = mirrored.cat.reorder_categories(levels)
        external = self.external and self.external.as_answered()
        return replace(self, frame=frame, reversed=kept, mirrors={}, external=external)

    def values_of(self, name: str) -> list["pd.Series[Any]"]:
        """Return a column, or each of its plausible values."""
        own = self.plausible.get(name)
        return [self.frame[name]] if own is None else [values for _, values in own.items()]

    def take(self, rows: Positions) -> "Table":
        """Return some of the rows. The others stay in their design."""
        return replace(
            self,
            frame=self.frame.take(rows).reset_index(drop=True),
            groups={
                key: replace(own, numbers=own.numbers[rows]) for key, own in self.groups.items()
            },
            design=self.design.take(rows),
            places=None if self.places is None else self.places[rows],
            plausible={
                name: own.take(rows).reset_index(drop=True) for name, own in self.plausible.items()
            },
        )

    def without_patchy(self) -> "Table":
        features = tuple(name for name in self.features if name not in self.patchy)
        return replace(self, features=features, patchy=())

    def complete_enough(self) -> "pd.Series[bool]":
        """Mark the rows that clustering uses."""
        return self._gaps <= self.missing.most_gaps(len(self.features))

    @cached_property
    def _gaps(self) -> "pd.Series[int]":
        gaps = self.frame[list(self.features)].isna().to_numpy().sum(axis=1)
        return pd.Series(gaps, self.frame.index)
