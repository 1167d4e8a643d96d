"""K-modes: clusters around their commonest answers, by the count of answers that differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from gridrun.clustering.algorithms.kmeans import KMeans, sample_for_starts
from gridrun.clustering.indices import cluster_means
from gridrun.core.arrays import Floats, Labels, by_size, first_least, or_ones, taken
from gridrun.core.errors import check_whole
from gridrun.preprocessing.coding import design, encode, learn_and_encode
from gridrun.preprocessing.selection import typed_frame
from gridrun.preprocessing.weights import weighted_rows


@dataclass(eq=False, repr=False)
class KModes(ClusterMixin, BaseEstimator):
    """Huang's K-modes on a typed frame, from the modes of `n_init` K-means solutions.

    Every column is read as nominal, and a quantity is first cut at its deciles. `fill` and
    `weights` are as in a dataset's YAML. `modes_` holds positions among the `columns_`' levels,
    and `matches_` the same as indicators times their column's weight.
    """

    n_clusters: int = 3
    n_init: int = 10
    max_iter: int = 100
    fill: str = "mode"
    weights: Mapping[str, float] | None = None
    random_state: Any = None

    def check_parameters(self) -> None:
        for name in ("n_clusters", "n_init", "max_iter"):
            check_whole(name, getattr(self, name))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_parameters()
        given, random = typed_frame(self, X), check_random_state(self.random_state)
        answers, rows = weighted_rows(given, sample_weight)
        self.columns_, codes = learn_and_encode(answers, self.fill, self.weights, "banded", rows)
        widths = np.array([column.width for column in self.columns_])
        self._starts, self._owner = widths.cumsum() - widths, np.repeat(range(len(widths)), widths)
        self._weights = np.array([column.weight for column in self.columns_])
        chosen = design(self.columns_, codes)
        # Modes move in whole steps and stick at once; means on the indicators find the way first.
        drawn = sample_for_starts(len(chosen), random)
        some, counts = chosen[drawn], taken(rows, drawn)
        points = some * np.sqrt(self._weights[self._owner])
        means = KMeans(self.n_clusters, n_init=1, max_iter=20, random_state=random)
        found = (means.fit_predict(points, sample_weight=counts) for _ in range(self.n_init))
        starts = (self._modes(cluster_means(some, by_size(own, counts), counts)) for own in found)
        runs = [self._improve(chosen, start, or_ones(rows, len(chosen))) for start in starts]
        best = int(first_least(np.array([cost for _, cost, _ in runs])))
        self.modes_, self.cost_, self.n_iter_ = runs[best]
        self.matches_ = self._weights[self._owner] - self._others(self.modes_)
        if len(answers) < len(given):
            chosen = design(self.columns_, encode(self.columns_, given))
        self.labels_ = first_least(self._mismatches(chosen, self.modes_), axis=0)
        return self

    def predict(self, X: Any) -> Labels:
        check_is_fitted(self)
        chosen = design(self.columns_, encode(self.columns_, typed_frame(self, X, reset=False)))
        return first_least(self._mismatches(chosen, self.modes_), axis=0)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _mismatches(self, chosen: Floats, modes: Labels) -> Floats:
        """Return the weight of the answers in which each mode (a line) and each row differ."""
        return self._others(modes) @ chosen.T

    def _others(self, modes: Labels) -> Floats:
        others = np.tile(self._weights[self._owner], (len(modes), 1))
        np.put_along_axis(others, modes + self._starts, 0.0, axis=1)
        return others

    def _modes(self, counts: Floats) -> Labels:
        """Return each line's commonest level in each column, the first on a tie."""
        order = np.lexsort((-counts, np.broadcast_to(self._owner, counts.shape)))
        modes: Labels = order[:, self._starts] - self._starts
        return modes

    def _improve(self, chosen: Floats, modes: Labels, rows: Floats) -> tuple[Labels, float, int]:
        iterations, moving = 0, True
        while moving and iterations < self.max_iter:
            labels = first_least(self._mismatches(chosen, modes), axis=0)
            member = labels == np.arange(len(modes))[:, None]
            moved = np.where(
                member.any(axis=1)[:, None], self._modes(member * rows @ chosen), modes
            )
            iterations, moving, modes = iterations + 1, not np.array_equal(moved, modes), moved
        return modes, float(self._mismatches(chosen, modes).min(axis=0) @ rows), iterations
