"""A logistic model's odds ratios, with their intervals."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log10

from gridrun.classification.results import ClassifierDetails, Coefficient, Wald
from gridrun.core.plain import Json, grouped
from gridrun.report.figures.chart import SOFT, Chart, look
from gridrun.report.figures.hints import Axes, Sheet
from gridrun.report.figures.rows import LabelledRows, in_pages
from gridrun.report.sections.classification.words import STATUSES, as_shown
from gridrun.report.words import column_label

# In powers of ten: the axis goes no further.
_REACH = 3
_FITS = ("Development rows", "Refitted on the held-out rows")


def charts(details: ClassifierDetails) -> Iterator[Chart]:
    """Yield the forest plot, in as many parts as pages it needs."""
    lines = [as_shown(line) for line in details.coefficients or () if line.status != "intercept"]
    blocks = [
        [_heading(own[0].feature, details), *map(_row, own)]
        for own in grouped(lines, lambda line: line.feature)
    ]
    ends = [end for block in blocks for row in block for fit in row["fits"] for end in fit or ()]
    if not ends:
        return
    limits = max(min(*ends, -0.1), -_REACH), min(max(*ends, 0.1), _REACH)
    caption = (
        f"How each answer multiplies the odds that {details.target}, the other features "
        f"being equal, {'shrunk towards 1' if details.penalty else 'with 95% intervals'}. "
        "Figures on the right are the development rows'."
    )
    if details.tuned and not details.penalty:
        caption += (
            " Those rows also chose the groups and features, so their intervals are too narrow; "
            "the held-out rows' are valid."
        )
    if max(map(abs, ends)) > _REACH:
        caption += " Some intervals run past the ends of the axis."
    chart = Chart("odds_ratios", "Odds ratios", caption, draw, {"limits": limits})
    yield from in_pages(chart, blocks)


def _heading(feature: str, details: ClassifierDetails) -> Json:
    label = column_label(feature, details.questions.get(feature, ""))
    return {"label": label, "heading": True, "fits": [], "text": ""}


def _row(line: Coefficient) -> Json:
    fits = [_interval(fit) for fit in (line.fitted, line.held_out)]
    ratio = "–" if line.fitted.odds_ratio is None else f"{line.fitted.odds_ratio:.3g}"
    if line.status == "shrunk" and line.fitted.odds_ratio:
        fits = [[log10(line.fitted.odds_ratio)] * 3, None]
    label, shown = (
        line.answers or line.group,
        fits if line.status in ("estimated", "shrunk") else [],
    )
    return {"label": label, "fits": shown, "text": STATUSES.get(line.status, ratio)}


def _interval(fit: Wald | None) -> list[float] | None:
    """Return the logarithms of an odds ratio and of its interval's ends, if it has them."""
    figures = [fit.low, fit.odds_ratio, fit.high] if fit else [None]
    return [log10(figure) for figure in figures if figure] if all(figures) else None


def draw(sheet: Sheet, data: Json) -> None:
    """Draw each group's two estimates above each other."""
    has = [any(row["fits"] and row["fits"][at] for row in data["rows"]) for at in (0, 1)]
    sheet.legend([(label, look(at)) for at, label in enumerate(_FITS) if has[at]])
    rows = LabelledRows(sheet, data["rows"], 225, 15)
    axes = rows.panel(rows.right, sheet.width - 52, "Odds ratio (log scale)")
    axes.axvline(0, color=SOFT, linewidth=0.8)
    for at in (at for at in (0, 1) if has[at]):
        found = [
            (y + (at - 0.5) * 5.5 * has[1], *row["fits"][at])
            for y, row in zip(rows.centres, data["rows"], strict=True)
            if row["fits"] and row["fits"][at]
        ]
        ys, lows, middles, highs = zip(*found, strict=True)
        axes.hlines(ys, lows, highs, color=look(at)["color"], linewidth=1)
        axes.plot(middles, ys, linestyle="", markersize=3.5, **look(at))
    for y, row in zip(rows.centres, data["rows"], strict=True):
        sheet.text(sheet.width - 3, y, row["text"], "right", 7.5)
    _log_axis(axes, data["limits"])
    rows.rule()


def _log_axis(axes: Axes, limits: Sequence[float]) -> None:
    margin = 0.04 * (limits[1] - limits[0])
    low, high = limits[0] - margin, limits[1] + margin
    steps = (1, 1.25, 1.5, 2, 3, 5, 6.5, 8) if high - low < 0.7 else (1, 2, 5)
    powers = range(floor(low), ceil(high) + 1)
    used = steps if high - low < 2.4 else [1]
    ticks = [step * 10.0**power for power in powers for step in used]
    ticks = [tick for tick in ticks if low <= log10(tick) <= high]
    axes.set_xticks([log10(tick) for tick in ticks], [f"{tick:g}" for tick in ticks])
    axes.set_xlim(low, high)
