"""A cell of the grid, what running it gives, and what runs it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

from gridrun.core.step import Step, Task

if TYPE_CHECKING:
    import pandas as pd

Scalar = str | int | float | bool | None
Json = dict[str, Any]
Item = TypeVar("Item")
# A frame, or arrays by name, which are far quicker to make.
Columns: TypeAlias = "pd.DataFrame | Mapping[str, Any]"

# Nothing meant for sharing describes a group with fewer rows than this.
SMALLEST_GROUP = 5


@dataclass(frozen=True)
class Cell:
    """All that decides a cell's numbers, apart from its table."""

    task: Task
    preprocessing: Step
    algo: Step
    selection: Step | None = None
    # None where the algorithm has no use for one.
    k: int | Literal["auto"] | None = None
    seed: int = 0
    # Users' own metrics. Each builds a function, whose value is a column of the results.
    metrics: tuple[Step, ...] = ()
    # The config sections that the task reads: `stability` and `profile`, or `sampling`.
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """What a cell found, as plain data. NaN and NumPy's numbers and arrays are allowed in it."""

    # Its lines of results.csv, from `n` on: one, or one for each sample of a classifier.
    rows: list[dict[str, Scalar]]
    # Summaries that the tables and figures are made from.
    details: Json = field(default_factory=dict)
    # CSV files for the cell's folder, by name, such as "labels.csv".
    files: Mapping[str, Columns] = field(default_factory=dict)
    # All that `gridrun predict` needs, or None for a model that has no such form.
    model: Json | None = None
    # Seconds spent on the representation and the fit. Shared work counts in full for each cell.
    seconds: float = 0.0


class Fit(Protocol):
    """A fitted cell that is yet to be scored."""

    @property
    def estimators(self) -> Mapping[str, Any]:
        """The fitted objects, by config group."""


FitT = TypeVar("FitT", bound=Fit)


class Study(Protocol[FitT]):
    """Runs one task's cells on one table, and keeps the work that they share.

    A study is made as `Study(table, threads)`. No number that it gives may depend on `threads`,
    or on which cells it has seen before or alongside.
    """

    def check(self, cell: Cell) -> None:
        """Raise, cheaply, for a mistake that should stop the sweep before any cell runs."""

    def memory(self, cell: Cell) -> int:
        """Estimate the bytes that the cell needs."""

    def fit(self, cell: Cell) -> FitT:
        """Fit one cell, or raise `Skipped`."""

    def share(self, fits: Sequence[FitT]) -> None:
        """Do the scoring that is cheaper for several fits at once. Precedes their `finish`."""

    def finish(self, fit: FitT) -> Result:
        """Score and describe one fit."""


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Group items in the order in which each key first appears."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
