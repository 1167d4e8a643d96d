"""The report on clusterings."""

from collections.abc import Sequence

from gridrun.clustering.results import ClusteringDetails
from gridrun.store.folder import CellRecord

ClusteringRecord = CellRecord[ClusteringDetails]
Clusterings = Sequence[ClusteringRecord]
