"""Which rows develop a model, and which test it.

One seeded shuffle decides everything. The test rows are set aside first, so they depend only on
the seed, the test share and the groups; each sample is then the first rows of each class in what
is left. Rows that share a group, such as a school, stay on one side of every split.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from gridrun.core import errors
from gridrun.core.arrays import Flags, Floats, Labels, Positions, RowWeights, by_first_row, or_ones


@dataclass(frozen=True)
class Split:
    """Positions of rows, ascending."""

    # All that is not held out, at its natural prevalence, and the sample of it that is fitted.
    pool: Positions
    development: Positions
    held_out: Positions
    test: Positions


@dataclass(frozen=True)
class Sampling:
    """The settings of a file under conf/sampling."""

    # "none", "undersample" or "weights".
    balance: str = "none"
    # The most rows of development and test together.
    size: int | None = None
    test_share: float = 0.2
    stratify: bool = True
    folds: int | None = None
    # A column, "auto" or "none".
    groups: str | None = "auto"
    # The AUC's: "score" or "delong".
    interval: str = "score"

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Sampling":
        errors.check_keys("sampling", config, [field.name for field in fields(cls)])
        sampling = cls(**config)
        errors.check_choice(
            "sampling.balance", sampling.balance, ("none", "undersample", "weights")
        )
        errors.check_between("sampling.test_share", sampling.test_share, 0, 0.9)
        errors.check_flag("sampling.stratify", sampling.stratify)
        if sampling.size is not None:
            errors.check_whole("sampling.size", sampling.size, 10)
        if sampling.folds is not None:
            errors.check_whole("sampling.folds", sampling.folds, 2, 100)
        errors.check_choice("sampling.interval", sampling.interval, ("score", "delong"))
        is_name = not isinstance(sampling.groups, list | dict)
        errors.require(is_name, "sampling.groups", sampling.groups, "one column, auto or none")
        return sampling

    def split(
        self, rows: Positions, positive: Flags, seed: int, groups: Labels | None = None
    ) -> Split:
        """Split some rows of a table. `positive` and `groups` cover the whole table."""
        group, sizes, strata = _groups_of(rows, positive, groups)
        turn, is_held = shuffled(np.arange(len(sizes)), seed), np.zeros(len(sizes), dtype=bool)
        for stratum in (False, True):
            members = turn[(strata[turn] & self.stratify) == stratum]
            wanted = round(self.test_share * int(sizes[members].sum()))
            # A group is held out if its middle row is among those that are wanted.
            is_held[members] = sizes[members].cumsum() - sizes[members] / 2 < wanted
        order = turn if groups is None else shuffled(np.arange(len(rows)), seed)
        held = is_held[group[order]]
        pool, held_out = rows[order[~held]], rows[order[held]]
        test_size = None if self.size is None else round(self.size * self.test_share)
        development_size = None if self.size is None else self.size - (test_size or 0)
        balanced = self.balance == "undersample"
        development = draw(pool, positive, development_size, balanced=balanced)
        test = draw(held_out, positive, test_size, balanced=balanced)
        return Split(np.sort(pool), development, np.sort(held_out), test)

    def weights(self, outcome: Flags, sampled: RowWeights = None) -> RowWeights:
        """Return the weights of a fit, from the rows' `sampled` ones, which get an average of 1.

        Those that make the classes equal add up to Kish's effective size, so that AIC and p-values
        claim no more than the rows can tell.
        """
        sampled = None if sampled is None else sampled / sampled.mean()
        if self.balance == "weights":
            return 2 * balancing(outcome, sampled)
        if self.balance == "none" or sampled is None:
            return sampled
        weights = balancing(outcome, sampled)
        return weights / (weights.mean() or 1.0)


def balancing(outcome: Flags, weights: RowWeights) -> Floats:
    """Return weights under which the two classes count equally."""
    share = float(np.average(outcome, weights=weights))
    return np.where(outcome, 1 - share, share) * or_ones(weights, len(outcome))


def folds_of(
    rows: Positions, positive: Flags, count: int, seed: int, groups: Labels | None = None
) -> Iterator[Flags]:
    """Mark each stratified fold of the rows in turn."""
    group, sizes, strata = _groups_of(rows, positive, groups)
    turn = shuffled(np.arange(len(sizes)), seed)
    turn = turn[np.argsort(strata[turn], kind="stable")]
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[turn] = np.arange(len(sizes)) % count
    return (fold[group] == number for number in range(min(count, len(sizes))))


def _groups_of(
    rows: Positions, positive: Flags, groups: Labels | None
) -> tuple[Labels, Labels, Flags]:
    """Return each row's group, the groups' sizes, and which have over their share of positives."""
    if groups is None:
        return np.arange(len(rows)), np.ones(len(rows), dtype=np.intp), positive[rows]
    _, group = by_first_row(groups[rows])
    sizes = np.bincount(group)
    return group, sizes, np.bincount(group, positive[rows]) > sizes * positive[rows].mean()


def shuffled(rows: Positions, seed: int) -> Positions:
    # Unlike a Generator's, RandomState's stream is the same in every version of NumPy.
    return np.random.RandomState(seed % 2**32).permutation(rows)


def draw(order: Positions, positive: Flags, size: int | None, *, balanced: bool) -> Positions:
    """Take at most `size` of some shuffled rows: as many of each class, or in proportion."""
    yes, no = order[positive[order]], order[~positive[order]]
    size = len(order) if size is None else min(size, len(order))
    if balanced:
        positives = negatives = min(len(yes), len(no), size // 2)
    else:
        positives = round(size * len(yes) / max(len(order), 1))
        negatives = size - positives
    return np.sort(np.concatenate([yes[:positives], no[:negatives]]))
