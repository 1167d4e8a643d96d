"""The share of positives and the mean score, by the model's groups and by answer."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from gridrun.classification.results import Breakdown, ClassifierDetails
from gridrun.core.plain import Json
from gridrun.report.figures.chart import INK, SOFT, Chart, colour
from gridrun.report.figures.hints import Sheet
from gridrun.report.figures.rows import LabelledRows, in_pages
from gridrun.report.words import column_label, mean_or_share

_TITLES = {"group": "the model's groups", "answer": "answer"}


def charts(details: ClassifierDetails) -> Iterator[Chart]:
    """Yield a figure for the groups and one for the answers, in parts that fit a page."""
    target = details.target
    for by, words in _TITLES.items():
        if not (profiles := _distinct(details.profiles, by)):
            continue
        groups = [group for profile in profiles for group in profile.groups]
        scores = [group.mean_score for group in groups if group.mean_score is not None]
        about = {
            "prevalence": details.prevalence,
            "highest": max(group.share or 0.0 for group in groups) or 1.0,
            "score": target.column,
            "scores": [min(scores), max(scores)] if scores else None,
        }
        title = f"Share of positives{' and mean score' if scores else ''} by {words}"
        caption = (
            f"A row is positive if {target}. The dashed line is the share among all the "
            f"rows, {details.prevalence:.1%}. Held-out rows are not counted, and each column is "
            "taken alone."
        )
        blocks = [_block(profile, details.questions) for profile in profiles]
        yield from in_pages(Chart(f"positives_by_{by}", title, caption, draw, about), blocks)


def _distinct(profiles: Sequence[Breakdown], by: str) -> list[Breakdown]:
    """Keep the last of any with equal figures: a describe column may be a feature in words."""
    by_figures = {
        repr(sorted(repr((g.rows, g.share, g.mean_score)) for g in profile.groups)): profile
        for profile in profiles
        if profile.by == by and len(profile.groups) > 1
    }
    return list(by_figures.values())


def _block(profile: Breakdown, questions: Mapping[str, str]) -> list[Json]:
    by_share = sorted(profile.groups, key=lambda group: -(group.share or 0))
    groups = profile.groups if profile.ordered else by_share
    label = column_label(profile.feature, questions.get(profile.feature, ""))
    heading = {"label": label, "heading": True}
    return [heading, *(msgspec.structs.asdict(group) | {"label": group.group} for group in groups)]


def draw(sheet: Sheet, data: Json) -> None:
    """Draw each group's count of rows, its share as a bar, and its mean score as a dot."""
    sheet.reach(10)
    rows = LabelledRows(sheet, data["rows"], 190)
    placed = zip(rows.centres, data["rows"], strict=True)
    groups = {y: row for y, row in placed if not row.get("heading")}
    counts = {y: f"{group['rows']:,}" for y, group in groups.items()}
    left = _column(sheet, rows.right, "Rows", counts)
    left = _column(
        sheet, left, "Share", {y: mean_or_share("", g["share"]) for y, g in groups.items()}
    )
    right = (left + sheet.width) / 2 - 24 if data["scores"] else sheet.width - 12
    axes = rows.panel(left, right, "Share of positives")
    axes.hlines(list(groups), 0, [g["share"] or 0 for g in groups.values()], colour(0), linewidth=8)
    axes.axvline(data["prevalence"], color=INK, linewidth=0.7, linestyle=(0, (3, 2)))
    axes.set_xlim(0, min(1, 1.05 * max(data["highest"], data["prevalence"])))
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    if data["scores"]:
        means = {y: group["mean_score"] for y, group in groups.items()}
        left = _column(sheet, right + 12, "Mean", {y: mean_or_share(None, means[y]) for y in means})
        axes = rows.panel(left, sheet.width - 12, f"Mean {data['score']}")
        axes.plot(list(means.values()), list(means), "o", color=colour(5), markersize=3.5)
        # Every part of the figure has the same scale.
        axes.update_datalim([(score, rows.top) for score in data["scores"]])
        axes.margins(x=0.08)
    rows.rule()


def _column(sheet: Sheet, left: float, heading: str, texts: dict[float, str]) -> float:
    """Write a column of numbers, and return where the next can start."""
    right = left + max(sheet.width_of(text, 7) for text in (heading, *texts.values()))
    sheet.text(right, 7, heading, "right", 7, SOFT)
    for y, text in texts.items():
        sheet.text(right, y, text, "right", 7)
    return right + 7
