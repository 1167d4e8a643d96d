import csv

import numpy as np
import pandas as pd
import pytest

from gridrun.core.result import RowsLeft
from gridrun.data.summary import DataSummary
from gridrun.report.sections.data import data_warnings
from gridrun.store.folder import SweepFolder
from gridrun.store.manifest import ListedDataset, Manifest


def test_a_run_says_how_columns_were_taken_and_which_rows_went(gridrun, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({f"q{at}": random.integers(1, 6, 100) for at in range(3)})
    frame["mail"] = [f"parent{at}@example.org" for at in range(100)]
    frame["grade"] = [3] * 90 + [4] * 10
    frame.loc[:29, "q0"] = None
    frame.to_csv(tmp_path / "pupils.csv", index=False)
    done = gridrun("dataset=pupils.csv", "dataset.keep.grade=3", "out=run", "report=false")
    assert "left out: constant" in done.stdout
    assert "Cleaning drops 33% of the rows" in done.stdout + done.stderr
    with (tmp_path / "run" / "tables" / "data_rows.csv").open(encoding="utf-8") as stream:
        rows = [line[1:3] for line in csv.reader(stream)]
    assert rows[1:] == [["100", "0"], ["90", "10"], ["60", "30"]]
    tables = list((tmp_path / "run" / "tables").glob("data_*"))
    assert len(tables) == 9
    assert not any("example.org" in path.read_text(encoding="utf-8") for path in tables)


@pytest.mark.parametrize(("left", "warnings"), [(80, 0), (79, 1)])
def test_over_a_fifth_is_a_warning_and_empty_rows_do_not_count(tmp_path, left, warnings):
    steps = [RowsLeft("read", 500), RowsLeft("not_empty", 100), RowsLeft("no_gaps", left)]
    dataset = ListedDataset({}, {}, DataSummary("s", False, [], steps, [], [], [], []))
    manifest = Manifest(2, "", {}, {}, None, [], [], {"s": dataset}, [])
    assert len(data_warnings(SweepFolder(tmp_path, manifest, [], {}))) == warnings
