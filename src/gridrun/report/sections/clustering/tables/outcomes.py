"""The tables of how a cell's clusters differ in outcomes and background."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gridrun.core.plain import Scalar, grouped
from gridrun.core.words import per_step
from gridrun.data.summary import DataSummary
from gridrun.report.sections.design import standard_errors, weighting
from gridrun.report.table import Entry, Heading, ReportTable, column_heading, headed, p_entry
from gridrun.report.words import column_label, digits_for, hidden_words, series
from gridrun.survey.results import Contrast, Estimate, Line, Outcome, Outcomes, OverallTest

_TESTS = {"anova": "F", "pearson": "χ²", "wald": "Wald F", "rao_scott": "Rao-Scott F"}
_AS_GIVEN = "They treat the clusters as given."
_BCH = "The figures allow for rows in the wrong class (BCH), and treat the model as given."
# The terminal shows the table if it is no longer.
_MOST_HEADLINE_ROWS = 20

Rows = list[list[Entry | Scalar]]


def outcome_tables(
    found: Outcomes, labels: Sequence[str], data: DataSummary, key: Sequence[str], is_best: bool
) -> Iterator[ReportTable]:
    """Yield the outcomes by cluster, their differences, the prevalences and the odds ratios."""
    labels = labels[: len(found.shares)]
    design = [weighting(data), standard_errors(data), _BCH if found.is_corrected else _AS_GIVEN]
    table = _outcomes(found, labels, design)
    brief = _brief(found, labels, design[0])
    is_shown = is_best and bool(found.columns) and len(brief.rows) <= _MOST_HEADLINE_ROWS
    yield replace(table, headline=is_shown, unfolded=bool(found.columns), brief=brief)
    yield from (_differences(found, [*design, *key]), _prevalence(found, labels, design))
    yield _membership(found, [*design, *key])


def spec_of(outcome: Outcome) -> str:
    """Return the format of an outcome's figures: shares in percent, means as their SEs allow."""
    if not outcome.lines or outcome.lines[0].answer is not None:
        return ".1%"
    return digits_for([cell.se for cell in outcome.lines[0].cells if cell and cell.se])


def _figures(
    cells: Sequence[Estimate | None], spec: str
) -> Iterator[tuple[str, list[Entry | Scalar]]]:
    """Yield the lines of estimates, of standard errors and of intervals."""
    yield "estimate", [Entry(cell.value if cell else None, format=spec) for cell in cells]
    yield "SE", [Entry(cell.se if cell else None, format=spec) for cell in cells]
    yield "95% interval", [_interval(cell, spec) for cell in cells]


def _interval(cell: Estimate | None, spec: str) -> Entry | None:
    if cell is None or cell.low is None or cell.high is None:
        return None
    return Entry(cell.low, format=spec, to=cell.high)


def _outcomes(found: Outcomes, labels: Sequence[str], design: list[str]) -> ReportTable:
    shares, count = found.shares[: len(labels)], len(labels)
    rows: Rows = [
        ["Size", "rows", "n", sum(own.rows for own in found.shares), *(own.rows for own in shares)]
    ]
    rows += [["Size", "share", name, *own] for name, own in _figures([None, *shares], ".1%")]
    rows = [[*row, None, None, None] for row in rows]
    for outcome in found.columns:
        label, first = column_label(outcome.column, outcome.question), len(rows)
        for line in outcome.lines:
            for name, own in _figures(line.cells[: count + 1], spec_of(outcome)):
                pairs = _differing(outcome.pairs, line) if name == "estimate" else None
                rows.append([label, line.answer or "mean", name, *own, None, None, pairs])
        if outcome.test and rows[first:]:
            rows[first][-3:-1] = _test_words(outcome.test), p_entry(outcome.test.p)
    headings = [column_heading(), *headed("Measure", "Figure", "All")]
    headings += headed(*labels, over="Cluster")
    headings += headed("Test", "p", "Pairs that differ")
    notes = [*design]
    if found.columns:
        notes.append("Pairs differ at p < 0.05 after Holm's correction within the column.")
    else:
        headings, rows = headings[:-3], [row[:-3] for row in rows]
        notes.append("dataset.describe names the outcomes to compare.")
    if any(None in line.cells for outcome in found.columns for line in outcome.lines):
        notes.append(hidden_words())
    if pooled := series(own.column for own in found.columns if own.values > 1):
        notes.append(f"The plausible values of {pooled} are pooled by Rubin's rules.")
    return ReportTable("outcomes", "Outcomes by cluster", headings, rows, notes, 3)


def _brief(found: Outcomes, labels: Sequence[str], weighted: str) -> ReportTable:
    def texts(cells: Sequence[Estimate | None], spec: str) -> Iterator[str | None]:
        return (_with_error(cell, spec) for cell in cells[: len(labels) + 1])

    rows: Rows = [["Share", *texts([None, *found.shares], ".1%"), None]]
    for outcome in found.columns:
        p = p_entry(outcome.test.p) if outcome.test else None
        for at, line in enumerate(outcome.lines):
            name = outcome.column if line.answer is None else f"{outcome.column}: {line.answer}"
            rows.append([name, *texts(line.cells, spec_of(outcome)), None if at else p])
    headings = [*headed("Column", "All"), *headed(*labels, over="Cluster"), Heading("p")]
    notes = ["Standard errors are in brackets.", weighted, "Its file has intervals and pairs too."]
    return ReportTable("outcomes", "Outcomes by cluster", headings, rows, notes)


def _with_error(cell: Estimate | None, spec: str) -> str | None:
    if cell is None or cell.value is None:
        return None
    error = "–" if cell.se is None else format(cell.se, spec).removesuffix("%")
    return f"{cell.value:{spec}} ({error})"


def _test_words(test: OverallTest) -> str:
    df = ", ".join(f"{round(own, 1):g}" for own in (test.df1, test.df2) if own is not None)
    return f"{_TESTS[test.kind]}({df}) = {test.statistic or 0:.2f}"


def _differing(pairs: Sequence[Contrast], line: Line) -> str | None:
    """List the pairs that differ on a line, as in "1 > 2, 3; 2 > 3"."""
    found = sorted(
        (pair.first, pair.second) if (pair.difference or 0) > 0 else (pair.second, pair.first)
        for pair in pairs
        if pair.answer == line.answer and pair.p is not None and pair.p < 0.05
    )
    by_higher = grouped(found, lambda pair: pair[0])
    return (
        "; ".join(f"{own[0][0]} > {', '.join(str(b) for _, b in own)}" for own in by_higher) or None
    )


def _differences(found: Outcomes, design: list[str]) -> ReportTable:
    rows: Rows = []
    has_adjusted = any(outcome.adjusted for outcome in found.columns)
    for outcome in found.columns:
        adjusted = {(own.answer, own.first, own.second): own for own in outcome.adjusted}
        for pair in outcome.pairs:
            who = outcome.column, pair.answer or "mean", f"{pair.first} − {pair.second}"
            others = [adjusted.get((pair.answer, pair.first, pair.second))] if has_adjusted else []
            figures = (
                entry for own in (pair, *others) for entry in _contrast(own, spec_of(outcome))
            )
            rows.append([*who, *figures])
    headings = [column_heading(), *headed("Measure", "Clusters")]
    for over in ("Unadjusted", "Adjusted") if has_adjusted else ("",):
        headings += headed("Difference", "SE", "95% from", "95% to", "p", over=over)
    notes = [*design, "Within a column, the p-values are Holm's and the intervals Bonferroni's."]
    if has_adjusted:
        notes.append(
            f"Adjusted differences hold {series(found.adjust)} constant, by linear regression on "
            "the rows that have all of them."
        )
    return ReportTable(
        "outcome_differences", "Differences between clusters", headings, rows, notes, 3
    )


def _contrast(pair: Contrast | None, spec: str) -> list[Entry | Scalar]:
    if pair is None:
        return [None] * 5
    figures = pair.difference, pair.se, pair.low, pair.high
    return [*(Entry(figure, format=spec) for figure in figures), p_entry(pair.p)]


def _prevalence(found: Outcomes, labels: Sequence[str], design: list[str]) -> ReportTable:
    rows: Rows = [
        [outcome.column, line.answer, name, *own]
        for outcome in found.columns
        for line in outcome.prevalence
        for name, own in _figures(line.cells[1 : len(labels) + 1], ".1%")
    ]
    headings = [column_heading(), *headed("Among", "Figure")]
    headings += headed(*labels, over="Share in cluster")
    title = "Each cluster's prevalence, by answer"
    return ReportTable("prevalence", title, headings, rows, [*design, hidden_words()], 3)


def _membership(found: Outcomes, design: list[str]) -> ReportTable:
    rows: Rows = []
    for own in found.membership:
        unit = f"{own.answer}, against {own.reference}" if own.answer else per_step(own.step)
        figures = own.ratio, own.low, own.high, p_entry(own.p)
        rows.append([f"{own.group} against 1", own.column, unit, *figures])
    headings = [Heading("Cluster"), column_heading()]
    headings += headed("Answer", "Odds ratio", "95% from", "95% to", format=".3g")
    notes = ["One multinomial logistic regression, on the rows that have every column.", *design]
    return ReportTable(
        "membership", "Odds of membership", [*headings, Heading("p")], rows, notes, 3
    )
