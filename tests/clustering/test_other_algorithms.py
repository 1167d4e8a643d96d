"""QUICK CLUSTER, K-modes, K-medoids, the mixture and HDBSCAN."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from estimators import check_conventions
from hypothesis import given
from hypothesis import strategies as st
from kmodes.kmodes import KModes as PackagedKModes
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from gridrun.clustering.algorithms.hdbscan import HDBSCAN
from gridrun.clustering.algorithms.kmedoids import KMedoids
from gridrun.clustering.algorithms.kmodes import KModes
from gridrun.clustering.algorithms.mixture import Mixture
from gridrun.clustering.algorithms.quick_cluster import KMeansSPSS, starting_cases
from gridrun.clustering.predict import predict
from gridrun.clustering.study import ClusteringStudy
from gridrun.core.errors import ConfigError, DataError

seeds = st.integers(0, 999)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("algorithm", [KMeansSPSS, KModes, KMedoids, Mixture, HDBSCAN])
def test_is_a_scikit_learn_estimator(algorithm):
    excused = (
        {"check_clustering": "deciles of blobs are not ordered"} if algorithm is KModes else {}
    )
    differ = "its starts go by the rows' order" if algorithm in (KModes, Mixture) else ""
    check_conventions(algorithm(), differ, **excused)


@pytest.mark.parametrize(
    ("preprocessing", "algo"),
    [("minmax", algo) for algo in ("kmeans_spss", "kmodes", "kmedoids", "gmm", "hdbscan")]
    + [("gower_distance", "kmedoids"), ("gower_distance", "hdbscan")],
)
def test_the_defaults_find_planted_groups(planted, cell, preprocessing, algo):
    study = ClusteringStudy(planted)
    fit = study.fit(cell(preprocessing, algo, k=None if algo == "hdbscan" else 3))
    rows = planted.frame[:150]
    # Under minmax, boys and girls are a whole unit apart: each group is two dense ones.
    by = ["group", "sex"] if (preprocessing, algo) == ("minmax", "hdbscan") else ["group"]
    assert adjusted_rand_score(fit.labels, rows.groupby(by).ngroup()) > 0.9
    if algo.startswith("k"):
        assigned = predict(study.finish(fit).model, planted)["cluster"][:150]
        assert_array_equal(assigned, fit.labels + 1)


@pytest.mark.parametrize(
    ("algo", "parameter"),
    [
        ("kmeans_spss", "init"),
        ("kmodes", "n_init"),
        ("kmedoids", "n_init"),
        ("gmm", "covariance_type"),
        ("hdbscan", "min_cluster_size"),
    ],
)
def test_a_bad_value_stops_the_sweep(planted, cell, option, algo, parameter):
    with pytest.raises(ConfigError, match=f"^algo.{parameter} must be"):
        ClusteringStudy(planted).check(cell(algo=option("algo", algo, **{parameter: "wrong"})))


def starts_case_by_case(points, k):
    cases = list(range(k))
    for row in range(k, len(points)):
        distances = ((points[cases] - points[row]) ** 2).sum(axis=1)
        between = cdist(points[cases], points[cases], "sqeuclidean") + np.diag([np.inf] * k)
        first, second = distances.argsort(kind="stable")[:2]
        if distances[first] > between.min():
            cases[min(divmod(between.argmin(), k), key=distances.__getitem__)] = row
        elif distances[second] > between[first].min():
            cases[first] = row
    return cases


@given(seeds, st.integers(2, 6))
def test_starting_cases_follow_the_rule_whatever_the_rounding(seed, k):
    whole = np.random.default_rng(seed).integers(4, size=(300, 4)).astype(float)
    assert starting_cases(whole / 3, k).tolist() == starts_case_by_case(whole, k)


@given(seeds, st.sampled_from(["spss", "ward"]), st.integers(1, 12))
def test_quick_cluster_iterates_as_scikit_learn_does(seed, init, max_iter):
    points = np.random.default_rng(seed).normal(size=(80, 3))
    start = points[starting_cases(points, 3)]
    if init == "ward":
        ward = cluster.AgglomerativeClustering(3).fit_predict(points)
        start = pd.DataFrame(points).groupby(ward).mean().to_numpy()
    theirs = cluster.KMeans(3, init=start, n_init=1, tol=0, max_iter=max_iter).fit(points)
    ours = KMeansSPSS(3, init, max_iter).fit(points)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert_array_equal(cdist(points, ours.cluster_centers_).argmin(axis=1), ours.labels_)


@pytest.mark.parametrize("seed", range(3))
def test_kmodes_costs_no_more_than_the_package(likert, seed):
    frame, _ = likert(seed, rows=200, groups=3)
    ours = KModes(3, random_state=0).fit(frame)
    modes = frame.groupby(ours.labels_).agg(lambda column: column.mode()[0]).to_numpy()
    assert ours.cost_ == (frame.to_numpy() != modes[ours.labels_]).sum()
    assert ours.cost_ <= PackagedKModes(3, init="Cao", n_init=1).fit(frame).cost_


def test_kmodes_follows_the_weights():
    frame = pd.DataFrame({"a": list("xxyy") * 5, "b": list("xxyy") * 5, "c": list("xyxy") * 5})
    for weights, column in [({}, "a"), ({"c": 3}, "c")]:
        labels = KModes(2, weights=weights, random_state=0).fit_predict(frame)
        assert adjusted_rand_score(labels, frame[column]) == 1


@pytest.mark.parametrize("seed", range(5))
def test_kmedoids_finds_the_best_medoids_on_points_and_distances(seed):
    points = make_blobs(24, cluster_std=2, random_state=seed)[0]
    distances = cdist(points, points)
    best = min(distances[list(rows)].min(axis=0).sum() for rows in combinations(range(24), 3))
    assert KMedoids(random_state=0).fit(points).inertia_ == pytest.approx(best)
    fitted = KMedoids(metric="precomputed", random_state=0).fit(distances)
    assert fitted.inertia_ == pytest.approx(best)


def test_kmedoids_refuses_a_matrix_that_would_not_fit(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1e6))
    with pytest.raises(DataError, match="K-medoids on 2,000 rows needs 16 MB"):
        KMedoids().fit(np.zeros((2000, 2)))


@pytest.mark.parametrize("covariance", ["diag", "spherical", "tied", "full"])
def test_the_mixture_is_scikit_learns_with_a_floor_that_follows_the_scale(covariance):
    points = make_blobs(300, cluster_std=[0.5, 1, 1.5], random_state=1)[0]
    floor = 0.1 * cluster.KMeans(3, random_state=0).fit(points).inertia_ / points.size
    theirs = GaussianMixture(3, covariance_type=covariance, reg_covar=floor, random_state=0)
    ours = Mixture(3, covariance, random_state=0).fit_predict(points / 1000)
    assert adjusted_rand_score(ours, theirs.fit_predict(points)) > 0.98


def test_the_mixture_says_when_it_stopped_early(likert):
    assert "not converged" in Mixture(max_iter=1, random_state=0).fit(likert(0)[0]).notes_[0]


@given(seeds, st.integers(3, 20), st.sampled_from(["eom", "leaf"]))
def test_hdbscan_is_scikit_learns_where_nothing_ties(seed, size, method):
    points = make_blobs(150, centers=5, cluster_std=1.5, random_state=seed)[0]
    theirs = cluster.HDBSCAN(size, 1, cluster_selection_method=method, copy=True).fit(points)
    for data, metric in [(points, "euclidean"), (cdist(points, points), "precomputed")]:
        ours = HDBSCAN(size, 1, method, metric).fit_predict(data)
        assert adjusted_rand_score(ours, theirs.labels_) == 1
        assert_array_equal(ours < 0, theirs.labels_ < 0)


def test_hdbscan_counts_neighbours_as_scikit_learn_does():
    points = make_blobs(400, centers=5, cluster_std=1.2, random_state=3)[0]
    theirs = cluster.HDBSCAN(15, 8, copy=True).fit_predict(points)
    assert adjusted_rand_score(HDBSCAN(15, 8).fit_predict(points), theirs) > 0.99


@given(seeds, st.sampled_from([4, 12]))
def test_hdbscan_ignores_the_order_of_tied_rows(likert, seed, items):
    points = likert(seed, rows=150, items=items, groups=3)[0].to_numpy() / 3
    order = np.random.default_rng(seed).permutation(150)
    labels = HDBSCAN().fit_predict(points)
    assert adjusted_rand_score(labels[order], HDBSCAN().fit_predict(points[order])) == 1


def test_hdbscan_makes_no_clusters_of_tied_noise(likert):
    fitted = HDBSCAN().fit(likert(0, rows=600, items=4)[0])
    assert (fitted.labels_ == -1).all()
    assert "100% of the rows as noise" in fitted.notes_[0]
