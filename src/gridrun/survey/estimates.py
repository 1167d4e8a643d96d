"""Means and shares within groups, for every replicate and plausible value at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridrun.core.arrays import Flags, Floats, Positions, or_ones
from gridrun.data.design import SampleDesign
from gridrun.survey.variance import between_values, covariance, totals


@dataclass(frozen=True, eq=False)
class Estimates:
    """Some estimates, with their covariance from sampling and between plausible values."""

    values: Floats
    sampling: Floats
    # The degrees of freedom of each one's sampling variance.
    sampling_df: Floats
    # A line for each plausible value, as `between_values` gives them.
    between: Floats
    # Whether they are of separate simple samples, so that a difference has Welch's df.
    are_separate: bool = False

    @classmethod
    def of(cls, values: Floats, sampling: Floats, df: float | Floats) -> "Estimates":
        return cls(values, sampling, np.full(len(values), df, float), np.zeros((1, len(values))))

    @classmethod
    def pooled(cls, each: Sequence["Estimates"]) -> "Estimates":
        """Pool the estimates from each plausible value by Rubin's rules."""
        values = np.array([own.values for own in each])
        sampling = np.mean([own.sampling for own in each], axis=0)
        between = between_values(values)
        return replace(each[0], values=values.mean(axis=0), sampling=sampling, between=between)

    @property
    def covariance(self) -> Floats:
        return self.sampling + self.between.T @ self.between

    @property
    def se(self) -> Floats:
        return np.asarray(np.sqrt(self.covariance.diagonal().clip(0)))

    @property
    def df(self) -> Floats:
        """Satterthwaite's degrees of freedom, of the sampling and the values together."""
        parts = np.array([self.sampling.diagonal(), (self.between**2).sum(axis=0)])
        own = np.array([self.sampling_df, np.full(len(self.values), max(len(self.between) - 1, 1))])
        return np.fmin(_satterthwaite(parts, own), self.sampling_df)

    def combined(self, lines: Floats) -> "Estimates":
        """Return some weighted sums of them, such as differences."""
        used = np.flatnonzero(lines.any(axis=0))
        lines, sampling = lines[:, used], self.sampling[np.ix_(used, used)]
        # An estimate that is missing spoils only the sums that it is in.
        known = ~np.isnan(self.values[used] + sampling.diagonal())
        spoilt = np.where(lines[:, ~known].any(axis=1), np.nan, 0.0)
        df = np.full(len(lines), self.sampling_df[used].min(initial=np.inf))
        if self.are_separate:
            parts = (lines**2 * np.nan_to_num(sampling.diagonal())).T
            welch = _satterthwaite(parts, self.sampling_df[used, None])
            df = np.where(np.isnan(welch), df, welch)
        values = lines @ np.nan_to_num(self.values[used]) + spoilt
        sampling = lines @ np.nan_to_num(sampling) @ lines.T + spoilt
        return Estimates(values, sampling, df, np.nan_to_num(self.between[:, used]) @ lines.T)


def _satterthwaite(variances: Floats, df: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(variances.sum(axis=0) ** 2 / (variances**2 / df).sum(axis=0))


def means(design: SampleDesign, members: Floats, columns: Sequence[Floats]) -> Estimates:
    """Return each group's mean of each column, group by group, pooled over plausible values.

    `members` has each row's part in each group. `columns` has a matrix for each plausible value,
    or only one, with NaN where a row has no answer. A share is the mean of an indicator.
    """
    values = np.hstack(columns)
    known = ~np.isnan(values)
    values = np.where(known, values, 0.0)
    weighted = members * or_ones(design.weights, len(members))[:, None]
    sums, sizes = weighted.T @ values, weighted.T @ known
    with np.errstate(divide="ignore", invalid="ignore"):
        found = np.where(sizes > 0, sums / sizes, np.nan)
        sampling = _sampling_covariance(design, weighted, values, known, found, sizes)
    df = np.full(found.size, float(design.df(known.any(axis=1) & members.any(axis=1))))
    if design.is_simple:
        df = sizes.ravel() - 1
        corrections = np.sqrt(
            np.where(df > 0, (df + 1) / df.clip(1), np.nan) * (1 - 1 / len(known))
        )
        sampling *= np.outer(corrections, corrections)
    places = np.arange(found.size).reshape(len(found), len(columns), -1)
    each = [
        Estimates.of(found.ravel()[own], sampling[np.ix_(own, own)], df[own])
        for own in places.swapaxes(0, 1).reshape(len(columns), -1)
    ]
    return replace(Estimates.pooled(each), are_separate=design.is_simple)


def _sampling_covariance(
    design: SampleDesign,
    weighted: Floats,
    values: Floats,
    known: Flags,
    found: Floats,
    sizes: Floats,
) -> Floats:
    rows = len(values)

    def by_group(block: slice, columns: Floats) -> Floats:
        return (weighted[block, :, None] * columns).reshape(len(columns), -1)

    if design.swings is None:

        def influence(block: slice) -> Floats:
            return by_group(block, (values[block, None] - found) * known[block, None] / sizes)

        return covariance(design, influence, rows)
    # Each replicate's mean is exact: its totals are the whole sample's, and what it adds to them.
    both = np.hstack([values, known])
    added = totals(design, lambda block: by_group(block, both[block, None]), rows)
    more_sums, more_sizes = np.split(added.reshape(len(added), len(found), -1), 2, axis=2)
    left = np.where(sizes + more_sizes > 1e-9 * sizes, sizes + more_sizes, np.nan)
    deviations = ((more_sums - found * more_sizes) / left).reshape(len(added), -1)
    return np.asarray(design.factor * deviations.T @ deviations)


def indicators(codes: Positions, count: int) -> Floats:
    """Return a 0/1 column for each code from 0, with NaN in the rows whose code is negative."""
    return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(count))
