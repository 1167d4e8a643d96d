"""Tables as the page shows them. Their text stays raw, for the template to escape."""

from collections.abc import Sequence
from dataclasses import dataclass

from gridrun.core.cell import Scalar
from gridrun.report.ranking import best_cells, score
from gridrun.report.render.entries import number_columns, shown_rows, spans
from gridrun.report.render.layout import thinned
from gridrun.report.sections.clustering.tables.indices import axis_label
from gridrun.report.table import Heading, ReportTable
from gridrun.report.words import held_out
from gridrun.store.folder import SweepFolder

# Text longer than this may wrap.
_SHORT = 26


@dataclass(frozen=True)
class PageTable:
    """A table, with each heading and entry as its text and its classes."""

    table: ReportTable
    spans: list[list[tuple[str, int]]]
    labels: list[tuple[str, str]]
    rows: list[list[tuple[str, str]]]


def for_page(table: ReportTable) -> PageTable:
    """Lay a table out. A stub that repeats is kept, and hidden until the rows are sorted."""
    rows = shown_rows(table, repeat_stubs=True)
    numbers = number_columns(rows, len(table.headings))
    kinds = [
        "n" if is_number else "long" if any(len(row[at].text) > _SHORT for row in rows) else ""
        for at, is_number in enumerate(numbers)
    ]
    entries = [
        [
            (one.text, (kind + " best" * one.best + " same" * (one.text != thin.text)).strip())
            for one, thin, kind in zip(row, thin_row, kinds, strict=True)
        ]
        for row, thin_row in zip(rows, thinned(table, rows), strict=True)
    ]
    labels = [(heading.label, kind) for heading, kind in zip(table.headings, kinds, strict=True)]
    return PageTable(table, spans(table.headings), labels, entries)


def cells_table(folder: SweepFolder) -> ReportTable:
    """List every cell under the name that `gridrun report` takes, best first."""
    clusterings, models = (best_cells(folder, task) for task in ("clustering", "classification"))
    cells = [*clusterings, *models, *(cell for cell in folder.cells if cell.status != "ok")]
    axes: Sequence[str] = folder.swept
    columns: dict[Heading, list[Scalar]] = {
        Heading("Cell"): [cell.name for cell in cells],
        **{
            Heading(axis_label(axis)): [
                None if cell.axes[axis] is None else str(cell.axes[axis]) for cell in cells
            ]
            for axis in axes
        },
        Heading("Status"): [cell.status for cell in cells],
        Heading("Clusters"): [
            cell.rows[0].get("clusters") if cell.rows else None for cell in cells
        ],
        Heading("Gower silhouette"): [score(c) if c.task == "clustering" else None for c in cells],
        Heading("Held-out AUC", ".1%"): [
            held_out(cell).get("auc") if cell.task == "classification" else None for cell in cells
        ],
        Heading("Time (s)", ".2f"): [cell.seconds for cell in cells],
    }
    columns = {key: own for key, own in columns.items() if any(v is not None for v in own)}
    return ReportTable(
        "cells", "Every cell", list(columns), list(zip(*columns.values(), strict=True))
    )
