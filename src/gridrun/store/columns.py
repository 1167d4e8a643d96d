"""Whole columns in CSV. A cell's files can have a line for each pupil, so Arrow does the work."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gridrun.core.arrays import Floats
from gridrun.core.errors import StorageError
from gridrun.core.plain import Scalar
from gridrun.core.result import Columns
from gridrun.store.files import DIGITS, csv_field, csv_lines

# The powers of ten that a float holds exactly.
_POWERS = np.array([float(10**power) for power in range(23)])


def frame_csv(frame: Columns, is_exact: bool = False) -> str:
    """Return columns as CSV, with text that is no formula, and numbers exact or to ten digits."""
    arrays, needs_quotes = {}, False
    for name, column in frame.items():
        if column.dtype.kind in "iu":
            arrays[str(name)] = pa.array(column)
        elif column.dtype.kind == "f":
            numbers = np.asarray(column, dtype=float)
            arrays[str(name)] = pa.array(
                numbers if is_exact else _rounded(numbers), from_pandas=True
            )
        else:
            values = column.tolist()
            # pandas' own gaps are none of these types.
            fields = {own: csv_field(own) or None for own in set(values) if isinstance(own, Scalar)}
            arrays[str(name)] = pa.array(list(map(fields.get, values)), pa.string())
            needs_quotes |= not set("".join(filter(None, fields.values()))).isdisjoint(',"\r\n')
    # Arrow quotes all text or none.
    options = csv.WriteOptions(
        include_header=False, quoting_style="needed" if needs_quotes else "none"
    )
    csv.write_csv(pa.table(arrays), lines := pa.BufferOutputStream(), options)
    return csv_lines([list(map(csv_field, arrays))]) + str(lines.getvalue(), "utf-8")


def _rounded(numbers: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        decimals = DIGITS - 1 - np.floor(np.log10(np.abs(numbers)))
    is_usual = (decimals >= 0) & (decimals < len(_POWERS))
    scale = _POWERS[np.where(is_usual, decimals, 0).astype(np.intp)]
    rounded: Floats = np.rint(numbers * scale) / scale
    extreme = ~is_usual & np.isfinite(decimals)
    rounded[extreme] = [float(f"{number:.{DIGITS}g}") for number in numbers[extreme].tolist()]
    return rounded


def read_numbers(path: Path, column: str) -> Floats:
    """Return one column of a CSV file, with NaN where it is empty."""
    options: dict[str, Any] = {
        "read_options": csv.ReadOptions(use_threads=False),
        "parse_options": csv.ParseOptions(newlines_in_values=True),
        "convert_options": csv.ConvertOptions(
            include_columns=[column], column_types={column: pa.float64()}
        ),
    }
    try:
        with path.open("rb") as stream:
            return np.asarray(csv.read_csv(stream, **options)[column])
    except (OSError, pa.ArrowException):
        raise StorageError(f"{path} is empty or damaged. Run the sweep again.") from None
