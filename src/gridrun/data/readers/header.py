"""Find the row of column names among the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from gridrun.core.errors import DataError
from gridrun.data.columns.numbers import Decimal, mark_seen
from gridrun.data.columns.options import are_lists_of_codes
from gridrun.data.columns.raw import Meta
from gridrun.data.readers.tools import QUALTRICS, bare, matching, tool_of
from gridrun.data.spec.files import File
from gridrun.data.text import PLAIN_NUMBER, fold, tidy

TextLines = Sequence[Sequence[str]]
# Enough to see past any title, and to learn the decimal mark.
HEAD_ROWS = 100
_PLAIN_RESPONSE = ("response", "open-ended response", "respuesta", "resposta", "réponse", "antwort")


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
    two_rows = _survey_monkeys_header(rows) if read.skip is None else None
    if read.header:
        at = read.header - 1
    else:
        at = _find_header(rows, filled) if two_rows is None else two_rows
    if at >= len(rows) or not filled[at]:
        raise DataError(
            f"Row {at + 1} of {name} is empty. Give {read.key}.header the row of column names, "
            "counted from 1."
        )
    below = rows[at + 1 :]
    if (
        not read.header
        and at != two_rows
        and _looks_like_answers(rows[at], below[:20], any(filled[:at]))
    ):
        raise DataError(
            f"Row {at + 1} of {name} looks like answers, not column names. Add a row of names, "
            f"or say which row has them with {read.key}.header={at + 1}."
        )
    names = column_names(rows[at])
    notes = [f"{name}: the column names are taken from row {at + 1}."] if any(filled[:at]) else []
    questions, skip = _qualtrics_rows(names, below)
    if at == two_rows:
        names, skip = _from_two_rows(rows[at], below[0]), 1
    # Older exports of Qualtrics call their own columns V1 to V10, and name them in the next row.
    pairs = list(zip_longest(names, questions[: len(names)], fillvalue=""))
    names = [text if text and re.fullmatch(r"V(\d|10)", name) else name for name, text in pairs]
    if at == two_rows or tool_of(names):
        names = _numbered(names)
    records = matching(f"{QUALTRICS.signs}|{QUALTRICS.records}", names) if questions else []
    meta = {
        name: Meta(text or None, hint="record" if name in records else None)
        for name, text in zip(names, questions, strict=False)
    }
    skip = skip if read.skip is None else read.skip
    columns = ([cell for cell in own if cell] for own in zip_longest(*below[skip:]))
    numbers = (cell for own in columns if not are_lists_of_codes(own) for cell in own)
    seen = mark_seen(cell for cell in numbers if "." in cell or "," in cell)
    decimal = Decimal(read.decimal, seen, f"{read.key}.decimal")
    return Head(names, at + 1 + skip, meta, decimal, notes)


def _qualtrics_rows(names: list[str], below: TextLines) -> tuple[list[str], int]:
    """Return the questions that Qualtrics puts under the header, and how many rows are its own."""
    has_keys = [bool(row) and row[0][2:].startswith("ImportId") for row in below[:2]]
    if not below or has_keys[0]:
        return [], sum(has_keys)
    texts = list(map(tidy, below[0]))
    dates = (text for name, text in zip(names, texts, strict=False) if bare(name) == "startdate")
    is_worded = tool_of(names) is QUALTRICS and any(re.fullmatch(r"\D+", text) for text in dates)
    if any(has_keys) or is_worded or (names[0] == "V1" and texts[:1] == ["ResponseID"]):
        return texts, 1 + sum(has_keys)
    return [], 0


def _survey_monkeys_header(rows: TextLines) -> int | None:
    """Return the first of SurveyMonkey's two rows of names: questions, and then their parts."""
    for at, (top, under) in enumerate(pairwise(rows[:12])):
        if not top or not under or not top[0].strip() or not any(under):
            continue
        plain = [fold(cell) in _PLAIN_RESPONSE for cell in under]
        has_id = bare(top[0]) == "respondentid" and not under[0].strip()
        if has_id or (sum(plain) > 1 and not _recurring(under, rows[at + 2 :])):
            return at
    return None


def _from_two_rows(top: Sequence[str], under: Sequence[str]) -> list[str]:
    names, question = [], ""
    for above, part in zip_longest(map(tidy, top), map(tidy, under), fillvalue=""):
        question = above or question
        is_whole = not part or fold(part) in _PLAIN_RESPONSE
        names.append(above if is_whole else f"{question}: {part}")
    return column_names(names)


def _numbered(names: list[str]) -> list[str]:
    """A survey tool lets two questions have one name. The second becomes "Q2 (2)"."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered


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
