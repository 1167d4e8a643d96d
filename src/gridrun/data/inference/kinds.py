"""Give a column its kind and levels, and turn any file's column into that kind."""

import hashlib
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gridrun.core.arrays import Floats
from gridrun.core.errors import DataError
from gridrun.core.words import listed
from gridrun.data.columns.codes import code_type
from gridrun.data.columns.quantities import GAP_MARKS, quantities
from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.ratings import commonest_range, rating_ends
from gridrun.data.table import Kind
from gridrun.data.text import PLAIN_NUMBER, YAML_BOOLEANS, answer_key, fold, number_text

_TAIL_SPANS = 10
_YES = frozenset(
    {"yes", "y", "true", "t", "si", "sí", "sim", "oui", "ja", "pass", "passed", "checked", "high"}
)
NO_WORDS = frozenset(
    {"no", "n", "false", "não", "nao", "non", "nein", "0", "unchecked", "not selected"}
    | {"nicht gewählt", "non sélectionné", "no seleccionado", "não selecionado"}
)
_NO = NO_WORDS | {"fail", "failed", "low"}


@dataclass(frozen=True)
class Stated:
    """What the config says of a column's kind."""

    kind: Kind | None = None
    # An ordinal column's levels, or the answer that means "present" in an asymmetric one.
    levels: Sequence[str] = ()


@dataclass(frozen=True)
class Typing:
    """How a column becomes a typed one. It is learnt once, and applied to every other file."""

    kind: Kind
    # For an asymmetric column: absent, then present.
    levels: Sequence[str] = ()
    # For a reversed item: the sum of its lowest and highest number, or level's position.
    mirror: float | None = None
    # Whether it is a tick box, which is blank for no.
    is_box: bool = False

    def apply(self, column: RawColumn) -> Any:
        """Return the typed array. Unseen answers of a nominal column are further categories."""
        column = _yes_or_no(column) if self.is_box else column
        if self.kind == "numeric":
            numbers = quantities(column)
            return numbers if self.mirror is None else self.mirror - numbers
        places, unseen = self.places(column)
        if unseen and self.kind != "nominal":
            raise DataError(
                f"{column.title} has {listed(unseen, 12)}, outside its levels "
                f"({listed(self.levels, 12)}). Add each to dataset.{self.kind}, or to dataset.na "
                "if it means no answer."
            )
        if self.mirror is not None:
            places = [at if at < 0 else int(self.mirror) - at for at in places]
        levels = [*self.levels, *unseen]
        codes = column.spread(np.array(places, dtype=code_type(len(levels))), -1)
        if self.kind == "asymmetric":
            return pd.arrays.BooleanArray(codes == 1, codes < 0)
        dtype = pd.CategoricalDtype(pd.Index(levels, dtype="str"), ordered=self.kind == "ordinal")
        return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)

    def scores(self, column: RawColumn) -> Floats:
        """Return numbers to compute with: an ordered answer counts as its place, from 1."""
        if self.kind == "nominal":
            try:
                return quantities(column)
            except DataError:
                raise DataError(
                    f"{column.title} is text with no stated order, so nothing can be computed from "
                    "it. Give its levels in dataset.ordinal, or recode it in dataset.derive."
                ) from None
        typed = self.apply(column)
        if self.kind != "ordinal":
            return np.asarray(pd.Series(typed).astype("float64"))
        positions = range(1, len(self.levels) + 1)
        numbers = map(float, self.levels) if _all_numbers(self.levels) else positions
        return np.asarray(np.take([*numbers, np.nan], typed.codes))

    def places(self, column: RawColumn) -> tuple[list[int], list[str]]:
        """Return the level of each distinct value, and the unseen answers, which come last."""
        known = {answer_key(level): at for at, level in enumerate(self.levels)}
        for same in YAML_BOOLEANS:
            if spelt := next((key for key in same if key in known), None):
                known = dict.fromkeys(same, known[spelt]) | known
        if self.levels and _all_numbers(self.levels):
            known = dict.fromkeys(GAP_MARKS, -1) | known

        def place(answer: str, code: str) -> int | None:
            at = known.get(answer_key(answer), known.get(code))
            return known.get(write_in(answer)) if at is None else at

        found = [place(*pair) for pair in zip(column.answers, column.keys, strict=True)]
        unseen = in_order({a for a, at in zip(column.answers, found, strict=True) if at is None})
        further = {answer: len(self.levels) + at for at, answer in enumerate(unseen)}
        pairs = zip(column.answers, found, strict=True)
        return [further[answer] if at is None else at for answer, at in pairs], unseen


BOX = Typing("nominal", ("yes", "no"), is_box=True)


def _yes_or_no(box: RawColumn) -> RawColumn:
    """Fill in a tick box. It has a gap only where words say that it was not shown."""
    codes = box.spread([int(fold(answer) in NO_WORDS) for answer in box.answers], 1)
    if box.whole is not None:
        codes[(box.codes < 0) & box.whole.spread(np.isnan(box.whole.numbers), False)] = -1
    return RawColumn(box.name, box.file, codes, pa.array(BOX.levels))


def learn(column: RawColumn, stated: Stated) -> Typing:
    kind = stated.kind or _kind_found(column)
    if kind == "numeric":
        return Typing(kind)
    if kind == "nominal":
        return Typing(kind, in_order(set(column.answers)))
    if kind == "asymmetric":
        return Typing(kind, _absent_and_present(column, stated.levels))
    if stated.levels:
        return Typing(kind, [level_named(column, level) for level in stated.levels])
    return Typing(kind, _coded_levels(column))


def reversed_item(typing: Typing, column: RawColumn, scale: Sequence[RawColumn]) -> Typing:
    """Mirror an item. Numbers turn about the range of the whole scale, whose ends it may lack."""
    if typing.kind == "ordinal":
        return replace(typing, mirror=len(typing.levels) - 1)
    if typing.kind != "numeric":
        raise DataError(
            f"{column.title} has no order to reverse (dataset.reverse). Give its levels in "
            "dataset.ordinal."
        )
    numbers = np.concatenate([item.numbers for item in (column, *scale)])
    numbers = numbers[np.isfinite(numbers)]
    return replace(typing, mirror=float(numbers.min() + numbers.max()) if numbers.size else 0.0)


def possible_range(column: RawColumn) -> tuple[float, float] | None:
    """Return the limits past which a new number is taken for a code or a slip, and no answer.

    A rating has little room beyond its ends. Other quantities can have a long upper tail.
    """
    numbers = column.numbers[np.isfinite(column.numbers)]
    if not numbers.size or not (span := float(np.ptp(numbers))):
        return None
    low, high = float(numbers.min()), float(numbers.max())
    room = max(span / 2, 2.0) if rating_ends(column.numbers) else _TAIL_SPANS * span
    is_never_negative = low >= 0
    return max(low - room, 0.0) if is_never_negative else low - room, high + room


def rated_alike(item: RawColumn, others: Sequence[RawColumn]) -> list[RawColumn]:
    """Return the columns with the commonest range, if an item's answers lie within it.

    Columns that are named like the item, as Q1 is like Q7, go before the rest.
    """
    ends = {other.name: pair for other in others if (pair := rating_ends(other.numbers))}
    stem = item.name.rstrip(string.digits)
    names = [name for name in ends if name.rstrip(string.digits) == stem] or list(ends)
    if not names or not (own := rating_ends(item.numbers)):
        return []
    low, high = commonest_range(ends[name] for name in names)
    holds = low <= own[0] and own[1] <= high
    return [other for other in others if holds and ends.get(other.name) == (low, high)]


def level_named(column: RawColumn, stated: str) -> str:
    """Return the answer that a config means, in the file's own words."""
    found = column.find([stated])
    if found.any():
        return column.answers[int(found.argmax())]
    return column.labels.get(answer_key(stated), stated)


def yes_among(levels: Sequence[str]) -> str | None:
    """Return the one of two answers that plainly means yes."""
    first, second = map(answer_key, levels)
    if (first in _YES or second in _NO) != (second in _YES or first in _NO):
        return levels[0] if first in _YES or second in _NO else levels[1]
    return None


def in_order(answers: set[str]) -> list[str]:
    """Sort numbers by size and text by code point, so that the file's format does not matter."""
    levels = sorted(answers)
    return sorted(levels, key=float) if _all_numbers(levels) else levels


def write_in(answer: str) -> str:
    """Return the level that stands for one person's own words."""
    return f"(write-in {hashlib.sha256(answer_key(answer).encode()).hexdigest()[:6]})"


def fully_labelled(column: RawColumn) -> bool:
    labels = column.meta.labels
    has_enough = bool(labels) and len(column.values) <= 10 * len(labels)
    return has_enough and set(column.keys) <= set(labels)


def _all_numbers(levels: Sequence[str]) -> bool:
    return all(map(PLAIN_NUMBER.fullmatch, levels))


def _kind_found(column: RawColumn) -> Kind:
    hint = column.meta.hint
    if hint in ("ordinal", "nominal") and (fully_labelled(column) or not column.meta.labels):
        return hint
    return "numeric" if column.has_mostly_numbers else "nominal"


def _coded_levels(column: RawColumn) -> list[str]:
    if fully_labelled(column):
        return list(column.labels.values())
    if np.isnan(column.numbers).all():
        raise DataError(
            f"{column.title} is text, whose order only you can state. Give its levels, lowest "
            f'first: ordinal: {{"{column.name}": [{listed(in_order(set(column.answers)), 12)}]}}.'
        )
    numbers = np.unique(quantities(column))
    numbers = numbers[~np.isnan(numbers)]
    if rating_ends(numbers):
        # A point of the scale that no one chose is still a step.
        numbers = np.arange(numbers[0], numbers[-1] + 1)
    return [number_text(number) for number in numbers.tolist()]


def _absent_and_present(column: RawColumn, stated: Sequence[str]) -> list[str]:
    levels = in_order(set(column.answers))
    if len(levels) > 2:
        raise DataError(
            f"{column.title} has {listed(levels)}, but an asymmetric column has two answers "
            "(dataset.asymmetric). List it in dataset.nominal, or recode it."
        )
    if stated:
        present = level_named(column, stated[0])
    elif len(levels) == 2:
        present = yes_among(levels) or ""
    else:
        absent = not levels or answer_key(levels[0]) in _NO
        present = ("1" if _all_numbers(levels) else "Yes") if absent else levels[0]
    others = [level for level in levels if level != present]
    if len(others) > 1:
        raise DataError(
            f'{column.title} has {listed(levels)}. Say which means "present": '
            f'asymmetric: {{"{column.name}": "{levels[1]}"}}.'
        )
    return [others[0] if others else "0" if _all_numbers([present]) else "No", present]
