import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from typed_results import plain

from gridrun.clustering.compare import Compared, adjusted_rand, compare_cells


@given(st.integers(0, 999), st.sampled_from([1, 2, 40, 200_000]), st.sampled_from([1, 3, 500]))
def test_adjusted_rand_agrees_with_scikit_learn(seed, rows, k):
    rng = np.random.default_rng(seed)
    a = rng.integers(-1, k - 1, rows)
    b = np.where(rng.random(rows) < 0.7, a, rng.integers(k, size=rows))
    assert adjusted_rand(a, b) == pytest.approx(adjusted_rand_score(a, b), abs=1e-12)


def compared(k, seed=0, algo="kmeans", dataset="d", labels=None, asked=None, **row):
    labels = np.arange(60) % k + 1 if labels is None else labels
    axes = {"algo": algo, "k": asked or k, "seed": seed}
    return Compared(f"{dataset}-{algo}-{asked or k}-{seed}", dataset, dataset, axes, row, labels)


def test_each_index_chooses_on_its_mean_over_seeds():
    cells = [
        compared(2, 0, silhouette=0.9, davies_bouldin=2.0, calinski_harabasz=5.0),
        compared(2, 0, asked="auto", silhouette=0.9),
        compared(2, 1, silhouette=0.1, davies_bouldin=2.0, calinski_harabasz=5.0),
        compared(3, 0, silhouette=0.6, davies_bouldin=1.0, calinski_harabasz=5.0 + 1e-12),
        compared(3, 1, silhouette=0.6, davies_bouldin=1.0, calinski_harabasz=None),
        compared(3, algo="only one k", silhouette=1.0),
    ]
    found = plain(compare_cells(cells))
    (choice,) = found["choices"]
    picks = {"davies_bouldin": 3, "silhouette": 3, "calinski_harabasz": 2, "silhouette_gower": None}
    assert choice["picks"] == picks


def test_agreement_skips_dropped_rows_and_other_datasets():
    a, b = np.random.default_rng(0).integers(-1, 4, size=(2, 80))
    cells = [compared(3, 0, labels=a), compared(3, 1, labels=b), compared(3, dataset="other")]
    (group,) = plain(compare_cells(cells))["agreement"]
    both = (a >= 0) & (b >= 0)
    index = adjusted_rand_score(a[both], b[both])
    np.testing.assert_allclose(group["matrix"], [[1, index], [index, 1]])
    assert group["median"] == pytest.approx(index)


def test_a_large_sweep_is_compared_within_k_against_a_few():
    rng = np.random.default_rng(0)
    cells = [compared(k, s, labels=rng.integers(k, size=99) + 1) for k in (2, 3) for s in range(50)]
    groups = plain(compare_cells(cells))["agreement"]
    assert [(g["clusters"], g["partners"], g["matrix"]) for g in groups] == [
        (2, 24, None),
        (3, 24, None),
    ]
    labels = {cell.name: cell.labels for cell in cells}
    pairs = (groups[1][key] for key in ("cells", "closest", "closest_agreement"))
    for name, closest, index in zip(*pairs, strict=True):
        assert name != closest
        assert index == pytest.approx(adjusted_rand_score(labels[name], labels[closest]))
