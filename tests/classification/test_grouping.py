import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats.contingency import relative_risk
from sklearn.pipeline import make_pipeline

from gridrun.classification.bands import RiskBands
from gridrun.classification.fixed import FixedGroups
from gridrun.classification.logistic import Logistic
from gridrun.classification.stepwise import Stepwise
from gridrun.core.errors import ConfigError

PAPER = {"ratio": "risk", "bands": "paper", "neighbours": False}


def counted(counts, dtype="category"):
    """A one-column frame and its outcome, from {answer: (rows, positives)}."""
    answers = [answer for answer, (rows, _) in counts.items() for _ in range(rows)]
    outcome = [row < yes for rows, yes in counts.values() for row in range(rows)]
    return pd.DataFrame({"f": pd.Series(answers, dtype=dtype)}), np.array(outcome)


def units(bands):
    return {unit.answers: unit.rows for unit in bands.units_["f"]}


@given(st.lists(st.tuples(st.integers(20, 60), st.integers(1, 19)), min_size=2, max_size=6))
def test_ratios_agree_with_scipy(cells):
    frame, outcome = counted({f"level {n}": cell for n, cell in enumerate(cells)})
    for unit, (rows, yes) in zip(RiskBands().fit(frame, outcome).units_["f"], cells, strict=True):
        risk = relative_risk(yes, rows, int(outcome.sum()) - yes, len(frame) - rows).relative_risk
        credit = yes / outcome.sum() / ((rows - yes) / (~outcome).sum())
        assert (unit.relative_risk, unit.credit_ratio) == pytest.approx((risk, credit))


@pytest.mark.parametrize(
    ("yes", "band"),
    [(0, "Terrible"), (100, "Terrible"), (101, "Very bad"), (134, "Very bad"), (180, "Bad"),
     (220, "Neutral"), (300, "Good"), (400, "Very good"), (401, "Excellent")],
)  # fmt: skip
def test_a_band_includes_its_upper_edge(yes, band):
    assert (
        RiskBands(**PAPER).fit(*counted({"a": (1000, yes), "b": (1000, 200)})).units_["f"][0].band
        == band
    )


def test_the_credit_ratio_does_not_move_with_prevalence():
    frame, outcome = counted({"a": (200, 30), "b": (100, 40), "c": (100, 22)})
    plain, weighted = (
        RiskBands("credit").fit(frame, outcome, weights).units_["f"]
        for weights in (None, np.where(outcome, 3.0, 1.0))
    )
    assert [unit.band for unit in plain] == [unit.band for unit in weighted]
    assert [u.credit_ratio for u in plain] == pytest.approx([u.credit_ratio for u in weighted])
    assert plain[1].relative_risk > weighted[1].relative_risk


def test_rare_levels_are_pooled_and_a_small_pool_joins_the_commonest():
    common = {"a": (50, 10), "b": (60, 40), None: (25, 5)}
    pooled = RiskBands().fit(*counted(common | {"x": (16, 1), "y": (4, 1)}))
    assert units(pooled) == {"a": 50, "b": 60, "(no answer)": 25, "x, (1 rare answer)": 20}
    joined = RiskBands().fit(*counted(common | {"x": (16, 1)}))
    assert units(joined) == {"a": 50, "b, x": 76, "(no answer)": 25}


def test_a_rare_or_unseen_level_of_an_ordered_column_joins_its_neighbour():
    counts = {15: (3, 3), 16: (40, 30), 17: (100, 50), 19: (30, 3), 40: (2, 0)}
    bands = RiskBands(**PAPER).fit(*counted(counts, float))
    assert units(bands) == {"up to 16": 43, "17": 100, "19 or more": 32}
    later = bands.transform(pd.DataFrame({"f": [3.0, 16, 25, 19, 99]}))["f"].tolist()
    assert later == ["Very good", "Very good", "Terrible", "Terrible", "Terrible"]
    scale = pd.CategoricalDtype(["never", "seldom", "often", "always"], ordered=True)
    bands = RiskBands().fit(
        *counted({"seldom": (90, 9), "often": (30, 20), "always": (6, 1)}, scale)
    )
    assert units(bands) == {"never, seldom": 90, "often, always": 36}


def test_many_values_are_cut_at_their_deciles():
    frame = pd.DataFrame({"f": np.random.default_rng(0).normal(size=1000).round(1)})
    expected = pd.qcut(frame["f"], 10).value_counts(sort=False).tolist()
    assert [u.rows for u in RiskBands().fit(frame, frame["f"] > 0).units_["f"]] == expected


@pytest.mark.parametrize(
    "values", [[np.nan] * 60, [1.0] * 60, ["a", "b", "c"] * 20, [*"abcdef"] * 10]
)
def test_a_feature_with_one_band_is_left_out(values):
    frame = pd.DataFrame({"f": values})
    assert RiskBands().fit_transform(frame, np.arange(60) // 30).shape == (60, 0)


def test_a_named_reference_replaces_the_largest_group():
    frame, outcome = counted({"a": (200, 30), "No": (50, 30)})
    groups = RiskBands(reference={"f": False}).fit_transform(frame, outcome)
    assert Logistic().fit(groups, outcome).terms_[0].reference.rows == 50
    with pytest.raises(ConfigError, match='no row gives the answer "z" to f'):
        RiskBands(reference={"f": "z"}).fit(frame, outcome)


def fixed(values, groups, **entry):
    frame = pd.DataFrame({"f": values * 5})
    return FixedGroups({"f": {"groups": groups, **entry}}).fit(frame)


def test_stated_ranges_include_both_ends():
    stated = fixed(
        [1.0, 2, 3, 4, np.nan], {"mid": {"min": 2, "max": 3}, "one": [1], "else": "rest"}
    )
    later = stated.transform(pd.DataFrame({"f": [0.5, 1, 1.999, 2, 3, 3.001, np.nan]}))["f"]
    assert later.tolist() == ["else", "one", "else", "mid", "mid", "else", "(no answer)"]
    assert stated.groupings_[0].in_words([0]) == "from 2 up to 3"


def test_stated_answers_match_as_yaml_reads_them():
    stated = fixed(["No", "Yes", "1", "sp", None], {"a": [False, 1, None], "b": [True, "SP", "RJ"]})
    later = stated.transform(pd.DataFrame({"f": ["No", "1", None, "Yes", "sp", "RJ"]}))
    assert later["f"].tolist() == ["a"] * 3 + ["b"] * 3
    assert stated.notes_ == ['f: no development row gives "RJ".']


@pytest.mark.parametrize(
    ("groups", "entry", "message"),
    [
        ({"a": ["x"]}, {}, "no group has y. List them"),
        ({"a": ["x", "y"], "b": ["y"]}, {}, '"y" overlaps'),
        ({"a": "rest", "b": "rest"}, {}, "only one group"),
        ({"a": {"max": 3}}, {}, "a range needs a numeric column"),
        ({"all": "rest"}, {"reference": "al"}, 'Did you mean "all"'),
        ({"a": "rest"}, {"referense": "a"}, 'Did you mean "reference"'),
        (["x"], {}, "must map each group"),
    ],
)
def test_mistakes_in_stated_groups_are_named(groups, entry, message):
    with pytest.raises(ConfigError, match=message):
        fixed(["x", "y"], groups, **entry)


def test_a_stand_in_serves_only_where_its_column_is_missing():
    groups = {"groups": {"all": "rest"}}
    stated = FixedGroups({"age": groups, "band": groups | {"instead_of": "age"}})
    frame = pd.DataFrame({"age": [1] * 5, "band": [1] * 5, "other": [1] * 5})
    assert list(stated.fit_transform(frame)) == ["age"]
    assert list(stated.fit_transform(frame[["band"]])) == ["band"]
    with pytest.raises(ConfigError, match='"age", which is not a feature'):
        stated.fit(frame[["other"]])


@pytest.mark.parametrize("seed", range(5))
def test_weighted_ratios_are_exact_where_no_other_level_has_a_positive(seed):
    rng = np.random.default_rng(seed)
    # The rare answers join "a", which then has every positive.
    answers = np.array(["a"] * 100 + ["b"] * 50 + list("cdefghijkl"))
    outcome = (rng.random(160) < 0.5) & (answers != "b")
    frame = pd.DataFrame({"x": pd.Categorical(answers)})
    bands = RiskBands().fit(frame, outcome, sample_weight=rng.random(160))
    assert [unit.relative_risk for unit in bands.units_["x"]] == [np.inf, 0]


@given(st.lists(st.tuples(st.integers(20, 90), st.integers(0, 20)), min_size=2, max_size=9))
def test_the_groups_do_not_depend_on_which_class_is_yes(cells):
    frame, outcome = counted({f"level {n}": cell for n, cell in enumerate([(40, 9), *cells])})
    yes, no = (RiskBands().fit(frame, side).units_["f"] for side in (outcome, ~outcome))
    opposite = [unit.band.replace("lower", "-").replace("higher", "lower") for unit in no]
    assert [unit.band.replace("higher", "-") for unit in yes] == opposite


@given(st.lists(st.integers(1, 59), min_size=3, max_size=12))
def test_only_neighbours_merge_in_an_ordered_column(positives):
    frame, outcome = counted({n: (60, yes) for n, yes in enumerate(positives)}, float)
    groups = make_pipeline(RiskBands(), Stepwise()).fit_transform(frame, outcome)
    for _, column in groups.items():
        assert (column != column.shift()).sum() == column.nunique()


def test_a_u_shape_keeps_both_of_its_ends():
    frame, outcome = counted({1: (300, 200), 2: (300, 60), 3: (300, 55), 4: (300, 205)}, float)
    groups = make_pipeline(RiskBands(), Stepwise()).fit_transform(frame, outcome)["f"]
    assert groups.value_counts(sort=False).tolist() == [300, 600, 300]
