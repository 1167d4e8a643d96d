"""The ERCE grid with the gower package and scikit-learn, as an expert would script it.

    python analysis/erce_baseline.py RESULTS.csv

Each matrix, distance matrix and tree is built once. The plain baseline shares these steps.
"""

import os
import sys
from pathlib import Path

import gower
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import squareform
from sklearn import metrics
from sklearn.cluster import Birch, KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

PREPROCESSINGS = ("gower_nominal", "gower_numeric", "text")
KS = (2, 3, 4, 5)


def workbook(name: str, **options) -> pd.DataFrame:
    path = Path(os.environ.get("GRIDRUN_DATA", "data"), "erce2019", name)
    return pd.read_excel(path, engine="calamine", **options)


def read_answers() -> pd.DataFrame:
    answers = workbook("peru_grade3.xlsx").filter(regex="^(MAT_|LAN_|E3IT|FFIT)")
    answers = answers[answers.isna().mean(axis="columns") <= 0.1]
    return answers.fillna(answers.mode().iloc[0])


def represent(answers: pd.DataFrame, preprocessing: str) -> np.ndarray:
    if preprocessing == "text":
        codebook = workbook("peru_grade3_questions.xlsx", sheet_name="Libro de Codigos")
        questions = dict(zip(codebook["Variable"], codebook["Definicion"], strict=True))
        phrases = answers.apply(
            lambda column: (questions[column.name] + column).str.replace(" ", "")
        )
        return TfidfVectorizer().fit_transform(phrases.agg(" ".join, axis="columns")).toarray()
    # The gower package crashes on an integer array, so the codes go in as floats.
    codes = answers.apply(lambda column: pd.factorize(column, sort=True)[0]).to_numpy(float)
    is_nominal = np.full(codes.shape[1], preprocessing == "gower_nominal")
    return gower.gower_matrix(codes, cat_features=is_nominal)


def birch_threshold(preprocessing: str) -> float:
    return 0.05 if preprocessing == "text" else 0.5


def indices(points: np.ndarray, labels: np.ndarray, distances: np.ndarray | None = None) -> dict:
    source, metric = (points, "euclidean") if distances is None else (distances, "precomputed")
    return {
        "davies_bouldin": metrics.davies_bouldin_score(points, labels),
        "silhouette": metrics.silhouette_score(source, labels, metric=metric),
        "calinski_harabasz": metrics.calinski_harabasz_score(points, labels),
    }


def ward_tree(distances: np.ndarray) -> np.ndarray:
    return ward(squareform(distances, checks=False))


def expert_rows():
    answers = read_answers()
    for preprocessing in PREPROCESSINGS:
        points = represent(answers, preprocessing)
        distances = metrics.pairwise_distances(points)
        tree = ward_tree(distances)
        birch = Birch(threshold=birch_threshold(preprocessing), n_clusters=None).fit(points)
        birch_tree = ward_tree(metrics.pairwise_distances(birch.subcluster_centers_))
        for k in KS:
            labelings = {
                "kmeans": KMeans(k, n_init=10, random_state=0).fit_predict(points),
                "agglomerative": fcluster(tree, k, "maxclust"),
                "birch": fcluster(birch_tree, k, "maxclust")[birch.labels_],
            }
            for algo, labels in labelings.items():
                cell = {"preprocessing": preprocessing, "algo": algo, "k": k}
                yield cell | indices(points, labels, distances)


if __name__ == "__main__":
    pd.DataFrame(expert_rows()).to_csv(sys.argv[1], index=False)
