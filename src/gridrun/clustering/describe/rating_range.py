"""Which range a table's items are rated on, when the answers need not reach its ends."""

from collections.abc import Sequence

import numpy as np

from gridrun.data.inference.ratings import commonest_range
from gridrun.preprocessing.group_counts import CodedColumn

# So few rows at an end of an item's answers may be a tail that stopped short of the scale's end.
TAIL_ROWS, TAIL_SHARE = 10, 0.2
# Numbers that start at 2 or 3 are a scale from 1 whose lowest answers nobody chose.
HIGHEST_UNUSED_START = 3


class RatingRange:
    """The scale that most of the columns share. Its ends are NaN if none is a rating."""

    def __init__(self, columns: Sequence[CodedColumn]) -> None:
        self.low, self.high = self._commonest = commonest_range(map(_ends, columns))
        typical = [column for column in columns if _ends(column) == self._commonest]
        # An ordinal column states its levels, used or not.
        if typical and all(column.kind == "numeric" for column in typical):
            others = [c for c in columns if c.kind == "numeric" and len(c.levels) > 2]
            low = _widened(self.low, -1, typical, others)
            self.low = 1.0 if 1 < low <= HIGHEST_UNUSED_START else low
            self.high = _widened(self.high, 1, typical, others)

    def holds(self, column: CodedColumn, declared: bool, is_reversed: bool) -> bool:
        """Say whether a column is rated on it. A `declared` one is known to be an item."""
        ends = _ends(column)
        if ends in (self._commonest, (self.low, self.high)):
            return True
        if ends is None or column.worded or not self.low <= ends[0] <= ends[1] <= self.high:
            return False
        if is_reversed or ends[1] >= self._commonest[1]:
            return is_reversed or declared or len(column.levels) > 2
        # Many rows at a lower top mean a shorter scale, and a few low values are more likely codes.
        wide = 2 * (ends[1] - ends[0]) > self.high - self.low
        return (declared or wide) and _is_tail([column], ends[1], 1)


def _ends(column: CodedColumn) -> tuple[float, float] | None:
    if column.points is None or not column.points.size:
        return None
    return float(column.points[0]), float(column.points[-1])


def _is_tail(columns: Sequence[CodedColumn], start: float, step: int) -> bool:
    """Say whether few rows, on average, are at `start` or beyond it in the direction of `step`."""
    beyond = np.greater_equal if step > 0 else np.less_equal
    rows = np.mean([np.count_nonzero(beyond(np.asarray(own.values), start)) for own in columns])
    return bool(rows <= min(TAIL_ROWS, TAIL_SHARE * len(columns[0].codes)))


def _widened(end: float, step: int, typical: list[CodedColumn], others: list[CodedColumn]) -> float:
    """Move an end outwards, as far as the tails of other items go."""
    tails = [column for column in others if _is_tail([column], end + step, step)]
    while reaching := sum(end + step in np.asarray(column.points) for column in tails):
        # Where many rows stop at the end, a stray column or two cannot move it.
        if 4 * reaching < len(typical) and not _is_tail(typical, end, step):
            break
        end += step
    return end
