import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
# Each test has a cache of its own, in its own folder.
os.environ.pop("GRIDRUN_CACHE", None)
if os.environ.get("GRIDRUN_DATA"):
    os.environ["GRIDRUN_DATA"] = str(Path(os.environ["GRIDRUN_DATA"]).resolve())


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data."""
    if not os.environ.get("GRIDRUN_DATA"):
        pytest.skip("needs the real data: set GRIDRUN_DATA")
    return Path(os.environ["GRIDRUN_DATA"])


@pytest.fixture(scope="session")
def reference_dir():
    """Values computed with R, PSPP or by the papers' authors."""
    return Path(__file__).parent / "reference"


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Compute as a cell does."""
    with threadpool_limits(1):
        yield


@pytest.fixture(params=["fork", "no fork"])
def either_start(request, monkeypatch):
    """Run a test with workers that are forks, as on Linux, and that are not, as elsewhere."""
    if request.param == "fork" and sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setenv("GRIDRUN_FORK", "1" if request.param == "fork" else "0")


@pytest.fixture(scope="session")
def gridrun_in():
    """Run the real command in a folder, and check its exit status."""

    def run(folder, *arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "gridrun", *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"COLUMNS": "160", "PYTHONIOENCODING": "utf-8"} | (env or {}),
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def gridrun(gridrun_in, tmp_path):
    """Run the real command in the test's own empty folder."""
    return lambda *arguments, **options: gridrun_in(tmp_path, *arguments, **options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Work in the test's own folder, and write a user's files there."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def survey(tmp_path):
    """A CSV file of 120 pupils in three groups, with an id, six items and an outcome."""
    generator = np.random.default_rng(7)
    group = generator.integers(3, size=120)
    centres = np.array([[1, 1, 1, 5, 5, 5], [5, 5, 1, 1, 3, 3], [3, 5, 5, 5, 1, 1]])
    items = np.clip(np.round(generator.normal(centres[group], 0.9)), 1, 5).astype(int)
    frame = pd.DataFrame(items).add_prefix("q")
    frame.insert(0, "pupil_id", [f"P{number:04}" for number in range(120)])
    frame["passed"] = np.where(generator.random(120) < 0.15 + 0.35 * group, "yes", "no")
    frame.to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


@pytest.fixture(scope="session")
def shared_files():
    """Return the bytes of a sweep's results.csv and tables/, by name."""

    def read(folder):
        files = [folder / "results.csv", *(folder / "tables").rglob("*.*")]
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

    return read


@pytest.fixture(scope="session")
def every_file():
    """Return the bytes of each file under a folder, by name."""

    def read(folder):
        files = (file for file in folder.rglob("*") if file.is_file())
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

    return read
