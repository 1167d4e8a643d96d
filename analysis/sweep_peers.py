"""Whole analyses of a survey, as a careful researcher would script them.

    python analysis/sweep_peers.py NAME FILE

Each reads the file, fits, scores and writes its rows' results. None draws or writes a report.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from feature_peers import K, lazy, minmax_scale

STARTS = 20
MOST_ROWS_EXACT = 20_000


def items_of(pupils: pd.DataFrame) -> pd.DataFrame:
    return pupils.filter(regex="^item")


def scored(pupils: pd.DataFrame, labels: np.ndarray) -> np.ndarray:
    points = minmax_scale(items_of(pupils))
    sample = MOST_ROWS_EXACT if len(points) > MOST_ROWS_EXACT else None
    lazy("sklearn.metrics.silhouette_score")(points, labels, sample_size=sample)
    for name in ("davies_bouldin", "calinski_harabasz"):
        lazy(f"sklearn.metrics.{name}_score")(points, labels)
    pd.DataFrame({"cluster": labels}).to_csv("labels.csv")
    return labels


def clusters(pupils: pd.DataFrame, weights=None) -> np.ndarray:
    model = lazy("sklearn.cluster.KMeans")(K, n_init=10, random_state=0)
    return scored(pupils, model.fit_predict(minmax_scale(items_of(pupils)), sample_weight=weights))


def design(file: str) -> None:
    """Weighted clusters, and their mean scores with Fay's and Rubin's standard errors."""
    pupils = pd.read_csv(file)
    labels = clusters(pupils, pupils["W_FSTUWT"])
    weights, values = (pupils.filter(regex=name).to_numpy() for name in ("^W_FST", "^PV"))
    for members in (labels == at for at in range(K)):
        means = weights[members].T @ values[members] / weights[members].sum(axis=0)[:, None]
        sampling = ((means[1:] - means[0]) ** 2).sum(axis=0).mean() / 20
        np.sqrt(sampling + (1 + 1 / values.shape[1]) * means[0].var(ddof=1))


def by(file: str) -> None:
    for _, own in pd.read_csv(file).groupby("country"):
        clusters(own)


def stack(pattern: str) -> None:
    clusters(pd.concat(map(pd.read_csv, sorted(Path().glob(pattern)))))


def lca(file: str) -> None:
    pupils, quiet = pd.read_csv(file), {"verbose": 0, "progress_bar": 0}
    model = lazy("stepmix.StepMix")(K, measurement="categorical", n_init=STARTS, **quiet)
    answers = items_of(pupils) - 1
    scored(pupils, model.set_params(random_state=0).fit(answers).predict(answers))


def lpa(file: str) -> None:
    """At scikit-learn's default tolerance, which stops well short of gridrun's."""
    pupils = pd.read_csv(file)
    options = {"covariance_type": "diag", "n_init": STARTS, "random_state": 0}
    model = lazy("sklearn.mixture.GaussianMixture")(K, **options)
    scored(pupils, model.fit_predict(items_of(pupils)))


def classifier(name: str, **options):
    """Hold out a fifth of the schools, validate on five folds of the others, and test."""

    def run(file: str) -> None:
        pupils, model = pd.read_csv(file), lazy(f"sklearn.{name}")(**options)
        points, passed, schools = minmax_scale(items_of(pupils)), pupils["passed"], pupils["school"]
        split = lazy("sklearn.model_selection.GroupShuffleSplit")(1, test_size=0.2, random_state=0)
        own, test = next(split.split(points, groups=schools))
        folds = lazy("sklearn.model_selection.GroupKFold")(5)
        lazy("sklearn.model_selection.cross_val_score")(
            model, points[own], passed[own], groups=schools[own], scoring="roc_auc", cv=folds
        )
        scores = model.fit(points[own], passed[own]).predict_proba(points[test])[:, 1]
        lazy("sklearn.metrics.roc_auc_score")(passed[test], scores)
        pd.DataFrame({"probability": scores}).to_csv("scores.csv")

    return run


def export(file: str) -> None:
    pupils = pd.read_csv(file).assign(cluster=pd.read_csv("labels.csv")["cluster"])
    lazy("pyreadstat.write_sav")(pupils, "peer.sav")


ANALYSES = {
    "design": design,
    "by": by,
    "stack": stack,
    "lca": lca,
    "lpa": lpa,
    "logistic": classifier("linear_model.LogisticRegression", C=np.inf),
    "tree": classifier("tree.DecisionTreeClassifier", max_depth=4, min_samples_leaf=20),
    "boosting": classifier(
        "ensemble.HistGradientBoostingClassifier",
        max_iter=150,
        learning_rate=0.05,
        max_depth=3,
        l2_regularization=1.0,
        early_stopping=False,
    ),
    "export": export,
}

if __name__ == "__main__":
    ANALYSES[sys.argv[1]](sys.argv[2])
