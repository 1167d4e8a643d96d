"""Whether a column holds numbers, and what is wrong with it if it nearly does."""

import re

import numpy as np

from gridrun.core.arrays import Floats
from gridrun.core.errors import DataError
from gridrun.core.words import counted, listed
from gridrun.data.columns.raw import ANY_TEXT, RawColumn

# What programs write for a gap, as `answer_key` gives it. Among text, these can be real answers.
GAP_MARKS = frozenset({"na", "n/a", "nan", "null", "<na>", "."})
_SAFE_IN_A_SHELL = re.compile(r"""[^'"`$!\\‘’“”„]{1,60}""")


class StrayText(DataError):
    """Text in a column of numbers."""

    def __init__(self, column: RawColumn, stray: list[int]) -> None:
        self.column, self.distinct = column.name, len(column.values)
        self.texts = [column.texts[at] for at in stray]
        rows, setting = int(column.counts[stray].sum()), _as_gaps(column, self.texts)
        message = (
            f"{column.title} should hold numbers, but has {listed(self.texts)} in "
            f"{counted(rows, 'row')}. If that means no answer, say so: {setting}. "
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
    return rest if rest.has_mostly_numbers else column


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
            f"Mend the file, or make it a gap with {_as_gaps(column, texts)}."
        )
    return column.spread(numbers, np.nan)


def _as_gaps(column: RawColumn, texts: list[str]) -> str:
    """Write the setting as any shell and Hydra need it, with the marks that it already has."""
    if len(texts) > 6 or not all(map(_SAFE_IN_A_SHELL.fullmatch, texts)):
        texts = [ANY_TEXT]
    marks = ",".join(f"'{mark}'" for mark in dict.fromkeys([*column.stated_gaps, *texts]))
    return f'"dataset.na=[{marks}]"'
