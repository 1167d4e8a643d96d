"""A model reads new rows as it read its own, and gives nothing for those that it cannot read."""

import io
from pathlib import Path

import pandas as pd
import pytest

import gridrun as library

pytestmark = pytest.mark.usefixtures("project")

CASES = Path(__file__).parent / "cases"
PLAIN = ("dataset.target=passed", "algo=logistic", "preprocessing=minmax", "selection=none")
THOUSANDS = [0.969, 0.979, 0.836]


@pytest.fixture
def predict(gridrun):
    """Train on a file, and return a function that gives another's predictions and messages."""

    def train(file, *overrides):
        sweep = library.sweep(overrides, dataset=CASES / file, report=False)

        def apply(new, *flags, status=0):
            done = gridrun(
                "predict", sweep.path / "cells" / sweep.cells[0], new, *flags, status=status
            )
            return pd.read_csv(io.StringIO(done.stdout)) if done.stdout else None, done.stderr

        return sweep, apply

    return train


def test_the_stated_decimal_mark_is_kept_for_a_file_of_the_same_kind(predict, project):
    sweep, apply = predict("thousands.csv", "dataset.read.decimal=comma", *PLAIN)
    rows, messages = apply(CASES / "thousands_new.csv")
    assert list(rows["probability"]) == pytest.approx(THOUSANDS, abs=5e-4)
    assert "not used" not in messages

    frame = pd.read_csv(CASES / "thousands_new.csv", sep=";", thousands=".", decimal=",")
    frame["income"] += 0.25
    assert list(sweep.predict(sweep.cells[0], frame)["probability"]) == pytest.approx(
        THOUSANDS, abs=1e-3
    )
    rows, messages = apply(project("points.csv", frame.to_csv(index=False)))
    assert list(rows["probability"]) == pytest.approx(THOUSANDS, abs=1e-3)
    assert "decimal=, is not used" in messages


def test_a_decimal_mark_that_the_file_proved_is_kept(predict, tmp_path):
    frame = pd.read_csv(CASES / "thousands.csv", sep=";", dtype=str)
    frame["income"] += ",00"
    frame.to_csv(tmp_path / "proved.csv", sep=";", index=False)
    rows, _ = predict(tmp_path / "proved.csv", *PLAIN)[1](CASES / "thousands_new.csv")
    assert list(rows["probability"]) == pytest.approx(THOUSANDS, abs=5e-4)


def test_the_stated_sheet_is_kept(predict, tmp_path):
    sweep, apply = predict("two_sheets.xlsx", "dataset.read.sheet=post")
    fitted = list(sweep.labels(sweep.cells[0])["cluster"])
    assert list(apply(CASES / "two_sheets.xlsx")[0]["cluster"]) == fitted
    assert list(apply(CASES / "two_sheets.xlsx", "--sheet=1")[0]["cluster"]) != fitted

    post = pd.read_excel(CASES / "two_sheets.xlsx", "post")
    post.to_excel(tmp_path / "one.xlsx", index=False)
    assert list(apply("one.xlsx")[0]["cluster"]) == fitted
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        for name in ("before", "after"):
            post.to_excel(book, sheet_name=name, index=False)
    assert 'no sheet "post"' in apply("two.xlsx", status=2)[1]


@pytest.mark.parametrize("model", [PLAIN, PLAIN[:2], ("dataset.target=passed", "algo=tree"), ()])
def test_codes_in_place_of_words_get_no_prediction(predict, model):
    rows, messages = predict("survey_in_words.csv", *model)[1](CASES / "survey.csv")
    assert rows.iloc[:, 1].isna().all()
    assert "where the model knows" in messages


@pytest.mark.parametrize("model", [PLAIN, PLAIN[:2], ("dataset.exclude=passed",)])
def test_a_stray_code_costs_only_its_own_row(predict, model):
    sweep, apply = predict("survey.csv", *model)
    rows, messages = apply(CASES / "stray_codes_new.csv")
    assert list(rows.iloc[:, 1].isna()) == [True, True, False]
    assert 'Column "Q1" of stray_codes_new.csv has "99", "-9"' in messages
    with pytest.warns(UserWarning, match="No prediction for 2 rows"):
        sweep.predict(sweep.cells[0], CASES / "stray_codes_new.csv")


def test_a_new_category_and_a_high_income_are_still_answers(predict):
    sweep, _ = predict("survey.csv", *PLAIN)
    frame = pd.read_csv(CASES / "survey.csv")
    new = frame.head(2).assign(region=["Islands", "North"], income=[700, 3 * frame["income"].max()])
    rows = sweep.predict(sweep.cells[0], new)
    assert rows["probability"].notna().all()
    assert list(rows["unseen_answers"]) == [1, 0]
