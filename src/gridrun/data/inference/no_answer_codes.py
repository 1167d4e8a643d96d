"""Numbers that stand for no answer, such as -99 or 9 among 1 to 5.

A number is a code only if it is a conventional one and stands apart from the column's answers.
Where its own column cannot show that, the columns that share its scale may.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from gridrun.core.arrays import Floats
from gridrun.data.columns.raw import RawColumn
from gridrun.data.inference.ratings import WIDEST_RATING

Verdict = Literal["code", "doubtful", "answer"]

_CONVENTIONAL = re.compile(r"-[1-9]|[6-9]|-?(9+[5-9]|([5-8])\2+|9+\.9+)|-(88+[6-9]|11+|999+\d)")
_PERCENTAGE = re.compile(r"%|perc|pct|porcent|pourcent|prozent", re.IGNORECASE)
_MOST_CODES = 7
# An end of a scale, unlike a tail that happened to stop, has at least this many rows and share.
_END_ROWS, _END_SHARE = 10, 0.05
# A lone value is a slip if it is this many times the largest answer. With some tail it takes ten
# times more, and with a tail of so many interquartile ranges nothing is too far.
_WILD_TIMES, _TAIL_QUARTILES, _FEWEST_ROWS = 10, 8, 20


def is_conventional(number: float) -> bool:
    """Say whether surveys use a number for no answer.

    >>> [number for number in (-99, -9, 0, 5, 9, 77, 78, 998, 1999) if is_conventional(number)]
    [-99, -9, 9, 77, 998]
    """
    return _CONVENTIONAL.fullmatch(f"{number:.15g}") is not None


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's distinct numbers, rising, and the rows that have each."""

    name: str
    values: Floats
    rows: Any

    @classmethod
    def of(cls, column: RawColumn) -> "Numbers":
        finite = np.isfinite(column.numbers)
        values, place = np.unique(column.numbers[finite], return_inverse=True)
        return cls(column.name, values, np.bincount(place, column.counts[finite], len(values)))

    def part(self, which: slice) -> "Numbers":
        return Numbers(self.name, self.values[which], self.rows[which])

    @property
    def span(self) -> float:
        return float(np.ptp(self.values))

    @cached_property
    def is_rating(self) -> bool:
        values = self.values
        return len(values) > 1 and self.span <= WIDEST_RATING and not (values % 1).any()

    @cached_property
    def core(self) -> "Numbers":
        """The numbers without any at either end that could be codes."""
        core = self
        for end in (-1, 0):
            core = next((answers for answers, _ in _splits(core, end)), core)
        return core

    @cached_property
    def stem(self) -> str:
        return re.sub(r"[\W_]*\d+[a-zA-Z]?$", "", self.name)


def could_have_codes(column: RawColumn) -> bool:
    """Rule out, without sorting it, a long column whose ends are neither codes nor far out."""
    numbers = column.numbers[np.isfinite(column.numbers)]
    if len(numbers) < 1000:
        return len(numbers) > 1
    low, high = numbers.min(), numbers.max()
    inner = numbers[(numbers > low) & (numbers < high)]
    is_far_out = inner.size > 0 and max(high, -low) > _WILD_TIMES * np.abs(inner).max()
    return bool(is_conventional(low) or is_conventional(high) or is_far_out)


def find_codes(
    columns: Mapping[str, Numbers], names: Sequence[str]
) -> Iterator[tuple[str, float, Verdict]]:
    """Yield the codes, and the numbers that may be codes, of the `names` among some columns."""
    ratings = [numbers for numbers in columns.values() if numbers.core.is_rating]
    for name in names:
        numbers = columns[name]
        for end in (-1, 0):
            # The other end's codes would stretch the range that this end is judged by.
            own = next((answers for answers, _ in _splits(numbers, -1 - end)), numbers)
            doubtful: list[float] = []
            for answers, codes in _splits(own, end):
                verdict = _judge(answers, codes, end, ratings)
                if verdict == "code":
                    yield from ((name, code, verdict) for code in codes.values.tolist())
                    doubtful = [code for code in doubtful if code not in codes.values]
                    break
                if verdict == "doubtful" and not doubtful:
                    doubtful = codes.values.tolist()
            yield from ((name, code, "doubtful") for code in doubtful)


def wild_values(numbers: Numbers) -> list[float]:
    """Return the values that one row has, far beyond anything that the others make possible."""
    found = []
    for end, others in ((-1, numbers.part(slice(-1))), (0, numbers.part(slice(1, None)))):
        if len(others.values) < 2 or numbers.rows[end] > 1 or others.rows.sum() < _FEWEST_ROWS:
            continue
        quartiles = np.searchsorted(others.rows.cumsum() / others.rows.sum(), [0.25, 0.75])
        middle = np.ptp(others.values[quartiles])
        times = _WILD_TIMES if others.span <= 3 * middle else 10 * _WILD_TIMES
        is_far = abs(numbers.values[end]) > times * np.abs(others.values).max()
        if is_far and others.span <= _TAIL_QUARTILES * middle:
            found.append(float(numbers.values[end]))
    return found


def _splits(numbers: Numbers, end: int) -> Iterator[tuple[Numbers, Numbers]]:
    """Yield each way to take conventional numbers off one end, the most first.

    `end` is 0 for the lowest, where codes are negative, and -1 for the highest.
    """
    values = numbers.values
    outermost = values[:_MOST_CODES] if end == 0 else values[: -_MOST_CODES - 1 : -1]
    fits = [is_conventional(value) and (value < 0) == (end == 0) for value in outermost]
    for count in range(min([*fits, False].index(False), len(values) - 1), 0, -1):
        cut = count if end == 0 else len(values) - count
        lower, upper = numbers.part(slice(cut)), numbers.part(slice(cut, None))
        answers, codes = (upper, lower) if end == 0 else (lower, upper)
        nearest = codes.values[-1 - end]
        # -9, -8 and -1 beside 0 are all codes, though -1 alone would be a step of the scale.
        digits = codes.values[codes.values > -10]
        has_hole = end == 0 and digits.size > 1 and np.ptp(digits) > digits.size
        if abs(nearest - answers.values[end]) > 1 or has_hole:
            yield answers, codes


def _judge(answers: Numbers, codes: Numbers, end: int, ratings: Sequence[Numbers]) -> Verdict:
    nearest = codes.values[-1 - end]
    if abs(nearest) < 10 and (answers.is_rating or len(answers.values) == 1):
        return _beside_a_rating(answers, codes, end, ratings)
    if nearest == -99 or nearest < -900 or (nearest < 0 <= answers.values[0]):
        return _below_a_quantity(answers, codes)
    return _far_from_a_quantity(answers, codes, end)


def _beside_a_rating(
    answers: Numbers, codes: Numbers, end: int, ratings: Sequence[Numbers]
) -> Verdict:
    """Judge single digits, such as 9 or -1, which may also be points of a longer scale."""
    edge, nearest = answers.values[end], codes.values[-1 - end]
    if answers.values[0] < 0 or len(answers.values) == 1:
        return "answer"
    is_two_humped = (codes.rows >= 0.1 * (answers.rows.sum() + codes.rows.sum())).sum() > 1
    lowest_digit = codes.values[codes.values > -10][0]
    is_bipolar = end == 0 and (edge == 0 or is_two_humped) and -lowest_digit <= answers.values[-1]
    peers = [other for other in ratings if other.name != answers.name]
    siblings = [other for other in peers if other.stem == answers.stem]
    peers = siblings if len(siblings) > 1 else peers
    # A peer with answers in the hole, or on the code, is on a scale that goes that far.
    # A count from 0 is on another scale than ratings from 1.
    peers = [p for p in peers if end == 0 or p.core.values[0] <= answers.values[0]]
    longer = [p for p in peers if p.core.values[end] != edge and _reaches(p, edge, end)]
    alike = [p.core for p in peers if p.core.values[end] == edge]
    if is_bipolar or (is_two_humped and end == -1):
        return "answer" if longer or is_bipolar else "doubtful"
    if len(alike) > 1 and (_is_an_end([answers, *alike], end, 2) or not longer):
        return "code"
    # An item whose answers stop short of the end that its peers share.
    inside = nearest + (1 if end == 0 else -1)
    if longer and not any(_reaches(p, inside, end) for p in longer) and _share_an_end(longer, end):
        return "code"
    if len(siblings) > 1 and longer:
        return "answer"
    has_every_step = len(answers.values) == answers.span + 1 and answers.values[0] <= 1
    is_plain = codes.rows.sum() >= 3 or abs(nearest - edge) >= 5
    return "code" if has_every_step and is_plain and _is_an_end([answers], end) else "doubtful"


def _reaches(peer: Numbers, number: float, end: int) -> bool:
    last = peer.core.values[end]
    return bool(last <= number if end == 0 else last >= number)


def _share_an_end(peers: Sequence[Numbers], end: int) -> bool:
    farthest = (min if end == 0 else max)(peer.core.values[end] for peer in peers)
    reaching = [peer.core for peer in peers if peer.core.values[end] == farthest]
    return len(reaching) > 1 and _is_an_end(reaching, end)


def _is_an_end(items: Sequence[Numbers], end: int, times: int = 1) -> bool:
    rows, total = sum(item.rows[end] for item in items), sum(item.rows.sum() for item in items)
    return bool(rows >= max(times * _END_ROWS, _END_SHARE * total))


def _below_a_quantity(answers: Numbers, codes: Numbers) -> Verdict:
    """Judge negative numbers, which most quantities cannot have."""
    lowest, nearest = answers.values[0], codes.values[-1]
    if lowest - nearest > answers.span:
        return "code"
    if lowest < 0:
        return _far_from_a_quantity(answers, codes, 0)
    # The tail of a quantity that can be negative is no fuller than its neighbourhood.
    is_piled = codes.rows.max() >= max(3, 2 * answers.rows[:3].max())
    spacing = np.diff(answers.values[:11]).mean() if len(answers.values) > 1 else 0
    least_hole = answers.span / (8 if codes.rows.max() > 1 else 1.5)
    is_cut_off = lowest - nearest > max(8 * spacing, least_hole)
    is_long = codes.values[0] <= -66
    return "code" if is_piled or is_cut_off or is_long else "doubtful"


def _far_from_a_quantity(answers: Numbers, codes: Numbers, end: int) -> Verdict:
    """Judge numbers such as 99 or 999, which a long tail can reach too."""
    nearest = codes.values[-1 - end]
    distance = abs(nearest - answers.values[end])
    if 0 < nearest < 100 and _PERCENTAGE.search(answers.name):
        return "answer"
    if answers.is_rating:
        return "code" if distance > 2 * WIDEST_RATING else "answer"
    if len(answers.values) < 5:
        return "code" if distance > _WILD_TIMES * max(answers.span, 5) else "answer"
    rows = codes.rows.max()
    is_piled = rows >= 3 and rows > answers.rows[end]
    ranges_needed = 0.5 if is_piled else 1 if rows > 1 else 4
    if distance > ranges_needed * answers.span:
        return "code"
    return "doubtful" if is_piled and distance > answers.span / 10 else "answer"
