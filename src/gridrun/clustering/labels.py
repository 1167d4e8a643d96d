"""labels.csv: where each row of a table went."""

import numpy as np
import pandas as pd

from gridrun.clustering.model import own_medoids
from gridrun.clustering.solution import Clustering
from gridrun.core.arrays import NOISE, Flags, Floats, Labels
from gridrun.data.table import Table


class LabelSheet:
    """Makes labels.csv: a line for every row of a table, empty where it was not clustered."""

    def __init__(self, table: Table, usable: Flags) -> None:
        self._usable = usable
        ids = {name: table.frame[name].array for name in table.ids}
        self._ids = ids or {"row": pd.array(np.arange(1, len(usable) + 1))}

    def of(self, clustering: Clustering, to_centres: Floats) -> pd.DataFrame:
        medoids = own_medoids(clustering)
        clusters = np.zeros(len(self._usable), dtype=np.int64)
        clusters[self._usable] = clustering.labels + 1
        distances = np.full(len(self._usable), np.nan)
        to_own = to_centres if medoids is None else _to_medoids(clustering, medoids)
        distances[self._usable] = to_own
        found = {"cluster": pd.arrays.IntegerArray(clusters, ~self._usable), "distance": distances}
        for number, shares in enumerate(clustering.probabilities.T, 1):
            found[f"p{number}"] = column = np.full(len(self._usable), np.nan)
            column[self._usable] = shares
        ids = {f"{name}_id" if name in found else name: ids for name, ids in self._ids.items()}
        return pd.DataFrame(ids | found)


def _to_medoids(clustering: Clustering, medoids: Labels) -> Floats:
    points, labels = clustering.space.points, clustering.labels
    own = medoids[labels[medoids].argsort()][labels]
    if clustering.space.form == "distances":
        distances = points[np.arange(len(points)), own]
    else:
        distances = np.linalg.norm(points - points[own], axis=1)
    return np.where(labels == NOISE, np.nan, distances)
