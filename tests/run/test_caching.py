import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from gridrun.run import fingerprints


def edit_in_place(path, old, new):
    """Change a file, but neither its size nor its time."""
    before, text = path.stat(), path.read_text()
    assert len(old) == len(new)
    assert old in text
    path.write_text(text.replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_adding_a_k_computes_only_that_k(faulty, gridrun, shared_files, tmp_path):
    grid = ("algo=faulty", "report=false")
    gridrun(*grid, "k=2,4")
    assert faulty() == [2, 4]
    gridrun(*grid, "k=2,4,6", "out=grown")
    assert faulty() == [6]
    assert list(pd.read_csv(tmp_path / "grown/timings.csv")["cached"]) == [True, True, False]
    gridrun(*grid, "k=2,4,6", "out=fresh", "cache=false")
    assert faulty() == [2, 4, 6]
    assert shared_files(tmp_path / "grown") == shared_files(tmp_path / "fresh")


def test_a_failure_is_not_cached(faulty, gridrun, tmp_path):
    grid = ("algo=faulty", "algo.fault=exception", "k=2,3", "report=false", "out=o")
    gridrun(*grid, status=1)
    assert faulty() == [2, 3]
    (tmp_path / "mended").touch()
    gridrun(*grid)
    assert faulty() == [3]
    assert not (tmp_path / "o/tables/unfinished.md").exists()


def test_one_changed_value_recomputes_what_depends_on_it(faulty, gridrun, survey, results):
    grid = ("dataset=survey.csv,demo", "algo=faulty", "k=2", "report=false")
    gridrun(*grid, "out=before")
    assert faulty() == [2, 2]
    first = survey.read_text().splitlines()[1]
    edit_in_place(survey, first[:7], first[:6] + ("1" if first[6] != "1" else "5"))
    gridrun(*grid, "out=after")
    assert faulty() == [2]
    changed = results("before")["silhouette"] != results("after")["silhouette"]
    assert list(results("after")[changed]["dataset"]) == ["survey"]


@pytest.mark.usefixtures("either_start")
def test_an_edit_of_a_module_that_the_estimator_imports_recomputes(project, gridrun, results):
    helper = project("column.py", "NUMBER = 0\n")
    project(
        "split.py",
        """
        class Split:
            def fit_predict(self, points):
                from column import NUMBER
                return points[:, NUMBER] > 0.5
        """,
    )
    project("conf/algo/split.yaml", "_target_: split.Split\n")
    gridrun("algo=split", "report=false", "out=before")
    edit_in_place(helper, "0", "5")
    gridrun("algo=split", "report=false", "out=after")
    assert results("before")["silhouette"][0] != results("after")["silhouette"][0]


def test_another_version_of_a_library_is_another_environment(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    library = tmp_path / "some_library-1.0.dist-info"
    library.mkdir()
    before = fingerprints.environment_digest.__wrapped__()
    library.rename(tmp_path / "some_library-1.1.dist-info")
    assert fingerprints.environment_digest.__wrapped__() != before


def test_a_damaged_entry_is_computed_again(faulty, gridrun, shared_files, tmp_path):
    grid = ("algo=faulty", "k=2,4", "report=false")
    gridrun(*grid, "out=before")
    for entry in tmp_path.glob(".gridrun-cache/*.zip"):
        entry.write_bytes(entry.read_bytes()[:-100])
    gridrun(*grid, "out=after")
    assert faulty() == [2, 2, 4, 4]
    assert shared_files(tmp_path / "before") == shared_files(tmp_path / "after")


def test_the_cache_can_be_shown_and_cleared(faulty, gridrun, project):
    gridrun("algo=faulty", "k=2", "report=false")
    bystander = project(".gridrun-cache/notes.txt", "mine\n")
    assert ": 0 entries" not in gridrun("cache").stdout
    gridrun("cache", "clear")
    assert ": 0 entries" in gridrun("cache").stdout
    assert bystander.exists()
    gridrun("algo=faulty", "k=2", "report=false")
    assert faulty() == [2, 2]


def test_a_dry_run_lists_the_cells_and_leaves_nothing(gridrun, tmp_path):
    gridrun("k=2", "report=false", "out=o")
    before = sorted(tmp_path.rglob("*"))
    grid = ("algo=kmeans,birch", "preprocessing=minmax,gower_distance", "k=2,3")
    text = gridrun(*grid, "dry_run=true").stdout
    assert "8 cells: 3 to run, 1 cached, 4 skipped." in text
    assert text.count("on a shared tree") == 1
    assert "Expected memory: about" in text
    assert sorted(tmp_path.rglob("*")) == before


def test_a_result_is_not_kept_if_its_code_changed_while_it_ran(project, gridrun):
    source = """
        class Split:
            def fit_predict(self, points):
                print("# edited", file=open(__file__, "a"))
                return points[:, 0] > 0.5
    """
    project("conf/algo/split.yaml", "_target_: split.Split\n")
    for _ in range(2):
        project("split.py", source)
        assert "from the cache" not in gridrun("algo=split", "report=false").stdout


def test_a_column_called_path_is_part_of_the_key(gridrun, survey, results, tmp_path):
    tracks = ["Science/Advanced"] * 50 + ["Arts/Advanced"] * 70
    pd.read_csv(survey).assign(path=tracks).to_csv(survey, index=False)
    for track, rows in (("Science/Advanced", 50), ("Arts/Advanced", 70)):
        gridrun("dataset=survey.csv", f"dataset.keep.path={track}", "report=false", f"out={rows}")
        assert list(results(str(rows))["n"]) == [rows]
        assert f'"path": "{track}"' in (tmp_path / str(rows) / "manifest.json").read_text()


def test_a_function_that_is_named_by_a_parameter_is_followed(project, gridrun, results):
    module = project("feat.py", "def f(points):\n    return points[:, :2]\n")
    project(
        "conf/preprocessing/mine.yaml",
        """
        _target_: sklearn.preprocessing.FunctionTransformer
        func: {_target_: hydra.utils.get_method, path: feat.f}
        """,
    )
    gridrun("preprocessing=mine", "report=false", "out=before")
    edit_in_place(module, ":2", ":9")
    gridrun("preprocessing=mine", "report=false", "out=after")
    assert results("before")["silhouette"][0] != results("after")["silhouette"][0]


def test_rewording_keeps_the_cache_and_a_change_of_computing_code_does_not(gridrun, tmp_path):
    root = Path(__file__).parents[2]
    package = shutil.copytree(root / "src/gridrun", tmp_path / "copy/gridrun")
    shutil.copytree(root / "conf", package / "conf")

    def run():
        return gridrun("report=false", env={"PYTHONPATH": str(package.parent)}).stdout

    run()
    for file, old, new in (
        ("report/sections/clustering/tables/indices.py", "Clustering indices", "Indices, reworded"),
        ("conf/algo/kmeans.yaml", "label: K-means", "label: k-means"),
    ):
        (package / file).write_text((package / file).read_text("utf-8").replace(old, new), "utf-8")
    printed = run()
    assert "Indices, reworded" in printed
    assert "1 from the cache" in printed
    with (package / "clustering/indices.py").open("a") as source:
        source.write("# Changed.\n")
    assert "from the cache" not in run()
