import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridrun.core.errors import StorageError
from gridrun.store.cache import Cache, digest
from gridrun.store.columns import frame_csv, read_numbers
from gridrun.store.files import csv_field, csv_text, csv_value, json_bytes, read_csv, write_file
from gridrun.store.folder import open_folder


@given(st.text("=+-@'\t a1."))
def test_text_comes_back_as_it_was(text):
    assert csv_text(csv_field(text)) == text


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_text_is_no_formula(text):
    assert csv_field(text) == f"'{text}"


@given(st.floats(-1e300, 1e300))
def test_numbers_keep_ten_digits(number):
    assert math.isclose(csv_value(csv_field(number)), number, rel_tol=5e-10, abs_tol=1e-310)


def test_json_is_strict():
    value = {"a": np.array([1.5, np.nan]), "b": np.int64(2), "c": math.inf}
    assert json.loads(json_bytes(value)) == {"a": [1.5, None], "b": 2, "c": None}


def test_a_frame_keeps_its_gaps_and_its_text():
    frame = pd.DataFrame(
        {"=id": ["007", "=1+1", None], "n": pd.array([1, None, 3]), "x": [1 / 3, np.nan, -2.0]}
    )
    assert frame_csv(frame) == "'=id,n,x\n007,1,0.3333333333\n'=1+1,,\n,3,-2\n"


def test_columns_are_read_back_to_ten_digits_whatever_the_text_beside_them(tmp_path):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-40, 40, 2000)
    numbers[:4] = 0, np.nan, np.inf, 1000
    texts = rng.choice(["a,b", 'say "no"', "two\nlines", "ñ", ""], 2000)
    write_file(file := tmp_path / "a.csv", frame_csv(pd.DataFrame({"id": texts, "x": numbers})))
    np.testing.assert_array_equal(read_numbers(file, "x"), [float(f"{x:.10g}") for x in numbers])
    assert [line[0] for line in read_csv(file)[1:]] == texts.tolist()
    write_file(file, frame_csv({"id": texts, "x": numbers}, is_exact=True))
    np.testing.assert_array_equal(read_numbers(file, "x"), numbers)
    with pytest.raises(StorageError, match="damaged"):
        read_numbers(file, "id")


def test_no_damage_to_a_cache_entry_is_served(tmp_path):
    cache, key, files = Cache(tmp_path), digest("key"), {"a.json": b"[1, 2]", "b.csv": b"x,y\n"}
    cache.put(key, files)
    (entry,) = cache.entries()
    whole = entry.read_bytes()
    assert cache.get(key) == files
    for position in range(len(whole)):
        flipped = whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :]
        for damaged in (whole[:position], flipped):
            entry.write_bytes(damaged)
            assert cache.get(key) in (None, files)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("{", "Cannot read"),
        ('{"format": 99}', "has format 99"),
        ('{"format": 1}', "is damaged"),
        ('{"format": 1, "cells": [{"name": "../elsewhere"}]}', "has a cell named"),
    ],
)
def test_a_folder_that_is_no_sweep_is_refused(tmp_path, manifest, message):
    (tmp_path / "manifest.json").write_text(manifest)
    with pytest.raises(StorageError, match=message):
        open_folder(tmp_path)
