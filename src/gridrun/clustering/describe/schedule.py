"""A hierarchy as SPSS's agglomeration schedule, and the top of its tree."""

from functools import cached_property

import numpy as np
import pandas as pd

from gridrun.clustering.hierarchy import jump_ratios, suggest_k
from gridrun.clustering.results import Dendrogram, Jump, LastStages
from gridrun.core.arrays import Floats, Labels

LAST_STAGES = 15
DENDROGRAM_LEAVES = 30


class Schedule:
    """The merges of a SciPy linkage matrix. Stages and cases count from 1, as in SPSS."""

    def __init__(self, linkage: Floats, ward: bool) -> None:
        self.linkage, self.ward = linkage, ward
        self._rows = len(linkage) + 1
        children = linkage[:, :2].astype(np.intp)
        first = list(range(self._rows))
        for left, right in children.tolist():
            first.append(min(first[left], first[right]))
        # By node: the rows come first, and then the merges.
        self._first_case = np.array(first)
        self._sizes = np.append(np.ones(self._rows), linkage[:, 3]).astype(np.intp)
        swapped = self._first_case[children[:, 0]] > self._first_case[children[:, 1]]
        self._children = np.where(swapped[:, None], children[:, ::-1], children)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every stage. Ward's coefficient is the sum of squares within the clusters so far."""
        stages = np.arange(1, self._rows)
        cost = self.linkage[:, 2] ** 2 / 2 if self.ward else self.linkage[:, 2]
        cases = self._first_case[self._children] + 1
        formed = np.maximum(self._children - self._rows + 1, 0)
        following = np.zeros(len(self._sizes), dtype=np.intp)
        following[self._children] = stages[:, None]
        columns = {"stage": stages, "cluster_1": cases[:, 0], "cluster_2": cases[:, 1]}
        columns |= {"coefficient": cost.cumsum() if self.ward else cost, "merge_cost": cost}
        columns |= {"first_1": formed[:, 0], "first_2": formed[:, 1]}
        return pd.DataFrame(columns | {"next_stage": following[self._rows :]})

    @cached_property
    def last_stages(self) -> LastStages:
        """The end of the table, with the clusters left after each stage, and Ward's jump."""
        names = ("stage", "coefficient", "first_1", "first_2", "next_stage")
        columns = {name: self.table[name].to_numpy()[-LAST_STAGES:].tolist() for name in names}
        columns["size_1"], columns["size_2"] = self._sizes[self._children[-LAST_STAGES:]].T.tolist()
        columns["clusters"] = [self._rows - stage for stage in columns["stage"]]
        last = LastStages(self.ward, self.tied_merges, **columns)
        if self.ward:
            ratios = jump_ratios(self.linkage)
            finite = [ratio if np.isfinite(ratio) else None for ratio in ratios.values()]
            last.jump = Jump(suggest_k(self.linkage), list(ratios), finite)
        return last

    @cached_property
    def tied_merges(self) -> int:
        """How many merges cost the same as another, apart from those of identical rows."""
        heights = np.sort(self.linkage[:, 2])
        heights = heights[heights > 1e-6 * heights[-1]]
        tied = np.diff(heights) <= 1e-10 * heights[1:]
        return int((np.append(tied, False) | np.append(False, tied)).sum())

    def top(self, leaves: int) -> tuple[Labels, Labels]:
        """Cut the tree to so many leaves: return their nodes, left to right, and the merges above.

        A merge is a pair of positions among the leaves followed by the merges, as in SciPy.
        """
        lowest = len(self._sizes) - leaves + 1
        nodes: list[int] = []
        waiting = [len(self._sizes) - 1]
        while waiting:
            node = waiting.pop()
            if node < lowest:
                nodes.append(node)
            else:
                waiting.extend(self._children[node - self._rows, ::-1].tolist())
        position = {node: at for at, node in enumerate([*nodes, *range(lowest, len(self._sizes))])}
        above = self._children[lowest - self._rows :].tolist()
        merges = np.array([[position[left], position[right]] for left, right in above], np.intp)
        return np.array(nodes), merges.reshape(-1, 2)

    def dendrogram(self, labels: Labels) -> Dendrogram:
        """Return the top of the tree, and the cluster (from 1) of each leaf."""
        nodes, merges = self.top(min(DENDROGRAM_LEAVES, self._rows))
        leaf_clusters = (labels[self._first_case[nodes]] + 1).tolist()
        heights = self.linkage[len(self.linkage) - len(merges) :, 2].tolist()
        clusters = leaf_clusters if labels.max() < len(nodes) else None
        return Dendrogram(self._sizes[nodes].tolist(), clusters, merges.tolist(), heights)

    def splits(self, labels: Labels) -> list[tuple[list[int], list[int]]]:
        """Return the clusters on the two sides of each split, from the root down."""
        nodes, merges = self.top(int(labels.max()) + 1)
        members = [[label] for label in labels[self._first_case[nodes]].tolist()]
        for left, right in merges.tolist():
            members.append(sorted(members[left] + members[right]))
        return [(members[left], members[right]) for left, right in merges[::-1].tolist()]
