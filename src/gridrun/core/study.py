"""The kinds of study, and their metrics. Nothing else needs to know which kinds there are."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, Literal, TypeVar

from gridrun.core.cell import Cell
from gridrun.core.errors import ConfigError, suggest
from gridrun.core.result import Result

FitT = TypeVar("FitT")

_BUILT_IN = ("gridrun.clustering", "gridrun.classification")
_registered: dict[str, "StudyKind"] = {}


@dataclass(frozen=True)
class Metric:
    """A column of the results that judges a cell."""

    name: str
    label: str
    # None for a figure that has no best value.
    better: Literal["higher", "lower"] | None = "higher"
    format: str = ".3f"

    @property
    def sign(self) -> int:
        """What to multiply it by so that higher is better, or 0 if nothing is."""
        return {"higher": 1, "lower": -1, None: 0}[self.better]


@dataclass(frozen=True)
class StudyKind:
    """A kind of study. Its code is named, not imported, so that a sweep loads only what it uses."""

    name: str
    # Its subclasses of `Study`, `Details` and `StudyReport`.
    runner: str
    details: str
    report: str
    # The metrics that lead results.csv, and the one that ranks the cells of a dataset.
    metrics: tuple[Metric, ...]
    ranked_by: Metric
    # If a cell has a line for each `sample`: the one that is reported, and the one that ranks it.
    reported_sample: str | None = None
    ranked_sample: str | None = None
    # Whether its other metrics can be compared only between the cells of one space.
    compares_within_space: bool = False
    # The config sections that it reads, and the keys that make the seed matter once they are set.
    sections: tuple[str, ...] = ()
    seeded_by: tuple[str, ...] = ()
    # Its keys that can name a column of the data, which the table then has among its `groups`.
    column_keys: tuple[str, ...] = ()
    reads_external: bool = False
    # scikit-learn's `estimator_type` of the algorithms that are its own without saying so.
    estimator_type: str | None = None
    # Functions: from a saved model and a table to predictions; and from the finished cells to
    # what they show together.
    predictor: str | None = None
    comparer: str | None = None
    # A function that reorders a dataset's settings, if `ranked_by` alone must not decide. It also
    # says whether the first is fit to recommend.
    ranker: str | None = None


class Study(Generic[FitT]):
    """Runs one kind's cells on one table, and keeps the work that they share.

    No number that it gives may depend on `threads`, or on which cells it has seen before.
    """

    def __init__(self, table: Any, threads: int = 1) -> None:
        """`table` is a `gridrun.data.table.Table`."""
        self.table, self.threads = table, threads

    def check(self, cell: Cell) -> None:
        """Raise, cheaply, for a mistake that should stop the sweep before any cell runs."""

    def memory(self, cell: Cell) -> int:
        """Estimate the bytes that the cell needs."""
        return 0

    def fit(self, cell: Cell) -> FitT:
        """Fit one cell, or raise `Skipped`. The fit's `estimators` are its objects, by group."""
        raise NotImplementedError

    def share(self, fits: Sequence[FitT]) -> None:
        """Do the scoring that is cheaper for several fits at once. Precedes their `finish`."""

    def finish(self, fit: FitT) -> Result[Any]:
        """Score and describe one fit."""
        raise NotImplementedError

    def release(self) -> None:
        """Give back the memory that only the cells so far needed. Others may follow."""


def register(kind: StudyKind) -> None:
    """Add a kind of study. An algorithm belongs to it by `gridrun: {tasks: [NAME]}`."""
    _registered[kind.name] = kind


def study_kinds() -> dict[str, StudyKind]:
    """Return the kinds by name: the built-in ones, in the order of a report, and then others."""
    return _built_in() | _registered


def study_kind(name: str) -> StudyKind:
    if name not in (kinds := study_kinds()):
        raise ConfigError(
            f'There is no kind of study "{name}".{suggest(name, kinds)} If it is your own, import '
            "the module that registers it first."
        )
    return kinds[name]


@functools.cache
def _built_in() -> dict[str, StudyKind]:
    return {kind.name: kind for kind in (import_module(name).STUDY for name in _BUILT_IN)}
