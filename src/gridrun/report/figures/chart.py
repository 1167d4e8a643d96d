"""A figure as plain data, before it is drawn, and the looks that all figures share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gridrun.core.plain import Item, Json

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
    """A figure. `draw` is given a `Sheet` and `data` alone, so equal data give an equal figure."""

    # The file's name, without a suffix. A cell's figures go in a folder named for the cell.
    name: str
    title: str
    caption: str
    draw: Callable[[Any, Any], None]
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
    return COLOURS[series % len(COLOURS)]


def look(series: int) -> Json:
    """Return the colour and the marker of a series, counted from 0."""
    return {"color": colour(series), "marker": MARKERS[series % len(MARKERS)]}


def pages(items: Sequence[Item], lines: Callable[[Item], float]) -> list[list[Item]]:
    """Part items into the fewest figures that each fit a page, about equal in height."""
    heights = [lines(item) for item in items]
    room = sum(heights) / max(1, -(-sum(heights) // PAGE_LINES))
    parts: dict[int, list[Item]] = {}
    used = 0.0
    for item, height in zip(items, heights, strict=True):
        parts.setdefault(int((used + height / 2) // room), []).append(item)
        used += height
    return list(parts.values())


def in_parts(chart: Chart, parts: Sequence[Any]) -> Iterator[Chart]:
    """Yield a chart for each part's data, numbered if there are several."""
    for number, data in enumerate(parts, 1):
        name = f"{chart.name}_{number}" if number > 1 else chart.name
        title = f"{chart.title} ({number} of {len(parts)})" if len(parts) > 1 else chart.title
        yield replace(chart, name=name, title=title, data=data, folded=number > 2)
