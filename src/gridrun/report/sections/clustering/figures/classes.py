"""A mixture's criteria against the number of classes, and one cell's profile plot."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from gridrun.clustering import FIT
from gridrun.clustering.recommend import Setting, models_by_k
from gridrun.clustering.results import ClassItem, ClusteringDetails
from gridrun.core.plain import Json
from gridrun.report.figures.chart import COLOURS, PAGE_LINES, Chart, look
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import lines_of
from gridrun.report.sections.clustering import words
from gridrun.report.sections.clustering.figures import centres
from gridrun.report.words import option_words, sentence, setting_name
from gridrun.store.ranking import mean_of

_CRITERIA = [metric for metric in FIT if metric.name in ("aic", "bic", "abic")]
_MOST_MODELS = 6


def fit_charts(settings: Sequence[Setting]) -> Iterator[Chart]:
    models = [by_k for by_k in models_by_k(settings) if len(by_k) > 1][:_MOST_MODELS]
    firsts = [next(iter(by_k.values()))[0] for by_k in models]
    panels = [
        {
            "title": setting_name(first, firsts)
            if firsts[1:]
            else sentence(option_words(first, "algo")),
            "ks": list(by_k),
            "lines": [_means(by_k, metric.name) for metric in _CRITERIA],
            "entropy": _means(by_k, "entropy"),
        }
        for first, by_k in zip(firsts, models, strict=True)
    ]
    if panels:
        caption = "Lower criteria are better. Higher entropy means that the classes are surer."
        yield Chart(
            "fit", "Fit by number of classes", caption, draw_fit, panels, cost=2 * len(panels)
        )


def _means(by_k: dict[int, Setting], column: str) -> list[float | None]:
    return [(mean_of(seeds, column) or [None])[0] for seeds in by_k.values()]


def draw_fit(sheet: Sheet, panels: Sequence[Json]) -> None:
    sheet.legend([(metric.label, look(at)) for at, metric in enumerate(_CRITERIA)])
    for panel in panels:
        sheet.text(2, sheet.height + 13, sheet.wrap(panel["title"], 470, bold=True), weight="bold")
        top = sheet.height + 17
        criteria = sheet.panel((48, top, 230, 110), "Classes", title="Information criteria ↓")
        for at, values in enumerate(panel["lines"]):
            criteria.plot(panel["ks"], values, markersize=3.2, linewidth=1, **look(at))
        criteria.ticklabel_format(axis="y", style="plain", useOffset=False)
        entropy = sheet.panel((325, top, 145, 110), "Classes", title="Entropy ↑")
        entropy.plot(panel["ks"], panel["entropy"], markersize=3.2, linewidth=1, **look(6))
        entropy.set_ylim(0, 1.03)
        for axes in (criteria, entropy):
            axes.set_xlim(panel["ks"][0] - 0.3, panel["ks"][-1] + 0.3)
            axes.locator_params(axis="x", integer=True)


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield the usual profile plot, of the normal items' means if there are any."""
    labels = words.cluster_labels(details, len(COLOURS), word="Class ")
    items = [item for item in details.classes.items if item.values] if details.classes else []
    normal = [item for item in items if item.is_normal]
    if len(labels) < 2 or not items:
        return
    wording = words.wording_of(details.profile)
    rows = [_row(item, wording.label(item.column), len(labels)) for item in normal or items]
    fitting = sum(height <= PAGE_LINES + 5 for height in accumulate(lines_of(r, 42) for r in rows))
    data: Json = {
        "labels": labels,
        "rows": rows[:fitting],
        "joined": True,
        "are_shares": not normal,
    }
    if normal:
        data |= {"axis": "Mean", "limits": None}
        caption = "Each class's mean of each item, as the model estimates it."
    else:
        data |= {"axis": "Probability of the answer", "limits": [0, 1]}
        caption = "Each class's probability of one answer to each item: the table has them all."
    if fitting < len(rows):
        caption += f" Only the first {fitting} of {len(rows):,} items are drawn."
    caption += words.clusters_left_out(details, len(labels))
    caption += wording.caption(item.column for item in (normal or items)[:fitting])
    yield Chart("classes", "Class profiles", caption, centres.draw, data)


def _row(item: ClassItem, label: str, count: int) -> Json:
    """Take a normal item's mean, or the answer that differs most; on a near tie, the later one."""
    if item.is_normal:
        return {"label": label, "values": item.values[0][:count]}
    shown = ([value for value in own if value is not None] for own in item.values)
    ranges = [max(own, default=0) - min(own, default=0) for own in shown]
    at = max(at for at, own in enumerate(ranges) if own >= 0.7 * max(ranges))
    return {"label": f"{label} – “{item.measures[at]}”", "values": item.values[at][:count]}
