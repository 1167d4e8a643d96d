"""Tables as Markdown and CSV."""

import re
from dataclasses import replace

from tabulate import tabulate

from gridrun.core.plain import Scalar
from gridrun.report.render.entries import full_title, number_columns, one_line, shown_rows, thinned
from gridrun.report.table import Entry, Heading, ReportTable
from gridrun.store.files import csv_table

# An underscore inside a word is no emphasis, and is common in names.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])")
# Padding a column to a longer entry would make every line of a diff as long.
_WIDEST_PADDED = 30


def full_label(heading: Heading) -> str:
    """Return a heading with those above it, for formats that have one line of headings."""
    return " / ".join(filter(None, (*heading.over, heading.label)))


def escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def to_markdown(table: ReportTable) -> str:
    """Return a table with its columns padded, so that it also reads as plain text."""
    rows = thinned(shown_rows(table), table.stubs)
    labels = [escape_markdown(full_label(heading)) for heading in table.headings]
    lines = [
        [("**{}**" if one.best else "{}").format(escape_markdown(one.text)) for one in row]
        for row in rows
    ]
    to_right = number_columns(rows, len(labels))
    aligned: list[str | None] = ["right" if right else "left" for right in to_right]
    for at, column in enumerate(zip(*lines, strict=True)):
        if aligned[at] == "left" and max(map(len, column)) > _WIDEST_PADDED:
            aligned[at] = None
    body = tabulate(lines, labels, "pipe", disable_numparse=True, colalign=aligned)
    blocks = [f"### {escape_markdown(full_title(table))}", body, *map(escape_markdown, table.notes)]
    return "\n\n".join(blocks) + "\n"


def spread_out(table: ReportTable) -> list[tuple[Heading, list[Entry]]]:
    """Return a table's columns with one value an entry: sds and upper ends get their own."""
    columns = []
    for heading, values in zip(table.headings, zip(*table.rows, strict=True), strict=False):
        entries = [one if isinstance(one, Entry) else Entry(one) for one in values]
        columns.append((heading, entries))
        for part in ("sd", "to"):
            others = [Entry(getattr(one, part), format=one.format) for one in entries]
            if any(one.value is not None for one in others):
                columns.append((replace(heading, label=f"{heading.label} {part}"), others))
    return columns


def to_csv(table: ReportTable) -> str:
    """Return a table of plain values. Its best marks and notes get columns of their own."""
    table = table.plain or table
    spread = [(full_label(heading), entries) for heading, entries in spread_out(table)]
    columns: list[list[Scalar]] = [[label, *(one.value for one in own)] for label, own in spread]
    rows = range(len(table.rows))
    if any(best := ["; ".join(label for label, own in spread if own[at].best) for at in rows]):
        columns.append(["best", *best])
    if table.notes:
        columns.append(["notes", *(None if at else " ".join(table.notes) for at in rows)])
    return csv_table(zip(*columns, strict=True))
