"""Files as survey tools and statistics programs write them, with no options."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import chi2_contingency
from sklearn.metrics import adjusted_rand_score

import gridrun
from gridrun.core.errors import DataError
from gridrun.data.template import dataset_yaml

EXPORTS = Path(__file__).parents[1] / "cases" / "exports"
R_FILES = EXPORTS.parent / "r"
# Each file, and the settings that its clean twin needs to mean the same.
TWINS = {
    "sentinel_negative.csv": {},
    "sentinel_high.csv": {},
    "dont_know.sav": {},
    "unflagged_codes.sav": {},
    "wild_value.csv": {},
    "design_columns.csv": {},
    "qualtrics_timing.csv": {},
    "qualtrics_spss.sav": {},
    "qualtrics_same_name.csv": {},
    "qualtrics_two_rows.xlsx": {},
    "tool_records.csv": {},
    "monkey_simple.csv": {},
    "lime_unreached.csv": {},
    "sas_transport.xpt": {},
    "skip_logic.csv": {"dataset.exclude": "[pond_*,bird_*]"},
    "tick_boxes.csv": {"dataset.multiple": "[own_*]"},
    "monkey_grid.csv": {"dataset.multiple": "[[Rake,Spade,Hose,Shears]]"},
    "multi_codes.csv": {"dataset.multiple": "[Q7_*]"},
    "multi_select.csv": {
        "dataset.multiple": "[[Rake,Spade,Hose,Shears,Barrow,Gloves,Trowel,Ladder],"
        "[Mañana,Tarde,Noche,Fin de semana]]"
    },
}


def clustered(file, *settings):
    sweep = gridrun.sweep(*settings, dataset=file, k=2, report=False, jobs=1)
    return sweep, sweep.labels(sweep.cells[0])["cluster"].dropna().to_numpy()


def features(sweep):
    return list(sweep.tables["data_columns"].query("use == 'feature'")["column"])


def twin_of(name):
    return EXPORTS / f"{Path(name).stem}.clean.csv"


@pytest.mark.parametrize("name", TWINS)
def test_an_export_gives_the_clusters_of_its_clean_twin(name, project):
    raw, found = clustered(EXPORTS / name)
    clean, expected = clustered(twin_of(name), *map("=".join, TWINS[name].items()))
    assert len(features(raw)) == len(features(clean))
    assert len(found) == len(expected)
    assert adjusted_rand_score(found, expected) == 1


@pytest.mark.parametrize("name", [*TWINS, "dont_know_adjacent.dta", "one_row_left.csv"])
def test_init_writes_down_what_was_guessed(name, load):
    guessed = load(EXPORTS / name).table
    keys = yaml.safe_load(dataset_yaml(EXPORTS / name))
    stated = load(Path(keys.pop("path")), **keys).table
    pd.testing.assert_frame_equal(stated.frame, guessed.frame, check_like=True)
    assert (stated.features, stated.weights) == (guessed.features, guessed.weights)


def test_the_run_lists_each_code_and_the_key_that_undoes_it(gridrun, tmp_path):
    file = EXPORTS / "sentinel_high.csv"
    printed = gridrun(f"dataset={file}", "k=2", "report=false", "out=a").stdout
    for code in (77, 88, 99):
        assert re.search(rf"^{code} +{(pd.read_csv(file) == code).sum().sum()} ", printed, re.M)
    assert "dataset.numeric" in printed
    printed = gridrun(f"dataset={file}", "dataset.numeric=[q*]", "k=2", "report=false").stdout
    assert "Taken for no answer" not in printed


def test_a_wild_value_is_listed_but_not_shared(project):
    sweep, _ = clustered(EXPORTS / "wild_value.csv")
    assert list(sweep.tables["data_gaps"]["in"]) == ["age (1)"]
    shared = [file for file in sweep.path.rglob("*.*") if "cells" not in file.parts[-3:]]
    assert not any(re.search(r"\b44000\b", file.read_text("utf-8")) for file in shared)


def test_labels_for_no_answer_are_no_part_of_the_scale(load):
    frame = load(EXPORTS / "dont_know_adjacent.dta").table.frame
    scale = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    assert [list(frame[name].cat.categories) for name in ("t", "dk6", "zero")] == [scale] * 3


def test_lists_of_codes_do_not_settle_the_decimal_mark(load):
    with pytest.raises(DataError, match="for decimals or for thousands"):
        load(EXPORTS / "multi_beside_thousands.csv")
    table = load(EXPORTS / "multi_beside_thousands.csv", read={"decimal": "point"}).table
    assert table.features[2:] == ("pick_two: 1", "pick_two: 2", "pick_two: 3", "income")
    assert set(table.frame["income"]) == {950, 1200, 2500, 12000}


@pytest.mark.parametrize("stated", [{}, {"features": ["Q*", "PV*"]}])
def test_one_plausible_value_does_not_predict_another(load, stated):
    target = {"column": "PV1MATH", "quantile": 0.75}
    table = load(EXPORTS / "plausible_values.csv", target=target, **stated).table
    assert table.features == tuple(f"Q{number}" for number in range(1, 9))


def test_plausible_values_and_weights_can_be_asked_for(load):
    table = load(EXPORTS / "plausible_values.csv", features=["PV*"], describe=["W_*"]).table
    assert (len(table.features), table.describe) == (5, ("W_FSTUWT",))


def test_a_weight_may_be_kilograms(load):
    random = np.random.default_rng(0)
    columns = {
        "Weight": random.normal(70, 12, 200).round(1),
        "weight_kg": random.normal(160, 25, 200).round() / 2.2046,
        "birth_weight": random.normal(3.3, 0.5, 200).round(2),
        "wt": random.gamma(4, 0.25, 200).round(2),
        "final_weight": random.gamma(2, 400, 200).round(4),
        "weight_g": random.normal(3300, 500, 200).round(),
        "weight_now": np.sort(random.integers(120, 135, 200) / 2 + 0.25),
        "weight_2011": random.gamma(3, 1500, 200).round(2),
        "school_weight": random.uniform(30, 60, 10).round(1).repeat(20),
    }
    bodies = ("Weight", "weight_kg", "birth_weight", "weight_g", "weight_now")
    assert load(columns).table.features == bodies


@pytest.mark.parametrize("name", ["skip_logic.csv", "one_row_left.csv"])
def test_questions_give_way_before_rows_do(name, project):
    sweep, found = clustered(EXPORTS / name)
    assert len(found) == 120
    assert "Too few were asked" in sweep.tables["data_kinds"]["notes"][0]


def test_a_classifier_keeps_the_questions_that_clusterings_leave_out(load):
    table = load(EXPORTS / "skip_logic.csv", target="has_birds").table
    assert {"pond_fill", "pond_source"} <= set(table.features)
    assert table.without_patchy().complete_enough().all()


def test_where_every_question_is_rotated_the_rows_stay(load):
    random = np.random.default_rng(0)
    answers = random.integers(1, 6, (300, 12)).astype(float)
    answers[np.arange(12) // 4 == (np.arange(300) % 3)[:, None]] = np.nan
    table = load(pd.DataFrame(answers).add_prefix("q")).table
    assert (len(table.features), table.complete_enough().sum()) == (12, 300)


@pytest.mark.parametrize(("share", "gaps"), [(0.01, 0), (0.06, 1)])
def test_among_few_features_one_gap_is_allowed_before_many_rows_go(share, gaps, load):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 6, (500, 8))).add_prefix("q")
    frame = frame.mask(random.random(frame.shape) < share)
    table = load(frame).table
    assert table.complete_enough().sum() == (frame.isna().sum(axis=1) <= gaps).sum() > 400


def test_only_whole_numbers_outside_a_battery_are_doubted(load):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 6, (200, 8))).add_prefix("q")
    notes = load(frame.assign(religion=random.integers(1, 4, 200))).summary["notes"]
    assert [note for note in notes if "as quantities" in note] == [
        'Whole numbers count as quantities in "religion". If they are codes for categories, list '
        "them in dataset.nominal."
    ]


def test_named_features_stay_and_the_warning_names_those_at_fault(gridrun, tmp_path):
    frame = pd.read_csv(EXPORTS / "skip_logic.csv")
    frame.to_csv(tmp_path / "s.csv", index=False)
    settings = "dataset.features=[q?,pond_fill]", "dataset.describe=[has_pond,q1]"
    printed = gridrun("dataset=s.csv", *settings, "k=2", "report=false", "out=o").stdout
    assert re.search(r"most gaps are in pond_fill \(87\).*dataset.exclude", printed, re.S)
    table = pd.read_csv(tmp_path / "o/tables/dropped_rows.csv").set_index(["Column", "Measure"])
    means = frame.groupby(frame["pond_fill"].isna())["q1"].mean()
    assert list(table.loc["q1", "mean"][["Kept", "Dropped"]]) == pytest.approx(list(means))
    assert list(table.loc["(all)", "rows"][["Kept", "Dropped"]]) == [33, 87]


def test_rows_that_keep_leaves_out_are_no_cause_for_a_warning(gridrun):
    file = EXPORTS / "skip_logic.csv"
    settings = "dataset.keep.has_pond=Yes", "dataset.features=[q?]", "k=2", "report=false"
    assert "Warning" not in gridrun(f"dataset={file}", *settings).stdout


def test_being_asked_has_no_bearing_on_the_cluster(project):
    file = EXPORTS / "rotated_block.csv"
    grid = "preprocessing=minmax,onehot,gower_numeric", "algo=kmeans,agglomerative", "k=2,3"
    sweep = gridrun.sweep(*grid, dataset=file, report=False, jobs=1)
    asked = pd.read_csv(file)["B0"].notna()
    for cell in sweep.cells:
        labels = sweep.labels(cell)["cluster"]
        assert chi2_contingency(pd.crosstab(asked, labels)).pvalue > 0.001
    first = sweep.cells[0]
    assert list(sweep.predict(first, file)["cluster"]) == list(sweep.labels(first)["cluster"])


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "gbk"])
def test_a_guessed_encoding_is_shown_in_words(encoding, load):
    dataset = load(EXPORTS / f"{encoding}.csv")
    (note,) = (note for note in dataset.summary["notes"] if "read.encoding" in note)
    assert dataset.table.features[1] in note
    right = load(EXPORTS / f"{encoding}.csv", read={"encoding": encoding}).table.frame
    pd.testing.assert_frame_equal(right, load(twin_of(f"{encoding}.csv")).table.frame)


@pytest.mark.parametrize(
    ("file", "given"),
    [
        (EXPORTS / "stray_text.csv", []),
        (EXPORTS / "stray_text.csv", ["dataset.na=[5]"]),
        (EXPORTS / "sav_bad_byte.sav", []),
        (EXPORTS / "multi_beside_thousands.csv", []),
        (R_FILES / "two.RData", []),
    ],
)
def test_advice_runs_when_pasted(file, given, gridrun):
    command = f"dataset={file}", "k=2", "report=false", *given
    advice = re.search(r'"dataset\.\S+=.*?"|dataset\.\S+=\S+', gridrun(*command, status=2).stderr)
    (pasted,) = shlex.split(advice[0])
    assert all(f"'{setting[-2]}'" in pasted for setting in given)
    assert "1 cell: 1 ok" in gridrun(*command, pasted).stdout


def test_stray_text_can_all_be_made_gaps(load):
    frame = load(EXPORTS / "stray_text.csv", na=["(text)"]).table.frame
    pd.testing.assert_frame_equal(frame, load(twin_of("stray_text.csv")).table.frame)


@pytest.mark.parametrize("name", ["frame.rds", "one.RData"])
def test_r_files_keep_their_factors_and_labels(name, load):
    """R 4 and haven wrote these, and the CSV file."""
    table = load(R_FILES / name, features=["*"]).table
    frame, expected = table.frame, pd.read_csv(R_FILES / "frame.csv")
    assert table.features == ("age", "score", "town", "kind", "level", "ok", "q1", "q2")
    assert table.questions["q1"] == "How often?"
    assert list(frame["level"].cat.categories) == ["low", "mid", "high"]
    assert list(frame["q1"].cat.categories) == ["Never", "Sometimes", "Often"]
    for column in ("age", "score", "town", "kind", "level"):
        assert list(frame[column].dropna()) == list(expected[column].dropna())
        assert list(frame[column].isna()) == list(expected[column].isna())
    for column in ("q1", "q2"):
        codes = expected[column].where(expected[column] < 8, 0) - 1
        assert list(frame[column].cat.codes) == list(codes)


@pytest.mark.parametrize("name", ["items.sas7bdat", "items.por"])
def test_sas_and_portable_files(name, load):
    expected = pd.read_csv(R_FILES / "items.csv")
    np.testing.assert_array_equal(load(R_FILES / name).table.frame, expected)
