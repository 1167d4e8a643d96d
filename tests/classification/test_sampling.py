import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridrun.classification.outcome import outcome_of
from gridrun.classification.sampling import Sampling, folds_of
from gridrun.core.errors import ConfigError, DataError
from gridrun.data.table import Target

POSITIVE = np.arange(1200) % 4 == 0
ROWS = np.arange(200, 1200)


def classes(rows):
    return int(POSITIVE[rows].sum()), int((~POSITIVE[rows]).sum())


@given(
    st.integers(-5, 2**40),
    st.sampled_from(["undersample", "weights"]),
    st.none() | st.integers(10, 2000),
)
def test_every_sampling_holds_out_the_same_rows(seed, balance, size):
    plain, split = (s.split(ROWS, POSITIVE, seed) for s in (Sampling(), Sampling(balance, size)))
    assert split.held_out.tolist() == plain.held_out.tolist()
    assert classes(split.held_out) == (50, 150)
    assert sorted([*split.pool, *split.held_out]) == ROWS.tolist()
    assert set(split.development) <= set(split.pool)
    assert set(split.test) <= set(split.held_out)
    assert len(split.development) + len(split.test) <= (size or 1000)


@pytest.mark.parametrize(
    ("sampling", "development", "test"),
    [
        (Sampling(), (200, 600), (50, 150)),
        (Sampling(size=500), (100, 300), (25, 75)),
        (Sampling("undersample"), (200, 200), (50, 50)),
        (Sampling("undersample", 200, 0.3), (70, 70), (30, 30)),
        (Sampling(test_share=0), (250, 750), (0, 0)),
    ],
)
def test_sizes(sampling, development, test):
    split = sampling.split(ROWS, POSITIVE, 0)
    assert (classes(split.development), classes(split.test)) == (development, test)


@given(st.integers(0, 1000), st.integers(0, 199))
def test_one_changed_outcome_moves_a_stratified_split_by_a_row_or_two(seed, which):
    before, changed = Sampling().split(ROWS, POSITIVE, seed).held_out, POSITIVE.copy()
    changed[before[which]] ^= True
    after = Sampling().split(ROWS, changed, seed).held_out
    assert len(np.setdiff1d(before, after)) == len(np.setdiff1d(after, before)) <= 2


def test_weights_balance_the_classes_at_their_effective_size():
    weights = Sampling("weights").weights(POSITIVE)
    assert weights[POSITIVE].sum() == pytest.approx(weights[~POSITIVE].sum())
    assert weights.sum() == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


def test_folds_are_stratified_and_cover_every_row_once():
    folds = list(folds_of(ROWS, POSITIVE, 5, 3))
    assert (sum(folds) == 1).all()
    assert [classes(ROWS[fold]) for fold in folds] == [(50, 150)] * 5


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"test_share": 20}, "from 0 to 0.9"),
        ({"size": 0.5}, "whole number of 10 or more"),
        ({"folds": 1}, "sampling.folds"),
        ({"balance": "weight"}, 'Did you mean "weights"'),
        ({"sise": 100}, 'Did you mean "size"'),
        ({"stratify": "false"}, "sampling.stratify"),
    ],
)
def test_mistakes_are_named(config, message):
    with pytest.raises(ConfigError, match=message):
        Sampling.from_config(config)


def test_a_named_answer_is_positive_and_a_gap_drops_the_row():
    column = pd.Series(["Dropout", "Graduate", None, "Enrolled"], dtype="category")
    outcome = outcome_of(column, Target("y", positive="Dropout"))
    assert (outcome.rows.tolist(), outcome.positive.tolist()) == ([0, 1, 3], [True] + [False] * 3)


def test_the_quantile_is_of_the_scores_inside_the_fences():
    column = pd.Series([-100, 1, 2, 3, 4, 5, 100, np.nan])
    outcome = outcome_of(column, Target("y", quantile=0.75, fences=True))
    assert (outcome.rule.fences, outcome.rule.threshold) == ((-3, 9), 4)
    assert outcome.positive[outcome.rows].tolist() == [False] * 3 + [True] * 2
    assert [step.rows for step in outcome.steps] == [7, 5]


def test_a_score_at_the_threshold_is_positive():
    outcome = outcome_of(pd.Series([0.7 + 0.1, 0.79]), Target("y", threshold=0.8))
    assert outcome.positive.tolist() == [True, False]
    with pytest.raises(DataError, match="not numeric"):
        outcome_of(pd.Series(["a"], dtype="category"), Target("y", threshold=1))


@given(st.integers(0, 1000), st.sampled_from([7, 40, 600]), st.booleans())
def test_a_group_stays_on_one_side_of_every_split(seed, count, stratify):
    groups = np.random.default_rng(seed).integers(count, size=1200)
    split = Sampling(stratify=stratify).split(ROWS, POSITIVE, seed, groups)
    assert set(groups[split.pool]).isdisjoint(groups[split.held_out])
    assert sorted([*split.pool, *split.held_out]) == ROWS.tolist()
    assert abs(len(split.held_out) - 200) <= np.bincount(groups[ROWS]).max() + 1
    folds = list(folds_of(split.pool, POSITIVE, 5, seed, groups))
    assert (sum(folds) == 1).all()
    assert all(set(groups[split.pool[own]]).isdisjoint(groups[split.pool[~own]]) for own in folds)
