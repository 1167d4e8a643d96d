"""A document's tables as a workbook: a sheet a table, with numbers as numbers and text as text."""

import io
import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from gridrun.report.document import Document
from gridrun.report.render.entries import full_title, one_line, show, spans
from gridrun.report.render.text import spread_out
from gridrun.report.table import P_VALUE, Entry, Heading, ReportTable

_LONGEST_NAME, _WIDEST = 31, 60
# Gives the workbook's format that has some properties.
Style = Callable[..., Any]


def to_excel(document: Document) -> bytes:
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(stream := io.BytesIO(), options) as book:
        style = cache(lambda **properties: book.add_format({"valign": "top", **properties}))
        contents, names = book.add_worksheet("Contents"), list(_sheet_names(document.tables))
        contents.write_string(0, 0, one_line(document.title), style(bold=True))
        contents.write_row(2, 0, ["Sheet", "Table", "Cell"], style(bold=True, bottom=1))
        for at, (name, table) in enumerate(zip(names, document.tables, strict=True), 3):
            contents.write_url(at, 0, f"internal:'{name}'!A1", string=name)
            contents.write_row(at, 1, [one_line(table.title), table.cell])
            _fill(book.add_worksheet(name), table.saved or table, style)
        for at, width in enumerate((26, 55, 60)):
            contents.set_column(at, at, width)
        contents.fit_to_pages(1, 0)
    return stream.getvalue()


def _sheet_names(tables: Sequence[ReportTable]) -> Iterator[str]:
    """A cell's name is too long for a sheet's, so cells go by numbers, which the contents give."""
    cells = list(dict.fromkeys(table.cell for table in tables if table.cell))
    for table in tables:
        number = f" {cells.index(table.cell) + 1}" if table.cell else ""
        yield re.sub(r"\W", "_", table.name)[: _LONGEST_NAME - len(number)] + number


def _fill(sheet: Any, table: ReportTable, style: Style) -> None:
    columns = spread_out(table)
    sheet.write_string(0, 0, one_line(full_title(table)), style(bold=True))
    levels = spans([heading for heading, _ in columns])
    for line, level in enumerate(levels, 2):
        start = 0
        for label, span in level:
            over = style(bold=True, align="center", text_wrap=True, bottom=1 if label else 0)
            if label and span > 1:
                sheet.merge_range(line, start, line, start + span - 1, "", over)
            sheet.write_string(line, start, one_line(label), over)
            start += span
    top, widths, lines = len(levels) + 2, [], [1] * (len(table.rows) + 1)
    for at, (heading, entries) in enumerate(columns):
        shown = [show(Entry(one.value, format=one.format), heading) for one in entries]
        align = "right" if any(one.is_number for one in shown) else "left"
        label = one_line(heading.label)
        sheet.write_string(
            top,
            at,
            label,
            style(
                bold=True,
                bottom=1,
                text_wrap=True,
                align=align,
                indent=int(align == "left"),
                valign="bottom",
            ),
        )
        longest = max([*(len(one.text) for one in shown), min(len(label), 16), 4])
        widths.append(min(longest, _WIDEST) * 1.15 + 3)
        sheet.set_column(at, at, widths[-1])
        needed = (
            math.ceil(1.15 * len(text) / widths[-1])
            for text in (label, *(one.text for one in shown))
        )
        lines = list(map(max, lines, needed))
        for line, entry in enumerate(entries, top + 1):
            _write(sheet, line, at, entry, heading, style)
    for line, count in enumerate(lines, top):
        # LibreOffice does not make a row taller for text that wraps.
        sheet.set_row(line, 15 * count)
    first = top + len(table.rows) + 2
    for line, note in enumerate(table.notes, first):
        if len(columns) > 1:
            sheet.merge_range(line, 0, line, len(columns) - 1, "", style(text_wrap=True))
        sheet.write_string(line, 0, one_line(note), style(italic=True, text_wrap=True))
        sheet.set_row(line, 15 * math.ceil(len(note) / sum(widths)))
    sheet.freeze_panes(top + 1, 1)
    sheet.repeat_rows(2, top)
    sheet.fit_to_pages(1, 0)
    if sum(widths) > 100:
        sheet.set_landscape()


def _write(sheet: Any, line: int, at: int, entry: Entry, heading: Heading, style: Style) -> None:
    value = entry.value
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        is_count = isinstance(value, int) and not entry.format
        shown = "#,##0" if is_count else _number_format(entry.format or heading.format, value)
        sheet.write_number(line, at, value, style(num_format=shown, bold=entry.best))
    elif text := show(entry, heading).text:
        sheet.write_string(line, at, text, style(text_wrap=True, indent=1, bold=entry.best))


def _number_format(spec: str, value: float) -> str:
    """Return the format in which Excel shows a number as the report does.

    >>> _number_format(".1%", 0.5), _number_format(",.2f", 3.0), _number_format(".3g", 12.345)
    ('0.0%', '#,##0.00', '0.0')
    """
    if spec == P_VALUE:
        return '[<0.001]"< 0.001";0.000'
    if "e" in (text := format(value, spec)):
        return "0.0E+00"
    decimals = len(text.rstrip("%").partition(".")[2])
    whole = "#,##0" if "," in spec else "0"
    return f"{whole}.{'0' * decimals}".rstrip(".") + ("%" if spec.endswith("%") else "")
