"""Fits a user's selector, which takes numbers, to a table of answers."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from gridrun.clustering.representations import MinMax


class OnMinMax(BaseEstimator):
    """Fits a selector that takes only numbers. A feature is kept if any of its columns is."""

    def __init__(
        self, selector: Any, fill: str = "mode", weights: Mapping[str, float] | None = None
    ) -> None:
        self.selector = selector
        self.fill = fill
        self.weights = weights

    def fit(self, X: Any, y: Any) -> Self:
        scaler = MinMax(self.fill, self.weights)
        self.selector.fit(scaler.fit_transform(X), y)
        widths = [column.width for column in scaler.columns_]
        features = np.arange(len(widths))
        self.support_ = np.isin(features, features.repeat(widths)[self.selector.get_support()])
        return self

    def get_support(self) -> NDArray[np.bool_]:
        return self.support_
