"""A sweep's document: which sections it has, and what goes in each."""

import pkgutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from gridrun.core.plain import grouped
from gridrun.core.study import study_kind, study_kinds
from gridrun.core.words import counted
from gridrun.report.document import (
    Block,
    Definitions,
    Document,
    Paragraph,
    Part,
    Prose,
    Section,
    Span,
)
from gridrun.report.sections.cells import cells_table, notes_table, unfinished_table
from gridrun.report.sections.data import (
    data_tables,
    data_warnings,
    synthetic_datasets,
    who_words,
    whole_datasets,
)
from gridrun.report.sections.design import design_sentences, weighting
from gridrun.report.sections.methods import methods_paragraph, software
from gridrun.report.sections.questions import Wording
from gridrun.report.sections.references import references_in
from gridrun.report.sections.study import StudyReport
from gridrun.report.table import ReportTable
from gridrun.report.words import axis_label, sentence, series
from gridrun.store.folder import Record, Records, SweepFolder
from gridrun.store.ranking import ranked_settings

SYNTHETIC = "The data are synthetic: they describe no real person."
# Drawing takes about as long as fitting, so a sweep draws only so many cells of a study.
MOST_DRAWN = 2
_TERMS = {
    "Feature": "A column that the algorithms were given, such as the answers to one question.",
    "Seed": "Fixes the random steps. The spread over seeds shows how much chance alone moves "
    "a result.",
}
_HOW_TO_DRAW: Prose = (
    *("In the sweep's folder, ", Span("gridrun report .", "code")),
    " draws the figures of all these cells, writes Word and Excel files, and ",
    *(Span("gridrun report . CELL", "code"), " adds any other."),
)

Reports = Sequence[StudyReport[Any]]


def study_reports(folder: SweepFolder, asked_for: Records = ()) -> list[StudyReport[Any]]:
    """Return the report of each kind of study that has a result."""
    finished = {study_kind(cell.task) for cell in folder.cells if cell.status == "ok"}
    kinds = (kind for kind in study_kinds().values() if kind in finished)
    return [pkgutil.resolve_name(kind.report)(folder, kind, asked_for) for kind in kinds]


def make_document(
    folder: SweepFolder, asked_for: Records = (), *, page: bool = True, in_full: bool = False
) -> Document:
    """Return a sweep's report. Without `page`, it has only its tables and calculators."""
    reports, tables = study_reports(folder, asked_for), list[ReportTable]()

    wordings = {
        name: Wording({own.name: own.question for own in data.columns if own.question})
        for name, data in folder.datasets.items()
    }

    def kept(found: Iterable[ReportTable], cell: Record | None = None) -> list[ReportTable]:
        own = [_labelled(folder, table, cell) for table in found if table.rows]
        own = list(map(wordings[cell.dataset].applied, own)) if cell else own
        tables.extend(own)
        return own

    *of_columns, rows, columns = kept(data_tables(folder))
    compared, details = [], []
    for report in reports:
        compared.append(kept(_weighted(report.tables(), report.cells, folder)))
        by_cell = ((cell, report.cell_tables(cell)) for cell in report.tabled())
        details.append(
            [(cell, kept(_weighted(own, [cell], folder), cell)) for cell, own in by_cell]
        )
    notes, unfinished = kept([notes_table(folder, reports)]), kept([unfinished_table(folder)])
    pages = {path: text for report in reports for path, text in report.pages().items()}
    # The terminal ends with the answer.
    first = set(map(id, (*of_columns, rows, *notes, *unfinished)))
    tables.sort(key=lambda table: id(table) not in first)
    document = Document("", _notice(folder, None), [], tables, data_warnings(folder), pages)
    if not page:
        return document

    summary = [*_findings(reports), *(Paragraph([text], "warning") for text in document.warnings)]
    sections = [
        Section("run", "What was run", "", _what_was_run(folder)),
        Section("summary", "What came out", "What came out", [*summary, *unfinished, rows, *notes]),
    ]
    parts: list[Block] = []
    briefs: list[Block] = []
    for report, its_tables, its_cells in zip(reports, compared, details, strict=True):
        drawn = report.tabled() if in_full else [*_cells_to_draw(report.leading), *report.asked_for]
        blocks = [report.figures(report.charts(in_full)), *its_tables, *report.closing(drawn)]
        name, plain = report.kind.name, sentence(report.kind.name)
        sections.append(Section(name, report.title or plain, report.short_title or plain, blocks))
        parts += [_cell_part(report, cell, own, drawn) for cell, own in its_cells]
        for cell in report.in_brief():
            found = (_labelled(folder, own, cell) for own in report.brief_tables(cell) if own.rows)
            worded = [replace(wordings[cell.dataset].applied(own), unfolded=True) for own in found]
            briefs.append(
                Part("cell", cell.name, [Paragraph([report.recipe(cell)]), *worded], False)
            )
    if parts:
        others: list[Block] = [Paragraph(_HOW_TO_DRAW, "note"), cells_table(folder, reports)]
        parts += others if len(folder.cells) > 1 else []
        sections.append(Section("leading", "The leading cells in detail", "In detail", parts))
    if briefs:
        sections.append(Section("others", "The other cells in brief", "Other cells", briefs))
    sections.append(Section("data", "The data", "Data", [*of_columns, columns]))
    sections.append(Section("methods", "Methods", "Methods", list(_methods(folder, reports))))
    tasks = series(name for name in study_kinds() if any(c.task == name for c in folder.cells))
    title = sentence(
        f"{tasks} of {series((own.title or own.name for own in folder.datasets.values()), 3)}"
    )
    return replace(document, title=title, sections=sections)


def _weighted(
    tables: Iterable[ReportTable], cells: Records, folder: SweepFolder
) -> Iterator[ReportTable]:
    """Say on tables of weighted data that they are, since a table travels without its report."""
    summaries = [folder.datasets[cell.dataset] for cell in cells]
    said = list(dict.fromkeys(map(weighting, summaries)))
    is_weighted = any(own.design and own.design.weight for own in summaries)
    note = said[0] if len(said) == 1 else "Each dataset is weighted as its design says."
    for table in tables:
        if is_weighted and note not in table.notes:
            saved = table.saved and replace(table.saved, notes=[*table.saved.notes, note])
            table = replace(table, notes=[*table.notes, note], saved=saved)
        yield table


def _notice(folder: SweepFolder, cell: Record | None) -> str:
    synthetic, is_all = synthetic_datasets(folder, cell)
    if is_all:
        return SYNTHETIC
    return f"The data of {synthetic} are synthetic." if synthetic else ""


def _labelled(folder: SweepFolder, table: ReportTable, cell: Record | None) -> ReportTable:
    """Say on a table whose it is, and whether its data are synthetic."""
    notes = [*filter(None, [_notice(folder, cell)]), *table.notes]
    saved = table.saved and _labelled(folder, table.saved, cell)
    return replace(table, notes=notes, cell=cell.name if cell else None, saved=saved)


def _what_was_run(folder: SweepFolder) -> list[Block]:
    counts = Counter(cell.status for cell in folder.cells)
    what = "(a cell is one analysis, with one choice of each setting)"
    total = counted(len(folder.cells), "cell")
    prose: list[str | Span] = [f"{total} {what}: {counts['ok']:,} finished"]
    prose += [f", {counts['skipped']:,} skipped"] if counts["skipped"] else []
    prose += [", ", Span(f"{counts['failed']:,} failed", "failed")] if counts["failed"] else []
    tried = []
    for name, data in whole_datasets(folder).items():
        files = f" ({', '.join(data.files)})" if data.files else ""
        features = counted(sum(column.role == "feature" for column in data.columns), "feature")
        rows = f"{data.steps[0].rows:,} {data.unit}"
        tried.append(("Data", [f"{data.title or name}{files}: {rows} read, {features}"]))
        tried.append(("Weights", [" ".join(design_sentences(data))]))
    for axis in folder.manifest.axes:
        values = [cell.axes[axis] for cell in folder.cells if cell.axes[axis] is not None]
        if axis != "dataset" and set(values) - {"none"}:
            tried.append(("Clusters, k" if axis == "k" else axis_label(axis), [series(values)]))
    return [Paragraph([*prose, "."]), Definitions(tried)]


def _findings(reports: Reports) -> Iterator[Block]:
    """Yield a finding for each study and dataset that has a result."""
    found = [(r, cells) for r in reports for cells in grouped(r.cells, lambda cell: cell.dataset)]
    if not found:
        text = "No cell finished, so there is no result. The reasons are below."
        yield Paragraph([text], "warning")
    for report, cells in found:
        ranked = ranked_settings(cells)
        best, (headline, answers) = ranked[0][0], report.finding(ranked)
        said = [*answers, *(("Note", note) for note in report.notes(best))]
        which: Prose = [f"{report.recipe(best)} ", Span(best.name, "name")]
        who: Prose = [who_words(report.folder, best)]
        entries = [
            ("Of whom?", who),
            ("Which cell?", which),
            *((question, [answer]) for question, answer in said),
        ]
        dataset = f": {best.dataset}" if len(report.folder.datasets) > 1 else ""
        title = sentence(best.task) + dataset
        blocks: list[Block] = [Paragraph([headline], "headline"), Definitions(entries)]
        yield Part("finding", title if len(found) > 1 else "", blocks)


def _cells_to_draw(cells: list[Record]) -> list[Record]:
    """Return both if there are two, and else the best on each dataset."""
    if len(cells) > MOST_DRAWN:
        cells = [own[0] for own in grouped(cells, lambda cell: cell.dataset)]
    return cells[:MOST_DRAWN]


def _cell_part(
    report: StudyReport[Any], cell: Record, tables: list[ReportTable], drawn: list[Record]
) -> Part:
    warnings = [Paragraph([warning], "warning") for warning in report.cell_warnings(cell)]
    figures = report.figures(report.cell_charts(cell) if cell in drawn else (), cell)
    recipe = Paragraph([report.recipe(cell)])
    blocks: list[Block] = [recipe, *warnings, *tables[:1], figures, *tables[1:]]
    return Part("cell", cell.name, blocks, cell in report.unfolded(drawn), cell in report.chosen)


def _methods(folder: SweepFolder, reports: Reports) -> Iterator[Block]:
    manifest = folder.manifest
    texts = [methods_paragraph(folder, report.cells, report.methods()) for report in reports]
    texts[-1:] = [" ".join([*texts[-1:], software(manifest.versions)])]
    yield from (Paragraph([text], "methods") for text in texts)
    if cited := references_in(" ".join(texts)):
        yield Paragraph(["References"], "heading")
        yield from (Paragraph([text], "reference") for text in cited)
    yield Paragraph(["To repeat it"], "heading")
    run: list[tuple[str, Prose]] = [("Command", [Span(manifest.command, "code")])]
    for file in (file for dataset in manifest.datasets.values() for file in dataset.files.values()):
        run.append(("File", [f"{file.name} ", Span(f"SHA-256 {file.sha256}", "small")]))
    run.append(("Versions", [", ".join(map(" ".join, manifest.versions.items()))]))
    yield Definitions([*run, ("Git commit", [manifest.git_commit])] if manifest.git_commit else run)
    yield Paragraph(["Terms"], "heading")
    terms = _TERMS | {term: text for report in reports for term, text in report.terms.items()}
    yield Definitions([(term, [text]) for term, text in terms.items()])
