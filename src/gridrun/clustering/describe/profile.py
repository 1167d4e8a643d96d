"""Who the clusters are: their answers in the data's own words, and what sets them apart."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from gridrun.clustering.results import Profile, ProfileLines, ScaleEnds, Separator
from gridrun.core.arrays import Flags, Floats, Labels
from gridrun.core.privacy import hidden_cells, is_describable, is_small_count, masked
from gridrun.core.result import Columns, Figure
from gridrun.preprocessing import group_counts

MOST_ANSWERS = 30
SEPARATORS = 3


def without_small_groups(counts: group_counts.GroupCounts) -> group_counts.GroupCounts:
    """Empty the groups too small to describe, so that no total gives them away either."""
    large = is_describable(counts.sizes)
    return counts if large.all() else counts.merged(np.diag(large))


def common_slots(coded: group_counts.CodedAnswers) -> Flags:
    """Mark the answers that may be named: a column's commonest, if enough rows gave them."""
    counts = np.bincount(coded.slots.ravel(), minlength=len(coded.owner))
    common = np.zeros(len(counts), dtype=bool)
    for column, gap in zip(coded.columns, coded.starts, strict=True):
        own = counts[gap + 1 : gap + 1 + len(column.levels)]
        common[gap + 1 + np.argsort(-own, kind="stable")[:MOST_ANSWERS]] = True
    return np.asarray(common & is_describable(counts))


def _as_answered(column: group_counts.CodedColumn, is_reversed: bool) -> Sequence[str]:
    """Return what the rows with each code answered, before any reversal."""
    if not is_reversed:
        return column.levels
    if column.kind == "ordinal":
        return column.levels[::-1]
    return [f"{level} (reversed)" for level in column.levels]


def _ends(column: group_counts.CodedColumn, is_reversed: bool) -> ScaleEnds | None:
    """Return the words at the ends of a column's scale, where its numbers do not show them."""
    if not column.worded or column.points is None or not column.levels:
        return None
    levels = _as_answered(column, is_reversed)
    return [(float(column.points[at]), levels[at]) for at in (0, -1)]


class Profiler:
    """Describes groupings of one table's rows.

    A profile has a line for each ordered column's mean, and one for each common answer's share.
    Both are indexed by `CodedAnswers`' slots: a column's mean takes the slot of its gap.
    """

    def __init__(
        self,
        coded: group_counts.CodedAnswers,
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
        self._reversed = [name in reversed_items for name in coded.names]
        self._ends = list(map(_ends, coded.columns, self._reversed))
        self._common = common_slots(coded)
        shown = self._common.copy()
        shown[coded.starts] = ~coded.nominal
        self._lines = np.flatnonzero(shown)

    def profile(self, counts: group_counts.GroupCounts, used: Flags) -> tuple[Profile, Columns]:
        """Return the profile for sharing, and whole. `used` marks the columns clustered on."""
        coded = self._coded
        order = group_counts.falling_order(counts.effect - 2 * self._describes)
        rank = np.argsort(order)
        lines = self._lines[np.argsort(rank[coded.owner[self._lines]], kind="stable")]
        owners = coded.owner[lines]
        values, overall = self._values(counts), self._values(counts.total)[0]
        key = np.where(coded.nominal, self._telling_slots(counts), coded.starts)
        roles = np.where(self._describes, "describe", np.where(used, "feature", "not_selected"))
        effect = masked(counts.effect, counts.total.rows_answered[0])
        spread = self._spread(counts.total, key)
        shared = np.where(self._hidden(counts), np.nan, np.vstack([overall, values]))
        deviations = group_counts.ratio(shared[1:, key] - overall[key], spread)
        # The spread of two values gives their counts away, as their mean does.
        lopsided = self._hidden(counts.total)[1, key]
        details = Profile(
            columns=self._names[order].tolist(),
            questions=self._questions[order].tolist(),
            roles=roles[order].tolist(),
            ends=[self._ends[at] for at in order],
            reversed=[self._reversed[at] for at in order],
            effect=effect[order].tolist(),
            answer=self._answers[key[order]].tolist(),
            values=shared[1:, key[order]].T.tolist(),
            z=deviations[:, order].T.round(3).tolist(),
            lines=ProfileLines(
                rank[owners].tolist(),
                self._answers[lines].tolist(),
                shared[0, lines].tolist(),
                shared[1:, lines].T.tolist(),
            ),
            spread=masked(spread, (counts.total.rows_answered[0] * ~lopsided))[order].tolist(),
        )
        table: dict[str, Any] = {
            "column": self._names[owners],
            "question": self._questions[owners],
            "role": np.where(roles == "not_selected", "not selected", roles)[owners],
            "effect": effect[owners],
            "statistic": np.where(lines == coded.starts[owners], "mean", "share"),
            "answer": self._answers[lines],
            "all": overall[lines],
        }
        table |= {f"cluster_{at}": line[lines] for at, line in enumerate(values, start=1)}
        return details, table

    def deviations(self, counts: group_counts.GroupCounts) -> tuple[Floats, list[str | None]]:
        """Return each group's distance from all the rows, in sds, by slot; and the slots' answers.

        An ordered column has it in its first slot, as the question was asked. A nominal one has it
        for each answer that enough of the group gave. Other slots are 0.
        """
        coded, total = self._coded, counts.total
        spread = np.sqrt(total.shares[0] * (1 - total.shares[0]))
        spread[coded.starts] = self._spread(total, coded.starts)
        found = group_counts.ratio(self._values(counts) - self._values(total), spread)
        is_used = coded.nominal[coded.owner] & self._common & is_describable(counts.rows_by_answer)
        is_used[:, coded.starts] = ~coded.nominal
        found[:, coded.starts] *= np.where(self._reversed, -1, 1)
        return np.where(is_used, np.nan_to_num(found), 0.0), self._answers.tolist()

    def separators(self, pair: group_counts.GroupCounts, used: Flags) -> list[Separator]:
        """Return the columns that differ most between two groups, with each group's value."""
        values = self._values(pair)
        key = np.where(self._coded.nominal, self._telling_slots(pair), self._coded.starts)
        effect = np.where(used & np.isfinite(values[:, key]).all(axis=0), pair.effect, 0.0)
        names, questions = self._names, self._questions
        return [
            Separator(
                names[at], questions[at], effect[at], *self._contrast(pair, values, at, key[at])
            )
            for at in group_counts.falling_order(effect)[:SEPARATORS]
            if effect[at] > 1e-9
        ]

    def _contrast(
        self, pair: group_counts.GroupCounts, values: Floats, at: int, key: int
    ) -> tuple[str | None, list[Figure]]:
        """Return two groups' values. For ordered words, the share above the most telling cut."""
        column = self._coded.columns[at]
        if column.worded and column.points is not None:
            slots = key + 1 + np.flatnonzero(self._common[key + 1 : key + 1 + len(column.levels)])
            if len(slots) > 1:
                own = values[:, slots[1] : key + 1 + len(column.levels)]
                above = own[:, ::-1].cumsum(axis=1)[:, ::-1][:, slots[1:] - slots[1]]
                cut = group_counts.falling_order(abs(above[0] - above[1]))[0]
                ends = self._answers[[slots[1 + cut], key + len(column.levels)]]
                rows = pair.rows_by_answer[:, slots[1 + cut] : key + 1 + len(column.levels)].sum(1)
                hidden = is_small_count(rows) | is_small_count(pair.rows_answered[:, at] - rows)
                shares = np.where(hidden, np.nan, above[:, cut])
                return " … ".join(dict.fromkeys(ends)), shares.tolist()
        hidden = self._hidden_in(pair, at)[1:, key - self._coded.starts[at]]
        return self._answers[key], np.where(hidden, np.nan, values[:, key]).tolist()

    def _hidden(self, counts: group_counts.GroupCounts) -> Flags:
        """Mark the figures that would give a small count away: all the rows', then each group's."""
        coded = self._coded
        hidden = np.zeros((len(counts.sizes) + 1, len(coded.owner)), dtype=bool)
        small = is_small_count(counts.rows_by_answer).any(axis=0)
        for at in np.unique(coded.owner[small]):
            own = self._hidden_in(counts, at)
            hidden[:, coded.starts[at] : coded.starts[at] + own.shape[1]] = own
        return hidden

    def _hidden_in(self, counts: group_counts.GroupCounts, at: int) -> Flags:
        """As `_hidden`, for one column's mean and then its answers."""
        column, first = self._coded.columns[at], self._coded.starts[at] + 1
        own = counts.rows_by_answer[:, first : first + column.n_codes]
        rows = np.vstack([own.sum(axis=0), own])
        shares = hidden_cells(rows) if column.levels else np.zeros(rows.shape, dtype=bool)
        # A mean tells how many differ, where nearly all gave one answer or there are only two.
        is_binary = np.count_nonzero(rows[0]) <= 2
        means = is_small_count(rows.sum(axis=1) - rows.max(axis=1, initial=0))
        means &= is_binary or not column.is_quantity
        means |= is_binary & is_small_count(rows.max(axis=1, initial=0))
        # With the mean of all the rows, the other groups' would give it away.
        means[0] |= is_binary and means.any()
        return np.column_stack([means, shares])

    def _values(self, counts: group_counts.GroupCounts) -> Floats:
        values = counts.shares.copy()
        values[:, self._coded.starts] = counts.means
        return np.asarray(masked(values, counts.rows_answered[:, self._coded.owner]))

    def _telling_slots(self, counts: group_counts.GroupCounts) -> Labels:
        """Return each column's common answer whose share differs most between the groups."""
        coded = self._coded
        gaps = np.nan_to_num(counts.shares - counts.total.shares)
        spread = (counts.answered[:, coded.owner] * gaps**2).sum(axis=0)
        # With no common answer, the gap's slot comes first.
        scores = np.where(self._common, spread.round(6), -1.0)
        slots: Labels = np.lexsort((-scores, coded.owner))[coded.starts]
        return slots

    def _spread(self, total: group_counts.GroupCounts, key: Labels) -> Floats:
        """Return the standard deviation of each column, or of its key answer's indicator."""
        share = total.shares[0, key]
        ordered = group_counts.ratio(total.within, total.answered[0]) * self._coded.span**2
        spread: Floats = np.sqrt(np.where(self._coded.nominal, share * (1 - share), ordered))
        return spread
