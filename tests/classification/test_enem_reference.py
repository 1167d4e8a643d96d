"""The real ENEM samples, against what R computed from them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from typed_results import plain

from gridrun.classification.bands import RiskBands, units_of
from gridrun.classification.evaluation.auc import Auc
from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.classification.fixed import FixedGroups
from gridrun.classification.grouping.levels import GAP, Levels, frame_of_groups
from gridrun.classification.logistic import Logistic
from gridrun.classification.outcome import outcome_of
from gridrun.classification.stepwise import Stepwise
from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec


@pytest.fixture(scope="module")
def reference(reference_dir):
    return lambda name: pd.read_csv(reference_dir / f"enem_{name}.csv", dtype={"level": str})


@pytest.fixture(scope="module")
def years(data_dir, shipped):
    """For each year: the audience's answers, their outcomes, and how those were cut."""

    config = shipped("dataset", "enem2018")
    config["path"] = str(data_dir / "enem/sample_2018.csv")
    config["external"]["path"] = str(data_dir / "enem/sample_2017.csv")
    table = load_dataset(DatasetSpec.from_config(config, "enem2018"), external=True).table
    found = {}
    for year, part in {2018: table, 2017: table.external}.items():
        outcome = outcome_of(part.frame[table.target.column], table.target)
        answers = part.frame[list(table.features)].take(outcome.rows)
        found[year] = answers, outcome.positive[outcome.rows], outcome
    return found


@pytest.fixture(scope="module")
def recipe(years):
    answers, high, _ = years[2018]
    bands = RiskBands("risk", ordered=False, bands="paper").fit(answers, high)
    stepwise = Stepwise(max_cramers_v=0.25).fit(bands.transform(answers), high)
    return bands, stepwise, Logistic().fit(stepwise.transform(bands.transform(answers)), high)


@pytest.fixture(scope="module")
def published(years, shipped):
    answers, high, _ = years[2018]
    known = answers["TP_DEPENDENCIA_ADM_ESC"].notna().to_numpy()
    config = shipped("preprocessing", "enem_groups")
    groups = FixedGroups(config["columns"]).fit(answers[known])
    return groups, Logistic().fit(groups.transform(answers[known]), high[known]), known


def level_names(grouping_levels):
    if grouping_levels.reading == "ranges":
        return [f"bin{i + 1:02d}" for i in range(grouping_levels.gap)] + ["(gap)"]
    return [*grouping_levels.names, "(gap)"]


def assert_metrics(reference, model, sample, scores, outcome):
    expected = reference("metrics").set_index(["model", "sample"]).loc[model, sample]
    ranking = RankedScores.of(scores, outcome)
    auc, interval = ranking.auc(), Auc.of(ranking).interval("delong")
    assert (ranking.size, ranking.positives.sum()) == (expected["n"], expected["high"])
    assert [auc, ranking.ks()] == pytest.approx([expected["auc"], expected["ks"]], abs=1e-9)
    assert list(interval) == pytest.approx([expected["auc_low"], expected["auc_high"]], abs=1e-6)
    if model != "published":
        assert ranking.accuracy() == pytest.approx(expected["accuracy"], abs=1e-9)


@pytest.mark.parametrize("year", [2018, 2017])
def test_counts_fences_and_threshold(years, reference, year):
    expected = reference("counts").set_index("quantity")[f"y{year}"]
    answers, high, outcome = years[year]
    assert answers.shape[1] == 89
    counts = [*(step.rows for step in outcome.steps), high.sum()]
    assert counts == expected[["finishing_this_year", "inside_fences", "high"]].tolist()
    assert [*outcome.rule.fences, outcome.rule.threshold] == pytest.approx(
        expected[["lower_fence", "upper_fence", "threshold"]].tolist(), abs=1e-9
    )


def test_relative_risks(years, recipe, reference):
    bands, expected = recipe[0], reference("recipe_bands").set_index(["feature", "level"])
    lines = []
    for feature, units in bands.units_.items():
        column = years[2018][0][feature]
        levels = Levels.of(column, ordered=False)
        rows = np.bincount(levels.codes(column), minlength=levels.gap + 2)
        for unit, codes in zip(units, units_of(rows, bands.min_rows, in_order=False), strict=True):
            lines += [{"level": level_names(levels)[code]} | plain(unit) for code in codes]
    found = pd.DataFrame(lines).set_index(["feature", "level"])
    assert sorted(found.index) == sorted(expected.index)
    found = found.loc[expected.index].rename(columns={"positives": "high"})
    for column in ("rows", "high", "band"):
        assert found[column].tolist() == expected[column].tolist()
    for column in ("relative_risk", "credit_ratio"):
        np.testing.assert_allclose(found[column], expected[column], rtol=0, atol=1e-12)
    assert len(bands.groupings_) == 37


def test_stepwise_path(recipe, reference):
    found, expected = pd.DataFrame(plain(recipe[1].path_)), reference("recipe_stepwise")
    assert ("- " + found["feature"]).fillna("").tolist() == expected["move"].fillna("").tolist()
    assert set(found["move"]) == {"start", "remove"}
    assert found["residual_df"].tolist() == expected["residual_df"].tolist()
    np.testing.assert_allclose(
        found[["deviance", "criterion"]], expected[["deviance", "aic"]], rtol=0, atol=1e-5
    )


def test_merges(recipe, reference):
    found, expected = pd.DataFrame(plain(recipe[1].merges_)), reference("recipe_merges")
    assert (
        found[["feature", "group", "into"]].values.tolist()
        == expected[["feature", "group", "merged_with"]].values.tolist()
    )
    figures = ["coefficient", "se", "p"]
    np.testing.assert_allclose(found[figures], expected[figures], rtol=0, atol=1e-6)


def test_cramers_v(recipe, reference):
    found, expected = pd.DataFrame(plain(recipe[1].cramer_)), reference("recipe_cramer")
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-9)


def test_final_model(recipe, reference):
    bands, stepwise, model = recipe
    expected = reference("recipe_final")
    found = {("(intercept)", ""): (model.intercept_[0], model.intercept_se_, "")}
    for term, merged in zip(model.terms_, stepwise.terms_, strict=True):
        grouping = next(g for g in bands.groupings_ if g.feature == term.feature).as_in(merged)
        names = level_names(grouping.levels)
        for position, group in enumerate(term.groups):
            codes = [
                c for c, g in enumerate(grouping.group_of) if g == position and grouping.rows[c]
            ]
            column = group.columns[0] - 1
            levels = " ".join(sorted(names[code] for code in codes))
            found[term.feature, group.name] = model.coef_[0, column], model.se_[column], levels
    lines = [
        found.pop(key)
        for key in zip(expected["feature"], expected["group"].fillna(""), strict=True)
    ]
    assert not found
    assert [line[2] for line in lines] == expected["levels"].fillna("").tolist()
    np.testing.assert_allclose(
        [line[:2] for line in lines], expected[["coefficient", "se"]], rtol=0, atol=1e-6
    )


@pytest.mark.parametrize("year", [2018, 2017])
def test_recipe_metrics(years, recipe, reference, year):
    (bands, stepwise, model), (answers, high, _) = recipe, years[year]
    scores = model.decision_function(stepwise.transform(bands.transform(answers)))
    assert_metrics(reference, "recipe", str(year), scores, high)


@pytest.mark.parametrize(
    ("stage", "settings"),
    [("step5", {"alpha": None, "max_cramers_v": None}), ("step6", {"max_cramers_v": None})],
)
def test_earlier_stages(years, recipe, reference, stage, settings):
    (answers, high, _), (later, later_high, _) = years[2018], years[2017]
    groups = recipe[0].transform(answers)
    stepwise = Stepwise(**settings).fit(groups, high)
    model = Logistic().fit(stepwise.transform(groups), high)
    scores = model.decision_function(stepwise.transform(recipe[0].transform(later)))
    assert_metrics(reference, f"recipe_after_{stage}", "2017", scores, later_high)


def test_published_groups_refitted(years, published, reference):
    groups, model, known = published
    expected, fitted = reference("published_refit"), model.status_ == "estimated"
    assert model.deviance_ == pytest.approx(1003.87493506893, abs=1e-6)
    answers, high, _ = years[2018]
    dummies = pd.get_dummies(groups.transform(answers[known]), drop_first=True, dtype=float)
    matrix = sm.add_constant(dummies).to_numpy()
    coefficients = [*model.intercept_, *model.coef_[0, fitted]]
    np.testing.assert_allclose(coefficients, expected["coefficient"], rtol=0, atol=1e-6)
    se = np.array([model.intercept_se_, *model.se_[fitted]])
    np.testing.assert_allclose(se, sm.Logit(high[known], matrix).fit(disp=0).bse, rtol=0, atol=1e-6)
    # R takes standard errors from the iterate before its last, which for the 23 rural pupils is
    # 3e-6 from the optimum's. Four iterations from R's start give R's figures.
    assert expected["group"][np.abs(se - expected["se"]) > 1e-6].tolist() == ["rural"]
    p = (high[known] + 0.5) / 2
    for _ in range(4):
        weights = p * (1 - p)
        working = logit(p) + (high[known] - p) / weights
        p = expit(sm.WLS(working, matrix, weights).fit().fittedvalues)
    lagging = np.sqrt(np.diag(np.linalg.inv(matrix.T * (p * (1 - p)) @ matrix)))
    np.testing.assert_allclose(lagging, expected["se"], rtol=0, atol=1e-9)
    scores = model.decision_function(groups.transform(answers[known]))
    assert_metrics(reference, "published_refit", "2018_known_school", scores, high[known])
    answers, high, _ = years[2017]
    scores = model.decision_function(groups.transform(answers))
    assert_metrics(reference, "published_refit", "2017", scores, high)


def test_published_coefficients_tie_where_their_sums_are_equal(years, published, reference):
    groups, model, _ = published
    coefficients = np.zeros(len(model.status_))
    coefficients[model.status_ == "estimated"] = reference("published_refit")["published"][1:]
    answers, high, _ = years[2017]
    scores = (
        pd.get_dummies(frame_of_groups(groups.groupings_, answers)).to_numpy(float) @ coefficients
    )
    assert_metrics(reference, "published", "2017", scores, high)


def test_a_blank_school_is_a_group_of_its_own(years, published):
    answers, high, _ = years[2018]
    groups = FixedGroups(published[0].columns).fit_transform(answers)
    model = Logistic().fit(groups, high)
    names = [(term.feature, group.name) for term in model.terms_ for group in term.groups]
    status = dict(zip(names, model.status_, strict=True))
    assert status["TP_DEPENDENCIA_ADM_ESC", GAP] == "estimated"
    assert status["TP_LOCALIZACAO_ESC", GAP] == "redundant"
