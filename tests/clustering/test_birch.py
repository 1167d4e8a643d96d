import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from gridrun.clustering.algorithms.birch import Birch


def test_scikit_learns_conventions():
    check_estimator(Birch(), on_skip=None)


@given(st.integers(0, 10_000), st.sampled_from([2, 5, 50]), st.sampled_from([0.05, 0.5, 0.9]))
def test_subclusters_and_labels_are_scikit_learns(seed, branching, threshold):
    points = np.random.default_rng(seed).normal(3, 1, (400, 4))
    ours = Birch(4, threshold, branching).fit(points)
    theirs = cluster.Birch(n_clusters=4, threshold=threshold, branching_factor=branching).fit(
        points
    )
    # Which half of a split node comes first is down to rounding in scikit-learn.
    centres = [np.sort(model.subcluster_centers_, axis=0) for model in (ours, theirs)]
    np.testing.assert_allclose(*centres, atol=1e-10)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("columns", [1, 30])
def test_the_default_threshold_follows_the_scale(scale, columns):
    points = np.random.default_rng(0).normal(size=(300, columns))
    tree = Birch(2).fit(points * scale)
    for k in (2, 9, 60):
        assert tree.cut(k).max() + 1 == k
        np.testing.assert_array_equal(tree.cut(k), Birch(k).fit_predict(points))


def test_few_distinct_rows_each_get_a_cluster():
    points = np.repeat([[0.0], [0.001], [1.0]], 10, axis=0)
    assert Birch(3).fit_predict(points).tolist() == [0] * 10 + [1] * 10 + [2] * 10
    assert Birch(3).fit_predict(np.ones((5, 2))).tolist() == [0] * 5


def test_ties_do_not_depend_on_the_basis():
    points = np.random.default_rng(1).integers(0, 3, (1500, 8)) / 2
    turned = points @ ortho_group.rvs(8, random_state=0) + 0.1
    model = Birch(5, threshold=0.25)
    np.testing.assert_array_equal(model.fit_predict(turned), model.fit_predict(points))
