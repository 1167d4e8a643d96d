"""How much of a clustering survives other samples of its rows, and other orders of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gridrun.cell import Json
from gridrun.clustering.compare import adjusted_rand
from gridrun.clustering.fitted import Floats, Labels, Space

# Clusters the listed rows afresh, in that order.
Refit = Callable[[Labels], Labels]

# Hennig's readings of a cluster's mean Jaccard.
STABLE, DOUBTFUL, DISSOLVED = 0.75, 0.6, 0.5
MOST_ROWS_SHUFFLED = 5000


def take_rows(space: Space, rows: Labels) -> Space:
    """Return the space of some of the rows, in the order listed."""
    square = space.form == "distances"
    points = space.points[np.ix_(rows, rows)] if square else space.points[rows]
    return replace(space, points=points, answers=space.answers.take(rows))


def resampled_rows(count: int, resamples: int, seed: int) -> Iterator[Labels]:
    """Yield bootstrap samples. A row drawn twice is taken once, as in `fpc::clusterboot`."""
    rng = np.random.default_rng(seed)
    for _ in range(resamples):
        yield np.flatnonzero(np.bincount(rng.integers(count, size=count)))


def best_jaccards(labels: Labels, found: Labels, clusters: int) -> Floats:
    """Return each cluster's Jaccard with the most similar one found; NaN if it has no row."""
    # The first line and column are noise, which matches nothing.
    width = max(int(found.max()), 0) + 2
    table = np.bincount((labels + 1) * width + found + 1, minlength=(clusters + 1) * width)
    table = table.reshape(-1, width)
    sizes = table.sum(axis=1, keepdims=True)
    jaccards = table / np.maximum(sizes + table.sum(axis=0) - table, 1)
    return np.where(sizes[1:, 0] > 0, jaccards[1:, 1:].max(axis=1), np.nan)


def bootstrap_jaccard(labels: Labels, refit: Refit, resamples: int, seed: int = 0) -> Json:
    """Return each cluster's mean Jaccard over the resamples that drew it (Hennig's method)."""
    clusters = int(labels.max()) + 1
    jaccards = np.array(
        [
            best_jaccards(labels[rows], refit(rows), clusters)
            for rows in resampled_rows(len(labels), resamples, seed)
        ]
    )
    drawn = np.maximum(np.isfinite(jaccards).sum(axis=0), 1)
    means = np.nansum(jaccards, axis=0) / drawn
    return {
        "resamples": resamples,
        "jaccard": means,
        "dissolved": (jaccards <= DISSOLVED).sum(axis=0) / drawn,
        "recovered": (jaccards > STABLE).sum(axis=0) / drawn,
        "verdicts": [
            "stable" if mean >= STABLE else "doubtful" if mean >= DOUBTFUL else "unstable"
            for mean in means.round(9)
        ],
    }


def order_agreement(labels: Labels, refit: Refit, shuffles: int, seed: int = 0) -> Json:
    """Return the adjusted Rand index between the clusters and those of the rows shuffled."""
    rng, count = np.random.default_rng(seed), len(labels)
    rows = np.arange(count)
    if count > MOST_ROWS_SHUFFLED:
        rows = np.sort(rng.choice(count, MOST_ROWS_SHUFFLED, replace=False))
        labels = refit(rows)
    orders = (rng.permutation(len(rows)) for _ in range(shuffles))
    indices = [adjusted_rand(labels[order], refit(rows[order])) for order in orders]
    return {
        "shuffles": shuffles,
        "rows": len(rows),
        "sampled": len(rows) < count,
        "median": float(np.median(indices)),
        "least": min(indices),
    }
