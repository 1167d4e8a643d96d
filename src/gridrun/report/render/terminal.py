"""Tables for a terminal of any width."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text
from tabulate import tabulate

from gridrun.report.render import entries
from gridrun.report.render.entries import Shown, full_title, one_line
from gridrun.report.render.layout import Medium, TablePart, fit, wrap
from gridrun.report.table import ReportTable

GAP = 2
_BOLD = "\x1b[1m{}\x1b[0m"


def to_terminal(table: ReportTable, width: int) -> Text:
    """Return a table that wraps its text, and is split into parts where that is not enough."""
    medium = Medium(width, GAP, cell_len, lambda one, marked: cell_len(one.text) + marked)
    title = "\n".join(wrap(full_title(table), width, cell_len))
    notes = "\n".join(wrap(" ".join(table.notes), width, cell_len))
    body = Text.from_ansi("\n\n".join("\n".join(_lines(part)) for part in fit(table, medium)))
    return Text.assemble((title, "bold"), "\n", body, "\n", (notes, "dim"))


def _lines(part: TablePart) -> Iterator[str]:
    headings, widths = part.table.headings, part.widths
    for level in entries.spans(headings):
        remaining = iter(widths)
        spanned = [sum(next(remaining) + GAP for _ in range(span)) - GAP for _, span in level]
        labels = [_ruled(label, width) for (label, _), width in zip(level, spanned, strict=True)]
        yield from _aligned([labels], spanned, [False] * len(level), is_heading=True)
    rows = entries.thinned(part.rows, part.table.stubs)
    to_right = entries.number_columns(rows, len(widths))
    yield from _aligned([[Shown(h.label) for h in headings]], widths, to_right, is_heading=True)
    yield "─" * (sum(widths) + GAP * (len(widths) - 1))
    # Best values get a star, which survives a pipe as bold does not.
    for at in (at for at in range(len(widths)) if any(row[at].best for row in rows)):
        for row in rows:
            row[at] = replace(row[at], text=row[at].text + ("*" if row[at].best else " "))
    yield from _aligned(rows, widths, to_right)


def _ruled(label: str, width: int) -> Shown:
    """Show which columns a heading spans, where there is room to."""
    spare = width - cell_len(one_line(label)) - 2
    if not label or spare < 2:
        return Shown(label)
    return Shown(f"{'─' * (spare // 2)} {label} {'─' * (spare - spare // 2)}")


def _aligned(
    rows: list[list[Shown]], widths: list[int], to_right: list[bool], is_heading: bool = False
) -> list[str]:
    """Wrap rows into lines. Headings stand at the bottom of their row, and entries at the top."""
    # tabulate makes a column as wide as its widest entry, which this first line is.
    lines: list[Sequence[str]] = [["-" * width for width in widths]]
    for row in rows:
        cells = [wrap(one.text, width, cell_len) for one, width in zip(row, widths, strict=True)]
        for at in (at for at, one in enumerate(row) if one.best):
            cells[at] = list(map(_BOLD.format, cells[at]))
        if is_heading:
            cells = [[""] * (max(map(len, cells)) - len(own)) + own for own in cells]
        lines += zip_longest(*cells, fillvalue="")
    aligned = ["right" if right else "left" for right in to_right]
    text = tabulate(
        lines, tablefmt="plain", colalign=aligned, disable_numparse=True, preserve_whitespace=True
    )
    return text.split("\n")[1:]
