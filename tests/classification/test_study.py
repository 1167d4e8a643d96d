import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from typed_results import plain

from gridrun.classification.predict import predict
from gridrun.classification.study import ClassificationStudy
from gridrun.core.errors import ConfigError, DataError, Skipped, StorageError
from gridrun.core.step import Step
from gridrun.data.table import Target

SAMPLINGS = ["unbalanced", "balanced", "weighted", "cv"]
SAVED = [
    ("logistic", "risk_bands", "stepwise"),
    ("logistic", "risk_bands", "anova"),
    ("logistic", "minmax", None),
    ("logistic", "zscore", "stepwise"),
    ("logistic", "pca", None),
    ("tree", "minmax", None),
    ("tree", "onehot", "info_gain"),
    ("tree", "risk_bands", None),
    ("boosting", "minmax", None),
]
SVM = {"_target_": "sklearn.svm.LinearSVC"}
NEIGHBOURS = {"_target_": "sklearn.neighbors.KNeighborsClassifier", "n_neighbors": 30}
SCALER = {"_target_": "sklearn.preprocessing.StandardScaler"}


def by_sample(result):
    return {row["sample"]: row for row in result.rows}


def as_text(data):
    return json.dumps(data, default=lambda value: value.tolist(), ensure_ascii=False)


def with_columns(table, **columns):
    return replace(table, frame=table.frame.assign(**columns))


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_every_sampling_scores_the_six_samples(pupils, cell, run, sampling):
    _, result = run(pupils(external=pupils(1000, seed=1)), cell(sampling=sampling))
    rows = by_sample(result)
    assert list(rows) == [
        *("development", "validation", "test", "test_population"),
        *("external_balanced", "external_unbalanced"),
    ]
    assert list(result.rows[0])[:5] == ["sample", "n", "ks", "accuracy", "auc"]
    assert (rows["test_population"]["n"], rows["external_unbalanced"]["n"]) == (400, 1000)
    assert rows["external_balanced"]["prevalence"] == 0.5
    assert (rows["development"]["prevalence"] == 0.5) == (sampling == "balanced")
    assert all(0.68 < row["auc"] < 0.85 for row in result.rows)
    assert all(abs(row["mean_probability"] - row["prevalence"]) < 0.04 for row in result.rows)
    tested = result.files["test_rows.csv"]
    expected = roc_auc_score(tested["outcome"], tested["probability"].round(12))
    assert rows["test_population"]["auc"] == pytest.approx(expected)


@pytest.mark.parametrize("sampling", ["balanced", "weighted"])
@pytest.mark.parametrize("options", SAVED)
def test_predict_gives_the_population_probabilities_of_the_fit(
    pupils, cell, run, options, sampling
):
    table = pupils(4000)
    fit, result = run(table, cell(*options, sampling))
    model = json.loads(json.dumps(result.model, allow_nan=False, default=plain))
    found = predict(model, replace(table, frame=table.frame[model["features"]]))["probability"]
    expected = expit(fit.pipeline.scores(table.frame, np.arange(4000)) + fit.shift)
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert found.mean() == pytest.approx((table.frame["passed"] == "yes").mean(), abs=0.015)


@pytest.mark.parametrize("sampling", ["balanced", "cv"])
@pytest.mark.parametrize("options", SAVED[::2] + SAVED[5:6])
@pytest.mark.parametrize("changed", ["features", "outcomes"])
def test_held_out_and_external_rows_do_not_touch_the_model(
    pupils, cell, run, options, sampling, changed
):
    # A stratified split reads the outcomes to choose the held-out rows themselves.
    table, chosen = pupils(600), cell(*options, sampling, stratify=changed == "features")
    fit, before = run(table, chosen)
    frame, other, held_out = table.frame.copy(), pupils(600, seed=9), fit.split.held_out
    if changed == "features":
        frame.loc[held_out, list(table.features)] = other.frame.loc[held_out, list(table.features)]
        frame["school"] = frame["school"].cat.add_categories("abroad")
        frame.loc[held_out[::2], ["school", "hours"]] = "abroad", 1e6
    else:
        frame.loc[held_out, "passed"] = other.frame.loc[held_out, "passed"]
    _, after = run(replace(table, frame=frame, external=other), chosen)
    assert after.model == before.model
    assert after.rows[0] == before.rows[0]
    assert by_sample(after)["test_population"]["auc"] != by_sample(before)["test_population"]["auc"]


@pytest.mark.parametrize(("sampling", "sample"), [("balanced", "test_population"), ("cv", "test")])
def test_pure_noise_averages_an_auc_of_one_half(pupils, cell, run, sampling, sample):
    results = []
    for seed in range(20):
        table = pupils(600, seed)
        noise = pupils(600, seed + 100).frame["passed"]
        chosen = cell(selection=None, sampling=sampling, seed=seed)
        results.append(by_sample(run(with_columns(table, passed=noise), chosen)[1]))
    assert np.mean([rows[sample]["auc"] for rows in results]) == pytest.approx(0.5, abs=0.025)
    assert np.mean([rows["development"]["auc"] for rows in results]) > 0.58


def test_the_held_out_refit_is_that_of_statsmodels(pupils, cell, run):
    table = pupils(3000)
    fit, result = run(table, cell(sampling="balanced"))
    rows, lines = table.frame.take(fit.split.held_out), result.files["coefficients.csv"]
    lines = lines[lines["status"] == "estimated"]
    groups = pd.get_dummies(fit.pipeline.encoder.transform(rows), dtype=float)
    matrix = sm.add_constant(groups[lines["feature"] + "_" + lines["group"]])
    expected = sm.Logit(rows["passed"] == "yes", matrix).fit(disp=0)
    found = lines[[f"held_out_{name}" for name in ("coefficient", "p", "low", "high")]]
    figures = np.column_stack([expected.params, expected.pvalues, np.exp(expected.conf_int())])
    np.testing.assert_allclose(found, figures[1:], rtol=1e-4)


@pytest.mark.parametrize("preprocessing", ["minmax", "zscore"])
def test_coefficients_are_in_the_answers_own_units(pupils, cell, run, preprocessing):
    table = pupils()
    table = replace(
        table, frame=table.frame.dropna(ignore_index=True), features=("school", "books", "hours")
    )
    fit, result = run(table, cell("logistic", preprocessing, None))
    rows = table.frame.take(fit.split.development)
    matrix = [
        rows["school"] == "private",
        rows["school"] == "town",
        rows["books"].cat.codes,
        rows["hours"],
    ]
    expected = sm.Logit(rows["passed"] == "yes", sm.add_constant(np.column_stack(matrix))).fit(
        disp=0
    )
    lines = result.files["coefficients.csv"].query("status == 'estimated'")
    assert lines["group"].tolist() == ["private", "town", "per step", "per unit"]
    np.testing.assert_allclose(
        lines[["coefficient", "se"]].T, [expected.params[1:], expected.bse[1:]], atol=1e-6
    )


def holds(condition, rows):
    feature, words = condition.split(" ", 1)
    column = rows[feature]
    if not words.startswith("is "):
        ends = (part.split() for part in words.split(" and "))
        return np.all([(column > float(end)) == (sign == ">") for sign, end in ends], axis=0)
    if words.startswith("is not "):
        return column != words.removeprefix("is not ")
    low, *high = words.removeprefix("is ").split(" to ")
    return (
        column.between(low, *high)
        if high
        else column == (low if feature != "tutor" else low == "yes")
    )


@pytest.mark.parametrize("preprocessing", ["minmax", "zscore"])
def test_a_trees_rules_pick_out_its_leaves(pupils, cell, run, preprocessing):
    table = replace(pupils(), frame=pupils().frame.dropna(ignore_index=True))
    fit, result = run(table, cell("tree", preprocessing, None))
    rows, rules = table.frame.take(fit.split.development), result.details["rules"]
    assert sum(rule["rows"] for rule in rules) == len(rows)
    for rule in rules:
        leaf = rows[np.all([holds(condition, rows) for condition in rule["conditions"]], axis=0)]
        passed = (leaf["passed"] == "yes").sum()
        # A count from 1 to 4 is given as the bound of 5.
        bound = "under" if 0 < passed < 5 else "over" if 0 < len(leaf) - passed < 5 else None
        shown = {"under": 5, "over": len(leaf) - 5, None: passed}[bound] / len(leaf)
        assert (rule["rows"], rule["bound"]) == (len(leaf), bound)
        assert rule["probability"] == pytest.approx(shown)


@pytest.mark.parametrize(
    ("algo", "preprocessing", "sampling"),
    [
        ({"_target_": "sklearn.ensemble.GradientBoostingClassifier"}, "minmax", "weighted"),
        (SVM, "minmax", "weighted"),
        (SVM | {"class_weight": "balanced"}, "risk_bands", "unbalanced"),
        (NEIGHBOURS, SCALER, "balanced"),
        (
            {"_target_": "sklearn.linear_model.LogisticRegression", "class_weight": "balanced"},
            "minmax",
            "cv",
        ),
        (
            {
                "_target_": "sklearn.ensemble.ExtraTreesClassifier",
                "n_estimators": 10,
                "max_depth": 4,
            },
            "minmax",
            "balanced",
        ),
    ],
)
def test_any_classifier_gives_repeatable_population_probabilities(
    pupils, cell, run, algo, preprocessing, sampling
):
    first, second = (run(pupils(), cell(algo, preprocessing, None, sampling))[1] for _ in range(2))
    row = by_sample(first)["test_population"]
    assert (first.model, first.rows) == (None, second.rows)
    assert row["auc"] > 0.68
    assert row["mean_probability"] == pytest.approx(row["prevalence"], abs=0.04)


def in_a_pipeline(**parameters):
    last = {"_target_": "sklearn.linear_model.LogisticRegression", **parameters}
    steps = [["scale", {"_target_": "sklearn.preprocessing.StandardScaler"}], ["fit", last]]
    return {"_target_": "sklearn.pipeline.Pipeline", "steps": steps}


@pytest.mark.parametrize(
    ("class_weight", "sampling"), [("balanced", "unbalanced"), (None, "weighted")]
)
def test_weights_inside_a_pipeline_are_undone(pupils, cell, run, class_weight, sampling):
    _, result = run(
        pupils(), cell(in_a_pipeline(class_weight=class_weight), "minmax", None, sampling)
    )
    row = by_sample(result)["development"]
    assert row["mean_probability"] == pytest.approx(row["prevalence"], abs=0.01)


def test_classes_are_not_weighted_twice(pupils, cell, run):
    with pytest.raises(Skipped, match="its own class_weight"):
        run(pupils(), cell(in_a_pipeline(class_weight="balanced"), "minmax", None, "weighted"))


def test_a_fit_that_does_not_settle_is_skipped(pupils, cell, run, monkeypatch):
    monkeypatch.setattr("gridrun.classification.logistic.likelihood._MAX_STEPS", 1)
    with pytest.raises(Skipped, match="did not settle"):
        run(pupils(), cell("logistic", "minmax", None))


def test_a_matrix_too_large_for_memory_is_refused(pupils, cell, run, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=300_000))
    monkeypatch.setattr("gridrun.core.system.memory._NEGLIGIBLE", 0)
    with pytest.raises(DataError, match=r"Fitting tree on 1,600 rows needs .* sampling\.size"):
        run(pupils(), cell("tree", "minmax", None))
    run(pupils(), cell("tree", "minmax", None, size=500))


def test_an_external_target_spelt_otherwise_is_an_error(pupils, cell, run):
    other = pupils(100, seed=1)
    other.frame["passed"] = other.frame["passed"].cat.rename_categories({"yes": "sí"})
    with pytest.raises(DataError, match='no row where passed is yes, and have "sí"'):
        run(pupils(external=other), cell())


def test_a_reference_may_be_for_a_feature_that_the_selection_drops(pupils, cell, run):
    bands = ("risk_bands", {"reference": {"colour": "red", "school": "private"}})
    _, result = run(pupils(), cell("logistic", bands, "anova"))
    assert "colour" not in result.details["features"]
    lines = result.files["coefficients.csv"].query("feature == 'school' and status == 'reference'")
    assert lines["answers"].str.removesuffix(", (no answer)").tolist() == ["private"]


def test_a_plain_regression_marks_references_and_withholds_what_few_rows_tell(pupils, cell, run):
    table = pupils()
    frame = table.frame.assign(twin=table.frame["school"], ill=(table.frame.index < 4) * 1.0)
    table = replace(table, frame=frame, features=("school", "twin", "ill", "hours"))
    _, result = run(table, cell("logistic", "minmax", None))
    lines = pd.DataFrame(result.details["coefficients"]).set_index(["feature", "group"])["status"]
    assert lines["school"].to_dict() == {
        "private": "estimated",
        "state": "reference",
        "town": "estimated",
    }
    assert set(lines["twin"]) == {"redundant"}
    assert "ill" not in lines
    assert result.details["withheld"] == 1
    assert "ill" not in [part.feature for part in result.model["effects"].parts]


def test_a_selector_that_takes_only_numbers_gets_them(pupils, cell, run):
    best = {"_target_": "sklearn.feature_selection.SelectKBest", "k": 2}
    _, result = run(pupils(), cell("logistic", "risk_bands", best))
    assert 1 <= len(result.details["features"]) <= 2
    assert {line["feature"] for line in result.details["removed"]} >= {"age", "colour"}


def test_a_rule_names_the_other_of_two_answers(pupils, cell, run):
    table = replace(pupils(), features=("sex",), describe=())
    rules = run(table, cell("tree", "minmax", None))[1].details["rules"]
    assert sorted(rule["conditions"] for rule in rules) == [["sex is boy"], ["sex is girl"]]


def test_weights_are_never_silently_ignored(pupils, cell, run):
    with pytest.raises(Skipped, match="takes no sample weights"):
        run(pupils(), cell(NEIGHBOURS, "minmax", None, "weighted"))


def test_a_users_metric_gets_outcomes_and_probabilities(pupils, cell, run):
    metric = Step("metric", "loss", {"_target_": "sklearn.metrics.log_loss", "_partial_": True})
    _, result = run(pupils(), cell(sampling="balanced", metrics=(metric,)))
    tested = result.files["test_rows.csv"]
    expected = log_loss(tested["outcome"], tested["probability"])
    assert by_sample(result)["test_population"]["loss"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [("logistic", "risk_bands"), ("tree", "risk_bands"), ("boosting", "minmax")]
)
def test_with_no_feature_left_everyone_gets_the_prevalence(pupils, cell, run, options):
    table = replace(pupils(), features=("colour",))
    fit, result = run(table, cell(*options, ("stepwise", {"criterion": "bic"}), "balanced"))
    assert "No feature was kept" in as_text(result.details["notes"])
    assert {(row["auc"], row["ks"], row["features"]) for row in result.rows} == {(0.5, 0, 0)}
    assert predict(result.model, table)["probability"].tolist() == pytest.approx(
        [fit.prevalence] * 2000
    )


def test_separation_is_marked_and_finite(pupils, cell, run):
    table = pupils()
    _, result = run(with_columns(table, colour=table.frame["passed"]), cell())
    lines = result.files["coefficients.csv"]
    assert sorted(lines["status"]) == ["intercept", "reference", "separated"]
    assert lines["coefficient"].abs().max() < 20
    assert lines["held_out_coefficient"].isna().all()
    assert "Separation in colour" in result.details["notes"][0]


def test_an_external_sample_with_one_class_and_a_new_level(pupils, cell, run):
    external = with_columns(
        pupils(50), passed=pd.Categorical(["no"] * 50), school=pd.Categorical(["abroad"] * 50)
    )
    _, result = run(pupils(external=external), cell())
    rows = by_sample(result)
    assert np.isnan(rows["external_unbalanced"]["auc"])
    assert (rows["external_unbalanced"]["majority_accuracy"], rows["external_balanced"]["n"]) == (
        1,
        0,
    )
    assert {"sample": "external", "feature": "school", "rows": 50} in result.details["unseen"]
    new, largest = (
        predict(result.model, with_columns(external, school=name)) for name in ("abroad", "state")
    )
    assert new["probability"].tolist() == largest["probability"].tolist()
    assert (new["unseen_answers"] - largest["unseen_answers"] == 1).all()


def test_errors_and_profiles_by_group_are_those_of_pandas(pupils, cell, run):
    table = replace(pupils(), target=Target("hours", threshold=4.0))
    fit, result = run(table, cell("logistic", "minmax", None))
    assert "hours" not in result.model["features"]
    pool = table.frame.take(fit.split.pool).groupby("sex")["hours"]
    groups = pd.DataFrame(result.details["profiles"][-1]["groups"])
    expected = [pool.size(), pool.mean(), pool.agg(lambda hours: (hours >= 4).mean())]
    np.testing.assert_allclose(groups[["rows", "mean_score", "share"]].T, expected)

    table = pupils()
    fit, result = run(table, cell())
    tested = result.files["test_rows.csv"].join(table.frame["sex"])
    rates = (
        (tested["probability"] >= fit.prevalence).groupby([tested["outcome"], tested["sex"]]).mean()
    )
    errors = pd.DataFrame(result.details["errors"])
    np.testing.assert_allclose(
        errors[["false_positive_rate", "false_negative_rate"]].T, [rates[0], 1 - rates[1]]
    )


def small_counts(node):
    if isinstance(node, dict):
        own = [node["rows"]] if node.get("rows") in range(1, 5) else []
        return own + small_counts([value for key, value in node.items() if key != "unseen"])
    return [n for value in node for n in small_counts(value)] if isinstance(node, list) else []


@pytest.mark.parametrize(
    "options",
    [SAVED[0], SAVED[2], (("tree", {"max_depth": None, "min_samples_leaf": 1}), "minmax", None)],
)
def test_details_name_no_rare_answer_and_no_small_group(pupils, cell, run, options):
    table = pupils(600)
    rare = {
        name: pd.Categorical(
            [f"secret {n // 3}" for n in range(rows)] + table.frame[name].tolist()[rows:]
        )
        for name, rows in {"school": 45, "sex": 3}.items()
    }
    details = run(with_columns(table, **rare), cell(*options))[1].details
    assert "secret" not in as_text(details)
    assert "P000" not in as_text(details)
    assert small_counts(details) == []


def test_mistakes_stop_the_sweep_before_it_runs(pupils, cell):
    table = pupils(100)
    with pytest.raises(ConfigError, match=r"dataset.target=COLUMN"):
        ClassificationStudy(replace(table, target=None)).check(cell())
    with pytest.raises(DataError, match="one class: hours is 99 or more in 0 of"):
        ClassificationStudy(replace(table, target=Target("hours", threshold=99))).check(cell())
    with pytest.raises(ConfigError, match=r"preprocessing.min_rows"):
        ClassificationStudy(table).check(cell(preprocessing=("risk_bands", {"min_rows": 1})))
    with pytest.raises(ConfigError, match="not a feature of the dataset"):
        ClassificationStudy(table).check(cell(preprocessing="enem_groups"))


def test_a_fold_without_a_positive_is_skipped(pupils, cell, run):
    table = with_columns(pupils(100), passed=pd.Categorical(["yes"] + ["no"] * 99))
    assert np.isnan(by_sample(run(table, cell())[1])["test_population"]["auc"])
    with pytest.raises(Skipped, match="only one class"):
        run(table, cell(sampling="cv"))


@pytest.mark.parametrize(
    "damage",
    [{"shift": None}, {"encoder": {}}, {"logistic": {"intercept": 0, "coefficients": [1]}}],
)
def test_a_damaged_model_is_refused(pupils, cell, run, damage):
    table = pupils(400)
    with pytest.raises(StorageError, match="not a classifier as gridrun writes it"):
        predict(run(table, cell(selection=None))[1].model | damage, table)


def test_a_tree_with_a_loop_is_refused(pupils, cell, run):
    table = pupils(400)
    model = run(table, cell("tree", "minmax", None))[1].model
    model["tree"]["left"][0] = 0
    with pytest.raises(StorageError, match="loop"):
        predict(model, table)
