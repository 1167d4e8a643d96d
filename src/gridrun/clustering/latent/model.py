"""The parameters of a latent class model, for many starts at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridrun.core.arrays import Flags, Floats, Labels

# Keeps an answer that a class has never given within reach of the next step.
_TRACE = 1e-12
# A class with so little of an item's variance has collapsed onto one value.
_LEAST_VARIANCE = 1e-5


@dataclass(frozen=True, eq=False)
class ClassModel:
    """Categorical items of some `widths`, and then so many normal ones, in standard scores.

    Its parameters are an array by start and class: the roots of the answers' probabilities, the
    means, the standard deviations, and the root of the class's share. Any point on a line through
    two such arrays is again a model, which lets the search take long steps.
    """

    widths: Labels
    normals: int
    equal_variances: bool

    @cached_property
    def answers(self) -> int:
        return int(self.widths.sum())

    def free_parameters(self, k: int) -> int:
        variances = self.normals * (1 if self.equal_variances else k)
        return k * (self.answers - len(self.widths) + self.normals + 1) - 1 + variances

    def random_starts(self, starts: int, k: int, random: np.random.RandomState) -> Floats:
        roots = np.sqrt(self._by_item(random.uniform(size=(starts, k, self.answers))))
        means = random.normal(size=(starts, k, self.normals))
        shares = np.full((starts, k, 1), k**-0.5)
        return np.concatenate([roots, means, np.ones_like(means), shares], axis=-1)

    def unpacked(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the answers' probabilities, the means, the variances and the classes' shares."""
        first, second = self.answers, self.answers + self.normals
        squares = parameters**2 + _TRACE
        shares = squares[..., -1:] / squares[..., -1:].sum(axis=-2, keepdims=True)
        variances = np.maximum(squares[..., second:-1], _LEAST_VARIANCE / 2)
        return self._by_item(squares[..., :first]), parameters[..., first:second], variances, shares

    def coefficients(self, parameters: Floats) -> Floats:
        """Return what turns a row's `terms` into the log of its joint density with each class."""
        chances, means, variances, shares = self.unpacked(parameters)
        constants = -(means**2 / variances + np.log(2 * np.pi * variances)) / 2
        parts = np.log(chances), constants, means / variances, -0.5 / variances, np.log(shares)
        return np.concatenate(parts, axis=-1)

    def fitted_to(self, sums: Floats) -> Floats:
        """Return the likeliest parameters, given the sums of the `terms` in each class."""
        first, count = self.answers, self.normals
        roots = np.sqrt(self._by_item(sums[..., :first] + _TRACE))
        sizes = sums[..., first : first + count] + _TRACE
        means = sums[..., first + count : first + 2 * count] / sizes
        variances = np.maximum(sums[..., first + 2 * count : -1] / sizes - means**2, 0)
        if self.equal_variances:
            variances[:] = (variances * sizes).sum(-2, keepdims=True) / sizes.sum(-2, keepdims=True)
        shares = sums[..., -1:] / sums[..., -1:].sum(axis=-2, keepdims=True)
        return np.concatenate([roots, means, np.sqrt(variances), np.sqrt(shares)], axis=-1)

    def collapsed(self, parameters: Floats) -> Flags:
        """Mark, by start, the normal items on which a class holds a single value."""
        spreads = parameters[..., self.answers + self.normals : -1]
        return np.asarray((spreads**2 < _LEAST_VARIANCE).any(axis=-2))

    def _by_item(self, amounts: Floats) -> Floats:
        """Return each answer's share of its item's amount."""
        if not self.answers:
            return amounts
        totals = np.add.reduceat(amounts, self._firsts, axis=-1)
        return np.asarray(amounts / totals.repeat(self.widths, axis=-1))

    @cached_property
    def _firsts(self) -> Labels:
        return np.asarray(self.widths.cumsum() - self.widths)
