"""The top of a hierarchy's tree."""

from collections.abc import Iterator

from gridrun.clustering.results import ClusteringDetails, Dendrogram
from gridrun.report.figures.chart import COLOURS, GREY, SOFT, Chart, colour
from gridrun.report.figures.hints import Sheet
from gridrun.report.sections.clustering.words import cluster_labels


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield the dendrogram, if the clusters are cuts of a tree."""
    if not (tree := details.dendrogram) or not tree.merges:
        return
    caption = f"The last {len(tree.merges)} merges. Each leaf is a group of rows."
    if tree.leaf_clusters:
        caption += f" Colours show the cut into {len(details.sizes)} clusters."
    labels = cluster_labels(details, len(COLOURS))
    yield Chart("dendrogram", "Dendrogram", caption, draw, (tree, labels))


def draw(sheet: Sheet, data: tuple[Dendrogram, list[str]]) -> None:
    """Draw each merge as a bracket, in its cluster's colour where it has one."""
    tree, labels = data
    sizes, named = tree.leaf_sizes, dict(enumerate(labels, 1))
    clusters: list[int | None] = list(tree.leaf_clusters or (None for _ in sizes))
    shown = sorted({cluster for cluster in clusters if cluster and cluster <= len(COLOURS)})
    key = [
        (named.get(cluster, f"Cluster {cluster}"), {"color": colour(cluster - 1)})
        for cluster in shown
    ]
    if any(cluster and cluster not in shown for cluster in clusters):
        key.append(("Smaller clusters", {"color": GREY}))
    sheet.legend(key, 44)
    left, top, width, height = 44, sheet.height + 6, sheet.width - 50, 170
    axes = sheet.panel((left, top, width, height), y_label="Distance at which groups merge")
    nodes = [(at + 0.5, 0.0) for at in range(len(sizes))]
    for pair, level in zip(tree.merges, tree.heights, strict=True):
        (x1, y1), (x2, y2) = (nodes[node] for node in pair)
        nodes.append(((x1 + x2) / 2, level))
        one, other = (clusters[node] for node in pair)
        clusters.append(one if one == other else None)
        if one != other:
            axes.plot([x1, x2], [level, level], color=SOFT)
            for x, y, cluster in ((x1, y1, one), (x2, y2, other)):
                axes.plot([x, x], [y, level], color=_ink(cluster))
        else:
            axes.plot([x1, x1, x2, x2], [y1, level, level, y2], color=_ink(one))
    axes.set(xlim=(0, len(sizes)), ylim=(0, None))
    axes.xaxis.set_visible(False)
    labels = [f"{size:,}" for size in sizes]
    for (x, _), label in zip(nodes, labels, strict=False):
        sheet.text(left + width * x / len(sizes), top + height + 3, label, "right", 7, rotation=90)
    below = top + height + max(sheet.width_of(label, 7) for label in labels) + 13
    sheet.text(left + width / 2, below, "Rows in each group", "center")


def _ink(cluster: int | None) -> str:
    if cluster is None:
        return SOFT
    return colour(cluster - 1) if cluster <= len(COLOURS) else GREY
