"""Codes for no answer become gaps, and nothing else does."""

import numpy as np
import pandas as pd
import pytest
from simulated_answers import CLEAN_COLUMNS, CODED_SCALES, clean_table, ratings, with_codes

import gridrun
from gridrun.data.inference.no_answer_words import means_no_answer
from gridrun.preprocessing.representations import MinMax

NO_ANSWERS = (
    "Don't know|Don’t know/Refused|(VOL) DK/Ref|-9. Refused|Prefer not to say|N/A|Not applicable"
    "|Omitted or invalid|Not reached|Logically not applicable|Valid Skip|No sabe|NS/NC|No sé"
    "|No sabe / No responde|No aplica|Não sabe|Não se aplica|Prefiro não responder|Ne sait pas"
    "|A refusé|Sans objet|Weiß nicht|Keine Angabe|Nicht zutreffend|Don't know or not sure"
)
ANSWERS = "None|No|Not sure|No opinion|Other|Never|NC|Trifft nicht zu|Missing school|I know|Nunca"


def test_words():
    assert [text for text in NO_ANSWERS.split("|") if not means_no_answer(text)] == []
    assert [text for text in ANSWERS.split("|") if means_no_answer(text)] == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("low", "high", "codes"), CODED_SCALES)
def test_planted_codes_give_the_table_with_gaps_there(low, high, codes, seed, load):
    random = np.random.default_rng(seed)
    coded, expected = with_codes(ratings(random, 150, 8, low, high), codes, random)
    pd.testing.assert_frame_equal(load(coded).table.frame, load(expected).table.frame)


@pytest.mark.parametrize("algo", ["kmeans", "agglomerative"])
def test_planted_codes_give_the_clusters_with_gaps_there(algo, project):
    random = np.random.default_rng(0)
    frames = with_codes(ratings(random, 200, 12, 1, 5), (-9, 8, 99), random)
    found = []
    for frame in frames:
        sweep = gridrun.sweep(dataset=frame, algo=algo, k=3, report=False, jobs=1)
        found.append(sweep.labels(sweep.cells[0]))
    pd.testing.assert_frame_equal(*found)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [40, 200, 1500])
def test_a_clean_table_gains_no_gap_and_loses_no_feature(rows, seed, load):
    frame = clean_table(np.random.default_rng(seed), rows)
    table = load(frame).table
    assert table.features == tuple(frame)
    assert table.frame.isna().sum().sum() == 0


@pytest.mark.parametrize("kind", CLEAN_COLUMNS)
def test_a_clean_column_alone_gains_no_gap(kind, load):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({f"x{at}": CLEAN_COLUMNS[kind](random, 100) for at in range(3)})
    assert load(frame, features=list(frame)).table.frame.isna().sum().sum() == 0


@pytest.mark.parametrize(
    ("file", "features"),
    [
        ("surveys/dropout.csv", 37),
        ("surveys/sasr.csv", 63),
        ("surveys/student-por.csv", 33),
        ("surveys/turkiye.csv", 33),
        ("surveys/wiki4HE.csv", 53),
        ("erce2019/peru_grade3.csv", 35),
        ("erce2019/grade6_socioemotional_all_countries.sav", 44),
        ("assessments/pisa2003_nld.csv", 28),
        ("assessments/timss2011_aut.csv", 6),
        ("enem/rerelease_head_2017.csv", 69),
    ],
)
def test_real_tables_gain_no_gap_and_lose_no_question(file, features, load, data_dir):
    dataset = load(data_dir / file, na=["?"])
    assert dataset.summary["no_answers"] == []
    assert len(dataset.table.features) == features


def test_what_cannot_be_told_stays_and_is_pointed_out(load):
    dataset = load({"order": [1] * 60 + [2] * 20 + [3, 4, 5, 6] * 2 + [9], "q": range(89)[::-1]})
    assert dataset.table.frame["order"].max() == 9
    assert any(
        '"order" has 9' in note and "dataset.na" in note for note in dataset.summary["notes"]
    )


def test_codes_are_gaps_in_a_target_and_before_a_mean(load):
    random = np.random.default_rng(0)
    coded, expected = with_codes(ratings(random, 150, 6, 1, 5), (-99,), random)
    coded["y"], expected["y"] = [0, 1, 1, -99, 0] * 30, [0, 1, 1, None, 0] * 30
    keys = {"target": "y", "derive": {"mean": {"mean": "q*", "at_least": 1}}}
    pd.testing.assert_frame_equal(
        load(coded, **keys).table.frame, load(expected, **keys).table.frame
    )


def test_a_label_that_is_the_point_of_its_column_stays(load):
    columns = {"loan": ["Granted", "Refused"] * 15, "y": ["Yes", "No", "Refused"] * 10}
    columns |= {"a": ["DE", "NA", "US"] * 10, "b": ["NA", "EU", "AS"] * 10}
    frame = load(columns, target="y", positive="Refused").table.frame
    assert frame.isna().sum().sum() == 0


@pytest.mark.parametrize("is_trained_with_codes", [True, False])
def test_codes_are_gaps_in_new_rows(is_trained_with_codes, project):
    random = np.random.default_rng(0)
    clean = ratings(random, 200, 12, 1, 5)
    coded, expected = with_codes(clean, (-99, 99), random)
    sweep = gridrun.sweep(dataset=coded if is_trained_with_codes else clean, k=2, report=False)
    with pytest.warns(UserWarning, match="taken for no answer|too many gaps"):
        found = sweep.predict(sweep.cells[0], coded.iloc[:, ::-1].set_axis(list(coded), axis=1))
    with pytest.warns(UserWarning, match="too many gaps"):
        wanted = sweep.predict(sweep.cells[0], expected.iloc[:, ::-1].set_axis(list(coded), axis=1))
    pd.testing.assert_frame_equal(found, wanted)


def test_drawn_answers_are_like_the_given_ones_whatever_the_order():
    random = np.random.default_rng(0)
    frame = ratings(random, 2000, 10, 1, 5).astype(float)
    is_asked = random.random(2000) < 0.5
    frame.loc[~is_asked, ["q0", "q1"]] = np.nan
    points = MinMax("draw").fit_transform(frame)
    given, drawn = points[is_asked, :2], points[~is_asked, :2]
    assert set(drawn.ravel()) == set(given.ravel())
    np.testing.assert_allclose(drawn.mean(axis=0), given.mean(axis=0), atol=0.06)
    np.testing.assert_allclose(np.cov(drawn.T), np.cov(given.T), atol=0.025)
    order = random.permutation(2000)
    shuffled = MinMax("draw").fit_transform(frame.iloc[order, ::-1])
    np.testing.assert_array_equal(shuffled, points[order, ::-1])
    np.testing.assert_array_equal(MinMax("draw").fit(frame).transform(frame[:5]), points[:5])
