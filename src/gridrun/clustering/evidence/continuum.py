"""Tables with the data's own items and correlations, and no groups: a Gaussian copula."""

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from gridrun.core.arrays import Floats

# The values of a latent normal variable at which each column's answer is tabled.
_REACH, _STEP = 4.0, 0.01
_GRID = np.arange(-_REACH, _REACH + _STEP / 2, _STEP)
_TERMS, _HALVINGS = 30, 12
# A quantity with no value as common as this has no heap, such as a floor or a ceiling makes.
_HEAP = 0.1


class Continuum:
    """Each column is a cut of a normal variable. Those correlate as the columns need them to."""

    def __init__(self, scores: Floats) -> None:
        """`scores` are standardised, with NaN for gaps."""
        self._answered = ~np.isnan(scores) * 1.0
        self._answers = np.array([_answers_along(own[~np.isnan(own)]) for own in scores.T])
        self.is_stepped = (self._answers != _GRID).any(axis=1)
        filled = np.nan_to_num(scores)
        pairs = np.maximum(self._answered.T @ self._answered, 1)
        sizes, axes = np.linalg.eigh(_latent_correlations(self._answers, filled.T @ filled / pairs))
        # Correlations found pair by pair need not fit together; this takes the nearest that do.
        root = (axes * np.sqrt(sizes.clip(0))) @ axes.T
        self._root = root / np.linalg.norm(root, axis=0) / _STEP

    def draw(self, rng: Generator) -> Floats:
        """Return a table that has the data's gaps, as zeros."""
        steps = rng.standard_normal(self._answered.shape, dtype=np.float32) @ self._root
        places = (steps + len(_GRID) / 2).astype(np.intp).clip(0, len(_GRID) - 1)
        places += np.arange(len(self._answers)) * len(_GRID)
        return np.asarray(self._answers.take(places) * self._answered)


def _answers_along(values: Floats) -> Floats:
    """Return the answer at each point of the grid. A smooth quantity is given one peak."""
    if np.unique(values, return_counts=True)[1].max() < _HEAP * len(values):
        return _GRID
    return np.asarray(np.sort(values)[(ndtr(_GRID) * len(values)).astype(np.intp)])


def _latent_correlations(answers: Floats, covariances: Floats) -> Floats:
    """Solve Mehler's series, which gives two columns' covariance from their latent correlation."""
    edges = (_GRID[1:] + _GRID[:-1]) / 2
    # Hermite's functions, scaled to length 1, each from the two before it.
    waves = [np.zeros(len(edges)), np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)]
    for n in range(1, _TERMS):
        waves.append((edges * waves[-1] - np.sqrt(n - 1) * waves[-2]) / np.sqrt(n))
    terms = np.array(waves[1:]) @ np.diff(answers).T / np.sqrt(np.arange(1, _TERMS + 1))[:, None]
    found = np.eye(len(answers))
    # A band of columns at a time, against the later ones, so that the work stays in the cache.
    for first in range(0, len(answers), 16):
        band = np.s_[first : first + 16, first:]
        products = terms[::-1, first : first + 16, None] * terms[::-1, None, first:]
        guess = np.zeros(products.shape[1:])
        for halving in range(1, _HALVINGS + 1):
            series = np.zeros_like(guess)
            for product in products:
                series += product
                series *= guess
            guess += np.where(series < covariances[band], 1, -1) / 2**halving
        found[band] = guess
    return np.triu(found, 1) + np.triu(found, 1).T + np.eye(len(found))
