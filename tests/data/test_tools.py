"""Each tool's layout, beyond the files in tests/cases/exports."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import gridrun

ROWS = 60
RANDOM = np.random.default_rng(3)
ITEMS = {f"q{number}": RANDOM.integers(1, 6, ROWS) for number in range(1, 5)}
TICKS = RANDOM.random((3, ROWS)) < 0.5
OPTIONS = np.array(["Rake", "Spade", "Pots, pans"])
DATES = [f"2025-03-{1 + row % 28:02} 08:{row:02}:00" for row in range(ROWS)]


def lists(separator, options=OPTIONS):
    return [separator.join(np.array(options)[own]) for own in TICKS.T]


def with_rows(frame, *rows):
    return pd.concat([pd.DataFrame(list(rows), columns=frame.columns), frame.astype(object)])


def ticks_in(table, names):
    return (table.frame[names] == "yes").to_numpy().T


@pytest.mark.parametrize("separator", [", ", ";", ",", "|"])
def test_listed_options_become_a_feature_each(separator, load):
    cells = lists(separator)
    cells[0] += f"{separator}my own trowel"
    cells[1:4] = [cell.upper() for cell in cells[1:4]]
    table = load(ITEMS | {"Tools": cells}).table
    np.testing.assert_array_equal(ticks_in(table, [f"Tools: {name}" for name in OPTIONS]), TICKS)
    assert list(table.frame["Tools: (other)"] == "yes") == [True] + [False] * (ROWS - 1)
    assert sum(table.weights.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "answers",
    [
        ["Yes, often", "Yes, rarely", "No, never", "No"],
        ["Agree", "Agree, strongly", "Disagree", "Disagree, strongly"],
        ["Lima, Peru", "Cusco, Peru", "Quito, Ecuador", "Cuenca, Ecuador"],
        ["1", "1,5", "2", "2,5", "3", "4,5", "5"],
        ["1", "1,3", "1,7", "2", "2,3", "2,7", "3"],
    ],
)
def test_a_comma_in_an_answer_makes_no_list(answers, load):
    table = load(ITEMS | {"x": RANDOM.choice(answers, ROWS)}).table
    assert table.features == (*ITEMS, "x")


def test_multiple_states_a_list_and_a_stated_kind_keeps_one_whole(load):
    columns = ITEMS | {"x": lists(" ", ["a", "b", "c"]), "y": lists(";")}
    table = load(columns, multiple=["x"], nominal=["y"], weights={"x": 3}).table
    assert table.features[4:] == ("x: a", "x: b", "x: c", "y")
    assert [table.weights[name] for name in table.features[4:7]] == [1, 1, 1]


def test_a_model_splits_new_rows_as_it_split_its_own(save, project):
    boxes = {f"own_{name}": np.where(own, "1", "") for name, own in zip("abc", TICKS, strict=True)}
    frame = pd.DataFrame(ITEMS | boxes | {"Tools": lists(", ")[::-1]})
    sweep = gridrun.sweep(dataset=save(frame), k=3, report=False, jobs=1)
    expected = sweep.labels(sweep.cells[0])["cluster"]
    for row in range(4):
        new = save(frame[row : row + 1], "new.csv")
        assert sweep.predict(sweep.cells[0], new)["cluster"][0] == expected[row]


def test_kobo(load):
    boxes = {f"Tools/{name}": own.astype(int) for name, own in zip("abc", TICKS, strict=True)}
    own = {"start": DATES, "deviceid": RANDOM.choice(["x", "y"], ROWS), "status": ITEMS["q1"]}
    records = {
        "_uuid": [f"u{row}x" for row in range(ROWS)],
        "_submission_time": DATES,
        "_status": RANDOM.choice(["submitted_via_web", "edited"], ROWS),
        "__version__": RANDOM.choice(["vA", "vB"], ROWS),
    }
    table = load(own | {"Tools": lists(" ", ["a", "b", "c"])} | boxes | records).table
    assert table.features == ("status", *boxes)
    assert table.weights == dict.fromkeys(boxes, 1 / 3)


def test_limesurvey_with_codes(load):
    is_done = np.arange(ROWS) >= 20
    boxes = {
        f"G1[SQ00{at}]": np.where(is_done, np.where(own, "Y", ""), "N/A")
        for at, own in enumerate(TICKS, 1)
    }
    records = {
        "submitdate": np.where(is_done, DATES, ""),
        "lastpage": np.where(is_done, 3, 1),
        "startlanguage": RANDOM.choice(["de", "en"], ROWS),
        "groupTime12": RANDOM.gamma(3, 20, ROWS).round(2),
    }
    table = load(records | ITEMS | boxes).table
    assert table.features == (*ITEMS, *boxes)
    assert list(table.complete_enough()) == list(is_done)
    np.testing.assert_array_equal(ticks_in(table, list(boxes))[:, 20:], TICKS[:, 20:])


def test_an_old_qualtrics_export_names_its_own_columns_in_the_second_row(load):
    own = {
        "V1": [f"R_{row}x" for row in range(ROWS)],
        "V2": "Default Response Set",
        "V7": [1] * 5 + [0] * (ROWS - 5),
        "V10": RANDOM.integers(2, size=ROWS),
        "Q9_1": RANDOM.gamma(3, 2, ROWS).round(3),
    }
    texts = ["ResponseID", "ResponseSet", "Status", "Finished", "Timing-First Click", *"abcd"]
    frame = with_rows(pd.DataFrame(own | ITEMS), texts)
    table = load(frame).table
    assert (table.features, len(table.frame), table.questions["q1"]) == ((*ITEMS,), ROWS - 5, "a")
    assert len(load(frame, read={"previews": True}).table.frame) == ROWS


def test_previews_go_from_an_spss_export_too(load, tmp_path):
    own = {"Status": [1.0] * 5 + [0.0] * (ROWS - 5), "UserLanguage": "EN", "RecordedDate": DATES}
    labels = {"Status": {0: "IP Address", 1: "Survey Preview"}}
    pyreadstat.write_sav(
        pd.DataFrame(own | ITEMS), tmp_path / "q.sav", variable_value_labels=labels
    )
    assert len(load(tmp_path / "q.sav").table.frame) == ROWS - 5


def test_the_same_names_in_another_file_are_answers(load):
    own = {"StartDate": DATES} | dict(
        zip(["Status", "Progress", "Finished", "Seed"], ITEMS.values(), strict=True)
    )
    table = load(own).table
    assert (len(table.features), len(table.frame)) == (4, ROWS)


def test_google_forms_may_ask_a_question_twice(load):
    frame = pd.DataFrame({"Timestamp": DATES} | ITEMS).rename(columns={"q3": "q2"})
    assert load(frame).table.features == ("q1", "q2", "q2 (2)", "q4")


def test_files_are_stacked_by_column_name(load, tmp_path):
    frame = pd.DataFrame({"id": np.arange(ROWS) % 30 + 1, "hours": RANDOM.random(ROWS).round(2)})
    frame = frame.assign(**ITEMS)
    frame[:30].to_csv(tmp_path / "wave1.csv", index=False)
    second = frame[30:].iloc[:, ::-1].drop(columns="q4").rename(columns=str.upper)
    second.to_csv(tmp_path / "wave2.csv", index=False, sep=";", decimal=",")
    frame.loc[30:, "q4"] = np.nan
    keys = {"features": ["hours", "q?"], "describe": ["file"]}
    table = load(tmp_path / "wave*.csv", **keys).table
    np.testing.assert_array_equal(table.frame[list(table.features)], frame.drop(columns="id"))
    assert list(table.frame["file"]) == ["wave1.csv"] * 30 + ["wave2.csv"] * 30
    assert table.ids == ("id", "row")
    assert "file" not in load(tmp_path / "wave*.csv").table.features
    assert len(load(tmp_path / "wave*.csv", keep={"file": "wave2.csv"}).table.frame) == 30


def test_stacked_files_may_give_one_code_two_meanings(load, tmp_path):
    for name, regions in {"a": ["North", "South"], "b": ["Coast", "Hills"]}.items():
        frame = pd.DataFrame({"region": [1, 2] * 10, "q": [1, 2, 3, 9] * 5})
        labels = {"region": dict(enumerate(regions, 1)), "q": {1: "a", 2: "b", 3: "c", 9: "DK/NA"}}
        pyreadstat.write_sav(frame, tmp_path / f"{name}.sav", variable_value_labels=labels)
    frame = load(tmp_path / "*.sav").table.frame
    assert list(frame["region"]) == ["North", "South"] * 10 + ["Coast", "Hills"] * 10
    assert list(frame["q"].cat.codes) == [0, 1, 2, -1] * 10


@pytest.mark.parametrize("setting", ["dataset={}/w*.csv", "dataset.path=[{0}/w1.csv,{0}/w2.csv]"])
def test_a_stack_is_keyed_by_every_file_and_shared_without_folders(setting, gridrun, tmp_path):
    frame, counts = pd.DataFrame(ITEMS), []
    frame[:30].to_csv(tmp_path / "w1.csv", index=False)
    for end in (50, 60):
        frame[30:end].to_csv(tmp_path / "w2.csv", index=False)
        gridrun(setting.format(tmp_path), "k=2", "report=false", f"out={end}")
        counts.append(pd.read_csv(tmp_path / f"{end}/results.csv")["n"][0])
    assert counts == [50, 60]
    assert tmp_path.name not in (tmp_path / "60/manifest.json").read_text("utf-8")
