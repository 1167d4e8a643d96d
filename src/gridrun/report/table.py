"""A table as plain data, before it is rendered for the terminal, a file or the page."""

from collections.abc import Sequence
from dataclasses import dataclass

from gridrun.core.cell import Scalar


@dataclass(frozen=True)
class Heading:
    """A column's heading, and how its numbers are shown."""

    label: str
    # A format spec for floats, such as ".3f", ".1%" or ".2g". CSV files get ten digits instead.
    format: str = ".3f"
    # Headings above this one, outermost first. Neighbours with equal ones are spanned.
    over: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A value that needs more than its column's format."""

    value: Scalar
    sd: float | None = None
    best: bool = False
    format: str | None = None


@dataclass(frozen=True)
class ReportTable:
    """A table. Its text is raw: each renderer escapes it. None is shown as an empty entry."""

    # The file's name, without a suffix. A cell's tables go in a folder named for the cell.
    name: str
    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Entry | Scalar]]
    notes: Sequence[str] = ()
    # How many columns on the left name the row. They repeat when a wide table is split.
    stubs: int = 1
    # The cell that the table is about, if it is about one.
    cell: str | None = None
    # Whether the terminal shows it at the end of a sweep.
    headline: bool = False
