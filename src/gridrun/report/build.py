"""Writing a sweep's report into its folder."""

from gridrun.report.document import Document, Figures
from gridrun.report.render.latex import to_latex
from gridrun.report.render.text import to_csv, to_markdown
from gridrun.report.sections.outline import make_document
from gridrun.store.cache import Cache
from gridrun.store.files import write_file
from gridrun.store.folder import Records, SweepFolder

_TABLE_FORMATS = {"md": to_markdown, "csv": to_csv, "tex": to_latex}


def write_report(
    folder: SweepFolder,
    *,
    page: bool,
    cache: Cache,
    jobs: int | None = None,
    also: Records = (),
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

        figures = (block for block in document.blocks() if isinstance(block, Figures))
        charts = [chart for block in figures for chart in block.charts]
        formats, versions = ("svg", "pdf") if in_full else ("svg",), folder.manifest.versions
        drawn, pictures = figure_files(charts, formats, cache, versions.get("matplotlib"), jobs), {}
        for chart, files in zip(charts, drawn, strict=True):
            pictures[chart.stem] = files["svg"].decode()
            for suffix, content in files.items():
                write_file(folder.path / "figures" / f"{chart.stem}.{suffix}", content)
        write_file(folder.path / "report.html", to_html(document, pictures))
    return document
