"""A cell of the grid: one config, with its name and its key."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gridrun.core.errors import DataError, GridrunError, Skipped
from gridrun.core.plain import Json
from gridrun.core.step import Step

# The axis that holds a cell's group, in a sweep with `by`.
GROUP = "group"


@dataclass(frozen=True)
class Cell:
    """One analysis. A study reads the fields up to `options`; the others place it in a sweep."""

    # The name of its kind of study.
    task: str
    preprocessing: Step
    algo: Step
    selection: Step | None = None
    # None where the algorithm has no use for one.
    k: int | Literal["auto"] | None = None
    seed: int = 0
    # Users' own metrics. Each builds a function, whose value is a column of the results.
    metrics: tuple[Step, ...] = ()
    # The config sections that its study reads, such as `sampling`.
    options: Mapping[str, Any] = field(default_factory=dict)

    config: Json = field(default_factory=dict)
    # Its value on each axis, or None where the axis means nothing to it.
    axes: Json = field(default_factory=dict)
    name: str = ""
    dataset: str = ""
    # Its dataset, preprocessing and selection. Cells of one space share work, and can be compared.
    space: str = ""
    # The fingerprint of all that decides its results.
    key: str = ""
    # The user's own modules that it runs, with their fingerprints.
    modules: Mapping[str, str] = field(default_factory=dict)
    # Why its options cannot work together, if they cannot.
    skip: str = ""

    @property
    def reasons_to_skip(self) -> tuple[type[GridrunError], ...]:
        """Data that will not do stop a sweep, unless they are only one group's."""
        return (Skipped, DataError) if self.axes.get(GROUP) is not None else (Skipped,)

    @property
    def steps(self) -> list[Step]:
        return list(filter(None, (self.preprocessing, self.selection, self.algo, *self.metrics)))


def differing_axes(cells: Sequence[Any], axes: Iterable[str], *, unset: bool = True) -> list[str]:
    """Return the axes on which some cells differ. With `unset`, having no value is a difference."""
    ignored = set() if unset else {None}
    return [axis for axis in axes if len({cell.axes[axis] for cell in cells} - ignored) > 1]
