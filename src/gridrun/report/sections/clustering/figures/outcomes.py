"""The clusters' outcomes, with their intervals."""

from collections.abc import Iterator

from gridrun.clustering.results import ClusteringDetails
from gridrun.core.plain import Json
from gridrun.report.figures.chart import COLOURS, SOFT, Chart, look
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import LabelledRows
from gridrun.report.sections.clustering import words
from gridrun.report.words import column_label

# So many means and answers fit a page.
_MOST_LINES = 14


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield a panel for each `describe` column, with a row for its mean or for each answer."""
    labels, room = words.cluster_labels(details, len(COLOURS)), _MOST_LINES
    columns, panels = details.outcomes.columns if details.outcomes else [], []
    for outcome in columns:
        # Of two answers, one says all.
        lines = outcome.lines[1:] if len(outcome.lines) == 2 else outcome.lines
        rows = [
            {
                "label": line.answer or "mean",
                "all": line.cells[0].value if line.cells[0] else None,
                "ends": [c and [c.low, c.value, c.high] for c in line.cells[1 : len(labels) + 1]],
            }
            for line in lines
            if any(line.cells[1:])
        ]
        if rows and len(rows) <= room:
            room -= len(rows) + 1
            title = column_label(outcome.column, outcome.question)
            panels.append({"title": title, "rows": rows, "are_shares": lines[0].answer is not None})
    if panels and len(labels) > 1:
        caption = (
            "Each cluster's mean or share, with its 95% interval. The grey line is all the rows'."
        )
        caption += " The table has more columns." if len(panels) < len(columns) else ""
        caption += words.clusters_left_out(details, len(labels))
        data = {"labels": labels, "panels": panels}
        yield Chart("outcomes", "Outcomes by cluster", caption, draw, data, cost=len(panels))


def draw(sheet: Sheet, data: Json) -> None:
    count = len(data["labels"])
    sheet.legend([(label, look(at) | {"linestyle": ""}) for at, label in enumerate(data["labels"])])
    for panel in data["panels"]:
        sheet.text(
            2, sheet.height + 12, sheet.wrap(panel["title"], 470, 1, bold=True), weight="bold"
        )
        sheet.reach(sheet.height + 16)
        rows = LabelledRows(sheet, panel["rows"], 110, 8 + 6 * count)
        axes = rows.panel(120, sheet.width - 14, "")
        for y, row in zip(rows.centres, panel["rows"], strict=True):
            if row["all"] is not None:
                axes.vlines(row["all"], y - 3 * count, y + 3 * count, color=SOFT, linewidth=0.8)
            for at, ends in enumerate(row["ends"]):
                low, value, high = ends or (None, None, None)
                place = y + 6 * (at - (count - 1) / 2)
                if low is not None and high is not None:
                    axes.hlines(place, low, high, color=look(at)["color"], linewidth=1.2)
                if value is not None:
                    axes.plot([value], [place], linestyle="", markersize=4, **look(at))
        if panel["are_shares"]:
            axes.xaxis.set_major_formatter("{x:.0%}")
