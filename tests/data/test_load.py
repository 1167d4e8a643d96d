import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from gridrun.core.errors import ConfigError, DataError
from gridrun.data.new_rows import load_new_rows
from gridrun.data.table import Target

LEVELS = ["Never", "Sometimes", "Often"]
PUPILS = pd.DataFrame(
    {
        "id": range(1, 13),
        "Q1 [home]": ["Never", "Often", "Sometimes", "?"] * 3,
        "Q2 [home]": ["Often", "Often", "Never", "Never"] * 3,
        "tv": ["Yes", "No", "No"] * 4,
        "math": [10, 12, 14, 16, 18, 20] * 2,
        "reading": [5, 5, np.nan, 7, 9, 0] * 2,
    }
)
ORDERED = {"na": "?", "ordinal": {"q? [home]": LEVELS}}


def steps(dataset):
    return [(each["step"], each["rows"]) for each in dataset.summary["steps"]]


def test_text_has_no_order_until_one_is_stated(load):
    dataset = load(PUPILS)
    assert not dataset.table.frame["Q1 [home]"].cat.ordered
    assert any("no stated order" in note for note in dataset.summary["notes"])
    typed = load(PUPILS, **ORDERED).table.frame["Q2 [home]"]
    assert typed.dtype == pd.CategoricalDtype(LEVELS, ordered=True)


def test_yaml_booleans_match_yes_and_no(load):
    typed = load(PUPILS, ordinal={"tv": [True, False]}).table.frame["tv"]
    assert list(typed.cat.categories) == ["Yes", "No"]
    assert len(load(PUPILS, keep={"tv": True}).table.frame) == 4
    assert load(PUPILS, na=[False], features="tv").table.frame["tv"].isna().sum() == 8
    assert load(PUPILS, target="tv", positive=False).table.target == Target("tv", "No")
    derive = {"x": {"recode": "tv", "to": {True: 1, False: 0}}}
    assert load(PUPILS, derive=derive).table.frame["x"].tolist() == [1, 0, 0] * 4


def test_roles_weights_and_the_narrowest_kind(load):
    table = load(
        PUPILS,
        features=["READING", "*"],
        exclude="q2*",
        describe="math",
        nominal="*",
        numeric="reading",
        asymmetric="tv",
        weights={"tv": 3, "*": 2},
    ).table
    assert (table.features, table.describe) == (("reading", "Q1 [home]", "tv"), ("math",))
    assert table.weights == {"reading": 2, "Q1 [home]": 2, "tv": 3}
    assert table.frame["tv"].tolist() == [True, False, False] * 4
    assert list(table.frame["math"].cat.categories) == ["10", "12", "14", "16", "18", "20"]
    with pytest.raises(ConfigError, match="two kinds"):
        load(PUPILS, nominal="math", numeric="math")


def test_a_glob_ignores_case_only_among_like_names(load):
    frame = dict.fromkeys(["USERWIKI", "Use1", "use2"], (1, 2) * 3)
    assert load(frame, features="Use*").table.features == ("Use1", "use2")


def test_a_gap_code_amid_a_columns_values_is_flagged(load):
    dataset = load({"age": [8, 9, 10] * 3, "q": [1, 2, 9] * 3}, na=9)
    [warning] = dataset.summary["warnings"]
    assert 'values of "age".' in warning


def test_reversal_uses_the_range_of_the_whole_scale(load):
    frame = {"a1": [1, 5, 3] * 2, "a2": [2, 3, 4] * 2, "a3": [1, 2, 2] * 2, "w": LEVELS * 2}
    keys = {"scales": {"a": "a*"}, "ordinal": {"w": LEVELS}}
    table = load(frame, reverse=["a3", "w"], derive={"s": {"sum": ["a3", "w"]}}, **keys).table
    assert table.frame["a3"].tolist() == [5, 4, 4] * 2
    assert table.frame["w"].tolist() == LEVELS[::-1] * 2
    assert table.frame["s"].tolist() == [8, 6, 5] * 2
    assert table.scales == {"a": ("a1", "a2", "a3")}
    pd.testing.assert_frame_equal(
        table.as_answered().frame.drop(columns="s"), load(frame, **keys).table.frame
    )


def test_an_item_in_no_scale_is_reversed_about_the_range_of_those_like_it(load):
    five, seven, short = [1, 5, 3] * 2, [1, 7, 4] * 2, [1, 2, 4] * 2
    frame = {"q1": five, "q2": short, "z1": seven, "z2": seven, "alone": short}
    dataset = load(frame, reverse=["q1", "q2", "alone"])
    assert dataset.table.frame["q1"].tolist() == [5, 1, 3] * 2
    assert dataset.table.frame["q2"].tolist() == [5, 4, 2] * 2
    assert dataset.table.frame["alone"].tolist() == [7, 6, 4] * 2
    assert '"q2" is reversed as a rating from 1 to 5.' in " ".join(dataset.summary["notes"])


def test_derived_columns_agree_with_pandas(load):
    scores = PUPILS[["math", "reading"]]
    derive = {
        "all": {"mean": ["math", "reading"]},
        "any": {"mean": ["math", "reading"], "at_least": 1},
        "per": {"ratio": ["math", "reading"]},
        "twice": {"sum": ["any", "math"]},
        "band": {"recode": "math", "to": {10: "low", 12: None}, "otherwise": "high"},
    }
    frame = load(PUPILS, derive=derive).table.frame
    np.testing.assert_allclose(frame["all"], scores.mean(axis=1, skipna=False))
    np.testing.assert_allclose(frame["twice"], scores.mean(axis=1) + scores.math)
    np.testing.assert_allclose(frame["per"], scores.math / scores.reading.replace(0, np.nan))
    assert frame["band"].cat.codes.tolist() == [1, -1, 0, 0, 0, 0] * 2


def test_a_targets_sources_and_their_offspring_are_never_features(load):
    derive = {
        "score": {"mean": ["math", "reading"]},
        "cousin": {"ratio": ["math", "id"]},
        "child": {"copy": "score"},
        "free": {"copy": "tv"},
    }
    for features in (None, "*", ["math", "cousin", "child", "score", "Q*", "tv", "free"]):
        keys = {
            "derive": derive,
            "features": features,
            "target": {"column": "score", "quantile": 0.5},
        }
        assert load(PUPILS, **keys).table.features == ("Q1 [home]", "Q2 [home]", "tv", "free")


def test_the_positive_answer_of_a_two_valued_target(load):
    for values, positive in (
        (["pass", "retake"], "pass"),
        ([1.0, 0.0], "1"),
        (["não", "sim"], "sim"),
    ):
        assert load(PUPILS.assign(y=values * 6), target="y").table.target.positive == positive


def test_keep_counts_each_step_and_a_gap_fails(load):
    keep = {"mean": {"max": 13}, "reading": {"min": 5}, "tv": ["no", "perhaps"], "id": {"not": 2}}
    dataset = load(PUPILS, keep=keep, derive={"mean": {"mean": ["math", "reading"]}})
    assert steps(dataset) == [
        ("read", 12),
        ("keep reading from 5", 8),
        ("keep tv", 4),
        ("keep id", 3),
        ("keep mean up to 13", 1),
    ]
    assert dataset.table.frame["id"].tolist() == ["8"]
    assert "dataset.keep.tv names 1 value that no row" in dataset.summary["warnings"][0]


def test_rows_without_an_id_get_their_number_when_some_are_skipped(load):
    table = load(PUPILS.drop(columns="id"), keep={"tv": "Yes"}).table
    assert table.frame[table.ids[0]].tolist() == ["1", "4", "7", "10"]


def test_a_row_is_empty_only_if_the_unread_columns_are_too(load):
    dataset = load("a,b,c\n" + "1,2,x\n2,1,y\n" * 3 + ",,x\n,,\n", features=["a", "b"])
    assert steps(dataset) == [("read", 8), ("not empty", 7)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"features": "maths"}, r'no column "maths" \(dataset.features\). Did you mean "math"'),
        ({"reverse": "Z*"}, r'no column "Z\*" \(dataset.reverse\)'),
        ({"ordinal": {"Q*": LEVELS}}, r'"Q1 \[home\]" of survey.csv has "\?", outside its levels'),
        ({"ordinal": ["tv"]}, "order only you can state"),
        ({"numeric": "tv"}, "should hold numbers"),
        ({"reverse": "tv"}, "no order to reverse"),
        ({"asymmetric": "math"}, "has two answers"),
        ({"keep": {"tv": "Maybe"}}, 'No row of survey.csv is left.*"No", "Yes"'),
        ({"derive": {"x": {"mean": ["tv", "math"]}}}, "text with no stated order"),
        ({"derive": {"x": {"recode": "tv", "to": {"Yes": 1}}}}, '"No", which dataset.derive.x.to'),
        ({"derive": {"math": {"copy": "tv"}}}, "already has a column"),
        ({"target": "math"}, "has 6 values.*dataset.positive"),
        ({"target": "tv", "positive": "Yess"}, 'Did you mean "Yes"'),
        ({"target": {"column": "tv", "quantile": 0.5}}, "is no score"),
        ({"weights": {"*": 0}}, "weight of 0"),
    ],
)
def test_a_config_that_does_not_fit_the_file_is_explained(load, keys, message):
    with pytest.raises(DataError, match=message):
        load(PUPILS, **keys)


def test_join_agrees_with_a_left_merge(load, save):
    random = np.random.default_rng(0)
    left = pd.DataFrame(
        {"land": random.choice(list("AB"), 80), "school": random.integers(0, 9, 80)}
    )
    right = left.drop_duplicates().sample(frac=0.8, random_state=0)
    right["size"] = random.normal(size=len(right))
    spelt = right.assign(land=right.land.str.lower(), school=right.school * 1.0).rename(
        columns=str.upper
    )
    join = {"path": str(save(spelt, "schools.csv")), "keys": ["land", "school"]}
    dataset = load(left, join=[join], na=8)
    expected = left.merge(right, how="left")["size"]
    np.testing.assert_array_equal(dataset.table.frame["SIZE"], expected)
    assert f"{expected.isna().sum()} of 80 rows have no match" in dataset.summary["warnings"][0]


@pytest.mark.parametrize(
    ("ids", "message"),
    [([1, 1, 2], "repeat in b.csv.*turn 12 rows into 13"), ([71, 72, 73], "No row of survey.csv")],
)
def test_join_refuses_keys_that_repeat_or_never_match(load, save, ids, message):
    join = {"path": str(save({"id": ids, "x": [5, 6, 7]}, "b.csv")), "keys": "id"}
    with pytest.raises(DataError, match=message):
        load(PUPILS, join=join)


def test_join_matches_by_code_or_by_label(load, tmp_path):
    labels = {"land": {"ARG": "Argentina", "GTM": "Argentina", "PER": "Peru"}}
    right = pd.DataFrame({"land": ["ARG", "GTM", "PER"], "x": [1.5, 2.5, 3.5]})
    pyreadstat.write_sav(right, tmp_path / "b.sav", variable_value_labels=labels)
    join = {"path": str(tmp_path / "b.sav"), "keys": "land"}
    left = pd.DataFrame({"land": ["Peru", "GTM", "ARG"] * 2, "q": [1, 2] * 3})
    assert load(left, join=join).table.frame["x"].tolist() == [3.5, 2.5, 1.5] * 2
    with pytest.raises(DataError, match="cannot be joined by that label"):
        load(left.replace("ARG", "Argentina"), join=join)


def test_questions_come_from_a_codebook_or_the_config(load, save):
    book = save("Type,Item,Wording\nnum,MATH,Mark in  maths.\ntext,tv,Have you a TV?\n", "book.csv")
    expected = {"math": "Mark in  maths.", "tv": "Have you a TV?"}
    assert load(PUPILS, questions={"path": str(book)}).table.questions == expected
    assert load(PUPILS, questions=expected).table.questions == expected


def test_the_external_sample_is_cleaned_as_the_first(load, save):
    other = PUPILS.drop(columns="reading").replace({"Often": "often", "Yes": "Broken"})
    path = save(other.rename(columns=str.upper).iloc[:, ::-1], "other.csv")
    table = load(
        PUPILS, external=str(path), describe="reading", keep={"math": {"max": 16}}, **ORDERED
    ).table
    pd.testing.assert_series_equal(table.external.frame["Q1 [home]"], table.frame["Q1 [home]"])
    assert list(table.external.frame["tv"].cat.categories) == ["No", "Yes", "Broken"]
    assert table.external.frame["reading"].isna().all()
    with pytest.raises(DataError, match=r'other\.csv has no column "reading"'):
        load(PUPILS, external=str(path))


def test_one_file_can_hold_both_samples(load, save):
    external = {"path": str(save(PUPILS)), "keep": {"tv": "Yes"}}
    table = load(PUPILS, keep={"tv": "No"}, external=external).table
    assert (len(table.frame), len(table.external.frame)) == (8, 4)


def test_new_rows_get_the_same_cleaning_and_none_is_dropped(load, save):
    derive = {"z": {"mean": ["Q*"]}, "a": {"ratio": ["z", "math"]}}
    keys = {"derive": derive, "reverse": ["Q2*", "math"], **ORDERED}
    schema = json.loads(json.dumps(load(PUPILS, **keys).schema, sort_keys=True))
    new = save(PUPILS.drop(columns="reading")[2:5].replace("Yes", "Broken"), "new.csv")
    table = load_new_rows(schema, new, ["a", "math", "Q2 [home]", "tv"], None).table
    expected = load(PUPILS, **keys).table.frame[2:5].reset_index(drop=True)
    same = ["id", "a", "math", "Q2 [home]"]
    pd.testing.assert_frame_equal(table.frame[same], expected[same])
    assert table.frame["tv"].tolist() == ["No", "Broken", "No"]
    assert len(load_new_rows(schema, new, [], None).table.frame) == 3
    with pytest.raises(DataError, match='no column "reading"'):
        load_new_rows(schema, new, None, None)
    with pytest.raises(DataError, match="damaged"):
        load_new_rows(schema | {"columns": {}}, new, None, None)


def test_new_rows_may_have_the_codes_or_the_labels_of_an_spss_file(load, save, tmp_path):
    labels = {"q": dict(enumerate(LEVELS, 1))}
    frame = pd.DataFrame({"q": [1, 2, 3, 9] * 2, "x": [1, 2] * 4})
    pyreadstat.write_sav(
        frame, tmp_path / "s.sav", variable_value_labels=labels, missing_ranges={"q": [9]}
    )
    derive = {"r": {"recode": "q", "to": {1: 0, 2: 0.5, 3: 4}}}
    schema = json.loads(json.dumps(load(tmp_path / "s.sav", derive=derive).schema))
    new = load_new_rows(schema, save("q,x\n3,1\nnever,2\n9,1\n"), None, None).table.frame
    assert new["q"].cat.codes.tolist() == [2, 0, -1]
    np.testing.assert_array_equal(new["r"], [4, 0, np.nan])
