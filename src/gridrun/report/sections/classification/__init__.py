"""The report on classifiers."""

from collections.abc import Sequence

from gridrun.classification.results import ClassifierDetails
from gridrun.store.folder import CellRecord

ClassifierRecord = CellRecord[ClassifierDetails]
Classifiers = Sequence[ClassifierRecord]
