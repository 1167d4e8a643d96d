import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import metrics

from gridrun.clustering.indices import scatter
from gridrun.clustering.silhouette import silhouettes
from gridrun.core.arrays import by_size


@given(st.integers(0, 10_000), st.sampled_from([12, 700]), st.booleans())
def test_the_indices_are_scikit_learns_without_the_noise(seed, rows, tied):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 5, (rows, 4)) / 3 if tied else rng.normal(100, 1, (rows, 4))
    labels = by_size(np.array([0, 1, 1, 9, *rng.integers(-1, 3, rows - 4)]))
    kept, distances = labels >= 0, cdist(points, points)
    expected = metrics.silhouette_score(
        distances[kept][:, kept], labels[kept], metric="precomputed"
    )
    assert silhouettes(points, [labels]) == pytest.approx([expected], abs=1e-11)
    assert silhouettes(distances, [labels], True) == pytest.approx([expected], abs=1e-13)
    expected = metrics.calinski_harabasz_score(points[kept], labels[kept])
    assert scatter(points, labels).calinski_harabasz == pytest.approx(expected, rel=1e-9)
    assert scatter(distances, labels, True).calinski_harabasz == pytest.approx(expected, rel=1e-9)
    expected = metrics.davies_bouldin_score(points[kept], labels[kept])
    assert scatter(points, labels).davies_bouldin == pytest.approx(expected, rel=1e-5)


def test_on_distances_the_centres_are_medoids():
    points = np.array([[0.0], [1], [5], [20], [22], [99]])
    spread = scatter(cdist(points, points), np.array([0, 0, 0, 1, 1, -1]), precomputed=True)
    assert spread.medoids.tolist() == [1, 3]
    np.testing.assert_array_equal(spread.distances, [1, 0, 4, 0, 2, np.nan])
    assert spread.davies_bouldin == pytest.approx((5 / 3 + 1) / 19)


def test_clusters_of_equal_rows():
    points, labels = np.repeat([[0.1], [0.7]], 7, axis=0), np.repeat([0, 1], 7)
    assert silhouettes(points, [labels]) == [1]
    assert np.isnan(scatter(points, labels).calinski_harabasz)


def test_a_silhouette_depends_on_neither_its_company_nor_the_threads():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1100, 30))[rng.integers(0, 1100, 1500)]
    labelings = [by_size(rng.integers(0, k, 1500)) for k in range(2, 12)]
    alone = [silhouettes(points, [labels])[0] for labels in labelings]
    assert silhouettes(points, labelings, threads=3) == alone
    assert silhouettes(points, labelings[:2:-1]) == alone[:2:-1]


def test_silhouettes_need_linear_memory():
    points = np.random.default_rng(1).normal(size=(6000, 5))
    tracemalloc.start()
    silhouettes(points, [(points[:, 0] > 0).astype(int)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 / 4


def test_clusters_are_numbered_by_size_then_first_row():
    assert by_size(np.array([7, -1, 3, 3, 5, -2, 7, 3])).tolist() == [1, -1, 0, 0, 2, -1, 1, 0]
    assert by_size(np.array(["b", "a", "a"])).tolist() == [1, 0, 0]
