"""Stream a file, and hold only the needed columns of the rows that are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gridrun.core.arrays import Flags
from gridrun.core.errors import DataError
from gridrun.core.system.memory import require_memory
from gridrun.data.columns.codes import to_codes
from gridrun.data.columns.raw import Meta, RawColumn, RawColumns
from gridrun.data.readers.source import FEWER, Source, check_size
from gridrun.data.summary import Log
from gridrun.data.text import answer_key
from gridrun.data.transform.keep import Sieve

# By column, the answers that mean no answer.
GapMarks = Mapping[str, Sequence[str]]

_TOTALS = frozenset({"total", "totals", "grand total", "total general", "total geral"})
_STATISTICS = frozenset({"sum", "mean", "average", "median", "sd", "promedio", "media", "média"})


@dataclass(frozen=True)
class RawRows:
    """Some columns of some rows of a file."""

    columns: RawColumns
    # Where each row is among the file's rows of data, from 0.
    places: NDArray[np.intp]

    def take(self, kept: Flags) -> "RawRows":
        columns = {name: column.take(kept) for name, column in self.columns.items()}
        return RawRows(columns, self.places[kept])


@dataclass
class _Pile:
    """What has been kept of the blocks so far."""

    pieces: dict[str, list[RawColumn]]
    places: list[NDArray[np.intp]] = field(default_factory=list)
    read: int = 0
    empty: int = 0
    size: int = 0


def gather(
    source: Source, names: Sequence[str], na: GapMarks, sieves: Sequence[Sieve], log: Log
) -> RawRows:
    """Read some columns. Empty rows, a closing row of totals and rows that fail a sieve go."""
    # The first column tells most rows from empty ones, and is where a row of totals says so.
    held = list(dict.fromkeys([source.names[0], *names]))
    scanned = list(dict.fromkeys([*held, *(name for sieve in sieves for name in sieve.columns)]))
    _refuse_duplicates(source, [*names, *scanned[len(held) :]])
    first = {name: at for at, name in reversed(list(enumerate(source.names)))}
    positions = [first[name] for name in scanned]
    pile = _scan(source, positions, held, na, sieves)
    if pile is None:
        others = sorted(set(range(len(source.names))) - set(positions))
        pile = _scan(source, positions + others, held, na, sieves)
    if pile is None or pile.read == pile.empty:
        raise DataError(f"{source.file} has column names but no rows of data. Export it again.")
    log.notes.extend(source.notes)
    log.step("read", pile.read)
    if pile.empty:
        log.step("not_empty", pile.read - pile.empty)
    for sieve in sieves:
        sieve.report(source.file, log)
    columns = {name: _finish(concatenate(pile.pieces.pop(name)), source, na) for name in held}
    rows = _without_totals(RawRows(columns, np.concatenate(pile.places)), log)
    return RawRows({name: rows.columns[name] for name in names}, rows.places)


def _refuse_duplicates(source: Source, names: Sequence[str]) -> None:
    wanted, seen = set(names), dict[str, int]()
    for at, name in enumerate(source.names, start=1):
        if name in wanted and seen.setdefault(name, at) != at:
            raise DataError(
                f'{source.file} has two columns named "{name}", numbers {seen[name]} and {at}. '
                "Rename one, or leave both out with dataset.exclude. If the names are in another "
                f"row, give it with {source.read_key}.header."
            )


def _scan(
    source: Source, positions: list[int], held: list[str], na: GapMarks, sieves: Sequence[Sieve]
) -> _Pile | None:
    """Return None on meeting a row that only further columns can show to be empty or not."""
    pile, checked = _Pile({name: [] for name in held}), 0
    for sieve in sieves:
        sieve.passed = 0
    for batch in source.batches(positions):
        empty = _empty_rows(batch)
        if empty.any() and len(positions) < len(source.names):
            return None
        cells = {source.names[at]: batch[i] for i, at in reversed(list(enumerate(positions)))}

        def column_of(name: str, cells: dict[str, pa.Array] = cells) -> RawColumn:
            return _finish(RawColumn.encode(name, source.file, cells[name]), source, na)

        alive = ~empty
        for sieve in sieves:
            alive = sieve.sift(column_of, alive)
        kept = np.flatnonzero(alive)
        indices = None if alive.all() else pa.array(kept)
        for name, pieces in pile.pieces.items():
            chosen = cells[name] if indices is None else pc.array_take(cells[name], indices)
            pieces.append(RawColumn.encode(name, source.file, chosen))
            pile.size += pieces[-1].codes.nbytes + pieces[-1].values.nbytes
        pile.places.append(pile.read + kept)
        pile.read += len(alive)
        pile.empty += int(empty.sum())
        check_size(source.file, pile.read, 1)
        # Putting the pieces together takes as much again. Asking is slow, so not for every block.
        if pile.size > 1.1 * checked:
            purpose, checked = f"Reading the first {pile.read:,} rows of {source.file}", pile.size
            require_memory(pile.size, purpose, FEWER)
    return pile


def _empty_rows(batch: Sequence[pa.Array]) -> Flags:
    empty = np.ones(len(batch[0]), dtype=bool)
    for cells in batch:
        if not empty.any():
            break
        blank = pc.is_null(cells, nan_is_null=True)
        if pa.types.is_binary(cells.type) or pa.types.is_string(cells.type):
            # A comparison is far cheaper than trimming, and rules out nearly every cell.
            low = pc.less(cells, pa.scalar("!", cells.type)).fill_null(False)
            if low.true_count:
                spaces = pc.match_substring_regex(cells, r"^\s*$").fill_null(True)
                blank = pc.or_(blank, spaces)
        empty &= blank.to_numpy(zero_copy_only=False)
    return empty


def concatenate(pieces: list[RawColumn]) -> RawColumn:
    if len(pieces) == 1:
        return pieces[0]
    places, values = to_codes(pa.concat_arrays([piece.values for piece in pieces]))
    starts = np.cumsum([len(piece.values) for piece in pieces[:-1]])
    parts = zip(pieces, np.split(places, starts), strict=True)
    codes = [piece.spread(own, -1) for piece, own in parts]
    return replace(pieces[0], codes=np.concatenate(codes), values=values)


def _finish(column: RawColumn, source: Source, na: GapMarks) -> RawColumn:
    values, meta = source.decode(column.values), source.meta.get(column.name, Meta())
    if pa.types.is_integer(values.type):
        values = values.cast(pa.string())
    column = replace(column, values=values, meta=meta, decimal=source.decimal).stripped()
    stated = na.get(column.name, ())
    return replace(column, stated_gaps=stated).with_gaps([*meta.gaps, *stated])


def _without_totals(rows: RawRows, log: Log) -> RawRows:
    size = len(rows.places)
    while len(rows.places) > 2 and _ends_in_totals(list(rows.columns.values())):
        rows = rows.take(rows.places < rows.places[-1])
    if len(rows.places) < size:
        log.step("not_totals", len(rows.places))
    return rows


def _ends_in_totals(columns: list[RawColumn]) -> bool:
    for at, column in enumerate(columns[:3]):
        code = int(column.codes[-1])
        last = column.values[code].as_py() if code >= 0 else None
        # "Average" can be an answer, but not in a first column where every row differs.
        names_rows = at == 0 and len(column.values) == len(column.codes) > 10
        words = _TOTALS | _STATISTICS if names_rows else _TOTALS
        if isinstance(last, str) and answer_key(last).rstrip(":") in words:
            return bool(column.counts[code] == 1)
    return False
