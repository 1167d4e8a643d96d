"""The report on clusterings."""

from gridrun.clustering.results import ClusteringDetails
from gridrun.store.folder import CellRecord

ClusteringRecord = CellRecord[ClusteringDetails]
