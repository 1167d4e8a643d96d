import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
import yaml

from gridrun.config.options import GROUPS, Options


def test_help_lists_every_option_and_the_users_own(gridrun, project):
    project("conf/algo/mine.yaml", "# My own way.\n_target_: sklearn.cluster.KMeans\n")
    text = gridrun("--help").stdout
    assert "My own way." in text
    for group in (*GROUPS, "experiment"):
        assert all(f"\n  {name} " in text for name in Options().of(group))


def test_cfg_prints_each_cells_resolved_config(gridrun):
    text = gridrun("k=2,3", "-m", "algo=birch", "--cfg", "job").stdout
    assert [cell["algo"]["n_clusters"] for cell in yaml.safe_load_all(text)] == [2, 3]
    launcher = gridrun("--cfg", "hydra", "-p", "hydra.launcher").stdout
    assert "JoblibLauncher" in launcher


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="Hydra 1.3's parser fails on Python 3.14")
def test_tab_completion_offers_options(gridrun, project):
    project("conf/algo/kmine.yaml", "_target_: sklearn.cluster.KMeans\n")
    offered = gridrun("-sc", "query=bash", env={"COMP_LINE": "gridrun algo=km"}).stdout.split()
    assert {"algo=kmeans", "algo=kmine"} <= set(offered)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dif", "a", "b"], 'Did you mean "diff"?'),
        (["--multirn"], "--multirn"),
        (["diff", "a"], "required: B"),
        (["report", "nowhere"], "nowhere is not a folder"),
        (["predict", ".", "new.csv"], "is not a cell's folder"),
        (["init", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_is_one_message(gridrun, arguments, message):
    done = gridrun(*arguments, status=2)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_terminal_gets_a_progress_bar(tmp_path):
    pytest.importorskip("termios", reason="needs a POSIX terminal")
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "gridrun", "k=2,3,4", "report=false"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"Cells" in shown
    assert b"0/3" in shown
    assert b"3 cells: 3 ok" in shown


def test_init_writes_a_dataset_that_runs_and_never_overwrites(gridrun, survey, tmp_path):
    gridrun("init", survey)
    assert "1 ok" in gridrun("dataset=survey", "report=false").stdout
    written = tmp_path / "conf/dataset/survey.yaml"
    written.write_text("edited")
    assert "already exists" in gridrun("init", survey, status=2).stderr
    assert written.read_text() == "edited"


def test_report_rebuilds_the_tables_from_the_folder_alone(gridrun, survey, shared_files, tmp_path):
    gridrun(f"dataset={survey}", "k=range(2,12)", "report=false", "out=o")
    before = shared_files(tmp_path / "o")
    survey.unlink()
    for folder in ("o/tables", ".gridrun-cache"):
        shutil.rmtree(tmp_path / folder)
    (tmp_path / "o/results.csv").unlink()
    (tmp_path / "o").rename(tmp_path / "moved")
    cell = "survey-minmax-kmeans-k11-seed0"
    gridrun("report", "moved", cell)
    after = shared_files(tmp_path / "moved")
    assert {name: after[name] for name in after if cell not in name} == before
    assert f"tables/{cell}/profile.md" in after
    assert list(tmp_path.glob(f"moved/figures/{cell}/*.pdf"))


def test_predict_prints_csv_and_never_overwrites(gridrun, survey, tmp_path):
    gridrun(f"dataset={survey}", "report=false", "out=o")
    (cell,) = tmp_path.glob("o/cells/*")
    printed = gridrun("predict", cell, survey).stdout
    fitted = (cell / "labels.csv").read_text()
    assert [line.split(",")[:2] for line in printed.splitlines()] == [
        line.split(",")[:2] for line in fitted.splitlines()
    ]
    assert "already exists" in gridrun("predict", cell, survey, "--out", survey, status=2).stderr


def test_predict_points_to_python_for_a_model_that_is_not_json(gridrun, project, tmp_path, survey):
    project("conf/algo/forest.yaml", "_target_: sklearn.ensemble.ExtraTreesClassifier\n")
    gridrun("algo=forest", "report=false", "out=o")
    (cell,) = tmp_path.glob("o/cells/*")
    assert ".estimators(" in gridrun("predict", cell, survey, status=2).stderr


def test_a_folder_is_data_and_what_it_names_is_never_imported(gridrun, project, survey, tmp_path):
    module = project("mine.py", "from sklearn.cluster import KMeans\n")
    project("conf/algo/mine.yaml", "_target_: mine.KMeans\nn_clusters: ${k}\nrandom_state: 0\n")
    gridrun(f"dataset={survey}", "algo=mine", "report=false", "out=o")
    module.write_text("open('imported', 'w')\n")
    gridrun("report", "o")
    gridrun("diff", "o", "o")
    gridrun("predict", "o/cells/survey-minmax-mine-k3", survey)
    assert not (tmp_path / "imported").exists()
    assert not list(tmp_path.glob("o/**/*.pickle"))


def test_a_pipe_in_cp1252_gets_rules_and_accents(survey, tmp_path):
    named = survey.rename(survey.with_name("año łódź.csv"))
    command = [sys.executable, "-m", "gridrun", f"dataset={named.name}", "k=2,3", "report=false"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}

    def printed(*arguments):
        return subprocess.check_output([*command, *arguments], cwd=tmp_path, env=environment)

    text = printed("out=año ź").decode("cp1252")
    assert "-" * 20 in text
    assert "??" not in text
    assert "Results: año z" in text
    assert "año łódź.csv" in printed("--cfg", "job").decode("utf-8")


def test_excel_is_told_the_encoding_of_a_table_with_accents(gridrun, survey, tmp_path):
    survey.write_text(survey.read_text().replace("q0", "ação").replace("P0", "Ñ0"), "utf-8")
    gridrun("dataset=survey.csv", "report=false", "out=o")
    (cell,) = tmp_path.glob("o/cells/*")
    gridrun("predict", cell, survey, "--out", "predicted.csv")
    marked = {
        file.name: file.read_bytes().startswith(b"\xef\xbb\xbf") for file in tmp_path.rglob("*.csv")
    }
    assert all(marked[name] for name in ("data_columns.csv", "labels.csv", "predicted.csv"))
    assert not marked["results.csv"]
