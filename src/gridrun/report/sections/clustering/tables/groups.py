"""The table that sets the clusters of each group of `by` side by side."""

from collections.abc import Sequence
from string import ascii_uppercase

from gridrun.clustering.results import MatchedClusters
from gridrun.core.cell import GROUP, differing_axes
from gridrun.core.plain import Scalar
from gridrun.report.sections.clustering import Clusterings
from gridrun.report.table import Heading, ReportTable, headed
from gridrun.report.words import axis_label, axis_texts


def group_tables(matched: Sequence[MatchedClusters], cells: Clusterings) -> list[ReportTable]:
    """Return the matched clusters' shares and likeness, and what marks each kind of cluster."""
    by_name = {cell.name: cell for cell in cells}
    firsts = [by_name[own.cells[0]] for own in matched]
    axes = [axis for axis in differing_axes(firsts, cells[0].axes) if axis not in (GROUP, "seed")]
    kinds = ascii_uppercase[: max((len(own.marks) for own in matched), default=0)]
    rows: list[list[Scalar]] = []
    marks: list[list[Scalar]] = []
    for own, first in zip(matched, firsts, strict=True):
        for name, matches in zip(own.cells, own.matches, strict=True):
            row = axis_texts(by_name[name], [*axes, GROUP])
            for match in [*matches, *[None] * (len(kinds) - len(matches))]:
                row += [match.cluster, match.share, match.likeness] if match else [None] * 3
            rows.append(row)
        for kind, found in zip(kinds, own.marks, strict=False):
            marks.append(
                [*axis_texts(first, axes), kind, "; ".join(_mark(*mark) for mark in found)]
            )
    stubs = headed(*map(axis_label, axes))
    headings = [*stubs, Heading("Group")]
    for kind in kinds:
        over = (f"Kind {kind}",)
        headings += [
            Heading("Cluster", over=over),
            Heading("Share", ".1%", over),
            Heading("Likeness", ".2f", over),
        ]
    note = (
        "Each group was clustered by itself, and its clusters matched to the others' by their "
        "centres. Likeness is the correlation of a centre with the same kind's in the other "
        "groups, each measured from its own group's average: near 1 they are the same kind of "
        "people, and under about 0.7 the match is doubtful."
    )
    how = "Differences from the average, in standard deviations, over all the groups."
    what = [*stubs, *headed("Kind", "Marked by")]
    return [
        ReportTable(
            "groups",
            "Clusters across groups",
            headings,
            rows,
            [note],
            len(axes) + 1,
            headline=True,
            unfolded=True,
        ),
        ReportTable(
            "group_kinds", "The kinds of cluster", what, marks, [how], len(axes) + 1, headline=True
        ),
    ]


def _mark(column: str, answer: str | None, size: float) -> str:
    return f"{column}{'' if answer is None else f' “{answer}”'} {size:+.1f}"
