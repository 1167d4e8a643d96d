"""The report on classifiers."""

from gridrun.classification.results import ClassifierDetails
from gridrun.store.folder import CellRecord

ClassifierRecord = CellRecord[ClassifierDetails]
