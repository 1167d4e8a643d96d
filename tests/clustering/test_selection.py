import numpy as np
import pandas as pd
import pytest
from estimators import check_conventions
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from gridrun.preprocessing.selection import Anova, GainRatio, InfoGain

SELECTORS = [Anova, InfoGain, GainRatio]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("selector", SELECTORS)
def test_is_a_scikit_learn_estimator(selector):
    check_conventions(selector(), "its p-values claim no more rows than there are")


@given(st.integers(0, 999), st.integers(2, 4))
def test_anova_agrees_with_scipy_on_each_columns_answered_rows(mixed_frame, seed, k):
    frame = mixed_frame(seed, rows=80, gaps=0.1).drop(columns="constant")
    groups = np.random.default_rng(seed).integers(k, size=80)
    fitted = Anova().fit(frame, groups)
    for (name, column), f, p in zip(frame.items(), fitted.scores_, fitted.pvalues_, strict=True):
        if name.startswith("place"):
            table = pd.crosstab(column, groups)
            assert p == pytest.approx(stats.chi2_contingency(table, correction=False).pvalue)
            if len(table) > 2:
                continue
        values = column.cat.codes.where(column.notna()) if column.dtype == "category" else column
        test = stats.f_oneway(*(part.dropna() for _, part in values.groupby(groups)))
        assert f == pytest.approx(test.statistic, abs=1e-10)
        assert name.startswith("place") or p == pytest.approx(test.pvalue, abs=1e-6)


@given(st.integers(0, 999))
def test_gains_agree_with_scikit_learn(mixed_frame, seed):
    frame = mixed_frame(seed, rows=80, gaps=0.1).drop(columns="constant")
    outcome = np.random.default_rng(seed).random(80) < 0.4
    gain, gain_ratio = InfoGain().fit(frame, outcome), GainRatio().fit(frame, outcome)
    for at, (name, column) in enumerate(frame.items()):
        column = pd.qcut(column, 10) if name.startswith("score") else column
        known = column.notna()
        codes = pd.factorize(column)[0]
        bits = mutual_info_score(codes[known], outcome[known]) / np.log(2) * known.mean()
        entropy = stats.entropy(np.bincount(codes + 1), base=2)
        test = stats.chi2_contingency(pd.crosstab(codes[known], outcome[known]), False, 0)
        assert gain.scores_[at] == pytest.approx(bits, abs=1e-12)
        assert gain_ratio.scores_[at] == pytest.approx(bits / entropy, abs=1e-12)
        assert gain.pvalues_[at] == pytest.approx(test.pvalue, abs=1e-6)


@pytest.mark.parametrize("selector", SELECTORS)
def test_keeps_what_tells_and_breaks_ties_by_position(selector):
    groups = np.arange(90) % 3
    frame = pd.DataFrame(
        {
            "constant": 1.0,
            "empty": np.nan,
            "unrelated": np.arange(90) // 3 % 2,
            "id": pd.Categorical(map(str, range(90))),
            "exact": pd.Categorical(np.array(["a", "b", "c"])[groups]),
            "copy": groups * 1.0,
            "flag": pd.array(groups == 0, dtype="boolean"),
        }
    ).drop(columns=[] if selector is Anova else "id")
    assert list(selector().fit(frame, groups).get_feature_names_out()) == ["exact", "copy", "flag"]
    kept = selector(max_features=1).fit_transform(frame, groups)
    pd.testing.assert_frame_equal(kept, frame[["exact"]])


@pytest.mark.parametrize("parameters", [{"max_features": 0}, {"alpha": 5}, {"alpha": "x"}])
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=f"^{next(iter(parameters))} must be"):
        Anova(**parameters).check_parameters()
