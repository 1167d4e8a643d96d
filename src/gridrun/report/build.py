"""Writing a sweep's report into its folder."""

from collections.abc import Sequence

from gridrun.report.document import Document, Figures
from gridrun.report.render.latex import to_latex
from gridrun.report.render.text import to_csv, to_markdown
from gridrun.report.sections.outline import make_document
from gridrun.store.cache import Cache
from gridrun.store.files import write_file
from gridrun.store.folder import Record, SweepFolder

_TABLE_FORMATS = {"md": to_markdown, "csv": to_csv, "tex": to_latex}


def write_report(
    folder: SweepFolder,
    *,
    page: bool,
    cache: Cache,
    jobs: int | None = None,
    also: Sequence[Record] = (),
    in_full: bool = False,
) -> Document:
    """Write the tables, and the page if asked. `in_full` draws more cells, and as PDF too."""
    document = make_document(folder, also, page=page, in_full=in_full)
    for table in document.tables:
        for suffix, render in _TABLE_FORMATS.items():
            file = folder.path / "tables" / (table.cell or "") / f"{table.name}.{suffix}"
            write_file(file, render(table.saved or table))
    for name, text in document.pages.items():
        write_file(folder.path / name, text)
    if page:
        from gridrun.report.figures.drawing import figure_files
        from gridrun.report.render.html import to_html

        charts = [
            c for block in document.blocks() if isinstance(block, Figures) for c in block.charts
        ]
        formats, version = (
            ("svg", "pdf") if in_full else ("svg",),
            folder.manifest.versions.get("matplotlib"),
        )
        pictures = {}
        for chart, files in zip(
            charts, figure_files(charts, formats, cache, version, jobs), strict=True
        ):
            pictures[chart.stem] = files["svg"].decode()
            for suffix, content in files.items():
                write_file(folder.path / "figures" / f"{chart.stem}.{suffix}", content)
        write_file(folder.path / "report.html", to_html(document, pictures))
    return document
