import csv
import datetime
import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridrun.core.errors import DataError
from gridrun.data.load import load_dataset
from gridrun.data.readers import delimited, labelled, source
from gridrun.data.spec import DatasetSpec


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def assert_is(table, clean):
    """Compare with the frame that the file was written from."""
    assert table.ids == ("id",)
    assert table.features == tuple(clean.columns[1:])
    expected = clean.astype(
        {"id": "str", "Región": "category", "pets": "category", "rating": float}
    )
    pd.testing.assert_frame_equal(table.frame, expected, check_exact=True)


SAVED_AS = {
    "plain": text,
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "latin-1": lambda f: text(f, sep=";").encode("latin-1"),
    "utf-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "byte-order mark": lambda f: text(f).encode("utf-8-sig"),
    "crlf": lambda f: text(f, lineterminator="\r\n"),
    "cr": lambda f: text(f, lineterminator="\r"),
    "title": lambda f: "School survey, 2024\n\n" + text(f),
    "title in crlf": lambda f: "Survey;;;;;\r\n\r\n" + text(f, sep=";", lineterminator="\r\n"),
    "title in utf-16": lambda f: ("Survey\n\n" + text(f)).encode("utf-16"),
    "details above": lambda f: "Exported,2024-01-31\nBy,The office\n" + text(f),
    "excel's sep line": lambda f: "sep=;\n" + text(f, sep=";"),
    "empty rows": lambda f: text(f).replace("\n1005,", "\n\n,,,,,\n  \n1005,") + ",,,,,\n\n",
    "quoted numbers": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "spaces after separators": lambda f: text(f, sep=";", quoting=csv.QUOTE_ALL).replace(";", ", "),
    "separator after every row": lambda f: text(f).replace("\n", ",\n"),
    "separator after data rows": lambda f: text(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "1.0 for 1": lambda f: text(f.astype({"id": float, "rating": float})),
    "stray spaces": lambda f: text(f).replace("Norte", " Norte\xa0", 3).replace("pets", "pets "),
    "letter case": lambda f: text(f).replace("Norte", "NORTE", 2).replace("Some", "some.", 1),
    "decomposed accents": lambda f: text(f).replace("ã", "a\u0303", 3).replace("ó", "o\u0301"),
    "thousands": lambda f: text(f.assign(income=f.income.map("${:,.2f}".format, "ignore"))),
    "R's NA among numbers": lambda f: text(f, na_rep="NA"),
    "a spreadsheet's error": lambda f: text(f, na_rep="#DIV/0!"),
    "row of totals": lambda f: text(f) + "Total,,,180,150000,3\nMean,,,3,2500,0\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_text_file_gives_the_clean_table_however_it_was_saved(load, survey, way):
    assert_is(load(SAVED_AS[way](survey)).table, survey)


@pytest.mark.parametrize("way", ["plain", "empty rows", "utf-16", "separator after data rows"])
def test_blocks_do_not_show_in_the_result(load, survey, monkeypatch, way):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 128)
    monkeypatch.setattr(delimited, "BLOCKS_IN_A_BATCH", 2)
    content = SAVED_AS[way](survey)
    assert_is(load(content).table, survey)


def test_an_irregular_line_late_in_a_file_loses_and_repeats_nothing(load, survey, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 128)
    monkeypatch.setattr(delimited, "BLOCKS_IN_A_BATCH", 2)
    content = text(survey).replace("\n1009,", "\n\n1009,").replace("\n1050,", "\n \n1050,")
    assert_is(load(content).table, survey)


WRITERS = {
    "a b (é).CSV": lambda f, p: p.write_bytes(text(f).encode()),
    "s.tsv.gz": lambda f, p: p.write_bytes(gzip.compress(text(f, sep="\t").encode())),
    "s.zip": lambda f, p: p.write_bytes(zipped({"data/s.csv": text(f), "read me.txt": "Hello"})),
    "s.xlsx": lambda f, p: f.to_excel(p, index=False),
    "offset.xlsx": lambda f, p: f.to_excel(p, index=False, startrow=2, startcol=1),
    "é.sav": lambda f, p: pyreadstat.write_sav(f, p),
    "s.zsav": lambda f, p: pyreadstat.write_sav(f, p, compress=True),
    "s.dta": lambda f, p: f.to_stata(p, write_index=False, version=118),
    "s.parquet": lambda f, p: f.to_parquet(p),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(load, survey, tmp_path, monkeypatch, name):
    monkeypatch.setattr(labelled, "BLOCK_CELLS", 120)
    WRITERS[name](survey, tmp_path / name)
    assert_is(load(tmp_path / name).table, survey)


@given(
    answers=st.lists(
        st.sampled_from(["Sí", "não; sim", 'a "b"', "x, y", "two\nlines"]), min_size=2, unique=True
    ),
    sep=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    seed=st.integers(0, 99),
)
def test_any_answers_survive_any_separator_and_encoding(
    tmp_path_factory, answers, sep, encoding, seed
):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.choice(answers, 40), "n": random.normal(size=40).round(2)})
    frame["b"] = random.choice(answers, 40)
    path = tmp_path_factory.mktemp("any") / "s.csv"
    path.write_bytes(text(frame, sep=sep, decimal="," if sep == ";" else ".").encode(encoding))
    table = load_dataset(DatasetSpec.from_config({"path": str(path)}, "s"), False).table
    assert table.frame.to_dict("list") == frame.replace("two\nlines", "two lines").to_dict("list")


def test_long_columns_of_letters_and_of_measurements_are_exact(load):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"q": random.choice(list("ABé"), 5000), "x": random.normal(size=5000)})
    frame.loc[4000, "x"] = np.nan
    table = load(text(frame).encode("latin-1")).table
    assert table.frame["q"].tolist() == frame["q"].tolist()
    np.testing.assert_array_equal(table.frame["x"], frame["x"])


def test_one_column_is_a_table(load):
    assert load("answer\n" + "Yes\nNo never\nYes\n" * 8).table.frame["answer"].nunique() == 2


def test_read_overrides_what_would_be_found(load):
    content = "a:b\nc:d\nгод:n\nunit:kg\n" + "да:1.500\nнет:2.250\n" * 3
    read = {"sep": ":", "encoding": "cp1251", "header": 3, "skip": 1, "decimal": ","}
    frame = load(content.encode("cp1251"), read=read).table.frame
    assert frame.to_dict("list") == {"год": ["да", "нет"] * 3, "n": [1500, 2250] * 3}


def test_a_qualtrics_export_gives_its_questions(load):
    keys = ",".join(['"{""ImportId"":""1""}"'] * 3)
    content = f"Progress,Q1,Q2\nProgress,Do you read?,Hours\n{keys}\n"
    table = load(content + "100,Yes,1\n80,No,2\n" * 3).table
    assert table.questions == {"Q1": "Do you read?", "Q2": "Hours"}
    assert table.frame["Q2"].tolist() == [1, 2] * 3


ROWS = "1,x,3\n2,y,4\n" * 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "survey.csv is empty"),
        ("\n \n", "survey.csv is empty"),
        ("a,b,c\n", "no rows of data"),
        ("a,b,c\n,,\n", "no rows of data"),
        (ROWS, "looks like answers.*dataset.read.header"),
        ("a,b,c\n" + ROWS + "1,x\n", "Line 22 of survey.csv has 2 fields, but the header has 3"),
        ("a,b,c\n1,x,3,4\n" + ROWS, "Line 2 of survey.csv has 4 fields"),
        ("a,b,a\n" + ROWS, 'two columns named "a", numbers 1 and 3'),
        ("a,b,c\n" + ROWS * 2 + '1,x,"open\n' + ROWS, 'quotation mark in column "c"'),
        (
            "a,b,c\n" + ROWS + "oops,x,3\n",
            'Column "a" of survey.csv .* "oops" in 1 row.*dataset.na',
        ),
        ("a,b,c\nkg,,cm\n" + ROWS, "dataset.read.skip=1"),
        ("a,b,c\n" + ROWS + "-inf,x,3\n", '"-inf", which is infinite'),
        ("a;b\n" + "1,234;x\n2,500;y\n" * 5, '"1,234".*dataset.read.decimal'),
        ("a;b\n" + "1.234;x\n987;y\n" * 5, '"1.234".*dataset.read.decimal'),
        ("Pet, if any;Kg\n" + "c:\\t;20,5\nd:\\g;31,2\n" * 9, "dataset.read.sep=semicolon"),
        (bytes(range(256)) * 8, "survey.csv"),
    ],
)
def test_bad_text_files_are_refused_with_the_cause(load, content, message):
    with pytest.raises(DataError, match=message):
        load(content)


def test_bytes_in_another_encoding_never_reach_a_used_column(load):
    content = ("a,b\n" + "x,1\nSão,2\n" * 5).encode("latin-1")
    with pytest.raises(DataError, match=r"dataset\.read\.encoding"):
        load(content, read={"encoding": "utf-8"})


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "dta", "parquet", "zip", "gz"])
def test_a_damaged_file_is_named(load, save, suffix):
    with pytest.raises(DataError, match=f"broken.{suffix} cannot be read"):
        load(save("a,b\n1,2\n", f"broken.{suffix}"))


def test_a_zip_with_two_tables_needs_the_member(load, save, survey):
    path = save(zipped({"items.csv": "a,b\n1,2\n", "dados/Pupils.csv": text(survey)}), "s.zip")
    with pytest.raises(DataError, match=r"dataset\.read\.member"):
        load(path)
    assert_is(load(path, read={"member": "Pupils.csv"}).table, survey)


def test_a_workbook_is_read_past_its_notes_sheet(load, survey, tmp_path):
    path = tmp_path / "s.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"a": [1, 2], "b": [2, 1]}).to_excel(book, sheet_name="Notes", index=False)
        # Some numbers typed as text, with the decimal comma.
        typed = [str(x).replace(".", ",") if at % 2 else x for at, x in enumerate(survey.change)]
        survey.assign(change=typed).to_excel(book, sheet_name="Answers", index=False)
    assert_is(load(path).table, survey)
    assert load(path, read={"sheet": "notes"}).table.features == ("a", "b")
    with pytest.raises(DataError, match='Did you mean "Answers"'):
        load(path, read={"sheet": "Answer"})


def test_sizes_past_the_limits_are_refused_with_the_memory_needed(
    load, survey, tmp_path, monkeypatch
):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DataError, match=r"needs [\d,.]+ GB of memory"):
        load(tmp_path / "far.xlsx")
    monkeypatch.setattr(source, "MOST_COLUMNS", 5)
    with pytest.raises(DataError, match=r"has 6 columns, and would need at least \d+ MB"):
        load(survey)


AGREE = {1: "Never", 2: "Sometimes", 3: "Often", 4: "Always"}


def test_spss_gives_questions_order_and_gaps(load, tmp_path):
    frame = pd.DataFrame(
        {
            "q": [3, 1, 9, 2] * 5,
            "age": [8, 999, 9, 10] * 5,
            "region": [1, 2, 3, 3] * 5,
            "unsure": [1, 2, 3, 8] * 5,
            "country": ["ARG", "GTM", "PER", "PER"] * 5,
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "s.sav",
        column_labels={"q": "Do you read?"},
        variable_value_labels={
            "q": AGREE | {9: "Left blank"},
            "age": {999: "Unknown"},
            "region": {1: "North", 2: "East", 3: "South"},
            "unsure": {1: "Low", 2: "Mid", 3: "High", 8: "Don't know"},
            "country": {"ARG": "Argentina", "GTM": "Argentina", "PER": "Peru"},
        },
        missing_ranges={"q": [9], "age": [{"lo": 990, "hi": 999}]},
        variable_measure={"region": "nominal"},
    )
    table = load(tmp_path / "s.sav").table
    assert table.questions == {"q": "Do you read?"}
    assert table.frame["q"].dtype == pd.CategoricalDtype(list(AGREE.values()), ordered=True)
    assert table.frame["q"].cat.codes.tolist() == [2, 0, -1, 1] * 5
    np.testing.assert_array_equal(table.frame["age"], [8, np.nan, 9, 10] * 5)
    assert not table.frame["region"].cat.ordered
    assert table.frame["unsure"].dtype == pd.CategoricalDtype(["Low", "Mid", "High"], ordered=True)
    assert list(table.frame["country"][:3]) == ["Argentina (ARG)", "Argentina (GTM)", "Peru"]
    for keep in ({"country": "PER"}, {"country": "peru"}, {"region": 3}, {"region": "South"}):
        assert len(load(tmp_path / "s.sav", keep=keep).table.frame) == 10
    with pytest.raises(DataError, match='codes "ARG", "GTM"'):
        load(tmp_path / "s.sav", keep={"country": "Argentina"})


def test_stata_gives_labels_and_both_kinds_of_gap(load, tmp_path):
    frame = pd.DataFrame(
        {"q": [2, "a", 9, 1] * 5, "day": [datetime.date(2024, 1, 1 + d % 2) for d in range(20)]}
    )
    pyreadstat.write_dta(
        frame,
        tmp_path / "s.dta",
        variable_value_labels={"q": AGREE | {9: "Not answered", "a": "Absent"}},
        missing_user_values={"q": ["a"]},
    )
    dataset = load(tmp_path / "s.dta")
    assert list(dataset.table.frame["q"].cat.categories) == list(AGREE.values())
    assert dataset.table.frame["q"].cat.codes.tolist() == [1, -1, -1, 0] * 5
    assert dataset.summary["left_out"] == [{"name": "day", "why": "timestamp"}]


def test_parquet_keeps_a_frames_types(load, tmp_path):
    levels = ["low", "unused", "mid", "high"]
    frame = pd.DataFrame(
        {
            "level": pd.Categorical(["high", "low", None, "mid"] * 5, levels, ordered=True),
            "stars": pd.Categorical([3, 1, 2, 3] * 5, ordered=True),
            "code": pd.Categorical([30, 10, 20, 30] * 5),
            "flag": pd.array([True, False, None, True] * 5),
            "count": pd.array([1, None, 3, 1] * 5, dtype="Int8"),
            "small": np.float32([0.1, 0.2, 0.3, 0.1] * 5),
            "when": pd.to_datetime(["2024-01-01", "2024-02-01"] * 10),
            "nothing": [None] * 20,
        },
        index=pd.Index(np.arange(20) * 7 + 2**60, name="pupil_id"),
    )
    frame.to_parquet(tmp_path / "s.parquet")
    dataset = load(tmp_path / "s.parquet")
    typed = dataset.table.frame
    pd.testing.assert_extension_array_equal(typed["level"].array, frame["level"].array)
    kinds = {
        each["name"]: each["kind"] for each in json.loads(json.dumps(dataset.summary))["columns"]
    }
    assert kinds == {
        "pupil_id": "id",
        "level": "ordinal",
        "stars": "ordinal",
        "code": "nominal",
        "flag": "nominal",
        "count": "numeric",
        "small": "numeric",
    }
    assert typed["pupil_id"].tolist() == [str(each) for each in frame.index]
    assert typed["flag"].cat.codes.tolist() == [1, 0, -1, 1] * 5
    assert typed["small"][0] == 0.1
