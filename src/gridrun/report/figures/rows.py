"""The layout of a figure that has a labelled row for each thing, and panels beside the labels."""

from collections.abc import Iterator, Sequence
from itertools import chain

from gridrun.core.plain import Json
from gridrun.report.figures.chart import SOFT, Chart, in_parts, pages
from gridrun.report.figures.hints import Axes, Sheet

_LINE, _PADDING, _MOST_LINES, _INDENT = 10, 4, 3, 8
# About so many characters fill a line of the widest labels.
_CHARACTERS = 52


def lines_of(row: Json, characters: int = _CHARACTERS) -> float:
    """Estimate a row's height in lines, before its text can be measured."""
    lines = min(_MOST_LINES, 1 + len(row["label"]) // characters) + bool(row.get("note"))
    return lines + _PADDING / _LINE


class LabelledRows:
    """Writes each row's `label`: in bold if it is a `heading`, and above its `note`, if any."""

    def __init__(
        self, sheet: Sheet, rows: Sequence[Json], widest: float, least_height: float = 0
    ) -> None:
        self._sheet = sheet
        self.top = y = sheet.height + 4
        self.centres: list[float] = []
        self.edges = [y]
        # Where the panels can start.
        self.right = 0.0
        grouped = any(row.get("heading") for row in rows)
        for row in rows:
            bold = bool(row.get("heading"))
            x = 2 + _INDENT if grouped and not bold else 2
            lines = sheet.wrap(row["label"], widest - x, _MOST_LINES, bold=bold)
            notes = sheet.wrap(row["note"], widest - x, 2, 7) if row.get("note") else []
            height = max(len(lines + notes) * _LINE + _PADDING, least_height)
            middle, weight = y + height / 2, "bold" if bold else "normal"
            sheet.text(x, middle - len(notes) * _LINE / 2, lines, weight=weight)
            sheet.text(x, middle + len(lines) * _LINE / 2, notes, size=7, colour=SOFT)
            widths = [sheet.width_of(line, bold=bold) for line in lines]
            widths += [sheet.width_of(note, 7) for note in notes]
            self.right = max(self.right, x + max(widths) + 10)
            self.centres.append(middle)
            self.edges.append(y := y + height)
        self.bottom = y
        sheet.reach(y)
        ruled = [row.get("heading") or not grouped for row in rows]
        self._rules = [edge for edge, rule in zip(self.edges, ruled, strict=False) if rule]

    def rule(self) -> None:
        """Draw a line above each row, or above each heading if there are any."""
        self._sheet.lines([[(2, y), (self._sheet.width - 2, y)] for y in self._rules])

    def panel(self, left: float, right: float, label: str) -> Axes:
        """Add axes beside the rows, in which a row's y is its centre."""
        axes = self._sheet.panel((left, self.top, right - left, self.bottom - self.top), label)
        axes.set_ylim(self.bottom, self.top)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        return axes


def in_pages(chart: Chart, blocks: Sequence[list[Json]]) -> Iterator[Chart]:
    """Yield a chart in parts that fit a page, each with its `data` and some blocks of `rows`."""
    parts = pages(blocks, lambda block: sum(map(lines_of, block)))
    return in_parts(chart, [chart.data | {"rows": list(chain(*part))} for part in parts])
