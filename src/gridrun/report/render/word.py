"""A document as the start of a manuscript, with numbered tables and figures in APA's style."""

import io
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from gridrun.report.document import Block, Definitions, Document, Figures, Paragraph, Part, Prose
from gridrun.report.figures.chart import Chart
from gridrun.report.render import word_table
from gridrun.report.render.entries import one_line
from gridrun.report.table import ReportTable

# A4, whose text is then as wide as a figure.
_SHORT_SIDE, _LONG_SIDE, _MARGIN = Mm(210), Mm(297), Mm(20)
_TALLEST_FIGURE = 620
# A longer table is left to the workbook.
MOST_ROWS = 120
# These are for finding one's way about the page.
_PAGE_ONLY = ("others", "cells")
# By style: its size, the space above and below, and whether it is bold.
_STYLES = {
    "Normal": (11, 0, 6, False),
    "Title": (16, 0, 12, True),
    "Heading 1": (13, 18, 6, True),
    "Heading 2": (11, 14, 4, True),
    "Caption": (11, 14, 4, False),
    "Note": (9, 4, 10, False),
    "Reference": (10, 0, 3, False),
    word_table.STYLE: (word_table.POINTS, 1, 1, False),
}


def to_word(document: Document, pictures: Mapping[str, bytes]) -> bytes:
    """Return report.docx. `pictures` has each chart's PNG, by its stem."""
    manuscript = _Manuscript(pictures)
    manuscript.paragraph(document.title, "Title")
    manuscript.file.core_properties.title = one_line(document.title)[:255]
    if document.notice:
        manuscript.paragraph(document.notice)
    # The summary's tables are of the cleaning, so they wait, and Table 1 comes first.
    waiting: list[Block] = []
    order = {"run": 0, "summary": 1, "methods": 2}
    for section in sorted(document.sections, key=lambda section: order.get(section.name, 3)):
        blocks = list(section.blocks)
        if section.name == "summary":
            waiting = [block for block in blocks if isinstance(block, ReportTable)]
            blocks = [block for block in blocks if not isinstance(block, ReportTable)]
        blocks.sort(key=lambda block: not (isinstance(block, ReportTable) and block.headline))
        if section.name not in _PAGE_ONLY:
            manuscript.paragraph(section.title, "Heading 1")
            manuscript.add([*waiting, *blocks] if section.name == "data" else blocks)
    manuscript.file.save(stream := io.BytesIO())
    return stream.getvalue()


class _Manuscript:
    def __init__(self, pictures: Mapping[str, bytes]) -> None:
        self.file: Any = docx.Document()
        self._pictures, self._numbers = pictures, Counter[str]()
        self._is_turned = False
        self.file.core_properties.author = self.file.core_properties.comments = ""
        _set_styles(self.file.styles)
        _set_page(self.file.sections[0], is_turned=False)
        footer = self.file.sections[0].footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))

    def paragraph(self, text: str = "", style: str = "Normal") -> Any:
        if style not in ("Caption", "Note"):
            self._turn(False)
        return self.file.add_paragraph(one_line(text), style)

    def add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block:
                case ReportTable() if block.name not in _PAGE_ONLY:
                    self._table(block.saved or block)
                case Figures():
                    for chart in block.charts:
                        self._figure(chart)
                case Definitions():
                    for term, prose in block.entries:
                        line = self.paragraph()
                        line.add_run(
                            one_line(term if term.endswith("?") else f"{term}:")
                        ).bold = True
                        line.add_run(f" {_plain(prose)}")
                case Paragraph() if block.style != "note":
                    style = {"heading": "Heading 2", "reference": "Reference"}.get(
                        block.style, "Normal"
                    )
                    self.paragraph(_plain(block.prose), style)
                case Part() if block.kind == "finding" or block.is_chosen:
                    if block.title:
                        self.paragraph(block.title, "Heading 2")
                    self.add(block.blocks)

    def _table(self, table: ReportTable) -> None:
        if len(table.rows) > MOST_ROWS:
            self.paragraph(
                f"“{table.title}” has {len(table.rows):,} rows, and is in tables.xlsx.", "Note"
            )
            return
        upright, turned = (
            word_table.table_parts(table, (side - 2 * _MARGIN) / Pt(1))
            for side in (_SHORT_SIDE, _LONG_SIDE)
        )
        self._turn(len(turned) < len(upright))
        label = self._next("Table")
        for at, part in enumerate(turned if self._is_turned else upright):
            self._caption(
                f"{label} (continued)" if at else label, table.title.removeprefix("Table 1. ")
            )
            word_table.add_table(self.file, part)
        self._note(" ".join(table.notes))

    def _figure(self, chart: Chart) -> None:
        self._turn(False)
        self._caption(self._next("Figure"), chart.title)
        line = self.paragraph()
        line.paragraph_format.keep_with_next = True
        picture = line.add_run().add_picture(
            io.BytesIO(self._pictures[chart.stem]), Pt(chart.width)
        )
        scale = min(1, Pt(_TALLEST_FIGURE) / picture.height)
        picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture._inline.docPr.set("descr", one_line(chart.title))
        self._note(chart.caption)

    def _next(self, kind: str) -> str:
        self._numbers[kind] += 1
        return f"{kind} {self._numbers[kind]}"

    def _caption(self, label: str, title: str) -> None:
        line = self.paragraph(style="Caption")
        line.add_run(f"{label}\n").bold = True
        line.add_run(one_line(title)).italic = True

    def _note(self, text: str) -> None:
        line = self.paragraph(style="Note")
        if text:
            line.add_run("Note. ").italic = True
            line.add_run(one_line(text))

    def _turn(self, is_turned: bool) -> None:
        if is_turned != self._is_turned:
            self._is_turned = is_turned
            last = self.file.paragraphs[-1]
            section = self.file.add_section()
            # A heading goes with what follows it.
            if last.style.name.startswith("Heading"):
                self.file.paragraphs[-1]._p.addnext(last._p)
            _set_page(section, is_turned)


def _plain(prose: Prose) -> str:
    return one_line("".join(run if isinstance(run, str) else run.text for run in prose))


def _set_page(section: Any, is_turned: bool) -> None:
    section.orientation = WD_ORIENT.LANDSCAPE if is_turned else WD_ORIENT.PORTRAIT
    sides = (_LONG_SIDE, _SHORT_SIDE) if is_turned else (_SHORT_SIDE, _LONG_SIDE)
    section.page_width, section.page_height = sides
    section.left_margin = section.right_margin = _MARGIN
    section.top_margin = section.bottom_margin = _MARGIN


def _set_styles(styles: Any) -> None:
    for name, (points, above, below, bold) in _STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's own fonts, colours and rules would win over those that are set here.
        for own in style.element.xpath("./w:rPr | ./w:pPr/w:pBdr"):
            own.getparent().remove(own)
        style.font.name, style.font.size, style.font.bold = "Times New Roman", Pt(points), bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        layout = style.paragraph_format
        layout.space_before, layout.space_after = Pt(above), Pt(below)
        layout.line_spacing = 1.15 if name == "Normal" else 1.0
    styles["Caption"].paragraph_format.keep_with_next = True
    hanging = styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Pt(28), Pt(-28)
