"""Finding a design's columns in a file, and reading the design from them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gridrun.core.arrays import Flags, Floats, Labels, Positions
from gridrun.core.errors import DataError
from gridrun.core.words import counted, listed
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.design import SampleDesign
from gridrun.data.inference.groups import group_numbers
from gridrun.data.spec.design import DesignChoice, DesignColumns
from gridrun.data.spec.names import Header
from gridrun.data.summary import DesignSummary
from gridrun.data.text import fold

_COUNTRY = re.compile(r"cnt|cntry|country|idcntry|cntryid|pa[ií]s")
_WAY_OUT = "Correct the file, or state another dataset.design; none is unweighted."


def design_columns(choice: DesignChoice, header: Header) -> DesignColumns | None:
    """Return the first way that fits a file, with the file's own names."""
    fitting = [way for way in choice.ways if _fits(way, header)]
    if not fitting and not choice.is_required:
        return None
    way = fitting[0] if fitting else choice.ways[0]
    alike = [other.programme for other in fitting if replace(other, programme=way.programme) == way]

    def one(name: str | None) -> str | None:
        return name and header.one(name, "dataset.design")

    def several(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(header.match(names, "dataset.design"))

    way = replace(way, weight=one(way.weight), zones=one(way.zones), halves=one(way.halves))
    replicates = tuple(name for name in several(way.replicates) if name != way.weight)
    way = replace(way, strata=several(way.strata), psu=several(way.psu), replicates=replicates)
    return replace(way, programme=" or ".join(filter(None, alike)))


def _fits(way: DesignColumns, header: Header) -> bool:
    replicates = [name for pattern in way.replicates for name in header.matching(pattern)]
    return all(map(header.matching, way.names)) and way.count in (None, len(replicates))


def country_column(way: DesignColumns, header: Header) -> list[str]:
    """Return the column within which the units are numbered, if the file has one."""
    found = [name for name in header.names if _COUNTRY.fullmatch(fold(name))]
    return found[:1] if way.psu or way.strata else []


def has_weight(way: DesignColumns, columns: RawColumns) -> Flags:
    """Mark the rows whose weight is over 0. The others have no influence on anything."""
    weights = _numbers(column := columns[way.weight or ""])
    if (negative := int((weights < 0).sum())) or not (weights > 0).any():
        problem = f"is negative in {counted(negative, 'row')}" if negative else "is never over 0"
        raise DataError(f"{column.title}, the sampling weight, {problem}. {_WAY_OUT}")
    return np.asarray(weights > 0)


def read_design(
    way: DesignColumns, columns: RawColumns, whole: RawColumns, places: Positions
) -> SampleDesign:
    """Read the design of the rows in `columns`.

    `whole` has the strata and units of all that were drawn, among which they are at `places`.
    """
    weights = _numbers(columns[way.weight]) if way.weight else None
    drawn = len(next(iter(whole.values())).codes)
    design = SampleDesign(weights, factor=way.factor, drawn=drawn, lonely=way.lonely)
    if way.psu or way.strata:
        units, strata = _units_and_strata(way, whole, places, drawn)
        design = replace(design, units=units, strata=strata)
    if way.zones and way.halves:
        swings, units = _jackknife(columns[way.zones], columns[way.halves], way.mirrored)
    elif way.replicates and weights is not None:
        swings = _swings([columns[name] for name in way.replicates], weights)
        # Rows of one unit go up and down together in every replicate.
        signs = np.packbits(swings > 0, axis=1)
        units = pd.factorize(signs.view(f"S{signs.shape[1]}").ravel())[0]
    else:
        return design
    return replace(design, swings=swings, units=design.units if way.psu else units, strata=None)


def _units_and_strata(
    way: DesignColumns, whole: RawColumns, places: Positions, drawn: int
) -> tuple[Labels, Labels]:
    """Return the unit of each row at `places`, and the stratum of each unit that was drawn."""
    gaps = {name: int(((own.whole or own).codes[places] < 0).sum()) for name, own in whole.items()}
    for name in [*way.strata, *way.psu]:
        if gaps[name]:
            raise DataError(
                f"{whole[name].title}, of the sample's design, is empty in "
                f"{counted(gaps[name], 'row')}. {_WAY_OUT}"
            )
    # A country that some rows lack is the answer to a question, such as where they were born.
    countries = [name for name in whole if name not in way.names and not gaps[name]]

    def numbered(names: Sequence[str]) -> Labels:
        numbers = np.zeros(drawn, dtype=np.intp)
        for name in [*countries, *names] if names else ():
            numbers = pd.factorize(numbers * drawn + group_numbers(whole[name]))[0]
        return numbers

    units = numbered([*way.strata, *way.psu]) if way.psu else np.arange(drawn)
    strata = np.empty(units.max() + 1, dtype=np.intp)
    strata[units] = numbered(way.strata)
    is_linearised = not (way.replicates or way.zones)
    if is_linearised and np.bincount(strata)[strata[units[places]]].max() < 2:
        raise DataError(
            f"With {listed([*way.strata, *way.psu])} as the design, no stratum has two units, so "
            f"there can be no standard errors. {_WAY_OUT}"
        )
    return units[places], strata


def _numbers(column: RawColumn) -> Floats:
    """Zone 9 is a zone, even where `dataset.na` says that the answer 9 is a gap."""
    whole = (column.whole or column).with_gaps(column.meta.gaps)
    numbers, ambiguous = whole.parsed
    if ambiguous or np.isinf(numbers).any():
        cause = f'"{ambiguous}" reads in two ways: set dataset.read.decimal' if ambiguous else ""
        raise DataError(f"{column.title} cannot be read as numbers. {cause or 'One is infinite'}.")
    return np.asarray(whole.spread(numbers, np.nan))


def _complete(column: RawColumn) -> Floats:
    numbers = _numbers(column)
    if bad := int((~(numbers >= 0)).sum()):
        raise DataError(
            f"{column.title}, of the sample's design, is empty or negative in "
            f"{counted(bad, 'row')} with a weight. {_WAY_OUT}"
        )
    return numbers


def _swings(replicates: list[RawColumn], weights: Floats) -> Floats:
    swings = np.empty((len(weights), len(replicates)))
    for at, column in enumerate(replicates):
        swings[:, at] = _complete(column) / weights - 1
    if abs(typical := float(np.median(weights @ swings) / weights.sum())) > 0.5:
        raise DataError(
            f"The replicates, such as {listed([replicates[0].name])}, add up to {1 + typical:.3g} "
            f"times the weight. They must be whole weights, on its scale. {_WAY_OUT}"
        )
    return swings


def _jackknife(zones: RawColumn, halves: RawColumn, mirrored: bool) -> tuple[object, Labels]:
    """In a zone's replicate, one half counts twice and the other not at all."""
    from scipy import sparse

    zone, half = np.unique(_complete(zones), return_inverse=True)[1], _complete(halves)
    if half.max() - half.min() > 1 or half.max() > 2 or (half % 1).any():
        raise DataError(f"{halves.title} must be 0 or 1, for the halves of a zone. {_WAY_OUT}")
    # Some programmes number the halves 1 and 2.
    is_doubled = half == 1
    swings = sparse.csr_array((np.where(is_doubled, 1.0, -1.0), (np.arange(len(zone)), zone)))
    swings = sparse.hstack([swings, -swings], format="csr") if mirrored else swings
    return swings, 2 * zone + is_doubled


def summary_of(way: DesignColumns, design: SampleDesign) -> DesignSummary:
    sizes = np.bincount(design.strata) if design.strata is not None else np.zeros(0)
    present: Any = [] if design.strata is None else np.unique(design.strata[design.units])
    return DesignSummary(
        weight=way.weight,
        strata=list(way.strata),
        psu=list(way.psu),
        zones=way.zones,
        replicates=0 if design.swings is None else design.swings.shape[1],
        factor=way.factor,
        programme=way.programme,
        lonely_strata=int((sizes[present] == 1).sum()),
        lonely=way.lonely,
    )
