"""Hydra's usual ways work, or are an error that names ours."""

import json
import re
import time

import pytest

import gridrun as library
from gridrun.core.errors import ConfigError

pytestmark = pytest.mark.usefixtures("project")

CALLBACK = """
    import json
    from hydra.experimental.callback import Callback

    def note(*event):
        with open("events.txt", "a") as events:
            print(json.dumps(event), file=events)

    class Noting(Callback):
        def on_multirun_start(self, config, **kwargs):
            note("multirun_start", config.hydra.sweep.dir)

        def on_run_start(self, config, **kwargs):
            note("run_start", config.hydra.run.dir)

        def on_job_start(self, config, **kwargs):
            note("job_start", config.algo.n_clusters)

        def on_job_end(self, config, job_return, **kwargs):
            note("job_end", job_return.return_value[0]["clusters"])

        def on_multirun_end(self, config, **kwargs):
            note("multirun_end")

        def on_run_end(self, config, **kwargs):
            note("run_end")
"""


def test_sweeper_params_are_a_grid_under_the_command_line(project):
    project(
        "conf/experiment/mine.yaml",
        """
        # @package _global_
        hydra:
          mode: MULTIRUN
          sweeper:
            params:
              algo: kmeans,birch
              k: range(2,4)
              seed: 7
        """,
    )
    results = library.sweep(experiment="mine", report=False).results
    assert list(zip(results["algo"], results["k"], strict=True)) == [
        (algo, k) for algo in ("birch", "kmeans") for k in (2, 3)
    ]
    assert set(results["seed"].dropna()) == {7}
    assert list(library.sweep(experiment="mine", k=5, report=False).results["k"]) == [5, 5]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["hydra.sweep.dir=there", "k=2,3"], "there"),
        (["hydra.run.dir=there"], "there"),
        (["hydra.run.dir=one", "hydra.sweep.dir=many"], "one"),
        (["hydra.run.dir=one", "hydra.sweep.dir=many", "-m"], "many"),
        (["hydra.sweep.dir=${hydra.job.name}/${now:%Y}-k${k}", "k=4"], "gridrun/%Y-k4"),
        (["hydra.sweep.dir=${hydra:runtime.choices.algo}", "algo=birch", "k=2,3"], "birch"),
    ],
)
def test_hydras_folder_is_the_sweeps(gridrun, tmp_path, arguments, expected):
    gridrun(*arguments, "report=false")
    manifest = json.loads((tmp_path / time.strftime(expected) / "manifest.json").read_text())
    assert "hydra" not in manifest["command"]
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize(("ks", "kind"), [([2, 3], "multirun"), ([4], "run")])
def test_callbacks_hear_of_the_sweep_and_of_each_cell(project, gridrun, tmp_path, ks, kind):
    project("noting.py", CALLBACK)
    callback = "+hydra.callbacks.mine._target_=noting.Noting"
    gridrun(callback, f"k={','.join(map(str, ks))}", "report=false", "out=o")
    assert list(map(json.loads, (tmp_path / "events.txt").read_text().splitlines())) == [
        [f"{kind}_start", str(tmp_path / "o")],
        *([event, k] for k in ks for event in ("job_start", "job_end")),
        [f"{kind}_end"],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hydra.sweep.subdir=x"], "cells/CELL"),
        (["hydra.job.chdir=true"], "out="),
        (["hydra.output_subdir=.hydra"], "config.yaml"),
        (["+hydra.job.env_set.A=1"], "in the shell"),
        (["hydra/job_logging=default"], "warnings.txt"),
        (["hydra.sweeper.max_batch_size=2"], "jobs="),
        (["hydra.launcher.timeout=5"], "timeout="),
        (["hydra.searchpath=[file://conf]"], "--config-dir"),
        (["hydra.sweep.dir=a", "out=b"], "Name the folder once"),
        (["hydra.sweep.dir=k${k}", "k=2,3"], "what all the cells share"),
        (["+hydra.callbacks.mine._target_=nowhere.Thing"], "hydra.callbacks cannot be built"),
    ],
)
def test_what_cannot_work_names_our_way(project, arguments, message):
    project("conf/empty.txt", "")
    with pytest.raises(ConfigError, match=re.escape(message)):
        library.sweep(arguments)
