"""Tables for a terminal of any width."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from gridrun.report.render import Shown, number_columns, one_line, shown_rows, side_by_side, spans
from gridrun.report.table import ReportTable

GAP = 2
NARROWEST_TEXT = 20


def to_terminal(table: ReportTable, width: int) -> Text:
    """Return a table that wraps its text, and is split into parts where that is not enough."""
    widths = _widths(table, width)
    room = [column + GAP for column in widths]
    text = Text()
    title = table.title if table.cell is None else f"{table.title} ({table.cell})"
    text.append("\n".join(textwrap.wrap(one_line(title), width)) + "\n", "bold")
    for number, part in enumerate(side_by_side(table, room, width + GAP)):
        text.append("\n" if number else "")
        for line in _lines(part, _widths(part, width)):
            line.rstrip()
            text.append(line).append("\n")
    return text.append("\n".join(textwrap.wrap(one_line(" ".join(table.notes)), width)), "dim")


def _entries(table: ReportTable) -> list[list[Shown]]:
    """Mark best values with a star, which survives a pipe as bold does not."""
    rows = shown_rows(table)
    marked = [any(row[column].best for row in rows) for column in range(len(table.headings))]
    return [
        [
            Shown(one.text + ("*" if one.best else " " * has_marks), one.best, one.is_number)
            for one, has_marks in zip(row, marked, strict=True)
        ]
        for row in rows
    ]


def _widths(table: ReportTable, room: int) -> list[int]:
    rows = _entries(table)
    numbers = number_columns(rows, len(table.headings))
    widths = [
        max([cell_len(heading.label), *(cell_len(row[column].text) for row in rows)])
        for column, heading in enumerate(table.headings)
    ]
    for level in spans(table.headings):
        start = 0
        for label, span in level:
            spanned = sum(widths[start : start + span]) + GAP * (span - 1)
            widths[start + span - 1] += max(0, min(cell_len(label), room // 3) - spanned)
            start += span
    texts = [column for column, is_number in enumerate(numbers) if not is_number]
    while texts and sum(widths) + GAP * (len(widths) - 1) > room:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= NARROWEST_TEXT:
            break
        widths[widest] -= 1
    return widths


def _lines(table: ReportTable, widths: Sequence[int]) -> Iterator[Text]:
    rows = _entries(table)
    to_right = number_columns(rows, len(widths))
    for level in spans(table.headings):
        remaining = iter(widths)
        spanned = [sum(next(remaining) + GAP for _ in range(span)) - GAP for _, span in level]
        labels = [
            Shown(
                f" {one_line(label)} ".center(width, "─")
                if 0 < len(label) < width - 3
                else one_line(label)
            )
            for (label, _), width in zip(level, spanned, strict=True)
        ]
        yield from _wrapped(labels, spanned, [False] * len(level))
    labels = [Shown(one_line(heading.label)) for heading in table.headings]
    yield from _wrapped(labels, widths, to_right)
    yield Text("─" * (sum(widths) + GAP * (len(widths) - 1)))
    for row in rows:
        yield from _wrapped(row, widths, to_right)


def _wrapped(
    row: Sequence[Shown], widths: Sequence[int], to_right: Sequence[bool]
) -> Iterator[Text]:
    columns = [
        [one.text] if cell_len(one.text) <= width else textwrap.wrap(one.text, width)
        for one, width in zip(row, widths, strict=True)
    ]
    for pieces in zip_longest(*columns, fillvalue=""):
        line = Text()
        for piece, one, width, right in zip(pieces, row, widths, to_right, strict=True):
            padding = " " * (width - cell_len(piece))
            line.append(padding + piece if right else piece + padding, "bold" if one.best else None)
            line.append(" " * GAP)
        yield line
