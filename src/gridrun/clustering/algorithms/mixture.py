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
from gridrun.core.arrays import Floats, Labels
from gridrun.core.errors import check_choice, check_positive, check_whole
from gridrun.preprocessing.weights import weighted_rows


class _Weighted(GaussianMixture):
    """scikit-learn's mixture takes no weights, so they are put into its two steps."""

    rows: Floats

    def _e_step(self, X: Floats, **options: Any) -> tuple[float, Floats]:
        densities, log_shares = self._estimate_log_prob_resp(X, **options)
        return float(np.average(densities, weights=self.rows)), log_shares

    def _m_step(self, X: Floats, log_resp: Floats, **options: Any) -> None:
        log_resp = log_resp + np.log(self.rows)[:, None]
        if self.covariance_type != "tied":
            super()._m_step(X, log_resp, **options)
            return
        # Its own step for a shared covariance takes every row to weigh 1.
        shares = np.exp(log_resp)
        sizes = shares.sum(axis=0) + 1e-14
        self.weights_, self.means_ = sizes / sizes.sum(), shares.T @ X / sizes[:, None]
        squares = X.T * self.rows @ X - self.means_.T * sizes @ self.means_
        self.covariances_ = squares / sizes.sum() + self.reg_covar * np.eye(X.shape[1])
        self.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(self.covariances_)).T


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

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_parameters()
        given = validate_data(self, X, dtype=np.float64)
        points, rows = weighted_rows(given, sample_weight)
        first = KMeans(self.n_components, random_state=self.random_state)
        start = np.unique(first.fit_predict(points, sample_weight=rows), return_inverse=True)[1]
        means, sizes = cluster_means(points, start, rows), np.bincount(start, rows)
        within = np.average((points - means[start]) ** 2, axis=0, weights=rows)
        floor = self.smoothing * (max(within.mean(), 1e-6 * points.var(axis=0).mean()) or 1.0)
        self.mixture_ = (GaussianMixture if rows is None else _Weighted)(
            len(means),
            covariance_type=self.covariance_type,
            reg_covar=floor,
            max_iter=self.max_iter,
            # The three starting values that follow replace whatever this draws.
            init_params="random_from_data",
            weights_init=sizes / sizes.sum(),
            means_init=means,
            precisions_init=self._precisions(within + floor, len(means)),
            random_state=0,
        )
        self.mixture_.rows = rows
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.labels_ = self.mixture_.fit(points).predict(given)
        self.n_iter_, self.converged_ = self.mixture_.n_iter_, self.mixture_.converged_
        unfinished = f"The mixture had not converged after {self.max_iter} iterations."
        self.notes_ = [] if self.converged_ else [f"{unfinished} Raise algo.max_iter."]
        return self

    def predict(self, X: Any) -> Labels:
        return np.asarray(self._fitted.predict(self._checked(X)))

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(self._fitted.predict_proba(self._checked(X)))

    def score_samples(self, X: Any) -> Floats:
        return np.asarray(self._fitted.score_samples(self._checked(X)))

    def bic(self, X: Any) -> float:
        return float(self._fitted.bic(self._checked(X)))

    @property
    def _fitted(self) -> GaussianMixture:
        check_is_fitted(self)
        return self.mixture_

    def _checked(self, X: Any) -> Floats:
        return np.asarray(validate_data(self, X, dtype=float, reset=False))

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
