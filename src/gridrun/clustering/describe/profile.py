"""Who the clusters are: their answers in the data's own words, and what sets them apart."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridrun.core.arrays import Floats, Labels
from gridrun.core.cell import SMALLEST_GROUP, Columns, Json
from gridrun.preprocessing.group_counts import (
    CodedAnswers,
    CodedColumn,
    GroupCounts,
    falling_order,
    ratio,
)

MOST_ANSWERS = 30
SEPARATORS = 3


def without_small_groups(tally: GroupCounts) -> GroupCounts:
    """Empty the groups too small to describe, so that no total gives them away either."""
    large = tally.sizes >= SMALLEST_GROUP
    return tally if large.all() else tally.merged(np.diag(large))


def common_slots(coded: CodedAnswers) -> NDArray[np.bool_]:
    """Mark the answers that may be named: a column's commonest, if enough rows gave them."""
    counts = np.bincount(coded.slots.ravel(), minlength=len(coded.owner))
    common = np.zeros(len(counts), dtype=bool)
    for column, gap in zip(coded.columns, coded.starts, strict=True):
        own = counts[gap + 1 : gap + 1 + len(column.levels)]
        common[gap + 1 + np.argsort(-own, kind="stable")[:MOST_ANSWERS]] = True
    return common & (counts >= SMALLEST_GROUP)


def _as_answered(column: CodedColumn, is_reversed: bool) -> Sequence[str]:
    """Return what the rows with each code answered, before any reversal."""
    if not is_reversed:
        return column.levels
    if column.kind == "ordinal":
        return column.levels[::-1]
    return [f"{level} (reversed)" for level in column.levels]


def _units(column: CodedColumn, is_reversed: bool) -> str:
    """Say how to read a column's mean, where its numbers do not."""
    if column.worded and column.points is not None and column.levels:
        levels = _as_answered(column, is_reversed)
        ends = (f"{column.points[at]:g} = {levels[at]}" for at in (0, -1))
        return " … ".join(ends)
    return "reversed" * is_reversed


class Profiler:
    """Describes groupings of one table's rows.

    A profile has a line for each ordered column's mean, and one for each common answer's share.
    Lines take the place of slots: a column's mean stands where its gap would.
    """

    def __init__(
        self,
        coded: CodedAnswers,
        questions: Mapping[str, str],
        describe: Collection[str] = (),
        reversed_items: Collection[str] = (),
    ) -> None:
        self._coded = coded
        self._names = np.array(coded.names, dtype=object)
        self._questions = np.array([questions.get(name, "") for name in coded.names], dtype=object)
        self._describes = np.array([name in describe for name in coded.names])
        self._answers = np.full(len(coded.owner), None, dtype=object)
        for column, gap in zip(coded.columns, coded.starts, strict=True):
            levels = _as_answered(column, column.name in reversed_items)
            self._answers[gap + 1 : gap + 1 + len(levels)] = levels
        units = [_units(column, column.name in reversed_items) for column in coded.columns]
        self._units = np.array(units, dtype=object)
        self._common = common_slots(coded)
        shown = self._common.copy()
        shown[coded.starts] = ~coded.nominal
        self._lines = np.flatnonzero(shown)

    def profile(self, tally: GroupCounts, used: NDArray[np.bool_]) -> tuple[Json, Columns]:
        """Return the profile as data and as a table. `used` marks the columns clustered on."""
        coded = self._coded
        order = falling_order(tally.effect - 2 * self._describes)
        rank = np.argsort(order)
        lines = self._lines[np.argsort(rank[coded.owner[self._lines]], kind="stable")]
        owners = coded.owner[lines]
        values, overall = self._values(tally), self._values(tally.total)[0]
        key = np.where(coded.nominal, self._telling_slots(tally), coded.starts)
        roles = np.where(self._describes, "describe", np.where(used, "feature", "not selected"))
        effect = np.where(tally.total.answered[0] >= SMALLEST_GROUP, tally.effect, np.nan)
        deviations = ratio(values[:, key] - overall[key], self._spread(tally.total, key))
        details = {
            "columns": self._names[order].tolist(),
            "questions": self._questions[order].tolist(),
            "roles": roles[order].tolist(),
            "units": self._units[order].tolist(),
            "effect": effect[order],
            "answer": self._answers[key[order]].tolist(),
            "values": values[:, key[order]].T,
            "z": deviations[:, order].T.round(3),
            "lines": {
                "column": rank[owners],
                "answer": self._answers[lines].tolist(),
                "overall": overall[lines],
                "values": values[:, lines].T,
            },
        }
        table: dict[str, Any] = {
            "column": self._names[owners],
            "question": self._questions[owners],
            "role": roles[owners],
            "effect": effect[owners],
            "statistic": np.where(lines == coded.starts[owners], "mean", "share"),
            "answer": self._answers[lines],
            "all": overall[lines],
        }
        table |= {f"cluster_{at}": line[lines] for at, line in enumerate(values, start=1)}
        return details, table

    def separators(self, pair: GroupCounts, used: NDArray[np.bool_]) -> list[Json]:
        """Return the columns that differ most between two groups, with each group's value."""
        values = self._values(pair)
        key = np.where(self._coded.nominal, self._telling_slots(pair), self._coded.starts)
        effect = np.where(used & np.isfinite(values[:, key]).all(axis=0), pair.effect, 0.0)
        return [
            {"column": self._names[at], "question": self._questions[at], "effect": effect[at]}
            | self._contrast(values, at, key[at])
            for at in falling_order(effect)[:SEPARATORS]
            if effect[at] > 1e-9
        ]

    def _contrast(self, values: Floats, at: int, key: int) -> Json:
        """Return two groups' values. For ordered words, the share above the most telling cut."""
        column = self._coded.columns[at]
        if column.worded and column.points is not None:
            slots = key + 1 + np.flatnonzero(self._common[key + 1 : key + 1 + len(column.levels)])
            if len(slots) > 1:
                own = values[:, slots[1] : key + 1 + len(column.levels)]
                above = own[:, ::-1].cumsum(axis=1)[:, ::-1][:, slots[1:] - slots[1]]
                cut = falling_order(abs(above[0] - above[1]))[0]
                ends = self._answers[[slots[1 + cut], key + len(column.levels)]]
                return {"answer": " … ".join(dict.fromkeys(ends)), "values": above[:, cut]}
        return {"answer": self._answers[key], "values": values[:, key]}

    def _values(self, tally: GroupCounts) -> Floats:
        values = tally.shares.copy()
        values[:, self._coded.starts] = tally.means
        values[tally.answered[:, self._coded.owner] < SMALLEST_GROUP] = np.nan
        return values

    def _telling_slots(self, tally: GroupCounts) -> Labels:
        """Return each column's common answer whose share differs most between the groups."""
        coded = self._coded
        gaps = np.nan_to_num(tally.shares - tally.total.shares)
        spread = (tally.answered[:, coded.owner] * gaps**2).sum(axis=0)
        # With no common answer, the gap's slot comes first.
        scores = np.where(self._common, spread.round(6), -1.0)
        slots: Labels = np.lexsort((-scores, coded.owner))[coded.starts]
        return slots

    def _spread(self, total: GroupCounts, key: Labels) -> Floats:
        """Return the standard deviation of each column, or of its key answer's indicator."""
        share = total.shares[0, key]
        ordered = ratio(total.within, total.answered[0]) * self._coded.span**2
        spread: Floats = np.sqrt(np.where(self._coded.nominal, share * (1 - share), ordered))
        return spread
