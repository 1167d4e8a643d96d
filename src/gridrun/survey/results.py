"""Estimates as they are stored for the report."""

from typing import Literal

from msgspec import Struct

from gridrun.core.result import Figure


class Estimate(Struct):
    """A mean or a share, with the rows behind it and its 95% interval."""

    rows: int
    value: Figure
    se: Figure
    low: Figure
    high: Figure


class OverallTest(Struct):
    kind: Literal["anova", "pearson", "wald", "rao_scott"]
    statistic: Figure
    df1: float
    df2: Figure
    p: Figure


class Line(Struct):
    """A column's mean, or an answer's share, in all the rows and then in each group.

    None stands where a figure would tell of too few rows.
    """

    answer: str | None
    cells: list[Estimate | None]


class Contrast(Struct):
    """One group less another, counted from 1. Its interval and p allow for the other pairs."""

    answer: str | None
    first: int
    second: int
    difference: Figure
    se: Figure
    low: Figure
    high: Figure
    p: Figure


class Outcome(Struct):
    """How the groups differ in one column."""

    column: str
    question: str
    # How many plausible values it has, or 1.
    values: int
    lines: list[Line]
    test: OverallTest | None
    pairs: list[Contrast]
    adjusted: list[Contrast]
    # For each answer, the groups' shares of those who gave it.
    prevalence: list[Line]


class OddsRatio(Struct):
    """How a unit of a column, or an answer, multiplies the odds of a group against the first."""

    group: int
    column: str
    answer: str | None
    reference: str | None
    ratio: Figure
    low: Figure
    high: Figure
    p: Figure
    # How many units of a quantity the ratios are for.
    step: float = 1.0


class Outcomes(Struct):
    shares: list[Estimate]
    columns: list[Outcome]
    # The columns that are held constant, and that predict membership.
    adjust: list[str]
    membership: list[OddsRatio]
    # Whether the figures allow for rows that were assigned to the wrong group.
    is_corrected: bool = False
