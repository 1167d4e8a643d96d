"""report.html, one page that needs nothing else, and the files of its figures."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gridrun.core.cell import Json
from gridrun.core.words import counted
from gridrun.report.figures import choice
from gridrun.report.figures.chart import Chart
from gridrun.report.figures.drawing import figure_files
from gridrun.report.ranking import TASKS, leading_cells
from gridrun.report.sections.cells import cells_table, for_page
from gridrun.report.sections.clustering.tables.indices import axis_label
from gridrun.report.sections.clustering.tables.verdict import with_a_tree
from gridrun.report.sections.data import data_warnings
from gridrun.report.sections.findings import findings
from gridrun.report.sections.methods import methods
from gridrun.report.table import ReportTable
from gridrun.report.words import recipe, sentence, series
from gridrun.store.cache import Cache
from gridrun.store.files import write_file
from gridrun.store.folder import CellRecord, SweepFolder

# The tables of the whole sweep that have a place of their own. The others compare clusterings.
_PLACES = {
    "unfinished": "summary",
    "data_rows": "summary",
    "data_kinds": "data",
    "data_columns": "data",
    "classifiers": "classification",
    "performance": "classification",
}
# These start unfolded, as do those that the terminal shows.
_OPEN = ("ranking", "clusters", "samples", "odds_ratios", "rules", "performance")


@dataclass(frozen=True)
class Section:
    """What the page shows of one cell."""

    cell: CellRecord
    charts: list[Chart]
    tables: list[ReportTable]
    unfolded: bool


def write_page(
    folder: SweepFolder,
    tables: Sequence[ReportTable],
    described: Sequence[CellRecord],
    *,
    pdf: bool,
    cache: Cache,
    jobs: int | None,
) -> None:
    """Write report.html and figures/. With `pdf`, draw every described cell, in both formats."""
    tabled = with_a_tree(folder, described)
    drawn = tabled if pdf else choice.cells_to_draw(described)
    compared = choice.sweep_charts(folder, everything=pdf)
    own = {cell.name: choice.cell_charts(folder, cell) for cell in drawn}
    hierarchy = choice.hierarchy_to_draw([*with_a_tree(folder, []), *described], drawn)
    trees = choice.cell_charts(folder, hierarchy, tree_only=True) if hierarchy else []
    charts = [chart for group in (*compared.values(), trees, *own.values()) for chart in group]
    figures = _write_figures(folder, charts, ("svg", "pdf") if pdf else ("svg",), cache, jobs)
    unfolded = _unfolded(folder, described, drawn)
    tables_of = {cell.name: [t for t in tables if t.cell == cell.name] for cell in tabled}
    sections = [
        Section(cell, own.get(cell.name, []), tables_of[cell.name], cell.name in unfolded)
        for cell in sorted(tabled, key=lambda cell: TASKS.index(cell.task))
    ]
    placed: dict[str, list[ReportTable]] = {place: [] for place in ("summary", "data", *TASKS)}
    for table in (table for table in tables if table.cell is None):
        placed[_PLACES.get(table.name, "clustering")].append(table)
    context = _about(folder) | {"sections": sections, "tables": placed, "figures": figures}
    context |= {"compared": compared, "hierarchy": hierarchy, "trees": trees}
    write_file(folder.path / "report.html", _render(context))


def _unfolded(
    folder: SweepFolder, described: Sequence[CellRecord], drawn: Sequence[CellRecord]
) -> set[str]:
    """Name each task's best cell, those that were asked for, and the first that draws a tree."""
    leading = [[cell.name for cell in leading_cells(folder, task)] for task in TASKS]
    asked_for = {cell.name for cell in described}.difference(*leading)
    trees = [cell.name for cell in drawn if "dendrogram" in cell.details]
    return asked_for.union(*(names[:1] for names in (*leading, trees)))


def _write_figures(
    folder: SweepFolder,
    charts: Sequence[Chart],
    formats: Sequence[str],
    cache: Cache,
    jobs: int | None,
) -> dict[str, str]:
    """Write each figure's files, and return its SVG as the page holds it."""
    figures = {}
    drawn = figure_files(
        charts, formats, cache, folder.manifest["versions"].get("matplotlib"), jobs
    )
    for chart, files in zip(charts, drawn, strict=True):
        for suffix, content in files.items():
            write_file(folder.path / "figures" / f"{chart.stem}.{suffix}", content)
        figures[chart.stem] = _inline(files["svg"].decode())
    return figures


def _inline(svg: str) -> str:
    """Drop the prologue, the metadata, and the ids that every figure of a page would repeat."""
    svg = re.sub(r"<(metadata|title|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.S)
    svg = re.sub(r' xmlns(:xlink)?="[^"]*"(?=[^<>]*>)', "", svg, count=2)
    return re.sub(r">\s*\n\s*<", "><", re.sub(r'<g id="[^"]*"', "<g", svg))


def _about(folder: SweepFolder) -> Json:
    tasks = [task for task in TASKS if any(cell.task == task for cell in folder.cells)]
    names = series((summary["name"] for summary in folder.datasets.values()), 3)
    statuses = Counter(cell.status for cell in folder.cells)
    return {
        "folder": folder,
        "title": sentence(f"{series(tasks)} of {names}"),
        "synthetic": [name for name, summary in folder.datasets.items() if summary["synthetic"]],
        "tried": _tried(folder.cells, folder.manifest["axes"]),
        "statuses": statuses,
        "findings": list(findings(folder)),
        "warnings": data_warnings(folder),
        "methods": methods(folder),
        "every_cell": cells_table(folder),
        "has_calculator": (folder.path / "calculator.html").is_file(),
    }


def _tried(cells: Sequence[CellRecord], axes: Sequence[str]) -> dict[str, str]:
    """Return the values that each axis took, but for the dataset, which has its own line."""
    values = {
        axis: [cell.axes[axis] for cell in cells if cell.axes[axis] is not None]
        for axis in axes
        if axis != "dataset"
    }
    return {axis_label(axis): series(own) for axis, own in values.items() if set(own) - {"none"}}


def _render(context: Mapping[str, object]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted}
    helpers = {"for_page": for_page, "recipe": recipe, "unfolded": _OPEN}
    return environment.get_template("page.html.j2").render(**context, **helpers)
