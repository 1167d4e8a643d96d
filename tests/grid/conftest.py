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


def kill_supervisor():
    Path("mended").touch()
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(600)


FAULTS = {
    "none": lambda: None,
    "exception": throw,
    "exit": lambda: sys.exit(0),
    "vanish": lambda: os._exit(3),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "hang": lambda: time.sleep(600),
    "supervisor": kill_supervisor,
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
