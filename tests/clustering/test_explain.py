from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from typed_results import plain

from gridrun.clustering.describe.explain import Explainer
from gridrun.clustering.describe.geometry import Map
from gridrun.clustering.describe.stability import best_jaccards, order_agreement, resampled_rows
from gridrun.clustering.indices import scatter
from gridrun.clustering.solution import Space
from gridrun.clustering.study import ClusteringStudy
from gridrun.core.errors import ConfigError
from gridrun.data.table import Missing, Table


def table_of(frame, describe=(), **rest):
    features = tuple(name for name in frame if name not in describe)
    return Table(frame, features, describe=describe, missing=Missing(1.0), **rest)


def run(table, cell):
    study = ClusteringStudy(table)
    fit = study.fit(cell)
    result = study.finish(fit)
    result.details = plain(result.details, arrays=True)
    return fit, result


def explained(table, cell, labels):
    fit = ClusteringStudy(table).fit(cell(k=2))
    fit = replace(fit, labels=np.asarray(labels))
    details, files = Explainer(table).explain(fit, scatter(fit.space.points, fit.labels))
    return plain(details, arrays=True), files


@given(st.integers(0, 999))
def test_the_profile_is_what_pandas_gives(mixed_frame, cell, seed):
    frame = mixed_frame(seed, rows=120, gaps=0.1)
    labels = np.random.default_rng(seed).integers(-1, 3, 120)
    details, files = explained(table_of(frame, describe=("age",)), cell, labels)
    profile = pd.DataFrame(files["profile.csv"])
    assert set(profile["column"]) == set(frame)
    assert profile["column"].iloc[-1] == "age"
    assert profile.query("role == 'feature'")["effect"].round(6).is_monotonic_decreasing
    for line in profile.itertuples():
        column = frame[line.column][labels >= 0].dropna()
        if line.statistic == "share":
            values = column.map(lambda x: x if isinstance(x, str) else f"{x:.0f}") == line.answer
        else:
            values = column.cat.codes + 1 if column.dtype == "category" else column
        means = values.groupby(labels[values.index]).transform("mean")
        by_cluster = means.groupby(labels[values.index]).first()
        assert_allclose(line[-4:], [values.mean(), *by_cluster])
        if line.statistic == "mean" and line.column != "constant":
            assert line.effect == pytest.approx(means.var() / values.var(), abs=1e-12)
    assert details["noise"] == (labels < 0).sum()


def test_nothing_describes_a_small_cluster_or_names_a_rare_answer(likert, cell):
    frame, group = likert(0, rows=100, groups=2)
    frame["remark"] = pd.Categorical(["my secret"] * 4 + ["none"] * 96)
    frame["salary"] = [np.nan] * 96 + [1.5, 2.5, 3.5, 4.5]
    labels = np.where(np.arange(100) == 50, 2, group)
    table = table_of(frame, ("remark", "salary"), scales={"s": ("q0", "q1")})
    details, _ = explained(table, cell, labels)
    assert "my secret" not in repr(details)
    assert np.isnan(
        details["profile"]["values"][details["profile"]["columns"].index("salary")]
    ).all()
    assert np.isnan(details["profile"]["lines"]["values"][:, 2]).all()
    assert np.isnan(details["centres"]["distances"][2]).all()
    assert details["names"][2] is None
    assert details["map"]["rows"].min() >= 5
    assert not np.isin(details["distances"]["counts"], [1, 2, 3, 4]).any()
    assert details["map"]["rows"].sum() + details["map"]["hidden"] == 100
    # Nor can the lone row be worked out from the totals.
    frame.loc[50, "q0":"q11"] = 6 - frame.loc[50, "q0":"q11"]
    changed, _ = explained(table, cell, labels)
    for part in ("profile", "anova", "scale_means", "rating"):
        assert_equal(changed[part], details[part])


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ("mean", ["high", "high", "middle", "low"]),
        ("all_items", ["high", "hybrid", "undecided", "undecided"]),
    ],
)
def test_names_go_by_the_scale_and_not_by_the_answers_seen(cell, rule, names):
    pairs = [[3, 4, 4], [4, 3, 5], [5, 2, 4], [5, 2, 4], [3, 3, 3], [3, 3, 3], [1, 1, 3], [2, 5, 3]]
    frame = pd.DataFrame(np.repeat(pairs, 3, axis=0) * 1.0, columns=list("abc"))
    frame["age"] = np.arange(24) + 20.0
    options = {"profile": {"names": rule}}
    details, _ = explained(
        table_of(frame), lambda k: cell(k=k, options=options), np.arange(24) // 6
    )
    assert details["names"] == names
    assert details["rating"]["items"] == 3


def test_a_table_that_is_no_survey_gets_no_rating_or_alpha(cell):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3))).add_prefix("x")
    details = run(table_of(frame), cell())[1].details
    assert details["rating"] is details["reliability"] is None


def test_a_code_is_no_rating_item_but_an_item_with_unused_ends_is(likert, cell):
    frame, _ = likert(0, loading=0.7)
    frame = frame.assign(q0=frame["q0"].clip(3), q1=6 - frame["q1"], room=np.arange(300) % 3 + 1.0)
    (overall,) = run(table_of(frame), cell())[1].details["reliability"]["scales"]
    assert overall["items"] == 12
    assert [item["item"] for item in overall["against"]] == ["q1"]


def test_straight_liners_are_counted_as_they_answered(likert, cell):
    frame, _ = likert(0, rows=60)
    frame.iloc[:7], frame.iloc[0, 3] = 5.0, np.nan
    frame["q0"] = 6 - frame["q0"]
    details = run(table_of(frame, reversed=("q0",)), cell())[1].details
    assert details["reliability"]["straight_liners"] == {"rows": 7, "of": 60, "items": 12}


@pytest.mark.parametrize("linkage", ["ward", "average", "complete", "single", "centroid", "median"])
def test_the_schedule_replays_to_the_clusters(planted, cell, option, linkage):
    fit, result = run(planted, cell(algo=option("algo", "agglomerative", linkage=linkage), k=4))
    schedule, members = result.files["schedule.csv"], np.arange(1, 151)
    for stage in schedule[:-3].itertuples():
        members[members == stage.cluster_2] = stage.cluster_1
    assert len(set(zip(members, fit.labels, strict=True))) == len(set(members)) == 4
    if linkage == "ward":
        points = pd.DataFrame(fit.space.points)
        within = ((points - points.groupby(members).transform("mean")) ** 2).sum(axis=None)
        assert schedule["coefficient"].iloc[-4] == pytest.approx(within)
    tree, dendrogram = result.details["tree"], result.details["dendrogram"]
    assert [sum(split["sizes"]) for split in tree][:1] == [150]
    shared = result.details["schedule"]
    assert [shared["size_1"][-1], shared["size_2"][-1]] == list(tree[0]["sizes"])
    assert not {"cluster_1", "cluster_2"} & set(shared)
    leaves = [side for split in tree for side in split["children"] if len(side) == 1]
    assert sorted(leaves) == [[1], [2], [3], [4]]
    by_leaf = np.bincount(dendrogram["leaf_clusters"], dendrogram["leaf_sizes"])
    assert_array_equal(by_leaf[1:], result.details["sizes"])
    matrix = np.column_stack([dendrogram["merges"], dendrogram["heights"], np.full(29, 2)])
    assert hierarchy.leaves_list(matrix).tolist() == list(range(30))


def test_a_split_is_described_by_what_separates_its_children(cell):
    frame = pd.DataFrame(
        {
            "region": pd.Categorical(["coast"] * 20 + ["hills"] * 10),
            "hours": [1.0] * 12 + [3.0] * 8 + [9.0] * 10,
        }
    )
    root, below = run(table_of(frame), cell(algo="agglomerative"))[1].details["tree"]
    children = [[list(side) for side in split["children"]] for split in (root, below)]
    assert children == [[[1, 3], [2]], [[1], [3]]]
    first = root["separators"][0]
    assert (first["column"], first["answer"], list(first["values"])) == ("region", "coast", [1, 0])
    assert [(s["column"], list(s["values"])) for s in below["separators"]] == [("hours", [1, 3])]


def test_ordered_words_separate_by_the_share_above_a_cut(cell):
    codes = [0] * 10 + [1] * 10 + [3] * 6 + [4] * 6
    words = pd.Categorical.from_codes(
        codes, ["never", "seldom", "at times", "often", "always"], True
    )
    (root,) = run(table_of(pd.DataFrame({"q": words})), cell(algo="agglomerative", k=2))[1].details[
        "tree"
    ]
    (found,) = root["separators"]
    assert (found["answer"], list(found["values"])) == ("often … always", [0, 1])


@pytest.mark.parametrize("form", ["features", "wide", "distances"])
def test_the_map_bins_the_first_two_principal_components(form):
    points = np.random.default_rng(0).normal(size=(290, 4)) * [5, 3, 1, 1]
    shown = {"wide": np.pad(points, [(0, 0), (0, 400)]), "distances": cdist(points, points)}
    kind = "distances" if form == "distances" else "features"
    plane_map = Map(Space(None, shown.get(form, points), kind, None))
    found = plain(plane_map.describe(np.zeros(290, int)), arrays=True)
    pca = PCA(2).fit(points)
    plane = pca.transform(points)
    plane *= np.sign(plane[abs(plane).argmax(axis=0), [0, 1]])
    edges = [np.r_[-np.inf, found[axis][1:-1], np.inf] for axis in ("x_edges", "y_edges")]
    counts = np.histogram2d(*plane.T, edges)[0]
    assert_allclose(found["variance_shares"], pca.explained_variance_ratio_)
    assert_array_equal(found["rows"], counts[counts >= 5])
    assert_array_equal([found["x"], found["y"]], np.nonzero(counts >= 5))


def test_the_bootstrap_is_hennigs_written_with_sets(cell):
    frame = pd.DataFrame(np.random.default_rng(0).random((80, 3))).add_prefix("x")
    options = {"stability": {"resamples": 10}}
    fit, result = run(table_of(frame), cell(algo="agglomerative", seed=4, options=options))
    jaccards = []
    for rows in resampled_rows(80, 10, seed=4):
        found = AgglomerativeClustering(3).fit_predict(fit.space.points[rows])
        old, new = ([set(rows[x == c]) for c in range(3)] for x in (fit.labels[rows], found))
        jaccards.append([max(len(a & b) / len(a | b) for b in new) for a in old])
    assert_allclose(result.details["stability"]["jaccard"], np.mean(jaccards, axis=0))
    assert_allclose(result.details["stability"]["dissolved"], np.mean(np.array(jaccards) <= 0.5, 0))
    assert result.rows[0]["jaccard_min"] == pytest.approx(np.mean(jaccards, axis=0).min())


def test_noise_matches_no_cluster():
    found = best_jaccards(np.array([0, 0, 1, 1, -1]), np.array([-1, -1, 0, 0, 0]), clusters=3)
    assert_allclose(found, [0, 2 / 3, np.nan])


@pytest.mark.parametrize(
    ("preprocessing", "algo"),
    [("minmax", "kmeans"), ("minmax", "kmodes"), ("gower_distance", "kmedoids")],
)
def test_planted_clusters_are_stable(planted, cell, preprocessing, algo):
    options = {"stability": {"resamples": 8, "shuffles": 2}}
    result = run(planted, cell(preprocessing, algo, options=options))[1]
    assert result.details["stability"]["verdicts"] == ["stable"] * 3
    assert result.rows[0]["order_agreement"] > 0.95


def test_a_tree_disagrees_with_itself_only_where_distances_tie(likert, cell):
    frame, _ = likert(0, loading=0.6)
    ward = cell(algo="agglomerative", options={"stability": {"shuffles": 5}})
    tied = run(table_of(frame), ward)[1].details
    untied = run(table_of(frame + np.random.default_rng(0).random(frame.shape)), ward)[1].details
    assert tied["schedule"]["tied_merges"] > 100
    assert tied["order"]["median"] < 0.9
    assert (untied["schedule"]["tied_merges"], untied["order"]["least"]) == (0, 1)


def test_many_rows_are_shuffled_as_a_sample():
    labels = np.arange(6000) % 2
    found = plain(order_agreement(labels, lambda rows: rows % 3, shuffles=2))
    assert (found["rows"], found["sampled"], found["least"]) == (5000, True, 1)


def test_a_selection_cannot_make_evidence_out_of_noise(likert, cell):
    frame, _ = likert(0, rows=80, items=40)
    fit, result = run(table_of(frame), cell(selection="anova"))
    assert result.rows[0]["evidence"] == "none"
    crossed = pd.crosstab(fit.before_selection.labels, fit.labels)
    assert_array_equal(result.details["solutions"]["table"][1:, 1:], crossed)
    assert set(result.details["profile"]["roles"]) == {"feature", "not_selected"}


def test_no_number_depends_on_the_cells_before(planted, cell):
    options = {"stability": {"resamples": 3, "shuffles": 2}}
    cells = [cell(algo="agglomerative", k=k, seed=k % 2, options=options) for k in (2, 3, 4)]
    study = ClusteringStudy(planted)
    together = [study.finish(study.fit(one)) for one in cells]
    assert_equal(plain(together[-1].details, arrays=True), run(planted, cells[-1])[1].details)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stability": {"resamples": -1}}, "stability.resamples"),
        ({"stability": {"shuffles": True}}, "stability.shuffles"),
        ({"profile": {"names": "all_item"}}, 'Did you mean "all_items"'),
    ],
)
def test_a_bad_setting_stops_the_sweep(planted, cell, options, message):
    with pytest.raises(ConfigError, match=message):
        ClusteringStudy(planted).check(cell(options=options))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [2, 3, 7, 25])
@pytest.mark.parametrize("algo", ["kmeans_spss", "agglomerative"])
def test_the_smallest_tables_are_explained_without_a_warning(cell, rows, algo):
    frame = pd.DataFrame({"x": np.arange(rows) % 2 * 1.0, "same": 1.0, "empty": np.nan})
    options = {"stability": {"resamples": 5, "shuffles": 2}}
    table = table_of(frame, ("empty",), scales={"s": ("x", "same")})
    result = run(table, cell(algo=algo, k=2, options=options))[1]
    assert result.details["sizes"].tolist() == [(rows + 1) // 2, rows // 2]


@pytest.mark.parametrize(
    ("low", "high", "mean", "spread"), [(1, 5, 4.1, 0.8), (1, 5, 1.9, 0.75), (0, 10, 5, 1.9)]
)
def test_the_scale_is_found_when_most_items_miss_an_end(cell, low, high, mean, spread):
    rng = np.random.default_rng(0)
    answers = (
        rng.normal(mean, spread, (60, 12)).round().clip(low + (mean > 3), high - (mean != 4.1))
    )
    answers[0, 2], answers[1, 5] = low, high
    frame = pd.DataFrame(answers).add_prefix("q").assign(siblings=np.arange(60.0) % 12)
    details = run(table_of(frame), cell())[1].details
    assert [details["rating"][key] for key in ("low", "high", "items")] == [low, high, 12]
    (overall,) = details["reliability"]["scales"]
    assert overall["mean"] == pytest.approx(answers.mean())
    assert details["reliability"]["left_out"] == ["siblings"]


def test_a_shorter_scale_is_not_averaged_with_a_longer_one(cell):
    rng = np.random.default_rng(0)
    answers = np.hstack([rng.integers(1, 8, (200, 6)), rng.integers(1, 6, (200, 3))])
    rating = run(table_of(pd.DataFrame(answers * 1.0).add_prefix("q")), cell())[1].details["rating"]
    assert (rating["high"], rating["items"]) == (7, 6)
