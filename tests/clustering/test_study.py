import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from typed_results import plain

from gridrun.clustering.gower_rows import GowerDistance
from gridrun.clustering.predict import predict
from gridrun.clustering.study import ClusteringStudy
from gridrun.core.errors import ConfigError, DataError, Skipped
from gridrun.core.step import Facts, K, Step
from gridrun.data.table import Missing, Table

FEATURES = ["minmax", "zscore", "onehot", "pca", "mca", "gower_numeric", "gower_nominal", "text"]


def run(table, cell):
    study = ClusteringStudy(table, 1)
    result = study.finish(study.fit(cell))
    result.details = plain(result.details)
    return result


def plug_in(group, target, facts=None, **parameters):
    return Step(group, "mine", {"_target_": target, **parameters}, Facts(**facts or {}))


def saved(result):
    return json.loads(json.dumps(result.model, default=lambda a: a.tolist(), allow_nan=False))


def recovery(table, result):
    found = result.files["labels.csv"]["cluster"][:150]
    return metrics.adjusted_rand_score(table.frame["group"][:150], found)


@pytest.mark.parametrize("algo", ["kmeans", "agglomerative", "birch"])
@pytest.mark.parametrize("preprocessing", FEATURES)
def test_planted_groups_are_found(planted, cell, preprocessing, algo):
    result = run(planted, cell(preprocessing, algo))
    assert recovery(planted, result) > 0.85
    assert (result.rows[0]["n"], result.rows[0]["clusters"]) == (150, 3)


def test_labels_have_a_line_for_every_row(planted, cell):
    result = run(planted, cell())
    labels = result.files["labels.csv"]
    assert list(labels) == ["id", "cluster", "distance"]
    assert labels["cluster"].tolist() == [*(planted.frame["group"][:150] + 1), pd.NA]
    assert labels["distance"].isna().tolist() == [False] * 150 + [True]
    assert result.details["steps"] == [{"step": "at most 10% of the features missing", "rows": 150}]
    unnamed = run(replace(planted, ids=(), missing=Missing(fill="drop")), cell())
    assert unnamed.files["labels.csv"]["row"].tolist() == list(range(1, 152))
    assert unnamed.rows[0]["n"] == unnamed.files["labels.csv"]["cluster"].count() == 138


def test_silhouette_gower_is_on_all_the_features_whatever_the_space(planted, cell, option):
    table = replace(planted, missing=Missing(fill="drop"), weights={"sex": 0.3})
    answers = table.frame[list(table.features)].dropna()
    distances = GowerDistance(table.weights).fit_transform(answers)
    few = plug_in("selection", f"{__name__}.FirstColumns")
    for chosen in cell("text"), cell("gower_distance", "agglomerative"), cell(selection=few):
        result = run(table, chosen)
        labels = result.files["labels.csv"]["cluster"].dropna()
        expected = metrics.silhouette_score(distances, labels, metric="precomputed")
        assert result.rows[0]["silhouette_gower"] == pytest.approx(expected, abs=1e-12)


def test_a_cells_numbers_do_not_depend_on_its_bundle(planted, cell):
    cells = [
        cell(preprocessing, algo, k)
        for preprocessing in ("gower_numeric", "minmax", "text")
        for algo in ("birch", "agglomerative", "kmeans")
        for k in (40, "auto", 2)
    ]
    study = ClusteringStudy(planted, 2)
    fits = [study.fit(each) for each in cells]
    study.share(fits)
    assert fits[3].linkage is fits[5].linkage is not None
    for fit in fits:
        together, alone = study.finish(fit), run(planted, fit.cell)
        assert together.rows == alone.rows
        assert together.files["labels.csv"].equals(alone.files["labels.csv"])
        assert saved(together) == saved(alone)


@pytest.mark.parametrize(
    "options",
    [("minmax", "kmeans"), ("gower_numeric", "birch"), ("gower_distance", "agglomerative")],
)
def test_k_auto(planted, cell, options):
    assert run(planted, cell(*options, k="auto")).rows[0]["clusters"] == 3


class FirstColumns:
    def __init__(self, count=3):
        self.count = count

    def fit(self, answers, labels):
        self.seen = answers.shape, labels

    def get_support(self):
        return np.arange(self.seen[0][1]) < self.count


def test_a_selection_clusters_afresh_on_what_it_kept(planted, cell):
    study = ClusteringStudy(planted, 1)
    selection = plug_in("selection", f"{__name__}.FirstColumns", {"input": ("answers",)})
    fit = study.fit(cell(k="auto", selection=selection))
    assert fit.space.points.shape == (150, 3)
    shape, labels = fit.estimators["selection"].seen
    assert shape == (150, 14)
    np.testing.assert_array_equal(labels, study.fit(cell()).labels)
    np.testing.assert_array_equal(labels, fit.before_selection.labels)
    result = study.finish(fit)
    assert result.model["features"] == ["q0", "q1", "q2"]
    new = Table(planted.frame[["q0", "q1", "q2"]], ("q0", "q1", "q2"))
    assert predict(saved(result), new)["cluster"].equals(result.files["labels.csv"]["cluster"])
    with pytest.raises(Skipped, match="mine kept no feature"):
        study.fit(cell(selection=plug_in("selection", f"{__name__}.FirstColumns", count=0)))


class OnlyLabels:
    def fit(self, points):
        self.labels_ = np.where(points[:, 0] > 0.5, "high", "low")
        points[:] = 0


class OnlyPredicts:
    def fit(self, points):
        pass

    def predict(self, points):
        return points[:, 0] > 0.5


@pytest.mark.parametrize("name", ["OnlyLabels", "OnlyPredicts"])
def test_any_convention_will_do_and_none_spoils_the_points(planted, cell, name):
    fit = ClusteringStudy(planted, 1).fit(cell(algo=plug_in("algo", f"{__name__}.{name}"), k=None))
    np.testing.assert_array_equal(fit.labels, fit.space.points[:, 0] > 0.5)
    assert fit.labels.max() == 1


@pytest.mark.parametrize("preprocessing", ["minmax", "gower_distance"])
def test_noise_is_counted_and_left_out(planted, cell, preprocessing):
    distances = preprocessing == "gower_distance"
    facts = {"input": ("features", "distances"), "on_distances": {"metric": "precomputed"}}
    algo = plug_in("algo", "sklearn.cluster.DBSCAN", facts, eps=0.1 if distances else 0.65)
    metric = plug_in("metric", "sklearn.metrics.silhouette_score", facts, _partial_=True)
    result = run(planted, cell(preprocessing, algo, None, metrics=(metric,)))
    (row,) = result.rows
    assert 0 < row["noise"] == (result.files["labels.csv"]["cluster"] == 0).sum()
    assert row["silhouette"] == pytest.approx(row["mine"])
    assert "noise" in result.details["notes"][0]


def test_too_few_clusters_do_not_pass(planted, cell, option):
    study = ClusteringStudy(planted, 1)
    with pytest.raises(Skipped, match="birch found 1 cluster where 3 were asked for"):
        study.fit(cell(algo=option("algo", "birch", threshold=50)))
    with pytest.raises(Skipped, match="found 0 clusters, and called 150 of 150 rows noise"):
        study.fit(cell(algo=plug_in("algo", "sklearn.cluster.DBSCAN", eps=1e-6), k=None))


@pytest.mark.parametrize("algo", ["kmeans", "agglomerative", "birch"])
def test_equal_rows_are_never_parted_to_reach_k(planted, cell, algo):
    one_item = plug_in("selection", f"{__name__}.FirstColumns", count=1)
    with pytest.raises(Skipped, match=r"5 clusters where 6|parting rows that are equal"):
        run(planted, cell(algo=algo, k=6, selection=one_item))


@pytest.mark.parametrize(
    "options",
    [
        ("minmax", "kmeans_spss"),
        ("minmax", "kmodes"),
        ("text", "kmedoids"),
        ("gower_distance", "kmedoids"),
    ],
)
def test_an_algorithms_own_centres_predict_exactly(planted, cell, options):
    table = replace(planted, weights={"q1": 3})
    result = run(table, cell(*options, k=6))
    labels = result.files["labels.csv"]
    assert result.model["exact"]
    assert predict(saved(result), table)["cluster"].equals(labels["cluster"])
    if options[1] == "kmedoids":
        assert (labels["distance"] == 0).sum() == 6


def test_a_warning_becomes_a_note(planted, cell):
    algo = plug_in("algo", "sklearn.mixture.GaussianMixture", n_components=K, max_iter=1)
    assert "did not converge" in run(planted, cell(algo=algo)).details["notes"][0]


def test_what_cannot_work_says_why(planted, cell):
    study = ClusteringStudy(planted, 1)
    with pytest.raises(Skipped, match="kmeans takes features, not distances"):
        study.fit(cell("gower_distance"))
    with pytest.raises(ConfigError, match="gives no clusters"):
        study.fit(cell(algo=plug_in("algo", "sklearn.preprocessing.StandardScaler")))
    with pytest.raises(ConfigError, match="neither a cut"):
        study.fit(cell(algo=plug_in("algo", "sklearn.cluster.KMeans", {"hierarchy": True})))


def test_the_memory_estimate_knows_what_is_quadratic(cell, option):
    frame = pd.DataFrame(np.random.default_rng(0).random((5000, 3)), columns=list("abc"))
    study, square = ClusteringStudy(Table(frame, tuple(frame)), 1), 8 * 5000**2
    assert study.memory(cell("minmax", "agglomerative")) < square / 10
    assert study.memory(cell("onehot")) < square / 5
    assert study.memory(cell(algo=option("algo", "agglomerative", linkage="average"))) > square / 2
    assert study.memory(cell("gower_numeric")) > square
    assert study.memory(cell("gower_distance", "agglomerative")) > square


def test_check_stops_mistakes_before_any_fit(planted, cell, option):
    with pytest.raises(DataError, match="only 2 different sets of answers"):
        ClusteringStudy(replace(planted, features=("sex",)), 1).check(cell())
    with pytest.raises(DataError, match=r"None of the 1 rows .* dataset\.missing\.max_row_share"):
        ClusteringStudy(replace(planted, frame=planted.frame[150:]), 1).check(cell())
    for group, name, parameter, message in [
        ("algo", "agglomerative", {"linkage": "wrad"}, 'algo.linkage .* Did you mean "ward"'),
        ("algo", "birch", {"threshold": -1}, "algo.threshold must be a number over 0"),
        ("preprocessing", "text", {"tokens": "words"}, "preprocessing.tokens must be one of"),
        ("preprocessing", "pca", {"n_components": 2.5}, "preprocessing.n_components must be"),
    ]:
        with pytest.raises(ConfigError, match=message):
            ClusteringStudy(planted, 1).check(cell(**{group: option(group, name, **parameter)}))


@pytest.mark.parametrize("fill", ["mode", "zero", "level", "drop"])
@pytest.mark.parametrize("preprocessing", FEATURES)
def test_predict_returns_the_labels_of_k_means(planted, cell, preprocessing, fill):
    table = replace(planted, missing=Missing(fill=fill), weights={"q1": 3})
    result = run(table, cell(preprocessing, k=6))
    assert result.model["notes"] == []
    assert predict(saved(result), table)["cluster"].equals(result.files["labels.csv"]["cluster"])


@pytest.mark.parametrize(
    ("preprocessing", "algo", "note"),
    [
        ("text", "birch", "approximation of birch: each row goes to its nearest centre."),
        ("gower_distance", "agglomerative", "nearest medoid."),
        (plug_in("preprocessing", "sklearn.preprocessing.Normalizer"), "kmeans", "under minmax"),
    ],
)
def test_an_approximation_is_called_one_and_measured(planted, cell, preprocessing, algo, note):
    result = run(planted, cell(preprocessing, algo, k=7))
    same = predict(saved(result), planted)["cluster"] == result.files["labels.csv"]["cluster"]
    assert note in result.model["notes"][0]
    assert result.model["agreement"] == pytest.approx(same.mean())
    assert same.mean() > 0.7


@pytest.mark.parametrize("target", ["decomposition.PCA", "preprocessing.StandardScaler"])
def test_a_users_linear_transformer_is_saved_exactly(planted, cell, target):
    result = run(planted, cell(plug_in("preprocessing", f"sklearn.{target}"), k=6))
    assert result.model["exact"]
    assert predict(saved(result), planted)["cluster"].equals(result.files["labels.csv"]["cluster"])


def test_predict_counts_gaps_and_unseen_answers(planted, cell):
    model = saved(run(planted, cell("gower_numeric")))
    new = planted.frame.iloc[[0, 20, 150]].assign(sex=pd.Categorical(["girl", "other", "boy"]))
    found = predict(model, replace(planted, frame=new))
    assert found["cluster"].tolist() == [*(new["group"][:2] + 1), pd.NA]
    assert (found["gaps"].tolist(), found["unseen"].tolist()) == ([1, 0, 12], [0, 1, 0])
    assert predict(model, replace(planted, frame=new[:0])).empty
    reworded = new.assign(**{f"q{item}": "Nunca" for item in range(8)})
    assert predict(model, replace(planted, frame=reworded))["cluster"].isna().all()


@pytest.mark.parametrize(
    "damage", [{"basis": "os.system"}, {"columns": 3}, {"offsets": [0]}, {"directions": [[None]]}]
)
def test_a_damaged_model_is_refused(planted, cell, damage):
    model = saved(run(planted, cell()))
    with pytest.raises(DataError, match="saved model is damaged"):
        predict(model | {"rule": model["rule"] | damage}, planted)


def test_the_erce_papers_table(data_dir, reference_dir, cell, option):
    frame = pd.read_csv(data_dir / "erce2019/peru_grade3.csv", dtype="category").iloc[:, 2:]
    questions = dict(pd.read_csv(data_dir / "erce2019/peru_grade3_questions.csv").to_numpy())
    study = ClusteringStudy(
        Table(frame, tuple(frame), questions=questions, missing=Missing(fill="mode")), 1
    )
    choices = {"gower_numeric": {"codes": "alphabetical"}, "text": {"tokens": "paper"}}
    published = pd.read_csv(reference_dir / "erce_table1.csv").to_dict("records")
    fits = []
    for line in published:
        name, algo = line["preprocessing"], line["algo"]
        threshold = {"threshold": 0.05 if name == "text" else 0.5} if algo == "birch" else {}
        preprocessing = option("preprocessing", name, **choices.get(name, {}))
        fits.append(study.fit(cell(preprocessing, option("algo", algo, **threshold), line["k"])))
    study.share(fits)
    for fit, line in zip(fits, published, strict=True):
        (row,) = study.finish(fit).rows
        assert row["n"] == 3266
        for index, loose in {
            "calinski_harabasz": 2e-3,
            "davies_bouldin": 1e-2,
            "silhouette": 1e-2,
        }.items():
            tolerance = loose if line["algo"] == "kmeans" else 1e-4
            assert row[index] == pytest.approx(line[index], rel=tolerance)


@pytest.mark.parametrize("preprocessing", ["text", "onehot", "mca", "gower_nominal"])
@pytest.mark.parametrize("rows", range(3, 24, 4))
def test_rows_that_are_all_equally_far_apart(cell, preprocessing, rows):
    frame = pd.DataFrame({"q": pd.Categorical([f"answer{row}" for row in range(rows)])})
    result = run(Table(frame, ("q",)), cell(preprocessing, "agglomerative", k=2))
    assert result.files["labels.csv"]["cluster"].tolist() == [1] * (rows - 1) + [2]
    assert result.rows[0]["silhouette"] == pytest.approx(0, abs=1e-9)


def test_a_scikit_learn_selector_copes_with_words_and_gaps(planted, cell):
    side = pd.Categorical(planted.frame["group"].map({0: "north", 1: "south", 2: "east"}))
    frame = planted.frame.assign(side=side)
    table = replace(planted, frame=frame, features=("sex", "side", *planted.features[:12]))
    best = plug_in("selection", "sklearn.feature_selection.SelectKBest", k=4)
    with warnings.catch_warnings(action="ignore"):
        kept = run(table, cell(selection=best)).model["features"]
    # The three indicators of one feature, and the best of the items.
    assert [name[0] for name in kept] == ["s", "q"]
    assert kept[0] == "side"


def test_a_selection_that_leaves_rows_with_no_distance_is_skipped(planted, cell, option):
    one = option("selection", "anova", max_features=1)
    with pytest.raises(Skipped, match="share no answer"):
        run(planted, cell("gower_distance", "agglomerative", selection=one))


def test_a_number_far_outside_the_fitted_range_is_counted_as_unseen(likert, cell):
    frame, _ = likert(0, groups=3)
    table = Table(frame, tuple(frame))
    new = frame[:3].assign(q0=[9.0, 6.0, 1.0])
    placed = predict(saved(run(table, cell())), replace(table, frame=new))
    assert placed["unseen"].tolist() == [1, 0, 0]
    assert placed["cluster"].notna().all()
