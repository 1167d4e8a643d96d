"""Several files as one: their rows below each other, and their columns matched by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from gridrun.core.errors import DataError
from gridrun.core.plain import grouped
from gridrun.core.words import listed
from gridrun.data.columns.numbers import Decimal
from gridrun.data.columns.options import are_lists_of_codes
from gridrun.data.columns.raw import Meta, RawColumn
from gridrun.data.readers.gather import GapMarks, RawRows, concatenate, gather
from gridrun.data.readers.source import Source
from gridrun.data.summary import Log

# The column that says which file a row is from.
FILE = "file"


def stacked(sources: Sequence[Source]) -> Source:
    """Return the names of all the files' columns. Their rows come from `gather_stacked`."""
    names = list(dict.fromkeys(name for source in sources for name in source.names))
    if FILE in names:
        raise DataError(f'The files have a column "{FILE}", which stacking adds. Rename theirs.')
    title = f"{sources[0].file} and {len(sources) - 1:,} more"
    return replace(sources[0], file=title, names=[*names, FILE])


def gather_stacked(
    sources: Sequence[Source], names: Sequence[str], na: GapMarks, log: Log
) -> RawRows:
    """Read some columns of every file. A file that lacks one has gaps in it."""
    parts, places, rows_read = [], [], 0
    for source in sources:
        own = Log(notes=log.notes)
        rows = gather(source, [name for name in names if name in source.names], na, (), own)
        file = pa.array([source.file]).take(np.zeros(len(rows.places), dtype=np.intp))
        rows.columns[FILE] = RawColumn.encode(FILE, source.file, file)
        parts.append(rows)
        places.append(rows.places + rows_read)
        rows_read += own.steps[0].rows
    all_places = np.concatenate(places)
    log.step("read", rows_read)
    if len(all_places) < rows_read:
        log.step("not_empty", len(all_places))
    if partial := [name for name in names if not all(name in part.columns for part in parts)]:
        log.notes.append(
            f"Some of the files lack {listed(partial)}, which are gaps for their rows."
        )
    columns = {name: _stacked_column(name, parts, stacked(sources).file) for name in names}
    if FILE in columns:
        columns[FILE] = replace(columns[FILE], meta=Meta(hint="record"))
    return RawRows(columns, all_places)


def _stacked_column(name: str, parts: Sequence[RawRows], file: str) -> RawColumn:
    present = [part.columns[name] for part in parts if name in part.columns]
    labels = [pair for column in present for pair in column.meta.labels.items()]
    # Where the files give one code different meanings, only the labels can be put together.
    is_clash = any(len(set(same)) > 1 for same in grouped(labels, lambda pair: pair[0]))
    are_numbers = all(_is_plainly_numeric(column) for column in present) and not is_clash
    pieces = []
    values: Any
    for part in parts:
        if (column := part.columns.get(name)) is None:
            codes, values = np.full(len(part.places), -1, dtype=np.int8), []
        else:
            codes = column.codes
            values = (
                column.numbers if are_numbers else column.answers if is_clash else _texts(column)
            )
        cells = pa.array(values, pa.float64() if are_numbers else pa.string())
        pieces.append(RawColumn(name, file, codes, cells))
    meta = next((column.meta for column in present if column.meta != Meta()), Meta())
    meta = Meta(meta.question) if is_clash else replace(meta, labels=dict(labels))
    return replace(concatenate(pieces), meta=meta, decimal=Decimal(seen="."))


def _is_plainly_numeric(column: RawColumn) -> bool:
    """Each file has its own decimal mark, so its numbers are read before they are put together."""
    if pa.types.is_floating(column.values.type):
        return True
    has_fractions = bool((column.numbers % 1 > 0).any()) and not column.parsed[1]
    return has_fractions and not np.isnan(column.numbers).any() and not _lists_codes(column)


def _lists_codes(column: RawColumn) -> bool:
    return len(column.values) < 1000 and are_lists_of_codes(column.as_written)


def _texts(column: RawColumn) -> list[str]:
    return column.as_written if _lists_codes(column) else column.texts
