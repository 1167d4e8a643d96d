import tracemalloc
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from gridrun.clustering.hierarchy import (
    LINKAGES,
    Agglomerative,
    cut_tree,
    jump_ratios,
    linkage_of,
    suggest_k,
)
from gridrun.clustering.hierarchy.nearest import nearest_rows
from gridrun.clustering.hierarchy.ward import ward_linkage
from gridrun.core.errors import DataError

seeds = st.integers(0, 10_000)


def ward_in_fractions(points):
    """Merge the cheapest pair, and of equal ones that with the lowest first rows."""
    clusters = {row: (row, [row]) for row in range(len(points))}

    def cost(pair):
        a, b = (points[clusters[first][1]] for first in pair)
        gap = a.sum(axis=0) * len(b) - b.sum(axis=0) * len(a)
        return Fraction(int(gap @ gap), len(a) * len(b) * (len(a) + len(b)))

    merges = []
    while len(clusters) > 1:
        pair = min(combinations(sorted(clusters), 2), key=cost)
        height = np.sqrt(2 * float(cost(pair)))
        (one, rows), (other, more) = clusters[pair[0]], clusters.pop(pair[1])
        clusters[pair[0]] = len(points) + len(merges), rows + more
        merges.append([*sorted([one, other]), height, len(rows + more)])
    return np.array(merges)


def test_scikit_learns_conventions():
    check_estimator(Agglomerative(), on_skip=None)


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("shape", [(2, 1), (40, 1), (400, 3), (1300, 13), (30, 500)])
def test_without_ties_the_tree_is_scipys(method, shape):
    points = np.random.default_rng(0).normal(size=shape)
    expected = hierarchy.linkage(points, method)
    np.testing.assert_allclose(linkage_of(points, method), expected, rtol=1e-9)
    found = linkage_of(cdist(points, points), method, precomputed=True)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize(
    "distort",
    [
        lambda points: points * 1e-30,
        lambda points: points * 1e30,
        lambda points: points + 1e4,
        lambda points: points + 1e4 * (np.arange(len(points)) % 2)[:, None],
        lambda points: np.vstack([points, np.full(4, 1e5)]),
    ],
    ids=["tiny", "huge", "far from 0", "tight and far apart", "an outlier"],
)
def test_awkward_scales_change_nothing(distort, method):
    points = distort(np.random.default_rng(1).normal(size=(200, 4)))
    expected = hierarchy.linkage(points, method)
    np.testing.assert_allclose(linkage_of(points, method), expected, rtol=1e-8)


@given(seeds, st.integers(1, 4))
def test_ward_breaks_ties_by_row_order(seed, columns):
    points = np.random.default_rng(seed).integers(0, 3, (22, columns))
    np.testing.assert_allclose(ward_linkage(points / 3), ward_in_fractions(points) / [1, 1, 3, 1])


@pytest.mark.parametrize("method", ["ward", "single"])
@pytest.mark.parametrize("seed", range(6))
def test_bounds_tiles_and_waiting_change_no_merge(monkeypatch, method, seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 4, (250, 3 + seed)) / 3 + 50 * (seed % 2) * rng.integers(
        0, 2, (250, 1)
    )
    monkeypatch.setattr("gridrun.clustering.hierarchy.nearest.SMALL", np.inf)
    direct = linkage_of(points, method)
    for name, value in {
        "nearest.SMALL": 1,
        "nearest.SIDE": 20,
        "ward.FEW": 4,
    }.items():
        monkeypatch.setattr(f"gridrun.clustering.hierarchy.{name}", value)
    np.testing.assert_allclose(linkage_of(points, method), direct, rtol=1e-12)


@pytest.mark.parametrize("method", LINKAGES)
def test_ties_do_not_depend_on_the_basis(method):
    points = np.random.default_rng(2).integers(0, 4, (700, 7)) / 3
    turned = points @ ortho_group.rvs(7, random_state=0) + 0.1
    expected = linkage_of(points, method)
    np.testing.assert_allclose(linkage_of(turned, method), expected, atol=1e-9)
    assert hierarchy.is_valid_linkage(expected)


@pytest.mark.parametrize("method", ["single", "complete", "average", "centroid", "median"])
def test_duplicate_rows_count(method):
    rng = np.random.default_rng(3)
    points = rng.normal(size=(40, 3))[rng.integers(0, 40, 100)]
    found, expected = linkage_of(points, method), hierarchy.linkage(points, method)
    np.testing.assert_allclose(hierarchy.cophenet(found), hierarchy.cophenet(expected), atol=1e-9)


def test_ward_needs_linear_memory_and_threads_change_nothing():
    points = np.random.default_rng(4).integers(0, 4, (6000, 10)).astype(float)
    tracemalloc.start()
    alone = ward_linkage(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 / 2
    np.testing.assert_array_equal(ward_linkage(points, threads=3), alone)


def test_a_quadratic_linkage_is_refused_when_it_cannot_fit():
    with pytest.raises(DataError, match=r"average linkage of 900,000 rows needs .* GB"):
        linkage_of(np.arange(900_000.0)[:, None], "average")


@given(seeds)
def test_nearest_rows_go_to_the_first_of_equals(seed):
    rng = np.random.default_rng(seed)
    points, targets = rng.integers(0, 4, (300, 6)), rng.integers(0, 4, (rng.integers(1, 2500), 6))
    expected = cdist(points, targets, "sqeuclidean").argmin(axis=1)
    np.testing.assert_array_equal(nearest_rows(points / 7, targets / 7), expected)


@pytest.mark.parametrize("method", LINKAGES)
def test_every_cut_has_k_clusters_even_where_heights_fall(method):
    linkage = linkage_of(np.random.default_rng(5).normal(size=(50, 6)), method)
    in_order = np.column_stack([linkage[:, :2], np.arange(49), linkage[:, 3]])
    for k in range(1, 50):
        labels = cut_tree(linkage, k)
        assert labels.max() + 1 == k
        assert adjusted_rand_score(labels, hierarchy.fcluster(in_order, k, "maxclust")) == 1


def test_the_jump_finds_planted_groups_and_stops_at_the_distinct_rows():
    corners = np.repeat(np.eye(4), 25, axis=0)
    noise = np.random.default_rng(6).normal(0, 0.1, corners.shape)
    assert suggest_k(ward_linkage(corners + noise)) == 4
    assert list(jump_ratios(ward_linkage(corners))) == [2, 3, 4]
    assert suggest_k(ward_linkage(corners)) == 4
    assert suggest_k(ward_linkage(np.eye(2))) == 2


def test_rs_ward_on_a_likert_survey(data_dir, reference_dir):
    survey = pd.read_csv(data_dir / "surveys/wiki4HE.csv", sep=";", na_values="?")
    items = (survey.loc[:, "PU1":"Exp5"].dropna().to_numpy() - 1) / 4
    i, j = np.indices(items.shape) + 1
    linkage = ward_linkage(items + (i * i * j + 7919 * i * j * j) % 10007 / 10007 * 1e-4)
    stages = pd.read_csv(reference_dir / "wiki_ward_schedule.csv").query("input == 'untied'")
    np.testing.assert_allclose(linkage[-12:, 2] ** 2 / 2, stages["merge_cost"], rtol=1e-9)
    jumps = pd.read_csv(reference_dir / "wiki_ward_k.csv").query("input == 'untied'")
    np.testing.assert_allclose([*jump_ratios(linkage).values()], jumps["ratio"], rtol=1e-9)
    assert suggest_k(linkage) == 2
