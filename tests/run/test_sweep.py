"""Whole sweeps, through the command line."""

import json
import subprocess

import pandas as pd
import pytest
import yaml

pytestmark = pytest.mark.usefixtures("either_start")


def test_the_first_command_prints_table_1_and_leaves_a_folder(gridrun, tmp_path):
    printed = gridrun("-m", "algo=kmeans,birch", "k=2,3,4,5", env={"COLUMNS": "80"}).stdout
    for text in ("Table 1", "Davies-Bouldin", "Calinski-Harabasz", "Time (s)", "synthetic"):
        assert text in printed
    assert max(map(len, printed.splitlines())) <= 80
    (folder,) = (tmp_path / "outputs").iterdir()
    results = pd.read_csv(folder / "results.csv")
    assert list(results.columns[:16]) == [
        *("cell", "dataset", "preprocessing", "selection", "algo", "k", "sampling", "seed"),
        *("status", "reason", "n", "clusters"),
        *("davies_bouldin", "silhouette", "calinski_harabasz", "silhouette_gower"),
    ]
    assert list(results["clusters"]) == list(results["k"]) == [2, 3, 4, 5] * 2
    assert list(pd.read_csv(folder / "timings.csv")["cell"]) == list(results["cell"])
    assert {cell.name for cell in (folder / "cells").iterdir()} == set(results["cell"])
    config = yaml.safe_load((folder / "cells" / results["cell"][1] / "config.yaml").read_text())
    assert config["algo"]["n_clusters"] == config["k"] == 3
    tables = list((folder / "tables").rglob("*.*"))
    assert {table.suffix for table in tables} == {".md", ".csv", ".tex"}
    assert all("synthetic" in table.read_text(encoding="utf-8") for table in tables)
    assert (folder / "report.html").is_file()


def test_results_and_tables_are_the_same_bytes_for_any_jobs(gridrun, shared_files, tmp_path):
    grid = ("preprocessing=minmax,gower_numeric,text", "algo=kmeans,agglomerative,birch,tree")
    for jobs in (1, 2, 16):
        gridrun(*grid, "k=2,4", "cache=false", "report=false", f"jobs={jobs}", f"out={jobs}")
    assert shared_files(tmp_path / "1") == shared_files(tmp_path / "2")
    assert shared_files(tmp_path / "1") == shared_files(tmp_path / "16")
    assert (tmp_path / "1/manifest.json").read_bytes() == (
        tmp_path / "2/manifest.json"
    ).read_bytes()


def test_the_manifest_has_no_absolute_path_and_git_sees_nothing(gridrun, survey, tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    gridrun(f"dataset={survey}", f"out={tmp_path / 'o'}", "report=false")
    text = (tmp_path / "o/manifest.json").read_text()
    assert str(tmp_path) not in text
    manifest = json.loads(text)
    assert manifest["command"] == "gridrun dataset=survey.csv"
    assert len(manifest["datasets"]["survey"]["files"]["path"]["sha256"]) == 64
    seen = subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path, text=True)
    assert seen == "?? survey.csv\n"


def test_a_mistake_found_late_leaves_no_folder(gridrun, survey, tmp_path):
    done = gridrun(f"dataset={survey}", "k=2,500", status=2)
    assert "500 clusters cannot be made" in done.stderr
    assert not list(tmp_path.glob("outputs/*"))
    done = gridrun("+algo.n_int=3", "out=o", status=2)
    assert 'Did you mean "n_init"?' in done.stderr
    assert not (tmp_path / "o").exists()


def test_submitit_runs_the_same_bundles(gridrun, shared_files, tmp_path):
    pytest.importorskip("fcntl", reason="submitit needs POSIX")
    pytest.importorskip("submitit")
    grid = ("algo=kmeans,birch", "k=2,3", "report=false", "cache=false", "jobs=1")
    gridrun(*grid, "out=joblib")
    gridrun(*grid, "preprocessing=minmax", "hydra/launcher=submitit_local", "out=submitit")
    assert list(tmp_path.glob("submitit/launcher/.submitit/*/*_log.out"))
    assert shared_files(tmp_path / "joblib") == shared_files(tmp_path / "submitit")


def test_submitit_isolates_a_killed_cell(faulty, gridrun, results):
    pytest.importorskip("fcntl", reason="submitit needs POSIX")
    pytest.importorskip("submitit")
    grid = ("algo=faulty", "algo.fault=kill", "k=2,3,4", "report=false", "jobs=1")
    gridrun(*grid, "hydra/launcher=submitit_local", "out=o", status=1)
    assert list(results("o")["status"]) == ["ok", "failed", "ok"]
