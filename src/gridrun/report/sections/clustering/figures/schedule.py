"""The agglomeration schedule's last coefficients, and the jump in them."""

from collections.abc import Iterator

from gridrun.clustering.results import ClusteringDetails, LastStages
from gridrun.report.figures.chart import FULL, GREY, HALF, Chart, colour
from gridrun.report.figures.hints import Sheet

_MARKED = colour(5)


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield the coefficients, and beside Ward's the ratio that finds their jump."""
    if not (schedule := details.schedule):
        return
    caption = "The coefficient after each of the last merges."
    if jump := schedule.jump:
        caption += (
            " The jump at k is the cost of going from k clusters to k − 1, over that of the merge "
            f"before. It is largest at k = {jump.k}, which is no evidence that clusters exist."
        )
    title = "The schedule's coefficients"
    yield Chart("schedule", title, caption, draw, schedule, FULL if jump else HALF)


def draw(sheet: Sheet, schedule: LastStages) -> None:
    """Draw the coefficients against the clusters that are left."""
    meaning = "Within-cluster sum of squares" if schedule.ward else "Distance merged"
    axes = sheet.panel((44, 16, HALF - 52, 124), "Clusters, k", meaning, "Coefficient")
    axes.plot(schedule.clusters, schedule.coefficient, color=colour(0), marker="o", markersize=3)
    axes.locator_params(axis="x", integer=True, nbins=8)
    if not (jump := schedule.jump):
        return
    best = jump.k
    if best in schedule.clusters:
        point = best, schedule.coefficient[schedule.clusters.index(best)]
        axes.plot(*point, color=_MARKED, marker="o", markersize=8, markerfacecolor="none")
        axes.annotate(f"k = {best}", point, (7, 4), textcoords="offset points", color=_MARKED)
    box = (sheet.width - HALF + 44, 16, HALF - 52, 124)
    axes = sheet.panel(box, "Clusters, k", "Ratio of merge costs", "Jump")
    # The ratio is infinite where the merge before cost nothing.
    top = 1.2 * max(filter(None, jump.ratios), default=1)
    ratios = [top if ratio is None else ratio for ratio in jump.ratios]
    axes.bar(jump.ks, ratios, 0.7, color=[_MARKED if k == best else GREY for k in jump.ks])
    for k, ratio in zip(jump.ks, jump.ratios, strict=True):
        if ratio is None:
            axes.annotate("∞", (k, top), (0, -10), textcoords="offset points", ha="center")
    axes.set(xticks=jump.ks, xlim=(1.4, max(jump.ks, default=2) + 0.6), ylim=(0, None))
