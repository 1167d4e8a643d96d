"""The privacy rule: nothing meant for sharing describes a small group, or gives its count away.

Every shared file is made from cells' results, and every result passes through `shareable`. A
statistic of a group of people only has to be an `AboutGroup`. One that is held in an array asks
`is_describable` or `masked`, and a table of counts or shares asks `hidden_cells`.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

# The default. Guesses and fits go by this one, so that the setting changes no result.
SMALLEST_GROUP = 5
_smallest = ContextVar("smallest_group", default=SMALLEST_GROUP)

Shared = TypeVar("Shared", bound=Struct)


class AboutGroup(Struct):
    """Figures of a group of rows. `rows` is None for figures that rest on the whole sample."""

    rows: int | None


@contextmanager
def privacy_of(rows: int) -> Iterator[None]:
    """Apply `privacy.smallest_group` to whatever is described meanwhile."""
    token = _smallest.set(rows)
    try:
        yield
    finally:
        _smallest.reset(token)


def smallest_group() -> int:
    return _smallest.get()


def too_few() -> str:
    return f"under {smallest_group()} rows"


def is_small_count(rows: Any) -> Any:
    """Say whether a count may not be shown. That nobody did something tells of no one."""
    return (rows > 0) & (rows < smallest_group())


def is_describable(rows: Any) -> Any:
    """Say whether a group of so many rows may be described. Takes a count, or an array of them."""
    return rows >= smallest_group()


def masked(values: Any, rows: Any, blank: float = math.nan) -> Any:
    """Return an array of groups' values, with `blank` for the groups that are too small."""
    import numpy as np

    return np.where(is_describable(rows), values, blank)


def hidden_cells(counts: Any) -> Any:
    """Mark the cells of a table of rows that may not be shown beside its lines' totals.

    Those are the small ones, and enough others that no total gives a small one away.
    """
    import numpy as np

    if not (hidden := is_small_count(counts)).any():
        return hidden
    # The tables are tiny, and plain lists are then quicker than arrays.
    sizes, unshown, width = counts.ravel().tolist(), hidden.ravel().tolist(), counts.shape[1]
    lines = [range(first, first + width) for first in range(0, len(sizes), width)]
    lines += [range(first, len(sizes), width) for first in range(width)]
    is_settled = False
    while not is_settled:
        is_settled = True
        for line in lines:
            own = [sizes[at] for at in line if unshown[at]]
            if len(own) == 1 or is_small_count(sum(own)):
                shown = [at for at in line if sizes[at] and not unshown[at]]
                if shown:
                    unshown[min(shown, key=sizes.__getitem__)], is_settled = True, False
    return np.reshape(unshown, counts.shape)


def hidden_shares(rows: Sequence[int], marked: Sequence[int]) -> list[bool]:
    """Say which groups' shares of marked rows may not be shown beside their sizes and the total."""
    import numpy as np

    counts = np.column_stack([marked, np.subtract(rows, marked)])
    return list(hidden_cells(counts).any(axis=1).tolist())


def shareable(result: Shared) -> Shared:
    """Return a typed result without the groups, at any depth, that are too small to describe."""
    parts = {name: _shareable(getattr(result, name)) for name in result.__struct_fields__}
    return msgspec.structs.replace(result, **parts)


def _shareable(part: Any) -> Any:
    if isinstance(part, list) and part and isinstance(part[0], Struct):
        return [_shareable(item) for item in part if not _is_too_small(item)]
    if isinstance(part, Struct):
        return None if _is_too_small(part) else shareable(part)
    return part


def _is_too_small(part: object) -> bool:
    return isinstance(part, AboutGroup) and part.rows is not None and not is_describable(part.rows)
