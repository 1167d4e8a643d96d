import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from gridrun.classification.logistic import Logistic, design

seeds = st.integers(0, 10_000)


def estimates(model):
    fitted = model.status_ == "estimated"
    return [*model.intercept_, *model.coef_[0, fitted]], [model.intercept_se_, *model.se_[fitted]]


def dummies(frame):
    references = [f"{name}_{column.value_counts().idxmax()}" for name, column in frame.items()]
    return sm.add_constant(pd.get_dummies(frame, dtype=float).drop(columns=references))


def test_is_a_scikit_learn_classifier():
    check_estimator(Logistic(), on_skip=None)


@given(seeds)
def test_groups_agree_with_statsmodels(groups, seed):
    frame, outcome = groups(seed, rows=600, features=4)
    expected = sm.Logit(outcome, dummies(frame)).fit(disp=0, tol=1e-12)
    model = Logistic().fit(frame, outcome)
    np.testing.assert_allclose(estimates(model), [expected.params, expected.bse], atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(frame)[:, 1], expected.predict(), atol=1e-8)


@given(seeds)
def test_numbers_in_any_units_agree_with_statsmodels(seed):
    rng = np.random.default_rng(seed)
    standard = rng.normal(size=(300, 3))
    outcome = rng.logistic(size=300) < standard @ [1, -0.5, 0]
    points = standard * [1e-3, 1, 1e4] + [0, 2000, 1e5]
    expected = sm.GLM(outcome, sm.add_constant(points), sm.families.Binomial()).fit(tol=1e-12)
    found = estimates(Logistic().fit(points, outcome))
    np.testing.assert_allclose(found, [expected.params, expected.bse], rtol=1e-5)


def test_sampling_weights_get_sandwich_errors(groups):
    frame, outcome = groups(1, rows=800, features=3)
    weights = np.where(outcome, 3.0, 0.5)
    family = sm.families.Binomial()
    expected = sm.GLM(outcome, dummies(frame), family, var_weights=weights).fit(cov_type="HC0")
    found = estimates(Logistic().fit(frame, outcome, sample_weight=weights))
    np.testing.assert_allclose(found, [expected.params, expected.bse], atol=1e-6)


@given(seeds, st.lists(st.sampled_from([1, 2, 3, 7, 300]), min_size=1, max_size=9))
def test_packed_products_are_the_dense_ones(seed, sizes):
    rng = np.random.default_rng(seed)
    codes = [rng.integers(0, size, 50) for size in sizes]
    packed = design.Packed(codes, sizes)
    matrix = np.column_stack([np.ones(50), design.indicators(codes, sizes)])
    coefficients, weights = rng.normal(size=packed.width), rng.random(50)
    np.testing.assert_allclose(packed.times(coefficients), matrix @ coefficients, atol=1e-12)
    np.testing.assert_allclose(packed.sums(weights), weights @ matrix, atol=1e-12)
    np.testing.assert_allclose(packed.gram(weights), matrix.T * weights @ matrix, atol=1e-12)
    assert packed.reach(coefficients) >= np.abs(matrix @ coefficients).max() - 1e-12


def test_patterns_stay_apart_past_64_bits():
    codes = list(np.vstack([np.eye(100, dtype=int), np.eye(100, dtype=int)]).T)
    _, line = design.group_design(codes, [2] * 100, 200)
    assert line.tolist() == [*range(100)] * 2


@pytest.mark.parametrize("pure_rows", [30, 300], ids=["small group", "reference"])
def test_a_separated_group_gets_a_finite_marked_coefficient(pure_rows):
    frame = pd.DataFrame({"f": pd.Categorical(["pure"] * pure_rows + ["mixed"] * 100)})
    model = Logistic().fit(frame, [0] * pure_rows + [0, 1] * 50)
    assert sorted(model.status_) == ["reference", "separated"]
    assert 3 < np.abs(model.coef_).max() < 8
    assert np.nanmax(model.se_) < 2
    # The prior is half a row of each class, so the pure group has half a positive.
    expected = model.predict_proba(frame)[:pure_rows, 1].sum()
    assert expected == pytest.approx(0.5, abs=0.02)


def test_complete_separation_by_a_number():
    points = np.arange(40.0)[:, None]
    model = Logistic().fit(points, points[:, 0] >= 25)
    assert model.status_.tolist() == ["separated"]
    assert np.isfinite([model.coef_[0, 0], model.se_[0]]).all()
    assert model.score(points, points[:, 0] >= 25) == 1


def test_one_positive_in_a_huge_group_is_not_separation():
    frame = pd.DataFrame({"f": pd.Categorical(np.repeat(["a", "b"], [200_000, 100_000]))})
    outcome = np.r_[np.arange(200_000) % 2, 1, np.zeros(99_999)]
    model = Logistic().fit(frame, outcome)
    assert model.status_.tolist() == ["reference", "estimated"]
    assert model.coef_[0, 1] == pytest.approx(-np.log(99_999), abs=1e-6)


def test_a_copied_feature_is_redundant(groups):
    frame, outcome = groups(2, features=2)
    doubled = frame.assign(copy=frame["f0"])
    model = Logistic().fit(doubled, outcome)
    assert set(model.status_[-frame["f0"].nunique() :]) == {"reference", "redundant"}
    expected = Logistic().fit(frame, outcome).decision_function(frame)
    np.testing.assert_allclose(model.decision_function(doubled), expected, atol=1e-9)


def test_an_unknown_group_or_a_gap_joins_the_largest():
    frame = pd.DataFrame({"f": pd.Categorical(["a"] * 20 + ["b"] * 40)})
    model = Logistic().fit(frame, [0, 1] * 10 + [0, 0, 0, 1] * 10)
    later = pd.DataFrame({"f": pd.Categorical(["a", "new", None])})
    assert model.predict_proba(later)[:, 1] == pytest.approx([0.5, 0.25, 0.25])
