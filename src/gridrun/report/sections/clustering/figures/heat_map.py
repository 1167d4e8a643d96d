"""The clusters' profiles, in the questions' own words."""

from collections.abc import Iterator
from typing import Any

from gridrun.clustering.results import ClusteringDetails, Profile
from gridrun.core.plain import Json
from gridrun.report.figures.chart import INK, SOFT, Chart, in_parts, pages
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import LabelledRows, lines_of
from gridrun.report.sections.clustering import words
from gridrun.report.sections.questions import Wording
from gridrun.report.words import mean_or_share

MOST_ROWS = 200
# In standard deviations: the colours end here.
_REACH = 1.5
_SHADES = 12


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield the heat map, in as many parts as pages it needs."""
    profile, shown = details.profile, len(words.cluster_labels(details, words.MOST_COLUMNS))
    usual = words.usual_units(profile, range(len(profile.columns)))
    wording = words.wording_of(profile)
    rows = [_row(profile, at, shown, usual, wording) for at in range(len(profile.columns))]
    rows = [row for row in rows if any(z is not None for z in row["z"])]
    if not rows or shown < 2:
        return
    caption = (
        "Each cluster's mean, or its share of the answer in quotes. The columns that differ most "
        "between the clusters come first." + words.clusters_left_out(details, shown)
    )
    if len(rows) > MOST_ROWS:
        caption += f" Only the first {MOST_ROWS} of {len(rows):,} columns are drawn."
    caption += wording.caption(profile.columns[:MOST_ROWS])
    about: Json = {"sizes": details.sizes[:shown], "names": details.names or [None] * shown}
    characters = int(_label_room(shown) / 4.4)
    parts = pages(rows[:MOST_ROWS], lambda row: lines_of(row, characters))
    chart = Chart("profile", "Cluster profiles", caption, draw, None, cost=3)
    yield from in_parts(chart, [about | {"rows": part} for part in parts])


def _row(profile: Profile, at: int, shown: int, usual: str, wording: Wording) -> Json:
    answer, units, notes = profile.answer[at], words.units_words(profile, at), []
    label = wording.label(profile.columns[at])
    has_dagger = answer is None and bool(usual) and units == usual
    if answer is not None:
        label = f"{label} – “{answer}”"
    elif units and units != usual:
        notes.append(units)
    if profile.roles[at] != "feature":
        notes.append("not clustered on")
    return {
        "label": f"{label}\xa0†" if has_dagger else label,
        "note": "; ".join(notes),
        "usual": usual if has_dagger else "",
        "texts": [mean_or_share(answer, value) for value in profile.values[at][:shown]],
        "z": profile.z[at][:shown],
    }


def _label_room(clusters: int) -> float:
    return max(150, min(340, 470 - 36 * clusters))


def draw(sheet: Sheet, data: Json) -> None:
    """Print each value on a colour that shows how far it is from that of all the rows."""
    from matplotlib import colormaps

    shade, count = colormaps["RdBu_r"], len(data["sizes"])
    sheet.reach(20 + 10 * min(3, -(-max(len(name or "") for name in data["names"]) // 9)))
    rows = LabelledRows(sheet, data["rows"], _label_room(count))
    step = min(84, (sheet.width - 2 - rows.right) / count)
    left = sheet.width - 2 - step * count
    for at, (size, name) in enumerate(zip(data["sizes"], data["names"], strict=False)):
        x = left + (at + 0.5) * step
        sheet.text(x, 7, f"Cluster {at + 1}" if step > 44 else str(at + 1), "center", weight="bold")
        sheet.text(x, 17, f"n = {size:,}" if step > 52 else f"{size:,}", "center", 7, SOFT)
        lines = sheet.wrap(name or "", step - 2, int(rows.top - 20) // 10 or 1, 7)
        sheet.text(x, 22 + 5 * len(lines), lines, "center", 7, SOFT)
    if step <= 44:
        sheet.text(left - 6, 7, "Cluster", "right", weight="bold")
    if step <= 52:
        sheet.text(left - 6, 17, "Rows", "right", 7, SOFT)
    boxes, fills = [], []
    for row, top, bottom in zip(data["rows"], rows.edges, rows.edges[1:], strict=False):
        for at, (text, z) in enumerate(zip(row["texts"], row["z"], strict=True)):
            boxes.append((left + at * step, top, step, bottom - top))
            fills.append(shade(_place(z)) if z is not None else (1, 1, 1, 1))
            ink = "white" if abs(z or 0) > 0.8 * _REACH else INK
            size = min(7.5, (step - 2) / sheet.width_of(text, 1))
            sheet.text(left + (at + 0.5) * step, (top + bottom) / 2, text, "center", size, ink)
    sheet.boxes(boxes, fills, "white")
    rows.rule()
    _draw_key(sheet, shade)
    if usual := max(row["usual"] for row in data["rows"]):
        sheet.text(2, sheet.height + 5, sheet.wrap(f"† {usual}", sheet.width - 4, size=7), size=7)


def _place(z: float) -> float:
    """Return a deviation's place on the colour map, short of its darkest ends."""
    return 0.5 + 0.42 * max(-1, min(1, z / _REACH))


def _draw_key(sheet: Sheet, shade: Any) -> None:
    width, top = 132, sheet.height + 8
    left, step = sheet.width - width - 16, width / _SHADES
    sheet.boxes(
        [(left + at * step, top, step, 7) for at in range(_SHADES)],
        [shade(_place(_REACH * ((2 * at + 1) / _SHADES - 1))) for at in range(_SHADES)],
    )
    label = "Difference from all the rows, in standard deviations"
    sheet.text(left - 8, top + 3, label, "right", 7, SOFT)
    for at, text in enumerate((f"≤ −{_REACH}", "0", f"≥ +{_REACH}")):
        sheet.text(left + at * width / 2, top + 14, text, "center", 7, SOFT)
