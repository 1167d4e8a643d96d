"""gridrun as its users get it: installed, and run from an empty folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(
    not os.environ.get("GRIDRUN_TEST_INSTALL"),
    reason="installs into a new environment: set GRIDRUN_TEST_INSTALL=1",
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_gridrun_runs_the_main_job_and_a_users_algorithm(source, tmp_path):
    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(os.environ.get("GRIDRUN_TEST_PYTHON", sys.executable), "-m", "venv", "environment")
    programs = tmp_path / "environment" / "bin"
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", ROOT)
        run(programs / "pip", "install", "-c", ROOT / "constraints.txt", *tmp_path.glob("*.whl"))
    else:
        run(programs / "pip", "install", f"git+{ROOT.as_uri()}")
    folder = tmp_path / "empty"
    folder.mkdir()
    printed = run(programs / "gridrun", "-m", "algo=kmeans,birch", "k=2,3,4,5", cwd=folder)
    assert "Table 1" in printed
    assert "8 cells: 8 ok" in printed
    assert list(folder.glob("outputs/*/report.html"))

    (folder / "conf/algo").mkdir(parents=True)
    (folder / "conf/algo/spectral.yaml").write_text(
        "_target_: sklearn.cluster.SpectralClustering\nn_clusters: ${k}\nrandom_state: ${seed}\n"
    )
    printed = run(programs / "gridrun", "-m", "algo=kmeans,spectral", "k=2,3", cwd=folder)
    assert "4 cells: 4 ok" in printed
    run(programs / "gridrun", "experiment=enem2018", "dataset=demo", cwd=folder)
    assert list(folder.glob("outputs/*/calculator.html"))
