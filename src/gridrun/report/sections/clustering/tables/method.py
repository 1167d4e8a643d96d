"""The tables that show how one cell's clusters came about: its tree, ANOVA and selection."""

from collections.abc import Iterator, Sequence
from math import inf

from gridrun.core.cell import Json, Scalar
from gridrun.report.sections.clustering.tables.profile import column_label, measured
from gridrun.report.sections.clustering.words import order_sentence
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.folder import CellRecord


def method_tables(cell: CellRecord) -> Iterator[ReportTable]:
    """Yield those of the tables that apply to the cell."""
    yield _anova(cell)
    if "solutions" in cell.details:
        yield _solutions(cell)
    if "schedule" in cell.details:
        yield _schedule(cell)
        yield _tree(cell)


def _anova(cell: CellRecord) -> ReportTable:
    anova, selected = cell.details["anova"], "solutions" in cell.details
    columns: dict[Heading, Sequence[Scalar]] = {
        Heading("Feature"): anova["columns"],
        Heading("Mean square", over=("Cluster",)): anova["cluster_ms"],
        Heading("df", over=("Cluster",)): anova["cluster_df"],
        Heading("Mean square", over=("Error",)): anova["error_ms"],
        Heading("df", over=("Error",)): anova["error_df"],
        Heading("F", ".1f"): anova["f"],
        Heading("p", ".2g"): anova["p"],
    }
    notes = [
        "On answers rescaled to 0..1. The clusters were built to differ on these features, so the "
        "p-values only rank them: they are not tests."
    ]
    if left_out := anova["rows_left_out"]:
        notes.append(f"Clusters too small to describe are left out: {left_out:,} of the rows.")
    if any(anova["nominal"]):
        notes.append("A nominal feature's F pools its levels, and its p is Pearson's chi-squared.")
    if any(f is None and p == 0 for f, p in zip(anova["f"], anova["p"], strict=True)):
        notes.append("F is empty where a feature does not vary within any cluster.")
    if selected:
        if anova.get("scores", anova["f"]) != anova["f"]:
            columns[Heading("Selection's score", ".3g")] = anova["scores"]
        columns[Heading("Kept")] = ["yes" if kept else "no" for kept in anova["kept"]]
    title = "ANOVA over the clusters" + " found before the selection" * selected
    rows = list(zip(*columns.values(), strict=True))
    return ReportTable("anova", title, list(columns), rows, notes, cell=cell.name)


def _solutions(cell: CellRecord) -> ReportTable:
    solutions, kept = cell.details["solutions"], cell.details["anova"]["kept"]
    table = solutions["table"]
    totals = [sum(column) for column in zip(*table, strict=True)]
    # Noise is the first line and column, and is shown only where there is some.
    after = [at for at, total in enumerate(totals) if total]
    rows: list[list[Scalar]] = [
        [str(before or "noise"), *(line[at] for at in after), sum(line)]
        for before, line in enumerate(table)
        if any(line)
    ]
    rows.append(["Rows", *(totals[at] for at in after), sum(totals)])
    over = (f"On the {sum(kept)} kept",)
    headings = [
        Heading(f"On all {len(kept)} features"),
        *(Heading(str(at or "noise"), over=over) for at in after),
        Heading("Rows"),
    ]
    note = (
        f"Adjusted Rand index {solutions['adjusted_rand']:.3f}. Each solution numbers its own "
        "clusters, by size."
    )
    title = "The clusters before and after the selection"
    return ReportTable("solutions", title, headings, rows, [note], cell=cell.name)


def _schedule(cell: CellRecord) -> ReportTable:
    schedule = cell.details["schedule"]
    joined, formed = ("Rows in the clusters joined",), ("Stage that formed",)
    columns: dict[Heading, Sequence[Scalar]] = {
        Heading("Stage"): schedule["stage"],
        Heading("1", over=joined): schedule["size_1"],
        Heading("2", over=joined): schedule["size_2"],
        Heading("Coefficient"): schedule["coefficient"],
        Heading("1", over=formed): schedule["first_1"],
        Heading("2", over=formed): schedule["first_2"],
        Heading("Next stage"): schedule["next_stage"],
        Heading("Clusters left"): schedule["clusters"],
    }
    meaning = (
        "the sum of squares within the clusters" if schedule["ward"] else "the distance joined"
    )
    notes = [
        f"The coefficient is {meaning}. The cell's schedule.csv has every stage, and names the "
        "clusters by their first cases, as SPSS does."
    ]
    if jump := schedule.get("jump"):
        ratios = zip(jump["ks"], jump["ratios"], strict=True)
        by_k = {k: inf if ratio is None else ratio for k, ratio in ratios}
        columns[Heading("Jump", ".2f")] = [by_k.get(k) for k in schedule["clusters"]]
        notes.append(
            f"Jump is the next merge's cost over this one's, and is largest at k = {jump['k']}. "
            "It is no evidence that clusters exist."
        )
    if order := order_sentence(cell.details):
        notes.append(order)
    rows = list(zip(*columns.values(), strict=True))
    title = "Agglomeration schedule, last stages"
    return ReportTable("schedule", title, list(columns), rows, notes, cell=cell.name)


def _tree(cell: CellRecord) -> ReportTable:
    rows = [row for split in cell.details["tree"] for row in _split_rows(split)]
    headings = [
        *map(Heading, ("Parent", "Child A", "Child B", "What separates them", "Measure")),
        Heading("Effect", ".2f"),
        *map(Heading, "AB"),
    ]
    note = "From the root down. A group is named by the clusters in it, with its rows in brackets."
    return ReportTable("tree", "The tree's splits", headings, rows, [note], cell=cell.name)


def _split_rows(split: Json) -> Iterator[list[Entry | Scalar]]:
    children, sizes = split["children"], split["sizes"]
    groups = [(sorted(children[0] + children[1]), sum(sizes)), *zip(children, sizes, strict=True)]
    names: list[Scalar] = [f"{'+'.join(map(str, own))} ({size:,})" for own, size in groups]
    if not split["separators"]:
        yield [*names, "too few rows to describe", None, None, None, None]
    for found in split["separators"]:
        answer = found["answer"]
        yield [
            *names,
            column_label(found["column"], found["question"]),
            "mean" if answer is None else f'share of "{answer}"',
            found["effect"],
            *(measured(answer, value) for value in found["values"]),
        ]
        names = [None] * len(names)
