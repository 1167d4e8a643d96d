"""`by`: one table, typed once, as a table for each group of a column."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from gridrun.core.errors import DataError
from gridrun.core.privacy import is_describable, too_few
from gridrun.core.result import RowsLeft
from gridrun.data.summary import DataSummary
from gridrun.data.table import Table

MOST_GROUPS = 200


def by_group(table: Table, summary: DataSummary) -> Iterator[tuple[Table, DataSummary]]:
    """Yield each group that is large enough to name, or the whole if the dataset has no `by`."""
    column = next((column.name for column in summary.columns if column.role == "by"), None)
    if column is None:
        yield table, summary
        return
    counts = table.frame[column].value_counts(sort=False)
    large = counts[is_describable(counts)]
    if not 0 < len(large) <= MOST_GROUPS or 2 * large.sum() < counts.sum():
        raise DataError(
            f'"{column}" (by) has {len(counts):,} answers, of which {len(counts) - len(large):,} '
            f"have {too_few()}. Name a column with up to {MOST_GROUPS} larger groups."
        )
    notes = list(summary.notes)
    if left := len(table.frame) - int(large.sum()):
        notes.append(f'Rows in no group of "{column}", or in one of {too_few()}: {left:,}.')
    for answer, rows in large.items():
        steps = [*summary.steps, RowsLeft("group", int(rows), f"{column} is {answer}")]
        own = msgspec.structs.replace(summary, steps=steps, notes=notes, group=(column, answer))
        yield _of_group(table, column, str(answer)), own


def _of_group(table: Table, column: str, answer: str) -> Table:
    own = table.take(np.flatnonzero(table.frame[column] == answer))
    external = table.external and _of_group(table.external, column, answer)
    describe = tuple(name for name in own.describe if name != column)
    has_external = external is not None and len(external.frame) > 0
    return replace(own, describe=describe, external=external if has_external else None)
