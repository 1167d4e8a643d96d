import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import gridrun


@pytest.fixture
def pupils():
    rng = np.random.default_rng(0)
    trait, income = rng.normal(size=800), rng.uniform(5_000, 150_000, 800).round()
    items = np.digitize(trait[:, None] + rng.normal(size=(800, 6)), [-1.5, -0.5, 0.5, 1.5]) + 1
    passed = rng.logistic(size=800) < income / 40_000 - 2
    frame = pd.DataFrame(items).add_prefix("q")
    return frame.assign(income=income, sex=rng.integers(1, 3, 800), passed=passed)


def table_of(sweep, name):
    return sweep.tables[f"{sweep.cells[0]}/{name}"]


def test_an_income_has_an_odds_ratio_for_a_step_that_shows(pupils, project):
    keys = "dataset.target=passed", "dataset.features=[income,q0]", "sampling.test_share=0"
    sweep = gridrun.sweep(*keys, dataset=pupils, algo="logistic", report=False)
    slopes = sm.Logit(pupils["passed"], sm.add_constant(pupils[["income", "q0"]])).fit().params
    shown = table_of(sweep, "odds_ratios").set_index("Feature").loc[["income", "q0"]]
    assert shown["Answers"].tolist() == ["per 10,000 units", "per unit"]
    expected = np.exp([10_000 * slopes["income"], slopes["q0"]])
    np.testing.assert_allclose(shown["Odds ratio"], expected, rtol=1e-6)
    exact = sweep.coefficients(sweep.cells[0]).set_index("feature")["coefficient"]
    assert exact["income"] == pytest.approx(slopes["income"], rel=1e-6)


def test_so_have_its_odds_of_membership(pupils, project):
    keys = "dataset.features=['q*']", "dataset.adjust=[income]"
    sweep = gridrun.sweep(*keys, dataset=pupils, k=2, report=False)
    second = sweep.labels(sweep.cells[0])["cluster"] == 2
    slope = sm.Logit(second * 1.0, sm.add_constant(pupils["income"])).fit().params["income"]
    (line,) = table_of(sweep, "membership").to_dict("records")
    assert line["Answer"] == "per 10,000 units"
    assert line["Odds ratio"] == pytest.approx(np.exp(10_000 * slope), rel=1e-6)


@pytest.mark.parametrize("has_sex", [True, False])
def test_clusters_that_only_repeat_a_background_column_say_so(has_sex, pupils, project):
    frame = pupils.filter(regex="^q|sex" if has_sex else "^q")
    who = table_of(gridrun.sweep(dataset=frame, k=4, report=False), "who")
    assert ("“sex” is no rating item" in who.to_csv()) == has_sex
    assert who["Cluster"].str.contains("sex: [12]").any() == has_sex


def test_groups_with_one_verdict_have_it_explained_once(pupils, project):
    keys = "dataset.features=['q*']", "by=sex"
    notes = gridrun.sweep(*keys, dataset=pupils, report=False).tables["verdict"].to_csv()
    assert notes.count("Hennig and Lin") == 1
