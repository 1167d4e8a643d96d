import numpy as np
import pandas as pd
import pyreadstat
import pytest

import gridrun
from gridrun.core.errors import GridrunError
from gridrun.run.saved.export import export_cell

LABELS = {1: "Nunca", 2: "A veces", 3: "Según el día", 4: "Siempre", 9: "No contesta"}
ITEMS = [f"q{at}" for at in range(6)]


@pytest.fixture
def pupils(project, tmp_path):
    """A labelled file with rows that `keep` and their gaps drop, and a file to join to it."""
    rng = np.random.default_rng(0)
    answers = (rng.normal(rng.choice([1.5, 3.5], (200, 1)), 0.6, (200, 6))).round().clip(1, 4)
    answers[rng.random((200, 6)) < 0.03] = 9
    frame = pd.DataFrame(answers, columns=ITEMS).assign(
        id=[f"{at:04}" for at in rng.permutation(200)],
        grade=rng.choice([3.0, 6.0], 200),
        school=rng.integers(1, 9, 200) * 1.0,
        cluster=rng.normal(size=200),
        remark=rng.choice(["=1+1", "está bien", "a, b"], 200),
    )
    about = {
        "column_labels": {"q0": "¿Lees?"},
        "variable_value_labels": dict.fromkeys(ITEMS, LABELS),
    }
    pyreadstat.write_sav(frame, "pupils.sav", missing_ranges={q: [9] for q in ITEMS}, **about)
    pd.DataFrame({"school": range(1, 9), "rural": [0, 1] * 4}).to_csv("schools.csv", index=False)
    return frame


def swept(file, *overrides):
    options = "dataset.features=['q*']", "dataset.id=id", "report=false", "jobs=1", "k=2"
    done = gridrun.sweep(f"dataset={file}", *options, *overrides)
    return done, done.path / "cells" / done.cells[0]


def read_back(path):
    if path.suffix in (".sav", ".dta"):
        read = pyreadstat.read_sav if path.suffix == ".sav" else pyreadstat.read_dta
        return read(path, user_missing=True)
    read = {".csv": pd.read_csv, ".xlsx": pd.read_excel}[path.suffix]
    return read(path, dtype={"id": str}), None


@pytest.mark.parametrize("suffix", [".sav", ".dta", ".xlsx", ".csv"])
def test_every_value_and_label_comes_back_beside_the_clusters(pupils, tmp_path, suffix):
    join = "dataset.join=[{path:schools.csv,keys:[school]}]"
    done, cell = swept("pupils.sav", join, "dataset.keep.grade=6", "dataset.keep.rural=1")
    export_cell(cell, out := tmp_path / f"out{suffix}")
    frame, about = read_back(out)
    if suffix == ".csv":
        frame["remark"] = frame["remark"].replace("'=1+1", "=1+1")
    pd.testing.assert_frame_equal(frame[pupils.columns], pupils, check_dtype=False, rtol=1e-14)
    labels = done.labels(done.cells[0]).set_index("id")["cluster"].astype(float)
    assert 0 < labels.count() < len(labels) < len(frame)
    np.testing.assert_array_equal(frame["cluster_2"].astype(float), labels.reindex(frame["id"]))
    if about:
        assert about.variable_value_labels["q0"] == LABELS
        assert about.column_names_to_labels["q0"] == "¿Lees?"
        assert (
            list(about.variable_value_labels["cluster_2"].values())
            == done.details(done.cells[0])["names"]
        )
    if suffix == ".sav":
        assert about.missing_ranges["q0"] == [{"lo": 9, "hi": 9}]
    if suffix == ".xlsx":
        assert {*LABELS.values(), "¿Lees?"} <= set(pd.read_excel(out, "Labels")["label"])


def test_statas_lettered_gaps_stay_gaps(pupils, tmp_path):
    frame = pupils.astype({"q0": object}).replace({"q0": {9.0: "a"}})
    about = {
        "missing_user_values": {"q0": ["a"]},
        "variable_value_labels": {"q0": {"a": "Refused"}},
    }
    pyreadstat.write_dta(frame, "pupils.dta", **about)
    _, cell = swept("pupils.dta")
    for name in ("out.dta", "out.sav"):
        export_cell(cell, tmp_path / name)
    again, about = read_back(tmp_path / "out.dta")
    assert again["q0"].tolist() == frame["q0"].tolist()
    assert about.variable_value_labels["q0"] == {"a": "Refused"}
    spss, about = pyreadstat.read_sav("out.sav")
    assert spss["q0"].isna().tolist() == (frame["q0"] == "a").tolist()
    assert list(about.variable_value_labels["q0"].values()) == ["Refused"]


def test_a_text_file_keeps_its_separator_marks_and_empty_rows(pupils, tmp_path):
    frame = pupils.drop(columns="remark").rename(columns={"cluster": "½ my score"})
    frame.loc[3] = None
    frame.to_csv("pupils.csv", sep=";", decimal=",", index=False)
    done, cell = swept("pupils.csv", "algo=lca")
    for name in ("out.csv", "out.sav"):
        export_cell(cell, tmp_path / name)
    old, new = (
        (tmp_path / name).read_text("utf-8-sig").splitlines() for name in ("pupils.csv", "out.csv")
    )
    assert all(after.startswith(f"{before};") for before, after in zip(old, new, strict=True))
    expected = done.labels(done.cells[0])["p1"]
    np.testing.assert_allclose(pd.read_csv("out.csv", sep=";", decimal=",")["p1"].drop(3), expected)
    spss, about = read_back(tmp_path / "out.sav")
    np.testing.assert_allclose(spss["my_score"], frame["½ my score"])
    assert (spss["id"][0], about.column_names_to_labels["my_score"]) == (
        frame["id"][0],
        "½ my score",
    )


def test_stacked_files_and_groups_line_up(pupils, tmp_path):
    pupils[:120].to_csv("wave1.csv", index=False)
    pupils[120:].to_csv("wave2.csv", index=False)
    done, cell = swept("wave*.csv", "by=grade")
    export_cell(cell, tmp_path / "out.xlsx")
    frame, labels = read_back(tmp_path / "out.xlsx")[0], done.labels(cell.name).set_index("id")
    np.testing.assert_array_equal(
        frame["cluster_2"], labels["cluster"].astype(float).reindex(frame["id"])
    )
    assert frame["file"].value_counts().tolist() == [120, 80]


def test_scores_are_predicts_and_predict_follows_its_suffix(pupils, gridrun_in, tmp_path):
    _, cell = swept("pupils.sav", "algo=logistic", "dataset.target=grade")
    gridrun_in(tmp_path, "export", cell, "out.sav")
    gridrun_in(tmp_path, "predict", cell, "pupils.sav", "--out", "new.sav")
    exported, predicted = (pyreadstat.read_sav(name)[0] for name in ("out.sav", "new.sav"))
    columns = ["id", "probability", "predicted"]
    pd.testing.assert_frame_equal(exported[columns], predicted[columns])
    assert (
        "must end in"
        in gridrun_in(tmp_path, "predict", cell, "pupils.sav", "-o", "a.doc", status=2).stderr
    )


def test_nothing_is_overwritten_and_a_changed_file_is_refused(pupils, tmp_path):
    _, cell = swept("pupils.sav")
    before = (tmp_path / "pupils.sav").read_bytes()
    with pytest.raises(GridrunError, match="already exists"):
        export_cell(cell, tmp_path / "pupils.sav")
    assert (tmp_path / "pupils.sav").read_bytes() == before
    (tmp_path / "pupils.sav").rename("moved.sav")
    pyreadstat.write_sav(pupils[::-1], "pupils.sav")
    with pytest.raises(GridrunError, match="has changed since the sweep"):
        export_cell(cell, tmp_path / "out.csv")
    assert export_cell(cell, tmp_path / "out.csv", [tmp_path / "moved.sav"])[2] == 200
