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
# A mixture's figures. They compare only within one model, so none is marked as best in Table 1.
FIT = (
    Metric("loglik", "Log-likelihood", None, ".2f"),
    Metric("parameters", "Parameters", None, ".0f"),
    Metric("aic", "AIC", None, ".1f"),
    Metric("bic", "BIC", None, ".1f"),
    Metric("abic", "Adjusted BIC", None, ".1f"),
    Metric("entropy", "Entropy", None),
    Metric("smallest_share", "Smallest class", None, ".1%"),
)

STUDY = StudyKind(
    name="clustering",
    runner="gridrun.clustering.study.ClusteringStudy",
    details="gridrun.clustering.results.ClusteringDetails",
    report="gridrun.report.sections.clustering.report.ClusteringReport",
    metrics=(CLUSTERS, *INDICES),
    ranked_by=GOWER_SILHOUETTE,
    compares_within_space=True,
    sections=("stability", "profile", "silhouette"),
    seeded_by=("stability.resamples",),
    estimator_type="clusterer",
    predictor="gridrun.clustering.predict.predict",
    ranker="gridrun.clustering.recommend.ranker",
    comparer="gridrun.clustering.compare.compare_records",
)
