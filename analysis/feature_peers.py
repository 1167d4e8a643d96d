"""Each of gridrun's features, as the fastest library at hand does it.

    python analysis/feature_peers.py FILE [preprocessing=NAME] [algo=NAME] [selection=NAME] ...

As a script it does one cell's work: read, represent, fit, score, and write the labels.
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

K = 4
RESAMPLES = 20


def lazy(name: str):
    """Import on first use, so that a script pays only for the library that it needs."""
    module, _, attribute = name.rpartition(".")
    return lambda *arguments, **options: getattr(import_module(module), attribute)(
        *arguments, **options
    )


minmax_scale = lazy("sklearn.preprocessing.minmax_scale")
pdist, squareform = lazy("scipy.spatial.distance.pdist"), lazy("scipy.spatial.distance.squareform")
fcluster = lazy("scipy.cluster.hierarchy.fcluster")


def filled(frame: pd.DataFrame) -> np.ndarray:
    return frame.fillna(frame.median()).to_numpy(float)


def banded(frame: pd.DataFrame) -> np.ndarray:
    """Continuous columns are cut at their deciles wherever values count as answers."""
    values = filled(frame)
    for column in values.T:
        if len(np.unique(column)) > 20:
            column[:] = np.searchsorted(np.quantile(column, np.arange(1, 10) / 10), column)
    return values


def onehot(frame: pd.DataFrame) -> np.ndarray:
    return lazy("sklearn.preprocessing.OneHotEncoder")(sparse_output=False).fit_transform(
        banded(frame)
    )


def mca(frame: pd.DataFrame) -> np.ndarray:
    indicators = onehot(frame)
    return lazy("sklearn.decomposition.PCA")(5).fit_transform(
        indicators / np.sqrt(indicators.mean(axis=0))
    )


def gower(frame: pd.DataFrame) -> np.ndarray:
    """Right only because these tables have no nominal column; gaps are filled, not skipped."""
    return squareform(pdist(minmax_scale(filled(frame)) / frame.shape[1], "cityblock"))


def tf_idf(frame: pd.DataFrame) -> np.ndarray:
    return (
        lazy("sklearn.feature_extraction.text.TfidfTransformer")()
        .fit_transform(onehot(frame))
        .toarray()
    )


def kmeans(points: np.ndarray, weights=None, **options) -> np.ndarray:
    options = {"n_init": 10, "random_state": 0} | options
    return lazy("sklearn.cluster.KMeans")(K, **options).fit_predict(points, sample_weight=weights)


def hierarchy(method: str):
    def cluster(points: np.ndarray) -> np.ndarray:
        # fastcluster's form for vectors saves memory, and is the faster only with few columns.
        on_vectors = method in ("ward", "single", "centroid", "median") and points.shape[1] < 10
        linkage = lazy("fastcluster.linkage_vector" if on_vectors else "fastcluster.linkage")
        return fcluster(linkage(points, method), K, "maxclust")

    return cluster


def birch(points: np.ndarray) -> np.ndarray:
    """With the threshold that ours starts from, so that both build the same tree."""
    threshold = 0.25 * np.sqrt(points.var(axis=0).sum())
    return lazy("sklearn.cluster.Birch")(threshold=threshold, n_clusters=K).fit_predict(points)


def kmedoids(points: np.ndarray) -> np.ndarray:
    distances, fasterpam = (
        lazy("sklearn.metrics.pairwise_distances")(points),
        lazy("kmedoids.fasterpam"),
    )
    runs = (fasterpam(distances, K, random_state=seed, n_cpu=1) for seed in range(5))
    return min(runs, key=lambda run: run.loss).labels


def gmm(points: np.ndarray) -> np.ndarray:
    """Started, as ours is, from the best of ten K-means solutions."""
    means = pd.DataFrame(points).groupby(kmeans(points)).mean().to_numpy()
    options = {"covariance_type": "diag", "reg_covar": 0.1 * points.var(axis=0).mean()}
    mixture = lazy("sklearn.mixture.GaussianMixture")
    return mixture(K, means_init=means, init_params="random_from_data", **options).fit_predict(
        points
    )


def indices(points: np.ndarray, labels: np.ndarray) -> list[float]:
    names = ("davies_bouldin", "silhouette", "calinski_harabasz")
    return [lazy(f"sklearn.metrics.{name}_score")(points, labels) for name in names]


def stability(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    generator, jaccards = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        rows = np.unique(generator.integers(len(points), size=len(points)))
        table = lazy("sklearn.metrics.cluster.contingency_matrix")(
            labels[rows], kmeans(points[rows])
        )
        unions = table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table
        jaccards.append((table / unions).max(axis=1))
    return np.mean(jaccards, axis=0)


def verdict(points: np.ndarray) -> np.ndarray:
    """The gains of K-means over 19 normal tables with the same covariances, for k = 2 to 10."""
    points, generator = points[:2000], np.random.default_rng(0)
    root = np.linalg.cholesky(np.cov(points.T) + 1e-9 * np.eye(points.shape[1]))
    tables = [points, *(generator.normal(size=points.shape) @ root.T for _ in range(19))]
    axes = map(lazy("sklearn.decomposition.PCA")(3).fit_transform, tables)
    model = lazy("sklearn.cluster.KMeans")
    left = np.log([[model(k, n_init=1).fit(own).inertia_ for k in range(2, 11)] for own in axes])
    return left[1:].mean(axis=0) - left[0]


def information(frame: pd.DataFrame, labels: np.ndarray) -> np.ndarray:
    score = lazy("sklearn.feature_selection.mutual_info_classif")
    return score(banded(frame).astype(int), labels, discrete_features=True)


def logistic(points: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    design = np.column_stack([np.ones(len(points)), points])
    return lazy("statsmodels.discrete.discrete_model.Logit")(outcome, design).fit(disp=False).bse


READERS = {
    "csv": pd.read_csv,
    "xlsx": lambda file: pd.read_excel(file, engine="calamine"),
    "sav": pd.read_spss,
    "dta": pd.read_stata,
    "xpt": lambda file: lazy("pyreadstat.read_xport")(str(file))[0],
    "rds": lazy("rdata.read_rds"),
    "parquet": pd.read_parquet,
}
PREPROCESSINGS = {
    "minmax": lambda frame: minmax_scale(filled(frame)),
    "zscore": lambda frame: lazy("sklearn.preprocessing.scale")(filled(frame)),
    "onehot": onehot,
    "pca": lambda frame: lazy("sklearn.decomposition.PCA")(0.8).fit_transform(
        minmax_scale(filled(frame))
    ),
    "mca": mca,
    "text": tf_idf,
    "gower_numeric": gower,
    "gower_nominal": lambda frame: squareform(pdist(filled(frame), "hamming")),
    "gower_distance": gower,
}
ALGORITHMS = {
    "kmeans": kmeans,
    "kmeans_spss": lambda points: kmeans(points, init="k-means++", n_init=1, max_iter=10),
    **{
        name: hierarchy(name)
        for name in ("ward", "average", "complete", "single", "centroid", "median")
    },
    "birch": birch,
    "kmodes": lambda points: lazy("kmodes.kmodes.KModes")(
        K, init="Huang", n_init=1, random_state=0
    ).fit_predict(banded(pd.DataFrame(points))),
    "kmedoids": kmedoids,
    "gmm": gmm,
    "hdbscan": lambda points: lazy("sklearn.cluster.HDBSCAN")(
        len(points) // 50, min_samples=3, copy=True
    ).fit_predict(points),
}
SELECTIONS = {
    "anova": lambda frame, labels: lazy("sklearn.feature_selection.f_classif")(
        filled(frame), labels
    )[0],
    "info_gain": information,
    "gain_ratio": information,
}


def run_cell(file: str, preprocessing="minmax", algo="kmeans", selection=None, resamples=None):
    frame = READERS[Path(file).suffix[1:]](file)
    points = PREPROCESSINGS[preprocessing](frame)
    labels = ALGORITHMS[algo](points)
    if selection:
        kept = frame.iloc[:, np.argsort(-SELECTIONS[selection](frame, labels))[:20]]
        points = PREPROCESSINGS[preprocessing](kept)
        labels = ALGORITHMS[algo](points)
    if resamples:
        print(stability(points, labels))
    if len(set(labels)) > 1:
        print(indices(points, labels))
    pd.DataFrame({"cluster": labels}).to_csv("labels.csv")


if __name__ == "__main__":
    run_cell(sys.argv[1], **dict(argument.split("=") for argument in sys.argv[2:]))
