"""A Gaussian mixture that does not collapse onto one answer."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import check_is_fitted, validate_data

from gridrun.clustering.algorithms.kmeans import KMeans
from gridrun.clustering.indices import cluster_means
from gridrun.core.arrays import Labels
from gridrun.core.errors import check_choice, check_positive, check_whole


@dataclass(eq=False, repr=False)
class Mixture(ClusterMixin, BaseEstimator):
    """scikit-learn's `GaussianMixture`, started from the best of ten K-means solutions.

    Answers are discrete, so a component can gain without limit by holding the rows that gave one
    answer. Adding `smoothing` times the mean variance within clusters to each prevents that.
    """

    n_components: int = 3
    covariance_type: str = "diag"
    smoothing: float = 0.1
    max_iter: int = 200
    random_state: Any = None

    def check_parameters(self) -> None:
        check_whole("n_components", self.n_components)
        check_choice("covariance_type", self.covariance_type, ("diag", "spherical", "tied", "full"))
        check_positive("smoothing", self.smoothing)
        check_whole("max_iter", self.max_iter)

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_parameters()
        points = validate_data(self, X, dtype=np.float64)
        found = KMeans(self.n_components, random_state=self.random_state).fit(points).labels_
        start = np.unique(found, return_inverse=True)[1]
        means = cluster_means(points, start)
        within = (points - means[start]).var(axis=0)
        floor = self.smoothing * (max(within.mean(), 1e-6 * points.var(axis=0).mean()) or 1.0)
        self.mixture_ = GaussianMixture(
            len(means),
            covariance_type=self.covariance_type,
            reg_covar=floor,
            max_iter=self.max_iter,
            # The three starting values that follow replace whatever this draws.
            init_params="random_from_data",
            weights_init=np.bincount(start) / len(start),
            means_init=means,
            precisions_init=self._precisions(within + floor, len(means)),
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.labels_ = self.mixture_.fit_predict(points)
        self.n_iter_, self.converged_ = self.mixture_.n_iter_, self.mixture_.converged_
        unfinished = f"The mixture had not converged after {self.max_iter} iterations."
        self.notes_ = [] if self.converged_ else [f"{unfinished} Raise algo.max_iter."]
        return self

    def predict(self, X: Any) -> Labels:
        check_is_fitted(self)
        labels: Labels = self.mixture_.predict(validate_data(self, X, dtype=float, reset=False))
        return labels

    def _precisions(self, variances: Any, k: int) -> Any:
        """Return the same pooled precisions for every component, in the shape that it needs."""
        match self.covariance_type:
            case "spherical":
                return np.full(k, 1 / variances.mean())
            case "diag":
                return np.tile(1 / variances, (k, 1))
            case "tied":
                return np.diag(1 / variances)
        return np.tile(np.diag(1 / variances), (k, 1, 1))
