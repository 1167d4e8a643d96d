"""What both studies ask of a preprocessing or selection step, whoever wrote it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from gridrun.core.arrays import Flags, Floats
from gridrun.core.errors import ConfigError
from gridrun.core.step import Step
from gridrun.core.system.memory import require_memory
from gridrun.preprocessing.representations import MinMax


def takes_answers(step: Step) -> bool:
    return step.facts.input[0] == "answers"


def min_max(given: Mapping[str, Any]) -> MinMax:
    """Return the representation that comes before a transformer which takes only numbers."""
    return MinMax(given["fill"], given["weights"])


def as_matrix(output: Any) -> Floats:
    """Return a transformer's frame, array or sparse matrix as a dense array."""
    if sparse.issparse(output):
        rows, columns = output.shape
        purpose = f"A table of {rows:,} rows and {columns:,} columns"
        require_memory(8.0 * rows * columns, purpose, "Use a preprocessing with fewer columns.")
        output = output.toarray()
    return np.ascontiguousarray(output, dtype=np.float64)


def is_built_in(step: Step) -> bool:
    return str(step.config.get("_target_")).startswith("gridrun.")


def check_parameters(step: Step, k: int) -> None:
    """Have a built-in estimator check its parameters, without fitting it."""
    try:
        getattr(step.build(k=k), "check_parameters", lambda: None)()
    except ValueError as error:
        raise ConfigError(f"{step.group}.{error}") from error


@dataclass(eq=False, repr=False)
class OnMinMax(BaseEstimator):
    """Fits a selector that takes only numbers. A feature is kept if any of its columns is."""

    selector: Any
    fill: str = "mode"
    weights: Mapping[str, float] | None = None

    def fit(self, X: Any, y: Any) -> Self:
        scaler = MinMax(self.fill, self.weights)
        self.selector.fit(scaler.fit_transform(X), y)
        widths = [column.width for column in scaler.columns_]
        features = np.arange(len(widths))
        self.support_ = np.isin(features, features.repeat(widths)[self.selector.get_support()])
        return self

    def get_support(self) -> Flags:
        return self.support_
