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
    shares = details.shares
    bars = [
        {"label": labels[at], "rows": size, "share": shares[at], "colour": colour(at)}
        for at, size in enumerate(sizes[:most])
    ]
    if others := sizes[most:]:
        label = f"{len(others):,} other clusters" if len(others) > 1 else labels[most]
        bars.append(
            {"label": label, "rows": sum(others), "share": sum(shares[most:]), "colour": GREY}
        )
    caption = "Clusters are numbered by falling size."
    if details.noise:
        bars.append(
            {"label": "Noise", "rows": details.noise, "share": 1 - sum(shares), "colour": GREY}
        )
        caption += " Noise is the rows that the algorithm put in no cluster."
    yield Chart("sizes", "Cluster sizes", caption, draw, bars, HALF)


def draw(sheet: Sheet, bars: list[Json]) -> None:
    """Draw the bars, each with its share, which is weighted if the rows are, and its count."""
    rows = LabelledRows(sheet, bars, 100, least_height=max(18, 72 / len(bars)))
    shares = [bar["share"] for bar in bars]
    labels = [f"{bar['share']:.0%} ({bar['rows']:,})" for bar in bars]
    right = sheet.width - max(sheet.width_of(label, 7) for label in labels) - 6
    axes = rows.panel(rows.right, right, "Share (rows)")
    axes.barh(rows.centres, shares, 12, color=[bar["colour"] for bar in bars])
    axes.set_xlim(0, max(shares))
    axes.grid(False)
    axes.locator_params(axis="x", nbins=3)
    axes.xaxis.set_major_formatter("{x:.0%}")
    for y, share, label in zip(rows.centres, shares, labels, strict=True):
        sheet.text(rows.right + (right - rows.right) * share / max(shares) + 3, y, label, size=7)
