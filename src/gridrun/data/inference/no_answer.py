"""Turn what stands for no answer into gaps, in a first file and in those that follow it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridrun.data.columns.quantities import GAP_MARKS
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.inference.kinds import Typing
from gridrun.data.inference.no_answer_codes import (
    Numbers,
    could_have_codes,
    find_codes,
    is_conventional,
    wild_values,
)
from gridrun.data.inference.no_answer_words import codes_for_no_answer, means_no_answer
from gridrun.data.text import PLAIN_NUMBER, answer_key, number_text

# A column with more different words than this holds names or free text.
_MOST_WORDS = 300


@dataclass(frozen=True)
class Mark:
    """A value of a column, as `dataset.na` would name it, that was taken for no answer."""

    column: str
    value: str
    # A "doubtful" one may be a code, and was left as an answer.
    why: Literal["label", "code", "wild", "doubtful"]
    rows: int
    label: str = ""


def blank_no_answers(columns: RawColumns, names: Sequence[str], spared: str | None) -> list[Mark]:
    """Make the gaps in the columns of `names`, and return them. `spared` is always an answer."""
    marks: list[Mark] = []
    # Where a program wrote NA for a gap, it did so in every column.
    texts = (columns[name] for name in names if not columns[name].has_mostly_numbers)
    uses = Counter(word for column in texts for word in GAP_MARKS & {*_words(column).values()})
    written = {word for word, count in uses.items() if count > 1}
    for name in names:
        own = _marks(columns[name], _labels_for_no_answer(columns[name], written), "label")
        marks += _applied(columns, own, spared)

    numeric = {
        name: Numbers.of(column)
        for name, column in columns.items()
        if column.has_mostly_numbers
        and not _has_labelled_answers(column)
        and could_have_codes(column)
    }
    judged = [name for name in names if name in numeric]
    for name, code, verdict in list(find_codes(numeric, judged)):
        own = _marks(
            columns[name], [number_text(code)], "code" if verdict == "code" else "doubtful"
        )
        marks += _applied(columns, own, spared) if verdict == "code" else own
    for name in judged:
        wild = map(number_text, wild_values(Numbers.of(columns[name])))
        marks += _applied(columns, _marks(columns[name], list(wild), "wild"), spared)
    return marks


def marked_by_the_file(column: RawColumn) -> list[Mark]:
    """Return the labelled codes that the column's reader has made gaps of."""
    whole = column.whole or column
    return _marks(whole, [code for code in whole.meta.gaps if code in whole.meta.labels], "label")


def blank_in_another_file(
    columns: RawColumns,
    typings: Mapping[str, Typing],
    limits: Mapping[str, tuple[float, float]],
    known_codes: Collection[str],
) -> list[Mark]:
    """Make gaps of what cannot be an answer to the typed columns, and plainly means none.

    A number must be a code that the first file had, or that comes more than once in this one.
    Any other may be a slip or another coding, which only the user can tell.
    """
    marks: list[Mark] = []
    codes: list[Mark] = []
    for name, typing in typings.items():
        column, levels = columns[name], set(map(answer_key, typing.levels))
        words = _labels_for_no_answer(column, GAP_MARKS & set(known_codes), whatever_is_left=True)
        new = [m for m in _marks(column, words, "label") if answer_key(m.label) not in levels]
        marks += _applied(columns, new, None)
        numbers = columns[name].numbers
        if name in limits:
            outside = (numbers < limits[name][0]) | (numbers > limits[name][1])
        elif typing.kind == "ordinal":
            outside = np.array(typing.places(columns[name])[0], dtype=int) >= len(levels)
        else:
            continue
        found = filter(is_conventional, np.unique(numbers[outside]).tolist())
        codes += _marks(columns[name], list(map(number_text, found)), "code")
    uses = Counter(mark.value for mark in codes for _ in range(min(mark.rows, 2)))
    plain = [mark for mark in codes if mark.value in known_codes or uses[mark.value] > 1]
    return marks + _applied(columns, plain, None)


def _applied(columns: RawColumns, marks: list[Mark], spared: str | None) -> list[Mark]:
    marks = [m for m in marks if spared not in (answer_key(m.value), answer_key(m.label))]
    for mark in marks:
        columns[mark.column] = columns[mark.column].with_gaps([mark.value])
    return marks


def _marks(
    column: RawColumn, values: Sequence[str], why: Literal["label", "code", "wild", "doubtful"]
) -> list[Mark]:
    marks = []
    for value in values:
        rows = int(column.counts[column.find([value], shared_labels=True)].sum())
        marks.append(Mark(column.name, value, why, rows, column.meta.labels.get(value, value)))
    return marks


def _words(column: RawColumn) -> dict[int, str]:
    return column.words if np.isnan(column.numbers).sum() <= _MOST_WORDS else {}


def _has_labelled_answers(column: RawColumn) -> bool:
    """A number that the file gives a label, such as 9 for "Daily", is what the label says."""
    labels = column.meta.labels
    return any(PLAIN_NUMBER.fullmatch(code) and is_conventional(float(code)) for code in labels)


def _labels_for_no_answer(
    column: RawColumn, written: Collection[str], whatever_is_left: bool = False
) -> list[str]:
    """Return the codes and the texts that say "don't know" or the like."""
    words = {at: word for at, word in _words(column).items() if word not in column.meta.labels}
    # NA among such as DE and US is Namibia.
    are_initials = all(re.fullmatch("[a-z]{2}", word) for word in words.values())
    is_na = {word for word in written if word != "na" or not are_initials or len(words) == 1}
    texts = {
        word: column.texts[at]
        for at, word in words.items()
        if word in is_na or means_no_answer(word)
    }
    # Beside one other answer, "Refused" or "Missing" is itself the point of the column.
    if texts and len(set(column.keys) - set(texts)) < 2 and not whatever_is_left:
        texts = {word: text for word, text in texts.items() if word in GAP_MARKS}
    return [*codes_for_no_answer(column.meta.labels), *texts.values()]
