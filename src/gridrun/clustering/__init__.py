"""The study that finds groups of rows: its registration, and its metrics."""

from gridrun.core.study import Metric, StudyKind

GOWER_SILHOUETTE = Metric("silhouette_gower", "Gower silhouette")
INDICES = (
    Metric("davies_bouldin", "Davies-Bouldin", "lower"),
    Metric("silhouette", "Silhouette"),
    Metric("calinski_harabasz", "Calinski-Harabasz", format=".1f"),
    GOWER_SILHOUETTE,
)
CLUSTERS = Metric("clusters", "Clusters", None, ".3g")
NOISE_ROWS = Metric("noise", "Noise rows", None, ".0f")

STUDY = StudyKind(
    name="clustering",
    runner="gridrun.clustering.study.ClusteringStudy",
    details="gridrun.clustering.results.ClusteringDetails",
    report="gridrun.report.sections.clustering.report.ClusteringReport",
    metrics=(CLUSTERS, *INDICES),
    ranked_by=GOWER_SILHOUETTE,
    compares_within_space=True,
    sections=("stability", "profile"),
    seeded_by=("stability.resamples",),
    estimator_type="clusterer",
    predictor="gridrun.clustering.predict.predict",
    comparer="gridrun.clustering.compare.compare_records",
)
