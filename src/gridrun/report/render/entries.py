"""A table's entries and headings as a reader sees them, in any format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from gridrun.core.plain import Scalar
from gridrun.report.table import P_VALUE, Entry, Heading, ReportTable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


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
    entry = entry if isinstance(entry, Entry) else Entry(entry)
    value, spec = entry.value, entry.format or heading.format
    if isinstance(value, bool):
        return Shown("yes" if value else "no")
    if value is None or isinstance(value, str):
        return Shown(one_line(value or ""), entry.best)
    text = f"{value:,}" if isinstance(value, int) and not entry.format else _number(value, spec)
    text += "" if entry.to is None else f" to {_number(entry.to, spec)}"
    return Shown(text if entry.sd is None else f"{text} ± {entry.sd:{spec}}", entry.best, True)


def _number(value: float, spec: str) -> str:
    if spec == P_VALUE:
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    text = format(value, spec)
    return text.removeprefix("-") if re.fullmatch(r"-[0.]+%?", text) else text


def shown_rows(table: ReportTable) -> list[list[Shown]]:
    return [list(map(show, row, table.headings)) for row in table.rows]


def thinned(rows: list[list[Shown]], stubs: int) -> list[list[Shown]]:
    """Return rows in which an outer stub that repeats the row above is left blank."""
    blanked = [list(row) for row in rows]
    for above, row, thin in zip(rows, rows[1:], blanked[1:], strict=False):
        for column in range(stubs - 1):
            if row[column] != above[column]:
                break
            thin[column] = Shown("")
    return blanked


def full_title(table: ReportTable) -> str:
    """Return a table's title, with the cell that it is about."""
    return f"{table.title} ({table.cell})" if table.cell else table.title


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
