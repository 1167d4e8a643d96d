import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data."""
    if not os.environ.get("GRIDRUN_DATA"):
        pytest.skip("needs the real data: set GRIDRUN_DATA")
    return Path(os.environ["GRIDRUN_DATA"]).resolve()


@pytest.fixture(scope="session")
def reference_dir():
    """Values computed with R, PSPP or by the papers' authors."""
    return Path(__file__).parent / "reference"


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Compute as a cell does."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def gridrun_in():
    """Run the real command in a folder, and check its exit status."""

    def run(folder, *arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "gridrun", *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"COLUMNS": "160"} | (env or {}),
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
