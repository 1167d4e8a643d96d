"""A hierarchy's parent and child groups, with what sets each pair of children apart."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from gridrun.clustering.results import ClusteringDetails, Separator, TreeSplit
from gridrun.core.words import plural
from gridrun.report.figures.chart import COLOURS, GREY, PAGE_LINES, RULE, SOFT, Chart, colour
from gridrun.report.figures.hints import Sheet
from gridrun.report.sections.clustering.words import MOST_COLUMNS, cluster_labels
from gridrun.report.words import column_label, mean_or_share

_INDENT, _COLUMN, _HEAD = 18, 62, 17


def charts(details: ClusteringDetails) -> Iterator[Chart]:
    """Yield the tree from its root down to the clusters."""
    if not (splits := details.tree):
        return
    caption = (
        "Each box is a parent group. It lists the questions on which its two children differ "
        "most, with each child's mean or its share of the answer in quotes."
    )
    fitting = sum(height <= PAGE_LINES + 12 for height in accumulate(map(_lines, splits)))
    if len(splits) > fitting:
        caption += f" Only the first {fitting} splits are drawn."
    yield Chart(
        "tree",
        "Parent and child groups",
        caption,
        draw,
        (splits[:fitting], cluster_labels(details, MOST_COLUMNS)),
    )


def _lines(split: TreeSplit) -> float:
    """Estimate the height of a split's box and of one leaf."""
    return 4.6 + sum(1.4 + (len(_label(found)) > 64) for found in split.separators)


def _label(found: Separator) -> str:
    label, answer = column_label(found.column, found.question), found.answer
    return f"{label} (mean)" if answer is None else f"{label} – “{answer}”"


def draw(sheet: Sheet, data: tuple[list[TreeSplit], list[str]]) -> None:
    """Draw the tree as an outline, which leaves room for long questions at any depth."""
    splits, labels = data
    named: dict[tuple[int, ...], str] = {(at,): label for at, label in enumerate(labels, 1)}
    by_members = {_members(split): split for split in splits}

    def draw_group(members: tuple[int, ...], size: int, left: float) -> float:
        top, split = sheet.height + 6, by_members.get(members)
        if split is None:
            _draw_leaf(sheet, named.get(members) or _name(members), members, size, left, top)
            return top + _HEAD / 2
        name = "All clustered rows" if split is splits[0] else _name(members)
        bottom = _draw_parent(sheet, f"{name} (n = {size:,})", split, left, top)
        for child, rows in zip(split.children, split.sizes, strict=True):
            y = draw_group(tuple(child), rows, left + _INDENT)
            sheet.lines([[(left + 8, bottom), (left + 8, y), (left + _INDENT, y)]], SOFT, 0.8)
        return top + _HEAD / 2

    draw_group(_members(splits[0]), sum(splits[0].sizes), 2)


def _members(split: TreeSplit) -> tuple[int, ...]:
    return tuple(sorted(cluster for child in split.children for cluster in child))


def _name(members: Sequence[int]) -> str:
    return f"{plural(len(members), 'Cluster')} {'+'.join(map(str, members))}"


def _draw_leaf(
    sheet: Sheet, name: str, members: Sequence[int], size: int, left: float, top: float
) -> None:
    [label] = sheet.wrap(f"{name}, n = {size:,}", sheet.width - left - 24, bold=True)
    sheet.boxes([(left, top, sheet.width_of(label, bold=True) + 20, _HEAD)], "none", GREY)
    own = len(members) == 1 and members[0] <= len(COLOURS)
    sheet.boxes([(left, top, 7, _HEAD)], colour(members[0] - 1) if own else GREY)
    sheet.text(left + 13, top + _HEAD / 2, label, weight="bold")


def _draw_parent(sheet: Sheet, title: str, split: TreeSplit, left: float, top: float) -> float:
    """Draw a split's box, and return its lower edge."""
    width, right = sheet.width - 2 - left, sheet.width - 4
    columns, room = (right - 1.5 * _COLUMN, right - _COLUMN / 2), width - 2 * _COLUMN - 14
    sheet.boxes([(left, top, width, _HEAD)], "#eef1f4")
    sheet.text(left + 6, top + _HEAD / 2, sheet.wrap(title, room, bold=True), weight="bold")
    for x, child, size in zip(columns, split.children, split.sizes, strict=True):
        # A child with too many clusters to list goes by its size.
        names = [_name(child), "+".join(map(str, child))]
        fitting = (name for name in names if sheet.width_of(name) <= _COLUMN - 4)
        sheet.text(x, top + _HEAD / 2, next(fitting, f"n = {size:,}"), "center")
    y = top + _HEAD
    for found in split.separators:
        lines = sheet.wrap(_label(found), room, 2)
        middle = y + 2 + 5 * len(lines)
        sheet.lines([[(left, y), (left + width, y)]], RULE)
        sheet.text(left + 6, middle, lines)
        for x, value in zip(columns, found.values, strict=True):
            sheet.text(x, middle, mean_or_share(found.answer, value), "center")
        y += 4 + 10 * len(lines)
    if not split.separators:
        sheet.text(left + 6, y + 7, "A child has too few rows to describe.", colour=SOFT)
        y += 14
    sheet.boxes([(left, top, width, y - top)], "none", GREY)
    return y
