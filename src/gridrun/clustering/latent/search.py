"""Finds a latent class model's highest likelihood, by EM from many starts side by side.

The starts run in rounds, in single precision, and the worse half is dropped after each. The last
few run to the end in double precision. SQUAREM (Varadhan and Roland, 2008) lengthens the steps.
The best fits are then shaken and run again, for as long as that finds a better one.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gridrun.clustering.latent.model import ClassModel
from gridrun.core.arrays import Flags, Floats, blocks

FINALISTS = 4
CYCLES_A_ROUND = 10
MOST_SHAKES = 4
# With more distinct rows, the first rounds use a sample.
SAMPLE_ROWS = 6000
# A start has settled when a cycle adds under this to a row's log-likelihood.
SETTLED_ROUGHLY, SETTLED = 1e-6, 1e-11
# Starts that end this close, for each row, found the same fit.
SAME_FIT = 1e-6
# So many scores at a time stay in the processor's cache.
_SCORES = 2**16


@dataclass(frozen=True)
class Found:
    parameters: Floats
    cycles: int
    converged: bool
    # Whether another start ended at the same likelihood.
    found_again: bool


@dataclass(frozen=True)
class _Rows:
    """Distinct rows' terms, and their shares of the weight, which set the precision."""

    terms: Any
    shares: Any

    @classmethod
    def of(cls, terms: Any, shares: Floats, precision: type) -> "_Rows":
        """A large table stays as it is, and each step converts a block at a time."""
        is_small = len(terms) <= SAMPLE_ROWS
        return cls(terms.astype(precision) if is_small else terms, shares.astype(precision))


def best_fit(
    model: ClassModel,
    terms: Floats,
    weights: Floats,
    k: int,
    starts: int,
    most_cycles: int,
    random: np.random.RandomState,
) -> Found:
    """Return the best fit that has not collapsed, if there is any."""
    whole, rough = (_Rows.of(terms, weights / weights.sum(), own) for own in (float, np.float32))
    sample = _sample(rough, random) if len(terms) > SAMPLE_ROWS else rough

    def finish(parameters: Floats) -> tuple[Found, Floats, Floats]:
        finalists = _finalists(model, sample, rough, parameters)
        finalists, heights, moving, cycles = _climb(model, whole, finalists, most_cycles, SETTLED)
        order = _best_first(model, finalists, heights)
        found_again = (np.abs(heights - heights[order[0]]) < SAME_FIT).sum() > 1
        best = Found(finalists[order[0]], cycles, not moving[order[0]], bool(found_again))
        return best, finalists[order], heights[order]

    best, finalists, heights = finish(model.random_starts(starts if k > 1 else 2, k, random))
    # With many rows the optima are few, and starts that all agree have found the best.
    is_plain = k == 1 or (sample is not rough and np.ptp(heights) < SAME_FIT)
    for _ in range(0 if is_plain else MOST_SHAKES):
        rival, others, reached = finish(_shaken(model, finalists, starts // 2 + 1, random))
        pair = np.array([best.parameters, rival.parameters])
        if _best_first(model, pair, np.array([heights[0] + SAME_FIT, reached[0]]))[0] == 0:
            break
        # These starts lean on the earlier fits, so they confirm nothing.
        best, finalists, heights = replace(rival, found_again=False), others, reached
    return best


def _finalists(model: ClassModel, sample: _Rows, rows: _Rows, parameters: Floats) -> Floats:
    moving, heights = np.ones(len(parameters), dtype=bool), np.zeros(len(parameters))
    while len(parameters) > FINALISTS:
        if sample is not rows and len(parameters) <= 2 * FINALISTS:
            sample, moving = rows, np.ones(len(parameters), dtype=bool)
        if moving.any():
            parameters[moving], heights[moving], moving[moving], _ = _climb(
                model, sample, parameters[moving], CYCLES_A_ROUND, SETTLED_ROUGHLY
            )
        kept = _best_first(model, parameters, heights)[: max(len(parameters) // 2, FINALISTS)]
        parameters, heights, moving = parameters[kept], heights[kept], moving[kept]
    return parameters


def _shaken(model: ClassModel, fits: Floats, count: int, random: np.random.RandomState) -> Floats:
    """Return starts between some good fits and random ones, half of them with one class anew."""
    k = fits.shape[1]
    pull = random.uniform(0.1, 0.6, (count, 1, 1)).repeat(k, axis=1)
    pull[np.arange(0, count, 2), random.randint(k, size=(count + 1) // 2)] = 1
    near = fits[np.arange(count) // 2 % len(fits)]
    return np.asarray(near + pull * (model.random_starts(count, k, random) - near))


def _sample(rows: _Rows, random: np.random.RandomState) -> _Rows:
    """Draw rows at even steps along their weights."""
    ends = rows.shares.cumsum(dtype=np.float64)
    places = (np.arange(SAMPLE_ROWS) + random.uniform()) * ends[-1] / SAMPLE_ROWS
    drawn, times = np.unique(ends.searchsorted(places), return_counts=True)
    return _Rows.of(rows.terms[drawn], times / SAMPLE_ROWS, np.float32)


def _best_first(model: ClassModel, parameters: Floats, heights: Floats) -> Any:
    # A collapsed class has an endless likelihood, which is no sign of a good fit.
    return np.lexsort((-heights, model.collapsed(parameters).any(axis=-1)))


def _climb(
    model: ClassModel, rows: _Rows, parameters: Floats, most: int, settled: float
) -> tuple[Floats, Floats, Flags, int]:
    """Return the starts improved, their log-likelihoods, which still move, and the cycles taken."""
    parameters, count = parameters.copy(), len(parameters)
    heights, longest = np.full(count, -np.inf), np.full(count, 4.0)
    moving, cycles = np.ones(count, dtype=bool), 0
    while moving.any() and cycles < most:
        before = parameters[moving]
        once, _ = _step(model, rows, before)
        twice, plain = _step(model, rows, once)
        first, bend = once - before, twice - 2 * once + before
        ratio = (first**2).sum(axis=(1, 2)) / ((bend**2).sum(axis=(1, 2)) + 1e-300)
        length = np.sqrt(ratio).clip(1, longest[moving])[:, None, None]
        leapt, height = _step(model, rows, before + 2 * length * first + length**2 * bend)
        is_better = height >= plain
        after = np.where(is_better[:, None, None], leapt, twice)
        height = np.where(is_better, height, plain)
        longest[moving] = (length.ravel() * np.where(is_better, 4, 0.5)).clip(min=2)
        goes_on = (height - heights[moving] > settled) & ~model.collapsed(after).any(axis=-1)
        parameters[moving], heights[moving], moving[moving] = after, height, goes_on
        cycles += 1
    return parameters, heights, moving, cycles


def _step(model: ClassModel, rows: _Rows, parameters: Floats) -> tuple[Floats, Floats]:
    """Return the parameters after a step of EM, and the mean log-likelihood before it."""
    starts, k, _ = parameters.shape
    lines = model.coefficients(parameters).reshape(starts * k, -1).astype(rows.shares.dtype)
    sums, heights = np.zeros(lines.shape), np.zeros(starts)
    for part in blocks(len(rows.terms), max(_SCORES // max(lines.shape), 256)):
        block, shares = rows.terms[part].astype(lines.dtype, copy=False), rows.shares[part]
        scores = (lines @ block.T).reshape(starts, k, -1)
        top = scores.max(axis=1, keepdims=True)
        scores -= top
        # Smaller numbers add nothing, and processors are slow on the very smallest.
        np.exp(np.maximum(scores, -40, out=scores), out=scores)
        totals = scores.sum(axis=1, keepdims=True)
        heights += (top + np.log(totals))[:, 0] @ shares
        scores *= shares / totals
        sums += scores.reshape(starts * k, -1) @ block
    return model.fitted_to(sums.reshape(starts, k, -1)), heights
