"""Each index against the number of clusters, by space and algorithm."""

from collections.abc import Iterator, Sequence

from gridrun.clustering import GOWER_SILHOUETTE
from gridrun.core.plain import Json, grouped
from gridrun.core.study import Metric
from gridrun.report.figures.chart import COLOURS, SOFT, Chart, in_parts, look
from gridrun.report.figures.hints import Axes, Sheet
from gridrun.store import ranking
from gridrun.store.folder import Record, Records, SweepFolder

_ACROSS, _SPACES_A_FIGURE = 4, 4
_NOT_OF_A_LINE = ("dataset", "preprocessing", "selection", "k", "seed")


def charts(folder: SweepFolder, cells: Records, most_spaces: int) -> Iterator[Chart]:
    """Yield the curves of the best spaces, if any algorithm was run with more than one k."""
    ranked = ranking.best_first(cells)
    curved = {
        line[0].space
        for line in grouped(cells, lambda cell: (cell.space, _line_name(cell, folder)))
        if len({cell.rows[0]["clusters"] for cell in line if isinstance(cell.axes["k"], int)}) > 1
    }
    if not curved:
        return
    spaces = list(dict.fromkeys(cell.space for cell in ranked if cell.space in curved))
    names = list(dict.fromkeys(_line_name(c, folder) for c in ranked if c.space in curved))
    shown = [cell for cell in cells if cell.space in spaces[:most_spaces]]
    shown = [cell for cell in shown if _line_name(cell, folder) in names[: len(COLOURS)]]
    lines = list(dict.fromkeys(_line_name(cell, folder) for cell in shown))
    indices = ranking.metrics_of(cells)
    blocks = [_block(own, lines, indices, folder) for own in grouped(shown, lambda c: c.space)]
    caption = _caption(shown)
    if len(spaces) > most_spaces:
        caption += f" Only the best {most_spaces} of {len(spaces)} spaces are drawn."
    if len(names) > len(COLOURS):
        caption += f" Only the best {len(COLOURS)} of {len(names)} algorithm settings are drawn."
    parts: list[Json] = [
        {"lines": lines, "blocks": blocks[start : start + _SPACES_A_FIGURE]}
        for start in range(0, len(blocks), _SPACES_A_FIGURE)
    ]
    title = "Each index against the number of clusters"
    cost = len(indices) * len(parts[0]["blocks"])
    yield from in_parts(Chart("indices", title, caption, draw, None, cost=cost), parts)


def _caption(cells: Records) -> str:
    caption = "Arrows show which way is better."
    if len({cell.space for cell in cells}) > 1:
        caption += " Only the Gower silhouette can be compared between spaces, on one dataset."
    if any(len(seeds) > 1 for seeds in ranking.over_seeds(cells)):
        caption += " Points are means over seeds, with bars of one standard deviation."
    if any(not isinstance(cell.axes["k"], int) for cell in cells):
        caption += " A ring marks a cell that chose its own number of clusters."
    if any(map(ranking.leaves_out_rows, cells)):
        caption += " Rows left out as noise do not count, which flatters a cell that has any."
    return caption


def _line_name(cell: Record, folder: SweepFolder) -> str:
    settings = [
        f"{axis.rpartition('.')[2]}={cell.axes[axis]}"
        for axis in folder.manifest.swept
        if axis != "algo" and axis.partition(".")[0] not in _NOT_OF_A_LINE
        if cell.axes[axis] is not None
    ]
    return ", ".join([str(cell.axes["algo"]), *settings])


def _block(
    cells: Records, lines: Sequence[str], indices: Sequence[Metric], folder: SweepFolder
) -> Json:
    """Return a space's panels. A point is its line, whether k was given, k, a mean and an sd."""
    runs = [
        (lines.index(_line_name(seeds[0], folder)), seeds) for seeds in ranking.over_seeds(cells)
    ]
    panels = []
    for index in indices:
        points = [
            [line, isinstance(seeds[0].axes["k"], int), _over(seeds, "clusters")[0], *found]
            for line, seeds in runs
            if (found := _over(seeds, index.name))
        ]
        title = f"{index.label} {'↑' if index.sign > 0 else '↓'}"
        comparable = cells[0].dataset if index is GOWER_SILHOUETTE else None
        panels.append({"title": title, "comparable": comparable, "points": points})
    return {"title": cells[0].space, "panels": panels}


def _over(seeds: Records, column: str) -> list[float]:
    return [figure or 0.0 for figure in ranking.mean_of(seeds, column) or ()]


def draw(sheet: Sheet, data: Json) -> None:
    sheet.legend([(name, look(line)) for line, name in enumerate(data["lines"])])
    step, height = sheet.width / _ACROSS, 78 if len(data["blocks"]) > 1 else 100
    comparable: dict[str, Axes] = {}
    for block in data["blocks"]:
        sheet.text(2, sheet.height + 13, sheet.wrap(block["title"], 470, bold=True), weight="bold")
        for at, panel in enumerate(block["panels"]):
            if at % _ACROSS == 0:
                top = sheet.height + 17
            box = (at % _ACROSS * step + 30, top, step - 40, height)
            axes = sheet.panel(box, "Clusters, k", title=panel["title"])
            if (key := panel["comparable"]) and comparable.setdefault(key, axes) is not axes:
                axes.sharey(comparable[key])
            _draw_points(axes, panel["points"])


def _draw_points(axes: Axes, points: Sequence[list[float]]) -> None:
    if not points:
        axes.text(0.5, 0.5, "undefined", transform=axes.transAxes, ha="center", color=SOFT)
    for own in grouped(sorted(points), lambda point: (point[0], point[1])):
        lines, given, places, means, sds = zip(*own, strict=True)
        style = look(int(lines[0])) | {"markersize": 3.2, "linewidth": 1}
        ring = {"linestyle": "", "marker": "o", "markersize": 7.5, "markerfacecolor": "none"}
        errors = sds if any(sds) else None
        axes.errorbar(places, means, errors, **style if given[0] else style | ring)
    ks = sorted({round(point[2]) for point in points})
    if 0 < len(ks) <= 6 and ks[-1] - ks[0] < 9:
        axes.set_xticks(ks)
    else:
        axes.locator_params(axis="x", integer=True, nbins=6)
    axes.margins(0.1)
