"""Find the row of column names among the first rows of a sheet or a text file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from gridrun.core.errors import DataError
from gridrun.data.columns.numbers import Decimal, mark_seen
from gridrun.data.columns.raw import Meta
from gridrun.data.spec.files import File
from gridrun.data.text import PLAIN_NUMBER, tidy

TextLines = Sequence[Sequence[str]]
# Enough to see past any title, and to learn the decimal mark.
HEAD_ROWS = 100
_QUALTRICS_RECORDS = (
    *("Status", "IPAddress", "Progress", "Duration (in seconds)", "Finished"),
    *("LocationLatitude", "LocationLongitude", "DistributionChannel", "UserLanguage"),
)


@dataclass(frozen=True)
class Head:
    """What the top of a file says."""

    names: list[str]
    # How many rows come before the data.
    start: int
    meta: dict[str, Meta]
    decimal: Decimal
    notes: list[str]


def column_names(cells: Sequence[str]) -> list[str]:
    """Tidy a header, and give each column that lacks a name one."""
    return [tidy(cell) or f"unnamed {at}" for at, cell in enumerate(cells, start=1)]


def is_unnamed(name: str) -> bool:
    """Say whether a name is one that `column_names` gave."""
    return re.fullmatch(r"unnamed \d+", name) is not None


def read_head(rows: TextLines, file: File) -> Head:
    name, read = file.path.name, file.read
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    if not any(filled):
        raise DataError(f"{name} is empty. Export it again.")
    at = read.header - 1 if read.header else _find_header(rows, filled)
    if at >= len(rows) or not filled[at]:
        raise DataError(
            f"Row {at + 1} of {name} is empty. Give {read.key}.header the row of column names, "
            "counted from 1."
        )
    below = rows[at + 1 :]
    if not read.header and _looks_like_answers(rows[at], below[:20], any(filled[:at])):
        raise DataError(
            f"Row {at + 1} of {name} looks like answers, not column names. Add a row of names, "
            f"or say which row has them with {read.key}.header={at + 1}."
        )
    names = column_names(rows[at])
    notes = [f"{name}: the column names are taken from row {at + 1}."] if any(filled[:at]) else []
    meta, skip = {}, read.skip or 0
    if len(below) > 1 and below[1] and below[1][0].startswith('{"ImportId"'):
        # Qualtrics puts the questions and its own keys under the header.
        meta = {
            column: Meta(tidy(text), hint="record" if column in _QUALTRICS_RECORDS else None)
            for column, text in zip(names, below[0], strict=False)
        }
        skip = 2 if read.skip is None else skip
    seen = mark_seen(cell for row in below[skip:] for cell in row if "." in cell or "," in cell)
    decimal = Decimal(read.decimal, seen, f"{read.key}.decimal")
    return Head(names, at + 1 + skip, meta, decimal, notes)


def _find_header(rows: TextLines, filled: list[int]) -> int:
    """Take the first well-filled row, unless a fuller row of names follows it closely."""
    header = next(at for at, count in enumerate(filled) if 2 * count > max(filled))
    for at in range(header + 1, min(header + 12, len(rows) - 1)):
        after_title = filled[at] == filled[header] <= 2 and not filled[at - 1] and len(rows) > 12
        is_fuller = filled[at] > filled[header]
        if (is_fuller or after_title) and _could_be_names(rows[at], rows[at + 1 :]):
            header = at
    return header


def _looks_like_answers(row: Sequence[str], below: TextLines, under_text: bool) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    numbers = [float(cell) for cell in cells if PLAIN_NUMBER.fullmatch(cell)]
    if 2 * len(numbers) <= len(cells):
        return _recurring(row, below) > max(0.6 * len(cells), 1)
    # Items can be named 1, 2, 3, and years 2023, 2024.
    rising = all(low < high and high.is_integer() for low, high in pairwise(numbers))
    words = ["" if PLAIN_NUMBER.fullmatch(cell.strip()) else cell for cell in row]
    if not rising or _recurring(words, below):
        return True
    return len(numbers) == len(cells) and (under_text or len(cells) < 4)


def _could_be_names(row: Sequence[str], below: TextLines) -> bool:
    has_numbers = any(PLAIN_NUMBER.fullmatch(cell.strip()) for cell in row)
    return not has_numbers and not _recurring(row, below)


def _recurring(row: Sequence[str], below: TextLines) -> int:
    """Count the row's cells that come again in their own column."""
    others = [other for other in below if other != row]
    return sum(
        any(at < len(other) and other[at] == cell for other in others)
        for at, cell in enumerate(row)
        if cell.strip()
    )
