"""A report as plain data. The terminal, the tables' files and the page are all made from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from gridrun.report.figures.chart import Chart
from gridrun.report.table import ReportTable


@dataclass(frozen=True)
class Span:
    """Text that is set apart. A "name" is a cell's, and links to its part if there is one."""

    text: str
    style: Literal["code", "small", "failed", "name"]


# Text is raw: each renderer escapes it.
Prose = Sequence[str | Span]


@dataclass(frozen=True)
class Paragraph:
    prose: Prose
    style: Literal["", "headline", "warning", "note", "methods", "reference", "heading"] = ""


@dataclass(frozen=True)
class Definitions:
    """Terms or questions, each with what is said of it."""

    entries: Sequence[tuple[str, Prose]]


@dataclass(frozen=True)
class Figures:
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Part:
    """Blocks that belong together: a finding, or what is shown of the cell named in `title`."""

    kind: Literal["finding", "cell"]
    title: str
    blocks: "Sequence[Block]"
    unfolded: bool = True
    # Whether a manuscript has it: the recommended cell, and those that were asked for.
    is_chosen: bool = False


Block = Paragraph | Definitions | Figures | ReportTable | Part


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    # Its name in the table of contents, if it is listed there.
    short_title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """All that is said of a sweep."""

    title: str
    # What a reader must know first, such as that the data are synthetic.
    notice: str
    sections: Sequence[Section]
    # The tables that get files, in the order in which the terminal shows them.
    tables: Sequence[ReportTable]
    warnings: Sequence[str]
    # Pages that stand by themselves, such as the calculator, by their paths in the folder.
    pages: Mapping[str, str]

    @property
    def headlines(self) -> list[ReportTable]:
        """The tables that the terminal shows, with each note only once."""
        shown, said = [], set[str]()
        for table in (table for table in self.tables if table.headline):
            own = replace(table.brief or table, cell=table.cell)
            notes = [*filter(None, [self.notice]), *own.notes]
            shown.append(replace(own, notes=[n for n in dict.fromkeys(notes) if n not in said]))
            said.update(notes)
        return shown

    def blocks(self) -> Iterator[Block]:
        """Yield every block, and the blocks of each part after it."""
        for block in (block for section in self.sections for block in section.blocks):
            yield block
            yield from block.blocks if isinstance(block, Part) else ()
