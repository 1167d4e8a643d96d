"""Everything that is made from a sweep's folder: tables, calculators, figures and the page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gridrun.core.cell import Scalar, grouped
from gridrun.report.ranking import TASKS, leading_cells
from gridrun.report.render.entries import to_csv, to_markdown
from gridrun.report.render.latex import to_latex
from gridrun.report.sections.clustering.tables.indices import ranking_table, table_one
from gridrun.report.sections.data import data_tables
from gridrun.report.table import Heading, ReportTable
from gridrun.store.cache import Cache
from gridrun.store.files import write_file
from gridrun.store.folder import CellRecord, SweepFolder

SYNTHETIC = "The data are synthetic: they describe no real person."
# More than this would push the results off the screen.
FEW_NOTES = 8
_FORMATS = {"md": to_markdown, "csv": to_csv, "tex": to_latex}


def write_outputs(
    folder: SweepFolder,
    *,
    page: bool,
    cache: Cache,
    jobs: int | None = None,
    also: Sequence[CellRecord] = (),
    pdf: bool = False,
) -> list[ReportTable]:
    """Write the tables, and the page if asked. Return the tables as people see them, with times."""
    leading = [cell for task in TASKS for cell in leading_cells(folder, task)]
    described = list({cell.name: cell for cell in (*leading, *also)}.values())
    tables = all_tables(folder, described)
    for table in tables:
        for suffix, render in _FORMATS.items():
            write_file(table_path(folder, table, suffix), render(table))
    _write_calculators(folder, described)
    timed = [
        _labelled(folder, table_one(folder, with_times=True)) if table.name == "table1" else table
        for table in tables
    ]
    if page:
        from gridrun.report.render.html import write_page

        write_page(folder, timed, described, pdf=pdf, cache=cache, jobs=jobs)
    return timed


def table_path(folder: SweepFolder, table: ReportTable, suffix: str) -> Path:
    """Return where a table is written."""
    return folder.path / "tables" / (table.cell or "") / f"{table.name}.{suffix}"


def all_tables(folder: SweepFolder, described: Sequence[CellRecord]) -> list[ReportTable]:
    """Return the tables of the whole sweep, and those of the cells to describe."""
    tables = data_tables(folder)
    if folder.finished("clustering"):
        from gridrun.report.sections.clustering.tables.verdict import clustering_tables

        tables += [table_one(folder, with_times=False), ranking_table(folder)]
        tables += clustering_tables(folder, [c for c in described if c.task == "clustering"])
    if folder.finished("classification"):
        from gridrun.report.sections.classification.tables.performance import classification_tables

        tables += classification_tables(folder, [c for c in described if c.task != "clustering"])
    tables += [notes_table(folder), unfinished_table(folder)]
    return [_labelled(folder, table) for table in tables if table.rows]


def notes_table(folder: SweepFolder) -> ReportTable:
    """List what the cells say of themselves, such as a warning from an algorithm, once each."""
    said = ((note, cell.name) for cell in folder.cells for note in cell.details.get("notes", ()))
    rows: list[list[Scalar]] = [
        [same[0][0], len(same), same[0][1]] for same in grouped(said, lambda pair: pair[0])
    ]
    headings = [Heading(label) for label in ("Note", "Cells", "First of them")]
    return ReportTable("notes", "Notes on cells", headings, rows, headline=len(rows) <= FEW_NOTES)


def unfinished_table(folder: SweepFolder) -> ReportTable:
    """List the cells that have no result, once for each reason."""
    unfinished = (cell for cell in folder.cells if cell.status != "ok")
    rows: list[list[Scalar]] = [
        [cells[0].status, cells[0].reason, len(cells), cells[0].name]
        for cells in grouped(unfinished, lambda cell: (cell.status, cell.reason))
    ]
    headings = [Heading(label) for label in ("Status", "Reason", "Cells", "First of them")]
    return ReportTable("unfinished", "Cells with no result", headings, rows, headline=True)


def _labelled(folder: SweepFolder, table: ReportTable) -> ReportTable:
    """Say so on a table that is made from synthetic data."""
    names = [folder.cell(table.cell).dataset] if table.cell else list(folder.datasets)
    synthetic = [name for name in names if folder.datasets[name]["synthetic"]]
    if not synthetic:
        return table
    note = SYNTHETIC if synthetic == names else f"The data of {'; '.join(synthetic)} are synthetic."
    return replace(table, notes=[note, *table.notes])


def _write_calculators(folder: SweepFolder, described: Sequence[CellRecord]) -> None:
    """Write a calculator for each described model that has one, and the best at the top."""
    models = [cell for cell in described if cell.task == "classification"]
    if not models:
        return
    from gridrun.report.sections.classification.calculator import calculator_page

    pages = [(cell, page) for cell in models if (page := calculator_page(folder, cell))]
    for cell, page in pages:
        write_file(folder.path / "cells" / cell.name / "calculator.html", page)
    if pages:
        write_file(folder.path / "calculator.html", pages[0][1])
