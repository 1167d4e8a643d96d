"""A column's answers as numbered levels, and levels as groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gridrun.classification.logistic.terms import LINES, Term, looked_up
from gridrun.core.arrays import Flags, Positions
from gridrun.core.privacy import is_describable
from gridrun.core.words import counted
from gridrun.data.table import kind_of
from gridrun.preprocessing import coding

GAP = "(no answer)"
NO_GROUP = -1

# "values" are a quantity's few values, cut half-way between them; "ranges" are bins of many.
Reading = Literal["nominal", "ordinal", "values", "ranges"]


def _range_text(above: float | None, up_to: float | None) -> str:
    # A cut just under a round number is how a range includes its lower end.
    def worded(cut: float, at: str, just_under: str) -> str:
        wording = at if cut == round(cut, coding.DECIMALS) else just_under
        return wording.format(f"{round(cut, 4 if abs(cut) > 0.01 else coding.DECIMALS):.10g}")

    parts = [] if above is None else [worded(above, "over {}", "from {}")]
    parts += [] if up_to is None else [worded(up_to, "up to {}", "under {}")]
    return " ".join(parts) or "any number"


@dataclass(frozen=True)
class Levels:
    """The levels of one column. Two more codes follow theirs: a gap, and an unknown answer."""

    reading: Reading
    names: tuple[str, ...]
    # For a quantity, the upper end of each level but the last.
    cuts: tuple[float, ...] = ()
    # The names as readers know them, if the dataset puts its codes into words.
    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: "pd.Series[Any]", *, bins: int = 10, ordered: bool = True) -> "Levels":
        """Learn the levels that a column shows. A quantity with many values is cut at quantiles."""
        kind = kind_of(column)
        if kind == "ordinal" and ordered:
            return cls("ordinal", tuple(map(coding.as_text, column.cat.categories)))
        if kind != "numeric":
            return cls("nominal", tuple(sorted(set(map(coding.as_text, column.dropna().unique())))))
        numbers = coding.numbers_of(column.dropna()).round(coding.DECIMALS)
        values = np.sort(pd.unique(numbers))
        if len(values) > coding.MOST_VALUES_UNBANDED:
            return cls.between(coding.band_cuts(numbers, bins))
        names = tuple(map(coding.as_text, values.tolist()))
        if not ordered or not names:
            return cls("nominal", names)
        return cls("values", names, tuple(((values[1:] + values[:-1]) / 2).tolist()))

    @classmethod
    def between(cls, cuts: Iterable[float]) -> "Levels":
        ends = sorted(set(map(float, cuts)))
        return cls("ranges", tuple(map(_range_text, [None, *ends], [*ends, None])), tuple(ends))

    def worded(self, words: Mapping[str, str]) -> "Levels":
        shown = tuple(words.get(name, name) for name in self.names)
        return replace(self, words=() if shown == self.names else shown)

    @property
    def gap(self) -> int:
        return len(self.names)

    def codes(self, column: "pd.Series[Any]") -> Positions:
        if self.reading in ("values", "ranges"):
            return np.asarray(coding.band_of(coding.numbers_of(column), self.cuts, self.gap))
        answers, positions = coding.categories_of(column)
        known = {name: code for code, name in enumerate(self.names)}
        lookup = [known.get(coding.as_text(answer), self.gap + 1) for answer in answers]
        return looked_up([*lookup, self.gap], positions)

    def count(self, codes: Positions, weights: Any = None) -> Any:
        return np.bincount(codes, weights, self.gap + 2)

    def public(self, rows: Sequence[int]) -> tuple[bool, ...]:
        """Mark the levels that may be named to others: a rare answer may be one person's words."""
        return tuple(self.reading != "nominal" or is_describable(n) for n in rows[: self.gap])

    def in_words(self, members: Iterable[int], public: Sequence[bool]) -> str:
        """List some of the levels, fit for sharing."""
        codes = sorted(members)
        answers = [code for code in codes if code < self.gap]
        if self.reading in ("values", "ranges") and not self.words:
            runs = groupby(enumerate(answers), key=lambda pair: pair[1] - pair[0])
            words = [self._run_text([code for _, code in run]) for _, run in runs]
        else:
            words = [(self.words or self.names)[code] for code in answers if public[code]]
            if rare := len(answers) - len(words):
                words.append(f"({counted(rare, 'rare answer')})")
        return ", ".join([*words, GAP] if self.gap in codes else words)

    def _run_text(self, run: Sequence[int]) -> str:
        first, last = run[0], run[-1]
        lowest, highest = first == 0, last == self.gap - 1
        if self.reading == "ranges" or (lowest and highest):
            above = None if lowest else self.cuts[first - 1]
            return _range_text(above, None if highest else self.cuts[last])
        if first == last:
            return self.names[first]
        # The extremes are left open: each may be one person's.
        if lowest or highest:
            return f"up to {self.names[last]}" if lowest else f"{self.names[first]} or more"
        return f"{self.names[first]} to {self.names[last]}"


@dataclass(frozen=True)
class Grouping:
    """How one feature's answers fall into groups."""

    feature: str
    levels: Levels
    # For every code of the levels: its rows in the fit, and its group or NO_GROUP.
    rows: tuple[int, ...]
    group_of: tuple[int, ...]
    public: tuple[bool, ...]
    names: tuple[str, ...]
    first_is_reference: bool = False
    # The names of the groups that lie along an ordered column, if only neighbours may merge.
    line: tuple[str, ...] = ()

    def codes(self, column: "pd.Series[Any]") -> Positions:
        return looked_up(self.group_of, self.levels.codes(column))

    def unseen(self, column: "pd.Series[Any]") -> Flags:
        """Mark the rows whose level no row of the fit had."""
        return np.asarray(np.equal(self.rows, 0)[self.levels.codes(column)])

    def in_words(self, groups: Iterable[int]) -> str:
        """List the answers in some of the groups, fit for sharing."""
        wanted, gap = set(groups), self.levels.gap
        members = [code for code, group in enumerate(self.group_of) if group in wanted]
        return self.levels.in_words((c for c in members if c != gap or self.rows[c]), self.public)

    def as_in(self, term: Term) -> "Grouping":
        """Return the grouping after a term's merges, with a group for every possible answer."""
        position = [term.position(name) for name in (*self.names, None)]
        group_of = tuple(position[group] for group in self.group_of)
        names = tuple(group.name for group in term.groups)
        return replace(self, group_of=group_of, names=names, line=())

    def led_by(self, group: int) -> "Grouping":
        """Return the grouping with this group first, as its reference."""
        order = [group, *(other for other in range(len(self.names)) if other != group)]
        group_of = tuple(g if g == NO_GROUP else order.index(g) for g in self.group_of)
        names = tuple(self.names[other] for other in order)
        return replace(self, group_of=group_of, names=names, first_is_reference=True)


def frame_of_groups(groupings: Sequence[Grouping], answers: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for grouping in groupings:
        dtype = pd.CategoricalDtype(pd.Index(grouping.names), ordered=grouping.first_is_reference)
        codes = grouping.codes(answers[grouping.feature])
        columns[grouping.feature] = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    frame = pd.DataFrame(columns, index=answers.index, copy=False)
    frame.attrs[LINES] = {own.feature: own.line for own in groupings if own.line}
    return frame


class Grouper(TransformerMixin, BaseEstimator):
    """A preprocessing whose output is a frame of groups. Its `fit` sets `groupings_`.

    An answer with no group comes out as a gap, which the next step puts in the largest group: it
    is not known until the merging is done which that is.
    """

    groupings_: list[Grouping]

    def check(self, answers: pd.DataFrame) -> None:
        """Raise for a parameter that cannot be used on these answers."""

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        return np.array([grouping.feature for grouping in self.groupings_], dtype=object)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        check_is_fitted(self)
        return frame_of_groups(self.groupings_, X)
