"""Tables about the cells themselves: all of them, their notes, and those with no result."""

from collections.abc import Sequence
from typing import Any

from gridrun.core.plain import Scalar, grouped
from gridrun.report.sections.study import StudyReport
from gridrun.report.table import Heading, ReportTable, by_columns, headed
from gridrun.report.words import axis_label, axis_texts
from gridrun.store.folder import SweepFolder
from gridrun.store.ranking import best_first

# More than this would push the results off the screen.
FEW_NOTES = 8


def cells_table(folder: SweepFolder, reports: Sequence[StudyReport[Any]]) -> ReportTable:
    """List every cell under the name that `gridrun report` takes, best first."""
    cells = [cell for report in reports for cell in best_first(report.cells)]
    cells += [cell for cell in folder.cells if cell.status != "ok"]
    columns: dict[Heading, list[Scalar]] = {Heading("Cell"): [cell.name for cell in cells]}
    for axis in folder.manifest.swept:
        columns[Heading(axis_label(axis))] = [axis_texts(cell, [axis])[0] for cell in cells]
    columns[Heading("Status")] = [cell.status for cell in cells]
    for heading, column in (item for report in reports for item in report.overview().items()):
        columns[heading] = [cell.value(column) for cell in cells]
    columns[Heading("Time (s)", ".2f")] = [cell.seconds for cell in cells]
    filled = {heading: own for heading, own in columns.items() if set(own) != {None}}
    return by_columns("cells", "Every cell", filled)


def notes_table(folder: SweepFolder, reports: Sequence[StudyReport[Any]]) -> ReportTable:
    """List what the cells say of themselves, such as a warning from an algorithm, once each."""
    by_task = {report.kind.name: report for report in reports}
    cells = (cell for cell in folder.cells if cell.status == "ok")
    said = ((note, cell.name) for cell in cells for note in by_task[cell.task].notes(cell))
    rows: list[list[Scalar]] = [
        [same[0][0], len(same), same[0][1]] for same in grouped(said, lambda pair: pair[0])
    ]
    headings = headed("Note", "Cells", "First of them")
    return ReportTable("notes", "Notes on cells", headings, rows, headline=len(rows) <= FEW_NOTES)


def unfinished_table(folder: SweepFolder) -> ReportTable:
    """List the cells that have no result, once for each reason."""
    unfinished = (cell for cell in folder.cells if cell.status != "ok")
    rows: list[list[Scalar]] = [
        [cells[0].status, cells[0].reason, len(cells), cells[0].name]
        for cells in grouped(unfinished, lambda cell: (cell.status, cell.reason))
    ]
    headings = headed("Status", "Reason", "Cells", "First of them")
    return ReportTable("unfinished", "Cells with no result", headings, rows, headline=True)
