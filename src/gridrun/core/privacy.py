"""The privacy rule: nothing meant for sharing describes a group of under five rows.

Every shared file is made from cells' results, and every result passes through `shareable`. A
statistic of a group of people only has to be an `AboutGroup`. One that is held in an array, or
that a total could give away, asks `is_describable` or `masked`.
"""

import math
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

SMALLEST_GROUP = 5
TOO_FEW = f"under {SMALLEST_GROUP} rows"

Shared = TypeVar("Shared", bound=Struct)


class AboutGroup(Struct):
    """Figures of a group of rows. `rows` is None for figures that rest on the whole sample."""

    rows: int | None


def is_describable(rows: Any) -> Any:
    """Say whether a group of so many rows may be described. Takes a count, or an array of them."""
    return rows >= SMALLEST_GROUP


def masked(values: Any, rows: Any, blank: float = math.nan) -> Any:
    """Return an array of groups' values, with `blank` for the groups that are too small."""
    import numpy as np

    return np.where(is_describable(rows), values, blank)


def hidden_cells(counts: Any) -> Any:
    """Mark the cells of a table of rows that may not be shown beside its lines' totals.

    Those are the small ones, and enough others that no total gives a small one away.
    """
    import numpy as np

    hidden = (counts > 0) & ~is_describable(counts)
    lines = [*zip(counts, hidden, strict=True), *zip(counts.T, hidden.T, strict=True)]
    is_settled = not hidden.any()
    while not is_settled:
        is_settled = True
        for rows, unshown in lines:
            is_exposed = unshown.sum() == 1 or 0 < rows[unshown].sum() < SMALLEST_GROUP
            if is_exposed and len(shown := np.flatnonzero(~unshown & (rows > 0))):
                unshown[shown[rows[shown].argmin()]], is_settled = True, False
    return hidden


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
