"""What running a cell gives. It holds codes and numbers, which the report puts into words."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from msgspec import Struct

from gridrun.core.errors import ConfigError
from gridrun.core.plain import Json, Scalar
from gridrun.core.privacy import shareable

if TYPE_CHECKING:
    import pandas as pd

# A frame, or arrays by name, which are far quicker to make.
Columns: TypeAlias = "pd.DataFrame | Mapping[str, Any]"
# A number that may be undefined: NaN while it is computed, and None once it is stored.
Figure = float | None


@dataclass(frozen=True)
class Exact:
    """Columns whose numbers are written in full, where others get ten digits."""

    columns: Columns


File: TypeAlias = "Columns | Exact | bytes"


class RowsLeft(Struct):
    """A step that can drop rows, by its code, and the column or file that it is about."""

    step: str
    rows: int
    about: str = ""


class Note(Struct):
    """Something to tell the reader, by its code, with the values that its wording takes."""

    code: str
    values: list[str | int] = []


class Details(Struct, kw_only=True):
    """What any study stores for its tables and figures. Each study adds its own fields."""

    steps: list[RowsLeft] = []
    # Plain text is what an estimator said itself, in `notes_` or in a warning.
    notes: list[Note | str] = []
    # The columns of the results that come from the estimator's `statistics_`.
    statistics: list[str] = []


DetailsT = TypeVar("DetailsT", bound=Details)


@dataclass
class Result(Generic[DetailsT]):
    """What a cell found."""

    # Its lines of results.csv, from `n` on: one, or one for each sample that it was scored on.
    rows: list[dict[str, Scalar]]
    details: DetailsT
    # Files for the cell's own folder, by name, such as "labels.csv". They are not for sharing.
    files: Mapping[str, File] = field(default_factory=dict)
    # All that `gridrun predict` needs, or None for a model that has no such form.
    model: Json | None = None
    # Seconds spent on the representation and the fit. Shared work counts in full for each cell.
    seconds: float = 0.0

    def __post_init__(self) -> None:
        self.details = shareable(self.details)


_OWN_COLUMNS = ("cell", "status", "reason", "recommended", "data", "k", "seed")


def own_statistics(estimator: object, taken: Collection[str]) -> dict[str, float]:
    """Return a fitted estimator's `statistics_`, which become columns of the results."""
    found = {str(name): float(x) for name, x in getattr(estimator, "statistics_", {}).items()}
    if clash := found.keys() & {*taken, *_OWN_COLUMNS}:
        raise ConfigError(f'statistics_ has "{min(clash)}", which the results have. Rename it.')
    return found
