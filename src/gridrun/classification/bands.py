"""Group each feature's levels by their relative risk."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd

from gridrun.classification.fixed import matching
from gridrun.classification.grouping.levels import NO_GROUP, Grouper, Grouping, Levels
from gridrun.classification.logistic.terms import two_classes
from gridrun.classification.results import BandedUnit, Removal
from gridrun.core import errors
from gridrun.core.arrays import Flags, Floats, Positions, RowWeights, as_weights
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.core.result import Note

# The ENEM paper's bands, each of which includes its upper edge.
PAPER_BANDS = ("Terrible", "Very bad", "Bad", "Neutral", "Good", "Very good", "Excellent")
PAPER_EDGES = (0.5, 0.67, 0.9, 1.1, 1.5, 2.0)
# Bands that mirror each other around a ratio of 1. Each includes the edge that is nearer to 1.
_DEGREES = ("Slightly {}", "Somewhat {}", "Much {}", "Far {}")
EVEN_BANDS = (
    *(degree.format("lower") for degree in reversed(_DEGREES)),
    "Average",
    *(degree.format("higher") for degree in _DEGREES),
)
EVEN_EDGES = (1.1, 1.5, 2.5, 5.0)


@dataclass(eq=False, repr=False)
class RiskBands(Grouper):
    """Merge the levels whose ratio falls in the same band.

    `ratio` is "credit", P(level | yes) / P(level | no), or "risk", P(yes | level) / P(yes | any
    other level). `bands` is "even", or "paper" for the ENEM paper's seven. With "credit" and
    "even", the groups do not depend on which class is yes. Levels with under `min_rows` rows are
    pooled; if `ordered`, those of an ordinal or numeric column join a neighbour instead, and with
    `neighbours` its levels merge with no others. `reference` maps a feature to an answer, whose
    group is then the reference. A feature with one band is left out. `units_` has all the ratios.
    """

    ratio: str = "credit"
    min_rows: int = 20
    ordered: bool = True
    reference: Mapping[str, Any] | None = None
    bands: str = "even"
    neighbours: bool = True

    def check(self, answers: pd.DataFrame) -> None:
        """Raise for a parameter that cannot be used on these answers."""
        errors.check_choice("preprocessing.ratio", self.ratio, ("risk", "credit"))
        errors.check_whole("preprocessing.min_rows", self.min_rows, SMALLEST_GROUP)
        errors.check_flag("preprocessing.ordered", self.ordered)
        errors.check_choice("preprocessing.bands", self.bands, ("even", "paper"))
        errors.check_flag("preprocessing.neighbours", self.neighbours)
        errors.check_keys("preprocessing.reference", self.reference or {}, list(answers.columns))
        for feature, answer in (self.reference or {}).items():
            _level_of(answer, Levels.of(answers[feature], ordered=self.ordered), feature)

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        self.check(X)
        outcome, weights = two_classes(y), as_weights(sample_weight)
        self.units_: dict[str, list[BandedUnit]] = {}
        groupings = (self._band(str(name), column, outcome, weights) for name, column in X.items())
        self.groupings_ = [grouping for grouping in groupings if len(grouping.names) > 1]
        return self

    def removals(self) -> Iterator[Removal]:
        """Say why each feature that has one band was left out."""
        kept = set(self.get_feature_names_out())
        for feature, units in self.units_.items():
            if len(units) == 1:
                yield Removal(feature, "banding", Note("one_level", [self.min_rows]), None)
            elif feature not in kept:
                is_risk = self.ratio == "risk"
                ratios = np.array([u.relative_risk if is_risk else u.credit_ratio for u in units])
                farthest = ratios[np.abs(ratios - 1).argmax()]
                yield Removal(feature, "banding", Note("farthest_ratio"), farthest)

    def _band(
        self, feature: str, column: "pd.Series[Any]", outcome: Flags, weights: RowWeights
    ) -> Grouping:
        levels = Levels.of(column, ordered=self.ordered)
        cells = levels.codes(column) * np.intp(2) + outcome
        counts, weighted = (
            np.bincount(cells, w, 2 * levels.gap + 4).reshape(-1, 2) for w in (None, weights)
        )
        rows = counts.sum(axis=1)
        public = levels.public(rows.tolist())
        in_order = self.ordered and levels.reading != "nominal"
        units, sets = [], units_of(rows, self.min_rows, in_order=in_order)
        for members in sets:
            # Summed, since a difference of weights would not be exactly 0 where it should.
            others = np.delete(weighted, members, axis=0).sum(axis=0)
            risk, credit = _ratios(weighted[members].sum(axis=0), others)
            ratio = np.nan_to_num(risk if self.ratio == "risk" else credit, nan=1.0, posinf=np.inf)
            band = _paper_band(ratio) if self.bands == "paper" else _even_band(ratio)
            size, positives = int(rows[members].sum()), int(counts[members, 1].sum())
            words = levels.in_words(members, public)
            units.append(BandedUnit(feature, words, size, positives, risk, credit, band))
        self.units_[feature] = units

        named, line = [unit.band for unit in units], tuple[str, ...]()
        if in_order and self.neighbours:
            named, line = _along_the_order(named, [own == [levels.gap] for own in sets])
            names = tuple(dict.fromkeys(named))
        else:
            names = tuple(band for band in (*PAPER_BANDS, *EVEN_BANDS) if band in named)
        group_of = np.full(len(rows), NO_GROUP)
        for name, members in zip(named, sets, strict=True):
            group_of[members] = names.index(name)
        sizes, groups = tuple(rows.tolist()), tuple(group_of.tolist())
        grouping = Grouping(feature, levels, sizes, groups, public, names, line=line)
        if feature not in (self.reference or {}):
            return grouping
        group = grouping.group_of[_level_of((self.reference or {})[feature], levels, feature)]
        return grouping if group == NO_GROUP else grouping.led_by(group)


def _paper_band(ratio: float) -> str:
    return PAPER_BANDS[np.searchsorted(PAPER_EDGES, round(ratio, 12))]


def _even_band(ratio: float) -> str:
    factor = max(ratio, 1 / ratio) if ratio else np.inf
    steps = int(np.searchsorted(EVEN_EDGES, round(factor, 12)))
    return EVEN_BANDS[len(EVEN_EDGES) + (steps if ratio > 1 else -steps)]


def _along_the_order(bands: list[str], is_gap: list[bool]) -> tuple[list[str], tuple[str, ...]]:
    """Name each unit's group, and list the groups in order. A band that returns is numbered."""
    line: list[str] = []
    runs: Counter[str] = Counter()
    named = []
    for band, run in groupby(band for band, gap in zip(bands, is_gap, strict=True) if not gap):
        runs[band] += 1
        line.append(band if runs[band] == 1 else f"{band} ({runs[band]})")
        named += [line[-1] for _ in run]
    # The gaps come last, and join the first group of their band if it has one.
    return [*named, *bands[len(named) :]], tuple(line)


def _level_of(answer: object, levels: Levels, feature: str) -> int:
    if levels.reading in ("values", "ranges") and isinstance(answer, int | float):
        return int(np.searchsorted(levels.cuts, answer))
    if found := matching(answer, levels.names):
        return levels.names.index(found[0])
    raise errors.ConfigError(
        f'preprocessing.reference: no row gives the answer "{answer}" to {feature}.'
    )


def _ratios(own: Floats, others: Floats) -> tuple[float, float]:
    """Return the relative risk and the credit ratio, from counts of (no, yes)."""
    overall = own + others
    with np.errstate(divide="ignore", invalid="ignore"):
        risk = own[1] * others.sum() / (own.sum() * others[1])
        credit = own[1] * overall[0] / (overall[1] * own[0])
    return float(risk), float(credit)


def units_of(rows: Positions, min_rows: int, *, in_order: bool) -> list[list[int]]:
    """Return the sets of levels that are banded together, each with enough rows."""
    seen = np.flatnonzero(rows).tolist()
    gap = len(rows) - 2
    if in_order:
        units = _runs(rows[:gap], min_rows) + ([[gap]] if gap in seen else [])
    else:
        pool = [code for code in seen if rows[code] < min_rows]
        units = [[code] for code in seen if rows[code] >= min_rows] + ([pool] if pool else [])
    enough = [unit for unit in units if rows[unit].sum() >= min_rows]
    if not enough:
        return [seen]
    commonest = max(enough, key=lambda unit: rows[unit].max())
    commonest += [code for unit in units if rows[unit].sum() < min_rows for code in unit]
    return enough


def _runs(rows: Positions, min_rows: int) -> list[list[int]]:
    """Join the rarest level to its smaller neighbour until none is rare."""
    seen = np.flatnonzero(rows)
    if not len(seen):
        return []
    nearest = np.searchsorted((seen[1:] + seen[:-1]) / 2, np.arange(len(rows)))
    runs = [np.flatnonzero(nearest == position).tolist() for position in range(len(seen))]
    while len(runs) > 1:
        sizes = [int(rows[run].sum()) for run in runs]
        rarest = int(np.argmin(sizes))
        if sizes[rarest] >= min_rows:
            break
        neighbours = [i for i in (rarest - 1, rarest + 1) if 0 <= i < len(runs)]
        low = min(rarest, min(neighbours, key=sizes.__getitem__))
        runs[low : low + 2] = [runs[low] + runs[low + 1]]
    return runs
