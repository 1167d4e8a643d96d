import shutil

import pandas as pd
import pytest

import gridrun as library
from gridrun.cli.main import run

GRID = {"algo": ["kmeans", "birch"], "k": [2, 3], "report": False}


@pytest.fixture
def sweep(project, survey):
    def make(out, *overrides, dataset=survey, **changes):
        return library.sweep(*overrides, dataset=dataset, out=out, **(GRID | changes)).path

    return make


@pytest.fixture
def diff(capsys):
    def compare(*arguments):
        status = run(["diff", *map(str, arguments), "--markdown"])
        return status, capsys.readouterr().out

    return compare


def edit_csv(path, column, change):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table.loc[0, column] = str(change(table.loc[0, column]))
    table.to_csv(path, index=False)


def test_two_runs_of_one_command_do_not_differ(sweep, gridrun):
    sweep("a")
    sweep("b", cache=False, jobs=1)
    assert "No difference" in gridrun("diff", "a", "b").stdout


@pytest.mark.parametrize("name", ["survey.csv", "edited copy.csv"])
def test_an_edit_of_the_data_is_named_as_the_cause(sweep, gridrun, survey, name):
    sweep("a")
    frame = pd.read_csv(survey)
    frame.loc[:30, "q0"] = 6 - frame.loc[:30, "q0"]
    frame.to_csv(survey.with_name(name), index=False)
    sweep("b", dataset=name)
    text = gridrun("diff", "a", "b", status=1).stdout
    assert "4 in both, 4 changed, 0 added, 0 removed" in text
    assert text.split("Likely causes")[1].splitlines()[3].split()[:2] == ["data", "dataset.path"]
    assert "silhouette" in text


def test_cells_added_and_removed_and_winners(sweep, diff):
    status, text = diff(sweep("a"), sweep("b", k=[2, 4]))
    assert status == 1
    assert "2 in both, 0 changed, 2 added, 2 removed" in text
    assert "birch-k4" in text.split("### Cells added")[1].split("###")[0]
    assert "birch-k3" in text.split("### Cells removed")[1].split("###")[0]
    assert "k3" in text.split("### Changed winners")[1]


def test_a_config_key_is_named_and_labels_are_compared(sweep, diff):
    a = sweep("a", algo="agglomerative")
    status, text = diff(a, sweep("b", "algo.linkage=single", algo="agglomerative"))
    assert status == 1
    assert ["config", "algo.linkage", "ward", "single"] in [
        line.replace("|", " ").split() for line in text.splitlines()
    ]
    assert "### Changed labels" in text


def test_changed_coefficients_are_listed(sweep, diff):
    grid = {"algo": "logistic", "dataset": "demo"}
    status, text = diff(sweep("a", **grid), sweep("b", "sampling.test_share=0.4", **grid))
    assert status == 1
    assert "intercept" in text.split("### Changed coefficients")[1]


def test_tolerances_apply_to_a_folder_without_its_cells(sweep, diff, tmp_path):
    a, b = sweep("a"), tmp_path / "b"
    shutil.copytree(a, b, ignore=shutil.ignore_patterns("cells", "timings.csv", "comparisons.json"))
    assert diff(a, b)[0] == 0
    edit_csv(b / "results.csv", "silhouette", lambda value: float(value) * 1.001)
    assert diff(a, b)[0] == diff(a, b, "--rtol=0.0005")[0] == 1
    assert diff(a, b, "--rtol=0.002")[0] == diff(a, b, "--atol=0.001")[0] == 0


def test_a_changed_table_is_a_difference(sweep, diff, tmp_path):
    a, b = sweep("a"), tmp_path / "b"
    shutil.copytree(a, b)
    edit_csv(b / "tables/survey-minmax-birch-k2/clusters.csv", "Rows", lambda rows: int(rows) + 1)
    status, text = diff(a, b)
    assert status == 1
    assert "survey-minmax-birch-k2/clusters.csv" in text
