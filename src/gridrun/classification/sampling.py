"""Which rows develop a model, and which test it.

One seeded shuffle decides everything. The test rows are set aside first, so they depend only on
the seed and the test share; each sample is then the first rows of each class in what is left.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from gridrun.core import errors
from gridrun.core.arrays import Flags, Floats, Positions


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
        return sampling

    def split(self, rows: Positions, positive: Flags, seed: int) -> Split:
        """Split some rows of a table. `positive` covers the whole table."""
        order = shuffled(rows, seed)
        held = np.zeros(len(order), dtype=bool)
        strata = positive[order] if self.stratify else np.zeros_like(held)
        for stratum in (False, True):
            members = np.flatnonzero(strata == stratum)
            held[members[: round(self.test_share * len(members))]] = True
        pool, held_out = order[~held], order[held]
        test_size = None if self.size is None else round(self.size * self.test_share)
        development_size = None if self.size is None else self.size - (test_size or 0)
        balanced = self.balance == "undersample"
        development = draw(pool, positive, development_size, balanced=balanced)
        test = draw(held_out, positive, test_size, balanced=balanced)
        return Split(np.sort(pool), development, np.sort(held_out), test)

    def weights(self, outcome: Flags) -> Floats | None:
        """Return weights that make the classes equal, if this sampling has any.

        They add up to Kish's effective size, so that AIC and p-values claim no more than the rows
        can tell.
        """
        if self.balance != "weights":
            return None
        share = float(outcome.mean())
        return np.where(outcome, 2 * (1 - share), 2 * share)

    def cross_validation(self, rows: Positions, positive: Flags, seed: int) -> Iterator[Flags]:
        """Mark each stratified fold of the rows in turn."""
        order = shuffled(np.arange(len(rows)), seed)
        order = order[np.argsort(positive[rows][order], kind="stable")]
        fold = np.empty(len(rows), dtype=np.intp)
        fold[order] = np.arange(len(rows)) % (self.folds or 1)
        return (fold == number for number in range(min(self.folds or 0, len(rows))))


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
