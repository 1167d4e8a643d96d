import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

FAULTY = '''
import os
import signal
import sys
import time
from pathlib import Path

from sklearn.cluster import KMeans


class Unpicklable(Exception):
    def __init__(self):
        super().__init__(f"bad file {__file__} in process {os.getpid()}")
        self.handle = lambda: None


class Faulty:
    """K-means that goes wrong at k=3, and notes each fit."""

    def __init__(self, n_clusters, fault):
        self.n_clusters, self.fault = n_clusters, fault

    def fit_predict(self, points):
        with open("fits.txt", "a") as fits:
            print(self.n_clusters, file=fits)
        if self.n_clusters == 3 and not Path("mended").exists():
            Path("reached").touch()
            FAULTS[self.fault]()
        return KMeans(self.n_clusters, random_state=0).fit_predict(points)


def throw():
    raise Unpicklable


def kill():
    os.kill(os.getpid(), getattr(signal, "SIGKILL", 9))


def kill_once():
    Path("mended").touch()
    kill()


FAULTS = {
    "none": lambda: None,
    "exception": throw,
    "exit": lambda: sys.exit(0),
    "vanish": lambda: os._exit(3),
    "kill": kill,
    "hang": lambda: time.sleep(600),
    "kill_once": kill_once,
}
'''


@pytest.fixture
def faulty(project, tmp_path):
    """Add `algo=faulty`, and return a function that lists the k of each fit since the last call."""
    project("faulty.py", FAULTY)
    project("conf/algo/faulty.yaml", "_target_: faulty.Faulty\nn_clusters: ${k}\nfault: none\n")

    def fits():
        log = tmp_path / "fits.txt"
        log.touch()
        ks = sorted(map(int, log.read_text().split()))
        log.unlink()
        return ks

    return fits


@pytest.fixture
def results(tmp_path):
    """Read the results of a sweep in the test's folder."""
    return lambda out: pd.read_csv(tmp_path / out / "results.csv")


@pytest.fixture
def wait_until():
    """Wait for a condition, and fail if it does not come to hold."""

    def wait(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


@pytest.fixture
def start(tmp_path):
    """Start a sweep in a process group of its own, which ends with the test."""
    if sys.platform == "win32":
        pytest.skip("needs the signals and limits of POSIX")
    started = []

    def begin(*arguments, **options):
        command = [sys.executable, "-m", "gridrun", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(
            subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes, **options)
        )
        return started[-1]

    yield begin
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
