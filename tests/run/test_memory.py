"""Limits are those that this process and its siblings really have."""

import sys
from types import SimpleNamespace

import pytest

import gridrun as library
from gridrun.core.system import memory

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")


@on_linux
@pytest.mark.usefixtures("either_start")
def test_a_step_past_ulimit_is_refused(start, results):
    def limit_memory():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))

    grid = ("dataset.demo.rows=32000", "algo=kmedoids", "report=false", "out=o")
    assert start(*grid, preexec_fn=limit_memory).wait(120) == 1
    assert "GB of memory, more than is free" in results("o")["reason"][0]


@on_linux
@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/job/step", "job", ("memory.max", "memory.current", "inactive_file")),
        (
            "7:memory:/job/step",
            "memory/job",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_limit_counts(project, monkeypatch, tmp_path, line, folder, files):
    limit, use, cache = files
    for name, text in {limit: "9000", use: "5000", "memory.stat": f"{cache} 1000"}.items():
        project(f"{folder}/{name}", text)
    project(f"{folder}/step/{limit}", "max")
    monkeypatch.setattr(memory, "OWN_GROUPS", project("own", f"3:cpu:/\n{line}\n"))
    monkeypatch.setattr(memory, "GROUPS_ROOT", tmp_path)
    assert memory.shared_free_memory() == 5000


def test_a_slurm_jobs_limit_counts(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "500")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    with pytest.raises(library.GridrunError, match="more than is free"):
        memory.require_memory(1.1e9, "It", "")


@pytest.mark.parametrize(("free", "at_once"), [(12e6, 1), (1e9, 2)])
def test_bundles_run_together_only_if_they_fit_together(
    project, monkeypatch, tmp_path, free, at_once
):
    project(
        "meeting.py",
        """
        import time
        from pathlib import Path

        class Meeting:
            def __init__(self, k):
                self.k, self.sign = k, Path(f"{k}.running")

            def fit_predict(self, distances):
                self.sign.touch()
                time.sleep(2)
                print(len(list(Path().glob("*.running"))), file=open("seen.txt", "a"), flush=True)
                self.sign.unlink()
                return distances[0].argsort().argsort() % self.k
        """,
    )
    project(
        "conf/algo/meet.yaml", "_target_: meeting.Meeting\nk: ${k}\ngridrun: {input: distances}"
    )
    machine = SimpleNamespace(available=free)
    monkeypatch.setattr("psutil.virtual_memory", lambda: machine)
    sweep = library.sweep(algo="meet", k=[2, 3], jobs=2, report=False)
    assert list(sweep.results["status"]) == ["ok", "ok"]
    assert max(map(int, (tmp_path / "seen.txt").read_text().split())) == at_once
