"""How far each cluster's rows lie from its centre."""

from collections.abc import Iterator

from gridrun.clustering.results import ClusteringDetails
from gridrun.core.plain import Json
from gridrun.core.privacy import too_few
from gridrun.report.figures.chart import COLOURS, HALF, INK, Chart, colour
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import LabelledRows
from gridrun.report.sections.clustering.words import cluster_labels, clusters_left_out


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    histogram, labels = details.distances, cluster_labels(details, len(COLOURS))
    means = details.centres.mean_distance
    lines = zip(labels, histogram.counts, details.sizes, means, strict=False)
    rows: list[Json] = [
        {"label": label, "shares": [count / size for count in counts], "mean": mean}
        for label, counts, size, mean in lines
    ]
    if not any(any(row["shares"]) for row in rows):
        return
    caption = (
        "Heights are shares of a cluster's rows, and the line is their mean distance, in the units "
        "of the preprocessing. The outer bins take in all beyond them."
    )
    if histogram.hidden:
        caption += f" Bins of {too_few()} are left out."
    caption += clusters_left_out(details, len(labels))
    data = {"edges": histogram.edges, "rows": rows}
    yield Chart("distances", "Distances to the centres", caption, draw, data, HALF)


def draw(sheet: Sheet, data: Json) -> None:
    """Draw the histograms above each other, on one scale."""
    height = max(20, 84 / len(data["rows"]))
    rows = LabelledRows(sheet, data["rows"], 100, height)
    axes = rows.panel(rows.right, sheet.width - 10, "Distance to own centre")
    scale = (height - 4) / max(max(row["shares"]) for row in data["rows"])
    for at, (row, floor) in enumerate(zip(data["rows"], rows.edges[1:], strict=True)):
        tops = [floor - scale * share for share in row["shares"]]
        axes.stairs(tops, data["edges"], baseline=floor, fill=True, color=colour(at), alpha=0.75)
        axes.plot([row["mean"]] * 2, [floor, floor - height + 3], color=INK, linewidth=0.9)
    axes.grid(False)
    rows.rule()
