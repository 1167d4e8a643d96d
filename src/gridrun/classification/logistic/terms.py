"""A frame of groups as the terms of a model.

Each column is a categorical. An ordered one has its first group as the reference, and any other
its largest. A gap, or a group that the fit never saw, joins the largest group. The
frame's `attrs[LINES]` can list a column's groups in order, so that only neighbours are merged.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gridrun.classification.logistic.design import Design, group_design
from gridrun.classification.logistic.likelihood import Basis
from gridrun.core.arrays import Flags, Positions
from gridrun.core.errors import DataError

LINES = "lines"


@dataclass(frozen=True)
class Group:
    """One or more of a column's categories, and the columns of the design that stand for them."""

    members: tuple[str, ...]
    columns: tuple[int, ...]
    rows: int

    @property
    def name(self) -> str:
        return "+".join(self.members)


@dataclass(frozen=True)
class Term:
    feature: str
    groups: tuple[Group, ...]
    first_is_reference: bool
    line: tuple[str, ...] = ()

    @property
    def in_line(self) -> list[Group]:
        """The groups that may merge only with their neighbours, in order."""
        holders = (g for member in self.line for g in self.groups if member in g.members)
        return list(dict.fromkeys(holders))

    @property
    def largest(self) -> Group:
        return min(self.groups, key=lambda group: (-group.rows, group.name))

    @property
    def reference(self) -> Group:
        return self.groups[0] if self.first_is_reference else self.largest

    @property
    def contrasts(self) -> list[Group]:
        """The groups that have a coefficient. By name, so that R finds the same ones redundant."""
        reference = self.reference
        return sorted((g for g in self.groups if g is not reference), key=lambda g: g.name)

    def merged(self, one: Group, other: Group) -> "Term":
        pairs = sorted(zip(one.columns + other.columns, one.members + other.members, strict=True))
        columns, members = zip(*pairs, strict=True)
        groups = [group for group in self.groups if group not in (one, other)]
        groups.append(Group(members, columns, one.rows + other.rows))
        return replace(self, groups=tuple(sorted(groups, key=lambda group: group.columns)))

    def position(self, member: str | None) -> int:
        """Return the position of the group that a category falls in."""
        holding = (group for group in self.groups if member in group.members)
        return self.groups.index(next(holding, self.largest))

    def codes(self, column: "pd.Series[Any]") -> Positions:
        values = pd.Categorical(column)
        lookup = [self.position(str(member)) for member in values.categories]
        return looked_up([*lookup, self.position(None)], values.codes)


def looked_up(table: Sequence[int], codes: Positions) -> Positions:
    """Return `table[codes]` in the narrowest signed type."""
    return np.take(np.array(table, dtype=np.min_scalar_type(-max(table) - 2)), codes)


def is_groups(data: object) -> bool:
    return isinstance(data, pd.DataFrame) and all(kind == "category" for kind in data.dtypes)


def without_attrs(groups: pd.DataFrame) -> pd.DataFrame:
    """pandas copies all of a frame's `attrs` for each column that is taken from it."""
    bare = groups.copy(deep=False)
    bare.attrs = {}
    return bare


def terms_of(groups: pd.DataFrame) -> list[Term]:
    """Return a term for each column, with the groups that have rows."""
    if not is_groups(groups):
        raise DataError("Every column must be a categorical. Put RiskBands before this step.")
    terms, start, lines = [], 1, groups.attrs.get(LINES, {})
    for feature, column in without_attrs(groups).items():
        rows = np.bincount(column.cat.codes.to_numpy() + np.intp(1))[1:]
        counts = zip(column.cat.categories, rows, strict=False)
        seen = [(str(name), int(n)) for name, n in counts if n]
        if not seen:
            raise DataError(f'The column "{feature}" is empty.')
        found = tuple(Group((name,), (start + i,), n) for i, (name, n) in enumerate(seen))
        terms.append(Term(str(feature), found, bool(column.cat.ordered), lines.get(feature, ())))
        start += len(found)
    return terms


def design_of(terms: Sequence[Term], groups: pd.DataFrame) -> tuple[Design, Positions]:
    """Return the design of `terms_of`'s terms, and each row's line in it."""
    groups = without_attrs(groups)
    codes = [term.codes(groups[term.feature]) for term in terms]
    return group_design(codes, [len(term.groups) for term in terms], len(groups))


def basis_of(terms: Iterable[Term], width: int) -> Basis:
    """Return the intercept, then each term's contrasts."""
    return Basis([(0,), *(group.columns for term in terms for group in term.contrasts)], width)


def two_classes(outcome: Any) -> Flags:
    """Return an outcome as flags: its higher value is the positive one."""
    classes, positive = np.unique(np.asarray(outcome), return_inverse=True)
    if len(classes) != 2:
        raise DataError(f"The outcome must have two classes, and has {len(classes)}.")
    return np.asarray(positive == 1)
