import gower
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster, metrics

from gridrun.clustering.algorithms.birch import Birch
from gridrun.clustering.algorithms.kmeans import KMeans
from gridrun.clustering.gower_rows import GowerDistance, GowerNominalRows, GowerRows
from gridrun.clustering.hierarchy import Agglomerative
from gridrun.clustering.indices import scatter
from gridrun.clustering.silhouette import GowerSilhouettes, silhouettes
from gridrun.core.errors import DataError
from gridrun.preprocessing.coding import learn_and_encode

seeds = st.integers(0, 10_000)
WEIGHTS = {"age": 2.5, "place0": 0.5, "score0": 3, "tick0": 2}


def written_out(frame, weights=None, nominal=False, gap_level=False, fitted=None):
    """Gower's formula, a column at a time. Distances go to the first `fitted` rows."""
    top = bottom = 0.0
    for name, column in frame.items():
        text = isinstance(column.dtype, pd.CategoricalDtype)
        x = (column.cat.codes.where(column.notna()) if text else column).astype(float).to_numpy()
        y = x[:fitted]
        apart = np.abs(x[:, None] - y)
        used = ~np.isnan(apart)
        if nominal or (text and not column.cat.ordered):
            apart = apart > 0
        else:
            apart = apart / (np.nanmax(y) - np.nanmin(y) or np.inf)
        if column.dtype == "boolean":
            used &= x[:, None] + y > 0
        apart = np.where(used, apart, np.isnan(x)[:, None] != np.isnan(y))
        weight = (weights or {}).get(name, 1) * (used | gap_level)
        top, bottom = top + weight * apart, bottom + weight
    return top / bottom


def with_ticks(frame, seed, gaps=0.0):
    rng = np.random.default_rng(seed)
    ticks = pd.DataFrame(rng.random((len(frame), 3)) < [0.3, 0, 1], dtype="boolean")
    return frame.join(ticks.mask(rng.random(ticks.shape) < gaps).add_prefix("tick"))


@given(seeds, st.integers(0, 2), st.booleans())
def test_the_points_are_as_far_apart_as_the_matrix_rows(mixed_frame, seed, continuous, nominal):
    frame = mixed_frame(seed, rows=300 if seed % 5 == 0 else 60, continuous=continuous)
    points = (GowerNominalRows if nominal else GowerRows)(weights=WEIGHTS).fit_transform(frame)
    expected = pdist(written_out(frame, WEIGHTS, nominal))
    np.testing.assert_allclose(pdist(points), expected, rtol=1e-9, atol=1e-12)
    assert points.shape[1] <= min(len(frame), frame.nunique().sum())


def test_a_wide_table_keeps_its_distances_and_its_equal_rows():
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(400, 110))).add_prefix("q")
    frame.iloc[-3:] = frame.iloc[:3].to_numpy()
    points = GowerRows().fit_transform(frame)
    np.testing.assert_allclose(pdist(points), pdist(written_out(frame)), rtol=1e-9)
    assert points.shape[1] < 400 and (points[-3:] == points[:3]).all()


def test_rows_that_agree_wherever_both_answered_are_no_distance_apart():
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(rng.normal(size=(60, 8))).add_prefix("q")
    frame = pd.concat([whole, whole.mask(rng.random(whole.shape) < 0.2)], ignore_index=True)
    assert not GowerDistance().fit_transform(frame).diagonal(60).any()


@given(seeds, st.booleans())
def test_one_continuous_column_keeps_the_low_rank_form_exact(mixed_frame, seed, nominal):
    frame = mixed_frame(seed, rows=200)
    frame["score0"] = frame["score0"].round(-1) + frame["score0"].round(-1) ** 2 / 1e7
    points = (GowerNominalRows if nominal else GowerRows)().fit_transform(frame)
    assert points.shape[1] < 100
    np.testing.assert_allclose(pdist(points), pdist(written_out(frame, None, nominal)), atol=1e-11)


@given(seeds, st.integers(0, 2), st.booleans())
def test_new_rows_are_placed_by_their_distances_to_the_fitted_rows(
    mixed_frame, seed, continuous, nominal
):
    frame = mixed_frame(seed, rows=80, continuous=continuous)
    frame["place0"] = frame["place0"].cat.add_categories("abroad")
    frame.loc[70, "place0"], frame.loc[71, "age"], frame.loc[72, "age"] = "abroad", 20.0, 9.5
    points = (GowerNominalRows if nominal else GowerRows)().fit(frame[:60]).transform(frame)
    matrix = written_out(frame, nominal=nominal, fitted=60)
    np.testing.assert_allclose(cdist(points, points), cdist(matrix, matrix), atol=1e-10)


@given(seeds, st.integers(0, 2), st.booleans())
def test_a_gap_that_is_a_level_is_unlike_every_answer(mixed_frame, seed, continuous, nominal):
    frame = mixed_frame(seed, gaps=0.1, continuous=continuous)
    points = (GowerNominalRows if nominal else GowerRows)(fill="level").fit_transform(frame)
    expected = pdist(written_out(frame, nominal=nominal, gap_level=True))
    np.testing.assert_allclose(pdist(points), expected, atol=1e-10)


@pytest.mark.filterwarnings("ignore:The symmetric non-negative hollow")
@given(seeds, st.integers(1, 2), st.integers(2, 5))
def test_labels_and_indices_are_scikit_learns_on_the_dense_matrix(mixed_frame, seed, continuous, k):
    frame = mixed_frame(seed, continuous=continuous)
    if continuous == 1:
        frame = frame.iloc[np.random.default_rng(seed).integers(0, 60, 150)]
    points, matrix = GowerRows(weights=WEIGHTS).fit_transform(frame), written_out(frame, WEIGHTS)
    for ours, theirs in [
        (Agglomerative(k), cluster.AgglomerativeClustering(k)),
        (Birch(k, threshold=0.2), cluster.Birch(n_clusters=k, threshold=0.2)),
        (KMeans(k, random_state=seed), cluster.KMeans(k, n_init=10, tol=0, random_state=seed)),
    ]:
        labels = ours.fit_predict(points)
        assert metrics.adjusted_rand_score(labels, theirs.fit_predict(matrix)) == 1
        spread = scatter(points, labels)
        assert [spread.calinski_harabasz, spread.davies_bouldin] == pytest.approx(
            [
                metrics.calinski_harabasz_score(matrix, labels),
                metrics.davies_bouldin_score(matrix, labels),
            ]
        )
        expected = metrics.silhouette_score(cdist(matrix, matrix), labels, metric="precomputed")
        assert silhouettes(points, [labels]) == pytest.approx([expected], abs=1e-9)


@given(seeds)
def test_the_matrix_agrees_with_the_gower_package(mixed_frame, seed):
    frame = mixed_frame(seed)
    coded = frame.apply(lambda c: c.cat.codes + 1 if c.dtype == "category" else c).astype(float)
    expected = gower.gower_matrix(
        coded.to_numpy(copy=True),
        weight=np.array([WEIGHTS.get(name, 1.0) for name in frame]),
        cat_features=np.array([name.startswith("place") for name in frame]),
    )
    np.testing.assert_allclose(GowerDistance(WEIGHTS).fit_transform(frame), expected, atol=1e-6)


@given(seeds, st.sampled_from([0.0, 0.05]))
def test_distances_skip_gaps_and_shared_noes(mixed_frame, seed, gaps):
    frame = mixed_frame(seed, rows=300 if seed % 5 == 0 else 60, gaps=gaps, continuous=2)
    frame = with_ticks(frame, seed, gaps)
    frame["school"] = pd.Categorical((np.arange(len(frame)) % 20).astype(str))
    matrix = GowerDistance(WEIGHTS).fit_transform(frame)
    np.testing.assert_allclose(matrix, written_out(frame, WEIGHTS), atol=1e-14)
    assert (matrix == matrix.T).all()
    new = GowerDistance(WEIGHTS).fit(frame[:40]).transform(frame)
    np.testing.assert_allclose(new, written_out(frame, WEIGHTS, fitted=40), atol=1e-14)


def test_pairs_with_no_column_left():
    frame = pd.DataFrame({"a": [0, 0, 1, None], "b": [0, 0, None, 1]}, dtype="boolean")
    matrix = GowerDistance().fit_transform(frame)
    assert matrix[0].tolist() == [0, 0, 1, 1]
    assert np.isnan(matrix[2, 3])


def assert_matches_daisy(frame, weights, path):
    pairs = pd.read_csv(path)
    found = GowerDistance(weights).fit_transform(frame)[pairs["i"] - 1, pairs["j"] - 1]
    np.testing.assert_allclose(found, pairs["distance"], rtol=0, atol=1e-12)


def as_ordinal(column, levels):
    return pd.Categorical(column, levels, ordered=True).rename_categories(str)


def test_daisy_on_mixed_weighted_columns(data_dir, reference_dir):
    rows = pd.read_csv(data_dir / "surveys/student-por.csv", sep=";")[:40]
    frame = rows[["school", "sex", "Mjob", "reason"]].astype("category")
    scales = {"Medu": (0, 5), "studytime": (1, 5), "failures": (0, 4), "Dalc": (1, 6)}
    for name, ends in scales.items():
        frame[name] = as_ordinal(rows[name], range(*ends))
    frame = frame.join(rows[["age", "absences", "G3"]].astype(float))
    frame["schoolsup"] = (rows["schoolsup"] == "yes").astype("boolean")
    weights = {"Mjob": 2, "Medu": 1.5, "absences": 0.5, "G3": 3, "schoolsup": 2}
    assert_matches_daisy(frame, weights, reference_dir / "gower_student_por.csv")


def test_daisy_with_gaps_and_blank_columns(data_dir, reference_dir):
    frame = pd.read_csv(data_dir / "surveys/wiki4HE.csv", sep=";", na_values="?")[:40]
    for name in frame.columns[:10].drop(["AGE", "YEARSEXP"]):
        frame[name] = frame[name].astype("category")
    for name in frame.columns[10:]:
        frame[name] = as_ordinal(frame[name], range(1, 6))
    assert_matches_daisy(frame, None, reference_dir / "gower_wiki4he.csv")


@given(seeds, st.booleans(), st.booleans())
def test_silhouette_on_gower_distance(mixed_frame, seed, ticks, gap_level):
    frame = mixed_frame(seed, rows=300 if seed % 5 == 0 else 60, gaps=0.1 * gap_level)
    frame = with_ticks(frame, seed) if ticks else frame
    labels = np.random.default_rng(seed).integers(-1, 3, len(frame))
    kept = labels >= 0
    matrix = written_out(frame.copy(), WEIGHTS, gap_level=gap_level and not ticks)
    if gap_level and ticks:
        # Gaps always count, and shared noes never do.
        parts = [frame.filter(like="tick"), frame.filter(regex="^(?!tick)")]
        yes = parts[0].to_numpy(bool)
        weights = np.array([2, 1, 1])
        total = sum(WEIGHTS.get(name, 1) for name in parts[1])
        top = written_out(parts[1], WEIGHTS, gap_level=True) * total
        matrix = (top + (yes[:, None] ^ yes) @ weights) / (total + (yes[:, None] | yes) @ weights)
    expected = metrics.silhouette_score(matrix[kept][:, kept], labels[kept], metric="precomputed")
    found = GowerSilhouettes(*learn_and_encode(frame, "level", WEIGHTS))([labels])
    assert found == pytest.approx([expected], abs=1e-11)


@pytest.mark.parametrize("transformer", [GowerDistance(), GowerRows()])
def test_a_matrix_too_large_is_refused_before_it_is_made(transformer):
    frame = pd.DataFrame(np.random.default_rng(0).random((600_000, 2)))
    with pytest.raises(
        DataError, match=r"600,000 rows .*needs [0-9,.]+ GB .* preprocessing=minmax"
    ):
        transformer.fit_transform(frame)
