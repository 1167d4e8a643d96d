"""A table in Word, in APA's style: rules above and below, and under the headings only."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt

from gridrun.report.render.entries import Shown, number_columns, one_line, spans, thinned
from gridrun.report.render.latex_text import FONT_SIZE, tenths_wide
from gridrun.report.render.layout import Medium, TablePart, fit
from gridrun.report.table import ReportTable

STYLE, POINTS = "Table Text", 9
# Widths are in tenths of a point.
_GAP = 80
# A short table stays on one page.
_KEPT_WHOLE = 22


def _width(text: str) -> int:
    """Times is narrower than LaTeX's font, whose widths are known."""
    return round(tenths_wide(text) * POINTS / FONT_SIZE) + 8


def _entry_width(one: Shown, is_marked: bool) -> int:
    """A number must not wrap, even in bold or where a wider font stands in for Times."""
    return round(_width(one.text) * (1.25 if one.is_number and " to " not in one.text else 1))


def table_parts(table: ReportTable, points: float) -> list[TablePart]:
    """Split a table between its columns where it is wider than a page, and widen a narrow one."""
    medium = Medium(int(10 * points) - _GAP, _GAP, _width, _entry_width)
    parts = []
    for part in fit(table, medium):
        spare = max(medium.room - medium.total(part.widths), 0) // len(part.widths)
        parts.append(replace(part, widths=[own + min(spare, 250) for own in part.widths]))
    return parts


def add_table(document: Any, part: TablePart) -> None:
    rows, headings = thinned(part.rows, part.table.stubs), part.table.headings
    levels, to_right = spans(headings), number_columns(rows, len(headings))
    table = document.add_table(len(levels) + 1 + len(rows), len(headings))
    table.autofit, widths = False, [Pt((width + _GAP) / 10) for width in part.widths]
    margins = _child(table._tbl.tblPr, "tblCellMar")
    for side in ("left", "right"):
        _child(margins, side, w=str(_GAP), type="dxa")
    # Word wants a table's properties in a fixed order, which ends with this one.
    table._tbl.tblPr.append(table._tbl.tblPr.find(qn("w:tblLook")))
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    lines = [row.cells for row in table.rows]
    for cells in lines:
        for cell, width in zip(cells, widths, strict=True):
            cell.width = width
    writer = _Writer(document.styles[STYLE].style_id)
    labels = [Shown(one_line(heading.label)) for heading in headings]
    for at, (cells, row) in enumerate(zip(lines[len(levels) :], [labels, *rows], strict=True)):
        keeps_next = at < 2 or at > len(rows) - 2 or len(rows) <= _KEPT_WHOLE
        sides = {"top": at == 0 and not levels, "bottom": at in (0, len(rows))}
        rules = [side for side in sides if sides[side]]
        for cell, one, is_right in zip(cells, row, to_right, strict=True):
            writer.write(
                cell, one, WD_ALIGN_PARAGRAPH.RIGHT if is_right else None, keeps_next, rules
            )
            if at == 0:
                _child(cell._tc.get_or_add_tcPr(), "vAlign", val="bottom")
    for at, (cells, level) in enumerate(zip(lines, levels, strict=False)):
        start = 0
        for label, span in level:
            cell = cells[start].merge(cells[start + span - 1]) if span > 1 else cells[start]
            rules = [side for side, has in (("top", at == 0), ("bottom", label)) if has]
            writer.write(cell, Shown(one_line(label)), WD_ALIGN_PARAGRAPH.CENTER, True, rules)
            start += span
    for at, row in enumerate(table.rows):
        _child(row._tr.get_or_add_trPr(), "cantSplit")
        if at <= len(levels):
            _child(row._tr.get_or_add_trPr(), "tblHeader")


class _Writer:
    def __init__(self, style_id: str) -> None:
        # python-docx looks a style up by its name each time, which takes most of a table's time.
        self._style_id = style_id

    def write(
        self, cell: Any, one: Shown, align: Any, keeps_next: bool, rules: Sequence[str]
    ) -> None:
        paragraph = cell.paragraphs[0]
        paragraph._p.style, paragraph.alignment = self._style_id, align
        paragraph.paragraph_format.keep_with_next = keeps_next or None
        text = one.text.replace("-", "−", 1) if one.is_number and one.text[0] == "-" else one.text
        paragraph.add_run(text.replace(" to -", " to −") if one.is_number else text).bold = (
            one.best or None
        )
        if rules:
            borders = _child(cell._tc.get_or_add_tcPr(), "tcBorders")
            for side in rules:
                _child(borders, side, val="single", sz="4", color="000000")


def _child(parent: Any, tag: str, **attributes: str) -> Any:
    """Add an element that python-docx has no name for."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): value for key, value in attributes.items()})
    parent.append(element)
    return element
