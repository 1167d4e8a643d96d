"""Reading a typed column as numbers. Every representation, profile and grouping starts here."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gridrun.core.arrays import Floats, Positions

# Quantities are compared at this many decimals, so that 0.1 + 0.2 falls where 0.3 does.
DECIMALS = 9
# A quantity with more distinct values than this is cut into bands.
MOST_VALUES_UNBANDED = 20
DECILES = 10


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
    """Return a column's numbers, with NaN for a gap."""
    numbers: Floats = answers.to_numpy(dtype=np.float64, na_value=np.nan)
    return numbers


def band_cuts(numbers: Floats, bands: int = DECILES) -> Floats:
    """Return the distinct quantiles that cut some numbers into bands of about equal size."""
    quantiles = np.quantile(numbers[~np.isnan(numbers)], np.arange(1, bands) / bands)
    return np.unique(quantiles.round(DECIMALS))


def band_of(numbers: Floats, cuts: ArrayLike, gap: float) -> Any:
    """Return each number's band, or `gap`. A band includes its upper cut."""
    return np.where(np.isnan(numbers), gap, np.searchsorted(cuts, numbers.round(DECIMALS)))
