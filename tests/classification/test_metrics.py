import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import ks_2samp, norm
from sklearn import metrics
from typed_results import plain

from gridrun.classification.evaluation.scores import RankedScores


def scored(seed, decimals, rows=200):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=rows).round(decimals)
    return scores, rng.logistic(size=rows) < scores


@given(st.integers(0, 10_000), st.sampled_from([0, 1, 6]))
def test_figures_agree_with_scikit_learn_and_scipy(seed, decimals):
    scores, outcome = scored(seed, decimals)
    ranking = RankedScores.of(scores, outcome)
    assert ranking.auc()[0] == pytest.approx(metrics.roc_auc_score(outcome, scores))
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
    assert RankedScores.of(scores, outcome).auc()[1:] == pytest.approx(expected)


def test_equal_sums_tie_and_certain_scores_rank():
    assert RankedScores.of(np.array([0.1 + 0.2, 0.3]), np.array([True, False])).auc()[0] == 0.5
    certain = RankedScores.of(np.array([np.inf, 0, -np.inf]), np.array([True, False, False]))
    assert (certain.auc()[0], certain.brier()) == (1, 0.25 / 3)


@pytest.mark.parametrize("rows", [0, 8])
def test_one_class_has_no_auc(rows):
    ranking = RankedScores.of(np.arange(rows) * 1.0, np.ones(rows, dtype=bool))
    assert np.isnan([*ranking.auc(), ranking.ks()]).all()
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
