"""The tables that show how one cell's clusters came about: its tree, ANOVA and selection."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from gridrun.clustering import results
from gridrun.core.plain import Scalar
from gridrun.report.sections.clustering.tables.profile import measured
from gridrun.report.sections.clustering.words import key_words, order_sentences
from gridrun.report.table import (
    P_VALUE,
    Entry,
    Heading,
    ReportTable,
    by_columns,
    column_heading,
    headed,
)
from gridrun.report.words import column_label


def method_tables(details: results.ClusteringDetails) -> Iterator[ReportTable]:
    yield _anova(details.anova, selected=details.solutions is not None)
    if details.solutions:
        yield _solutions(details.solutions, details.anova.kept)
    if details.schedule:
        yield from (
            _schedule(details.schedule, order_sentences(details)),
            _tree(details.tree, key_words(details)),
        )


def _anova(anova: results.AnovaTable, selected: bool) -> ReportTable:
    columns: dict[Heading, Sequence[Scalar]] = {
        column_heading("Feature"): anova.columns,
        Heading("Mean square", over=("Cluster",)): anova.cluster_ms,
        Heading("df", over=("Cluster",)): anova.cluster_df,
        Heading("Mean square", over=("Error",)): anova.error_ms,
        Heading("df", over=("Error",)): anova.error_df,
        Heading("F", ".1f"): anova.f,
        Heading("p", P_VALUE): anova.p,
    }
    notes = [
        "On answers rescaled to 0..1. The clusters were built to differ on these features, so the "
        "p-values only rank them: they are not tests."
    ]
    if left_out := anova.rows_left_out:
        notes.append(f"Clusters too small to describe are left out: {left_out:,} of the rows.")
    if any(anova.nominal):
        notes.append("A nominal feature's F pools its levels, and its p is Pearson's chi-squared.")
    if any(f is None and p == 0 for f, p in zip(anova.f, anova.p, strict=True)):
        notes.append("F is empty where a feature does not vary within any cluster.")
    if selected:
        if anova.scores and anova.scores != anova.f:
            columns[Heading("Selection's score", ".3g")] = anova.scores
        columns[Heading("Kept")] = ["yes" if kept else "no" for kept in anova.kept]
    when = " found before the selection" if selected else ""
    return by_columns("anova", f"ANOVA over the clusters{when}", columns, *notes)


def _solutions(solutions: results.Solutions, kept: Sequence[bool]) -> ReportTable:
    table = solutions.table
    totals = [sum(column) for column in zip(*table, strict=True)]
    # Noise is the first line and column, and is shown only where there is some.
    after = [at for at, total in enumerate(totals) if total]
    rows: list[list[Scalar]] = [
        [str(before or "noise"), *(line[at] for at in after), sum(line)]
        for before, line in enumerate(table)
        if any(line)
    ]
    rows.append(["Rows", *(totals[at] for at in after), sum(totals)])
    labels = (str(at or "noise") for at in after)
    after_selection = headed(*labels, over=f"On the {sum(kept)} kept")
    headings = [Heading(f"On all {len(kept)} features"), *after_selection, Heading("Rows")]
    note = (
        f"Adjusted Rand index {solutions.adjusted_rand:.3f}. Each solution numbers its own "
        "clusters, by size."
    )
    title = "The clusters before and after the selection"
    return ReportTable("solutions", title, headings, rows, [note])


def _schedule(schedule: results.LastStages, on_order: Iterable[str]) -> ReportTable:
    joined, formed = ("Rows in the clusters joined",), ("Stage that formed",)
    columns: dict[Heading, Sequence[Scalar]] = {
        Heading("Stage"): schedule.stage,
        Heading("1", over=joined): schedule.size_1,
        Heading("2", over=joined): schedule.size_2,
        Heading("Coefficient"): schedule.coefficient,
        Heading("1", over=formed): schedule.first_1,
        Heading("2", over=formed): schedule.first_2,
        Heading("Next stage"): schedule.next_stage,
        Heading("Clusters left"): schedule.clusters,
    }
    meaning = "the sum of squares within the clusters" if schedule.ward else "the distance joined"
    notes = [
        f"The coefficient is {meaning}. The cell's schedule.csv has every stage, and names the "
        "clusters by their first cases, as SPSS does."
    ]
    if jump := schedule.jump:
        ratios = zip(jump.ks, jump.ratios, strict=True)
        by_k = {k: inf if ratio is None else ratio for k, ratio in ratios}
        columns[Heading("Jump", ".2f")] = [by_k.get(k) for k in schedule.clusters]
        notes.append(
            f"Jump is the next merge's cost over this one's, and is largest at k = {jump.k}. "
            "It is no evidence that clusters exist."
        )
    return by_columns("schedule", "Agglomeration schedule, last stages", columns, *notes, *on_order)


def _tree(splits: Sequence[results.TreeSplit], key: Sequence[str]) -> ReportTable:
    rows = [row for split in splits for row in _split_rows(split)]
    headings = [*headed("Parent", "Child A", "Child B"), column_heading("What separates them")]
    headings += headed("Measure", "Effect", "A", "B", format=".2f")
    note = "From the root down. A group is named by the clusters in it, with its rows in brackets."
    return ReportTable("tree", "The tree's splits", headings, rows, [note, *key], 4)


def _split_rows(split: results.TreeSplit) -> Iterator[list[Entry | Scalar]]:
    children, sizes = split.children, split.sizes
    groups = [(sorted(children[0] + children[1]), sum(sizes)), *zip(children, sizes, strict=True)]
    names: list[Scalar] = [f"{'+'.join(map(str, own))} ({size:,})" for own, size in groups]
    if not split.separators:
        yield [*names, "too few rows to describe", None, None, None, None]
    for found in split.separators:
        measure = "mean" if found.answer is None else f'share of "{found.answer}"'
        values = (measured(found.answer, value) for value in found.values)
        yield [*names, column_label(found.column, found.question), measure, found.effect, *values]
