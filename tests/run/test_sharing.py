import json
import shutil

import pytest

from gridrun.core.errors import ConfigError
from gridrun.run.saved.trust import require_harmless
from gridrun.store.manifest import read_manifest


@pytest.fixture
def send(tmp_path_factory):
    """Copy a sweep without its cells/ into an empty folder, and return that."""

    def copy(sweep):
        place = tmp_path_factory.mktemp("reviewer")
        shutil.copytree(sweep, place / "sent", ignore=shutil.ignore_patterns("cells"))
        return place

    return copy


@pytest.mark.parametrize(
    "grid",
    [
        ("algo=agglomerative,birch,lca,mine,logistic", "k=2,3,auto", "threshold=top:15%"),
        ("by=passed", "dataset.target=null", "k=2", "seed=0,1", "privacy.smallest_group=8"),
    ],
)
def test_a_reviewer_repeats_a_sweep_without_the_authors_conf(
    gridrun, gridrun_in, project, survey, send, tmp_path, grid
):
    project(
        "conf/dataset/own.yaml", "path: survey.csv\ntarget: passed\nreverse: [q1]\nweights: {q0: 2}"
    )
    project(
        "conf/algo/mine.yaml", "_target_: sklearn.cluster.KMeans\nn_clusters: ${k}\nrandom_state: 0"
    )
    gridrun("dataset=own", *grid, "out=o", "report=false")
    place = send(tmp_path / "o")
    assert "Name it with --data" in gridrun_in(place, "rerun", "sent", status=2).stderr
    (place / "other.csv").write_bytes(survey.read_bytes() + b"\n")
    assert "SHA-256" in gridrun_in(place, "rerun", "sent", "--data", "other.csv", status=2).stderr
    shutil.copy(survey, place / "renamed.csv")
    gridrun_in(place, "rerun", "sent", "--data", "renamed.csv", "out=again", "report=false")
    gridrun_in(place, "diff", "sent", "again")
    assert (place / "again/results.csv").read_bytes() == (place / "sent/results.csv").read_bytes()


def test_names_and_cells_are_remembered_without_cells_and_by_a_rerun(
    gridrun, gridrun_in, survey, send, tmp_path
):
    grid = "dataset=survey.csv", "dataset.describe=passed", "k=range(2,12)", "report=false"
    gridrun(*grid, "out=o")
    place, best, other = (
        send(tmp_path / "o"),
        "survey-minmax-kmeans-k3-seed0",
        "survey-minmax-kmeans-k9-seed0",
    )
    assert (
        "3 clusters" in gridrun_in(place, "report", "sent", best, "--names", "A,B", status=2).stderr
    )
    gridrun_in(place, "report", "sent", other)
    gridrun_in(place, "report", "sent", best, "--names", "Social,Gamers,=Light")
    assert not (place / "sent/cells").exists()
    page = (place / "sent/report.html").read_text("utf-8")
    assert f"figures/{other}/profile.svg" in page
    for name in ("clusters", "who", "profile", "answers", "outcomes", "outcome_differences"):
        assert "Gamers" in (place / f"sent/tables/{best}/{name}.md").read_text("utf-8")
    for figure in (place / "sent/figures" / best).glob("*.svg"):
        assert "Gamers" in figure.read_text("utf-8"), figure.name
    gridrun_in(place, "rerun", "sent", "--data", survey, "out=again", "report=false")
    assert "Gamers" in (place / f"again/tables/{best}/profile.md").read_text("utf-8")
    # Other clusters under the same cell's name do not get them.
    shutil.copy(place / "sent/report.json", tmp_path / "o")
    gridrun(*grid, "out=o")
    assert "Gamers" in (tmp_path / f"o/tables/{best}/profile.md").read_text("utf-8")
    wishes = json.loads((tmp_path / "o/report.json").read_bytes())
    wishes["names"][best]["sizes"][0] += 1
    (tmp_path / "o/report.json").write_text(json.dumps(wishes))
    gridrun(*grid, "out=o")
    assert "Gamers" not in (tmp_path / f"o/tables/{best}/profile.md").read_text("utf-8")


def test_anothers_code_runs_only_if_it_is_trusted(gridrun, project, tmp_path):
    module = project("mine.py", "from sklearn.cluster import KMeans\n")
    project("conf/algo/mine.yaml", "_target_: mine.KMeans\nn_clusters: ${k}\nrandom_state: 0\n")
    gridrun("algo=mine", "report=false", "out=o")
    module.write_text("from sklearn.cluster import KMeans\nopen('imported', 'w').close()\n")
    assert "--trust" in gridrun("rerun", "o", status=2).stderr
    assert not (tmp_path / "imported").exists()
    gridrun("rerun", "o", "--trust", "report=false")
    assert (tmp_path / "imported").exists()
    manifest = read_manifest(tmp_path / "o")
    for algo in (
        {"_target_": "os.getcwd"},
        {"_target_": "print"},
        {"_target_": "sklearn.datasets.fetch_openml"},
        {"_target_": "sklearn.base.warnings.warn"},
        {"_target_": "gridrun.store.files.write_file"},
        {"_target_": "sklearn.cluster.KMeans", "init": {"_target_": "os.getcwd"}},
        {"_target_": "sklearn.cluster.KMeans", "init": "mine.KMeans"},
        {"_target_": "sklearn.cluster.AgglomerativeClustering", "memory": "pickles"},
    ):
        manifest.cells[0].config["algo"] = algo
        with pytest.raises(ConfigError, match="--trust"):
            require_harmless(manifest)
