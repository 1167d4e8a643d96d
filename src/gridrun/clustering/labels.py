"""What a clustering's result says of its rows: which were used, and where each one went."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gridrun.clustering.model import own_medoids
from gridrun.clustering.solution import Clustering
from gridrun.core.arrays import NOISE, Floats, Labels
from gridrun.core.cell import Json
from gridrun.data.table import Missing, Table


class LabelSheet:
    """Makes labels.csv: a line for every row of a table, empty where it was not clustered."""

    def __init__(self, table: Table, usable: NDArray[np.bool_]) -> None:
        self._usable = usable
        self._ids = {
            f"{name}_id" if name in ("cluster", "distance") else name: table.frame[name].array
            for name in table.ids
        } or {"row": pd.array(np.arange(1, len(usable) + 1))}

    def of(self, clustering: Clustering, to_centres: Floats) -> pd.DataFrame:
        medoids = own_medoids(clustering)
        clusters = np.zeros(len(self._usable), dtype=np.int64)
        clusters[self._usable] = clustering.labels + 1
        distances = np.full(len(self._usable), np.nan)
        distances[self._usable] = (
            to_centres if medoids is None else _to_medoids(clustering, medoids)
        )
        found = {"cluster": pd.arrays.IntegerArray(clusters, ~self._usable), "distance": distances}
        return pd.DataFrame(self._ids | found)


def account(clustering: Clustering, missing: Missing, explained: list[str]) -> Json:
    """Return the `steps` and `notes` of a cell's details."""
    step = f"at most {missing.max_row_share * 100:g}% of the features missing"
    notes, noise = list(clustering.warnings), int((clustering.labels == NOISE).sum())
    if noise:
        notes.append(f"Rows in no cluster (noise): {noise:,}. The indices leave them out.")
    rows = len(clustering.labels)
    return {
        "steps": [{"step": "no gaps" if missing.fill == "drop" else step, "rows": rows}],
        "notes": notes + explained,
    }


def _to_medoids(clustering: Clustering, medoids: Labels) -> Floats:
    points, labels = clustering.space.points, clustering.labels
    own = medoids[labels[medoids].argsort()][labels]
    if clustering.space.form == "distances":
        distances = points[np.arange(len(points)), own]
    else:
        distances = np.linalg.norm(points - points[own], axis=1)
    return np.where(labels == NOISE, np.nan, distances)
