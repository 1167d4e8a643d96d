import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import ks_2samp, norm
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint
from typed_results import plain

from gridrun.classification.evaluation.auc import Auc
from gridrun.classification.evaluation.calibration import slope_and_intercept
from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.data.design import SampleDesign
from gridrun.survey.variance import share_interval


def scored(seed, decimals, rows=200):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=rows).round(decimals)
    return scores, rng.logistic(size=rows) < scores


@given(st.integers(0, 10_000), st.sampled_from([0, 1, 6]))
def test_figures_agree_with_scikit_learn_and_scipy(seed, decimals):
    scores, outcome = scored(seed, decimals)
    ranking = RankedScores.of(scores, outcome)
    assert ranking.auc() == pytest.approx(metrics.roc_auc_score(outcome, scores))
    assert ranking.ks() == pytest.approx(ks_2samp(scores[outcome], scores[~outcome]).statistic)
    assert ranking.accuracy(0.5) == pytest.approx(metrics.accuracy_score(outcome, scores >= -0.5))
    assert ranking.brier(0.5) == pytest.approx(
        metrics.brier_score_loss(outcome, expit(scores + 0.5))
    )


@given(st.integers(0, 10_000), st.sampled_from([0, 6]))
def test_the_interval_is_delongs_over_all_pairs(seed, decimals):
    scores, outcome = scored(seed, decimals)
    wins = (np.sign(scores[outcome][:, None] - scores[~outcome]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    expected = norm.interval(0.95, wins.mean(), np.sqrt(variance))
    auc = Auc.of(RankedScores.of(scores, outcome))
    assert auc.interval("delong") == pytest.approx(expected)


def test_equal_sums_tie_and_certain_scores_rank():
    assert RankedScores.of(np.array([0.1 + 0.2, 0.3]), np.array([True, False])).auc() == 0.5
    certain = RankedScores.of(np.array([np.inf, 0, -np.inf]), np.array([True, False, False]))
    assert (certain.auc(), certain.brier()) == (1, 0.25 / 3)


@pytest.mark.parametrize("rows", [0, 8])
def test_one_class_has_no_auc(rows):
    ranking = RankedScores.of(np.arange(rows) * 1.0, np.ones(rows, dtype=bool))
    assert np.isnan([ranking.auc(), *Auc.of(ranking).interval("score"), ranking.ks()]).all()
    assert ranking.curve() is None


@given(st.integers(0, 10_000), st.sampled_from([0, 6]), st.sampled_from([23, 200, 5000]))
def test_curves_lie_on_the_roc_curve_in_steps_of_five_rows_or_more(seed, decimals, rows):
    scores, outcome = scored(seed, decimals, rows)
    ranking = RankedScores.of(scores, outcome)
    curve = plain(ranking.curve())
    fpr, tpr, _ = metrics.roc_curve(outcome, scores, drop_intermediate=False)
    for x, y in zip(curve["fpr"], curve["tpr"], strict=True):
        assert np.hypot(fpr - x, tpr - y).min() < 1e-5
    assert (curve["share"][-1], len(curve["share"]) <= 101) == (1, True)
    assert np.diff(curve["share"]).min() * rows > 4.9
    bins = plain(ranking.calibration())
    assert sum(b["rows"] * b["observed"] for b in bins) == pytest.approx(outcome.sum())
    assert sum(b["rows"] * b["predicted"] for b in bins) == pytest.approx(expit(scores).sum())


def test_a_paired_difference_is_that_of_proc():
    """pROC 1.19.0.1: roc.test(roc(outcome, first), roc(outcome, second), method = "delong")."""
    rows = np.arange(150)
    outcome = rows % 3 == 0
    first, second = (np.round(np.sin(rows * n) + n / 8 * outcome, 1) for n in (7, 4))
    one, other = (Auc.of(RankedScores.of(s, outcome)) for s in (first, second))
    z = (one.value - other.value) / np.linalg.norm(one.deviations - other.deviations)
    assert (one.value, other.value, z) == pytest.approx(
        (0.795200000000, 0.652900000000, 2.354171332797), abs=1e-9
    )


def test_the_variance_in_groups_is_obuchowskis():
    scores, outcome = scored(0, 1)
    school = np.arange(200) % 17
    wins = (np.sign(scores[outcome][:, None] - scores[~outcome]) + 1) / 2
    yes = np.bincount(school[outcome], wins.mean(axis=1) - wins.mean(), 17) / outcome.sum()
    no = np.bincount(school[~outcome], wins.mean(axis=0) - wins.mean(), 17) / (~outcome).sum()
    found = Auc.of(RankedScores.of(scores, outcome), SampleDesign.of_groups(school)).deviations
    assert found @ found == pytest.approx(17 / 16 * (yes @ yes + no @ no + 2 * yes @ no))


def test_a_perfect_ranking_of_few_rows_is_not_called_certain():
    outcome = np.arange(40) < 6
    low, high = Auc.of(RankedScores.of(-np.arange(40.0), outcome)).interval("score")
    assert (0.7 < low < 0.9, high) == (True, 1)


@pytest.mark.parametrize(("rows", "decimals"), [(300, 1), (300, 6), (40_000, 9)])
def test_calibration_is_that_of_statsmodels(rows, decimals):
    scores, outcome = scored(1, decimals, rows)
    claimed = 1.7 * scores + 0.4
    slope = sm.Logit(outcome, sm.add_constant(claimed)).fit(disp=0).params[1]
    intercept = sm.Logit(outcome, np.ones(rows), offset=claimed).fit(disp=0).params[0]
    found = slope_and_intercept(RankedScores.of(1.7 * scores, outcome), 0.4)
    assert found == pytest.approx((slope, intercept), abs=1e-6)


@pytest.mark.parametrize("yes", [0, 3, 20])
def test_a_rates_interval_is_wilsons(yes):
    expected = proportion_confint(yes, 20, method="wilson")
    assert share_interval(yes / 20, 20) == pytest.approx(expected, abs=1e-12)
