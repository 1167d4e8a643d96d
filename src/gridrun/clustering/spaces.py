"""From a preprocessing option and typed answers to the points that get clustered."""

from collections.abc import Mapping
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gridrun.adapter import Step
from gridrun.clustering.fitted import Floats, Space
from gridrun.clustering.representations import MinMax
from gridrun.errors import DataError, Skipped
from gridrun.memory import require_memory


def represent(step: Step, given: Mapping[str, Any], k: int | None, answers: pd.DataFrame) -> Space:
    """Fit a preprocessing on the answers. `given` is their table's `parameters`."""
    if step.facts.output not in ("features", "distances"):
        raise Skipped(f"{step.name} gives {step.facts.output}, which cannot be clustered.")
    transformer = step.build(k=k, given=given)
    started = perf_counter()
    source = answers if takes_answers(step) else min_max(given).fit_transform(answers)
    if hasattr(transformer, "fit_transform"):
        output = transformer.fit_transform(source)
    else:
        transformer.fit(source)
        output = transformer.transform(source)
    return Space(
        answers=answers,
        points=_checked(as_matrix(output), step, len(answers)),
        form="distances" if step.facts.output == "distances" else "features",
        transformer=transformer,
        represent=partial(represent, step, given, k),
        seconds=perf_counter() - started,
    )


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
