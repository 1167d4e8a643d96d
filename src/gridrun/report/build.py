"""Writing a sweep's report into its folder."""

from gridrun.core.privacy import privacy_of
from gridrun.report.document import Document, Figures
from gridrun.report.render.latex import to_latex
from gridrun.report.render.text import to_csv, to_markdown
from gridrun.report.sections.outline import make_document
from gridrun.store.cache import Cache
from gridrun.store.files import write_file
from gridrun.store.folder import SweepFolder

_TABLE_FORMATS = {"md": to_markdown, "csv": to_csv, "tex": to_latex}


def write_report(
    folder: SweepFolder,
    *,
    page: bool,
    cache: Cache,
    jobs: int | None = None,
    in_full: bool = False,
) -> Document:
    """Write the tables, and the page if asked. `in_full` adds figures and the manuscript."""
    with privacy_of(folder.smallest_group):
        document = make_document(folder, folder.asked_for, page=page, in_full=in_full)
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
        formats, versions = ("svg", "pdf", "png") if in_full else ("svg",), folder.manifest.versions
        drawn, pictures = figure_files(charts, formats, cache, versions.get("matplotlib"), jobs), {}
        for chart, files in zip(charts, drawn, strict=True):
            pictures[chart.stem] = files["svg"].decode()
            for suffix, content in files.items():
                write_file(folder.path / "figures" / f"{chart.stem}.{suffix}", content)
        write_file(folder.path / "report.html", to_html(document, pictures))
        if in_full:
            from gridrun.report.render.excel import to_excel
            from gridrun.report.render.word import to_word

            bitmaps = {chart.stem: own["png"] for chart, own in zip(charts, drawn, strict=True)}
            write_file(folder.path / "report.docx", to_word(document, bitmaps))
            write_file(folder.path / "tables.xlsx", to_excel(document))
    return document
