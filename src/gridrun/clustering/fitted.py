"""A fitted clustering: what the fitting hands to the indices and the explanations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridrun.cell import Cell

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]

NOISE = -1


@dataclass(frozen=True, eq=False)
class Space:
    """The rows as one preprocessing and selection present them. Cells share one object."""

    # The usable rows and the selected features, typed, with their gaps.
    answers: pd.DataFrame
    # A row a case: its coordinates, or its distances to every case.
    points: Floats
    form: Literal["features", "distances"]
    transformer: Any
    # Fits the same preprocessing afresh on other answers, such as a resample.
    represent: Callable[[pd.DataFrame], "Space"]
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Clustering:
    """One cell's clusters."""

    cell: Cell
    space: Space
    # From 0, by falling size and then by first row; NOISE for a row in no cluster.
    labels: Labels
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
