"""Tables for a terminal of any width."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from gridrun.report.render.entries import Shown, number_columns, one_line, spans
from gridrun.report.render.layout import Medium, Part, fit, thinned, wrap
from gridrun.report.table import ReportTable

GAP = 2


def to_terminal(table: ReportTable, width: int) -> Text:
    """Return a table that wraps its text, and is split into parts where that is not enough."""
    medium = Medium(width, GAP, cell_len, lambda one, marked: cell_len(one.text) + marked)
    text = Text()
    title = table.title if table.cell is None else f"{table.title} ({table.cell})"
    text.append("\n".join(wrap(title, width, cell_len)) + "\n", "bold")
    for number, part in enumerate(fit(table, medium)):
        text.append("\n" if number else "")
        for line in _lines(part):
            line.rstrip()
            text.append(line).append("\n")
    return text.append("\n".join(wrap(" ".join(table.notes), width, cell_len)), "dim")


def _entries(part: Part) -> list[list[Shown]]:
    """Mark best values with a star, which survives a pipe as bold does not."""
    rows = thinned(part.table, part.rows)
    marked = [any(row[column].best for row in rows) for column in range(len(part.widths))]
    return [
        [
            Shown(one.text + ("*" if one.best else " " * has_marks), one.best, one.is_number)
            for one, has_marks in zip(row, marked, strict=True)
        ]
        for row in rows
    ]


def _lines(part: Part) -> Iterator[Text]:
    table, widths, rows = part.table, part.widths, _entries(part)
    to_right = number_columns(rows, len(widths))
    for level in spans(table.headings):
        remaining = iter(widths)
        spanned = [sum(next(remaining) + GAP for _ in range(span)) - GAP for _, span in level]
        labels = [_ruled(label, width) for (label, _), width in zip(level, spanned, strict=True)]
        yield from _wrapped(labels, spanned, [False] * len(level), is_heading=True)
    labels = [Shown(heading.label) for heading in table.headings]
    yield from _wrapped(labels, widths, to_right, is_heading=True)
    yield Text("─" * (sum(widths) + GAP * (len(widths) - 1)))
    for row in rows:
        yield from _wrapped(row, widths, to_right)


def _ruled(label: str, width: int) -> Shown:
    """Show which columns a heading spans, where there is room to."""
    spare = width - cell_len(one_line(label)) - 2
    if not label or spare < 2:
        return Shown(label)
    return Shown(f"{'─' * (spare // 2)} {label} {'─' * (spare - spare // 2)}")


def _wrapped(
    row: Sequence[Shown], widths: Sequence[int], to_right: Sequence[bool], is_heading: bool = False
) -> Iterator[Text]:
    columns = [wrap(one.text, width, cell_len) for one, width in zip(row, widths, strict=True)]
    if is_heading:
        height = max(map(len, columns))
        columns = [[""] * (height - len(lines)) + lines for lines in columns]
    for pieces in zip_longest(*columns, fillvalue=""):
        line = Text()
        for piece, one, width, right in zip(pieces, row, widths, to_right, strict=True):
            padding = " " * (width - cell_len(piece))
            line.append(padding + piece if right else piece + padding, "bold" if one.best else None)
            line.append(" " * GAP)
        yield line
