import numpy as np
import pandas as pd
import pytest

from gridrun.clustering.evidence import weigh_evidence
from gridrun.preprocessing.group_counts import CodedAnswers


def verdict(frame, **weights):
    return weigh_evidence(CodedAnswers(frame), dict.fromkeys(frame, 1.0) | weights).verdict


@pytest.mark.parametrize("seed", range(8))
def test_planted_groups_are_separated_until_their_columns_are_shuffled(likert, seed):
    frame, _ = likert(seed, groups=2 + seed % 4)
    assert verdict(frame) == "separated"
    rng = np.random.default_rng(seed)
    assert verdict(frame.apply(lambda column: rng.permutation(column))) == "none"


@pytest.mark.parametrize("seed", range(8))
def test_noise_of_any_kind_is_no_evidence(mixed_frame, seed):
    assert verdict(mixed_frame(seed, rows=200, gaps=0.05)[:-4]) == "none"


@pytest.mark.parametrize("loading", [0.5, 0.7, 0.9])
@pytest.mark.parametrize("items", [3, 20])
def test_one_correlated_cloud_is_not_called_separated(likert, loading, items):
    frame, _ = likert(0, rows=3000, items=items, loading=loading)
    assert verdict(frame) == "structure"


def test_one_two_valued_question_makes_no_gap(likert):
    frame, _ = likert(0, rows=3000, items=8, loading=0.6)
    frame["sex"] = pd.Categorical(np.random.default_rng(1).choice(["boy", "girl"], 3000))
    assert verdict(frame) == "structure"


def test_nominal_answers_and_quantities_with_outliers_can_be_separated(likert):
    frame, _ = likert(0, rows=600, groups=2)
    assert verdict(frame.astype(str)) == "separated"
    quantities = frame + np.random.default_rng(0).random(frame.shape)
    quantities.iloc[0] = 1e6
    assert verdict(quantities) == "separated"


def test_a_column_with_no_weight_takes_no_part(likert):
    grouped = likert(0, groups=3)[0].add_prefix("g")
    frame = likert(1)[0].join(grouped)
    assert verdict(frame) != "none"
    assert verdict(frame, **dict.fromkeys(grouped, 0.0)) == "none"


def test_too_little_data_is_not_judged(likert):
    frame, _ = likert(0, groups=3)
    assert verdict(frame[:15]) == verdict(frame[["q0"]].assign(same=1.0)) == "untested"


@pytest.mark.parametrize("seed", range(8))
def test_three_plain_groups_in_two_quantities_are_separated(seed):
    rng = np.random.default_rng(seed)
    points = np.array([[0, 0], [8, 0], [4, 7]])[rng.integers(3, size=300)]
    frame = pd.DataFrame(points + rng.normal(size=(300, 2)), columns=["x", "y"])
    assert verdict(frame) == "separated"
    assert verdict(frame * 0 + rng.normal(size=(300, 2))) == "none"


def test_a_few_codes_far_apart_are_no_quantity_with_a_gap():
    rng = np.random.default_rng(0)
    trait = rng.normal(size=2000)
    frame = pd.DataFrame(trait[:, None] + rng.normal(size=(2000, 2)), columns=["x", "y"])
    assert verdict(frame.assign(code=50.0 * (trait > 0) + 10 * (trait > 1.5))) == "structure"


@pytest.mark.parametrize("seed", range(4))
def test_unrelated_two_valued_columns_do_not_hide_what_the_items_share(likert, seed):
    frame, _ = likert(seed, rows=600, items=8, loading=0.6)
    coins = pd.DataFrame(np.random.default_rng(seed).choice(["yes", "no"], (600, 12)))
    assert verdict(frame.join(coins.add_prefix("coin"))) == "structure"
