"""What a rating is, and which range a table's items are rated on."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# As in a rating from 0 to 10.
WIDEST_RATING = 10

Ends = tuple[float, float]


def rating_ends(numbers: NDArray[np.float64]) -> Ends | None:
    """Return the lowest and the highest of some numbers, if they are whole and close together."""
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size or (numbers % 1).any() or np.ptp(numbers) > WIDEST_RATING:
        return None
    return float(numbers.min()), float(numbers.max())


def commonest_range(ranges: Iterable[Ends | None]) -> Ends:
    """Return the range that most columns have, or the widest of several. NaNs if there is none."""
    counts = Counter(ends for ends in ranges if ends and ends[0] < ends[1])
    ranked = ((count, ends[1] - ends[0], ends) for ends, count in counts.items())
    return max(ranked, default=(0, 0, (np.nan, np.nan)))[2]
