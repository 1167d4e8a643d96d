"""The clusters' sizes."""

from collections.abc import Iterator

from gridrun.clustering.results import ClusteringDetails
from gridrun.core.plain import Json
from gridrun.report.figures.chart import COLOURS, GREY, HALF, Chart, colour
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import LabelledRows
from gridrun.report.sections.clustering.words import cluster_labels


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield a bar for each of the largest clusters, one for the others, and one for noise."""
    sizes, named, most = details.sizes, cluster_labels(details, len(COLOURS)), len(COLOURS)
    labels = named + [f"Cluster {at + 1}" for at in range(len(named), len(sizes))]
    bars = [
        {"label": labels[at], "rows": size, "colour": colour(at)}
        for at, size in enumerate(sizes[:most])
    ]
    if others := sizes[most:]:
        label = f"{len(others):,} other clusters" if len(others) > 1 else labels[most]
        bars.append({"label": label, "rows": sum(others), "colour": GREY})
    caption = "Clusters are numbered by falling size."
    if details.noise:
        bars.append({"label": "Noise", "rows": details.noise, "colour": GREY})
        caption += " Noise is the rows that the algorithm put in no cluster."
    yield Chart("sizes", "Cluster sizes", caption, draw, bars, HALF)


def draw(sheet: Sheet, bars: list[Json]) -> None:
    """Draw the bars, each with its count and its share."""
    rows = LabelledRows(sheet, bars, 100, least_height=max(18, 72 / len(bars)))
    counts = [bar["rows"] for bar in bars]
    labels = [f"{count:,} ({count / sum(counts):.0%})" for count in counts]
    right = sheet.width - max(sheet.width_of(label, 7) for label in labels) - 6
    axes = rows.panel(rows.right, right, "Rows")
    axes.barh(rows.centres, counts, 12, color=[bar["colour"] for bar in bars])
    axes.set_xlim(0, max(counts))
    axes.grid(False)
    axes.locator_params(axis="x", integer=True, nbins=2 if max(counts) > 9999 else 3)
    for y, count, label in zip(rows.centres, counts, labels, strict=True):
        sheet.text(rows.right + (right - rows.right) * count / max(counts) + 3, y, label, size=7)
