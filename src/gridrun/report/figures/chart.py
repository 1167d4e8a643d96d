"""A figure as plain data, before it is drawn, and the looks that all figures share."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from gridrun.core.cell import SMALLEST_GROUP, Json

if TYPE_CHECKING:
    from gridrun.report.figures.sheet import Sheet

T = TypeVar("T")

# In points: the text block of an A4 page, and one of its two columns.
FULL, HALF = 480, 234
INK, SOFT, RULE, GREY = "#1c2126", "#5a626b", "#d9dde2", "#9aa1a9"
# Okabe and Ito's colours, with olive for their yellow, which is lost on white.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#999933")
# Shapes tell series apart where colours cannot, as in grey print.
MARKERS = "os^Dv<>p"
# Lines of labels that fit a page.
PAGE_LINES = 56


@dataclass(frozen=True)
class Chart:
    """A figure. `draw` sees `data` and nothing else, so equal data give an equal figure."""

    # The file's name, without a suffix. A cell's figures go in a folder named for the cell.
    name: str
    title: str
    caption: str
    draw: Callable[["Sheet", Any], None]
    data: Any
    width: int = FULL
    cell: str | None = None
    # Printed in the figure, since a file travels without its caption.
    footnote: str = ""
    # About how long it takes to draw, in panels.
    cost: int = 2
    # Whether the page starts with it folded, as it does the later parts of a long figure.
    folded: bool = False

    @property
    def stem(self) -> str:
        """Its path under figures/, without a suffix."""
        return f"{self.cell}/{self.name}" if self.cell else self.name


def colour(series: int) -> str:
    """Return the colour of a series, counted from 0."""
    return COLOURS[series % len(COLOURS)]


def look(series: int) -> Json:
    """Return the colour and the marker of a series, counted from 0."""
    return {"color": colour(series), "marker": MARKERS[series % len(MARKERS)]}


def cluster_labels(details: Json, most: int = len(COLOURS)) -> list[str]:
    """Name the clusters that may be described. They come by falling size."""
    sizes = details["sizes"][:most]
    names = details.get("names", [None] * len(sizes))
    return [
        f"Cluster {at + 1}" + (f" ({names[at]})" if names[at] else "")
        for at, size in enumerate(sizes)
        if size >= SMALLEST_GROUP
    ]


def clusters_left_out(details: Json, shown: int) -> str:
    """Say which clusters a figure lacks, as a sentence to append to its caption."""
    sizes = details["sizes"]
    if shown == len(sizes):
        return ""
    if sizes[shown] < SMALLEST_GROUP:
        return f" Clusters of under {SMALLEST_GROUP} rows are not described."
    return f" Only the {shown} largest of {len(sizes):,} clusters are shown."


def usual_units(units: Sequence[str]) -> str:
    """Return the way to read a mean that several columns share, to be said only once."""
    worded = Counter(each for each in units if each not in ("", "reversed"))
    return next((each for each, count in worded.most_common(1) if count > 1), "")


def pages(items: Sequence[T], lines: Callable[[T], float]) -> list[list[T]]:
    """Part items into the fewest figures that each fit a page, about equal in height."""
    heights = [lines(item) for item in items]
    room = sum(heights) / max(1, -(-sum(heights) // PAGE_LINES))
    parts: dict[int, list[T]] = {}
    used = 0.0
    for item, height in zip(items, heights, strict=True):
        parts.setdefault(int((used + height / 2) // room), []).append(item)
        used += height
    return list(parts.values())


def in_parts(chart: Chart, parts: Sequence[Any]) -> Iterator[Chart]:
    """Yield a chart for each part's data, numbered if there are several."""
    for number, data in enumerate(parts, 1):
        yield replace(
            chart,
            name=chart.name + f"_{number}" * (number > 1),
            title=chart.title + f" ({number} of {len(parts)})" * (len(parts) > 1),
            data=data,
            folded=number > 2,
        )


def mean_or_share(answer: str | None, value: float | None) -> str:
    """Show an answer's share as a percentage, and a mean to about three digits.

    >>> measure("Yes", 0.5), measure(None, 3.14159), measure(None, 12345.6), measure(None, None)
    ('50%', '3.14', '12,346', '–')
    """
    if value is None:
        return "–"
    if answer is not None:
        return f"{value:.0%}"
    size = abs(value)
    if size >= 1e6 or 0 < size < 0.1:
        return f"{value:.2g}"
    return format(value, ".2f" if size < 10 else ".1f" if size < 100 else ",.0f")
