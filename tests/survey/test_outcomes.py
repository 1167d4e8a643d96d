import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from statsmodels.stats.multitest import multipletests

from gridrun.core.privacy import hidden_cells
from gridrun.data.design import SampleDesign
from gridrun.data.table import Table
from gridrun.survey.outcomes import Background, Comparison

ROWS = 600


@pytest.fixture(scope="module")
def pupils():
    rng = np.random.default_rng(0)
    home, sex = rng.normal(size=ROWS), rng.choice(["boy", "girl"], ROWS, p=[0.6, 0.4])
    group = np.digitize(home + (sex == "girl") + rng.logistic(size=ROWS), [-0.5, 1.2])
    score = rng.normal(500 + 20 * home + 12 * group, 30 + 10 * group)
    frame = pd.DataFrame({"score": score, "sex": pd.Categorical(sex), "home": home})
    return frame.mask(rng.random(frame.shape) < 0.03), group


def compared(frame, group, design=None, **roles):
    roles = {"describe": ("score", "sex"), "adjust": ("home", "sex")} | roles
    table = Table(frame, (), design=design or SampleDesign(), **roles)
    return Comparison(Background(table, frame.index), group, group.max() + 1).outcomes()[0]


def complete(pupils, columns):
    frame = pupils[0].assign(group=pupils[1]).dropna(subset=columns)
    return frame, sm.add_constant(np.column_stack([frame["home"], frame["sex"] == "girl"]))


def test_with_no_design_the_intervals_and_tests_are_the_ordinary_ones(pupils):
    score, sex = compared(*pupils).columns
    groups = [own.dropna() for _, own in pupils[0]["score"].groupby(pupils[1])]
    for cell, own in zip(score.lines[0].cells[1:], groups, strict=True):
        assert (cell.low, cell.high) == pytest.approx(
            stats.ttest_1samp(own, 0).confidence_interval()
        )
    welch = [
        stats.ttest_ind(groups[a], groups[b], equal_var=False) for a, b in ((0, 1), (0, 2), (1, 2))
    ]
    holm = multipletests([test.pvalue for test in welch], method="holm")[1]
    assert [pair.p for pair in score.pairs] == pytest.approx(holm)
    assert (score.pairs[0].low, score.pairs[0].high) == pytest.approx(
        welch[0].confidence_interval(1 - 0.05 / 3)
    )
    assert score.test.p == pytest.approx(stats.f_oneway(*groups).pvalue)
    crossed = pd.crosstab(pupils[0]["sex"], pupils[1], normalize="index")
    prevalence = [[cell.value for cell in line.cells[1:]] for line in sex.prevalence]
    np.testing.assert_allclose(prevalence, crossed)


def test_adjusted_differences_are_those_of_least_squares(pupils):
    frame, matrix = complete(pupils, ["score", "sex", "home"])
    fit = sm.OLS(
        frame["score"].to_numpy(),
        np.column_stack([matrix, frame["group"] == 1, frame["group"] == 2]),
    ).fit()
    found = [(-pair.difference, pair.se) for pair in compared(*pupils).columns[0].adjusted[:2]]
    np.testing.assert_allclose(found, np.transpose([fit.params, fit.bse])[3:])


def test_adjusted_differences_under_a_design_have_clustered_errors(pupils):
    frame, matrix = complete(pupils, ["score", "sex", "home"])
    weights, school = np.random.default_rng(1).lognormal(size=ROWS), np.arange(ROWS) % 40
    matrix = np.column_stack([matrix, frame["group"] == 1, frame["group"] == 2])
    options = {"groups": school[frame.index], "use_correction": False}
    fit = sm.WLS(frame["score"].to_numpy(), matrix, weights[frame.index]).fit(
        cov_type="cluster", cov_kwds=options
    )
    adjusted = compared(*pupils, SampleDesign.of_groups(school, weights)).columns[0].adjusted
    found = [(-pair.difference, pair.se) for pair in adjusted[:2]]
    np.testing.assert_allclose(found, np.transpose([fit.params, fit.bse * np.sqrt(40 / 39)])[3:])


def test_the_odds_of_membership_are_statsmodels(pupils):
    frame, matrix = complete(pupils, ["sex", "home"])
    fit = sm.MNLogit(frame["group"].to_numpy(), matrix).fit(disp=0, tol=1e-12)
    found = compared(*pupils).membership
    assert [(own.group, own.column, own.answer, own.reference) for own in found[:2]] == [
        (2, "home", None, None),
        (2, "sex", "girl", "boy"),
    ]
    np.testing.assert_allclose(
        [own.ratio for own in found], np.exp(fit.params[1:].T.ravel()), rtol=1e-7
    )
    ends = np.exp(fit.conf_int()[:, 1:].reshape(-1, 2))
    np.testing.assert_allclose([(own.low, own.high) for own in found], ends, rtol=1e-6)
    np.testing.assert_allclose([own.p for own in found], fit.pvalues[1:].T.ravel(), rtol=1e-5)


def test_weighted_odds_of_membership_are_those_of_repeated_rows(pupils):
    copies = np.random.default_rng(2).integers(1, 4, ROWS)
    rows = np.repeat(np.arange(ROWS), copies)
    found = compared(*pupils, SampleDesign(copies * 1.0)).membership
    # Each row's copies are one unit, so that even the standard errors agree.
    repeated = pupils[0].take(rows).reset_index(drop=True), pupils[1][rows]
    expected = compared(*repeated, SampleDesign.of_groups(rows)).membership
    for name in ("ratio", "low"):
        assert [getattr(own, name) for own in found] == pytest.approx(
            [getattr(own, name) for own in expected], rel=1e-3
        )


def test_plausible_covariates_and_levels_are_pooled(pupils):
    frame, group = pupils
    noise = np.random.default_rng(3).normal(size=(ROWS, 3)) / 2
    homes = pd.DataFrame(frame[["home"]].to_numpy() + noise)
    bands = (homes > 0).map({False: "low", True: "high"}.get).astype("category")
    roles = {"describe": ("score", "band"), "adjust": ("home",)}
    each = [
        compared(frame.assign(home=homes[at], band=bands[at]), group, **roles) for at in range(3)
    ]
    pooled = compared(
        frame.assign(band=bands[0]), group, plausible={"home": homes, "band": bands}, **roles
    )
    gaps = np.array(
        [(own.columns[0].adjusted[0].difference, own.columns[0].adjusted[0].se) for own in each]
    )
    se = np.sqrt((gaps[:, 1] ** 2).mean() + 4 / 3 * gaps[:, 0].var(ddof=1))
    found = pooled.columns[0].adjusted[0]
    assert (found.difference, found.se) == pytest.approx((gaps[:, 0].mean(), se))
    assert np.log(pooled.membership[0].ratio) == pytest.approx(
        np.mean([np.log(own.membership[0].ratio) for own in each])
    )
    shares = [own.columns[1].lines[0].cells[1].value for own in (pooled, *each)]
    assert shares[0] == pytest.approx(np.mean(shares[1:]))
    assert (pooled.columns[1].test.kind, pooled.columns[1].test.df1) == ("wald", 2)


def test_a_rare_answer_is_hidden_with_all_that_would_give_it_away(pupils):
    group = pupils[1]
    harm = (np.arange(ROWS) % 9 == 0) & (group > 0)
    harm[np.argmax(group == 0)] = True
    frame = pd.DataFrame({"word": pd.Categorical(np.where(harm, "yes", "no")), "code": harm * 1.0})
    found = compared(frame, group, describe=("word", "code"), adjust=("word",))
    for outcome in found.columns:
        for line in outcome.lines:
            assert [cell is None for cell in line.cells].count(True) >= 2
            assert line.cells[1] is None
        assert all(pair.first != 1 for pair in (*outcome.pairs, *outcome.adjusted))
    assert all(line.cells[1] is None for line in found.columns[0].prevalence)
    assert found.membership == []


@given(arrays(int, st.tuples(st.integers(2, 5), st.integers(2, 5)), elements=st.integers(0, 30)))
def test_no_total_gives_a_hidden_count_away(counts):
    hidden = hidden_cells(counts)
    assert hidden[(counts > 0) & (counts < 5)].all()
    for rows, unshown in [*zip(counts, hidden, strict=True), *zip(counts.T, hidden.T, strict=True)]:
        if unshown.any() and rows[~unshown].any():
            assert unshown.sum() > 1
            assert rows[unshown].sum() >= 5


def test_intervals_hold_their_level_in_two_stage_samples():
    script = runpy.run_path(str(Path(__file__).parents[2] / "analysis/design_coverage.py"))
    held = script["coverage"](150).mean()
    assert held.drop("ignored").between(0.93, 0.97).all(), held
    assert held["ignored"] < 0.8
