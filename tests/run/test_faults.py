"""Each fault is injected into a real process."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

pytestmark = pytest.mark.usefixtures("either_start")

GRID = ("algo=faulty,kmeans", "k=2,3,4", "report=false")
KILLED = {
    "win32": "the process exited with status 9",
    "darwin": "the process was killed by signal 9 (Killed: 9), as happens when memory runs out",
}.get(sys.platform, "the process was killed by signal 9 (Killed), as happens when memory runs out")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def hanging(faulty, start, wait_until, tmp_path):
    """Start a sweep, and return it and its descendants once one cell is done and one hangs."""

    def begin(*arguments):
        sweep = start(*GRID, "algo.fault=hang", *arguments)
        wait_until(lambda: (tmp_path / "reached").exists() and list(tmp_path.glob("*/cells/*k2*")))
        return sweep, psutil.Process(sweep.pid).children(recursive=True)

    return begin


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_fault_fails_its_own_cell_and_no_other(faulty, gridrun, results, tmp_path, jobs):
    faults = "algo.fault=exception,exit,vanish,kill,hang"
    gridrun(*GRID, faults, f"jobs={jobs}", "timeout=4", "out=o", status=1)
    table = results("o")
    is_faulty = (table["algo"] == "faulty") & (table["k"] == 3)
    assert set(table[~is_faulty]["status"]) == {"ok"}
    assert len(table[~is_faulty]) == 13
    assert set(table[is_faulty]["status"]) == {"failed"}
    assert dict(table[is_faulty].set_index("algo.fault")["reason"]) == {
        "exception": "Unpicklable: bad file <path> in process <process>",
        "exit": "SystemExit: it called sys.exit(0)",
        "vanish": "the process exited with status 3",
        "kill": KILLED,
        "hang": "timed out: it took over timeout=4 s",
    }
    (traceback,) = tmp_path.glob("o/cells/*exception/traceback.txt")
    assert "in throw" in traceback.read_text()


def test_a_lost_worker_is_replaced(faulty, gridrun, results):
    gridrun(*GRID, "algo.fault=kill_once", "jobs=2", "out=o")
    assert list(results("o")["status"]) == ["ok"] * 6


def test_a_metric_that_fails_fails_only_its_cell(project, gridrun, results):
    project("picky.py", "def score(points, labels):\n    return 1 / (int(labels.max()) - 2)\n")
    project("conf/metric/picky.yaml", "_target_: picky.score\n")
    gridrun("metric=picky", "k=2,3,4", "jobs=1", "report=false", "out=o", status=1)
    assert list(results("o")["status"]) == ["ok", "failed", "ok"]


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, "killpg"), (signal.SIGTERM, "kill")])
def test_a_stop_leaves_tables_and_no_process(
    hanging, wait_until, results, tmp_path, number, send, jobs
):
    sweep, descendants = hanging(f"jobs={jobs}", "out=o")
    getattr(os, send)(sweep.pid, number)
    output, _ = sweep.communicate(timeout=60)
    assert sweep.returncode == 128 + number
    assert "Run the same command again" in output
    assert "Traceback" not in output
    assert "Warning" not in output
    wait_until(lambda: all(map(is_gone, descendants)), 5)
    assert len(results("o")) == 6
    assert {"ok", "failed"} == set(results("o")["status"])
    assert "Silhouette" in (tmp_path / "o/tables/table1.md").read_text()
    assert not list(tmp_path.glob("o/cells/.*"))


@pytest.mark.parametrize("send", ["killpg", "kill"])
def test_after_kill_9_a_rerun_equals_an_undisturbed_run(
    hanging, wait_until, gridrun, shared_files, tmp_path, send
):
    sweep, descendants = hanging("jobs=2", "out=killed")
    getattr(os, send)(sweep.pid, signal.SIGKILL)
    sweep.wait()
    wait_until(lambda: all(map(is_gone, descendants)), 10)
    (tmp_path / "mended").touch()
    gridrun(*GRID, "algo.fault=hang", "out=killed")
    gridrun(*GRID, "algo.fault=hang", "out=calm", "cache=false")
    assert shared_files(tmp_path / "killed") == shared_files(tmp_path / "calm")


def test_a_running_sweep_keeps_its_folder_to_itself(hanging, gridrun):
    hanging("out=o")
    assert "Another sweep" in gridrun(*GRID, "algo.fault=hang", "out=o", status=2).stderr


def test_sweeps_started_at_once_keep_their_results(start, results, tmp_path):
    sweeps = [start(f"k=2,{k}", "report=false") for k in (3, 4, 5)]
    assert [sweep.wait(120) for sweep in sweeps] == [0, 0, 0]
    found = [results(folder) for folder in (tmp_path / "outputs").iterdir()]
    assert sorted(table["k"].max() for table in found) == [3, 4, 5]
    assert all(set(table["status"]) == {"ok"} for table in found)


@pytest.mark.parametrize(("jobs", "room"), [(1, 1000), (1, 14_000), (2, 14_000)])
def test_a_full_disk_is_one_message_and_harms_nothing(
    start, gridrun, survey, shared_files, tmp_path, jobs, room
):
    grid = (f"dataset={survey}", "report=false", f"jobs={jobs}")
    gridrun(*grid, "k=2", "out=first")
    before = shared_files(tmp_path / "first")

    def limit_files():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    sweep = start(*grid, "k=2,9,10", "out=second", preexec_fn=limit_files)
    output, _ = sweep.communicate(timeout=120)
    assert sweep.returncode == 2, output
    assert output.startswith("gridrun: Cannot write")
    assert len(output.splitlines()) == 1
    assert shared_files(tmp_path / "first") == before
    assert "3 ok, 1 from the cache" in gridrun(*grid, "k=2,9,10", "out=second").stdout


def test_a_folder_that_cannot_be_made_is_one_message(project, gridrun):
    project("taken", "a file\n")
    assert f"Cannot write taken{os.sep}sweep" in gridrun("out=taken/sweep", status=2).stderr
    assert "cache=false" in gridrun(status=2, env={"GRIDRUN_CACHE": "taken/cache"}).stderr


def test_a_folder_with_other_contents_is_refused(project, gridrun, shared_files, tmp_path):
    thesis = project("mine/thesis.txt", "chapter one\n")
    assert "not a sweep's folder" in gridrun("out=mine", status=2).stderr
    assert list(thesis.parent.iterdir()) == [thesis]
    gridrun("k=2", "out=o", "report=false")
    before = shared_files(tmp_path / "o")
    assert "would be lost" in gridrun("k=3", "out=o", status=2).stderr
    assert shared_files(tmp_path / "o") == before


def test_a_slow_import_counts_against_no_timeout(project, gridrun):
    project("slow.py", "import time\nfrom sklearn.cluster import KMeans\ntime.sleep(4)\n")
    project("conf/algo/slow.yaml", "_target_: slow.KMeans\ngridrun: {tasks: clustering}\n")
    assert "1 ok" in gridrun("algo=slow", "timeout=3", "report=false").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_ctrl_c_during_a_fork_stops_the_sweep(project, tmp_path):
    script = project(
        "interrupted.py",
        """
        import os, signal
        from gridrun.cli.main import main

        os.environ["GRIDRUN_FORK"] = "1"
        os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
        main()
        """,
    )
    done = subprocess.run([sys.executable, script, "k=2,3"], capture_output=True, text=True)
    assert done.returncode == 130
    assert done.stderr == "gridrun: stopped. Run the same command again to go on.\n"
    assert not list(tmp_path.glob("outputs/*"))


def test_a_stopped_rerun_leaves_the_earlier_results(
    faulty, gridrun, start, wait_until, every_file, tmp_path
):
    grid = (*GRID, "algo.fault=hang", "cache=false", "out=o")
    (tmp_path / "mended").touch()
    gridrun(*grid)
    before = every_file(tmp_path / "o")
    (tmp_path / "mended").unlink()
    sweep = start(*grid)
    wait_until((tmp_path / "reached").exists)
    os.killpg(sweep.pid, signal.SIGINT)
    assert "keeps its earlier results" in sweep.communicate(timeout=60)[0]
    assert sweep.returncode == 130
    assert every_file(tmp_path / "o") == before

    assert "keeps its earlier results" in gridrun(*grid, "timeout=2", status=1).stdout
    assert every_file(tmp_path / "o") == before


def test_a_rerun_on_a_full_disk_leaves_the_earlier_results(start, gridrun, every_file, tmp_path):
    gridrun("k=2", "out=o")
    before = every_file(tmp_path / "o")

    def limit_files():
        import resource

        # Room for every file but the page, which is written last.
        room = len(before["report.html"]) - 5000
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    sweep = start("k=2,3", "out=o", preexec_fn=limit_files)
    assert "Cannot write" in sweep.communicate(timeout=120)[0]
    assert sweep.returncode == 2
    assert every_file(tmp_path / "o") == before


def test_a_reason_holds_no_part_of_a_path_with_spaces(faulty, gridrun_in, results, tmp_path):
    folder = tmp_path / "my first study"
    folder.mkdir()
    for name in ("conf", "faulty.py"):
        (tmp_path / name).rename(folder / name)
    gridrun_in(folder, "algo=faulty", "algo.fault=exception", "report=false", "out=../o", status=1)
    assert list(results("o")["reason"]) == ["Unpicklable: bad file <path> in process <process>"]
