"""The classifiers side by side: each one's AUC on the held-out rows, with its interval."""

from collections.abc import Iterator

from gridrun.core.plain import Json
from gridrun.report.figures.chart import GREY, Chart, colour
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import LabelledRows
from gridrun.report.sections.classification import Classifiers
from gridrun.report.words import setting_name
from gridrun.store.ranking import over_seeds, ranked_settings

MOST_ROWS, MOST_SEEDS = 20, 5


def charts(finished: Classifiers) -> Iterator[Chart]:
    """Yield the comparison, if there is more than one model."""
    cells = [cell for cell in finished if cell.value("auc") is not None]
    if len(cells) < 2:
        return
    rows: list[Json] = []
    for own in ranked_settings(cells):
        figures = [list(map(cell.value, ("auc_low", "auc", "auc_high"))) for cell in own]
        rows.append({"label": setting_name(own[0], cells), "seeds": figures[:MOST_SEEDS]})
    caption = (
        "On the held-out rows, with 95% intervals, best in validation first. Guessing gets 50%."
    )
    if (seeds := max(map(len, over_seeds(cells)))) > 1:
        most = f", up to {MOST_SEEDS}" if seeds > MOST_SEEDS else ""
        caption += f" Each seed has its own line{most}."
    if len(rows) > MOST_ROWS:
        caption += f" Only the best {MOST_ROWS} of {len(rows):,} settings are drawn."
    yield Chart("auc", "The classifiers' AUC", caption, draw, rows[:MOST_ROWS])


def draw(sheet: Sheet, settings: list[Json]) -> None:
    """Draw a row for each setting, and in it a line for each seed."""
    rows = LabelledRows(sheet, settings, 200, 14 + 4 * max(len(row["seeds"]) for row in settings))
    axes = rows.panel(rows.right, sheet.width - 14, "Area under the ROC curve")
    found = [
        (y + 4 * (at - (len(row["seeds"]) - 1) / 2), auc if low is None else low, auc, high or auc)
        for y, row in zip(rows.centres, settings, strict=True)
        for at, (low, auc, high) in enumerate(row["seeds"])
    ]
    ys, lows, middles, highs = zip(*found, strict=True)
    axes.axvline(0.5, color=GREY, linewidth=0.8)
    axes.hlines(ys, lows, highs, color=colour(0), linewidth=1)
    axes.plot(middles, ys, linestyle="", marker="o", markersize=3.2, color=colour(0), clip_on=False)
    axes.set_xlim(min(0.5, *lows) - 0.01, 1)
    axes.xaxis.set_major_formatter("{x:.0%}")
    rows.rule()
