"""Quick, seeded parts of analysis/classifier_rates.py, and the cases behind them."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

import gridrun as library
from gridrun.classification.logistic import Logistic
from gridrun.core.errors import ConfigError, DataError

CASES = Path(__file__).parents[1] / "cases"
QUIET = ("cache=false", "report=false", "jobs=1", "dataset.target=passed")


@pytest.fixture(scope="module")
def rates():
    script = Path(__file__).parents[2] / "analysis" / "classifier_rates.py"
    return SimpleNamespace(**runpy.run_path(str(script)))


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda data, *overrides: library.sweep(*QUIET, *overrides, dataset=data)


def by_sample(sweep):
    return sweep.results.set_index("sample")


def test_the_default_on_dropout_is_ordinary_logistic_regression(data_dir, sweep):
    keys = ("dataset.target=Target", "dataset.positive=Dropout", "algo=logistic")
    tested = by_sample(sweep(data_dir / "surveys/dropout.csv", *keys)).loc["test_population"]
    assert (tested["features"], round(tested["auc"], 3)) == (36, 0.921)


def test_real_tables_are_within_a_point_of_scikit_learn(rates, data_dir):
    for name, table in rates.real_tables(data_dir):
        ours, *theirs = rates.beside_scikit_learn(table, range(4), "sampling.size=400")
        assert ours > max(theirs) - 0.01, name


def test_wide_tables_are_within_a_point_of_scikit_learn(rates):
    found = [rates.beside_scikit_learn(rates.wide_table(seed), [seed]) for seed in range(6)]
    ours, *theirs = np.mean(found, axis=0)
    assert ours > max(theirs) - 0.01


def test_when_most_pass_either_class_can_be_yes(rates, sweep):
    ordinary, ordinary_no, short, short_no, truth = rates.most_pass(2)
    assert (ordinary, short) == pytest.approx((ordinary_no, short_no), abs=1e-6)
    assert min(ordinary + 0.02, short + 0.04) > truth
    found = by_sample(sweep(CASES / "most_pass.csv", "algo=logistic"))
    assert found["auc"]["test_population"] >= 0.76


def test_features_that_only_tell_schools_apart_find_nothing(rates):
    auc, beats_chance, fitted, held_out = rates.schools(30)
    assert auc == pytest.approx(0.5, abs=0.04)
    assert max(beats_chance, fitted, held_out) <= 0.07
    assert rates.schools(5, "sampling.groups=none", *rates.SHORT)[0] > 0.6


@pytest.mark.parametrize("seeds", [1, 2])
def test_the_best_of_twelve_cells_on_noise_is_not_said_to_predict(rates, seeds):
    assert rates.says_predicts(5, seeds) == 0


def test_validation_chooses_among_trees(rates):
    assert rates.chosen_by_validation(2) == 1


def test_intervals_hold_their_level_with_ten_positives(rates):
    assert 0.92 <= rates.coverage(600, 10, 190, 0.9) <= 0.985
    assert 0.93 <= rates.coverage(600, 200, 600, 0.8) <= 0.97


@pytest.mark.parametrize("algo", ["logistic", "boosting"])
def test_a_recall_holds_on_new_rows(rates, algo):
    assert rates.recall_on_new_rows(12, algo) == pytest.approx(0.8, abs=0.05)


def test_changing_the_test_rows_changes_no_choice(sweep):
    frame = pd.read_csv(CASES / "noise.csv")
    grid = ("algo=tree", "algo.max_depth=1,2,3,5", "sampling.stratify=false", "threshold=top:20%")
    before = sweep(frame, *grid)
    held = pd.read_csv(before.path / "cells" / before.cells[0] / "test_rows.csv")["row"] - 1
    frame.loc[held, "passed"] = np.where(frame.loc[held, "Q1"] > 3, "yes", "no")
    chosen = ["recommended", "auc", "cutoff"]
    first, second = (by_sample(own) for own in (before, sweep(frame, *grid)))
    assert first.loc["validation", chosen].equals(second.loc["validation", chosen])
    assert not first.loc["test", "auc"].equals(second.loc["test", "auc"])


@pytest.mark.parametrize("sampling", ["unbalanced", "balanced", "weighted"])
@pytest.mark.parametrize("threshold", ["prevalence", "0.1", "top:15%", "recall:0.8"])
def test_results_errors_and_predict_share_one_rule(sweep, sampling, threshold):
    frame = pd.read_csv(CASES / "most_pass.csv").assign(sex=lambda own: own.index % 2)
    keys = ("algo=logistic", "dataset.positive=no", "dataset.describe=[sex]")
    done = sweep(frame, *keys, f"sampling={sampling}", f"threshold={threshold}")
    (cell,), tested = done.cells, by_sample(done).loc["test_population"]
    held = pd.read_csv(done.path / "cells" / cell / "test_rows.csv")["row"] - 1
    everyone = done.predict(cell, frame, keep=["sex", "passed"])
    rows, others = everyone.loc[held], everyone.drop(index=held)
    assert rows["predicted"].tolist() == (rows["probability"] >= tested["cutoff"]).tolist()
    fails = rows[rows["passed"] == "no"]
    found = rows["predicted"].mean(), fails["predicted"].mean()
    assert found == pytest.approx(tuple(tested[["flagged", "sensitivity"]]))
    missed = done.tables[f"{cell}/errors"]["Rate of false / Negatives"]
    assert list(missed) == pytest.approx(list(1 - fails.groupby("sex")["predicted"].mean()))
    if threshold == "top:15%":
        assert others["predicted"].mean() == pytest.approx(0.15, abs=0.002)
    if threshold == "recall:0.8":
        assert 0.8 <= others.loc[others["passed"] == "no", "predicted"].mean() < 0.81


@pytest.mark.parametrize("threshold", ["0", "30", "top:150%", "recall", "best"])
def test_a_threshold_that_means_nothing_is_refused(sweep, threshold):
    with pytest.raises(ConfigError, match="threshold must be prevalence, or like"):
        sweep(CASES / "noise.csv", "algo=logistic", f"threshold={threshold}")


def test_differences_are_delongs_paired_test_and_the_summary_gives_their_cost(sweep, gridrun):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 2)).round(2), columns=["a", "b"])
    frame["passed"] = rng.logistic(size=1500) < 2 * frame["a"] * frame["b"] + frame["a"]
    frame[:1000].to_csv("2018.csv", index=False)
    frame[1000:].to_csv("2017.csv", index=False)
    done = sweep("2018.csv", "algo=logistic,boosting", "dataset.external=2017.csv", "report=true")
    wins = []
    for cell in sorted(done.cells):
        rows = pd.read_csv(done.path / "cells" / cell / "test_rows.csv")
        yes, no = (rows.loc[rows["outcome"] == side, "probability"].to_numpy() for side in (1, 0))
        wins.append((np.sign(yes[:, None] - no) + 1) / 2)
    gaps = wins[0] - wins[1]
    se = np.sqrt(sum(gaps.mean(axis).var(ddof=1) / gaps.shape[1 - axis] for axis in (0, 1)))
    table = done.tables["differences"]
    assert list(table["Sample"]) == ["test, natural prevalence", "external, unbalanced"]
    expected = (gaps.mean(), *norm.interval(0.95, gaps.mean(), se), 2 * norm.sf(gaps.mean() / se))
    found = table.loc[0, ["Difference", "95% from", "95% to", "p"]]
    assert tuple(found) == pytest.approx(expected, rel=1e-5)
    page = (done.path / "report.html").read_text(encoding="utf-8")
    assert f"Its AUC is {100 * gaps.mean():.1f} points lower" in page
    assert "rows of 2017.csv" in page


def held_out(done, column, frame):
    tested = pd.read_csv(done.path / "cells" / done.cells[0] / "test_rows.csv")
    rows = frame.assign(row=frame.index + 1).reset_index().merge(tested)["index"]
    return set(frame.loc[rows, column]), set(frame.drop(index=rows)[column])


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("school_id", []),
        ("school_id", ["dataset.id=[pupil_id]", "dataset.features=[Q*]"]),
        ("school_id", ["dataset.exclude=[school_id,place]"]),
        ("place", ["sampling.groups=place"]),
        ("place", ["sampling.groups=PLACE", "dataset.features=[Q*]"]),
    ],
)
def test_groups_are_followed_however_their_column_is_named(sweep, column, keys):
    frame = pd.read_csv(CASES / "schools.csv")
    # Pupils' numbers start again in each school, so they repeat as well.
    frame = frame.assign(pupil_id=frame.index % 30 + 1, place=frame["school_id"] % 20)
    done = sweep(frame, "algo=logistic", *keys)
    tested, fitted = held_out(done, column, frame)
    assert tested.isdisjoint(fitted)
    details = done.details(done.cells[0])
    assert details["grouped"]["column"] == column
    assert column not in details["features"]
    assert ("notes" in done.tables) == (column == "school_id")


def test_groups_can_be_turned_off_and_a_wrong_column_is_named(sweep):
    frame = pd.read_csv(CASES / "schools.csv")
    tested, fitted = held_out(
        sweep(frame, "algo=logistic", "sampling.groups=none"), "school_id", frame
    )
    assert tested <= fitted
    with pytest.raises(DataError, match=r'"school" \(sampling.groups\).*"school_id"'):
        sweep(frame, "algo=logistic", "sampling.groups=school")
    with pytest.raises(DataError, match="only 2 value"):
        sweep(frame.assign(sex=frame.index % 2), "algo=logistic", "sampling.groups=sex")


def test_standard_errors_in_many_groups_are_statsmodels_clustered_ones(sweep):
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(500), 4)
    x, own = rng.normal(size=(2, 500))[:, person]
    frame = pd.DataFrame(
        {"person_id": person + 100, "x": x, "passed": rng.logistic(size=2000) < x + 2 * own}
    )
    done = sweep(frame, "algo=logistic", "sampling.test_share=0")
    model = sm.Logit(frame["passed"], sm.add_constant(frame["x"]))
    expected = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": person}).bse["x"]
    # statsmodels also multiplies the variance by (n - 1) / (n - k).
    found = done.coefficients(done.cells[0])["se"].iloc[-1]
    assert found == pytest.approx(expected * np.sqrt(1998 / 1999), rel=1e-6)


def test_a_search_shows_what_it_chose_and_keeps_groups_together(sweep, project):
    project(
        "conf/algo/search.yaml",
        """
        _target_: sklearn.model_selection.GridSearchCV
        estimator: {_target_: sklearn.tree.DecisionTreeClassifier}
        param_grid: {max_depth: [1, 12]}
        scoring: neg_brier_score
        """,
    )
    done = sweep(
        pd.read_csv(CASES / "schools.csv").sample(frac=1, random_state=0),
        "algo=search",
        "sampling.groups=auto,none",
    )
    chosen = [done.tables[f"{cell}/chosen"].values.tolist() for cell in done.cells]
    assert chosen == [[["max_depth", 1]], [["max_depth", 12]]]


@pytest.mark.parametrize("columns", [8, 90])
def test_a_stated_penalty_gives_scikit_learns_ridge(columns):
    rng = np.random.default_rng(0)
    matrix, outcome = rng.normal(size=(60, columns)) * 5, rng.random(60) < 0.4
    scaled = matrix / (2 * matrix.std(axis=0))
    expected = LogisticRegression(C=1 / 3, tol=1e-10, max_iter=1000).fit(scaled, outcome)
    found = Logistic(3.0).fit(matrix, outcome)
    np.testing.assert_allclose(
        found.predict_proba(matrix), expected.predict_proba(scaled), atol=1e-6
    )


def test_only_a_model_with_too_few_rows_is_shrunk_and_it_says_so(sweep):
    frame = pd.read_csv(CASES / "noise.csv").assign(kind=lambda own: list("aabc") * (len(own) // 4))
    many, few = (sweep(own, "algo=logistic") for own in (pd.concat([frame] * 2), frame[:100]))
    assert set(many.coefficients(many.cells[0])["status"]) == {
        "intercept",
        "estimated",
        "reference",
    }
    assert "too few rows for so many coefficients" in few.tables["notes"]["Note"][0]
    assert set(few.tables["performance"]["Model"]) == {"shrunk"}
    lines = few.coefficients(few.cells[0]).set_index(["feature", "group"])
    assert lines["p"].isna().all()
    # The table's intercept and coefficients, restated against a reference, still give the scores.
    slopes, row = lines["coefficient"], frame.iloc[2]
    by_hand = slopes.iloc[0] + slopes["kind", "b"] + (slopes.iloc[1:11].to_numpy() @ (row[:10] - 1))
    probability = few.predict(few.cells[0], frame[:9])["probability"][2]
    assert (slopes["kind", "a"], by_hand) == pytest.approx(
        (0, np.log(probability / (1 - probability)))
    )


def test_predict_copies_columns_and_gives_nothing_for_a_row_that_is_mostly_unknown(sweep, gridrun):
    done = sweep(CASES / "noise.csv", "algo=boosting")
    new = pd.read_csv(CASES / "noise.csv")[:3].assign(name=["=Ana", "007", None], probability="x")
    new.iloc[1, :6], new.iloc[2, :2] = np.nan, np.nan
    new.to_csv("new.csv", index=False)
    cell = done.path / "cells" / done.cells[0]
    printed = gridrun("predict", cell, "new.csv", "--keep", "name,probability")
    header, *lines = (line.split(",") for line in printed.stdout.splitlines())
    assert header[:5] == ["row", "name", "probability (given)", "probability", "predicted"]
    assert [(line[1], bool(line[3]), line[-1]) for line in lines] == [
        ("'=Ana", True, "0"),
        ("007", False, "6"),
        ("", True, "2"),
    ]
    assert "too many gaps" in printed.stderr
