"""The space that rows are clustered in, and a clustering in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any, Literal

import numpy as np
import pandas as pd

from gridrun.clustering.likelihood import ModelFit
from gridrun.core.arrays import Floats, Labels, RowWeights
from gridrun.core.cell import Cell
from gridrun.core.errors import DataError, Skipped
from gridrun.core.step import Step
from gridrun.preprocessing.steps import as_matrix, min_max, takes_answers
from gridrun.preprocessing.weights import weights_argument


@dataclass(frozen=True, eq=False)
class Space:
    """The rows as one preprocessing and selection present them. Cells share one object."""

    # The usable rows and the selected features, typed, with their gaps.
    answers: pd.DataFrame
    # A row a case: its coordinates, or its distances to every case.
    points: Floats
    form: Literal["features", "distances"]
    transformer: Any
    seconds: float = 0.0
    # How many times each row counts, and whether the preprocessing allowed for that.
    weights: RowWeights = None
    is_weighted: bool = True


@dataclass(frozen=True, eq=False)
class Clustering:
    cell: Cell
    space: Space
    # From 0, by falling size and then by first row; NOISE for a row in no cluster.
    labels: Labels
    # The algorithm's own label for each of our clusters.
    own_numbers: Any
    # The fitted objects, by config group.
    estimators: Mapping[str, Any]
    # Fits the same algorithm afresh, with the same k, on another space.
    refit: Callable[[Space], Labels]
    # SciPy's linkage matrix over the rows, for a hierarchy. Cells that cut one tree share it.
    linkage: Floats | None = None
    # The clustering on all features that the selection was made from, if there was one.
    before_selection: "Clustering | None" = None
    seconds: float = 0.0
    # What the algorithm warned of while it was fitted.
    warnings: tuple[str, ...] = ()
    # The steps that were fitted without the rows' weights, since they take none.
    unweighted: tuple[str, ...] = ()
    model_fit: ModelFit | None = None

    @property
    def statistics(self) -> dict[str, float]:
        return self.model_fit.statistics if self.model_fit else {}

    @cached_property
    def probabilities(self) -> Floats:
        """Each row's probability of each cluster, or no column if the algorithm gives none."""
        own = getattr(self.estimators["algo"], "probabilities_", ())
        shares = self.model_fit.probabilities if self.model_fit else own
        # scikit-learn's HDBSCAN has one number a row under this name.
        if np.shape(shares) != (len(self.labels), len(self.own_numbers)):
            return np.empty((len(self.labels), 0))
        return np.asarray(shares, dtype=float)[:, self.own_numbers]


def represent(
    step: Step,
    given: Mapping[str, Any],
    k: int | None,
    answers: pd.DataFrame,
    weights: RowWeights = None,
) -> Space:
    """Fit a preprocessing on the answers. `given` is their table's `parameters`."""
    if step.facts.output not in ("features", "distances"):
        raise Skipped(f"{step.name} gives {step.facts.output}, which cannot be clustered.")
    transformer = step.build(k=k, given=given)
    started = perf_counter()
    source = (
        answers if takes_answers(step) else min_max(given).fit_transform(answers, None, weights)
    )
    extra = weights_argument(transformer, weights)
    if hasattr(transformer, "fit_transform"):
        output = transformer.fit_transform(source, **extra)
    else:
        transformer.fit(source, **extra)
        output = transformer.transform(source)
    points = _checked(as_matrix(output), step, len(answers))
    seconds, is_weighted = perf_counter() - started, weights is None or bool(extra)
    return Space(answers, points, step.facts.output, transformer, seconds, weights, is_weighted)


def _checked(points: Floats, step: Step, rows: int) -> Floats:
    name, distances = f"preprocessing={step.name}", step.facts.output == "distances"
    if points.ndim != 2 or len(points) != rows or not points.size:
        raise DataError(f"{name} gave an array of shape {points.shape} for {rows} rows.")
    if distances and points.shape[1] != rows:
        raise DataError(f"{name} gave {points.shape[1]} distances a row, for {rows} rows.")
    if not np.isfinite(points.sum()):
        if distances:
            raise Skipped(
                f"{name} left some pairs of rows without a distance, as when they share no answer. "
                "Lower dataset.missing.max_row_share, or keep more features."
            )
        raise DataError(f"{name} gave missing or infinite values.")
    # Cells share the points, so that an estimator which wrote to them would spoil the others.
    points = points.view()
    points.flags.writeable = False
    return points
