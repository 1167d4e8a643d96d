"""`derive`: columns computed from others by named operations."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gridrun.core.arrays import Floats
from gridrun.core.errors import DataError
from gridrun.core.words import listed
from gridrun.data.columns.numbers import Decimal
from gridrun.data.columns.options import ticked
from gridrun.data.columns.quantities import without_gap_marks
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.inference.kinds import Typing, in_order
from gridrun.data.spec import Derivations, Derive


def add_derived(columns: RawColumns, rules: Derivations, typing: Callable[[str], Typing]) -> None:
    """Compute columns in order, each from those before it."""
    for name, rule in rules.items():
        first = columns[rule.inputs[0]]
        if rule.operation == "copy":
            columns[name] = replace(first, name=name)
        elif rule.operation == "option":
            columns[name] = _option(name, first, rule)
        elif rule.operation == "recode":
            columns[name] = _recode(name, without_gap_marks(first), rule)
        else:
            scores = [typing(each).scores(columns[each]) for each in rule.inputs]
            numbers = _ratio(*scores) if rule.operation == "ratio" else _total(scores, rule)
            columns[name] = RawColumn.encode(name, first.file, pa.array(numbers)).stripped()


def behind(names: Iterable[str], rules: Derivations) -> list[str]:
    """Return the columns, and all that they are computed from."""
    found = dict.fromkeys(names)
    for name in reversed(list(rules)):
        if name in found:
            found |= dict.fromkeys(rules[name].inputs)
    return list(found)


def ahead(names: Iterable[str], rules: Derivations) -> set[str]:
    """Return the columns, and all that is computed from any of them."""
    found = set(names)
    for name, rule in rules.items():
        if not found.isdisjoint(rule.inputs):
            found.add(name)
    return found


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom == 0, np.nan, bottom)


def _total(scores: list[Floats], rule: Derive) -> Floats:
    total, answered = np.zeros(len(scores[0])), np.zeros(len(scores[0]))
    for score in scores:
        total += np.nan_to_num(score)
        answered += ~np.isnan(score)
    if rule.operation == "mean":
        total /= np.maximum(answered, 1)
    # Sums that are equal on paper must be equal here, or a threshold would split them.
    digits = 12 - int(np.log10(np.abs(total).max() or 1))
    return np.where(answered >= (rule.at_least or len(scores)), total.round(digits), np.nan)


def _option(name: str, column: RawColumn, rule: Derive) -> RawColumn:
    """Return one option of a column of lists, as a tick box."""
    lists = (ticked(cell, rule.separator, rule.options) for cell in column.as_written)
    codes = column.spread([0 if rule.option in own else -1 for own in lists], -1)
    return RawColumn(name, column.file, codes.astype(np.int8), pa.array(["yes"]))


def _recode(name: str, column: RawColumn, rule: Derive) -> RawColumn:
    new: dict[int, str | None] = {}
    for old, value in rule.to.items():
        new |= dict.fromkeys(np.flatnonzero(column.find([old])).tolist(), value)
    others = [at for at in range(len(column.values)) if at not in new]
    if others and rule.otherwise is None:
        raise DataError(
            f"{column.title} has {listed(in_order({column.answers[at] for at in others}), 12)}, "
            f"which dataset.derive.{name}.to does not list. Add each (null makes a gap), or give "
            f"dataset.derive.{name}.otherwise."
        )
    cells = pa.array([new.get(at, rule.otherwise) for at in range(len(column.values))], pa.string())
    by_value = RawColumn.encode(name, column.file, cells)
    codes = column.spread(by_value.codes, -1)
    return RawColumn(name, column.file, codes, by_value.values, decimal=Decimal("."))
