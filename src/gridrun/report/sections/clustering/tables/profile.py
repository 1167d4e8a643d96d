"""The tables that say who one cell's clusters are."""

from collections.abc import Iterator, Sequence

from gridrun.core.cell import SMALLEST_GROUP, Json, Scalar
from gridrun.report.sections.clustering.words import evidence_sentence, order_sentence
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.folder import CellRecord

# Clusters come by falling size, and only the largest get a column.
MOST_COLUMNS = 12
_NAMING = {
    "mean": (
        "A name goes by the mean answer to {items} items on {low:g} to {high:g}: high in the top "
        "three eighths of the scale, low in the bottom three eighths."
    ),
    "all_items": (
        "A name goes by {items} items on {low:g} to {high:g}: high if every item's mean is in the "
        "top three eighths of the scale, undecided if none is, else hybrid."
    ),
}


def profile_tables(cell: CellRecord) -> Iterator[ReportTable]:
    """Yield the clusters' sizes, profile, answers, scale means and distances."""
    details = cell.details
    yield _clusters(cell)
    if not (columns := _cluster_columns(details)):
        return
    yield _profile(cell, columns)
    yield _answers(cell, columns)
    if scales := details.get("scale_means"):
        lines = zip(scales["scales"], scales["overall"], scales["values"], strict=True)
        rows = [[scale, overall, *values[: len(columns)]] for scale, overall, values in lines]
        headings = [Heading("Scale"), Heading("All", ".2f"), *_headings(columns, ".2f")]
        yield ReportTable("scale_means", "Scale means", headings, rows, cell=cell.name)
    centres = details["centres"]
    yield ReportTable(
        "centre_distances",
        "Distances between centres",
        [Heading("Cluster"), *_headings(columns, ".3f")],
        [
            [label, *line[: len(columns)]]
            for label, line in zip(columns, centres["distances"], strict=False)
        ],
        [f"Between the clusters' {centres['kind']}, in the units of the preprocessing."],
        cell=cell.name,
    )


def measured(answer: str | None, value: float | None) -> Entry:
    """Show a mean as a number, and an answer's share as a percentage."""
    return Entry(value, format=".2f" if answer is None else ".0%")


def _cluster_columns(details: Json) -> list[str]:
    sizes = details["sizes"][:MOST_COLUMNS]
    names = details.get("names", [None] * len(sizes))
    return [
        f"{at + 1} ({names[at]})" if names[at] else str(at + 1)
        for at, size in enumerate(sizes)
        if size >= SMALLEST_GROUP
    ]


def _headings(columns: Sequence[str], spec: str) -> list[Heading]:
    return [Heading(label, spec, over=("Cluster",)) for label in columns]


def _clusters(cell: CellRecord) -> ReportTable:
    details = cell.details
    sizes, noise = details["sizes"], details["noise"]
    total = sum(sizes) + noise
    columns: dict[Heading, Sequence[Scalar]] = {
        Heading("Cluster"): range(1, len(sizes) + 1),
        Heading("Rows"): sizes,
        Heading("Share", ".1%"): [size / total for size in sizes],
        Heading("Mean distance to centre"): details["centres"]["mean_distance"],
    }
    notes = [evidence_sentence(details["evidence"]), *details["notes"]]
    if rating := details.get("rating"):
        columns[Heading("Mean answer", ".2f")] = rating["mean_answer"]
        columns[Heading("Name")] = details["names"]
        notes.append(_NAMING[rating["rule"]].format(**rating))
    if stability := details.get("stability"):
        columns[Heading("Jaccard", ".2f")] = stability["jaccard"]
        columns[Heading("Dissolved", ".0%")] = stability["dissolved"]
        columns[Heading("Stability")] = stability["verdicts"]
        notes.append(
            f"Jaccard is the mean over {stability['resamples']} bootstrap samples: stable from "
            "0.75, unstable under 0.6. A cluster dissolves in a sample where it is 0.5 or less."
            + " The selection is not made afresh in each."
            * ("solutions" in details)
        )
    if order := order_sentence(details):
        notes.append(order)
    if min(sizes) < SMALLEST_GROUP:
        notes.append(f"A cluster of under {SMALLEST_GROUP} rows is not described.")
    rows = list(zip(*columns.values(), strict=True))
    return ReportTable("clusters", "Clusters", list(columns), rows, notes, cell=cell.name)


def column_label(name: str, question: str) -> str:
    """Name a column by its question too, where it has one."""
    return f"{name}: {question}" if question and question != name else name


def _profile(cell: CellRecord, columns: Sequence[str]) -> ReportTable:
    profile, lines = cell.details["profile"], cell.details["profile"]["lines"]
    keys = zip(lines["column"], lines["answer"], strict=True)
    overall = dict(zip(keys, lines["overall"], strict=True))
    rows: list[list[Entry | Scalar]] = []
    for at, answer in enumerate(profile["answer"]):
        if (at, answer) in overall:
            units, role = profile["units"][at], profile["roles"][at]
            mean = f"mean ({units})" if units else "mean"
            values = [overall[at, answer], *profile["values"][at][: len(columns)]]
            rows.append(
                [
                    column_label(profile["columns"][at], profile["questions"][at])
                    + f" ({role})" * (role != "feature"),
                    mean if answer is None else f'share of "{answer}"',
                    profile["effect"][at],
                    *(measured(answer, value) for value in values),
                ]
            )
    headings = [*map(Heading, ("Column", "Measure")), Heading("Effect", ".2f"), Heading("All")]
    notes = [
        "The means are the centres in the answers' own units. A nominal column shows the answer "
        "that differs most. Effect is the share of a column's variation that lies between the "
        "clusters. Gaps are skipped, and columns marked describe were not clustered on."
    ]
    if cell.details["noise"] or min(cell.details["sizes"]) < SMALLEST_GROUP:
        notes.append(f"All leaves out noise, and clusters of under {SMALLEST_GROUP} rows.")
    if len(columns) < len(cell.details["sizes"]):
        notes.append(f"Only the {len(columns)} largest clusters are shown.")
    headings += _headings(columns, ".2f")
    return ReportTable("profile", "Profile, by effect size", headings, rows, notes, cell=cell.name)


def _answers(cell: CellRecord, columns: Sequence[str]) -> ReportTable:
    profile = cell.details["profile"]
    lines = (profile["lines"][key] for key in ("column", "answer", "overall", "values"))
    rows = [
        [profile["columns"][at], answer, overall, *values[: len(columns)]]
        for at, answer, overall, values in zip(*lines, strict=True)
        if answer is not None
    ]
    headings = [Heading("Column"), Heading("Answer"), Heading("All", ".0%")]
    note = f"Shares of those who answered. An answer given by under {SMALLEST_GROUP} is left out."
    headings += _headings(columns, ".0%")
    return ReportTable("answers", "Answers by cluster", headings, rows, [note], 2, cell.name)
