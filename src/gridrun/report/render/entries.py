"""Tables as Markdown and CSV, and the layout that every renderer shares."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from gridrun.core.cell import Scalar
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.files import csv_table

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
# An underscore inside a word is no emphasis, and is common in names.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True)
class Shown:
    """An entry as a reader sees it, not yet escaped."""

    text: str
    best: bool = False
    is_number: bool = False


def one_line(text: str) -> str:
    """Replace line breaks and control codes, which would break a table or drive a terminal."""
    return _CONTROL.sub(" ", text)


def show(entry: Entry | Scalar, heading: Heading) -> Shown:
    """Format one entry."""
    entry = entry if isinstance(entry, Entry) else Entry(entry)
    value, spec = entry.value, entry.format or heading.format
    if isinstance(value, bool):
        return Shown("yes" if value else "no")
    if value is None or isinstance(value, str):
        return Shown(one_line(value or ""), entry.best)
    text = f"{value:,}" if isinstance(value, int) and not entry.format else _number(value, spec)
    return Shown(text if entry.sd is None else f"{text} ± {entry.sd:{spec}}", entry.best, True)


def _number(value: float, spec: str) -> str:
    text = format(value, spec)
    return text.removeprefix("-") if re.fullmatch(r"-[0.]+%?", text) else text


def shown_rows(table: ReportTable, *, repeat_stubs: bool = False) -> list[list[Shown]]:
    """Format every entry. An outer stub that repeats the row above is left blank."""
    rows = [list(map(show, row, table.headings)) for row in table.rows]
    if repeat_stubs:
        return rows
    thinned = [list(row) for row in rows]
    for above, row, thin in zip(rows, rows[1:], thinned[1:], strict=False):
        for column in range(table.stubs - 1):
            if row[column] != above[column]:
                break
            thin[column] = Shown("")
    return thinned


def number_columns(rows: Sequence[Sequence[Shown]], count: int) -> list[bool]:
    """Say which columns hold numbers, and so are aligned to the right."""
    return [any(row[column].is_number for row in rows) for column in range(count)]


def spans(headings: Sequence[Heading]) -> list[list[tuple[str, int]]]:
    """Return the rows above the headings' own labels: each label, and how many columns it spans."""
    depth = max(len(heading.over) for heading in headings)
    padded = [("",) * (depth - len(heading.over)) + heading.over for heading in headings]
    return [
        [(key[-1], len(list(run))) for key, run in groupby(over[: level + 1] for over in padded)]
        for level in range(depth)
    ]


def side_by_side(table: ReportTable, widths: Sequence[int], room: int) -> list[ReportTable]:
    """Split a table that is too wide, between groups of columns where they fit, repeating stubs."""
    stubs = list(range(table.stubs))
    room -= sum(widths[: table.stubs])
    rest = range(table.stubs, len(table.headings))
    parts: list[list[int]] = [[]]
    for over, run in groupby(rest, key=lambda column: table.headings[column].over[:1]):
        group = list(run)
        whole = over and sum(widths[column] for column in group) <= room
        for unit in [group] if whole else [[column] for column in group]:
            if parts[-1] and sum(widths[column] for column in parts[-1] + unit) > room:
                parts.append([])
            parts[-1] += unit
    return [
        replace(
            table,
            headings=[table.headings[column] for column in stubs + part],
            rows=[[row[column] for column in stubs + part] for row in table.rows],
        )
        for part in parts
    ]


def full_label(heading: Heading) -> str:
    """Return a heading with those above it, for formats that have one line of headings."""
    return " / ".join(filter(None, (*heading.over, heading.label)))


def escape_markdown(text: str) -> str:
    """Return text that Markdown shows as it was typed."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def to_markdown(table: ReportTable) -> str:
    """Return a table with its columns padded, so that it also reads as plain text."""
    rows = shown_rows(table)
    to_right = number_columns(rows, len(table.headings))
    lines = [[escape_markdown(full_label(heading)) for heading in table.headings]]
    lines += [
        [
            f"**{escape_markdown(one.text)}**" if one.best else escape_markdown(one.text)
            for one in row
        ]
        for row in rows
    ]
    # Padding to a long question would make every line of a diff as long.
    widths = [min(30, max(3, *map(len, column))) for column in zip(*lines, strict=True)]
    pads = [str.rjust if right else str.ljust for right in to_right]
    lines = [list(map(operator.call, pads, line, widths)) for line in lines]
    lines.insert(
        1, ["-" * (width - 1) + "-:"[right] for width, right in zip(widths, to_right, strict=True)]
    )
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    title = table.title if table.cell is None else f"{table.title} ({table.cell})"
    blocks = [f"### {escape_markdown(title)}", body, *map(escape_markdown, table.notes)]
    return "\n\n".join(blocks) + "\n"


def to_csv(table: ReportTable) -> str:
    """Return a table of plain values. Its sds, best marks and notes get columns of their own."""
    rows = [[one if isinstance(one, Entry) else Entry(one) for one in row] for row in table.rows]
    labels = [full_label(heading) for heading in table.headings]
    columns: list[tuple[str, list[Scalar]]] = []
    for position, label in enumerate(labels):
        columns.append((label, [row[position].value for row in rows]))
        if any(row[position].sd is not None for row in rows):
            columns.append((f"{label} sd", [row[position].sd for row in rows]))
    best = [
        "; ".join(label for label, one in zip(labels, row, strict=True) if one.best) for row in rows
    ]
    if any(best):
        columns.append(("best", list(best)))
    if table.notes:
        notes = " ".join(table.notes)
        columns.append(("notes", [None if number else notes for number in range(len(rows))]))
    return csv_table(zip(*([label, *values] for label, values in columns), strict=True))
