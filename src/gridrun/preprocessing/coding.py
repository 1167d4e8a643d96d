"""Typed answers as numbers. Every representation, profile and grouping starts here."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gridrun.core.arrays import Flags, Floats, Positions, RowWeights, or_ones, quantiles, taken
from gridrun.core.errors import DataError, check_choice
from gridrun.core.system.memory import require_memory
from gridrun.data.table import kind_of

# Quantities are compared at this many decimals, so that 0.1 + 0.2 falls where 0.3 does.
DECIMALS = 9
# A quantity with more distinct values than this is cut into bands.
MOST_VALUES_UNBANDED = 20
DECILES = 10
# How columns are read. stated: each by its kind. alphabetical: text is put in code-point order.
# nominal: nothing has an order. banded: as nominal, with a quantity of many values cut at deciles.
Reading = Literal["stated", "alphabetical", "nominal", "banded"]

# "keep" leaves gaps as they are. Under "drop", a classifier still sees gaps, filled as by "mode".
FILLS = ("draw", "mode", "zero", "level", "drop", "keep")
# The code of an answer that an unordered column had not met when it was learnt.
UNSEEN = -1.0
# How many rows lend their answers to the gaps, under "draw".
DONORS = 211


def as_text(value: object) -> str:
    """Return an answer as the name of a level.

    >>> as_text(17.0), as_text(True), as_text("SP")
    ('17', 'yes', 'SP')
    """
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return f"{round(value, DECIMALS):.15g}" if isinstance(value, float) else str(value)


def categories_of(answers: "pd.Series[Any]") -> tuple[list[Any], Positions]:
    """Return a column's distinct answers, and each row's position among them, or -1 for a gap."""
    values = answers.array
    categorical = values if isinstance(values, pd.Categorical) else pd.Categorical(values)
    return categorical.categories.tolist(), categorical.codes


def numbers_of(answers: "pd.Series[Any]") -> Floats:
    numbers: Floats = answers.to_numpy(dtype=np.float64, na_value=np.nan)
    return numbers


def band_cuts(numbers: Floats, bands: int = DECILES, rows: RowWeights = None) -> Floats:
    """Return the distinct quantiles that cut some numbers into bands of about equal size."""
    known = ~np.isnan(numbers)
    cuts: Floats = quantiles(numbers[known], np.arange(1, bands) / bands, taken(rows, known))
    return np.unique(cuts.round(DECIMALS))


def band_of(numbers: Floats, cuts: ArrayLike, gap: float) -> Any:
    """Return each number's band, or `gap`. A band includes its upper cut."""
    return np.where(np.isnan(numbers), gap, np.searchsorted(cuts, numbers.round(DECIMALS)))


@dataclass(frozen=True)
class Coding:
    """How one column's answers become codes: 0..1 if it is ordered, else their level's position."""

    name: Any
    # Its answers in the order of their codes; none for a quantity that is ordered or banded.
    levels: Sequence[str] | Sequence[float] = ()
    is_text: bool = False
    ordered: bool = True
    asymmetric: bool = False
    cuts: Sequence[float] = ()
    # What takes the place of a gap, before scaling. None leaves it.
    fill: float | None = None
    # Whether gaps are a level of their own, and there were some.
    gap_level: bool = False
    low: float = 0.0
    span: float = 1.0
    weight: float = 1.0
    # The codes that gaps are drawn from, if they are drawn and there were some.
    draws: Sequence[float] = ()

    @property
    def width(self) -> int:
        """How many columns it takes in `design`."""
        answers = 1 if self.ordered else len(self.cuts) + 1 if self.cuts else len(self.levels)
        return answers + self.gap_level

    def read(self, answers: "pd.Series[Any]") -> Floats:
        """Return quantities or positions, unscaled, with NaN for gaps."""
        if self.is_text:
            labels, positions = categories_of(answers)
            known = {level: position for position, level in enumerate(self.levels)}
            unseen = np.nan if self.ordered else UNSEEN
            codes = np.array([*(known.get(str(label), unseen) for label in labels), np.nan])
            return np.asarray(codes[positions])
        return self.place(_quantities(answers))

    def place(self, quantities: Floats) -> Floats:
        """Return the positions of quantities among the bands or levels, if there are any."""
        if self.ordered:
            return quantities
        if self.cuts:
            return np.asarray(band_of(quantities, self.cuts, np.nan))
        positions = pd.Index(self.levels, dtype=float).get_indexer(pd.Index(quantities))
        return np.where(np.isnan(quantities), np.nan, positions)

    def unseen(self, answers: "pd.Series[Any]") -> Any:
        """Mark the answers that are none of its levels."""
        read = self.read(answers)
        return answers.notna().to_numpy() & (np.isnan(read) if self.ordered else read == UNSEEN)

    def filled(self, read: Floats) -> Floats:
        return read if self.fill is None else np.where(np.isnan(read), self.fill, read)

    def code(self, read: Floats) -> Floats:
        """Fill and scale what `read` gave."""
        if not self.ordered:
            return self.filled(read)
        return (self.filled(read) - self.low) / (self.span or np.inf)


def learn_and_encode(
    answers: pd.DataFrame,
    fill: str = "mode",
    weights: Mapping[str, float] | None = None,
    reading: Reading = "stated",
    rows: RowWeights = None,
) -> tuple[list[Coding], Floats]:
    """Learn every column's levels, range and fill, and return those with the answers' codes.

    `weights` are the columns', and `rows` says how many times each row counts.
    """
    check_choice("fill", fill, FILLS)
    columns, codes = [], np.empty(answers.shape, order="F")
    for position, (name, series) in enumerate(answers.items()):
        kind = kind_of(series)
        blank = Coding(name, weight=float((weights or {}).get(str(name), 1.0)))
        if kind in ("nominal", "ordinal"):
            column, read = _learn_text(blank, series, kind == "ordinal", fill, reading, rows)
        else:
            blank = replace(blank, asymmetric=kind == "asymmetric")
            column, read = _learn_quantity(blank, _quantities(series), fill, reading, rows)
        columns.append(_with_range(column, read, fill))
        codes[:, position] = columns[-1].code(read)
    if fill == "draw" and (gaps := answers.isna().to_numpy()).any():
        lots = _lots(columns, codes)
        order = lots.argsort(kind="stable")
        for position in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)).tolist():
            given = order[~gaps[order, position]]
            ends = or_ones(taken(rows, given), len(given)).cumsum()
            places = ends.searchsorted(np.arange(DONORS) * ends[-1] / DONORS, "right")
            donors = codes[given[places], position]
            columns[position] = replace(columns[position], draws=tuple(donors.tolist()))
        _draw(columns, codes, gaps, lots)
    return columns, codes


def _lots(columns: Sequence[Coding], codes: Floats) -> Any:
    """Give each row a random number that depends only on its answers, and not on its place."""
    names = np.array([zlib.crc32(str(column.name).encode()) for column in columns])
    steps = np.rint(np.nan_to_num(codes) * 2**16).astype(np.int64).view(np.uint64)
    return pd.util.hash_array(steps @ pd.util.hash_array(names))


def _draw(columns: Sequence[Coding], codes: Floats, gaps: Flags, lots: Any) -> None:
    """Fill all of a row's gaps from one donor, so that they go together as real answers do."""
    for position, column in enumerate(columns):
        if column.draws:
            rows = gaps[:, position]
            codes[rows, position] = np.take(column.draws, (lots[rows] % DONORS).astype(np.intp))


def encode(columns: Sequence[Coding], answers: pd.DataFrame) -> Floats:
    """Return the answers' codes, a column a column. NaN is a gap that is not to be filled."""
    codes = np.empty((len(answers), len(columns)), order="F")
    for position, column in enumerate(columns):
        if column.name not in answers:
            raise DataError(f'The rows have no column "{column.name}".')
        codes[:, position] = column.code(column.read(answers[column.name]))
    if any(column.draws for column in columns):
        gaps = answers[[column.name for column in columns]].isna().to_numpy()
        _draw(columns, codes, gaps, _lots(columns, codes))
    return codes


def design(columns: Sequence[Coding], codes: Floats) -> Floats:
    """Return ordered columns as they are, and a 0/1 column for each level of the others."""
    widths = [column.width for column in columns]
    require_memory(
        16.0 * len(codes) * sum(widths),
        f"A table of {len(codes):,} rows and {sum(widths):,} distinct answers",
        f'Leave out columns such as "{columns[int(np.argmax(widths))].name}".',
    )
    matrix = np.empty((sum(widths), len(codes)))
    start = 0
    for column, code, width in zip(columns, codes.T, widths, strict=True):
        if column.ordered:
            # A gap that is a level sits in the middle, where it is nearest to every answer.
            matrix[start] = np.where(np.isnan(code), 0.5, code) if column.fill is None else code
        else:
            matrix[start : start + width] = code == np.arange(width)[:, None]
        start += width
        if column.gap_level:
            matrix[start - 1] = np.isnan(code)
    return matrix.T


def _quantities(answers: "pd.Series[Any]") -> Floats:
    if np.isinf(quantities := numbers_of(answers)).any():
        raise DataError(f'The column "{answers.name}" has an infinite value.')
    return quantities


def _learn_text(
    column: Coding,
    answers: "pd.Series[Any]",
    ordinal: bool,
    fill: str,
    reading: Reading,
    rows: RowWeights,
) -> tuple[Coding, Floats]:
    categories, positions = categories_of(answers)
    labels = list(map(str, categories))
    gaps, *sizes = np.bincount(positions.astype(np.intp) + 1, rows, len(labels) + 1).tolist()
    counts = dict(zip(labels, sizes, strict=True))
    stated = ordinal and reading == "stated"
    levels = labels if stated else [label for label in labels if counts[label]]
    if fill == "zero" and gaps and "0" not in levels:
        levels = ["0", *levels]
    if not ordinal or reading == "alphabetical":
        levels = sorted(levels)
    column = replace(
        column,
        levels=tuple(levels),
        is_text=True,
        ordered=stated or reading == "alphabetical",
        fill=_text_fill(levels, counts, fill, below=stated),
    )
    return column, column.read(answers)


def _text_fill(levels: list[str], counts: dict[str, int], fill: str, below: bool) -> float | None:
    if fill in ("level", "keep") or not levels:
        return None
    if fill == "zero":
        return levels.index("0") if "0" in levels else -1 if below else None
    return levels.index(max(levels, key=counts.__getitem__))


def _learn_quantity(
    column: Coding, quantities: Floats, fill: str, reading: Reading, rows: RowWeights
) -> tuple[Coding, Floats]:
    ordered = reading in ("stated", "alphabetical")
    present = quantities[~np.isnan(quantities)]
    typical = 0.0
    if fill in ("draw", "mode", "drop") and len(present):
        # Halfway between two answers would be a new level, where there are only levels.
        typical = _median(
            present, taken(rows, ~np.isnan(quantities)), lower=column.asymmetric or not ordered
        )
    column = replace(column, ordered=ordered, fill=None if fill in ("level", "keep") else typical)
    if ordered:
        return column, quantities
    values = np.unique(column.filled(quantities))
    values = values[~np.isnan(values)]
    if reading == "banded" and len(values) > MOST_VALUES_UNBANDED:
        cuts = band_cuts(quantities, rows=rows)
        # A cut at the top would leave an empty band, or all the values in one.
        cuts[cuts >= values[-1].round(DECIMALS)] = values[-2].round(DECIMALS)
        column = replace(column, cuts=tuple(np.unique(cuts).tolist()))
    else:
        column = replace(column, levels=tuple(values.tolist()))
    if column.fill is not None:
        column = replace(column, fill=float(column.place(np.array([column.fill]))[0]))
    return column, column.place(quantities)


def _median(values: Floats, rows: RowWeights, lower: bool) -> float:
    if rows is not None:
        median = float(quantiles(values, 0.5, rows))
        return float(values[values <= median].max()) if lower else median
    middle = len(values) // 2
    parted = np.partition(values, middle)
    below = parted[middle] if len(values) % 2 else parted[:middle].max()
    return float(below if lower else (below + parted[middle]) / 2)


def _with_range(column: Coding, read: Floats, fill: str) -> Coding:
    filled = column.filled(read)
    gap_level = fill == "level" and bool(np.isnan(filled).any())
    low, high = np.fmin.reduce(filled), np.fmax.reduce(filled)
    if np.isnan(low):
        low = high = 0.0
    return replace(column, gap_level=gap_level, low=float(low), span=float(high - low))
