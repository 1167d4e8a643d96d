"""Whether a column holds numbers, and what is wrong with it if it nearly does."""

import re

import numpy as np

from gridrun.core.arrays import Floats
from gridrun.core.errors import DataError
from gridrun.core.words import counted, listed
from gridrun.data.columns.raw import RawColumn

# What programs write for a gap, as `answer_key` gives it. Among text, these can be real answers.
GAP_MARKS = frozenset({"na", "n/a", "nan", "null", "<na>", "."})


class StrayText(DataError):
    """Text in a column of numbers."""

    def __init__(self, column: RawColumn, stray: list[int]) -> None:
        self.column, self.distinct = column.name, len(column.values)
        self.texts = [column.texts[at] for at in stray]
        rows = int(column.counts[stray].sum())
        message = (
            f"{column.title} should hold numbers, but has {listed(self.texts)} in "
            f"{counted(rows, 'row')}. If that means no answer, say so: {_as_gap(self.texts[0])}. "
            "If the answers are categories, list the column in dataset.nominal or dataset.ordinal. "
            "Otherwise mend the file, or leave the column out with dataset.exclude."
        )
        if rows == 1 and column.codes[0] in stray:
            key = column.decimal.key.replace(".decimal", ".skip")
            message += f" If the first row holds units or questions, pass over it with {key}=1."
        if any(re.fullmatch(r"-?[\d.,]+", text) for text in self.texts):
            message += f" {column.decimal.key} states the decimal mark."
        super().__init__(message)

    def __reduce__(self) -> tuple[type[DataError], tuple[str]]:
        return DataError, (str(self),)


def without_gap_marks(column: RawColumn) -> RawColumn:
    """Take NA and its like for gaps, in a column that has numbers."""
    other = np.isnan(column.numbers)
    if other.all() or not other.any() or other.sum() > 50:
        return column
    marks = np.zeros(len(other), dtype=bool)
    marks[[at for at, key in column.words.items() if key in GAP_MARKS]] = True
    rest = column.without(marks)
    return rest if mostly_numbers(rest) else column


def mostly_numbers(column: RawColumn) -> bool:
    """Say whether the column is meant as a quantity, whatever text has strayed into it."""
    number = ~np.isnan(column.numbers)
    if number.all() or not number.any():
        return bool(number.any())
    rows, other = column.counts[number].sum(), column.counts[~number]
    words = [column.words[at] for at in np.flatnonzero(~number).tolist()] if len(other) < 9 else []
    if len(number) <= 12 and other.min() > 1 and words and all(map(_is_a_band, words)):
        return False
    # A file's own gap mark can outnumber the answers.
    one_mark = len(other) == 1 and (number.sum() >= 3 or not any(map(str.isalnum, words[0])))
    return bool(rows > other.sum() or one_mark or (number.sum() >= 5 and 2 * rows > other.sum()))


def _is_a_band(key: str) -> bool:
    """Recognise answers such as "3 or more", "4+" and "1-2"."""
    return any(map(str.isdigit, key)) and any(sign in key for sign in " +-–<>≤≥")


def quantities(column: RawColumn) -> Floats:
    """Return each row's number, or raise for a value that is no finite number."""
    numbers, doubtful = column.parsed
    other = [at for at, key in column.words.items() if key not in GAP_MARKS]
    if stray := [at for at in other if np.isnan(numbers[at])]:
        raise StrayText(column, stray)
    if doubtful is not None:
        raise DataError(
            f'{column.title} has "{doubtful}", whose mark could be for decimals or for thousands. '
            f"Say which mark is the decimal one: {column.decimal.key}=point or "
            f"{column.decimal.key}=comma."
        )
    # Distances square their terms, so anything near the largest float is as bad as infinity.
    if (huge := np.abs(numbers) > 1e100).any():
        texts = [column.texts[at] for at in np.flatnonzero(huge).tolist()]
        raise DataError(
            f"{column.title} has {listed(texts)}, which is infinite or too large to compute with. "
            f"Mend the file, or make it a gap with {_as_gap(texts[0])}."
        )
    return column.spread(numbers, np.nan)


def _as_gap(text: str) -> str:
    """Write the setting as a shell and Hydra need it."""
    return f"\"dataset.na=['{text[:60]}']\""
