"""A folder of each released format, made from the demo data. These folders are never rewritten."""

import shutil
from pathlib import Path

import pytest

import gridrun as library
from gridrun.data.load import load_dataset
from gridrun.data.spec import DatasetSpec
from gridrun.store.folder import FORMAT, open_folder


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_format_opens_whole(version, gridrun, tmp_path):
    released = Path(__file__).parent / f"format_{version}"
    folder = shutil.copytree(released, tmp_path / "sweep")
    gridrun("report", folder)
    assert "No difference" in gridrun("diff", released, folder).stdout
    assert (folder / "calculator.html").is_file()

    sweep = library.load(folder)
    clustering, classifier = sweep.cells
    spec = DatasetSpec.from_config(open_folder(folder).cells[0].config["dataset"], "demo")
    pupils = load_dataset(spec, False).table.as_answered().frame
    same = sweep.predict(clustering, pupils)["cluster"] == sweep.labels(clustering)["cluster"]
    assert same.mean() > 0.9
    assert sweep.predict(classifier, pupils)["probability"].mean() == pytest.approx(0.25, abs=0.05)
