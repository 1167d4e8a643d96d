"""Rows' weights, as scikit-learn's estimators take them."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import _check_sample_weight, has_fit_parameter

from gridrun.core.arrays import RowWeights
from gridrun.core.plain import Json


def checked_weights(sample_weight: Any, rows: int) -> RowWeights:
    """Return `sample_weight` as floats, or raise as scikit-learn does."""
    if sample_weight is None:
        return None
    weights = _check_sample_weight(sample_weight, np.empty(rows), ensure_non_negative=True)
    return np.asarray(weights, dtype=np.float64)


def weighted_rows(data: Any, sample_weight: Any) -> tuple[Any, RowWeights]:
    """Return the rows whose weight is over 0, and their weights. The others take no part."""
    weights = checked_weights(sample_weight, len(data))
    if weights is None or weights.all():
        return data, weights
    return data[weights > 0], weights[weights > 0]


def last_step(estimator: Any) -> tuple[Any, str]:
    """Return what a scikit-learn Pipeline ends in, and the prefix of that step's parameters."""
    prefix = ""
    while isinstance(getattr(estimator, "steps", None), list):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


def weights_argument(estimator: Any, weights: RowWeights) -> Json:
    """Return what hands weights to an estimator's `fit`: nothing, if it takes none."""
    last, prefix = last_step(estimator)
    # A search passes on whatever it is given.
    fitted = last.estimator if hasattr(last, "scoring") and hasattr(last, "estimator") else last
    takes = weights is not None and has_fit_parameter(fitted, "sample_weight")
    return {f"{prefix}sample_weight": weights} if takes else {}


def metric_weights(metric: Callable[..., Any], weights: RowWeights) -> Json:
    """Return what hands weights to a user's metric: nothing, if it takes none."""
    takes = weights is not None and "sample_weight" in inspect.signature(metric).parameters
    return {"sample_weight": weights} if takes else {}
