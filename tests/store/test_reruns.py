"""A rerun or a report loses nothing: not the user's files, and not earlier results."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import gridrun as library

pytestmark = pytest.mark.usefixtures("project")

GRID = ("dataset=survey.csv", "algo=kmeans,agglomerative", "report=false")
CELL = "survey-minmax-kmeans-k2-seed0"


@pytest.fixture
def folder(survey, tmp_path):
    return library.sweep(GRID, k=2, out=tmp_path / "o").path


@pytest.mark.parametrize("command", [(*GRID, "k=2,3", "out=o"), ("report", "o")])
def test_the_users_files_and_edits_survive(folder, project, gridrun, command):
    own = ["figures/mine.svg", "tables/notes.md", "tables/mine.csv", f"cells/{CELL}/notes.txt"]
    for name in (*own, "tables/table1.md", "results.csv"):
        project(f"o/{name}", f"my {name}")
    printed = gridrun(*command).stdout
    assert all((folder / name).read_text() == f"my {name}" for name in own)
    assert (folder / "tables/table1.kept.md").read_text() == "my tables/table1.md"
    assert (folder / "results.kept.csv").read_text() == "my results.csv"
    assert "table1.kept.md" in printed
    assert "Silhouette" in (folder / "tables/table1.md").read_text(encoding="utf-8")
    assert "mine" not in library.load(folder).tables


def test_a_rerun_leaves_what_a_first_run_would(folder, every_file):
    library.sweep(GRID, k=range(2, 8), out=folder, cache=False)
    fresh = library.sweep(GRID, k=range(2, 8), out="fresh").path
    assert set(every_file(folder)) == set(every_file(fresh))


def test_a_folders_record_cannot_have_files_outside_it_removed(folder, project):
    project("victim.md", "")
    checksums = json.loads((folder / "checksums.json").read_text())
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    outside = dict.fromkeys(["../victim.md", str(Path("victim.md").resolve())], empty)
    (folder / "checksums.json").write_text(json.dumps(checksums | outside))
    library.sweep(GRID, k=[2, 3], out=folder)
    assert Path("victim.md").exists()


def test_the_users_gitignore_stays_and_git_sees_no_cell(project, gridrun, survey, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    theirs = [project(f"{name}/.gitignore", "*.tmp\n") for name in ("o", "cache")]
    gridrun(*GRID, "k=500", "out=o", status=2)
    assert list(theirs[0].parent.iterdir()) == theirs[:1]
    gridrun(*GRID, "k=2", "out=o", env={"GRIDRUN_CACHE": "cache"})
    assert [file.read_text() for file in theirs] == ["*.tmp\n"] * 2
    seen = subprocess.check_output(["git", "status", "--porcelain", "-uall"], text=True)
    assert "o/results.csv" in seen
    assert "cells/" not in seen
    assert ".zip" not in seen


def test_sorted_labels_are_noticed_and_never_reach_the_cache(folder, gridrun):
    labels = folder / "cells" / CELL / "labels.csv"
    pd.read_csv(labels).sort_values("cluster").to_csv(labels, index=False)
    edited = labels.read_bytes()
    assert "labels.csv has been edited" in gridrun("report", "o", status=2).stderr
    for out in ("o", "new", "uncached"):
        library.sweep(GRID, k=[2, 3], out=out, cache=out != "uncached")
    right = Path("uncached/comparisons.json").read_bytes()
    assert [Path(out, "comparisons.json").read_bytes() for out in ("o", "new")] == [right] * 2
    assert labels.with_name("labels.kept.csv").read_bytes() == edited


@pytest.mark.parametrize("has_cache", [True, False])
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("details.json", Path.unlink),
        ("labels.csv", lambda file: file.write_text("")),
        ("record.json", lambda file: file.write_text("{")),
    ],
)
def test_a_damaged_cell_is_named_and_a_rerun_restores_it(
    folder, gridrun, shared_files, name, damage, has_cache
):
    shutil.copytree(folder, "whole")
    damage(folder / "cells" / CELL / name)
    for command in (("report", "o"), ("diff", "whole", "o")):
        assert name in gridrun(*command, status=2).stderr
    if not has_cache:
        shutil.rmtree(".gridrun-cache")
    library.sweep(GRID, k=2, out=folder)
    assert shared_files(folder) == shared_files(Path("whole"))
    gridrun("diff", "whole", "o")


@pytest.mark.parametrize("command", [("report", "o"), ("diff", "o", "o"), (*GRID, "k=2", "out=o")])
def test_a_damaged_manifest_is_named(folder, gridrun, every_file, command):
    (folder / "manifest.json").write_text('{"format":1}')
    before = every_file(folder)
    assert "manifest.json is damaged" in gridrun(*command, status=2).stderr
    assert every_file(folder) == before


@pytest.mark.parametrize("opened_late", [False, True])
def test_a_table_that_is_open_in_excel_is_named_and_nothing_is_lost(
    folder, every_file, monkeypatch, opened_late
):
    before, rename = every_file(folder), Path.rename

    def as_on_windows(source, target):
        if source == folder / "results.csv" and not (opened_late and source == target):
            raise PermissionError(13, "The file is being used by another process")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    with pytest.raises(library.GridrunError, match=r"results\.csv.*open in Excel"):
        library.sweep(GRID, k=[2, 3], out=folder)
    assert every_file(folder) == before


@pytest.mark.parametrize(
    "override",
    [
        "dataset=../home/someone/survey.csv",
        "dataset=./..//home/someone/survey.csv",
        "dataset.path=../home/someone/survey.csv",
        "dataset.external=../home/someone/survey.csv",
        "dataset.join=[{path:../home/someone/survey.csv,keys:pupil_id}]",
    ],
)
def test_the_manifest_has_a_files_name_alone(gridrun_in, survey, tmp_path, override):
    for place in ("home/someone", "work"):
        (tmp_path / place).mkdir(parents=True)
        shutil.copy(survey, tmp_path / place)
    main = [] if override.startswith(("dataset=", "dataset.path")) else ["dataset=survey.csv"]
    gridrun_in(tmp_path / "work", *main, override, "report=false", "out=o")
    text = (tmp_path / "work/o/manifest.json").read_text()
    assert "someone" not in text
    assert json.loads(text)["command"].count("survey.csv") == len(main) + 1


def test_a_long_cell_name_is_cut_and_stays_distinct(survey):
    named = survey.rename(survey.with_name(f"{'questionnaire_' * 8}.csv"))
    cells = library.sweep(dataset=named, k=[2, 3], report=False).cells
    assert len(set(cells)) == 2
    assert max(map(len, cells)) <= 80
