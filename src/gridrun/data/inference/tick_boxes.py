"""Questions that allow several answers: listed in one column, or a column for each box."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa

from gridrun.core.errors import DataError
from gridrun.data.columns.codes import text_bytes
from gridrun.data.columns.options import (
    MOST_OPTIONS,
    SEPARATORS,
    options_in,
    separator_of,
)
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.inference.kinds import NO_WORDS
from gridrun.data.spec import Derive
from gridrun.data.spec.columns import ColumnPlan
from gridrun.data.text import fold, tidy

# Different lists in a column, and different ones that all read as numbers, as 1,3 does.
_MOST_LISTS, _MOST_PAIRS = 20_000, 200
# How the tools name a box: "Q [option]", "Q/option", "q___1" and "Q (choice=option)".
_BOX_NAME = re.compile(r"(.+?) ?(?:\[.+\]|/[^/]+|___\w+|\(choice=.+\))")
# What a question's boxes may otherwise share: "Q7_1", "own_Rake", "Which tools?: Rake".
_STEM = re.compile(r"(.+)(?:: .+|[_.][^_.]+)|(.*\D)\d+")


@dataclass(frozen=True)
class Multiple:
    """A question that allows several answers: one column of lists, or a column for each box."""

    columns: list[str]
    # For a column of lists, the rule for each of its features.
    options: dict[str, Derive]
    # The features in which a blank means no.
    blank_for_no: list[str]
    # A further column that lists the same ticks, as KoboToolbox writes one.
    repeated_in: str | None = None

    @property
    def features(self) -> list[str]:
        return list(self.options) or self.columns


def questions_with_several_answers(plan: ColumnPlan, columns: RawColumns) -> list[Multiple]:
    """Return those that `dataset.multiple` states, and those among the columns left to guess."""
    used = {*plan.candidates, *plan.describe} - {plan.target}
    stated = [[columns[name] for name in own if name in used] for own in plan.multiple]
    taken = {*plan.stated, *plan.derive, *(name for own in plan.multiple for name in own)}
    free = [columns[name] for name in plan.header.names if name in used and name not in taken]
    free = [column for column in free if column.meta.hint != "record"]
    boxed = [
        *_box_questions(free),
        *(own for own in stated if own and all(map(_is_yes_or_no, own))),
    ]
    questions = [_of_boxes(boxes, used - plan.chosen) for boxes in boxed]
    done = {name for own in questions for name in (*own.columns, own.repeated_in)}
    for column in (*free, *(column for own in stated for column in own)):
        if column.name not in done and (rules := _listed_options(column, column.name in taken)):
            questions.append(Multiple([column.name], rules, list(rules)))
    return questions


def _of_boxes(boxes: list[RawColumn], others: set[str]) -> Multiple:
    # Where the file writes its noes, a blank is a gap.
    has_noes = any(len(set(box.keys)) > 1 for box in boxes)
    blank_for_no = [] if has_noes else [box.name for box in boxes if _is_box(box)]
    question = _question_of(boxes[0].name)
    names = [box.name for box in boxes]
    return Multiple(names, {}, blank_for_no, question if question in others else None)


def _listed_options(column: RawColumn, is_stated: bool) -> dict[str, Derive]:
    """Return a rule for each option, by its feature's name, if a column lists options."""
    if not is_stated and not _may_list_options(column):
        return {}
    cells: Counter[str] = Counter()
    for cell, rows in zip(column.as_written, column.counts.tolist(), strict=True):
        cells[cell] += rows
    separator = separator_of(cells) if cells else None
    if column.decimal.stated == "," and not np.isnan(column.numbers).any():
        separator = None
    if is_stated:
        marks = (mark for mark in (*SEPARATORS, " ") if any(mark in cell for cell in cells))
        separator = separator or next(marks, ",")
    if separator is None:
        return {}
    options = tuple(options_in(cells, separator))
    if len(options) > MOST_OPTIONS + 1:
        raise DataError(
            f"{column.title} would give {len(options):,} options, and the limit is {MOST_OPTIONS}. "
            "Take it out of dataset.multiple."
        )
    return {
        f"{column.name}: {option}": Derive(
            "option", (column.name,), option=option, options=options, separator=separator
        )
        for option in options
    }


def _may_list_options(column: RawColumn) -> bool:
    """Rule out most columns without a look at each of their values."""
    if not pa.types.is_string(column.values.type) or column.meta.labels:
        return False
    most = _MOST_LISTS if np.isnan(column.numbers).any() else _MOST_PAIRS
    content = text_bytes(column.values) if len(column.values) <= most else b""
    return any(mark.encode() in content for mark in SEPARATORS)


def _is_box(column: RawColumn) -> bool:
    """Say whether a column has one mark where a box was ticked, and nothing where it was not."""
    return 0 < len(column.values) < 4 and len(set(column.keys)) == 1 and column.codes.min() < 0


def _is_yes_or_no(column: RawColumn) -> bool:
    return len(column.values) <= 4 and len(set(map(fold, column.answers)) - NO_WORDS) <= 1


def _box_questions(columns: Sequence[RawColumn]) -> Iterator[list[RawColumn]]:
    """Yield the columns of each question that has a column for each of its boxes."""
    for question, run in groupby(columns, lambda column: _question_of(column.name)):
        own = [column for column in run if len(column.values) and not _is_write_in(column)]
        if question is None:
            yield from _unnamed_questions(own)
        elif len(own) > 1 and all(map(_is_yes_or_no, own)):
            yield own


def _question_of(name: str) -> str | None:
    return found[1] if (found := _BOX_NAME.fullmatch(name)) else None


def _is_write_in(column: RawColumn) -> bool:
    is_other = re.search(r"_TEXT$|other|otr[oa]|outr[oa]|autre|sonstig|comment", column.name, re.I)
    return bool(is_other) and not _is_box(column) and not _is_yes_or_no(column)


def _unnamed_questions(columns: Sequence[RawColumn]) -> Iterator[list[RawColumn]]:
    for are_boxes, found in groupby(columns, _is_box):
        if not are_boxes:
            continue
        run = list(found)
        by_stem = [list(own) for _, own in groupby(run, _stem)]
        for boxes in by_stem if len(by_stem) < len(run) else [run]:
            # Constants that the same rows lack, as after a join, are no question.
            patterns = {(box.codes < 0).tobytes() for box in boxes}
            if len(patterns) > 1 or (len(boxes) == 1 and _names_its_mark(boxes[0])):
                yield boxes


def _stem(column: RawColumn) -> str:
    found = _STEM.fullmatch(column.name)
    return (found[1] or found[2]) if found else column.name


def _names_its_mark(box: RawColumn) -> bool:
    mark = fold(box.answers[0])
    return len(mark) > 2 and fold(tidy(box.meta.question or box.name)).endswith(mark)
