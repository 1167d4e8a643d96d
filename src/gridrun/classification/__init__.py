"""The study that predicts a yes/no outcome: its registration, and its metrics."""

from gridrun.core.study import Metric, StudyKind

KS = Metric("ks", "KS", format=".1%")
ACCURACY = Metric("accuracy", "Accuracy", format=".1%")
AUC = Metric("auc", "AUC", format=".1%")
BRIER = Metric("brier", "Brier", "lower")

STUDY = StudyKind(
    name="classification",
    runner="gridrun.classification.study.ClassificationStudy",
    details="gridrun.classification.results.ClassifierDetails",
    report="gridrun.report.sections.classification.report.ClassifierReport",
    metrics=(KS, ACCURACY, AUC),
    ranked_by=AUC,
    reported_sample="test_population",
    ranked_sample="validation",
    sections=("sampling", "threshold"),
    seeded_by=("sampling",),
    column_keys=("sampling.groups",),
    reads_external=True,
    estimator_type="classifier",
    predictor="gridrun.classification.predict.predict",
    comparer="gridrun.classification.compare.compare_records",
)
