"""What a report says of the data: the rows left after each step, and how each column was typed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from gridrun.core.plain import Scalar, grouped
from gridrun.core.result import Details, RowsLeft
from gridrun.core.words import first_few
from gridrun.data.summary import DataSummary
from gridrun.report.sections.design import design_sentences, weighting
from gridrun.report.table import Heading, ReportTable, headed
from gridrun.report.words import series, step_words
from gridrun.store.folder import CellRecord, Record, SweepFolder

# Past this share of the rows, what cleaning drops can change what a study is about.
NOTABLE_LOSS = 0.2
# These drop rows that were never people, or that the user asked to leave out.
_INTENDED = ("not_empty", "not_totals", "not_previews", "keep", "group")
_NAMES_SHOWN = 12

Lines = Iterator[list[Scalar]]


def data_tables(folder: SweepFolder) -> list[ReportTable]:
    """Return the tables of the columns' kinds, the codes, the rows and the columns."""
    wholes = whole_datasets(folder)
    notes = list(dict.fromkeys(note for data in wholes.values() for note in _notes(data)))
    headings, title = headed("taken as", "columns", "names"), "How the columns were taken"
    kinds = ReportTable("data_kinds", title, headings, [], notes, headline=True)
    headings = [*headed("step", "rows left", "dropped"), Heading("share left", ".1%")]
    rows = ReportTable("data_rows", "Rows left after each step", headings, [], headline=True)
    headings = headed("column", "use", "kind", "levels", "gaps", "question")
    columns = ReportTable("data_columns", "Columns", headings, [])
    return [
        _filled(kinds, wholes, lambda name: _kinds(wholes[name])),
        _filled(_no_answers_table(), wholes, lambda name: _no_answers(wholes[name])),
        _filled(rows, folder.datasets, lambda name: _rows(folder, name)),
        _filled(columns, wholes, lambda name: _columns(wholes[name])),
    ]


def whole_datasets(folder: SweepFolder) -> dict[str, DataSummary]:
    """Return the datasets as they were read: the groups of `by` share one."""
    wholes: dict[str, DataSummary] = {}
    for name, summary in folder.datasets.items():
        wholes.setdefault(summary.without_group(name), summary)
    return wholes


def _notes(summary: DataSummary) -> Iterator[str]:
    yield from summary.notes
    if summary.design or summary.plausible:
        yield from design_sentences(summary)
    if summary.design and summary.design.programme:
        yield "dataset.design=none ignores the design."


def who_words(folder: SweepFolder, cell: CellRecord[Details]) -> str:
    """Say who a cell's rows are."""
    data = folder.datasets[cell.dataset]
    first, *steps = *data.steps, *cell.details.steps
    left = (steps or [first])[-1].rows
    rows = f"{left:,} of the {first.rows:,}" if left < first.rows else f"All {left:,}"
    chosen = [own.about for own in steps if own.step in ("keep", "group")]
    where = f", where {series(chosen)}" if chosen else ""
    return f"{rows} {data.unit} of {data.title or data.name}{where}. {weighting(data)}"


def data_warnings(folder: SweepFolder) -> list[str]:
    """Return what a reader must not miss about the data."""
    warnings = []
    for name, summary in folder.datasets.items():
        warnings += summary.warnings
        for own in _study_steps(folder, name).values() or [[]]:
            steps = [*summary.steps, *own]
            losses = [(a.rows - b.rows, b) for a, b in pairwise(steps) if b.step not in _INTENDED]
            lost, last = sum(rows for rows, _ in losses), steps[-1].rows
            if lost > NOTABLE_LOSS * (last + lost):
                _, worst = max(losses, key=lambda loss: loss[0])
                way_out = _about_gaps(summary) if worst.step in ("few_gaps", "no_gaps") else ""
                warnings.append(
                    f"Cleaning drops {lost / (last + lost):.0%} of the rows of {summary.name}: "
                    f"{last:,} of {last + lost:,} are left. Most go at the step "
                    f'"{step_words(worst)}". The results describe only the rows that are left.'
                    + way_out
                )
    return list(dict.fromkeys(warnings))


def _about_gaps(summary: DataSummary) -> str:
    features = (column for column in summary.columns if column.role == "feature" and column.gaps)
    worst = [f"{c.name} ({c.gaps:,})" for c in sorted(features, key=lambda column: -column.gaps)]
    return (
        f" The most gaps are in {first_few(worst, 6)}. To keep more rows, list such columns in "
        "dataset.exclude, or raise dataset.missing.max_row_share."
    )


def synthetic_datasets(folder: SweepFolder, cell: Record | None) -> tuple[str, bool]:
    """Name the synthetic datasets of a cell or of the sweep, and say whether all are."""
    names = [cell.dataset] if cell else list(folder.datasets)
    synthetic = [name for name in names if folder.datasets[name].synthetic]
    return "; ".join(synthetic), synthetic == names


def _study_steps(folder: SweepFolder, dataset: str) -> dict[str, list[RowsLeft]]:
    """Return each study's own steps, and those of any algorithm that keeps other rows."""
    done = (cell for cell in folder.cells if cell.dataset == dataset and cell.status == "ok")
    found = {}
    for cells in grouped(done, lambda cell: cell.task):
        usual, *others = grouped(cells, lambda cell: tuple(own.step for own in cell.details.steps))
        found[usual[0].task] = usual[0].details.steps
        for own in others:
            found[series(str(cell.axes["algo"]) for cell in own)] = own[0].details.steps
    return dict(sorted(found.items()))


def _filled(
    table: ReportTable, datasets: Mapping[str, DataSummary], lines: Callable[[str], Lines]
) -> ReportTable:
    """Give a table each dataset's lines, and name the dataset where there are several."""
    if len(datasets) == 1:
        [(name, summary)] = datasets.items()
        return replace(table, title=f"{table.title}: {summary.name}", rows=list(lines(name)))
    rows: list[list[Scalar]] = [[name, *line] for name in datasets for line in lines(name)]
    return replace(table, headings=[Heading("dataset"), *table.headings], rows=rows, stubs=2)


def _rows(folder: SweepFolder, dataset: str) -> Lines:
    summary, by_task = folder.datasets[dataset], _study_steps(folder, dataset)
    # What precedes the parting into groups is said once, with the first group.
    is_later_group = all(summary is not whole for whole in whole_datasets(folder).values())
    yield from _counted(summary.steps, "")[-1 if is_later_group else 0 :]
    for task, steps in by_task.items():
        lines = _counted([*summary.steps, *steps], f"{task}: " if len(by_task) > 1 else "")
        yield from lines[len(summary.steps) :]
    if summary.external:
        yield from _counted(summary.external.steps, "external: ")


def _counted(steps: list[RowsLeft], prefix: str) -> list[list[Scalar]]:
    return [
        [prefix + step_words(step), step.rows, before.rows - step.rows, step.rows / steps[0].rows]
        for before, step in pairwise([steps[0], *steps])
    ]


def _no_answers_table() -> ReportTable:
    note = (
        "A column that is listed in dataset.numeric, dataset.nominal or dataset.ordinal keeps "
        "these as answers, but for those that the file itself marks as missing or refused."
    )
    headings = headed("value", "times", "in")
    return ReportTable("data_gaps", "Taken for no answer", headings, [], [note], headline=True)


def _no_answers(summary: DataSummary) -> Lines:
    for same in grouped(summary.no_answers, lambda found: found.value):
        value = same[0].value or "a lone value far beyond the others"
        columns = [f"{found.column} ({found.rows:,})" for found in same]
        yield [value, sum(found.rows for found in same), first_few(columns, _NAMES_SHOWN)]


def _kinds(summary: DataSummary) -> Lines:
    """Group the columns by what was done with them, which fits a screen where a list would not."""
    used = sorted(summary.columns, key=lambda column: column.role != "feature")
    guessed_ids = {column.name for column in summary.left_out if column.why == "id"}
    uses = [(f"{c.role}, {c.kind}", c.name) for c in used if c.role != "id"]
    uses += [(f"left out: {column.reason}", column.name) for column in summary.left_out]
    uses += [("id", c.name) for c in used if c.role == "id" and c.name not in guessed_ids]
    for same in grouped(uses, lambda use: use[0]):
        names = [name if len(name) <= 40 else f"{name[:39]}…" for _, name in same]
        yield [same[0][0], len(names), first_few(names, _NAMES_SHOWN)]


def _columns(summary: DataSummary) -> Lines:
    for column in summary.columns:
        kind = f"{column.kind}, reversed" if column.reversed else column.kind
        kind += f": {' < '.join(column.order)}" if column.order else ""
        about = column.levels, column.gaps, column.question
        yield [column.name, column.role, None if column.role == "id" else kind, *about]
    used = {column.name for column in summary.columns}
    for other in (other for other in summary.left_out if other.name not in used):
        yield [other.name, f"left out: {other.reason}", None, None, None, None]
