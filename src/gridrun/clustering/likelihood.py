"""What a mixture model says of its own fit, whether it is gridrun's or a user's."""

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
from scipy.special import entr

from gridrun.core.arrays import Floats, RowWeights, or_ones


@dataclass(frozen=True, eq=False)
class ModelFit:
    # Its columns of the results.
    statistics: dict[str, float]
    # Each row's probability of each class, as the model numbers them.
    probabilities: Floats


def is_mixture(estimator: object) -> bool:
    """Say whether an estimator has the methods of scikit-learn's mixtures."""
    return all(hasattr(estimator, name) for name in ("bic", "score_samples", "predict_proba"))


def model_fit(estimator: Any, data: Any, weights: RowWeights) -> ModelFit:
    """Weights are scaled to average 1, so that the criteria claim no more rows than there are."""
    rows = len(data)
    if hasattr(estimator, "answer_probabilities_"):
        by_row, probabilities = estimator.log_likelihoods_, estimator.probabilities_
    else:
        by_row = np.asarray(estimator.score_samples(data))
        probabilities = np.asarray(estimator.predict_proba(data), dtype=float)
    parameters = getattr(estimator, "n_parameters_", None)
    if parameters is None:
        parameters = round((estimator.bic(data) + 2 * by_row.sum()) / log(rows))
    shares = or_ones(weights, rows) / or_ones(weights, rows).sum()
    loglik, k = rows * float(shares @ by_row), probabilities.shape[1]
    statistics = {
        "loglik": loglik,
        "parameters": parameters,
        "aic": 2 * parameters - 2 * loglik,
        "bic": log(rows) * parameters - 2 * loglik,
        "abic": log((rows + 2) / 24) * parameters - 2 * loglik,
        "entropy": 1 - (shares @ entr(probabilities)).sum() / log(k) if k > 1 else np.nan,
        "smallest_share": (shares @ probabilities).min(),
    }
    return ModelFit({name: float(value) for name, value in statistics.items()}, probabilities)
