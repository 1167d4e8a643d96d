import numpy as np
import pytest
from estimators import check_conventions
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

from gridrun.clustering.algorithms.kmeans import KMeans

seeds = st.integers(0, 10_000)


def test_scikit_learns_conventions():
    check_conventions(KMeans(n_init=2), "its starts go by the rows' order")


@given(seeds, st.integers(1, 9), st.sampled_from([2, 300]))
def test_a_seed_gives_scikit_learns_clusters(seed, k, most):
    points = np.random.default_rng(seed).normal(50, 1, (2500 if seed % 6 == 0 else 150, 5))
    ours = KMeans(k, max_iter=most, random_state=seed).fit(points)
    theirs = cluster.KMeans(k, n_init=10, max_iter=most, tol=0, random_state=seed).fit(points)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-10)
    np.testing.assert_array_equal(ours.predict(points), ours.labels_)


@given(seeds)
def test_ties_do_not_depend_on_the_basis(seed):
    points = np.random.default_rng(seed).integers(0, 4, (200, 5)) / 3
    turned = points @ ortho_group.rvs(5, random_state=seed) + 0.1
    model = KMeans(4, random_state=seed)
    np.testing.assert_array_equal(model.fit_predict(turned), model.fit_predict(points))


def test_with_many_rows_the_best_start_is_run_to_its_end():
    points = np.random.default_rng(1).normal(size=(6000, 2))
    ours = KMeans(5, random_state=0).fit(points)
    hasty = cluster.KMeans(5, n_init=10, random_state=0).fit(points)
    ended = cluster.KMeans(5, init=hasty.cluster_centers_, tol=0).fit(points)
    assert ours.inertia_ < hasty.inertia_
    np.testing.assert_allclose(ours.cluster_centers_, ended.cluster_centers_)


def test_an_empty_cluster_takes_the_farthest_row():
    points = np.random.default_rng(0).normal(size=(80, 2))
    start = np.array([[0, 0], [1, 0], [100, 100]])
    expected = cluster.KMeans(3, init=start, tol=0).fit(points)
    found = KMeans(3, init=start).fit(points)
    np.testing.assert_allclose(found.cluster_centers_, expected.cluster_centers_)


@pytest.mark.parametrize("distinct", [1, 2, 3])
def test_it_stops_at_the_distinct_rows(distinct):
    points = np.tile(np.eye(3)[:distinct], (10, 1))
    model = KMeans(3, random_state=0).fit(points)
    assert len(set(model.labels_)) == distinct
    assert model.inertia_ == pytest.approx(0, abs=1e-20)


def test_starts_compared_on_a_sample_end_as_low_as_scikit_learns(monkeypatch):
    monkeypatch.setattr("gridrun.clustering.algorithms.kmeans.SAMPLE_ROWS", 1000)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(6000, 8)) + 2.5 * np.eye(8)[rng.integers(5, size=6000)]
    ours, theirs = KMeans(5, random_state=0), cluster.KMeans(5, n_init=10, random_state=0)
    assert ours.fit(points).inertia_ == pytest.approx(theirs.fit(points).inertia_, rel=1e-4)
