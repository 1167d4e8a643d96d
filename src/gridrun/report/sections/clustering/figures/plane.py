"""A map of the clusters on the first two principal axes."""

from collections.abc import Iterator
from itertools import pairwise
from math import cos, sin, tau

from gridrun.clustering.results import ClusteringDetails, Plane
from gridrun.core.plain import grouped
from gridrun.core.privacy import too_few
from gridrun.report.figures.chart import COLOURS, GREY, Chart, look
from gridrun.report.figures.hints import Sheet
from gridrun.report.sections.clustering.words import cluster_labels

_WIDTH, _PANEL = 330, (44, 0, 276, 230)


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield the map, unless every bin is too small to show."""
    plane = details.map
    if not plane.rows:
        return
    shown = sum(plane.rows)
    caption = (
        "Each mark stands for one cluster's rows in one bin of a grid, and its area for how many "
        f"they are (at most {max(plane.rows):,}). The axes hold "
        f"{sum(plane.variance_shares):.0%} of the variance, so clusters that overlap here may "
        "lie apart. The outer bins take in all beyond them."
    )
    if plane.hidden:
        noise = "are noise, or " if details.noise else ""
        caption += f" {plane.hidden:,} of {shown + plane.hidden:,} rows are not shown: they "
        caption += f"{noise}would make marks of {too_few()}."
    data = plane, cluster_labels(details, len(COLOURS))
    yield Chart("map", "Map of the clusters", caption, draw, data, _WIDTH)


def draw(sheet: Sheet, data: tuple[Plane, list[str]]) -> None:
    plane, labels = data
    styles = [look(at) for at in range(len(labels))] + [{"color": GREY, "marker": "o"}]
    others = ["Smaller clusters"] if max(plane.cluster) > len(labels) else []
    keys = zip(labels + others, styles, strict=False)
    sheet.legend([(label, style | {"linestyle": ""}) for label, style in keys])
    left, _, width, height = _PANEL
    x_label, y_label = (
        f"Principal axis {number} ({share:.0%} of the variance)"
        for number, share in enumerate(plane.variance_shares, 1)
    )
    axes = sheet.panel((left, sheet.height + 6, width, height), x_label, y_label)
    side, rising = min(20, 0.85 * height / (len(plane.y_edges) - 1)), sorted(plane.rows)
    # A few crowded bins may outgrow the grid, or all the others would be specks.
    area = side**2 / max(rising[len(rising) * 19 // 20], rising[-1] / 6)
    for own in grouped(sorted(_marks(plane)), lambda mark: min(mark[0], len(labels))):
        clusters, xs, ys, counts = zip(*own, strict=True)
        style = styles[min(clusters[0], len(labels))]
        areas = [area * count for count in counts]
        axes.scatter(xs, ys, areas, alpha=0.85, edgecolors="white", linewidths=0.3, **style)
    axes.set_xlim(plane.x_edges[0], plane.x_edges[-1])
    axes.set_ylim(plane.y_edges[0], plane.y_edges[-1])


def _marks(plane: Plane) -> list[tuple[int, float, float, int]]:
    """Place each mark at its bin's middle, or around it where clusters share the bin."""
    xs, ys = list(pairwise(plane.x_edges)), list(pairwise(plane.y_edges))
    bins = zip(plane.x, plane.y, plane.cluster, plane.rows, strict=True)
    marks = []
    for sharing in grouped(bins, lambda entry: entry[:2]):
        for place, (x, y, cluster, rows) in enumerate(sharing):
            reach, angle = 0.25 if len(sharing) > 1 else 0, tau * (place / len(sharing) + 1 / 8)
            (left, right), (low, high) = xs[x], ys[y]
            across = left + (right - left) * (0.5 + reach * cos(angle))
            up = low + (high - low) * (0.5 + reach * sin(angle))
            marks.append((cluster - 1, across, up, rows))
    return marks
