"""A table as plain data, before it is rendered for the terminal, a file or the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gridrun.core.plain import Scalar

# The format of a p-value, which has three decimals or is "< 0.001".
P_VALUE = "p"


@dataclass(frozen=True)
class Heading:
    """A column's heading, and how its numbers are shown."""

    label: str
    # A format spec for floats, such as ".3f", ".1%" or ".2g". CSV files get ten digits instead.
    format: str = ".3f"
    # Headings above this one, outermost first. Neighbours with equal ones are spanned.
    over: tuple[str, ...] = ()
    # Whether its entries are the data's columns, which are shown with their questions.
    names_columns: bool = False


@dataclass(frozen=True)
class Entry:
    """A value that needs more than its column's format."""

    value: Scalar
    sd: float | None = None
    best: bool = False
    format: str | None = None
    # The upper end, if the value is the lower end of an interval.
    to: float | None = None
    # The cell whose figure it is, to which the page links it.
    cell: str | None = None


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
    # Whether the terminal shows it at the end of a sweep, and whether it is unfolded on the page.
    headline: bool = False
    unfolded: bool = False
    # The form that its files have, if that differs: they hold no times, which vary between runs.
    saved: "ReportTable | None" = None
    # The form for the terminal, if the whole would not fit there.
    brief: "ReportTable | None" = None
    # The form for CSV, in which columns keep their bare names.
    plain: "ReportTable | None" = None


def by_columns(
    name: str, title: str, columns: Mapping[Heading, Sequence[Entry | Scalar]], *notes: str
) -> ReportTable:
    return ReportTable(name, title, list(columns), list(zip(*columns.values(), strict=True)), notes)


def headed(*labels: str, format: str = ".3f", over: str = "") -> list[Heading]:
    return [Heading(label, format, (over,) if over else ()) for label in labels]


def p_entry(p: float | None) -> Entry:
    return Entry(p, format=P_VALUE)


def column_heading(label: str = "Column") -> Heading:
    return Heading(label, names_columns=True)
