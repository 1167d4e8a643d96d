"""A folder of each released format, with the tables that its release wrote. Never rewrite these.

They are of invented data. Format 1 was written by commit c44447f, with the command in its manifest.
"""

import pkgutil
import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gridrun as library
from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec
from gridrun.store.folder import open_folder

HERE = Path(__file__).parent
CASES = HERE.parent / "cases"


@pytest.fixture
def opened(tmp_path):
    """Return a copy of a released folder, without its tables."""
    without = shutil.ignore_patterns("tables")
    return lambda name: shutil.copytree(HERE / name, tmp_path / name, ignore=without)


def test_a_released_format_opens_whole(opened, gridrun):
    folder = opened("format_1")
    gridrun("report", folder)
    assert "No difference" in gridrun("diff", HERE / "format_1", folder).stdout
    assert (folder / "calculator.html").is_file()

    sweep = library.load(folder)
    clustering, classifier = sweep.cells
    spec = DatasetSpec.from_config(open_folder(folder).cells[0].config["dataset"], "demo")
    pupils = load_dataset(spec, False).table.as_answered().frame
    with pytest.warns(UserWarning, match="too many gaps"):
        placed = sweep.predict(clustering, pupils)
    assert (placed["cluster"] == sweep.labels(clustering)["cluster"]).mean() > 0.9
    assert sweep.predict(classifier, pupils)["probability"].mean() == pytest.approx(0.25, abs=0.05)


def test_rebuilt_tables_hold_all_that_the_release_wrote(opened, gridrun):
    folder, released = opened("format_1_with_tables"), HERE / "format_1_with_tables"
    gridrun("report", folder)
    written, rebuilt = (
        {
            file.relative_to(top): pd.read_csv(file, dtype=str)
            for file in top.glob("tables/**/*.csv")
        }
        for top in (released, folder)
    )
    assert len(written) > 40
    for name, table in written.items():
        figures = table.drop(columns="notes", errors="ignore")
        if name.name == "tree.csv":
            # Each row now names its parent and children, so that it can be sorted.
            figures.update(figures.iloc[:, :3].ffill())
        if name.name == "verdict.csv":
            # The vote is gone, and choice_of_k has the picks that it added up.
            figures = figures.drop(columns=["Voted k", "Votes", "k tried"], errors="ignore")
        if name.name == "choice_of_k.csv":
            figures = figures.drop(columns="Vote")
        pd.testing.assert_frame_equal(rebuilt[name][figures.columns], figures, obj=str(name))
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "K-means on answers scaled to 0–1" in page
    assert "gridrun.clustering." not in page


def test_a_released_cells_estimators_are_fitted_again_from_their_moved_classes(opened):
    sweep = library.load(opened("format_1_with_tables"))
    cell = "demo-minmax-anova-kmeans-k3-seed0"
    fitted = sweep.estimators(cell)
    labels = sweep.labels(cell)["cluster"].dropna()
    assert adjusted_rand_score(labels, fitted["algo"].labels_) == 1
    assert sweep.details(cell)["sizes"] == list(labels.value_counts())


def test_a_released_model_reads_new_rows_as_it_read_its_own(opened):
    sweep = library.load(opened("format_1_thousands"))
    predicted = sweep.predict(sweep.cells[0], CASES / "thousands_new.csv")
    assert list(predicted["probability"]) == pytest.approx([0.969, 0.979, 0.836], abs=5e-4)


def test_the_imports_that_the_docs_show_are_where_they_were():
    shown = {
        "classification.bands": "RiskBands",
        "classification.fixed": "FixedGroups",
        "classification.logistic": "Logistic",
        "classification.stepwise": "Stepwise",
        "clustering.gower_rows": "GowerRows",
        "clustering.hierarchy": "Agglomerative",
        "clustering.silhouette": "silhouettes",
    }
    for module, name in shown.items():
        assert pkgutil.resolve_name(f"gridrun.{module}.{name}").__module__ == f"gridrun.{module}"


def test_a_released_fit_is_not_changed_by_what_is_guessed_today(opened):
    """The release took -99 for an answer."""
    sweep = library.load(opened("format_1_codes"))
    (cell,) = sweep.cells
    refitted = sweep.estimators(cell, CASES / "exports" / "sentinel_negative.csv")["algo"]
    assert adjusted_rand_score(refitted.labels_, sweep.labels(cell)["cluster"]) == 1
    assert refitted.cluster_centers_.mean() > 0.8
