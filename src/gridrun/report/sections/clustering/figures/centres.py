"""The clusters' centres item by item, and their means scale by scale."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import nan

from gridrun.clustering.results import ClusteringDetails, Profile
from gridrun.core.plain import Json
from gridrun.report.figures.chart import COLOURS, PAGE_LINES, SOFT, Chart, look
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import LabelledRows, lines_of
from gridrun.report.sections.clustering import words
from gridrun.report.sections.questions import Wording


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield the centre profiles, and the scale means if the dataset declares scales."""
    if len(labels := words.cluster_labels(details, len(COLOURS))) > 1:
        for chart in (_centres(details, labels), _scale_means(details, labels)):
            if chart and any(v is not None for row in chart.data["rows"] for v in row["values"]):
                yield chart


def _centres(details: ClusteringDetails, labels: Sequence[str]) -> Chart:
    profile, rating = details.profile, details.rating
    features = [at for at, role in enumerate(profile.roles) if role == "feature"]
    values, limits, shown, usual = profile.values, None, features, ""
    if rating:
        shown = [at for at in features if profile.columns[at] in rating.columns]
        usual = words.usual_units(profile, shown)
        axis = f"Mean answer ({usual})" if usual else "Mean answer"
        limits = [rating.low, rating.high]
        caption = "Each cluster's mean answer to the rating items that were clustered on."
    elif all(profile.answer[at] is not None for at in features):
        axis, limits = "Share that gave the answer", [0, 1]
        caption = "Each cluster's share of the answer that differs most, feature by feature."
    else:
        values, axis = profile.z, "Difference from all the rows, in standard deviations"
        caption = "Each cluster's mean, or its share of the answer in quotes, standardised."
    wording = words.wording_of(profile)
    heights = accumulate(lines_of(_label(profile, at, usual, wording), 42) for at in shown)
    fitting = sum(height <= PAGE_LINES + 5 for height in heights)
    if len(shown) > fitting:
        caption += f" Only the {fitting} of {len(shown):,} that differ most are drawn."
    shown = shown[:fitting]
    # In the questionnaire's order, a scale's items stay together.
    order = {name: place for place, name in enumerate(details.anova.columns)}
    rows = [
        _label(profile, at, usual, wording) | {"values": values[at][: len(labels)]}
        for at in sorted(shown, key=lambda at: order[profile.columns[at]])
    ]
    data = {"labels": labels, "rows": rows, "axis": axis, "limits": limits, "joined": True}
    data["are_shares"] = not rating and limits is not None
    caption += words.clusters_left_out(details, len(labels))
    caption += wording.caption(profile.columns[at] for at in shown)
    return Chart("centres", "Centre profiles", caption, draw, data)


def _label(profile: Profile, at: int, usual: str, wording: Wording) -> Json:
    name = wording.label(profile.columns[at])
    answer, units = profile.answer[at], words.units_words(profile, at)
    if answer is not None:
        return {"label": f"{name} – “{answer}”"}
    return {"label": name, "note": "" if units == usual else units}


def _scale_means(details: ClusteringDetails, labels: Sequence[str]) -> Chart | None:
    if not (scales := details.scale_means):
        return None
    lines = zip(scales.scales, scales.values, scales.overall, strict=True)
    rows = [
        {"label": scale, "values": values[: len(labels)], "overall": overall}
        for scale, values, overall in lines
    ]
    data = {"labels": labels, "rows": rows, "axis": "Mean answer", "limits": None, "joined": False}
    caption = "The mean answer to each scale's items, with reversed items turned round."
    caption += words.clusters_left_out(details, len(labels))
    return Chart("scale_means", "Scale means by cluster", caption, draw, data)


def draw(sheet: Sheet, data: Json) -> None:
    line = {"linewidth": 0.8} if data["joined"] else {"linestyle": "", "markersize": 5.5}
    series = [
        (label, look(at) | line, [row["values"][at] for row in data["rows"]])
        for at, label in enumerate(data["labels"])
    ]
    if "overall" in data["rows"][0]:
        tick = {"color": SOFT, "marker": "|", "markersize": 11, "linestyle": ""}
        series.append(("All the rows", tick, [row["overall"] for row in data["rows"]]))
    sheet.legend([(label, style) for label, style, _ in series])
    rows = LabelledRows(sheet, data["rows"], 215, 0 if data["joined"] else 22)
    axes = rows.panel(rows.right, sheet.width - 12, data["axis"])
    for at, (_, style, values) in enumerate(series):
        # Marks with no line between them are staggered, so that equal ones all show.
        staggered = not data["joined"] and at < len(data["labels"])
        shift = 10 * ((at + 0.5) / len(data["labels"]) - 0.5) if staggered else 0
        xs = [nan if value is None else value for value in values]
        axes.plot(xs, [y + shift for y in rows.centres], clip_on=False, **style)
    if data["limits"]:
        axes.set_xlim(*data["limits"])
    if data.get("are_shares"):
        axes.xaxis.set_major_formatter("{x:.0%}")
    rows.rule()
