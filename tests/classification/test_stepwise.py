import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from scipy.stats.contingency import association
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from typed_results import plain

from gridrun.classification.bands import RiskBands
from gridrun.classification.logistic import Logistic, design, search
from gridrun.classification.logistic.likelihood import wald_p
from gridrun.classification.stepwise import Stepwise
from gridrun.core.errors import ConfigError

SEARCH_ONLY = {"alpha": None, "max_cramers_v": None}


def plain_path(frame, outcome, penalty=2.0):
    """R's `step`, with every move fitted from nothing by least squares."""
    blocks = {
        name: pd.get_dummies(column, dtype=float).to_numpy() for name, column in frame.items()
    }

    def fit(names):
        matrix = np.hstack([np.ones((len(frame), 1)), *(blocks[name] for name in names)])
        scores = np.zeros(len(frame))
        for _ in range(25):
            p = 1 / (1 + np.exp(-scores))
            root = np.sqrt(p * (1 - p))
            step = matrix @ np.linalg.lstsq(matrix * root[:, None], (outcome - p) / root)[0]
            scores += step
            if np.abs(step).max() < 1e-6:
                break
        rank = np.linalg.matrix_rank(matrix)
        return 2 * (np.logaddexp(0, scores) - outcome * scores).sum() + penalty * rank, rank

    current = list(frame)
    path = [(None, *fit(current))]
    while True:
        moves = {name: [other for other in current if other != name] for name in current}
        moves |= {name: [*current, name] for name in frame if name not in current}
        fits = {name: fit(names) for name, names in moves.items()}
        idle = [name for name in current if fits[name][1] == path[-1][2]]
        useful = [name for name in moves if fits[name][1] != path[-1][2]]
        best = idle[-1] if idle else min(useful, key=lambda name: round(fits[name][0], 6))
        if not idle and fits[best][0] >= path[-1][1]:
            return path
        current = moves[best]
        path.append((best, *fits[best]))


def assert_same_path(frame, outcome, criterion="aic"):
    found = plain(Stepwise(criterion, **SEARCH_ONLY).fit(frame, outcome).path_)
    expected = plain_path(frame, outcome, 2.0 if criterion == "aic" else np.log(len(frame)))
    assert [line["feature"] for line in found] == [line[0] for line in expected]
    assert [line["criterion"] for line in found] == pytest.approx(
        [e[1] for e in expected], abs=1e-5
    )
    return found


@given(st.integers(0, 10_000), st.sampled_from(["aic", "bic"]), st.sampled_from([0.3, 1.5]))
def test_screening_keeps_the_path_of_fitting_every_move(groups, seed, criterion, strength):
    assert_same_path(*groups(seed, features=6, strength=strength), criterion)


@pytest.mark.parametrize("seed", [198, 307])
def test_a_removed_feature_can_come_back(groups, seed):
    assert "add" in [line["move"] for line in assert_same_path(*groups(seed, features=14))]


@pytest.mark.parametrize("seed", range(4))
def test_nested_and_overlapping_features_count_by_rank(groups, seed):
    frame, outcome = groups(seed, features=4)
    blank = np.arange(len(frame)) % 7 == 0
    frame["coarse"] = pd.Categorical(frame["f0"] == "a")
    for name in ("f1", "f2"):
        frame[name] = pd.Categorical(np.where(blank, "blank", frame[name]))
    assert assert_same_path(frame, outcome)[1]["feature"] == "coarse"


@given(st.integers(0, 10_000))
def test_every_bound_is_under_the_fitted_deviance(groups, seed):
    floors = search._Neighbourhood.floors
    slack = []

    def checked(self, other):
        deviance = search.maximise(self.scope.only(other.parameters), self.point).deviance
        slack.extend(deviance - floor for floor in floors(self, other))
        return floors(self, other)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search._Neighbourhood, "floors", checked)
        Stepwise(**SEARCH_ONLY).fit(*groups(seed, rows=150, features=5, strength=2))
    assert min(slack) >= 0


def test_few_moves_are_fitted(groups, monkeypatch):
    fits, maximise = [], search.maximise
    monkeypatch.setattr(search, "maximise", lambda *given: fits.append(1) or maximise(*given))
    path = plain(
        Stepwise(**SEARCH_ONLY).fit(*groups(0, rows=5000, features=30, strength=0.2)).path_
    )
    assert len(path) > 10
    assert len(fits) < 2 * len(path)


def test_packed_codes_give_the_same_model(groups, monkeypatch):
    frame, outcome = groups(3, rows=1500, features=14)
    dense = Stepwise().fit(frame, outcome)
    monkeypatch.setattr(design, "_SMALL", 0)
    packed = Stepwise().fit(frame, outcome)
    assert packed.terms_ == dense.terms_
    pd.testing.assert_frame_equal(
        pd.DataFrame(plain(packed.merges_)), pd.DataFrame(plain(dense.merges_)), atol=1e-6
    )


@given(st.integers(0, 10_000))
def test_what_is_left_is_significant_and_not_collinear(groups, seed):
    frame, outcome = groups(seed, rows=800, strength=1)
    stepwise = Stepwise().fit(frame, outcome)
    left = stepwise.transform(frame)
    model = Logistic().fit(left, outcome)
    assert not (wald_p(model.coef_[0], model.se_) >= 0.01).any()
    assert sorted([*left, *(line["feature"] for line in plain(stepwise.removed_))]) == list(frame)
    assert list(frame.columns[stepwise.get_support()]) == list(left)


def test_association_figures_agree_with_scipy(groups):
    frame, outcome = groups(5, rows=2000, strength=1)
    lines = plain(Stepwise(alpha=None, max_cramers_v=0.25).fit(frame, outcome).cramer_)
    assert {line["kept"] for line in lines} == {True, False}
    for line in lines[1:]:
        column = frame[line["feature"]]
        ratio = chi2_contingency(pd.crosstab(column, outcome), False, "log-likelihood").statistic
        v = association(pd.crosstab(column, frame[line["against"]]), correction=False)
        assert (line["lr_chi2"], line["max_v"], line["kept"]) == pytest.approx(
            (ratio, v, v <= 0.25)
        )


def test_a_feature_that_separates_the_classes_is_kept(groups):
    frame, outcome = groups(0)
    stepwise = Stepwise().fit(frame.assign(perfect=pd.Categorical(outcome)), outcome)
    assert stepwise.get_feature_names_out().tolist() == ["perfect"]


def test_a_small_group_of_one_class_merges_first():
    frame = pd.DataFrame({"f": pd.Categorical(np.repeat(["a", "b", "c"], [300, 200, 8]))})
    outcome = np.r_[np.arange(300) % 2 == 0, np.arange(200) % 5 == 0, np.zeros(8)]
    (merge,) = plain(Stepwise().fit(frame, outcome).merges_)
    assert (merge["group"], merge["into"], merge["status"]) == ("c", "b", "separated")


def test_more_columns_than_rows(groups):
    frame, outcome = groups(0, rows=40, features=45)
    stepwise = Stepwise().fit(frame, outcome)
    assert plain(stepwise.path_)[0]["residual_df"] >= 0
    assert len(plain(stepwise.removed_)) + len(stepwise.terms_) == 45


def test_features_that_fit_every_row_are_screened_so_that_the_true_ones_stay():
    rng = np.random.default_rng(0)
    answers = rng.integers(0, 5, (480, 150))
    outcome = rng.logistic(size=480) < 0.4 * (answers[:, :4] - 2).sum(axis=1) - 1
    frame = pd.DataFrame(answers).add_prefix("q").astype("category")
    stepwise = Stepwise(max_coefficients=None).fit(
        RiskBands("risk", bands="paper").fit_transform(frame, outcome), outcome
    )
    assert {"q0", "q1", "q2", "q3"} <= set(stepwise.get_feature_names_out())
    assert 480 - plain(stepwise.path_)[0]["residual_df"] - 1 <= outcome.sum() / 5
    assert plain(stepwise.removed_)[0]["step"] == "screening"
    assert "fit every development row exactly" in stepwise.notes_[0]


def test_a_search_through_barely_separable_models_ends(groups, monkeypatch):
    monkeypatch.setattr("gridrun.classification.stepwise._EXACT_FIT", -1)
    frame, outcome = groups(1, rows=130, features=50, strength=0.3)
    stepwise = Stepwise().fit(frame, outcome)
    assert plain(stepwise.path_)[0]["deviance"] < 0.01
    assert np.abs(Logistic().fit(stepwise.transform(frame), outcome).coef_).max(initial=0) < 10


def test_the_three_steps_make_a_scikit_learn_pipeline(pupils):
    table = pupils()
    answers, passed = table.frame[list(table.features)], table.frame["passed"].astype(str)
    pipeline = clone(make_pipeline(RiskBands(), Stepwise(), Logistic())).fit(answers, passed)
    assert set(pipeline[:-1].get_feature_names_out()) == {"school", "books", "hours", "tutor"}
    assert pipeline.score(answers, passed) > (passed == "no").mean()


def test_a_misspelt_criterion_is_named(groups):
    with pytest.raises(ConfigError, match=r'selection.criterion must be .* not "bik".*"bic"'):
        Stepwise("bik").fit(*groups(0))
